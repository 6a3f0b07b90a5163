/* hive_type_parser.c: reads types, for scripts and for the catalog, and the names in them. */
#include "base/suggest.h"
#include "data/hive_type.h"

#include <stdlib.h>
#include <unicase.h>

enum { VARCHAR_LENGTH_MAX = 65535, CHAR_LENGTH_MAX = 255 };

typedef struct TypeParser {
    const Source *source; /* NULL for text that is not in a script. */
    const char *at;
    Arena *arena;
    Error *err;
    size_t depth;
} TypeParser;

const char *hive_skip_blanks(const char *at) {
    while (at = source_skip_blanks(at), at[0] == '/' && at[1] == '/')
        at += strcspn(at, "\r\n");
    return at;
}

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

static Span span_at(const TypeParser *parser, Text text) {
    if (!parser->source)
        return NO_SPAN;
    uint32_t offset = (uint32_t)(text.bytes - parser->source->text.bytes);
    return (Span){parser->source, offset, (uint32_t)text.length};
}

static Text peek_word(const TypeParser *parser) {
    const char *start = hive_skip_blanks(parser->at), *end = start;
    while (is_word_char(*end) || (*end & 0x80))
        end++;
    return text_between(start, end);
}

static bool accept(TypeParser *parser, char c) {
    const char *at = hive_skip_blanks(parser->at);
    if (*at == c)
        parser->at = at + 1;
    return *at == c;
}

static bool accept_word(TypeParser *parser, const char *word) {
    Text found = peek_word(parser);
    if (text_is_word(found, word))
        parser->at = text_end(found);
    return text_is_word(found, word);
}

static bool fail(TypeParser *parser, const char *expected) {
    Text found = peek_word(parser);
    if (!*found.bytes)
        return error_set(parser->err, ERROR_SCRIPT, span_at(parser, found),
                         "expected %s, but the text ends", expected);
    found.length = size_max(found.length, 1);
    return error_set(parser->err, ERROR_SCRIPT, span_at(parser, found),
                     "expected %s, but found \"%.*s\"", expected, TEXT_ARGS(found));
}

static bool expect(TypeParser *parser, char c) {
    return accept(parser, c) || fail(parser, (char[]){'"', c, '"', '\0'});
}

static bool parse_bounded(TypeParser *parser, const char *what, int least, int most, int *number) {
    Text word = peek_word(parser);
    char *end;
    long found = strtol(word.bytes, &end, 10);
    if (!word.length || end != text_end(word))
        return fail(parser, "a number");
    if (found < least || found > most)
        return error_set(parser->err, ERROR_SCRIPT, span_at(parser, word),
                         "the %s must be from %d to %d", what, least, most);
    parser->at = end;
    *number = (int)found;
    return true;
}

static bool fail_unknown_type(TypeParser *parser, Text word) {
    static const char *const other_names[][2] = {
        {"chararray", "string"},   {"text", "string"},  {"long", "bigint"},
        {"bytearray", "binary"},   {"bool", "boolean"}, {"datetime", "timestamp"},
        {"bigdecimal", "decimal"}, {"tuple", "struct"}, {"bag", "array"},
    };
    Span span = span_at(parser, word);
    if (word.length == 0)
        return fail(parser, "a type");
    if (text_is_word(word, "uniontype") || text_is_word(word, "interval"))
        return error_set(parser->err, ERROR_SCRIPT, span, "the type %.*s is not supported",
                         TEXT_ARGS(word));
    error_set(parser->err, ERROR_SCRIPT, span, "\"%.*s\" is not a type", TEXT_ARGS(word));
    for (size_t i = 0; i < COUNT_OF(other_names); i++)
        if (text_is_word(word, other_names[i][0]))
            return error_hint(parser->err, "did you mean \"%s\"?", other_names[i][1]);
    Suggestion suggestion = {.wanted = word};
    for (HiveKind kind = HIVE_BOOLEAN; kind < HIVE_KIND_COUNT; kind++)
        suggestion_offer(&suggestion, hive_kind_name(kind));
    return suggestion_hint(&suggestion, parser->err);
}

static bool parse_kind(TypeParser *parser, HiveKind *kind) {
    static const struct {
        const char *name;
        HiveKind kind;
    } synonyms[] = {{"integer", HIVE_INT},
                    {"real", HIVE_FLOAT},
                    {"numeric", HIVE_DECIMAL},
                    {"dec", HIVE_DECIMAL}};
    for (*kind = HIVE_BOOLEAN; *kind < HIVE_KIND_COUNT; ++*kind)
        if (accept_word(parser, hive_kind_name(*kind)))
            return true;
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (*kind = synonyms[i].kind, accept_word(parser, synonyms[i].name))
            return true;
    return fail_unknown_type(parser, peek_word(parser));
}

