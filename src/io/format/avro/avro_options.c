#include "data/number.h"
#include "io/format/avro/avro_file.h"
#include "io/format/avro/avro_storage.h"
#include "io/format/options.h"
#include "io/transport/remap.h"

typedef struct OptionParser {
    const StorageSpec *spec;
    const Environment *env;
    AvroOptions *options;
    Arena *arena;
    Error *err;
    const AvroType *definitions; /* What Piggybank's "def:NAME" looks in. */
} OptionParser;

const AvroFieldOption *avro_field_option(const AvroOptions *options, size_t index) {
    for (size_t i = 0; i < options->field_count; i++)
        if (options->fields[i].index == index)
            return &options->fields[i];
    return NULL;
}

static bool parse_schema(OptionParser *parser, Text json, const AvroType **type) {
    Error reason = {0};
    return (*type = avro_type_parse(json, parser->arena, &reason)) ||
           error_set(parser->err, ERROR_SCRIPT, NO_SPAN, "the Avro schema is malformed: %s",
                     reason.message);
}

/* From a file of JSON, or from the header of a file of data. */
static bool read_schema(OptionParser *parser, const char *location, bool is_data,
                        const AvroType **type) {
    Listing listing = {parser->spec->folder};
    if (parser->spec->is_only_checked)
        return parser->options->is_unchecked = true;
    location = remap_list(location, parser->env, parser->arena);
    if (!avro_list_files(&listing, location, parser->arena, parser->err))
        return false;
    const char *path = listing.paths[0];
    if (is_data)
        return (*type = avro_read_file_type(path, parser->arena, &(bool){0}, parser->err)) != NULL;
    Buffer json = {0};
    bool ok = container_read_start(path, NULL, &json, parser->err) &&
              parse_schema(parser, buffer_text(&json), type);
    buffer_free(&json);
    return ok;
}

static bool refuse_option(OptionParser *parser, const char *name, const char *known) {
    error_set(parser->err, ERROR_SCRIPT, NO_SPAN, "AvroStorage has no option \"%s\"", name);
    return error_hint(parser->err, "it has %s", known);
}

static bool require_value(OptionParser *parser, const char *name, const char *value) {
    return value || error_set(parser->err, ERROR_SCRIPT, NO_SPAN,
                              "AvroStorage's option \"%s\" needs a value", name);
}

static bool is_flag(const char *word, char letter, const char *name) {
    const char *bare = word + strspn(word, "-");
    return bare > word && (strcmp(bare, name) == 0 || (bare[0] == letter && !bare[1]));
}

/* mpig needs no leave for recursive types or "::", so -r and -d do nothing. */
static bool parse_flags(OptionParser *parser, const char *flags) {
    static const char blanks[] = " \t\r\n";
    AvroOptions *options = parser->options;
    char *words = arena_string(parser->arena, text_of(flags)), *rest;
    for (const char *word; (word = strtok_r(words, blanks, &rest)); words = NULL) {
        if (is_flag(word, 'r', "allowrecursive") || is_flag(word, 'd', "doublecolons"))
            continue;
        bool is_example = is_flag(word, 'e', "examplefile");
        bool is_namespace = is_flag(word, 'n', "namespace");
        if (!is_example && !is_namespace && !is_flag(word, 'f', "schemafile"))
            return refuse_option(parser, word,
                                 "-schemafile FILE, -examplefile FILE, -namespace NAME, "
                                 "-allowrecursive and -doublecolons; mpig runs no Java classes");
        const char *value = strtok_r(NULL, blanks, &rest);
        if (!require_value(parser, word, value) ||
            (!is_namespace && !read_schema(parser, value, is_example, &options->schema)))
            return false;
        options->namespace = is_namespace ? value : options->namespace;
    }
    return true;
}

static bool parse_builtin(OptionParser *parser) {
    const StorageSpec *spec = parser->spec;
    if (!options_check_count(spec, 2, "AvroStorage('SCHEMA or NAME', '-OPTION ...')",
                             parser->err)) {
        error_hint(parser->err, "other arguments are for " PIGGYBANK_AVRO ".AvroStorage");
        return false;
    }
    Text first = text_trim(text_of(option_at(spec, 0, "")));
    if (first.length && strchr("{[\"", first.bytes[0])) {
        if (!parse_schema(parser, first, &parser->options->schema))
            return false;
    } else if (first.length) {
        parser->options->record_name = arena_string(parser->arena, first);
    }
    return parse_flags(parser, option_at(spec, 1, ""));
}

static const AvroType *find_definition(const AvroType *type, const char *name, Map *seen,
                                       Arena *arena) {
    if (type->full_name && strcmp(type->name, name) == 0)
        return type;
    if (type->kind == AVRO_ENUM || map_get_by_address(seen, type))
        return NULL;
    map_put_by_address(seen, type, type, arena);
    const AvroType *found = NULL;
    for (size_t i = 0; !found && i < type->member_count; i++)
        found = find_definition(type->members[i].type, name, seen, arena);
    return found;
}

