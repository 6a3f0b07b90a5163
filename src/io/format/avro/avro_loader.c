#include "io/format/avro/avro_file.h"
#include "io/format/avro/avro_reading.h"
#include "io/format/avro/avro_schemas.h"

/* Compressed blocks with fewer records than this share a batch, at the cost of being copied. */
enum { SMALL_BLOCK = BATCH_ROWS / 4 };

typedef struct AvroLoader {
    Loader loader;
    Framing framing;
    AvroOptions options;
    const AvroType *type; /* Of the rows. */
} AvroLoader;

typedef struct AvroFile {
    Framing framing;
    AvroHeader header;
    bool is_skipped;
} AvroFile;

typedef struct AvroDecoder {
    ChunkDecoder chunks;
    const AvroLoader *format;
    const Usage *usage;

    const AvroFile *file; /* The one in hand. */
    const AvroPlan *plan; /* NULL if the file is skipped. */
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

/* Files with the same schema share a plan. */
static void begin_file(AvroDecoder *decoder, const AvroFile *file) {
    ChunkDecoder *chunks = &decoder->chunks;
    const AvroFile *previous = decoder->file;
    decoder->file = file;
    if (decoder->plan && text_equal(previous->header.schema, file->header.schema))
        return;
    Arena *arena = &decoder->plan_arena;
    arena_reset(arena);
    decoder->plan = NULL;
    if (file->is_skipped)
        return;
    Error *err = &chunks->context->err;
    const AvroType *written = avro_header_type(chunks->block.name, &file->header, arena, err);
    if (written) {
        decoder->plan = avro_plan_new(written, decoder->format->type, decoder->usage,
                                      decoder->format->options.merges_schemas, arena);
    } else {
        error_locate(err, chunks->loader->spec.location_span);
        excuse_damage(decoder, 0);
    }
}

static void start_block(Decoder *base, const Block *block) {
    AvroDecoder *decoder = (AvroDecoder *)base;
    ChunkDecoder *chunks = &decoder->chunks;
    const AvroFile *file = (const AvroFile *)block->framing;
    chunk_decoder_start(base, block);
    decoder->records_left = 0;
    if (block->bytes.length == 0)
        return;
    if (file != decoder->file)
        begin_file(decoder, file);
    if (!decoder->plan)
        wire_fail(&chunks->chunks);
    else if (block->offset == 0)
        wire_take(&chunks->chunks, file->header.size);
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
        memcmp(block.marker.bytes, decoder->file->header.marker, AVRO_MARKER_SIZE) != 0)
        return fail(decoder, "damaged", "a block does not end with the file's marker", row);
    if (decoder->file->header.codec->decompress) {
        decoder->plain.length = 0;
        if (!decoder->file->header.codec->decompress(block.data, &decoder->plain))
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
            warn(decoder, cause_not_utf8(NO_SPAN, "a string"), NULL, row);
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

/* The header is read again by itself if it is longer than the head. */
static bool keep_header(const FileHead *head, AvroHeader *header, Error *err) {
    Buffer longer = {0};
    bool is_long = !head->is_whole && avro_header_is_cut_off(head->bytes);
    bool ok =
        (!is_long || container_read_start(head->name, &avro_framing, &longer, err)) &&
        avro_header_parse(head->name, is_long ? buffer_text(&longer) : head->bytes, header, err);
    if (ok)
        header->schema.bytes = arena_string(head->arena, header->schema);
    buffer_free(&longer);
    return ok;
}

/* Hadoop passes over an empty file, so folders that hold one are about. */
static const Framing *fit_file(const Framing *framing, FileHead *head, Context *context) {
    const AvroLoader *format = CONTAINER_OF(framing, AvroLoader, framing);
    AvroFile *file = ARENA_NEW(head->arena, AvroFile);
    file->framing = avro_framing;
    Error *err = &context->err;
    if (head->bytes.length && keep_header(head, &file->header, err))
        return &file->framing;
    if (head->bytes.length && !(format->options.ignores_bad_files && err->kind == ERROR_DATA))
        return NULL;
    *err = (Error){0};
    *file = (AvroFile){avro_framing, {text_of("")}, .is_skipped = true};
    Cause cause = {format->loader.spec.location_span, "a file", "has no Avro header",
                   "was skipped"};
    return context_warn(context, &cause, value_chararray(text_of(head->name)), NULL, 0)
               ? &file->framing
               : NULL;
}

static BlockSource *open_files(const Loader *loader, const ScanRequest *request, Context *context) {
    const Framing *framing = &((const AvroLoader *)loader)->framing;
    return file_blocks_open_location(&loader->spec, framing, request, context);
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
        bool is_empty;
        const AvroType *type = avro_read_file_type(path, arena, &is_empty, err);
        if (!type && (is_empty || options->ignores_bad_files) &&
            (known || i + 1 < listing->count)) {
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
    if (!avro_options_parse(spec, env, arena, &format->options, err))
        return NULL;
    format->loader = (Loader){
        .spec = *spec, .open = open_files, .new_decoder = new_decoder, .size = file_blocks_size};
    format->framing = avro_framing;
    format->framing.fit = fit_file;
    format->framing.fits_empty_files = true;
    format->type = format->options.schema;
    if (!format->type && spec->feed && !format->options.is_unchecked) {
        error_set(err, ERROR_SCRIPT, spec->function_span,
                  "AvroStorage cannot look ahead for the schema that a command will print");
        error_hint(err, "give the schema as its argument");
        return NULL;
    }
    Listing listing = {spec->folder};
    if (!spec->is_only_checked && !format->type &&
        (!avro_list_files(&listing, spec->location, arena, err) ||
         !(format->type = type_of_files(&listing, &format->options, arena, err)))) {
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
