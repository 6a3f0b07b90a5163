#include "base/utf8.h"
#include "data/bignum.h"
#include "data/cast.h"
#include "io/format/bin_storage.h"
#include "io/format/container.h"
#include "io/format/options.h"

#include <inttypes.h>
#include <xxhash.h>

#define PIG_RECORD_START "\x01\x02\x03"

enum { OFFSET_MAX = 24 * 60 * 60 * 1000 };

const Type bin_types[BIN_ABSENT] = {
    [BIN_NULL] = TYPE_NULL,
    [BIN_BOOLEAN] = TYPE_BOOLEAN,
    [BIN_INT] = TYPE_INT,
    [BIN_LONG] = TYPE_LONG,
    [BIN_FLOAT] = TYPE_FLOAT,
    [BIN_DOUBLE] = TYPE_DOUBLE,
    [BIN_BIGINTEGER] = TYPE_BIGINTEGER,
    [BIN_BIGDECIMAL] = TYPE_BIGDECIMAL,
    [BIN_DATETIME] = TYPE_DATETIME,
    [BIN_BYTEARRAY] = TYPE_BYTEARRAY,
    [BIN_CHARARRAY] = TYPE_CHARARRAY,
    [BIN_MAP] = TYPE_MAP,
    [BIN_TUPLE] = TYPE_TUPLE,
    [BIN_BAG] = TYPE_BAG,
};

typedef struct Chunk {
    Text whole; /* From its checksum on. */
    char kind;
    Text body;
} Chunk;

typedef struct BinDecoder {
    ChunkDecoder chunks;
    size_t tuple_width_max; /* With no schema, the fields after these are not used. */
    Buffer columns;         /* A Wire for each one in the chunk. */
    size_t width, rows_left;
} BinDecoder;

static bool starts_with_magic(const Wire *wire) {
    return text_starts_with(text_between(wire->at, wire->end), BIN_MAGIC);
}

/* False if it is cut off. One whose kind or size is impossible takes all that is left. */
static bool take_chunk(Wire *wire, Chunk *chunk) {
    wire_take(wire, starts_with_magic(wire) ? BIN_MAGIC_SIZE : 0); /* Files may be joined. */
    Text start = wire_take(wire, BIN_CHUNK_START);
    if (wire->is_damaged)
        return false;
    char kind = start.bytes[BIN_CHECKSUM_SIZE];
    size_t size = load_u32(start.bytes + BIN_CHECKSUM_SIZE + 1);
    bool is_possible =
        (kind == BIN_HEADER || kind == BIN_ROWS || kind == BIN_END) && size < CHUNK_MAX;
    Text body = wire_take(wire, is_possible ? size : wire_left(wire));
    *chunk = (Chunk){text_between(start.bytes, wire->at), kind, body};
    return !wire->is_damaged;
}

/* Only the last chunk of a file may have nothing after it, so one that is cut between two chunks
 * is seen to be unfinished too. */
static size_t frame_chunks(const Framing *framing, Text bytes, const char **damage) {
    Wire wire = wire_of(bytes);
    const char *end = bytes.bytes;
    for (Chunk chunk; take_chunk(&wire, &chunk); end = wire.at) {
        bool is_whole = chunk.body.length == load_u32(chunk.body.bytes - sizeof(uint32_t));
        if (!wire_left(&wire) && is_whole && (chunk.kind == BIN_HEADER || chunk.kind == BIN_ROWS))
            break;
    }
    return (size_t)(end - bytes.bytes);
}

static const Framing bin_framing = {.frame = frame_chunks};

static bool has_right_checksum(const Chunk *chunk) {
    Text checked = text_from(chunk->whole, BIN_CHECKSUM_SIZE);
    return load_u64(chunk->whole.bytes) == XXH3_64bits(checked.bytes, checked.length);
}

/* Of things that each take a byte at least. */
static size_t take_count(Wire *wire) {
    uint64_t count = (uint64_t)wire_take_long(wire);
    if (count <= wire_left(wire))
        return count;
    wire_fail(wire);
    return 0;
}

static uint8_t take_byte(Wire *wire) {
    uint8_t byte;
    wire_take_into(wire, &byte, 1);
    return byte;
}

static const Schema *take_types(Wire *wire, int depth, Arena *arena) {
    Wire ahead = *wire;
    if (wire_take_long(&ahead) == -1) {
        *wire = ahead;
        return NULL;
    }
    Schema *schema = schema_new(take_count(wire), arena);
    for (Field *field = schema->fields; field < schema->fields + schema->count; field++) {
        uint8_t tag = take_byte(wire);
        if (tag >= BIN_ABSENT || depth > NESTING_MAX)
            wire_fail(wire);
        else if (tag != BIN_NULL)
            field->type = bin_types[tag];
        if (type_is_nested(field->type))
            field->inner = take_types(wire, depth + 1, arena);
        if (field->type == TYPE_MAP && field->inner && field->inner->count != 1)
            wire_fail(wire);
    }
    return schema;
}

