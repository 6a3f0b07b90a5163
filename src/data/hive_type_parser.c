/* hive_type_parser.c: reads types, for scripts and for the catalog, and the names in them. */
#include "data/hive_type.h"

#include <stdlib.h>
#include <unicase.h>

enum { VARCHAR_LENGTH_MAX = 65535, CHAR_LENGTH_MAX = 255 };

const char *hive_skip_backquoted(const char *at) {
    do {
        at += 1 + strcspn(at + 1, "`\r\n");
        if (*at++ != '`')
            return NULL;
    } while (*at == '`');
    return at;
}

const char *hive_name_text(Text written, Arena *arena) {
    Buffer name = {0};
    bool is_quoted = text_starts_with(written, "`");
    for (size_t i = is_quoted; i < written.length - is_quoted; i += 1 + (written.bytes[i] == '`'))
        buffer_add_char(&name, written.bytes[i]);
    size_t length = 0;
    uint8_t *lower =
        u8_tolower((const uint8_t *)buffer_string(&name), name.length, NULL, NULL, NULL, &length);
    const char *text =
        arena_string(arena, lower ? (Text){(const char *)lower, length} : buffer_text(&name));
    free(lower);
    buffer_free(&name);
    return text;
}

static bool accept_word(TypeReader *reader, const char *word) {
    Text found = type_reader_peek_word(reader);
    if (text_is_word(found, word))
        reader->at = text_end(found);
    return text_is_word(found, word);
}

static bool parse_bounded(TypeReader *reader, const char *what, int least, int most, int *number) {
    Text word = type_reader_peek_word(reader);
    char *end;
    long found = strtol(word.bytes, &end, 10);
    if (!word.length || end != text_end(word))
        return type_reader_fail(reader, "a number");
    if (found < least || found > most)
        return error_set(reader->err, ERROR_SCRIPT, type_reader_span(reader, word),
                         "the %s must be from %d to %d", what, least, most);
    reader->at = end;
    *number = (int)found;
    return true;
}

static bool fail_unknown_type(TypeReader *reader) {
    static const char *const other_names[][2] = {
        {"chararray", "string"},   {"text", "string"},
        {"long", "bigint"},        {"bytearray", "binary"},
        {"bool", "boolean"},       {"datetime", "timestamp"},
        {"bigdecimal", "decimal"}, {"tuple", "struct"},
        {"bag", "array"},          {NULL},
    };
    Text word = type_reader_peek_word(reader);
    if (text_is_word(word, "uniontype") || text_is_word(word, "interval"))
        return error_set(reader->err, ERROR_SCRIPT, type_reader_span(reader, word),
                         "the type %.*s is not supported", TEXT_ARGS(word));
    const char *names[HIVE_KIND_COUNT] = {0};
    for (HiveKind kind = HIVE_BOOLEAN; kind < HIVE_KIND_COUNT; kind++)
        names[kind - HIVE_BOOLEAN] = hive_kind_name(kind);
    return type_reader_fail_unknown(reader, names, other_names);
}

static bool parse_kind(TypeReader *reader, HiveKind *kind) {
    static const struct {
        const char *name;
        HiveKind kind;
    } synonyms[] = {{"integer", HIVE_INT},
                    {"real", HIVE_FLOAT},
                    {"numeric", HIVE_DECIMAL},
                    {"dec", HIVE_DECIMAL}};
    for (*kind = HIVE_BOOLEAN; *kind < HIVE_KIND_COUNT; ++*kind)
        if (accept_word(reader, hive_kind_name(*kind)))
            return true;
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (*kind = synonyms[i].kind, accept_word(reader, synonyms[i].name))
            return true;
    return fail_unknown_type(reader);
}

static const HiveType *parse_type(TypeReader *reader);

