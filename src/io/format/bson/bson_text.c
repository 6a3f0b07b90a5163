#include "io/format/bson/bson_text.h"

#include "base/map.h"
#include "data/format.h"
#include "data/iso8601.h"
#include "data/number.h"
#include "io/format/bson/bson_writer.h"

static void add_string(Buffer *out, Text text) {
    static const char plain[] = "\"\\\b\n\r\t", escaped[] = "\"\\bnrt";
    buffer_add_char(out, '"');
    for (const char *at = text.bytes; at < text_end(text); at++) {
        const char *special = memchr(plain, *at, strlen(plain));
        if (special)
            buffer_printf(out, "\\%c", escaped[special - plain]);
        else if ((unsigned char)*at < ' ')
            buffer_printf(out, "\\u%04x", *at);
        else
            buffer_add_char(out, *at);
    }
    buffer_add_char(out, '"');
}

static void add_members(Buffer *out, const BsonElement *parent, Arena *arena) {
    bool is_array = parent->type == BSON_TYPE_ARRAY;
    buffer_add(out, is_array ? "[ " : "{ ");
    const char *separator = "";
    BsonElement member;
    for (BsonWalk walk = bson_walk(parent->value); bson_next(&walk, &member); separator = " , ") {
        buffer_add(out, separator);
        if (!is_array) {
            add_string(out, member.key);
            buffer_add(out, " : ");
        }
        bson_add_legacy_json(out, &member, arena);
    }
    buffer_add(out, is_array ? "]" : "}");
}

static void add_wrapped(Buffer *out, const char *wrapper, Value value) {
    buffer_printf(out, "{ \"%s\" : \"", wrapper);
    if (value.type == TYPE_BYTEARRAY)
        buffer_add_hex(out, value_text(value));
    else
        value_format(out, value);
    buffer_add(out, "\"}");
}

void bson_add_legacy_json(Buffer *out, const BsonElement *element, Arena *arena) {
    Value value = bson_element_value(element, arena);
    if (bson_is_nested(element->type))
        add_members(out, element, arena);
    else if (element->type == BSON_TYPE_OID)
        add_wrapped(out, "$oid", value);
    else if (element->type == BSON_TYPE_DATE_TIME)
        add_wrapped(out, "$date", value_datetime(value.integer, ZONE_UTC));
    else if (element->type == BSON_TYPE_DECIMAL128)
        add_wrapped(out, "$numberDecimal", value);
    else if (value.type == TYPE_BYTEARRAY)
        add_wrapped(out, "$hex", value);
    else if (element->type == BSON_TYPE_BINARY)
        add_wrapped(out, "$uuid", value);
    else if (value.type == TYPE_CHARARRAY)
        add_string(out, value_text(value));
    else if (value_is_null(value))
        buffer_add(out, "null");
    else
        value_format(out, value);
}

typedef struct Parser {
    const char *at;
    const char *name;
    int depth;
    BsonWriter writer;
} Parser;

static const char blanks[] = " \t\r\n";

static bool fail(Parser *self, const char *problem) {
    Buffer rest = {0};
    utf8_add_quoted(&rest, text_of(self->at));
    error_set(self->writer.err, ERROR_SCRIPT, NO_SPAN, "cannot read %s as JSON: %s at %s",
              self->name, problem, *self->at ? buffer_string(&rest) : "its end");
    buffer_free(&rest);
    return false;
}

static char peek(Parser *self) {
    self->at += strspn(self->at, blanks);
    return *self->at;
}

static bool accept(Parser *self, char c) {
    bool is_there = peek(self) == c;
    self->at += is_there;
    return is_there;
}

/* Moves past an escape such as "\u00e9", if there is one. */
static bool read_code_unit(const char **at, uint32_t *unit) {
    if (strncmp(*at, "\\u", 2) != 0 || strspn(*at + 2, "0123456789abcdefABCDEF") < 4)
        return false;
    *unit = 0;
    for (size_t i = 2; i < 6; i++)
        *unit = *unit << 4 | (uint32_t)hex_digit((*at)[i]);
    *at += 6;
    return true;
}

