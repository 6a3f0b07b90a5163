/* Each line is walked once, which checks its syntax and finds its members. Only those that the plan
 * uses are then converted. */
#include "io/format/json_storage.h"

#include "base/utf8.h"
#include "data/cast.h"
#include "data/number.h"
#include "data/schema_parser.h"
#include "io/format/json_binding.h"
#include "io/format/lines.h"
#include "io/format/options.h"
#include "io/format/stored_schema.h"
#include "io/storage_class.h"

#include <pthread.h>
#include <stdlib.h>

enum { SAMPLE_LINES = 1000 };

_Static_assert((int)JSON_PADDING <= (int)BLOCK_PADDING, "a block is walked in place");

/* The one part of the loader that a run changes: the first block to hold an object completes it,
 * before any decoder sees an object. */
typedef struct SampledBinding {
    Binding *binding;
    atomic_bool is_settled;
    pthread_mutex_t lock;
} SampledBinding;

typedef struct JsonLoader {
    Loader loader;
    SampledBinding *sampled;
} JsonLoader;

typedef struct SamplingSource {
    BlockSource source;
    BlockSource *lines;
    SampledBinding *sampled;
} SamplingSource;

typedef struct JsonDecoder {
    LineDecoder lines;
    const Binding *binding;
    Json *members;      /* Of the line in hand, by field. */
    size_t column, row; /* Of the value being converted, for warnings. */
} JsonDecoder;

static const BoundField untyped = {.field = &(const Field){.type = TYPE_BYTEARRAY}};
static const BoundField as_text = {.field = &(const Field){.type = TYPE_CHARARRAY}};

static Value convert(JsonDecoder *decoder, const Json *json, const BoundField *bound);

/* Sorts the members of the object, or the elements of the array, at `at` into fields. Gives its
 * end, or NULL if it is malformed. */
static const char *gather(JsonDecoder *decoder, const char *at, const Binding *binding,
                          Json *members) {
    for (size_t i = 0; i < binding->count; i++)
        members[i].kind = JSON_NULL;
    JsonWalk walk = json_walk(at);
    const BoundField *likely = binding->fields;
    walk.likely_key = likely->likely_key;
    for (Json key = {.text = text_of("")}, value; json_next(&walk, &key, &value);) {
        size_t position = walk.count - 1;
        const BoundField *named = key.text.bytes == walk.likely_key.bytes ? likely
                                  : *at == '{'
                                      ? binding_find(binding, key, &decoder->lines.batch_arena)
                                      : NULL;
        if (named) {
            members[named - binding->fields] = value;
            likely = named + 1;
            walk.likely_key = likely->likely_key;
        } else if (position < binding->count && members[position].kind == JSON_NULL &&
                   (*at == '[' || binding->fields[position].is_positional)) {
            members[position] = value;
        }
    }
    return walk.at;
}

static Value to_tuple(JsonDecoder *decoder, const Json *json, const Binding *binding) {
    Arena *arena = &decoder->lines.batch_arena;
    Json *members = ARENA_ARRAY(arena, Json, binding->count);
    bool is_scalar = json->kind != JSON_OBJECT && json->kind != JSON_ARRAY;
    if (is_scalar || (binding->count == 1 && json->kind == JSON_ARRAY &&
                      binding->fields->field->type == TYPE_BAG))
        members[0] = *json;
    else
        gather(decoder, json->text.bytes, binding, members);
    Value *fields = values_alloc(arena, binding->count);
    for (size_t i = 0; i < binding->count; i++)
        fields[i] = convert(decoder, &members[i], &binding->fields[i]);
    return value_tuple(fields, binding->count);
}

/* Pig gives the scalars in an untyped map as text. */
static const BoundField *untyped_for(const Json *json) {
    return json->kind == JSON_OBJECT || json->kind == JSON_ARRAY ? &untyped : &as_text;
}

static Value to_bag(JsonDecoder *decoder, const Json *array, const Binding *binding) {
    Arena *arena = &decoder->lines.batch_arena;
    Value *tuples = NULL;
    size_t count = 0;
    Json key, element;
    for (JsonWalk walk = json_walk(array->text.bytes); json_next(&walk, &key, &element);) {
        Value tuple;
        if (binding) {
            tuple = to_tuple(decoder, &element, binding);
        } else {
            Value field = convert(decoder, &element, untyped_for(&element));
            tuple = value_tuple(arena_copy(arena, &field, sizeof field), 1);
        }
        ARENA_APPEND(arena, tuples, count, tuple);
    }
    return value_bag(tuples, count);
}

