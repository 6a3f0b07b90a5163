#include "io/mongo/archive.h"

#include "base/suggest.h"
#include "data/json.h"
#include "io/codec/codec.h"
#include "io/format/bson/bson_decoder.h"
#include "io/transport/input_file.h"

#include <inttypes.h>
#include <lzma.h>
#include <pthread.h>
#include <stdlib.h>

enum { PIECE_SIZE = 256 << 10, DOCUMENT_MAX = 128 << 20, NAMES_SHOWN = 8 };

#define TERMINATOR UINT32_MAX

typedef struct Collection {
    uint64_t crc;
    bool is_open; /* Its last segment is still to come. */
    bool has_no_documents_of_its_own;
} Collection;

typedef struct Archive {
    BlockSource source;
    const char **paths, *wanted_name;
    size_t path_count;
    bool is_gzipped, allows_missing;

    pthread_mutex_t lock; /* Guards the rest. */
    Arena arena;
    size_t begun_count;
    const char *path;
    Map collections; /* By "database.collection". */
    const Collection *wanted;
    const char *label;
    InputFile *file; /* NULL between files. */
    Buffer window;   /* What has been read. */
    size_t taken;    /* Of the window. */
    uint64_t offset; /* Of the window in the file. */
    Collection *segment;
    uint64_t block_count;
    bool has_failed;
} Archive;

static bool fail(const Archive *self, const char *state, const char *reason, Error *err) {
    return error_set(err, ERROR_DATA, NO_SPAN, "\"%s\" is %s at byte %" PRIu64 ": %s", self->path,
                     state, self->offset + self->taken, reason);
}

static Text untaken(const Archive *self) {
    return text_from(buffer_text(&self->window), self->taken);
}

/* Reads until `count` bytes are untaken. READ_END if the file ends with none. */
static ReadResult fill(Archive *self, size_t count, Context *context) {
    Buffer *window = &self->window;
    if (untaken(self).length >= count)
        return READ_OK;
    if (self->taken)
        memmove(window->bytes, window->bytes + self->taken, untaken(self).length);
    window->length -= self->taken;
    self->offset += self->taken;
    self->taken = 0;
    while (window->length < count) {
        size_t before = window->length;
        if (!input_file_read(self->file, window, PIECE_SIZE, context))
            return READ_FAILED;
        if (window->length > before)
            continue;
        if (!before)
            return READ_END;
        fail(self, "cut off", "its last document does not end", &context->err);
        return READ_FAILED;
    }
    return READ_OK;
}

/* A document, or nothing for a terminator. It lasts until the next call. */
static ReadResult take(Archive *self, Text *document, Context *context) {
    *document = (Text){0};
    ReadResult result = fill(self, 4, context);
    if (result != READ_OK)
        return result;
    uint32_t size = load_u32(untaken(self).bytes);
    if (size == TERMINATOR) {
        self->taken += 4;
        return READ_OK;
    }
    if (size <= DOCUMENT_MAX && fill(self, size, context) != READ_OK)
        return READ_FAILED;
    if (size > DOCUMENT_MAX || !bson_document_size(untaken(self))) {
        fail(self, "damaged", "there is no document there", &context->err);
        return READ_FAILED;
    }
    *document = (Text){untaken(self).bytes, size};
    self->taken += size;
    return READ_OK;
}

static bool take_expected(Archive *self, Text *document, Context *context) {
    ReadResult result = take(self, document, context);
    return result == READ_END ? fail(self, "cut off", "its last part does not end", &context->err)
                              : result == READ_OK;
}

/* Its bytes are NULL unless the document has that key with that type. */
static Text value_of(Text document, const char *key, bson_type_t type) {
    BsonElement element;
    if (!document.length || !bson_find(document, text_of(key), &element) || element.type != type)
        return (Text){0};
    return type == BSON_TYPE_UTF8 ? bson_string(element.value) : element.value;
}

/* The collection that a header names, which is added if it is new. NULL if it names none. */
static Collection *collection_of(Archive *self, Text header, Error *err) {
    Text database = value_of(header, "db", BSON_TYPE_UTF8);
    Text name = value_of(header, "collection", BSON_TYPE_UTF8);
    if (!database.bytes || !name.bytes) {
        fail(self, "damaged", "the header before that names no collection", err);
        return NULL;
    }
    Buffer key = {0};
    buffer_printf(&key, "%.*s.%.*s", TEXT_ARGS(database), TEXT_ARGS(name));
    Collection *collection = map_get(&self->collections, buffer_text(&key));
    if (!collection) {
        collection = arena_copy(&self->arena, &(Collection){.is_open = true}, sizeof *collection);
        map_put(&self->collections, buffer_text(&key), collection, &self->arena);
    }
    buffer_free(&key);
    return collection;
}

