#include "data/cast.h"
#include "io/format/bin/bin_storage.h"
#include "io/format/container.h"
#include "io/format/options.h"

#include <inttypes.h>
#include <xxhash.h>

#define PIG_RECORD_START "\x01\x02\x03"

typedef struct Chunk {
    Text whole; /* From its checksum on. */
    char kind;
    Text body;
} Chunk;

typedef struct BinDecoder {
    ChunkDecoder chunks;
    size_t tuple_width_max; /* With no schema, the fields after these are not used. */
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

static bool has_right_checksum(const Chunk *chunk) {
    Text checked = text_from(chunk->whole, BIN_CHECKSUM_SIZE);
    return load_u64(chunk->whole.bytes) == XXH3_64bits(checked.bytes, checked.length);
}

static const Schema *take_types(Wire *wire, int depth, Arena *arena) {
    Wire ahead = *wire;
    if (wire_take_long(&ahead) == -1) {
        *wire = ahead;
        return NULL;
    }
    Schema *schema = schema_new(wire_take_count(wire), arena);
    for (Field *field = schema->fields; field < schema->fields + schema->count; field++) {
        uint8_t tag = wire_take_byte(wire);
        if (tag >= BIN_MIXED || depth > NESTING_MAX)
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

/* A header that is longer than the head is left to the decoder, which checks every chunk. */
static const Framing *check_head(const Framing *framing, FileHead *head, Context *context) {
    Wire wire = wire_of(head->bytes);
    bool is_long = !head->is_whole && starts_with_magic(&wire) && !take_chunk(&wire, &(Chunk){0});
    Arena arena = {0};
    const Schema *ignored;
    bool ok = is_long || read_header(head->name, head->bytes, &arena, &ignored, &context->err);
    arena_free(&arena);
    return ok ? framing : NULL;
}

static const Framing bin_framing = {frame_chunks, .fit = check_head, .fits_empty_files = true};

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
static Value convert(ChunkDecoder *chunks, Value value, size_t column) {
    const Field *field = &chunks->loader->schema->fields[column];
    Arena *arena = &chunks->batch_arena;
    Cast cast = {arena, &chunks->scratch, chunks->context->env->zone};
    Value result = value_cast(value, field, &cast);
    bool narrows =
        type_is_number(value.type) && type_is_number(field->type) && field->type < value.type;
    if ((cast.lost_value || narrows) && !context_failed(chunks->context)) {
        chunk_decoder_fail(chunks, "unlike the first file",
                           arena_printf(arena, "its $%zu is %s, not %s", column,
                                        type_name(value.type), field_type_text(field, arena)));
        error_hint(&chunks->context->err, "give it a type that fits every file, with AS");
    }
    return result;
}

/* Skips the column if there is nowhere to put it. */
static void take_column(Wire *rows, size_t count, Value *values, Arena *arena) {
    uint32_t size;
    wire_take_into(rows, &size, sizeof size);
    Wire column = wire_of(wire_take(rows, size));
    if (values)
        bin_take_column(&column, count, values, arena);
    if (column.is_damaged)
        wire_fail(rows);
}

static void fill_columns(ChunkDecoder *chunks, Wire *rows, size_t count, size_t width) {
    const Schema *schema = chunks->loader->schema;
    for (size_t column = 0; column < schema->count; column++) {
        const Field *field = &schema->fields[column];
        Value *values = chunks->store.columns[column];
        if (column < width)
            take_column(rows, count, values, &chunks->batch_arena);
        else if (values)
            memcpy(values, null_column, count * sizeof(Value));
        if (!values || field->type == TYPE_BYTEARRAY || rows->is_damaged)
            continue;
        Type plain = field->inner ? TYPE_NULL : field->type;
        for (size_t row = 0; row < count; row++)
            if (values[row].type != plain && !has_type(values[row], field))
                values[row] = convert(chunks, values[row], column);
    }
}

static void fill_tuples(ChunkDecoder *chunks, Wire *rows, size_t count, size_t width,
                        const int64_t *widths) {
    Value *fields[BIN_ROWS_MAX], values[BIN_ROWS_MAX];
    for (size_t row = 0; row < count; row++) {
        size_t length = size_min((size_t)widths[row], width);
        fields[row] = values_alloc(&chunks->batch_arena, length);
        chunks->store.columns[0][row] = value_tuple(fields[row], length);
    }
    for (size_t column = 0; column < width && !rows->is_damaged; column++) {
        take_column(rows, count, values, &chunks->batch_arena);
        for (size_t row = 0; row < count; row++)
            if (column < (size_t)widths[row])
                fields[row][column] = values[row];
    }
}

/* Gives how many there are. */
static size_t read_rows(BinDecoder *decoder, Wire rows) {
    ChunkDecoder *chunks = &decoder->chunks;
    const Schema *schema = chunks->loader->schema;
    size_t count = (size_t)wire_take_long(&rows), width = wire_take_count(&rows);
    if (count > BIN_ROWS_MAX)
        return chunk_decoder_fail(chunks, "damaged", "a block has too many rows");
    if (schema && width > schema->count)
        return chunk_decoder_fail(chunks, "unlike the first file", "its rows have more fields");
    int64_t widths[BIN_ROWS_MAX];
    bin_take_numbers(&rows, count, widths);
    for (size_t row = 0; row < count; row++)
        chunks->row_offsets[row] = chunks->chunk_offset;
    if (schema)
        fill_columns(chunks, &rows, count, width);
    else
        fill_tuples(chunks, &rows, count, size_min(width, decoder->tuple_width_max), widths);
    return rows.is_damaged ? chunk_decoder_fail(chunks, "damaged", "a value is malformed") : count;
}

/* Gives how many rows it has. */
static size_t read_chunk(BinDecoder *decoder) {
    ChunkDecoder *chunks = &decoder->chunks;
    Text rest = text_between(chunks->chunks.at, chunks->chunks.end);
    Chunk chunk;
    const Schema *ignored;
    if (!take_chunk(&chunks->chunks, &chunk) || !has_right_checksum(&chunk))
        return chunk_decoder_fail(chunks, "damaged", "a block fails its checksum");
    if (chunk.kind == BIN_HEADER)
        read_header(chunks->block.name, rest, &chunks->batch_arena, &ignored,
                    &chunks->context->err);
    return chunk.kind == BIN_ROWS ? read_rows(decoder, wire_of(chunk.body)) : 0;
}

static ReadResult next_batch(Decoder *base, const Batch **batch) {
    ChunkDecoder *chunks = (ChunkDecoder *)base;
    arena_reset(&chunks->batch_arena);
    size_t count = 0;
    while (!count && !context_failed(chunks->context) && chunk_decoder_advance(chunks))
        count = read_chunk((BinDecoder *)base);
    return chunk_decoder_end_batch(chunks, count, batch);
}

static Decoder *new_decoder(const Loader *loader, const ScanRequest *request, Context *context) {
    BinDecoder *decoder = NEW(BinDecoder);
    chunk_decoder_init(&decoder->chunks, loader, request->usage, context);
    decoder->chunks.decoder = (Decoder){chunk_decoder_start, next_batch, chunk_decoder_free};
    decoder->tuple_width_max = usage_tuple_width(request->usage);
    return &decoder->chunks.decoder;
}

static BlockSource *open_files(const Loader *loader, const ScanRequest *request, Context *context) {
    return file_blocks_open_location(&loader->spec, &bin_framing, request, context);
}

/* The types of the first file. A bad location is an error only if it comes to be read. */
static bool find_schema(const StorageSpec *spec, Arena *arena, const Schema **schema, Error *err) {
    Listing listing = {spec->folder};
    Error ignored = {0};
    if (!listing_add_location(&listing, spec->location, arena, &ignored) || !listing.count ||
        listing.size < 0)
        return true;
    Buffer start = {0};
    bool ok = container_read_start(listing.paths[0], &bin_framing, &start, err) &&
              read_header(listing.paths[0], buffer_text(&start), arena, schema, err);
    buffer_free(&start);
    return ok || error_locate(err, spec->location_span);
}

/* A scalar that AS gives another type is left untyped, so that each file's values are cast. */
static const Schema *fit_to_declared(const Schema *stored, const Schema *declared, Arena *arena) {
    Schema *schema = schema_new(size_max(stored->count, declared->count), arena);
    for (size_t i = 0; i < stored->count; i++) {
        Type type = stored->fields[i].type, wanted = schema_field(declared, i).type;
        if (wanted == type || wanted == TYPE_BYTEARRAY || type_is_nested(type))
            schema->fields[i] = stored->fields[i];
    }
    return schema;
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
    if (loader->schema && spec->schema)
        loader->schema = fit_to_declared(loader->schema, spec->schema, arena);
    return loader;
}
