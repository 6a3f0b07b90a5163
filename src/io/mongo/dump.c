#include "io/mongo/dump.h"

#include "base/file.h"
#include "base/suggest.h"
#include "io/mongo/backup.h"
#include "io/transport/file_system.h"
#include "io/transport/location.h"

#include <unistd.h>

/* The search for a collection's file. A failure to look is an error, never an absence. */
typedef struct Search {
    const MongoLocation *location;
    Arena *arena;
    Error *err;
    const char *path; /* NULL until it is found. */
    bool has_target, is_one_file, has_metadata;
    Suggestion near_collection, near_database;
} Search;

static const char *database_folder(const MongoLocation *location, Arena *arena) {
    return path_join(location->folder, location->database, arena);
}

/* mongodump escapes a name as a URL's query is escaped. */
static const char *escaped_collection(const MongoLocation *location, Arena *arena) {
    const char *percent = file_system_of(location->folder) == &web_files ? "%25" : "%";
    Buffer name = {0};
    for (const char *at = location->collection; *at; at++) {
        if (is_word_char(*at) || strchr("-.~", *at))
            buffer_add_char(&name, *at);
        else if (*at == ' ')
            buffer_add_char(&name, '+');
        else
            buffer_printf(&name, "%s%02X", percent, (unsigned char)*at);
    }
    return buffer_finish(&name, arena);
}

/* Where mongodump puts the collection's file that has this extension. */
static const char *own_path(const MongoLocation *location, const char *extension, Arena *arena) {
    return arena_printf(arena, "%s/%s%s", database_folder(location, arena),
                        escaped_collection(location, arena), extension);
}