/* An unknown escape keeps its backslash, since it is most likely a pattern's "\d" or "\.". */
static void read_character(const char **at, Buffer *out) {
    static const char escaped[] = "\"'\\/$bfnrt", plain[] = "\"'\\/$\b\f\n\r\t";
    const char *known = **at == '\\' && (*at)[1] ? strchr(escaped, (*at)[1]) : NULL;
    uint32_t unit, low;
    if (known) {
        buffer_add_char(out, plain[known - escaped]);
        *at += 2;
    } else if (read_code_unit(at, &unit)) {
        const char *after = *at;
        if (unit >> 10 == 0x36 && read_code_unit(&after, &low) && low >> 10 == 0x37) {
            unit = 0x10000 + ((unit & 0x3FF) << 10 | (low & 0x3FF));
            *at = after;
        }
        utf8_add(out, unit);
    } else {
        buffer_add_char(out, *(*at)++);
    }
}

static bool is_quote(char c) {
    return c == '"' || c == '\'';
}

/* string: '"' character* '"' | "'" character* "'" */
static bool read_string(Parser *self, Text *string) {
    Buffer text = {0};
    const char *at = self->at + 1;
    while (*at && *at != *self->at)
        read_character(&at, &text);
    string->length = text.length;
    string->bytes = buffer_finish(&text, &self->writer.arena);
    if (!*at)
        return fail(self, "a string is not closed");
    self->at = at + 1;
    return true;
}

/* key: (string | bare text) ":" */
static bool read_key(Parser *self, Text *key) {
    if (!is_quote(peek(self))) {
        *key = text_trim((Text){self->at, strcspn(self->at, "{}[],:'\"")});
        if (!key->length)
            return fail(self, "expected a key");
        self->at = text_end(*key);
    } else if (!read_string(self, key)) {
        return false;
    } else if (strlen(key->bytes) < key->length) {
        return fail(self, "a key holds a NUL character");
    }
    return accept(self, ':') || fail(self, "expected \":\"");
}

/* word: number | "true" | "false" | "null" | "NaN" | "Infinity" | "-Infinity" */
static bool read_word(Parser *self, Value *value) {
    Text word = {self->at, strcspn(self->at, " \t\r\n{}[],:'\"")};
    bool is_integer = strspn(word.bytes, "+-0123456789") == word.length;
    int64_t integer;
    double real;
    if (text_is(word, "true") || text_is(word, "false")) {
        *value = value_boolean(word.bytes[0] == 't');
    } else if (text_is(word, "null")) {
        *value = value_null();
    } else if (number_parse_integer(word, &integer)) {
        *value = integer == (int32_t)integer ? value_int((int32_t)integer) : value_long(integer);
    } else if (!is_integer && number_parse_double(word, &real)) {
        *value = value_double(real);
    } else {
        fail(self,
             is_integer && word.length > 1 ? "expected an integer of 64 bits" : "expected a value");
        if (memchr(word.bytes, '(', word.length))
            error_hint(self->writer.err, "write an ObjectId as {$oid: \"...\"}, and a date as "
                                         "{$date: \"2020-01-02T03:04:05Z\"}");
        return false;
    }
    self->at = text_end(word);
    return true;
}

static bool read_element(Parser *self, Text key);

/* object: "{" (key value ",")* "}"    array: "[" (value ",")* "]"    The last comma is optional. */
static bool read_members(Parser *self) {
    char closer = *self->at == '{' ? '}' : ']';
    if (++self->depth > NESTING_MAX)
        return fail(self, "it is nested more than 200 deep");
    self->at++;
    Arena *arena = &self->writer.arena;
    size_t start = bson_begin_document(self->writer.out);
    Map seen = {0};
    while (!accept(self, closer)) {
        const char *member = self->at;
        Text key = closer == ']' ? text_of(arena_printf(arena, "%zu", seen.count)) : (Text){0};
        if (closer == '}' && !read_key(self, &key))
            return false;
        if (map_get(&seen, key)) { /* The connector would drop the first without a word. */
            self->at = member;
            return fail(self, "a key is repeated");
        }
        map_put(&seen, key, self, arena);
        if (!read_element(self, key))
            return false;
        if (!accept(self, ',') && peek(self) != closer)
            return fail(self,
                        closer == '}' ? "expected \",\" or \"}\"" : "expected \",\" or \"]\"");
    }
    bson_end_document(self->writer.out, start);
    self->depth--;
    return true;
}

