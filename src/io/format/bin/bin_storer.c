#include "io/format/bin/bin_storage.h"
#include "io/format/container.h"
#include "io/format/options.h"
#include "io/transport/file_storer.h"

#include <xxhash.h>

/* Rows that take more than this go in several chunks. */
enum { CHUNK_USUAL_MAX = 16 << 20 };

static size_t begin_chunk(Buffer *out, BinChunk kind) {
    size_t start = out->length;
    buffer_repeat(out, (char)kind, BIN_CHUNK_START);
    return start;
}

static void end_chunk(Buffer *out, size_t start) {
    char *chunk = out->bytes + start;
    size_t size = out->length - start;
    store_u32(chunk + BIN_CHECKSUM_SIZE + 1, (uint32_t)(size - BIN_CHUNK_START));
    store_u64(chunk, XXH3_64bits(chunk + BIN_CHECKSUM_SIZE, size - BIN_CHECKSUM_SIZE));
}

/* `tuples` holds the batch's rows if they have no schema. False if one is nested too deeply. */
static bool add_chunk(Buffer *out, const Batch *batch, const Items *tuples, size_t first,
                      size_t count, Arena *arena) {
    int64_t widths[BIN_ROWS_MAX];
    Value gathered[BIN_ROWS_MAX];
    size_t start = begin_chunk(out, BIN_ROWS), width = 0;
    for (size_t i = 0; i < count; i++) {
        widths[i] = (int64_t)(tuples ? tuples[first + i].count : batch->width);
        width = size_max(width, (size_t)widths[i]);
    }
    wire_add_long(out, (int64_t)count);
    wire_add_long(out, (int64_t)width);
    bin_add_numbers(out, widths, count);
    bool ok = true;
    for (size_t column = 0; ok && column < width; column++) {
        for (size_t i = 0; tuples && i < count; i++)
            gathered[i] = column < (size_t)widths[i] ? tuples[first + i].at[column] : value_null();
        buffer_repeat(out, 0, sizeof(uint32_t));
        size_t values = out->length;
        ok = bin_add_column(out, tuples ? gathered : batch->columns[column] + first, count, arena);
        store_u32(out->bytes + values - sizeof(uint32_t), (uint32_t)(out->length - values));
    }
    end_chunk(out, start);
    return ok;
}

static bool encode(const FileStorer *storer, const Batch *batch, Buffer *out, Context *context) {
    const StorageSpec *spec = &storer->storer.spec;
    Arena arena = {0};
    Items *tuples = spec->schema ? NULL : ARENA_ARRAY(&arena, Items, batch->count);
    for (size_t row = 0; tuples && row < batch->count; row++)
        tuples[row] = value_items(batch->columns[0][row], &arena);
    bool ok = true;
    for (size_t first = 0, step = BIN_ROWS_MAX; ok && first < batch->count;) {
        size_t start = out->length, count = size_min(step, batch->count - first);
        bool is_too_deep = !add_chunk(out, batch, tuples, first, count, &arena);
        size_t size = out->length - start;
        if (size > CHUNK_USUAL_MAX && count > 1) {
            out->length = start;
            step = size_max(count * CHUNK_USUAL_MAX / 2 / size, 1);
            continue;
        }
        first += count;
        if (is_too_deep)
            ok = error_set(&context->err, ERROR_DATA, spec->span,
                           "a row is nested more than the %d levels that BinStorage holds",
                           NESTING_MAX);
        else if (size >= CHUNK_MAX)
            ok = error_set(&context->err, ERROR_DATA, spec->span,
                           "a row is longer than the %d GB that BinStorage holds", CHUNK_MAX >> 30);
    }
    arena_free(&arena);
    return ok;
}

static void add_types(Buffer *out, const Schema *schema) {
    wire_add_long(out, schema ? (int64_t)schema->count : -1);
    for (size_t i = 0; schema && i < schema->count; i++) {
        buffer_add_char(out, bin_tag_of(schema->fields[i].type));
        if (type_is_nested(schema->fields[i].type))
            add_types(out, schema->fields[i].inner);
    }
}

static bool add_header(const FileStorer *storer, Buffer *out, Context *context) {
    buffer_add(out, BIN_MAGIC);
    size_t start = begin_chunk(out, BIN_HEADER);
    wire_add_long(out, BIN_VERSION);
    add_types(out, storer->storer.spec.schema);
    end_chunk(out, start);
    return true;
}

static bool add_trailer(const FileStorer *storer, Buffer *out, Context *context) {
    end_chunk(out, begin_chunk(out, BIN_END));
    return true;
}

const Storer *bin_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                             Error *err) {
    if (!options_check_count(spec, 1, "BinStorage()", err))
        return NULL;
    FileStorer *storer = ARENA_NEW(arena, FileStorer);
    file_storer_init(storer, spec);
    storer->is_binary = true;
    storer->encode = encode;
    storer->add_header = add_header;
    storer->add_trailer = add_trailer;
    return &storer->storer;
}
