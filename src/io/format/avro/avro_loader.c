#include "io/format/avro/avro_file.h"
#include "io/format/avro/avro_reading.h"
#include "io/format/avro/avro_schemas.h"

/* Compressed blocks with fewer records than this share a batch, at the cost of being copied. */
enum { SMALL_BLOCK = BATCH_ROWS / 4 };

typedef struct AvroLoader {
    Loader loader;
    AvroOptions options;
    const AvroType *type; /* Of the rows. */
} AvroLoader;

typedef struct AvroDecoder {
    ChunkDecoder chunks;
    const AvroLoader *format;
    const Usage *usage;

    AvroHeader header;    /* Of the file in hand. Its schema is kept in `plan_arena`. */
    const AvroPlan *plan; /* NULL if the header is bad. */
    Arena plan_arena;

    Buffer plain; /* A block after decompression. */
    AvroReader reader;
    int64_t records_left;
} AvroDecoder;

static void warn(AvroDecoder *decoder, Cause cause, const char *offender, size_t row) {
    ChunkDecoder *chunks = &decoder->chunks;
    cause.span = chunks->loader->spec.location_span;
    chunks->row_offsets[row] = chunks->chunk_offset;
    context_warn(chunks->context, &cause,
                 offender ? value_chararray(text_of(offender)) : value_null(), &chunks->store.batch,
                 row);
}

/* Under "ignore_bad_files", makes a warning of the context's error. Returns false. */
static bool excuse_damage(AvroDecoder *decoder, size_t row) {
    Error *err = &decoder->chunks.context->err;
    if (decoder->format->options.ignores_bad_files && err->kind == ERROR_DATA) {
        *err = (Error){0};
        decoder->records_left = 0;
        warn(decoder,
             (Cause){NO_SPAN, "a file", "is damaged", "the rest of that block was skipped"}, NULL,
             row);
    }
    return false;
}

static bool fail(AvroDecoder *decoder, const char *state, const char *reason, size_t row) {
    chunk_decoder_fail(&decoder->chunks, state, reason);
    return excuse_damage(decoder, row);
}

static bool begin_file(AvroDecoder *decoder, Text start, Error *err) {
    const char *path = decoder->chunks.block.name;
    Text known = decoder->header.schema;
    const AvroPlan *known_plan = decoder->plan;
    decoder->plan = NULL;
    if (!avro_header_parse(path, start, &decoder->header, err))
        return false;
    Text *schema = &decoder->header.schema;
    if (known_plan && text_equal(known, *schema)) {
        *schema = known;
        decoder->plan = known_plan;
        return true;
    }
    Arena *arena = &decoder->plan_arena;
    arena_reset(arena);
    schema->bytes = arena_string(arena, *schema);
    const AvroType *written = avro_header_type(path, &decoder->header, arena, err);
    if (written)
        decoder->plan = avro_plan_new(written, decoder->format->type, decoder->usage,
                                      decoder->format->options.merges_schemas, arena);
    return written != NULL;
}

static void start_block(Decoder *base, const Block *block) {
    AvroDecoder *decoder = (AvroDecoder *)base;
    ChunkDecoder *chunks = &decoder->chunks;
    Error *err = &chunks->context->err;
    Text start;
    decoder->records_left = 0;
    if (chunk_decoder_start(chunks, block, &avro_framing, &start) &&
        !begin_file(decoder, start, err)) {
        error_locate(err, chunks->loader->spec.location_span);
        excuse_damage(decoder, 0);
    }
    if (!decoder->plan)
        wire_fail(&chunks->chunks);
    else if (block->offset == 0 && block->bytes.length)
        wire_take(&chunks->chunks, decoder->header.size);
}

static bool begin_records(AvroDecoder *decoder, size_t row) {
    ChunkDecoder *chunks = &decoder->chunks;
    AvroBlock block;
    AvroExtent extent = avro_take_block(&chunks->chunks, &block);
    if (extent != AVRO_WHOLE)
        wire_fail(&chunks->chunks);
    if (extent == AVRO_CUT_OFF)
        return fail(decoder, "cut off", "its last block does not end", row);
    if (extent == AVRO_DAMAGED ||
        memcmp(block.marker.bytes, decoder->header.marker, AVRO_MARKER_SIZE) != 0)
        return fail(decoder, "damaged", "a block does not end with the file's marker", row);
    if (decoder->header.codec->decompress) {
        decoder->plain.length = 0;
        if (!decoder->header.codec->decompress(block.data, &decoder->plain))
            return fail(decoder, "damaged", "a block cannot be decompressed", row);
        block.data = buffer_text(&decoder->plain);
        if (block.record_count < SMALL_BLOCK && row + SMALL_BLOCK <= BATCH_ROWS)
            block.data.bytes = arena_string(&chunks->batch_arena, block.data);
    }
    decoder->reader = (AvroReader){wire_of(block.data), &chunks->batch_arena, &chunks->scratch};
    decoder->records_left = block.record_count;
    return block.record_count || !block.data.length ||
           fail(decoder, "damaged", "a block's records do not fill it", row);
}

static bool refuse_record(AvroDecoder *decoder, size_t row) {
    ChunkDecoder *chunks = &decoder->chunks;
    Error *err = &chunks->context->err;
    if (!decoder->reader.mismatch)
        return fail(decoder, "damaged", "a block's records do not fit its schema and size", row);
    error_set(err, ERROR_DATA, chunks->loader->spec.location_span,
              "\"%s\" does not fit the schema of this LOAD: %s", chunks->block.name,
              decoder->reader.mismatch);
    if (!decoder->format->options.schema)
        error_hint(err, "give a schema that fits every file, or use " PIGGYBANK_AVRO
                        ".AvroStorage('multiple_schemas')");
    return false;
}