static Value to_map(JsonDecoder *decoder, const Json *object, const Binding *binding) {
    Arena *arena = &decoder->lines.batch_arena;
    bool is_typed = binding && binding->fields->field->type != TYPE_BYTEARRAY;
    Value *entries = NULL;
    size_t count = 0;
    Json key = {0}, member;
    for (JsonWalk walk = json_walk(object->text.bytes); json_next(&walk, &key, &member);) {
        Value value = convert(decoder, &member, is_typed ? binding->fields : untyped_for(&member));
        ARENA_APPEND(arena, entries, count, convert(decoder, &key, &as_text));
        ARENA_APPEND(arena, entries, count, value);
    }
    return value_map(entries, count / 2);
}

/* For a tuple with no schema. */
static Value to_open_tuple(JsonDecoder *decoder, const Json *json) {
    Value *fields = NULL;
    size_t count = 0;
    Json key, member;
    for (JsonWalk walk = json_walk(json->text.bytes); json_next(&walk, &key, &member);)
        ARENA_APPEND(&decoder->lines.batch_arena, fields, count,
                     convert(decoder, &member, untyped_for(&member)));
    return value_tuple(fields, count);
}

static Value convert_slowly(JsonDecoder *decoder, const Json *json, const BoundField *bound) {
    LineDecoder *lines = &decoder->lines;
    Type type = bound->field->type;
    if (json->kind == JSON_OBJECT && (type == TYPE_MAP || type == TYPE_BYTEARRAY))
        return to_map(decoder, json, bound->inner);
    if (json->kind == JSON_ARRAY && (type == TYPE_BAG || type == TYPE_BYTEARRAY))
        return to_bag(decoder, json, bound->inner);
    if ((json->kind == JSON_OBJECT || json->kind == JSON_ARRAY) && type == TYPE_TUPLE)
        return bound->inner ? to_tuple(decoder, json, bound->inner) : to_open_tuple(decoder, json);
    Value text = value_bytearray(json_text(*json, &lines->batch_arena));
    if (!type_is_nested(type))
        return line_decoder_cast(lines, text, bound->field, decoder->column, decoder->row);
    Cause cause = {.subject = lines->subjects[decoder->column], .problem = cast_problem(type)};
    line_decoder_warn(lines, cause, text, decoder->row);
    return value_null();
}

__attribute__((always_inline)) static inline Value
convert_inline(JsonDecoder *decoder, const Json *json, const BoundField *bound) {
    Type type = bound->field->type;
    int64_t integer;
    double real;
    if (json->kind == JSON_NULL)
        return value_null();
    if (type == TYPE_CHARARRAY && !json->has_escapes && utf8_is_valid(json->text))
        return value_chararray(json->text);
    if (type_is_integer(type) && number_parse_integer(json->text, &integer) &&
        (type == TYPE_LONG || integer == (int32_t)integer))
        return (Value){.type = (uint8_t)type, .integer = integer};
    if (type == TYPE_DOUBLE && number_parse_double(json->text, &real))
        return value_double(real);
    return convert_slowly(decoder, json, bound);
}

static Value convert(JsonDecoder *decoder, const Json *json, const BoundField *bound) {
    return convert_inline(decoder, json, bound);
}

/* Finds the members of the next line, and moves past it. */
static void read_line(JsonDecoder *decoder) {
    LineDecoder *lines = &decoder->lines;
    const char *start = lines->at, *first = json_skip_blanks(start);
    const char *rest =
        *first == '{' ? gather(decoder, first, decoder->binding, decoder->members) : NULL;
    if (rest)
        rest = json_skip_blanks(rest);
    const char *end = line_end(rest ? rest : start);
    lines->at = line_after(end);
    if (rest == end)
        return;
    Cause cause = {NO_SPAN, "a line", "has more after its JSON object", "lost that"};
    if (!rest) {
        cause = (Cause){NO_SPAN, "a line", "is not a JSON object", "became a row of nulls"};
        for (size_t i = 0; i < decoder->binding->count; i++)
            decoder->members[i].kind = JSON_NULL;
    }
    line_decoder_warn(lines, cause, value_bytearray(text_between(rest ? rest : start, end)),
                      decoder->row);
}