/* By a path such as "address.town". */
static const AvroType *find_field_type(const AvroType *type, const char *path) {
    const char *end = strchrnul(path, '.');
    type = avro_without_null(type);
    if (type->kind != AVRO_RECORD)
        return NULL;
    size_t index = avro_find_member(type, text_between(path, end));
    if (index == type->member_count)
        return NULL;
    return *end ? find_field_type(type->members[index].type, end + 1) : type->members[index].type;
}

static bool parse_field(OptionParser *parser, size_t index, const char *value) {
    AvroOptions *options = parser->options;
    AvroFieldOption field = {index};
    if (strncmp(value, "def:", strlen("def:")) == 0) {
        const AvroType *known = parser->definitions;
        const char *name = value + strlen("def:");
        if (known && !(field.type = find_definition(known, name, &(Map){0}, parser->arena)))
            field.type = find_field_type(known, name);
        if (!field.type && !options->is_unchecked)
            return error_set(parser->err, ERROR_SCRIPT, NO_SPAN,
                             "no \"data\" or \"schema_file\" defines \"%s\"", name);
    } else if (strcasecmp(value, "NOTNULL") != 0) {
        const char *json =
            is_letter(value[0]) ? arena_printf(parser->arena, "\"%s\"", value) : value;
        if (!parse_schema(parser, text_of(json), &field.type))
            return false;
    }
    ARENA_APPEND(parser->arena, options->fields, options->field_count, field);
    return true;
}

static bool is_switch(const char *name) {
    return strcasecmp(name, "no_schema_check") == 0 || strcasecmp(name, "ignore_bad_files") == 0 ||
           strcasecmp(name, "multiple_schemas") == 0;
}

static bool parse_setting(OptionParser *parser, const char *name, const char *value) {
    AvroOptions *options = parser->options;
    Text word = text_of(name);
    int64_t index;
    if (text_is_word(word, "schema"))
        return parse_schema(parser, text_of(value), &options->schema);
    if (text_is_word(word, "schema_uri") || text_is_word(word, "same"))
        return read_schema(parser, value, text_is_word(word, "same"), &options->schema);
    if (text_is_word(word, "schema_file") || text_is_word(word, "data"))
        return read_schema(parser, value, text_is_word(word, "data"), &parser->definitions);
    if (text_starts_with(word, "field") &&
        number_parse_integer(text_from(word, strlen("field")), &index))
        return parse_field(parser, (size_t)index, value);
    if (text_is_word(word, "nullable"))
        options->forbids_nulls = strcasecmp(value, "false") == 0;
    else if (text_is_word(word, "ignore_bad_files"))
        options->ignores_bad_files = strcasecmp(value, "false") != 0;
    else if (text_is_word(word, "multiple_schemas"))
        options->merges_schemas = strcasecmp(value, "false") != 0;
    else if (!is_switch(name) && !text_is_word(word, "index") && !text_is_word(word, "debug"))
        return refuse_option(parser, name,
                             "schema, schema_uri, same, data, schema_file, fieldN, nullable, "
                             "multiple_schemas, ignore_bad_files and no_schema_check");
    return true;
}

static bool list_json_settings(OptionParser *parser, const char *text, Map *settings) {
    Arena *arena = parser->arena;
    Json json, key, value;
    if (!avro_read_json(text_of(text), arena, &json) || json.kind != JSON_OBJECT)
        return error_set(parser->err, ERROR_SCRIPT, NO_SPAN,
                         "AvroStorage's one argument is not a JSON object");
    for (JsonWalk walk = json_walk(json.text.bytes); json_next(&walk, &key, &value);)
        map_put(settings, json_text(key, arena),
                arena_string(arena, text_trim(json_text(value, arena))), arena);
    return true;
}

static bool list_settings(OptionParser *parser, Map *settings) {
    const StorageSpec *spec = parser->spec;
    for (size_t i = 0; i < spec->option_count; i++) {
        const char *name = arena_string(parser->arena, text_trim(text_of(spec->options[i])));
        if (spec->option_count == 1 && !is_switch(name))
            return list_json_settings(parser, spec->options[0], settings);
        const char *value = is_switch(name) ? "true" : option_at(spec, ++i, NULL);
        if (!require_value(parser, name, value))
            return false;
        map_put(settings, text_of(name), arena_string(parser->arena, text_trim(text_of(value))),
                parser->arena);
    }
    return true;
}

/* The fields come last, since they may refer to a file that another setting names. */
static bool parse_piggybank(OptionParser *parser) {
    Map settings = {0};
    if (!list_settings(parser, &settings))
        return false;
    for (int wants_fields = 0; wants_fields <= 1; wants_fields++)
        for (const MapEntry *at = settings.entries; at < settings.entries + settings.count; at++)
            if (text_starts_with(at->key, "field") == wants_fields &&
                !parse_setting(parser, at->key.bytes, at->value))
                return false;
    return true;
}

bool avro_options_parse(const StorageSpec *spec, const Environment *env, Arena *arena,
                        AvroOptions *options, Error *err) {
    *options = (AvroOptions){.is_piggybank = strstr(spec->function, PIGGYBANK_AVRO) != NULL,
                             .record_name = "pig_output"};
    OptionParser parser = {spec, env, options, arena, err};
    return (options->is_piggybank ? parse_piggybank : parse_builtin)(&parser) ||
           error_locate(err, spec->function_span);
}
