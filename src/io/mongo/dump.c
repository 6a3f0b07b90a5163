#include "io/mongo/dump.h"

#include "base/file.h"
#include "base/suggest.h"
#include "io/mongo/backup.h"

#include <dirent.h>
#include <unistd.h>

static const char *database_folder(const MongoLocation *location, Arena *arena) {
    bool has_slash = text_ends_with(text_of(location->folder), "/");
    return arena_printf(arena, "%s%s%s", location->folder, has_slash ? "" : "/",
                        location->database);
}

/* mongodump escapes a name as a URL's query is escaped. */
static const char *escaped_collection(const MongoLocation *location, Arena *arena) {
    Buffer name = {0};
    for (const char *at = location->collection; *at; at++) {
        if (is_word_char(*at) || strchr("-.~", *at))
            buffer_add_char(&name, *at);
        else if (*at == ' ')
            buffer_add_char(&name, '+');
        else
            buffer_printf(&name, "%%%02X", (unsigned char)*at);
    }
    return buffer_finish(&name, arena);
}

/* Where mongodump puts the collection's file that has this extension. */
static const char *own_path(const MongoLocation *location, const char *extension, Arena *arena) {
    return arena_printf(arena, "%s/%s%s", database_folder(location, arena),
                        escaped_collection(location, arena), extension);
}

static const char *plain_or_compressed(const char *path, Arena *arena) {
    const char *compressed = arena_printf(arena, "%s.gz", path);
    return !file_exists(path) && file_exists(compressed) ? compressed : path;
}

static const char *metadata_path(const MongoLocation *location, Arena *arena) {
    return plain_or_compressed(own_path(location, ".metadata.json", arena), arena);
}

static bool is_one_file(const MongoLocation *location) {
    return file_exists(location->folder) && !file_is_folder(location->folder);
}

/* The name of a file of documents, less its extensions. Empty for any other file. */
static Text stem_of(const char *path) {
    BackupForm form = backup_form_of_name(text_of(path));
    Text name = backup_plain_name(text_of(path));
    if ((form != BACKUP_BSON && form != BACKUP_JSON) || backup_is_metadata(name))
        return text_of("");
    return text_between(name.bytes, memrchr(name.bytes, '.', name.length));
}

static bool names_collection(Text stem, const MongoLocation *location, Arena *arena) {
    return text_is(stem, location->collection) || text_is(stem, location->name) ||
           text_is(stem, escaped_collection(location, arena));
}

/* Of several, the first in name order, which puts BSON before JSON. NULL if there is none. */
static const char *find_in_folder(const char *path, const MongoLocation *location, Arena *arena) {
    const char *found = NULL;
    DIR *folder = opendir(path);
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        if (names_collection(stem_of(entry->d_name), location, arena) &&
            (!found || strcmp(entry->d_name, found) < 0))
            found = arena_string(arena, text_of(entry->d_name));
    if (folder)
        closedir(folder);
    return found ? arena_printf(arena, "%s/%s", path, found) : NULL;
}

const char *dump_path(const MongoLocation *location, Arena *arena) {
    if (is_one_file(location))
        return location->folder;
    const char *own = plain_or_compressed(own_path(location, ".bson", arena), arena);
    if (file_exists(own) || file_exists(metadata_path(location, arena)))
        return own;
    const char *other = find_in_folder(database_folder(location, arena), location, arena);
    if (!other && !file_is_folder(database_folder(location, arena)))
        other = find_in_folder(location->folder, location, arena);
    return other ? other : own;
}

/* A view or a time series has metadata, but no file of documents. */
static bool check_kind(const MongoLocation *location, Arena *arena, Error *err) {
    if (file_exists(dump_path(location, arena)) || !file_exists(metadata_path(location, arena)))
        return true;
    error_set(err, ERROR_IO, NO_SPAN, "the dump \"%s\" has only the metadata of \"%s\"",
              location->folder, location->name);
    return error_hint(err, "a view or a time series must be restored to a server first");
}