static ReadResult next_batch(Decoder *base, const Batch **batch) {
    JsonDecoder *decoder = (JsonDecoder *)base;
    LineDecoder *lines = &decoder->lines;
    ReadResult result = line_decoder_begin_batch(lines);
    if (result != READ_OK)
        return result;
    size_t row = 0;
    for (; row < BATCH_ROWS && lines->at < text_end(lines->block.bytes); row++) {
        decoder->row = row;
        lines->row_starts[row] = lines->at;
        read_line(decoder);
        for (size_t i = 0; i < lines->store.used_count; i++) {
            size_t column = decoder->column = lines->store.used[i];
            const BoundField *bound = &decoder->binding->fields[column];
            const Json *member = &decoder->members[column];
            lines->store.columns[column][row] = convert_inline(decoder, member, bound);
            if (member->kind != JSON_NULL && bound->is_positional && bound->name.bytes &&
                decoder->binding->has_known_name) {
                Cause cause = {NO_SPAN, lines->subjects[column], "is not a key",
                               "was filled by position"};
                line_decoder_warn(lines, cause, value_bytearray(member->text), row);
            }
        }
    }
    return line_decoder_end_batch(lines, row, batch);
}

static Decoder *new_decoder(const Loader *loader, const ScanRequest *request, Context *context) {
    JsonDecoder *decoder = NEW(JsonDecoder);
    line_decoder_init(&decoder->lines, loader, request->usage, context);
    decoder->lines.decoder = (Decoder){line_decoder_start, next_batch, line_decoder_free};
    decoder->binding = ((const JsonLoader *)loader)->sampled->binding;
    decoder->members = ARENA_ARRAY(&decoder->lines.lasting, Json, loader->schema->count);
    return &decoder->lines.decoder;
}

static bool sample_block(Binding *binding, Text bytes) {
    Arena scratch = {0};
    size_t count = 0;
    for (const char *at = bytes.bytes; at < text_end(bytes) && count < SAMPLE_LINES;
         at = line_after(line_end(at))) {
        Json json;
        if (json_read(json_skip_blanks(at), &json, 0) && json.kind == JSON_OBJECT) {
            binding_sample(binding, json, &scratch);
            count++;
        }
    }
    arena_free(&scratch);
    return count > 0;
}

static ReadResult read_block(BlockSource *base, Block *block, Context *context) {
    SamplingSource *source = (SamplingSource *)base;
    SampledBinding *sampled = source->sampled;
    if (sampled->is_settled)
        return source->lines->read(source->lines, block, context);
    pthread_mutex_lock(&sampled->lock);
    ReadResult result = source->lines->read(source->lines, block, context);
    if (result == READ_OK && !sampled->is_settled)
        sampled->is_settled = sample_block(sampled->binding, block->bytes);
    pthread_mutex_unlock(&sampled->lock);
    return result;
}

static void close_source(BlockSource *base) {
    SamplingSource *source = (SamplingSource *)base;
    source->lines->close(source->lines);
    free(source);
}

static BlockSource *open_source(const Loader *loader, const ScanRequest *request,
                                Context *context) {
    BlockSource *lines = lines_open(loader, request, context);
    if (!lines)
        return NULL;
    SamplingSource *source = NEW(SamplingSource);
    *source =
        (SamplingSource){{read_block, close_source}, lines, ((const JsonLoader *)loader)->sampled};
    return &source->source;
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

const Loader *json_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                              Error *err) {
    const Schema *schema = NULL;
    if (!options_check_count(spec, 1, "JsonLoader('SCHEMA')", err) ||
        !find_schema(spec, arena, &schema, err))
        return NULL;
    JsonLoader *json = ARENA_NEW(arena, JsonLoader);
    json->loader = (Loader){.spec = *spec,
                            .schema = schema,
                            .unchecked = schema ? NULL : "the schema stored with the input",
                            .open = open_source,
                            .new_decoder = new_decoder,
                            .size = file_blocks_size};
    json->sampled = ARENA_NEW(arena, SampledBinding);
    *json->sampled = (SampledBinding){.binding = schema ? binding_new(schema, arena) : NULL,
                                      .lock = PTHREAD_MUTEX_INITIALIZER};
    return &json->loader;
}

const StorageClass json_classes[] = {
    {PIG_BUILTIN, "JsonLoader", .new_loader = json_loader_new, .purpose = "json"},
    {PIG_BUILTIN, "JsonStorage", .new_storer = json_storer_new, .purpose = "json"},
    {0},
};
