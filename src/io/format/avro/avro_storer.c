#include "base/hash.h"
#include "base/utf8.h"
#include "data/format.h"
#include "io/format/avro/avro_file.h"
#include "io/format/avro/avro_schemas.h"
#include "io/format/avro/avro_writing.h"
#include "io/transport/file_storer.h"

/* A block ends with its batch, or once it is this long. */
enum { BLOCK_USUAL_MAX = 1 << 20, DEFAULT_DEFLATE_LEVEL = 1, DEFLATE_LEVEL_MAX = 9 };

typedef struct AvroStorer {
    FileStorer file;
    const AvroType *type;
    Text json;
} AvroStorer;

typedef struct Settings {
    AvroHeader header;
    int64_t deflate_level;
} Settings;

/* Hadoop's keys. A SET may come after the STORE, so they are read during the run. */
static bool read_settings(const AvroStorer *storer, Context *context, Settings *settings) {
    const Environment *env = context->env;
    Error *err = &context->err;
    const char *codec = environment_setting(env, "avro.output.codec");
    bool compresses = codec != NULL;
    *settings = (Settings){{storer->json}, DEFAULT_DEFLATE_LEVEL};
    store_u64(settings->header.marker, hash_pair(env->random_seed, (uint64_t)env->now));
    store_u64(settings->header.marker + 8, hash_bytes(storer->json.bytes, storer->json.length));
    if (!environment_flag(env, "mapred.output.compress", &compresses, err) ||
        !environment_flag(env, "mapreduce.output.fileoutputformat.compress", &compresses, err) ||
        !environment_count(env, "avro.mapred.deflate.level", &settings->deflate_level, err))
        return false;
    settings->deflate_level = (int64_t)size_min((size_t)settings->deflate_level, DEFLATE_LEVEL_MAX);
    codec = !compresses ? "null" : codec ? codec : "deflate";
    return (settings->header.codec = avro_codec_find(text_of(codec), err)) ||
           error_hint(err, "it is named by the setting avro.output.codec");
}

static bool add_header(const FileStorer *file, Buffer *out, Context *context) {
    Settings settings;
    if (!read_settings((const AvroStorer *)file, context, &settings))
        return false;
    avro_header_add(out, &settings.header);
    return true;
}

static bool refuse_row(const StorageSpec *spec, const AvroWriter *writer, Error *err) {
    Buffer shown = {0};
    if (!value_is_null(writer->misfit))
        value_format_quoted(&shown, writer->misfit);
    const AvroType *type = writer->misfit_type;
    error_set(err, ERROR_DATA, spec->function_span, "%s%s%s cannot be stored as Avro's %.*s%s%s%s",
              type_name(writer->misfit.type), shown.length ? " " : "", buffer_string(&shown),
              TEXT_ARGS(type->kind == AVRO_UNION ? type->json.text : text_of(type->name)),
              writer->misfit_name ? ", in \"" : "", writer->misfit_name ? writer->misfit_name : "",
              writer->misfit_name ? "\"" : "");
    buffer_free(&shown);
    return false;
}

static bool write_row(const AvroStorer *storer, AvroWriter *writer, const Batch *batch, size_t row,
                      Value *fields) {
    for (size_t i = 0; i < batch->width; i++)
        fields[i] = batch->columns[i][row];
    Value tuple = storer->file.storer.spec.schema ? value_tuple(fields, batch->width) : fields[0];
    return avro_write_row(writer, storer->type, tuple);
}

static bool add_block(Buffer *out, const Settings *settings, size_t count, Text records,
                      Buffer *scratch) {
    const AvroCodec *codec = settings->header.codec;
    scratch->length = 0;
    if (records.length >= CHUNK_MAX / 2 ||
        (codec->compress && !codec->compress(records, (int)settings->deflate_level, scratch)))
        return false;
    wire_add_long(out, (int64_t)count);
    wire_add_text(out, codec->compress ? buffer_text(scratch) : records);
    buffer_add_bytes(out, settings->header.marker, AVRO_MARKER_SIZE);
    return true;
}

static bool encode(const FileStorer *file, const Batch *batch, Buffer *out, Context *context) {
    const AvroStorer *storer = (const AvroStorer *)file;
    const StorageSpec *spec = &file->storer.spec;
    Arena arena = {0};
    Buffer records = {0}, scratch = {0};
    AvroWriter writer = {&records, {&arena, &scratch, context->env->zone}};
    Value *fields = values_alloc(&arena, batch->width);
    Settings settings;
    bool ok = read_settings(storer, context, &settings);
    for (size_t first = 0, row = 0; ok && row < batch->count;) {
        if (!write_row(storer, &writer, batch, row, fields)) {
            refuse_row(spec, &writer, &context->err);
            ok = context_blame_row(context, batch, row);
        } else if (++row == batch->count || records.length >= BLOCK_USUAL_MAX) {
            ok = add_block(out, &settings, row - first, buffer_text(&records), &scratch) ||
                 error_set(&context->err, ERROR_DATA, spec->span, "a row is too long for Avro");
            first = row;
            records.length = 0;
        }
    }
    buffer_free(&records);
    buffer_free(&scratch);
    arena_free(&arena);
    return ok;
}

static bool check_width(const StorageSpec *spec, const AvroType *type, Error *err) {
    const Schema *schema = spec->schema;
    type = avro_without_null(type);
    if (!schema || type->kind != AVRO_RECORD || schema->count == type->member_count ||
        (schema->count == 1 &&
         (type_is_nested(schema->fields->type) || schema->fields->type == TYPE_BYTEARRAY)))
        return true;
    error_set(err, ERROR_SCRIPT, NO_SPAN,
              "the Avro record \"%s\" has %zu fields, but the rows have %zu", type->name,
              type->member_count, schema->count);
    return schema_hint(schema, err);
}

static const AvroType *stored_type(const StorageSpec *spec, const AvroOptions *options,
                                   Arena *arena, Error *err) {
    if (options->schema)
        return check_width(spec, options->schema, err) ? options->schema : NULL;
    if (spec->is_only_checked && (options->is_unchecked || !spec->schema))
        return avro_primitive(AVRO_NULL); /* Nothing will be stored. */
    if (spec->schema)
        return avro_from_pig_schema(spec->schema, options, arena, err);
    error_set(err, ERROR_SCRIPT, NO_SPAN, "AvroStorage needs a schema");
    error_hint(err, "name the fields with AS, or give AvroStorage an Avro schema");
    return NULL;
}

const Storer *avro_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                              Error *err) {
    AvroOptions options;
    AvroStorer *storer = ARENA_NEW(arena, AvroStorer);
    if (!avro_options_parse(spec, env, arena, &options, err) ||
        !(storer->type = stored_type(spec, &options, arena, err))) {
        error_locate(err, spec->function_span);
        return NULL;
    }
    storer->json = json_compact(avro_type_text(storer->type, arena), arena);
    file_storer_init(&storer->file, spec);
    storer->file.is_binary = true;
    storer->file.encode = encode;
    storer->file.add_header = add_header;
    storer->file.part_suffix = ".avro";
    return &storer->file.storer;
}
