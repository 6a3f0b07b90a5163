#include "io/format/bin_storage.h"
#include "io/format/container.h"
#include "io/format/options.h"
#include "io/transport/file_storer.h"

#include <xxhash.h>

/* Rows that take more than this go in several chunks. */
enum { CHUNK_USUAL_MAX = 16 << 20 };

static const char tags[TYPE_COUNT] = {
    [TYPE_NULL] = BIN_NULL,
    [TYPE_BOOLEAN] = BIN_BOOLEAN,
    [TYPE_INT] = BIN_INT,
    [TYPE_LONG] = BIN_LONG,
    [TYPE_FLOAT] = BIN_FLOAT,
    [TYPE_DOUBLE] = BIN_DOUBLE,
    [TYPE_BIGINTEGER] = BIN_BIGINTEGER,
    [TYPE_BIGDECIMAL] = BIN_BIGDECIMAL,
    [TYPE_DATETIME] = BIN_DATETIME,
    [TYPE_BYTEARRAY] = BIN_BYTEARRAY,
    [TYPE_CHARARRAY] = BIN_CHARARRAY,
    [TYPE_MAP] = BIN_MAP,
    [TYPE_TUPLE] = BIN_TUPLE,
    [TYPE_BAG] = BIN_BAG,
};

typedef struct Writer {
    Buffer *out;
    Arena arena;
    Buffer zone_name;
    bool is_too_deep;
} Writer;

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

static void add_datetime(Writer *writer, Value value) {
    writer->zone_name.length = 0;
    if (!zone_is_fixed(value.zone))
        zone_add_name(&writer->zone_name, value.zone);
    wire_add_long(writer->out, value.integer);
    wire_add_long(writer->out, zone_offset(value.zone, value.integer));
    wire_add_text(writer->out, buffer_text(&writer->zone_name));
}

static void add_items(Writer *writer, Value value, int depth);

static inline void add_value(Writer *writer, Value value, int depth) {
    Buffer *out = writer->out;
    if (value.bson_type)
        buffer_add_bytes(out, (uint8_t[]){BIN_FROM_BSON, value.bson_type, value.bson_subtype}, 3);
    buffer_add_char(out, tags[value.type]);
    if (value.type == TYPE_BOOLEAN || type_is_integer(value.type))
        wire_add_long(out, value.integer);
    else if (value.type == TYPE_FLOAT)
        buffer_add_bytes(out, &(float){(float)value.real}, sizeof(float));
    else if (value.type == TYPE_DOUBLE)
        buffer_add_bytes(out, &value.real, sizeof(double));
    else if (value.type == TYPE_DATETIME)
        add_datetime(writer, value);
    else if (type_is_nested(value.type))
        add_items(writer, value, depth + 1);
    else if (value.type != TYPE_NULL)
        wire_add_text(out, value_text(value));
}

static void add_items(Writer *writer, Value value, int depth) {
    Items items = value_items(value, &writer->arena);
    writer->is_too_deep |= depth > NESTING_MAX;
    wire_add_long(writer->out, (int64_t)items.count);
    for (size_t i = 0; i < items.count; i++)
        add_value(writer, items.at[i], depth);
}

/* `tuples` holds the batch's rows if they have no schema. */
static void add_chunk(Writer *writer, const Batch *batch, const Items *tuples, size_t first,
                      size_t count) {
    Buffer *out = writer->out;
    size_t start = begin_chunk(out, BIN_ROWS), width = tuples ? 0 : batch->width;
    for (size_t row = first; tuples && row < first + count; row++)
        width = size_max(width, tuples[row].count);
    wire_add_long(out, (int64_t)count);
    wire_add_long(out, (int64_t)width);
    for (size_t column = 0; column < width; column++) {
        buffer_repeat(out, 0, sizeof(uint32_t));
        size_t values = out->length;
        for (size_t row = first; row < first + count; row++)
            if (!tuples || column < tuples[row].count)
                add_value(writer, tuples ? tuples[row].at[column] : batch->columns[column][row], 0);
            else
                buffer_add_char(out, BIN_ABSENT);
        store_u32(out->bytes + values - sizeof(uint32_t), (uint32_t)(out->length - values));
    }
    end_chunk(out, start);
}

static bool encode(const FileStorer *storer, const Batch *batch, Buffer *out, Context *context) {
    const StorageSpec *spec = &storer->storer.spec;
    Writer writer = {out};
    Items *tuples = spec->schema ? NULL : ARENA_ARRAY(&writer.arena, Items, batch->count);
    for (size_t row = 0; tuples && row < batch->count; row++)
        tuples[row] = value_items(batch->columns[0][row], &writer.arena);
    bool ok = true;
    for (size_t first = 0, step = batch->count; ok && first < batch->count;) {
        size_t start = out->length, count = size_min(step, batch->count - first);
        add_chunk(&writer, batch, tuples, first, count);
        size_t size = out->length - start;
        if (size > CHUNK_USUAL_MAX && count > 1) {
            out->length = start;
            step = size_max(count * CHUNK_USUAL_MAX / 2 / size, 1);
            continue;
        }
        first += count;
        if (size >= CHUNK_MAX || writer.is_too_deep)
            ok = error_set(&context->err, ERROR_DATA, spec->span, "a row is too %s for BinStorage",
                           writer.is_too_deep ? "deeply nested" : "long");
    }
    arena_free(&writer.arena);
    buffer_free(&writer.zone_name);
    return ok;
}

static void add_types(Buffer *out, const Schema *schema) {
    wire_add_long(out, schema ? (int64_t)schema->count : -1);
    for (size_t i = 0; schema && i < schema->count; i++) {
        buffer_add_char(out, tags[schema->fields[i].type]);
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
    storer->encode = encode;
    storer->add_header = add_header;
    storer->add_trailer = add_trailer;
    return &storer->storer;
}