/* Milliseconds, or ISO 8601 text that is in UTC unless it has an offset. */
static bool add_date(Parser *self, Text key, const BsonElement *given) {
    Value date = bson_element_value(given, &self->writer.arena);
    bool ok = date.type == TYPE_CHARARRAY ? iso8601_parse(value_text(date), ZONE_UTC, &date)
                                          : type_is_integer(date.type);
    return ok && bson_write_element(&self->writer, key, value_datetime(date.integer, ZONE_UTC),
                                    &bson_shapeless);
}

/* The remaining types are written as in extended JSON, which libbson reads. */
static bool add_extended(Parser *self, Text key, Text wrapper) {
    Buffer json = {0};
    buffer_add(&json, "{\"\": ");
    bson_add_legacy_json(&json, &(BsonElement){BSON_TYPE_DOCUMENT, .value = wrapper},
                         &self->writer.arena);
    buffer_add(&json, "}");
    bson_t *parsed = bson_new_from_json((const uint8_t *)buffer_string(&json), -1, NULL);
    BsonElement element;
    bool ok = parsed && bson_find((Text){(const char *)bson_get_data(parsed), parsed->len},
                                  text_of(""), &element);
    if (ok)
        bson_add_element(self->writer.out, &(BsonElement){element.type, key, element.value});
    bson_destroy(parsed);
    buffer_free(&json);
    return ok;
}

/* Whether an object stands for a value of another type. Beside another operator, "$regex" is one.
 */
static bool is_wrapper(Text object) {
    static const char *const keys[] = {
        "$date",   "$oid",    "$numberInt", "$numberLong", "$numberDouble", "$numberDecimal",
        "$binary", "$uuid",   "$timestamp", "$minKey",     "$maxKey",       "$regularExpression",
        "$code",   "$symbol", "$undefined"};
    BsonElement member;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (bson_find(object, text_of(keys[i]), &member))
            return true;
    for (BsonWalk walk = bson_walk(object); bson_next(&walk, &member);)
        if (member.type != BSON_TYPE_UTF8 ||
            !(text_is(member.key, "$regex") || text_is(member.key, "$options")))
            return false;
    return bson_find(object, text_of("$regex"), &member);
}

static bool read_object(Parser *self, Text key) {
    Buffer *out = self->writer.out;
    const char *source = self->at;
    size_t element_start = out->length;
    bson_add_key(out, BSON_TYPE_DOCUMENT, key);
    size_t start = out->length;
    if (!read_members(self))
        return false;
    Text object = text_from(buffer_text(out), start);
    if (!is_wrapper(object))
        return true;
    object.bytes = arena_copy(&self->writer.arena, object.bytes, object.length);
    out->length = element_start;
    BsonElement first = {0}, second;
    BsonWalk walk = bson_walk(object);
    bool is_date = bson_next(&walk, &first) && text_is(first.key, "$date");
    if (is_date ? !bson_next(&walk, &second) && add_date(self, key, &first)
                : add_extended(self, key, object))
        return true;
    self->at = source;
    return fail(self, arena_printf(&self->writer.arena, "%.*s is not valid", TEXT_ARGS(first.key)));
}

/* value: object | array | string | word */
static bool read_element(Parser *self, Text key) {
    char first = peek(self);
    if (first == '{')
        return read_object(self, key);
    if (first == '[') {
        bson_add_key(self->writer.out, BSON_TYPE_ARRAY, key);
        return read_members(self);
    }
    Text string = {0};
    Value word = {0};
    return (is_quote(first) ? read_string(self, &string) : read_word(self, &word)) &&
           bson_write_element(&self->writer, key, is_quote(first) ? value_chararray(string) : word,
                              &bson_shapeless);
}

static bool parse(const char **json, bool must_end, const char *name, Arena *arena, Text *document,
                  Error *err) {
    Buffer out = {0};
    Parser self = {*json, name, .writer = {&out, err}};
    bool ok = (peek(&self) == '{' || fail(&self, "expected \"{\"")) && read_members(&self) &&
              (!peek(&self) || !must_end || fail(&self, "expected the end"));
    if (ok)
        *document = (Text){arena_copy(arena, out.bytes, out.length), out.length};
    *json = self.at;
    arena_free(&self.writer.arena);
    buffer_free(&out);
    return ok;
}

bool bson_parse_legacy_json(const char *json, const char *name, Arena *arena, Text *document,
                            Error *err) {
    return parse(&json, true, name, arena, document, err);
}

bool bson_parse_legacy_prefix(const char **json, const char *name, Arena *arena, Text *document,
                              Error *err) {
    return parse(json, false, name, arena, document, err);
}