static bool refuse_other_format(const char *path, Text start, Error *err) {
    if (!text_starts_with(start, PIG_RECORD_START))
        return error_set(err, ERROR_DATA, NO_SPAN, "\"%s\" is %s", path,
                         start.length < BIN_MAGIC_SIZE &&
                                 memcmp(start.bytes, BIN_MAGIC, start.length) == 0
                             ? "cut off: it has no header"
                             : "not a BinStorage file");
    error_set(err, ERROR_DATA, NO_SPAN,
              "\"%s\" was written by Apache Pig's BinStorage, whose format mpig does not read",
              path);
    return error_hint(err, "have Pig store it USING AvroStorage() or PigStorage('\\t', '-schema')");
}

static bool read_header(const char *path, Text start, Arena *arena, const Schema **schema,
                        Error *err) {
    Wire wire = wire_of(start);
    Chunk chunk;
    if (!starts_with_magic(&wire))
        return refuse_other_format(path, start, err);
    if (take_chunk(&wire, &chunk) && chunk.kind == BIN_HEADER && has_right_checksum(&chunk)) {
        wire = wire_of(chunk.body);
        int64_t version = wire_take_long(&wire);
        if (version != BIN_VERSION)
            return error_set(err, ERROR_DATA, NO_SPAN,
                             "\"%s\" is in version %" PRId64
                             " of BinStorage's format, which needs a later mpig",
                             path, version);
        *schema = take_types(&wire, 0, arena);
        if (!wire.is_damaged)
            return true;
    }
    return error_set(err, ERROR_DATA, NO_SPAN, "\"%s\" is cut off or damaged in its header", path);
}

/* A zone that this machine lacks, or has other rules for, gives way to the stored offset. */
static Value take_datetime(Wire *wire) {
    int64_t instant = wire_take_long(wire);
    int32_t offset = wire_take_int(wire);
    Text name = wire_take_text(wire);
    Zone zone;
    if (offset < -OFFSET_MAX || offset > OFFSET_MAX) {
        wire_fail(wire);
        return value_null();
    }
    bool is_known = name.length && zone_find(name, &zone) && zone_offset(zone, instant) == offset;
    return value_datetime(instant, is_known ? zone : offset);
}

static Value take_rare_value(Wire *wire, uint8_t tag, int depth, Arena *arena);

__attribute__((always_inline)) static inline Value take_value(Wire *wire, int depth, Arena *arena) {
    uint8_t tag = take_byte(wire);
    double real;
    Text text;
    switch (tag) {
    case BIN_NULL:
        return value_null();
    case BIN_INT:
        return value_int(wire_take_int(wire));
    case BIN_LONG:
        return value_long(wire_take_long(wire));
    case BIN_DOUBLE:
        wire_take_into(wire, &real, sizeof real);
        return value_double(real);
    case BIN_BYTEARRAY:
        return value_bytearray(wire_take_text(wire));
    case BIN_CHARARRAY:
        if (utf8_is_valid(text = wire_take_text(wire)))
            return value_chararray(text);
        wire_fail(wire);
        return value_null();
    default:
        return take_rare_value(wire, tag, depth, arena);
    }
}

static Value take_items(Wire *wire, Type type, int depth, Arena *arena) {
    size_t count = take_count(wire);
    Value *items = values_alloc(arena, count);
    bool is_sound = depth <= NESTING_MAX && (type != TYPE_MAP || count % 2 == 0);
    for (size_t i = 0; is_sound && i < count; i++) {
        items[i] = take_value(wire, depth, arena);
        is_sound = type == TYPE_BAG
                       ? items[i].type == TYPE_TUPLE || value_is_null(items[i])
                       : type == TYPE_TUPLE || i % 2 || items[i].type == TYPE_CHARARRAY;
    }
    if (is_sound)
        return type == TYPE_MAP ? value_map(items, count / 2) : value_of_items(type, items, count);
    wire_fail(wire);
    return value_null();
}

