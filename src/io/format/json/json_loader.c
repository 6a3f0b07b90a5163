/* Pig's JsonLoader, which fills the fields of a schema, and Elephant Bird's, which gives maps. */
#include "data/schema_parser.h"
#include "io/format/bson/bson_encoder.h"
#include "io/format/json/json_records.h"
#include "io/format/json/json_storage.h"
#include "io/format/json/json_values.h"
#include "io/format/options.h"
#include "io/format/stored_schema.h"
#include "io/splits.h"
#include "io/storage_class.h"

#include <pthread.h>
#include <stdlib.h>

enum { SAMPLE_RECORDS = 1000 };

/* The one part of the loader that a run changes: the first block to hold an object completes it,
 * before any decoder sees an object. */
typedef struct SampledBinding {
    JsonBinding *binding;
    atomic_bool is_settled;
    pthread_mutex_t lock;
} SampledBinding;

typedef struct JsonLoader {
    Loader loader;
    SampledBinding *sampled; /* NULL for Elephant Bird's, which has the rest. */
    bool is_nested, includes_text;
} JsonLoader;

typedef struct JsonSource {
    BlockSource source;
    BlockSource *files;
    SampledBinding *sampled;
} JsonSource;

typedef struct JsonDecoder {
    LineDecoder lines;
    JsonRecords records;
    JsonReader *reader;
    const JsonBinding *binding; /* NULL if a record is one map. */
    Value *fields;              /* Of the record in hand. Null between records. */
} JsonDecoder;

static void warn_of_line(JsonDecoder *decoder, const char *problem, const char *outcome,
                         size_t row) {
    line_decoder_warn(&decoder->lines, (Cause){NO_SPAN, "a line", problem, outcome},
                      value_bytearray(json_records_skip_line(&decoder->records)), row);
}

static void check_rest_of_line(JsonDecoder *decoder, size_t row) {
    JsonRecords *records = &decoder->records;
    const char *next = records->at + strspn(records->at, " \t,");
    if (!records->is_in_array && next < records->end && !memchr("\r\n{", *next, 3))
        warn_of_line(decoder, "has more after its JSON object", "lost that", row);
}

/* It only chooses the words of a warning, so it counts the brackets in strings too. */
static bool is_too_deep(const char *line, const char *end) {
    int depth = 0;
    for (; line < end && *line != '\n' && depth >= 0 && depth <= JSON_DEPTH_MAX; line++)
        depth += (*line == '{' || *line == '[') - (*line == '}' || *line == ']');
    return depth > JSON_DEPTH_MAX;
}

/* Moves past a record that is not an object. False if it gives no row. */
static bool pass_bad_record(JsonDecoder *decoder, size_t row) {
    LineDecoder *lines = &decoder->lines;
    JsonRecords *records = &decoder->records;
    const char *outcome = decoder->binding ? "became a row of nulls" : "was skipped", *end;
    for (size_t i = 0; i < lines->store.batch.width; i++)
        decoder->fields[i] = value_null();
    Json element;
    bool is_deep = is_too_deep(records->at, records->end);
    if (json_records_can_skip_line(records)) {
        warn_of_line(decoder, is_deep ? "is nested more than 100 deep" : "is not a JSON object",
                     outcome, row);
    } else if ((end = json_read(records->at, &element, 0))) {
        records->at = end;
        line_decoder_warn(lines, (Cause){NO_SPAN, "an element", "is not a JSON object", outcome},
                          value_bytearray(element.text), row);
    } else {
        records->damage = is_deep ? "the record there is nested more than 100 deep"
                                  : "the record there is not valid JSON";
    }
    return decoder->binding && !records->damage;
}

/* Fills the decoder's fields. False if the record gives no row. */
static bool read_record(JsonDecoder *decoder, size_t row) {
    LineDecoder *lines = &decoder->lines;
    const char *start = lines->row_starts[row] = decoder->records.at;
    const char *end =
        *start == '{' ? json_reader_read(decoder->reader, start, row, decoder->fields) : NULL;
    if (!end)
        return pass_bad_record(decoder, row);
    decoder->records.at = end;
    if (*end != '\n')
        check_rest_of_line(decoder, row);
    if (!decoder->binding && lines->store.batch.width > 1)
        decoder->fields[1] =
            value_chararray(utf8_valid_text(text_between(start, end), &lines->batch_arena));
    return true;
}

static void warn_of_positions(JsonDecoder *decoder, size_t row_count) {
    LineDecoder *lines = &decoder->lines;
    for (size_t i = 0; i < lines->store.used_count; i++) {
        size_t column = lines->store.used[i];
        const BoundField *bound = &decoder->binding->fields[column];
        Cause cause = {NO_SPAN, lines->subjects[column], "is not a key", "was filled by position"};
        for (size_t row = 0; bound->is_positional && bound->field->name && row < row_count; row++)
            if (!value_is_null(lines->store.columns[column][row]))
                line_decoder_warn(lines, cause, lines->store.columns[column][row], row);
    }
}

