#include "io/mongo/dump_store.h"

#include "base/aftermath.h"
#include "base/file.h"
#include "io/format/bson/bson_text.h"
#include "io/format/bson/bson_writer.h"
#include "io/mongo/dump.h"
#include "io/mongo/dump_update.h"
#include "io/mongo/equality_key.h"
#include "io/transport/file_blocks.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PENDING_MAX = 1 << 20 };

typedef struct Rewrite {
    const WritePlan *plan;
    const char *folder, *path, *metadata_path;
    const char *staging, *metadata_staging;
    Context *context;
    Arena arena;

    int fd;
    Buffer pending, key;
    KeySet ids;
    DumpUpdates *updates;
} Rewrite;

/* mongorestore would skip a repeat. Those that are there already may have come from two shards. */
static bool check_id(Rewrite *self, Text document, bool is_new) {
    BsonElement id;
    if (!self->plan->may_repeat_ids || !bson_find(document, text_of("_id"), &id))
        return true;
    self->key.length = 0;
    equality_key_add(&self->key, &id);
    if (key_set_add(&self->ids, buffer_text(&self->key)) || !is_new)
        return true;
    self->key.length = 0;
    bson_add_legacy_json(&self->key, &id, &self->arena);
    return error_set(&self->context->err, ERROR_DATA, NO_SPAN,
                     "cannot write to \"%s\": duplicate key, _id %.200s", self->plan->location.name,
                     buffer_string(&self->key));
}

static bool flush(Rewrite *self) {
    Text bytes = buffer_text(&self->pending);
    self->pending.length = 0;
    return *self->context->cancelled
               ? context_give_up(self->context)
               : file_write_all(self->fd, self->staging, bytes, &self->context->err);
}

static bool emit(Rewrite *self, Text document, bool is_new) {
    buffer_add_text(&self->pending, document);
    return check_id(self, document, is_new) && (self->pending.length < PENDING_MAX || flush(self));
}

static bool keep_document(Rewrite *self, Text document) {
    Error *err = &self->context->err;
    if ((self->plan->may_repeat_ids || self->updates) &&
        !(bson_document_size(document) && bson_is_sound(document)))
        return error_set(err, ERROR_DATA, NO_SPAN, "\"%s\" is damaged", self->path);
    return (!self->updates || dump_updates_apply(self->updates, &document, err)) &&
           emit(self, document, false);
}

/* Through the framing, so that nothing is ever appended to a file that is cut off. */
static bool keep_existing(Rewrite *self) {
    Context *context = self->context;
    bool exists = false;
    if (!self->plan->replaces_contents && !file_find(self->path, &exists, &context->err))
        return false;
    if (!exists)
        return true;
    Listing listing = {0};
    if (!listing_add_path(&listing, self->path, &self->arena, &context->err))
        return false;
    BlockSource *source = file_blocks_open(&listing, &bson_file_framing);
    Block block = {0};
    ReadResult result = READ_OK;
    bool ok = true;
    while (ok && (result = source->read(source, &block, context)) == READ_OK)
        for (Text documents = block.bytes; ok && documents.length;)
            ok = keep_document(self, take_record(&documents));
    buffer_free(&block.storage);
    source->close(source);
    return result == READ_END;
}

static bool write_inserts(Rewrite *self, Spool *spool) {
    Buffer piece = {0};
    ReadResult result = READ_OK;
    bool ok = keep_existing(self);
    for (size_t i = 0;
         ok && (result = spool_read_piece(spool, i, &piece, &self->context->err)) == READ_OK; i++)
        for (Text documents = buffer_text(&piece); ok && documents.length;)
            ok = emit(self, take_record(&documents), true);
    buffer_free(&piece);
    return result == READ_END;
}