static bool describes_view_or_time_series(Text metadata) {
    char *padded = memory_zeroed(metadata.length + 1 + JSON_PADDING, 1);
    Json root;
    bool is_json =
        metadata.length && json_read(memcpy(padded, metadata.bytes, metadata.length), &root, 0);
    Json options = is_json ? json_member(root, "options") : (Json){0};
    bool is_either = json_member(options, "viewOn").kind != JSON_NULL ||
                     json_member(options, "timeseries").kind != JSON_NULL;
    free(padded);
    return is_either;
}

static bool read_prelude(Archive *self, Context *context) {
    ReadResult result = fill(self, strlen(ARCHIVE_MAGIC), context);
    if (result == READ_FAILED)
        return false;
    if (!text_starts_with(untaken(self), ARCHIVE_MAGIC)) {
        error_set(&context->err, ERROR_DATA, NO_SPAN, "\"%s\" is not an archive from mongodump",
                  self->path);
        return text_starts_with(untaken(self), GZIP_MAGIC) &&
               error_hint(&context->err, "it is compressed; send it through gunzip");
    }
    self->taken = strlen(ARCHIVE_MAGIC);
    Text document;
    if (!take_expected(self, &document, context)) /* The versions of the tool and the server. */
        return false;
    while (take_expected(self, &document, context) && document.length) {
        Collection *collection = collection_of(self, document, &context->err);
        if (!collection)
            return false;
        collection->has_no_documents_of_its_own =
            describes_view_or_time_series(value_of(document, "metadata", BSON_TYPE_UTF8));
        collection->is_open = !collection->has_no_documents_of_its_own;
    }
    return !context_failed(context);
}

static const char *name_of(const Archive *self, const Collection *collection) {
    const MapEntry *entry = self->collections.entries;
    while (entry->value != collection)
        entry++;
    return entry->key.bytes;
}

static bool begin_segment(Archive *self, Text header, Context *context) {
    Error *err = &context->err;
    Collection *collection = collection_of(self, header, err);
    if (!collection)
        return false;
    if (!collection->is_open && !collection->has_no_documents_of_its_own)
        return fail(self, "damaged", "a collection goes on after its end", err);
    Text is_last = value_of(header, "EOF", BSON_TYPE_BOOL);
    if (!is_last.bytes || !is_last.bytes[0]) {
        self->segment = collection;
        return true;
    }
    Text crc = value_of(header, "CRC", BSON_TYPE_INT64);
    if (!crc.bytes || load_u64(crc.bytes) != collection->crc)
        return error_set(err, ERROR_DATA, NO_SPAN,
                         "\"%s\" is damaged: the documents of \"%s\" do not match their CRC",
                         self->path, name_of(self, collection));
    collection->is_open = false;
    Text after;
    return take_expected(self, &after, context) &&
           (!after.length || fail(self, "damaged", "a collection goes on after its end", err));
}

static bool finish(Archive *self, Error *err) {
    input_file_close(self->file);
    self->file = NULL;
    for (size_t i = 0; i < self->collections.count; i++) {
        const MapEntry *entry = &self->collections.entries[i];
        if (((const Collection *)entry->value)->is_open)
            return error_set(err, ERROR_DATA, NO_SPAN,
                             "\"%s\" is cut off: the collection \"%s\" does not end", self->path,
                             entry->key.bytes);
    }
    return true;
}

/* Takes the segment's next document and all that follow it in the window, or else its end. */
static bool take_documents(Archive *self, Buffer *out, Context *context) {
    Text run;
    if (!take_expected(self, &run, context))
        return false;
    if (!run.length) {
        self->segment = NULL;
        return true;
    }
    for (size_t size; (size = bson_document_size(untaken(self))); self->taken += size)
        run.length += size;
    self->segment->crc = lzma_crc64((const uint8_t *)run.bytes, run.length, self->segment->crc);
    if (self->segment == self->wanted)
        buffer_add_text(out, run);
    return true;
}

