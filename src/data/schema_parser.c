#include "data/schema_parser.h"

Type type_named(Text word) {
    for (Type type = TYPE_BOOLEAN; type < TYPE_COUNT; type++)
        if (text_is_word(word, type_name(type)))
            return type;
    return TYPE_NULL;
}

/* Reads `name ":"` if that comes next. */
static const char *accept_label(TypeReader *reader) {
    Text word = type_reader_peek_word(reader);
    const char *after = source_skip_blanks(text_end(word));
    if (word.length == 0 || *after != ':')
        return NULL;
    reader->at = after + 1;
    return arena_string(reader->arena, word);
}

/* fields = field ("," field)* */
static bool parse_fields(TypeReader *reader, const Schema **schema) {
    Field *fields = NULL, field;
    size_t count = 0;
    const char *start = source_skip_blanks(reader->at);
    do {
        if (!schema_parse_field(reader, &field) ||
            !schema_check_count(count + 1, type_reader_span(reader, type_reader_peek_word(reader)),
                                reader->err))
            return false;
        ARENA_APPEND(reader->arena, fields, count, field);
    } while (type_reader_accept(reader, ','));
    *schema = schema_of(fields, count, reader->arena);
    return schema_check_names(*schema, type_reader_span(reader, text_between(start, reader->at)),
                              reader->err);
}

/* tuple = "(" fields? ")" */
bool schema_parse_tuple(TypeReader *reader, const Schema **schema) {
    *schema = NULL;
    return type_reader_expect(reader, '(') &&
           (type_reader_accept(reader, ')') ||
            (parse_fields(reader, schema) && type_reader_expect(reader, ')')));
}

/* bag = "{" ((name ":")? "tuple"? tuple)? "}" */
static bool parse_bag(TypeReader *reader, Field *field) {
    if (!type_reader_expect(reader, '{'))
        return false;
    const char *label = accept_label(reader);
    field->tuple_name = label && strcasecmp(label, "null") != 0 ? label : NULL;
    if (type_reader_accept(reader, '}'))
        return true;
    if (type_named(type_reader_peek_word(reader)) == TYPE_TUPLE)
        reader->at = text_end(type_reader_peek_word(reader));
    return schema_parse_tuple(reader, &field->inner) && type_reader_expect(reader, '}');
}

/* map = "[" ((name ":")? type)? "]" */
static bool parse_map(TypeReader *reader, Field *field) {
    if (!type_reader_expect(reader, '['))
        return false;
    if (type_reader_accept(reader, ']'))
        return true;
    Field value = {.name = accept_label(reader)};
    if (!schema_parse_type(reader, &value))
        return false;
    field->inner = schema_of(&value, 1, reader->arena);
    return type_reader_expect(reader, ']');
}

static bool fail_unknown_type(TypeReader *reader) {
    static const char *const other_names[][2] = {
        {"string", "chararray"},   {"varchar", "chararray"},
        {"text", "chararray"},     {"integer", "int"},
        {"bigint", "long"},        {"bool", "boolean"},
        {"date", "datetime"},      {"timestamp", "datetime"},
        {"decimal", "bigdecimal"}, {NULL},
    };
    const char *names[TYPE_COUNT] = {0};
    for (Type type = TYPE_BOOLEAN; type < TYPE_COUNT; type++)
        names[type - TYPE_BOOLEAN] = type_name(type);
    return type_reader_fail_unknown(reader, names, other_names);
}

/* type = simple | "tuple"? tuple | "bag"? bag | "map"? map */
bool schema_parse_type(TypeReader *reader, Field *field) {
    Text word = type_reader_peek_word(reader);
    char opener = type_reader_peek(reader);
    field->type = opener == '('   ? TYPE_TUPLE
                  : opener == '{' ? TYPE_BAG
                  : opener == '[' ? TYPE_MAP
                                  : type_named(word);
    if (field->type == TYPE_NULL)
        return fail_unknown_type(reader);
    reader->at = text_end(word);
    if (!type_is_nested(field->type))
        return true;
    if (++reader->depth > NESTING_MAX)
        return error_set(reader->err, ERROR_SCRIPT, type_reader_span(reader, word),
                         "the schema is nested more than %d deep", NESTING_MAX);
    bool ok = field->type == TYPE_TUPLE ? schema_parse_tuple(reader, &field->inner)
              : field->type == TYPE_BAG ? parse_bag(reader, field)
                                        : parse_map(reader, field);
    reader->depth--;
    return ok;
}

/* field = name (":" type)? | type */
bool schema_parse_field(TypeReader *reader, Field *field) {
    *field = (Field){.name = accept_label(reader), .type = TYPE_BYTEARRAY};
    Text word = type_reader_peek_word(reader);
    if (field->name || type_named(word) != TYPE_NULL ||
        (type_reader_peek(reader) && strchr("({[", type_reader_peek(reader))))
        return schema_parse_type(reader, field);
    if (word.length == 0 || is_digit(word.bytes[0]))
        return type_reader_fail(reader, "a field's name");
    field->name = arena_string(reader->arena, word);
    reader->at = text_end(word);
    return true;
}

bool schema_parse_text(const char *text, Arena *arena, const Schema **schema, Error *err) {
    TypeReader reader = {.at = text, .arena = arena, .err = err};
    if (parse_fields(&reader, schema) &&
        (!type_reader_peek(&reader) || type_reader_fail(&reader, "\",\"")))
        return true;
    return error_hint(err, "in the schema '%s'", text);
}