Text dump_file_stem(const char *path) {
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

/* mongodump's spelling comes first, and then name order, which puts BSON before JSON. */
static void consider(Search *self, const Entry *entry, bool is_in_database) {
    const MongoLocation *location = self->location;
    const char *escaped = escaped_collection(location, self->arena);
    Text stem = dump_file_stem(entry->path), name = backup_plain_name(text_of(entry->path));
    self->has_metadata |= text_is(name, arena_printf(self->arena, "%s.metadata.json", escaped));
    if (stem.length)
        suggestion_offer(&self->near_collection, arena_string(self->arena, stem));
    else if (entry->kind == ENTRY_FOLDER && !text_is(name, location->database))
        suggestion_offer(&self->near_database, entry_name(entry));
    if (self->path ? text_is(stem, escaped) && !text_is(dump_file_stem(self->path), escaped)
                   : names_collection(stem, location, self->arena) &&
                         !(is_in_database && text_is(stem, location->name)))
        self->path = entry->path;
}

static bool search_folder(Search *self, const char *folder, bool is_database) {
    Entries entries = {0};
    if (!entries_list(folder, text_of(""), &entries, self->arena, self->err))
        return false;
    for (size_t i = 0; i < entries.count; i++)
        consider(self, &entries.at[i], is_database);
    return true;
}

/* A web server lists nothing, so only the names that mongodump gives can be tried. */
static bool search_web(Search *self) {
    static const char *const extensions[] = {".bson", ".bson.gz", ".metadata.json",
                                             ".metadata.json.gz"};
    self->has_target = true;
    for (size_t i = 0; i < COUNT_OF(extensions) && !self->path && !self->has_metadata; i++) {
        Entry entry;
        if (!entry_find(own_path(self->location, extensions[i], self->arena), &entry, self->err))
            return false;
        if (entry_exists(&entry))
            consider(self, &entry, true);
    }
    return true;
}

static bool search(Search *self) {
    const MongoLocation *location = self->location;
    self->near_collection.wanted = text_of(location->collection);
    self->near_database.wanted = text_of(location->database);
    if (file_system_of(location->folder) == &web_files &&
        text_ends_with(text_of(location->folder), "/"))
        return search_web(self);
    Entry target, database;
    if (!entry_find(location->folder, &target, self->err))
        return false;
    self->has_target = entry_exists(&target);
    self->is_one_file = self->has_target && target.kind != ENTRY_FOLDER;
    self->path = self->is_one_file ? target.path : NULL;
    if (target.kind != ENTRY_FOLDER)
        return true;
    if (!entry_find(database_folder(location, self->arena), &database, self->err) ||
        (database.kind == ENTRY_FOLDER && !search_folder(self, database.path, true)))
        return false;
    if (database.kind == ENTRY_FOLDER)
        self->near_database.wanted = text_of("");
    return self->path || self->has_metadata || search_folder(self, target.path, false);
}

const char *dump_path(const MongoLocation *location, Arena *arena) {
    if (path_is_remote(location->folder))
        return path_without_query(path_url(location->folder, arena), arena);
    Search found = {location, arena, &(Error){0}};
    return search(&found) && found.path ? found.path : own_path(location, ".bson", arena);
}

/* A view or a time series has metadata, but no file of documents. */
static bool check_kind(const Search *found) {
    if (found->path || !found->has_metadata)
        return true;
    error_set(found->err, ERROR_IO, NO_SPAN, "the dump \"%s\" has only the metadata of \"%s\"",
              found->location->folder, found->location->name);
    return error_hint(found->err, "a view or a time series must be restored to a server first");
}

static bool report_missing(Search *found) {
    error_set(found->err, ERROR_IO, NO_SPAN,
              "the collection \"%s\" does not exist: there is no \"%s\"", found->location->name,
              own_path(found->location, ".bson", found->arena));
    bool blames_database = found->near_database.wanted.length && found->near_database.best[0];
    return suggestion_hint(blames_database ? &found->near_database : &found->near_collection,
                           found->err);
}

/* Nothing in such a file says which collection it holds. */
static bool check_file_name(const MongoLocation *location, Arena *arena, Error *err) {
    Text name = backup_plain_name(text_of(location->folder));
    if (names_collection(dump_file_stem(location->folder), location, arena) ||
        names_collection(name, location, arena))
        return true;
    error_set(err, ERROR_IO, NO_SPAN, "\"%s\", given to --mongo, is not named after \"%s\"",
              location->folder, location->name);
    return error_hint(err, "a single file stands for the collection in its name, as in %s.json",
                      location->collection);
}

static bool find_backup(const MongoLocation *location, Backup *backup, Arena *arena, Error *err) {
    Search found = {location, arena, err};
    if (!search(&found))
        return false;
    if (!found.has_target)
        return error_set(err, ERROR_IO, NO_SPAN, "\"%s\", given to --mongo, does not exist",
                         location->folder);
    if (!found.path)
        return check_kind(&found) && (backup->allows_missing || report_missing(&found));
    backup->form = BACKUP_ARCHIVE;
    return listing_add_path(&backup->listing, found.path, arena, err) &&
           backup_find_form(&backup->listing, &backup->form, err) &&
           (!found.is_one_file || backup_is_archive(backup->form) ||
            check_file_name(location, arena, err));
}

BlockSource *dump_blocks_open(const MongoLocation *location, const Query *query,
                              const ScanRequest *request, Context *context) {
    Error *err = &context->err;
    if (request->split.length)
        return backup_open_split(request->split, context);
    if (query->setting) {
        error_set(err, ERROR_SCRIPT, NO_SPAN, "%s needs a server, and \"%s\" is a dump",
                  query->setting, location->folder);
        error_hint(err, "FILTER, ORDER and LIMIT work on both");
        return NULL;
    }
    Arena arena = {0};
    Backup backup = {.collection = location->name, .allows_missing = query->allows_missing};
    BlockSource *source =
        find_backup(location, &backup, &arena, err) ? backup_open(&backup, request, context) : NULL;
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
    return error_hint(err,
                      "STORE needs --mongo to be a server or a local folder of plain .bson files; "
                      "or store into a file with BSONStorage");
}

bool dump_check_writable(const MongoLocation *location, Error *err) {
    Arena arena = {0};
    Search found = {location, &arena, err};
    bool ok = check_is_own_file(location, &arena, err) && search(&found) && check_kind(&found) &&
              check_may_create_in(database_folder(location, &arena), &arena, err);
    arena_free(&arena);
    return ok;
}