static ReadResult next_batch(Decoder *base, const Batch **batch) {
    JsonDecoder *decoder = (JsonDecoder *)base;
    LineDecoder *lines = &decoder->lines;
    JsonRecords *records = &decoder->records;
    ReadResult result = line_decoder_begin_batch(lines);
    if (result != READ_OK)
        return result;
    size_t row = 0;
    while (row < lines->store.capacity && !records->damage && json_records_next(records)) {
        if (!read_record(decoder, row))
            continue;
        for (size_t i = 0; i < lines->store.used_count; i++) {
            size_t column = lines->store.used[i];
            lines->store.columns[column][row] = decoder->fields[column];
            decoder->fields[column] = value_null();
        }
        row++;
    }
    if (records->damage && !context_failed(lines->context))
        json_records_fail(records, &lines->block, &lines->context->err);
    if (row && decoder->binding && decoder->binding->has_known_name)
        warn_of_positions(decoder, row);
    result = line_decoder_end_batch(lines, row, batch);
    return result == READ_OK && row == 0 ? READ_END : result;
}

static void start_block(Decoder *base, const Block *block) {
    line_decoder_start(base, block);
    ((JsonDecoder *)base)->records = json_records(block);
}

static Decoder *new_decoder(const Loader *loader, const ScanRequest *request, Context *context) {
    const JsonLoader *json = (const JsonLoader *)loader;
    bool is_nested = json->is_nested;
    if (!json->sampled && !is_nested &&
        !environment_flag(context->env, "elephantbird.jsonloader.nestedLoad", &is_nested,
                          &context->err))
        return NULL;
    JsonDecoder *decoder = NEW(JsonDecoder);
    LineDecoder *lines = &decoder->lines;
    line_decoder_init(lines, loader, request->usage, context);
    lines->decoder = (Decoder){start_block, next_batch, line_decoder_free};
    decoder->binding = json->sampled ? json->sampled->binding : NULL;
    decoder->reader = json->sampled ? json_reader_of_fields(lines, decoder->binding, request->usage)
                                    : json_reader_of_maps(lines, is_nested, request->usage);
    decoder->fields = ARENA_ARRAY(&lines->lasting, Value, loader->schema->count);
    return &lines->decoder;
}

static bool sample_block(JsonBinding *binding, const Block *block) {
    Arena scratch = {0};
    size_t count = 0;
    JsonRecords records = json_records(block);
    while (count < SAMPLE_RECORDS && json_records_next(&records)) {
        Json json;
        const char *end = json_read(records.at, &json, 0);
        bool is_object = end && json.kind == JSON_OBJECT;
        if (is_object)
            json_binding_sample(binding, json, &scratch);
        count += is_object;
        if (end && (is_object || records.is_in_array))
            records.at = end;
        else
            json_records_skip_line(&records);
    }
    arena_free(&scratch);
    return count > 0;
}

static ReadResult read_block(BlockSource *base, Block *block, Context *context) {
    JsonSource *source = (JsonSource *)base;
    SampledBinding *sampled = source->sampled;
    bool may_sample = sampled && !sampled->is_settled;
    if (may_sample)
        pthread_mutex_lock(&sampled->lock);
    ReadResult result = source->files->read(source->files, block, context);
    if (result == READ_OK && may_sample && !sampled->is_settled)
        sampled->is_settled = sample_block(sampled->binding, block);
    if (may_sample)
        pthread_mutex_unlock(&sampled->lock);
    return result;
}

static void close_source(BlockSource *base) {
    JsonSource *source = (JsonSource *)base;
    source->files->close(source->files);
    free(source);
}

/* Each split carries what the start of the whole input has settled. */
static bool settle_for_splits(JsonSource *source, Splits *splits, Context *context) {
    Block block = {0};
    while (!source->sampled->is_settled && read_block(&source->source, &block, context) == READ_OK)
        continue;
    block.storage.length = 0;
    json_binding_save(source->sampled->binding, &block.storage);
    splits_prefix(splits, buffer_text(&block.storage));
    buffer_free(&block.storage);
    return !context_failed(context);
}

