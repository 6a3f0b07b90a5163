#include "data/schema_parser.h"

#include "base/suggest.h"

Type type_named(Text word) {
    for (Type type = TYPE_BOOLEAN; type < TYPE_COUNT; type++)
        if (text_is_word(word, type_name(type)))
            return type;
    return TYPE_NULL;
}

static Span span_at(const SchemaParser *parser, Text text) {
    if (!parser->source)
        return NO_SPAN;
    uint32_t offset = (uint32_t)(text.bytes - parser->source->text.bytes);
    return (Span){parser->source, offset, (uint32_t)text.length};
}

static Text peek_word(const SchemaParser *parser) {
    const char *start = source_skip_blanks(parser->at), *end = start;
    while (is_word_char(*end) || (*end & 0x80) || (end > start && end[0] == ':' && end[1] == ':'))
        end += *end == ':' ? 2 : 1;
    return text_between(start, end);
}

static char peek(const SchemaParser *parser) {
    return *source_skip_blanks(parser->at);
}

static bool accept(SchemaParser *parser, char c) {
    if (peek(parser) != c)
        return false;
    parser->at = source_skip_blanks(parser->at) + 1;
    return true;
}

static bool fail(SchemaParser *parser, const char *expected) {
    Text found = peek_word(parser);
    if (!*found.bytes)
        return error_set(parser->err, ERROR_SCRIPT, span_at(parser, found),
                         "expected %s, but the schema ends", expected);
    found.length = size_max(found.length, 1);
    return error_set(parser->err, ERROR_SCRIPT, span_at(parser, found),
                     "expected %s, but found \"%.*s\"", expected, TEXT_ARGS(found));
}

static bool expect(SchemaParser *parser, char c) {
    return accept(parser, c) || fail(parser, (char[]){'"', c, '"', '\0'});
}

/* Reads `name ":"` if that comes next. */
static const char *accept_label(SchemaParser *parser) {
    Text word = peek_word(parser);
    const char *after = source_skip_blanks(text_end(word));
    if (word.length == 0 || *after != ':')
        return NULL;
    parser->at = after + 1;
    return arena_string(parser->arena, word);
}

/* fields = field ("," field)* */
static bool parse_fields(SchemaParser *parser, const Schema **schema) {
    Field *fields = NULL, field;
    size_t count = 0;
    const char *start = source_skip_blanks(parser->at);
    do {
        if (!schema_parse_field(parser, &field) ||
            !schema_check_count(count + 1, span_at(parser, peek_word(parser)), parser->err))
            return false;
        ARENA_APPEND(parser->arena, fields, count, field);
    } while (accept(parser, ','));
    *schema = schema_of(fields, count, parser->arena);
    return schema_check_names(*schema, span_at(parser, text_between(start, parser->at)),
                              parser->err);
}

/* tuple = "(" fields? ")" */
bool schema_parse_tuple(SchemaParser *parser, const Schema **schema) {
    *schema = NULL;
    return expect(parser, '(') &&
           (accept(parser, ')') || (parse_fields(parser, schema) && expect(parser, ')')));
}

/* bag = "{" ((name ":")? "tuple"? tuple)? "}" */
static bool parse_bag(SchemaParser *parser, Field *field) {
    if (!expect(parser, '{'))
        return false;
    const char *label = accept_label(parser);
    field->tuple_name = label && strcasecmp(label, "null") != 0 ? label : NULL;
    if (accept(parser, '}'))
        return true;
    if (type_named(peek_word(parser)) == TYPE_TUPLE)
        parser->at = text_end(peek_word(parser));
    return schema_parse_tuple(parser, &field->inner) && expect(parser, '}');
}

/* map = "[" ((name ":")? type)? "]" */
static bool parse_map(SchemaParser *parser, Field *field) {
    if (!expect(parser, '['))
        return false;
    if (accept(parser, ']'))
        return true;
    Field value = {.name = accept_label(parser)};
    if (!schema_parse_type(parser, &value))
        return false;
    field->inner = schema_of(&value, 1, parser->arena);
    return expect(parser, ']');
}

static bool fail_unknown_type(SchemaParser *parser, Text word) {
    static const char *const other_names[][2] = {
        {"string", "chararray"}, {"varchar", "chararray"},  {"text", "chararray"},
        {"integer", "int"},      {"bigint", "long"},        {"bool", "boolean"},
        {"date", "datetime"},    {"timestamp", "datetime"}, {"decimal", "bigdecimal"},
    };
    if (word.length == 0)
        return fail(parser, "a type");
    error_set(parser->err, ERROR_SCRIPT, span_at(parser, word), "\"%.*s\" is not a type",
              TEXT_ARGS(word));
    for (size_t i = 0; i < COUNT_OF(other_names); i++)
        if (text_is_word(word, other_names[i][0]))
            return error_hint(parser->err, "did you mean \"%s\"?", other_names[i][1]);
    Suggestion suggestion = {.wanted = word};
    for (Type type = TYPE_BOOLEAN; type < TYPE_COUNT; type++)
        suggestion_offer(&suggestion, type_name(type));
    return suggestion_hint(&suggestion, parser->err);
}

/* type = simple | "tuple"? tuple | "bag"? bag | "map"? map */
bool schema_parse_type(SchemaParser *parser, Field *field) {
    Text word = peek_word(parser);
    char opener = peek(parser);
    field->type = opener == '('   ? TYPE_TUPLE
                  : opener == '{' ? TYPE_BAG
                  : opener == '[' ? TYPE_MAP
                                  : type_named(word);
    if (field->type == TYPE_NULL)
        return fail_unknown_type(parser, word);
    parser->at = text_end(word);
    if (!type_is_nested(field->type))
        return true;
    if (++parser->depth > NESTING_MAX)
        return error_set(parser->err, ERROR_SCRIPT, span_at(parser, word),
                         "the schema is nested more than %d deep", NESTING_MAX);
    bool ok = field->type == TYPE_TUPLE ? schema_parse_tuple(parser, &field->inner)
              : field->type == TYPE_BAG ? parse_bag(parser, field)
                                        : parse_map(parser, field);
    parser->depth--;
    return ok;
}

/* field = name (":" type)? | type */
bool schema_parse_field(SchemaParser *parser, Field *field) {
    *field = (Field){.name = accept_label(parser), .type = TYPE_BYTEARRAY};
    Text word = peek_word(parser);
    if (field->name || type_named(word) != TYPE_NULL ||
        (peek(parser) && strchr("({[", peek(parser))))
        return schema_parse_type(parser, field);
    if (word.length == 0 || is_digit(word.bytes[0]))
        return fail(parser, "a field's name");
    field->name = arena_string(parser->arena, word);
    parser->at = text_end(word);
    return true;
}

bool schema_parse_text(const char *text, Arena *arena, const Schema **schema, Error *err) {
    SchemaParser parser = {.at = text, .arena = arena, .err = err};
    if (parse_fields(&parser, schema) && (!peek(&parser) || fail(&parser, "\",\"")))
        return true;
    return error_hint(err, "in the schema '%s'", text);
}