/* field = name ":" type ("COMMENT" string)? */
static bool parse_field(TypeReader *reader, HiveColumn *field) {
    Text name = type_reader_peek_word(reader);
    const char *end = *name.bytes == '`' ? hive_skip_backquoted(name.bytes) : text_end(name);
    if (!end || end == name.bytes)
        return type_reader_fail(reader, "a field's name");
    name = text_between(name.bytes, reader->at = end);
    *field =
        (HiveColumn){hive_name_text(name, reader->arena), .span = type_reader_span(reader, name)};
    if (!type_reader_expect(reader, ':') || !(field->type = parse_type(reader)))
        return false;
    if (!accept_word(reader, "comment"))
        return true;
    char quote = type_reader_peek(reader);
    if ((quote != '\'' && quote != '"') || !type_reader_accept(reader, quote))
        return type_reader_fail(reader, "a comment in quotes");
    while (*reader->at && *reader->at != quote)
        reader->at += reader->at[0] == '\\' && reader->at[1] ? 2 : 1;
    return type_reader_expect(reader, quote);
}

static bool parse_fields(TypeReader *reader, HiveColumns *fields) {
    do {
        HiveColumn field;
        if (!parse_field(reader, &field))
            return false;
        ARENA_APPEND(reader->arena, fields->at, fields->count, field);
    } while (type_reader_accept(reader, ','));
    return hive_columns_check_names(*fields, reader->err);
}

/* members = type | type "," type | field ("," field)* */
static bool parse_members(TypeReader *reader, HiveType *type) {
    Span span = type_reader_span(reader, type_reader_peek_word(reader));
    if (type->kind == HIVE_STRUCT)
        return parse_fields(reader, &type->fields);
    if (type->kind == HIVE_MAP &&
        (!(type->key = parse_type(reader)) || !type_reader_expect(reader, ',')))
        return false;
    if (type->key && hive_type_is_nested(type->key))
        return error_set(reader->err, ERROR_SCRIPT, span,
                         "a map's key cannot be an array, a map or a struct");
    return (type->element = parse_type(reader));
}

static bool parse_parameters(TypeReader *reader, HiveType *type) {
    switch (type->kind) {
    case HIVE_DOUBLE:
        accept_word(reader, "precision");
        return true;
    case HIVE_DECIMAL:
        return !type_reader_accept(reader, '(') ||
               (parse_bounded(reader, "precision", 1, HIVE_PRECISION_MAX, &type->precision) &&
                (!type_reader_accept(reader, ',') ||
                 parse_bounded(reader, "scale", 0, type->precision, &type->scale)) &&
                type_reader_expect(reader, ')'));
    case HIVE_VARCHAR:
    case HIVE_CHAR:
        return type_reader_expect(reader, '(') &&
               parse_bounded(reader, "length", 1,
                             type->kind == HIVE_CHAR ? CHAR_LENGTH_MAX : VARCHAR_LENGTH_MAX,
                             &type->length) &&
               type_reader_expect(reader, ')');
    default:
        return !hive_type_is_nested(type) ||
               (type_reader_expect(reader, '<') && parse_members(reader, type) &&
                type_reader_expect(reader, '>'));
    }
}

/* type = kind ("(" number ("," number)? ")" | "<" members ">")? */
static const HiveType *parse_type(TypeReader *reader) {
    /* An array is two levels of values: a bag, and its tuples. */
    if (++reader->depth > NESTING_MAX / 2) {
        error_set(reader->err, ERROR_SCRIPT,
                  type_reader_span(reader, type_reader_peek_word(reader)),
                  "the type is nested more than %d deep", NESTING_MAX / 2);
        return NULL;
    }
    HiveKind kind;
    if (!parse_kind(reader, &kind))
        return NULL;
    HiveType type = *hive_type_of(kind);
    if (!parse_parameters(reader, &type))
        return NULL;
    reader->depth--;
    return hive_type_new(type, reader->arena);
}

const HiveType *hive_type_read(const Source *source, const char **at, Arena *arena, Error *err) {
    TypeReader reader = {*at, arena, err, source, .is_hive = true};
    const HiveType *type = parse_type(&reader);
    *at = reader.at;
    return type;
}

const HiveType *hive_type_parse(const char *text, Arena *arena, Error *err) {
    TypeReader reader = {text, arena, err, .is_hive = true};
    const HiveType *type = parse_type(&reader);
    if (type && (!type_reader_peek(&reader) || type_reader_fail(&reader, "the type's end")))
        return type;
    error_hint(err, "in the type '%s'", text);
    return NULL;
}