static bool write_updates(Rewrite *self, Spool *spool) {
    Error *err = &self->context->err;
    if (!(self->updates = dump_updates_read(self->plan, spool, err)))
        return false;
    ReadResult result = READ_OK;
    bool ok = keep_existing(self);
    for (Text document;
         ok && (result = dump_updates_next_upsert(self->updates, &document, err)) == READ_OK;)
        ok = emit(self, document, true);
    dump_updates_free(self->updates);
    return result == READ_END;
}

/* The staging file gets the permissions of the one that it will replace. */
static bool begin_file(Rewrite *self, const char *staging, const char *path) {
    Error *err = &self->context->err;
    struct stat existing;
    bool exists = stat(path, &existing) == 0;
    self->fd = -1;
    if (!exists && errno_is_fault())
        return error_errno(err, "read", path);
    unlink(staging); /* Left by a run that was killed. */
    scratch_file_announce(staging);
    self->fd = open(staging, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
    if (self->fd < 0)
        return error_errno(err, "create", staging);
    return !exists || fchmod(self->fd, existing.st_mode & 0777) == 0 ||
           error_errno(err, "set the permissions of", staging);
}

static bool end_file(Rewrite *self, const char *staging, bool is_whole) {
    if (!is_whole && self->fd >= 0)
        close(self->fd);
    return is_whole && file_sync_and_close(self->fd, staging, &self->context->err);
}

static void find_paths(Rewrite *self) {
    self->path = dump_path(&self->plan->location, &self->arena);
    self->folder = path_folder(self->path, &self->arena);
    self->staging = arena_printf(&self->arena, "%s/.mpig-staging", self->folder);
    self->metadata_staging = arena_printf(&self->arena, "%s-metadata", self->staging);
    self->metadata_path = arena_printf(&self->arena, "%.*s.metadata.json",
                                       (int)(strlen(self->path) - strlen(".bson")), self->path);
}

static bool read_metadata(Rewrite *self, Text *metadata, Error *err) {
    Buffer json = {0};
    const char *path = self->metadata_path;
    bool exists;
    if (!file_find(path, &exists, err))
        return false;
    if (!exists)
        buffer_add(&json, "{options: {}, indexes: []}");
    bool ok = (json.length || file_read(path, &json, err)) &&
              bson_parse_legacy_json(buffer_string(&json), path, &self->arena, metadata, err);
    buffer_free(&json);
    return ok;
}

static bool have_equal(Rewrite *self, Text a, Text b, const char *member) {
    BsonElement first = reply_element(a, member), second = reply_element(b, member);
    return first.type && second.type ? elements_are_equal(&first, &second, &self->key)
                                     : first.type == second.type;
}

/* A server would not build both. */
static bool is_same_index(Rewrite *self, Text a, Text b) {
    return have_equal(self, a, b, "name") ||
           (have_equal(self, a, b, "key") && have_equal(self, a, b, "collation") &&
            have_equal(self, a, b, "partialFilterExpression"));
}

static void add_indexes(Rewrite *self, Buffer *out, BsonElement listed) {
    Text *indexes = NULL;
    size_t count = 0;
    BsonElement index;
    if (listed.type == BSON_TYPE_ARRAY)
        for (BsonWalk walk = bson_walk(listed.value); bson_next(&walk, &index);)
            if (index.type == BSON_TYPE_DOCUMENT)
                ARENA_APPEND(&self->arena, indexes, count, index.value);
    for (size_t i = 0; i < self->plan->index_count; i++) {
        size_t known = 0;
        while (known < count && !is_same_index(self, indexes[known], self->plan->indexes[i]))
            known++;
        if (known == count)
            ARENA_APPEND(&self->arena, indexes, count, self->plan->indexes[i]);
    }
    size_t start = bson_begin_nested(out, BSON_TYPE_ARRAY, text_of("indexes"));
    for (size_t i = 0; i < count; i++)
        bson_add_element(out,
                         &(BsonElement){BSON_TYPE_DOCUMENT,
                                        text_of(arena_printf(&self->arena, "%zu", i)), indexes[i]});
    bson_end_document(out, start);
}

static bool stage_metadata(Rewrite *self) {
    const char *staging = self->metadata_staging;
    Text old;
    if (!read_metadata(self, &old, &self->context->err))
        return false;
    Buffer metadata = {0};
    bson_begin_document(&metadata);
    BsonElement member;
    for (BsonWalk walk = bson_walk(old); bson_next(&walk, &member);)
        if (!text_is(member.key, "indexes"))
            bson_add_element(&metadata, &member);
    add_indexes(self, &metadata, reply_element(old, "indexes"));
    bson_end_document(&metadata, 0);
    bson_t document;
    command_view(&document, buffer_text(&metadata));
    char *json = bson_as_canonical_extended_json(&document, NULL);
    bool ok = begin_file(self, staging, self->metadata_path) &&
              file_write_all(self->fd, staging, text_of(json), &self->context->err);
    bson_free(json);
    buffer_free(&metadata);
    return end_file(self, staging, ok);
}

static bool stage_documents(Rewrite *self, Spool *spool) {
    return end_file(self, self->staging,
                    begin_file(self, self->staging, self->path) &&
                        (self->plan->updates ? write_updates : write_inserts)(self, spool) &&
                        flush(self));
}

static bool replace_file(const char *staging, const char *path, Error *err) {
    return rename(staging, path) == 0 || error_errno(err, "replace", path);
}

/* The documents go first: mongorestore can do without the metadata, but not the other way round. */
static bool stage_and_publish(Rewrite *self, Spool *spool) {
    Error *err = &self->context->err;
    bool had_metadata;
    if (!file_find(self->metadata_path, &had_metadata, err))
        return false;
    bool writes_metadata = self->plan->index_count || !had_metadata;
    if (!stage_documents(self, spool) || (writes_metadata && !stage_metadata(self)) ||
        !replace_file(self->staging, self->path, err))
        return error_hint(err, "nothing was written");
    aftermath_note_commit();
    return ((!writes_metadata || replace_file(self->metadata_staging, self->metadata_path, err)) &&
            folder_sync(self->folder, err)) ||
           error_hint(err, "all the documents were written to \"%s\"", self->path);
}

static bool rewrite(Rewrite *self, Spool *spool) {
    bool ok = stage_and_publish(self, spool);
    scratch_remove(self->staging);
    scratch_remove(self->metadata_staging);
    return ok;
}

bool dump_store_check(const WritePlan *plan, Error *err) {
    if (!dump_check_writable(&plan->location, err))
        return false;
    if (!plan->updates && !plan->index_count)
        return true;
    Rewrite self = {plan};
    find_paths(&self);
    Text metadata;
    bool ok =
        read_metadata(&self, &metadata, err) &&
        (!plan->updates || !reply_element(metadata, "options.collation").type ||
         error_set(err, ERROR_IO, NO_SPAN, "\"%s\" has a collation, so updating it needs a server",
                   plan->location.name));
    arena_free(&self.arena);
    return ok;
}

/* The database's folder is locked, so that two runs at once do not lose each other's documents. */
bool dump_store(const WritePlan *plan, Spool *spool, Context *context) {
    Error *err = &context->err;
    const char *root = plan->location.folder;
    Rewrite self = {plan, .context = context};
    find_paths(&self);
    bool ok = dump_store_check(plan, err) &&
              (file_is_folder(self.folder) ||
               (folder_create(self.folder, err) && folder_sync(root, err) &&
                folder_sync(path_folder(root, &self.arena), err)));
    if (ok) {
        int lock = open(self.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        ok = lock >= 0 && flock(lock, LOCK_EX) == 0 ? rewrite(&self, spool)
                                                    : error_errno(err, "lock", self.folder);
        if (lock >= 0)
            close(lock);
    }
    free(self.ids.slots);
    buffer_free(&self.pending);
    buffer_free(&self.key);
    arena_free(&self.arena);
    return ok;
}