static BlockSource *open_source(const Loader *loader, const ScanRequest *request,
                                Context *context) {
    SampledBinding *sampled = ((const JsonLoader *)loader)->sampled;
    ScanRequest own = *request;
    if (sampled && own.split.length) {
        Wire settled = wire_of(split_take_prefix(&own.split));
        json_binding_load(sampled->binding, &settled);
        sampled->is_settled = true;
    }
    BlockSource *files = file_blocks_open_location(&loader->spec, &json_framing, &own, context);
    if (!files)
        return NULL;
    JsonSource *source = NEW(JsonSource);
    *source = (JsonSource){{read_block, close_source}, files, sampled};
    if (!sampled || !request->splits || settle_for_splits(source, request->splits, context))
        return &source->source;
    close_source(&source->source);
    return NULL;
}

static JsonLoader *new_loader(const StorageSpec *spec, const Schema *schema, Arena *arena) {
    JsonLoader *json = ARENA_NEW(arena, JsonLoader);
    json->loader = (Loader){.spec = *spec,
                            .schema = schema,
                            .open = open_source,
                            .new_decoder = new_decoder,
                            .size = file_blocks_size};
    return json;
}

static bool read_map_options(JsonLoader *json, const char *options, Arena *arena, Error *err) {
    char *rest = arena_string(arena, text_of(options));
    for (const char *word; (word = strtok_r(NULL, " ", &rest));) {
        Text name = {word + strspn(word, "-")};
        name.length = strcspn(name.bytes, "=");
        if (text_is(name, "nestedLoad")) {
            json->is_nested = true;
        } else if (text_is(name, "includeString")) {
            json->includes_text = true;
        } else if (word[0] == '-' && !text_is(name, "inputFormat")) {
            error_set(err, ERROR_SCRIPT, json->loader.spec.function_span,
                      "JsonLoader has no option \"%s\"", word);
            return error_hint(err, "its options are -nestedLoad and -includeString");
        }
    }
    return true;
}

static const Loader *new_map_loader(const StorageSpec *spec, const Environment *env, Arena *arena,
                                    Error *err) {
    JsonLoader *json = new_loader(spec, NULL, arena);
    if (!options_check_count(spec, 1, "JsonLoader('-nestedLoad')", err) ||
        !read_map_options(json, option_at(spec, 0, ""), arena, err) ||
        (!json->includes_text && !environment_flag(env, "elephantbird.jsonloader.includeString",
                                                   &json->includes_text, err)))
        return NULL;
    const Field fields[] = {bson_document_schema(arena)->fields[0], {.type = TYPE_CHARARRAY}};
    json->loader.schema = schema_of(fields, 1 + json->includes_text, arena);
    json->loader.hides_schema = true;
    return &json->loader;
}

static bool find_schema(const StorageSpec *spec, Arena *arena, const Schema **schema, Error *err) {
    if (spec->option_count) {
        if (!schema_parse_text(spec->options[0], arena, schema, err))
            return error_locate(err, spec->function_span);
    } else if (!stored_schema_find(spec, arena, schema, err)) {
        return false;
    }
    if (!*schema)
        *schema = spec->schema;
    if (*schema || spec->is_only_checked)
        return true;
    error_set(err, ERROR_SCRIPT, spec->function_span,
              "JsonLoader needs a schema, and none is stored with \"%s\"", spec->location);
    return error_hint(err, "give one, as in JsonLoader('name:chararray, age:int')");
}

static const Loader *bind_fields(JsonLoader *json, bool is_of_table, Arena *arena) {
    const Schema *schema = json->loader.schema;
    json->sampled = ARENA_NEW(arena, SampledBinding);
    *json->sampled =
        (SampledBinding){.binding = schema ? json_binding_new(schema, is_of_table, arena) : NULL,
                         .is_settled = is_of_table,
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    return &json->loader;
}

static const Loader *new_field_loader(const StorageSpec *spec, const Environment *env, Arena *arena,
                                      Error *err) {
    if (option_at(spec, 0, "")[0] == '-') /* No schema starts so, and the two share their name. */
        return new_map_loader(spec, env, arena, err);
    const Schema *schema = NULL;
    if (!options_check_count(spec, 1, "JsonLoader('SCHEMA')", err) ||
        !find_schema(spec, arena, &schema, err))
        return NULL;
    JsonLoader *json = new_loader(spec, schema, arena);
    json->loader.unchecked = schema ? NULL : "the schema stored with the input";
    return bind_fields(json, false, arena);
}

const Loader *json_table_loader_new(const StorageSpec *spec, Arena *arena) {
    return bind_fields(new_loader(spec, spec->schema, arena), true, arena);
}

const StorageClass json_classes[] = {
    {PIG_BUILTIN, "JsonLoader", .new_loader = new_field_loader, .purpose = "json"},
    {PIG_BUILTIN, "JsonStorage", .new_storer = json_storer_new, .purpose = "json"},
    {"com.twitter.elephantbird.pig.load", "JsonLoader", .new_loader = new_map_loader},
    {0},
};