static const HiveType *parse_type(TypeParser *parser);

/* field = name ":" type ("COMMENT" string)? */
static bool parse_field(TypeParser *parser, HiveColumn *field) {
    Text name = peek_word(parser);
    const char *end = *name.bytes == '`' ? hive_skip_backquoted(name.bytes) : text_end(name);
    if (!end || end == name.bytes)
        return fail(parser, "a field's name");
    name = text_between(name.bytes, parser->at = end);
    *field = (HiveColumn){hive_name_text(name, parser->arena), .span = span_at(parser, name)};
    if (!expect(parser, ':') || !(field->type = parse_type(parser)))
        return false;
    if (!accept_word(parser, "comment"))
        return true;
    char quote = *hive_skip_blanks(parser->at);
    if ((quote != '\'' && quote != '"') || !accept(parser, quote))
        return fail(parser, "a comment in quotes");
    while (*parser->at && *parser->at != quote)
        parser->at += parser->at[0] == '\\' && parser->at[1] ? 2 : 1;
    return expect(parser, quote);
}

static bool parse_fields(TypeParser *parser, HiveColumns *fields) {
    do {
        HiveColumn field;
        if (!parse_field(parser, &field))
            return false;
        ARENA_APPEND(parser->arena, fields->at, fields->count, field);
    } while (accept(parser, ','));
    return hive_columns_check_names(*fields, parser->err);
}

/* members = type | type "," type | field ("," field)* */
static bool parse_members(TypeParser *parser, HiveType *type) {
    Span span = span_at(parser, peek_word(parser));
    if (type->kind == HIVE_STRUCT)
        return parse_fields(parser, &type->fields);
    if (type->kind == HIVE_MAP && (!(type->key = parse_type(parser)) || !expect(parser, ',')))
        return false;
    if (type->key && hive_type_is_nested(type->key))
        return error_set(parser->err, ERROR_SCRIPT, span,
                         "a map's key cannot be an array, a map or a struct");
    return (type->element = parse_type(parser));
}

static bool parse_parameters(TypeParser *parser, HiveType *type) {
    switch (type->kind) {
    case HIVE_DOUBLE:
        accept_word(parser, "precision");
        return true;
    case HIVE_DECIMAL:
        return !accept(parser, '(') ||
               (parse_bounded(parser, "precision", 1, HIVE_PRECISION_MAX, &type->precision) &&
                (!accept(parser, ',') ||
                 parse_bounded(parser, "scale", 0, type->precision, &type->scale)) &&
                expect(parser, ')'));
    case HIVE_VARCHAR:
    case HIVE_CHAR:
        return expect(parser, '(') &&
               parse_bounded(parser, "length", 1,
                             type->kind == HIVE_CHAR ? CHAR_LENGTH_MAX : VARCHAR_LENGTH_MAX,
                             &type->length) &&
               expect(parser, ')');
    default:
        return !hive_type_is_nested(type) ||
               (expect(parser, '<') && parse_members(parser, type) && expect(parser, '>'));
    }
}

/* type = kind ("(" number ("," number)? ")" | "<" members ">")? */
static const HiveType *parse_type(TypeParser *parser) {
    /* An array is two levels of values: a bag, and its tuples. */
    if (++parser->depth > NESTING_MAX / 2) {
        error_set(parser->err, ERROR_SCRIPT, span_at(parser, peek_word(parser)),
                  "the type is nested more than %d deep", NESTING_MAX / 2);
        return NULL;
    }
    HiveKind kind;
    if (!parse_kind(parser, &kind))
        return NULL;
    HiveType type = *hive_type_of(kind);
    if (!parse_parameters(parser, &type))
        return NULL;
    parser->depth--;
    return hive_type_new(type, parser->arena);
}

const HiveType *hive_type_read(const Source *source, const char **at, Arena *arena, Error *err) {
    TypeParser parser = {source, *at, arena, err};
    const HiveType *type = parse_type(&parser);
    *at = parser.at;
    return type;
}

const HiveType *hive_type_parse(const char *text, Arena *arena, Error *err) {
    TypeParser parser = {NULL, text, arena, err};
    const HiveType *type = parse_type(&parser);
    if (type && (!*hive_skip_blanks(parser.at) || fail(&parser, "the type's end")))
        return type;
    error_hint(err, "in the type '%s'", text);
    return NULL;
}