static bool report_missing(const MongoLocation *location, Arena *arena, Error *err) {
    error_set(err, ERROR_IO, NO_SPAN, "the collection \"%s\" does not exist: there is no \"%s\"",
              location->name, dump_path(location, arena));
    const char *database = database_folder(location, arena);
    bool has_database = file_is_folder(database);
    Suggestion near_collection = {text_of(location->collection)};
    Suggestion near_database = {text_of(location->database)};
    DIR *folder = opendir(has_database ? database : location->folder);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        if (stem_of(entry->d_name).length)
            suggestion_offer(&near_collection, arena_string(arena, stem_of(entry->d_name)));
        else if (!has_database && entry->d_type != DT_REG)
            suggestion_offer(&near_database, entry->d_name);
    }
    if (folder)
        closedir(folder);
    return suggestion_hint(near_database.best[0] ? &near_database : &near_collection, err);
}

/* Nothing in such a file says which collection it holds. */
static bool check_file_name(const MongoLocation *location, Arena *arena, Error *err) {
    Text name = backup_plain_name(text_of(location->folder));
    if (names_collection(stem_of(location->folder), location, arena) ||
        names_collection(name, location, arena))
        return true;
    error_set(err, ERROR_IO, NO_SPAN, "\"%s\", given to --mongo, is not named after \"%s\"",
              location->folder, location->name);
    return error_hint(err, "a single file stands for the collection in its name, as in %s.json",
                      location->collection);
}

static bool find_backup(const MongoLocation *location, Backup *backup, Arena *arena, Error *err) {
    if (!file_exists(location->folder))
        return error_set(err, ERROR_IO, NO_SPAN, "\"%s\", given to --mongo, does not exist",
                         location->folder);
    const char *path = dump_path(location, arena);
    if (!file_exists(path))
        return check_kind(location, arena, err) &&
               (backup->allows_missing || report_missing(location, arena, err));
    backup->form = BACKUP_ARCHIVE;
    return listing_add_path(&backup->listing, path, arena, err) &&
           backup_find_form(&backup->listing, &backup->form, err) &&
           (!is_one_file(location) || backup_is_archive(backup->form) ||
            check_file_name(location, arena, err));
}

BlockSource *dump_blocks_open(const MongoLocation *location, const Query *query, Error *err) {
    if (query->setting) {
        error_set(err, ERROR_SCRIPT, NO_SPAN, "%s needs a server, and \"%s\" is a dump",
                  query->setting, location->folder);
        error_hint(err, "FILTER, ORDER and LIMIT work on both");
        return NULL;
    }
    Arena arena = {0};
    Backup backup = {.collection = location->name, .allows_missing = query->allows_missing};
    BlockSource *source =
        find_backup(location, &backup, &arena, err) ? backup_open(&backup, err) : NULL;
    arena_free(&arena);
    return source;
}

/* The folder, or the nearest one above it that exists. */
static bool check_may_create_in(const char *folder, Arena *arena, Error *err) {
    while (!file_exists(folder) && strcmp(folder, path_folder(folder, arena)) != 0)
        folder = path_folder(folder, arena);
    return access(arena_printf(arena, "%s/", folder), W_OK | X_OK) == 0 ||
           error_errno(err, "write in", folder);
}

static bool check_is_own_file(const MongoLocation *location, Arena *arena, Error *err) {
    const char *path = dump_path(location, arena);
    if (strcmp(path, own_path(location, ".bson", arena)) == 0)
        return true;
    error_set(err, ERROR_IO, NO_SPAN, "cannot store \"%s\" in \"%s\": %s", location->name, path,
              strcmp(path, own_path(location, ".bson.gz", arena)) == 0 ? "it is compressed"
                                                                       : "it can only be read");
    return error_hint(err, "STORE needs --mongo to be a server or a folder of plain .bson files; "
                           "or store into a file with BSONStorage");
}

bool dump_check_writable(const MongoLocation *location, Error *err) {
    Arena arena = {0};
    bool ok = check_is_own_file(location, &arena, err) && check_kind(location, &arena, err) &&
              check_may_create_in(database_folder(location, &arena), &arena, err);
    arena_free(&arena);
    return ok;
}