static Value take_rare_value(Wire *wire, uint8_t tag, int depth, Arena *arena) {
    Value value = value_null();
    float real;
    uint8_t bson[2];
    switch (tag) {
    case BIN_ABSENT:
        return value;
    case BIN_BOOLEAN:
        return value_boolean(wire_take_long(wire));
    case BIN_FLOAT:
        wire_take_into(wire, &real, sizeof real);
        return value_float(real);
    case BIN_DATETIME:
        return take_datetime(wire);
    case BIN_BIGINTEGER:
    case BIN_BIGDECIMAL:
        if (bignum_parse(wire_take_text(wire), bin_types[tag], arena, &value))
            return value;
        break;
    case BIN_MAP:
    case BIN_TUPLE:
    case BIN_BAG:
        return take_items(wire, bin_types[tag], depth + 1, arena);
    case BIN_FROM_BSON:
        wire_take_into(wire, bson, sizeof bson);
        if (!wire_left(wire) || *wire->at == BIN_FROM_BSON)
            break;
        value = take_value(wire, depth, arena);
        value.bson_type = bson[0];
        value.bson_subtype = bson[1];
        return value;
    default:
        break;
    }
    wire_fail(wire);
    return value_null();
}

static bool has_type(Value value, const Field *field) {
    if (value_is_null(value) || field->type == TYPE_BYTEARRAY)
        return true;
    if (value.type != field->type || !field->inner)
        return value.type == field->type;
    Field row = {.type = TYPE_TUPLE, .inner = field->inner};
    if (value.type == TYPE_TUPLE && value.length != field->inner->count)
        return false;
    for (size_t i = value.type == TYPE_MAP; i < value.length; i += 1 + (value.type == TYPE_MAP))
        if (!has_type(value.items_[i], value.type == TYPE_BAG   ? &row
                                       : value.type == TYPE_MAP ? field->inner->fields
                                                                : &field->inner->fields[i]))
            return false;
    return true;
}

/* For a file whose types are not those of the first. */
static Value convert(ChunkDecoder *chunks, Value value, size_t column, size_t row) {
    const Field *field = &chunks->loader->schema->fields[column];
    Cast cast = {&chunks->batch_arena, &chunks->scratch, chunks->context->env->zone};
    Value result = value_cast(value, field, &cast);
    bool is_changed =
        type_is_number(value.type) && type_is_number(field->type) && field->type < value.type;
    if (cast.lost_value || is_changed) {
        Cause cause = {chunks->loader->spec.location_span, chunks->subjects[column],
                       cast_problem(field->type)};
        context_warn(chunks->context, &cause, value, &chunks->store.batch, row);
    }
    return is_changed ? value_null() : result;
}

static void fill_columns(BinDecoder *decoder, size_t row_count) {
    ChunkDecoder *chunks = &decoder->chunks;
    for (size_t i = 0; i < chunks->store.used_count; i++) {
        size_t column = chunks->store.used[i];
        const Field *field = &chunks->loader->schema->fields[column];
        Value *out = chunks->store.columns[column];
        if (column >= decoder->width) {
            memcpy(out, null_column, row_count * sizeof(Value));
            continue;
        }
        Wire *wire = (Wire *)decoder->columns.bytes + column;
        Type plain = field->inner ? TYPE_NULL : field->type;
        for (size_t row = 0; row < row_count; row++) {
            out[row] = take_value(wire, 0, &chunks->batch_arena);
            if (out[row].type != plain && !has_type(out[row], field))
                out[row] = convert(chunks, out[row], column, row);
        }
    }
}

static void fill_tuples(BinDecoder *decoder, size_t row_count) {
    Arena *arena = &decoder->chunks.batch_arena;
    Wire *columns = (Wire *)decoder->columns.bytes;
    size_t width = size_min(decoder->width, decoder->tuple_width_max);
    for (size_t row = 0; row < row_count; row++) {
        Value *fields = values_alloc(arena, width);
        size_t count = 0;
        for (size_t i = 0; i < width; i++) {
            count += wire_left(&columns[i]) && *columns[i].at != BIN_ABSENT;
            fields[i] = take_value(&columns[i], 0, arena);
        }
        decoder->chunks.store.columns[0][row] = value_tuple(fields, count);
    }
}

static bool begin_rows(BinDecoder *decoder, Text body) {
    Wire wire = wire_of(body);
    decoder->rows_left = (uint32_t)wire_take_int(&wire);
    decoder->width = take_count(&wire);
    Wire *columns = (Wire *)buffer_reserve(&decoder->columns, decoder->width * sizeof(Wire));
    for (size_t i = 0; i < decoder->width; i++) {
        uint32_t size;
        wire_take_into(&wire, &size, sizeof size);
        columns[i] = wire_of(wire_take(&wire, size));
        wire.is_damaged |= size < decoder->rows_left;
    }
    const Schema *schema = decoder->chunks.loader->schema;
    if (wire.is_damaged)
        return chunk_decoder_fail(&decoder->chunks, "damaged", "a block's columns do not fit it");
    return !schema || decoder->width <= schema->count ||
           chunk_decoder_fail(&decoder->chunks, "unlike the first file",
                              "its rows have more fields");
}