/* From the block in hand, until it or the batch ends. Gives the batch's new length. */
static size_t read_records(AvroDecoder *decoder, size_t row) {
    ChunkDecoder *chunks = &decoder->chunks;
    AvroReader *reader = &decoder->reader;
    const AvroPlan *plan = decoder->plan;
    bool drops_field = plan->dropped_name && !decoder->format->options.schema &&
                       chunks->store.used_count == chunks->store.batch.width;
    for (; decoder->records_left && row < BATCH_ROWS; row++) {
        chunks->row_offsets[row] = chunks->chunk_offset;
        avro_read_row(reader, plan, &chunks->store, row);
        if ((--decoder->records_left == 0 && wire_left(&reader->wire)) || reader->wire.is_damaged) {
            refuse_record(decoder, row);
            break;
        }
        if (reader->lost_bytes)
            warn(decoder,
                 (Cause){NO_SPAN, "a string", "is not UTF-8", "got U+FFFD for each bad byte"}, NULL,
                 row);
        if (drops_field)
            warn(decoder,
                 (Cause){NO_SPAN, "a field", "is not in the schema of this LOAD", "was left out"},
                 plan->dropped_name, row);
        reader->lost_bytes = false;
    }
    return row;
}

static ReadResult next_batch(Decoder *base, const Batch **batch) {
    AvroDecoder *decoder = (AvroDecoder *)base;
    ChunkDecoder *chunks = &decoder->chunks;
    arena_reset(&chunks->batch_arena);
    size_t count = 0;
    while (count < BATCH_ROWS && !context_failed(chunks->context)) {
        if (decoder->records_left) {
            count = read_records(decoder, count);
            /* The rows borrow from it, so no other block may take its place. */
            if (count && decoder->reader.wire.end == text_end(buffer_text(&decoder->plain)))
                break;
        } else if (chunk_decoder_advance(chunks)) {
            begin_records(decoder, count);
        } else {
            break;
        }
    }
    return chunk_decoder_end_batch(chunks, count, batch);
}

static void free_decoder(Decoder *base) {
    AvroDecoder *decoder = (AvroDecoder *)base;
    arena_free(&decoder->plan_arena);
    buffer_free(&decoder->plain);
    chunk_decoder_free(base);
}

static Decoder *new_decoder(const Loader *loader, const ScanRequest *request, Context *context) {
    AvroDecoder *decoder = NEW(AvroDecoder);
    chunk_decoder_init(&decoder->chunks, loader, request->usage, context);
    decoder->chunks.decoder = (Decoder){start_block, next_batch, free_decoder};
    decoder->format = (const AvroLoader *)loader;
    decoder->usage = request->usage;
    return &decoder->chunks.decoder;
}

static BlockSource *open_files(const Loader *loader, const ScanRequest *request, Context *context) {
    return file_blocks_open_location(&loader->spec, &avro_framing, &context->err);
}

static const AvroType *merge_file(const AvroType *known, const AvroType *type, const char *path,
                                  Arena *arena, Error *err) {
    Error reason = {0};
    const AvroType *merged = avro_type_merge(known, type, arena, &reason);
    if (!merged)
        error_set(err, ERROR_DATA, NO_SPAN, "the schema of \"%s\" cannot be merged: %s", path,
                  reason.message);
    return merged;
}

/* Pig's AvroStorage takes that of the first file, and Piggybank's that of the last, or of all. */
static const AvroType *type_of_files(const Listing *listing, const AvroOptions *options,
                                     Arena *arena, Error *err) {
    bool starts_at_last = options->is_piggybank && !options->merges_schemas;
    const AvroType *known = NULL;
    Map seen = {0};
    for (size_t i = 0; i < listing->count && (!known || options->merges_schemas); i++) {
        const char *path = listing->paths[starts_at_last ? listing->count - 1 - i : i];
        const AvroType *type = avro_read_file_type(path, arena, err);
        if (!type && options->ignores_bad_files && (known || i + 1 < listing->count)) {
            *err = (Error){0};
            continue;
        }
        if (type && map_get(&seen, avro_type_text(type, arena)))
            continue;
        if (!type || !(known = known ? merge_file(known, type, path, arena, err) : type))
            return NULL;
        map_put(&seen, avro_type_text(type, arena), type, arena);
    }
    return known;
}

const Loader *avro_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                              Error *err) {
    AvroLoader *format = ARENA_NEW(arena, AvroLoader);
    if (!avro_options_parse(spec, arena, &format->options, err))
        return NULL;
    format->loader = (Loader){
        .spec = *spec, .open = open_files, .new_decoder = new_decoder, .size = file_blocks_size};
    format->type = format->options.schema;
    Listing listing = {spec->folder};
    if (!spec->is_only_checked &&
        (!avro_list_files(&listing, spec->location, arena, err) ||
         (!format->type &&
          !(format->type = type_of_files(&listing, &format->options, arena, err))))) {
        error_locate(err, spec->location_span);
        return NULL;
    }
    if (format->type)
        format->loader.schema =
            avro_to_pig_schema(format->type, format->options.is_piggybank, arena);
    else
        format->loader.unchecked = "the schema in the Avro files";
    return &format->loader;
}