static bool advance(Archive *self, Buffer *out, Context *context) {
    if (self->segment)
        return take_documents(self, out, context);
    Text header;
    ReadResult result = take(self, &header, context);
    return result == READ_END ? finish(self, &context->err)
                              : result == READ_OK && begin_segment(self, header, context);
}

static bool hint_names(const Archive *self, const char *wanted, Error *err) {
    Suggestion near = {.wanted = text_of(wanted ? wanted : "")};
    Buffer names = {0};
    for (size_t i = 0; i < self->collections.count; i++) {
        const char *name = self->collections.entries[i].key.bytes;
        if (wanted)
            suggestion_offer(&near, name);
        if (i <= NAMES_SHOWN)
            buffer_printf(&names, "%s%s", i ? ", " : "", i < NAMES_SHOWN ? name : "...");
    }
    suggestion_hint(&near, err);
    if (!near.best[0] && names.length)
        error_hint(err, "it holds %s", buffer_string(&names));
    buffer_free(&names);
    return false;
}

static bool choose_collection(Archive *self, Error *err) {
    const char *name = self->wanted_name;
    if (!name && self->collections.count != 1) {
        error_set(err, ERROR_SCRIPT, NO_SPAN, "the archive \"%s\" holds %zu collections",
                  self->path, self->collections.count);
        error_hint(err, "choose one, as in '%s#database.collection'", self->path);
        return hint_names(self, NULL, err);
    }
    name = name ? name : self->collections.entries->key.bytes;
    self->label = arena_printf(&self->arena, "%s#%s", self->path, name);
    self->wanted = map_get(&self->collections, text_of(name));
    if (!self->wanted && !self->allows_missing) {
        error_set(err, ERROR_IO, NO_SPAN, "the collection \"%s\" does not exist in \"%s\"", name,
                  self->path);
        return hint_names(self, name, err);
    }
    if (!self->wanted || !self->wanted->has_no_documents_of_its_own)
        return true;
    error_set(err, ERROR_IO, NO_SPAN, "the archive \"%s\" has only the metadata of \"%s\"",
              self->path, name);
    return error_hint(err, "a view or a time series must be restored to a server first");
}

static bool begin(Archive *self, Context *context) {
    self->path = self->paths[self->begun_count++];
    self->collections = (Map){0};
    self->offset = self->taken = self->window.length = 0;
    self->file = self->is_gzipped ? input_file_open_as(self->path, &codec_gzip, &context->err)
                                  : input_file_open(self->path, &context->err);
    return self->file && read_prelude(self, context) && choose_collection(self, &context->err);
}

static ReadResult read_block(BlockSource *source, Block *block, Context *context) {
    Archive *self = (Archive *)source;
    Buffer *documents = &block->storage;
    documents->length = 0;
    bool ok = true;
    pthread_mutex_lock(&self->lock);
    /* A block ends with its file, since it has that file's name. */
    while (!self->has_failed && documents->length < PIECE_SIZE / 2 &&
           (self->file || (!documents->length && self->begun_count < self->path_count))) {
        ok = self->file ? advance(self, documents, context) : begin(self, context);
        self->has_failed = !ok;
    }
    block->index = self->block_count++;
    block->name = self->label;
    pthread_mutex_unlock(&self->lock);
    block->bytes = buffer_text(documents);
    block->offset = BSON_NO_OFFSET;
    return !ok ? READ_FAILED : documents->length ? READ_OK : READ_END;
}

static void close_archive(BlockSource *source) {
    Archive *self = (Archive *)source;
    input_file_close(self->file);
    buffer_free(&self->window);
    arena_free(&self->arena);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

BlockSource *archive_open(const Backup *backup) {
    Archive *self = NEW(Archive);
    self->source = (BlockSource){read_block, close_archive};
    for (size_t i = 0; i < backup->listing.count; i++)
        ARENA_APPEND(&self->arena, self->paths, self->path_count,
                     arena_string(&self->arena, text_of(backup->listing.paths[i])));
    if (backup->collection)
        self->wanted_name = arena_string(&self->arena, text_of(backup->collection));
    self->is_gzipped = backup->form == BACKUP_GZIPPED_ARCHIVE;
    self->allows_missing = backup->allows_missing;
    pthread_mutex_init(&self->lock, NULL);
    return &self->source;
}