static bool begin_chunk(BinDecoder *decoder) {
    ChunkDecoder *chunks = &decoder->chunks;
    Text rest = text_between(chunks->chunks.at, chunks->chunks.end);
    Chunk chunk;
    const Schema *ignored;
    if (!take_chunk(&chunks->chunks, &chunk) || !has_right_checksum(&chunk))
        return chunk_decoder_fail(chunks, "damaged", "a block fails its checksum");
    if (chunk.kind == BIN_HEADER)
        return read_header(chunks->block.name, rest, &chunks->batch_arena, &ignored,
                           &chunks->context->err);
    return chunk.kind != BIN_ROWS || begin_rows(decoder, chunk.body);
}

static ReadResult next_batch(Decoder *base, const Batch **batch) {
    BinDecoder *decoder = (BinDecoder *)base;
    ChunkDecoder *chunks = &decoder->chunks;
    arena_reset(&chunks->batch_arena);
    while (!context_failed(chunks->context) && !decoder->rows_left && chunk_decoder_advance(chunks))
        begin_chunk(decoder);
    size_t count = context_failed(chunks->context) ? 0 : size_min(decoder->rows_left, BATCH_ROWS);
    for (size_t row = 0; row < count; row++)
        chunks->row_offsets[row] = chunks->chunk_offset;
    decoder->rows_left -= count;
    (chunks->loader->schema ? fill_columns : fill_tuples)(decoder, count);
    for (size_t i = 0; count && i < decoder->width; i++)
        if (((const Wire *)decoder->columns.bytes)[i].is_damaged)
            chunk_decoder_fail(chunks, "damaged", "a value is malformed");
    return chunk_decoder_end_batch(chunks, count, batch);
}

static void start_block(Decoder *base, const Block *block) {
    ChunkDecoder *chunks = (ChunkDecoder *)base;
    Error *err = &chunks->context->err;
    Text start;
    const Schema *ignored;
    ((BinDecoder *)base)->rows_left = 0;
    if (chunk_decoder_start(chunks, block, &bin_framing, &start) &&
        !read_header(block->name, start, &chunks->batch_arena, &ignored, err))
        error_locate(err, chunks->loader->spec.location_span);
}

static void free_decoder(Decoder *decoder) {
    buffer_free(&((BinDecoder *)decoder)->columns);
    chunk_decoder_free(decoder);
}

static Decoder *new_decoder(const Loader *loader, const ScanRequest *request, Context *context) {
    BinDecoder *decoder = NEW(BinDecoder);
    chunk_decoder_init(&decoder->chunks, loader, request->usage, context);
    decoder->chunks.decoder = (Decoder){start_block, next_batch, free_decoder};
    const Usage *tuple = usage_of_position(request->usage, 0);
    if (tuple)
        decoder->tuple_width_max = tuple->is_whole ? SIZE_MAX : tuple->position_count;
    return &decoder->chunks.decoder;
}

static BlockSource *open_files(const Loader *loader, const ScanRequest *request, Context *context) {
    return file_blocks_open_location(&loader->spec, &bin_framing, &context->err);
}

/* The types of the first file. A bad location is an error only if it comes to be read. */
static bool find_schema(const StorageSpec *spec, Arena *arena, const Schema **schema, Error *err) {
    Listing listing = {spec->folder};
    Error ignored = {0};
    if (!listing_add_location(&listing, spec->location, arena, &ignored) || !listing.count ||
        container_is_pipe(listing.paths[0]))
        return true;
    Buffer start = {0};
    bool ok = container_read_start(listing.paths[0], &bin_framing, &start, err) &&
              read_header(listing.paths[0], buffer_text(&start), arena, schema, err);
    buffer_free(&start);
    return ok || error_locate(err, spec->location_span);
}

const Loader *bin_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                             Error *err) {
    /* Pig's one argument names the class that casts bytearrays. mpig has one way to do that. */
    if (!options_check_count(spec, 1, "BinStorage()", err))
        return NULL;
    Loader *loader = ARENA_NEW(arena, Loader);
    *loader = (Loader){
        .spec = *spec, .open = open_files, .new_decoder = new_decoder, .size = file_blocks_size};
    if (spec->is_only_checked)
        loader->unchecked = "the types stored in the input";
    else if (!find_schema(spec, arena, &loader->schema, err))
        return NULL;
    return loader;
}
