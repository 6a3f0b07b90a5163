#include "io/mongo/dump.h"

#include "base/file.h"
#include "base/suggest.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char metadata[] = "{\"options\":{},\"indexes\":[]}\n";

static const char *database_folder(const MongoLocation *location, Arena *arena) {
    bool has_slash = text_ends_with(text_of(location->folder), "/");
    return arena_printf(arena, "%s%s%s", location->folder, has_slash ? "" : "/",
                        location->database);
}

/* Without an extension. mongodump escapes a name as a URL's query is escaped. */
static const char *path_stem(const MongoLocation *location, Arena *arena) {
    Buffer path = {0};
    buffer_printf(&path, "%s/", database_folder(location, arena));
    for (const char *at = location->collection; *at; at++) {
        if (is_word_char(*at) || strchr("-.~", *at))
            buffer_add_char(&path, *at);
        else if (*at == ' ')
            buffer_add_char(&path, '+');
        else
            buffer_printf(&path, "%%%02X", (unsigned char)*at);
    }
    return buffer_finish(&path, arena);
}

static const char *plain_or_compressed(const char *stem, const char *extension, Arena *arena) {
    const char *plain = arena_printf(arena, "%s%s", stem, extension);
    const char *compressed = arena_printf(arena, "%s.gz", plain);
    return !file_exists(plain) && file_exists(compressed) ? compressed : plain;
}

const char *dump_path(const MongoLocation *location, Arena *arena) {
    return plain_or_compressed(path_stem(location, arena), ".bson", arena);
}

static const char *metadata_path(const MongoLocation *location, Arena *arena) {
    return plain_or_compressed(path_stem(location, arena), ".metadata.json", arena);
}

static bool check_folder(const MongoLocation *location, Error *err) {
    return file_is_folder(location->folder) ||
           error_set(err, ERROR_IO, NO_SPAN, "\"%s\", given to --mongo, %s", location->folder,
                     file_exists(location->folder) ? "is not a folder" : "does not exist");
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
    Suggestion suggestion = {text_of(has_database ? location->collection : location->database)};
    DIR *folder = opendir(has_database ? database : location->folder);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        Text name = text_of(entry->d_name);
        name.length -= text_ends_with(name, ".gz") ? strlen(".gz") : 0;
        if (has_database && text_ends_with(name, ".bson"))
            suggestion_offer(
                &suggestion,
                arena_string(arena, (Text){name.bytes, name.length - strlen(".bson")}));
        if (!has_database && entry->d_type != DT_REG)
            suggestion_offer(&suggestion, entry->d_name);
    }
    if (folder)
        closedir(folder);
    return suggestion_hint(&suggestion, err);
}

static BlockSource *open_if_present(const char *path, Arena *arena, Error *err) {
    Listing listing = {0};
    if (file_exists(path) && !listing_add_path(&listing, path, arena, err))
        return NULL;
    return file_blocks_open(&listing, &bson_file_framing);
}

BlockSource *dump_blocks_open(const MongoLocation *location, const Query *query, Error *err) {
    if (query->setting) {
        error_set(err, ERROR_SCRIPT, NO_SPAN, "%s needs a server, and \"%s\" is a dump",
                  query->setting, location->folder);
        error_hint(err, "FILTER, ORDER and LIMIT work on both");
        return NULL;
    }
    Arena arena = {0};
    const char *path = dump_path(location, &arena);
    bool ok = check_folder(location, err) && check_kind(location, &arena, err) &&
              (file_exists(path) || query->allows_missing || report_missing(location, &arena, err));
    BlockSource *source = ok ? open_if_present(path, &arena, err) : NULL;
    arena_free(&arena);
    return source;
}

bool dump_check_writable(const MongoLocation *location, Error *err) {
    Arena arena = {0};
    const char *path = dump_path(location, &arena);
    bool ok =
        (!file_exists(location->folder) || check_folder(location, err)) &&
        check_kind(location, &arena, err) &&
        (!text_ends_with(text_of(path), ".gz") ||
         error_set(err, ERROR_IO, NO_SPAN, "cannot append to \"%s\": it is compressed", path));
    arena_free(&arena);
    return ok;
}

/* The files that one append works with. */
typedef struct Append {
    const char *folder, *path, *staging;
    Arena arena;
    Context *context;
} Append;

/* Through the framing, so that nothing is ever appended to a file that is cut off. */
static bool copy_existing(Append *self, int to) {
    Context *context = self->context;
    BlockSource *source = open_if_present(self->path, &self->arena, &context->err);
    if (!source)
        return false;
    Block block = {0};
    ReadResult result;
    do
        result = source->read(source, &block, context);
    while (result == READ_OK && file_write_all(to, self->staging, block.bytes, &context->err));
    buffer_free(&block.storage);
    source->close(source);
    return result == READ_END;
}

static bool write_staging(Append *self, const Spool *spool) {
    Error *err = &self->context->err;
    struct stat existing;
    bool exists = stat(self->path, &existing) == 0;
    unlink(self->staging); /* Left by a run that was killed. */
    int fd = open(self->staging, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
    if (fd < 0)
        return error_errno(err, "create", self->staging);
    bool ok = (!exists || fchmod(fd, existing.st_mode & 0777) == 0 ||
               error_errno(err, "set the permissions of", self->staging)) &&
              copy_existing(self, fd);
    Buffer piece = {0};
    for (size_t i = 0; ok && i < spool->piece_count; i++)
        ok = spool_read_piece(spool, i, &piece, err) &&
             file_write_all(fd, self->staging, buffer_text(&piece), err);
    buffer_free(&piece);
    if (ok)
        return file_sync_and_close(fd, self->staging, err);
    close(fd);
    return false;
}

/* The documents go first: mongorestore can do without the metadata, but not the other way round. */
static bool replace_file(Append *self, const MongoLocation *location, const Spool *spool) {
    Error *err = &self->context->err;
    if (!write_staging(self, spool) ||
        (rename(self->staging, self->path) != 0 && !error_errno(err, "replace", self->path))) {
        unlink(self->staging);
        return false;
    }
    const char *path = metadata_path(location, &self->arena);
    bool ok = (file_exists(path) || file_create(path, text_of(metadata), err)) &&
              folder_sync(self->folder, err);
    return ok || error_hint(err, "all the documents were written to \"%s\"", self->path);
}

/* The database's folder is locked, so that two runs at once do not lose each other's documents. */
bool dump_append(const MongoLocation *location, const Spool *spool, Context *context) {
    Error *err = &context->err;
    Append self = {.context = context};
    self.folder = database_folder(location, &self.arena);
    self.path = dump_path(location, &self.arena);
    self.staging = arena_printf(&self.arena, "%s/.mpig-staging", self.folder);
    bool ok = dump_check_writable(location, err) &&
              (file_is_folder(self.folder) ||
               (folder_create(self.folder, err) && folder_sync(location->folder, err) &&
                folder_sync(path_folder(location->folder, &self.arena), err)));
    if (ok) {
        int lock = open(self.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        ok = lock >= 0 && flock(lock, LOCK_EX) == 0 ? replace_file(&self, location, spool)
                                                    : error_errno(err, "lock", self.folder);
        if (lock >= 0)
            close(lock);
    }
    arena_free(&self.arena);
    return ok;
}
