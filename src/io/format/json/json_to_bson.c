#include "io/format/json/json_extended.h"

#include "base/base64.h"
#include "data/iso8601.h"
#include "data/json_numbers.h"
#include "data/number.h"
#include "io/format/bson/bson_writer.h"

/* More than an element can take beyond its text, with what a copy by lanes writes past its end. */
enum { ELEMENT_SLACK = 64 };

/* Each `add_` function appends a value, and returns its type. BSON_TYPE_EOD is failure. */
typedef struct Parser {
    Buffer *out;
    const char *end; /* Of the text. */
    Arena scratch;
    int depth;
    const char *problem;
} Parser;

/* An object that stands for one value has a key, and perhaps a second one in either order. */
typedef struct Wrapper {
    const char *key;
    bson_type_t (*add)(Parser *parser, Json value, Json second);
    const char *second_key;
} Wrapper;

static const char *read_document(Parser *parser, const char *at, const Picks *wanted);

static void set_length(Buffer *out, size_t start) {
    store_u32(out->bytes + start, (uint32_t)(out->length - start));
}

/* Empty unless it is a string. */
static Text string_of(Parser *parser, Json value) {
    return value.kind == JSON_STRING ? json_text(value, &parser->scratch) : text_of("");
}

static bool add_cstring(Parser *parser, Json string) {
    Text text = string_of(parser, string);
    bson_add_cstring(parser->out, text);
    return string.kind == JSON_STRING &&
           !(string.has_escapes && memchr(text.bytes, 0, text.length));
}

static bson_type_t add_string(Parser *parser, Json string, bson_type_t type) {
    Text text = string_of(parser, string);
    bson_add_u32(parser->out, text.length + 1);
    bson_add_cstring(parser->out, text);
    return string.kind == JSON_STRING ? type : BSON_TYPE_EOD;
}

static bson_type_t add_double(Parser *parser, Json value, Json second) {
    double number;
    if (!number_parse_double(value.text, &number))
        return BSON_TYPE_EOD;
    buffer_add_bytes(parser->out, &number, 8);
    return BSON_TYPE_DOUBLE;
}

static bson_type_t add_int32(Parser *parser, Json value, Json second) {
    int64_t number;
    if (!number_parse_integer(value.text, &number) || number != (int32_t)number)
        return BSON_TYPE_EOD;
    bson_add_u32(parser->out, (uint32_t)number);
    return BSON_TYPE_INT32;
}

static bson_type_t add_int64(Parser *parser, Json value, Json second) {
    int64_t number;
    if (!number_parse_integer(value.text, &number))
        return BSON_TYPE_EOD;
    buffer_add_bytes(parser->out, &number, 8);
    return BSON_TYPE_INT64;
}

/* As the narrowest type that holds it. */
static bson_type_t add_number(Parser *parser, Json value) {
    int64_t number;
    if (!number_parse_integer(value.text, &number))
        return add_double(parser, value, value);
    bool is_narrow = number == (int32_t)number;
    store_u64(buffer_reserve(parser->out, 8), (uint64_t)number);
    parser->out->length += is_narrow ? 4 : 8;
    return is_narrow ? BSON_TYPE_INT32 : BSON_TYPE_INT64;
}

static bson_type_t add_decimal(Parser *parser, Json value, Json second) {
    bson_decimal128_t decimal;
    if (!bson_decimal128_from_string(arena_string(&parser->scratch, value.text), &decimal))
        return BSON_TYPE_EOD;
    buffer_add_bytes(parser->out, (uint64_t[]){decimal.low, decimal.high}, 16);
    return BSON_TYPE_DECIMAL128;
}

static bool add_hex(Buffer *out, Text text, size_t size) {
    char *bytes = buffer_reserve(out, size);
    out->length += size;
    return bson_read_hex(text, bytes, size);
}

static bson_type_t add_object_id(Parser *parser, Json value, Json second) {
    return add_hex(parser->out, string_of(parser, value), BSON_OID_SIZE) ? BSON_TYPE_OID
                                                                         : BSON_TYPE_EOD;
}

static bson_type_t add_uuid(Parser *parser, Json value, Json second) {
    bson_add_u32(parser->out, BSON_UUID_SIZE);
    buffer_add_char(parser->out, BSON_SUBTYPE_UUID);
    return add_hex(parser->out, string_of(parser, value), BSON_UUID_SIZE) ? BSON_TYPE_BINARY
                                                                          : BSON_TYPE_EOD;
}

static bson_type_t add_date(Parser *parser, Json value, Json second) {
    Value date;
    if (value.kind == JSON_OBJECT)
        value = json_member(value, "$numberLong");
    else if (value.kind == JSON_STRING && iso8601_parse(string_of(parser, value), ZONE_UTC, &date))
        return buffer_add_bytes(parser->out, &date.integer, 8), BSON_TYPE_DATE_TIME;
    return add_int64(parser, value, second) ? BSON_TYPE_DATE_TIME : BSON_TYPE_EOD;
}

static bson_type_t add_binary(Parser *parser, Json value, Json subtype) {
    if (value.kind == JSON_OBJECT) {
        subtype = json_member(value, "subType");
        value = json_member(value, "base64");
    }
    Text base64 = string_of(parser, value), digits = string_of(parser, subtype);
    if (value.kind != JSON_STRING || base64.length % 4 || digits.length < 1 || digits.length > 2)
        return BSON_TYPE_EOD;
    int high = digits.length == 2 ? hex_digit(digits.bytes[0]) : 0;
    int low = hex_digit(text_end(digits)[-1]);
    size_t size =
        base64.length / 4 * 3 - text_ends_with(base64, "=") - text_ends_with(base64, "==");
    bool repeats_size = high == 0 && low == BSON_SUBTYPE_BINARY_DEPRECATED;
    Buffer *out = parser->out;
    bson_add_u32(out, size + (repeats_size ? 4 : 0));
    buffer_add_char(out, (char)(high * 16 + low));
    if (repeats_size)
        bson_add_u32(out, size);
    return (high | low) >= 0 && base64_decode(out, base64) ? BSON_TYPE_BINARY : BSON_TYPE_EOD;
}

static bson_type_t add_legacy_regex(Parser *parser, Json pattern, Json options) {
    return add_cstring(parser, pattern) && add_cstring(parser, options) ? BSON_TYPE_REGEX
                                                                        : BSON_TYPE_EOD;
}

static bson_type_t add_regex(Parser *parser, Json value, Json second) {
    return add_legacy_regex(parser, json_member(value, "pattern"), json_member(value, "options"));
}

static bool add_unsigned(Parser *parser, Json value) {
    int64_t number;
    if (!number_parse_integer(value.text, &number) || number != (uint32_t)number)
        return false;
    bson_add_u32(parser->out, (size_t)number);
    return true;
}

static bson_type_t add_timestamp(Parser *parser, Json value, Json second) {
    bool ok = add_unsigned(parser, json_member(value, "i")) &&
              add_unsigned(parser, json_member(value, "t"));
    return ok ? BSON_TYPE_TIMESTAMP : BSON_TYPE_EOD;
}

static bson_type_t add_code(Parser *parser, Json code, Json scope) {
    if (scope.kind == JSON_NULL)
        return add_string(parser, code, BSON_TYPE_CODE);
    size_t start = parser->out->length;
    bson_add_u32(parser->out, 0);
    if (!add_string(parser, code, BSON_TYPE_CODE) || scope.kind != JSON_OBJECT ||
        !read_document(parser, scope.text.bytes, NULL))
        return BSON_TYPE_EOD;
    set_length(parser->out, start);
    return BSON_TYPE_CODEWSCOPE;
}

static bson_type_t add_symbol(Parser *parser, Json value, Json second) {
    return add_string(parser, value, BSON_TYPE_SYMBOL);
}

static bson_type_t add_pointer(Parser *parser, Json value, Json second) {
    bool ok = add_string(parser, json_member(value, "$ref"), BSON_TYPE_UTF8) &&
              add_object_id(parser, json_member(json_member(value, "$id"), "$oid"), second);
    return ok ? BSON_TYPE_DBPOINTER : BSON_TYPE_EOD;
}

static bson_type_t add_min_key(Parser *parser, Json value, Json second) {
    return text_is(value.text, "1") ? BSON_TYPE_MINKEY : BSON_TYPE_EOD;
}

static bson_type_t add_max_key(Parser *parser, Json value, Json second) {
    return text_is(value.text, "1") ? BSON_TYPE_MAXKEY : BSON_TYPE_EOD;
}

static bson_type_t add_undefined(Parser *parser, Json value, Json second) {
    return text_is(value.text, "true") ? BSON_TYPE_UNDEFINED : BSON_TYPE_EOD;
}

/* The commonest come first. */
static const Wrapper wrappers[] = {
    {"$oid", add_object_id},
    {"$date", add_date},
    {"$numberInt", add_int32},
    {"$numberLong", add_int64},
    {"$numberDouble", add_double},
    {"$numberDecimal", add_decimal},
    {"$binary", add_binary, "$type"},
    {"$uuid", add_uuid},
    {"$timestamp", add_timestamp},
    {"$regularExpression", add_regex},
    {"$regex", add_legacy_regex, "$options"},
    {"$code", add_code, "$scope"},
    {"$symbol", add_symbol},
    {"$dbPointer", add_pointer},
    {"$minKey", add_min_key},
    {"$maxKey", add_max_key},
    {"$undefined", add_undefined},
};

/* The closing quote of a key that has been read stops the comparison. */
static bool key_is(Json key, const char *name) {
    size_t at = 0;
    while (name[at] && name[at] == key.text.bytes[at])
        at++;
    return !name[at] && at == key.text.length;
}

typedef struct Unwrapped {
    const Wrapper *wrapper;
    Json value, second;
    bool has_other_keys;
    const char *end;
} Unwrapped;

/* False for any other object, such as a DBRef or a stored query with "$regex" or "$type" in it. */
static bool find_wrapper(const char *at, Unwrapped *found) {
    const char *first = json_skip_blanks(at + 1);
    if (first[0] != '"' || first[1] != '$')
        return false;
    Json keys[3] = {0}, values[3] = {0};
    JsonWalk walk = json_walk(at);
    size_t count = 0;
    while (count < COUNT_OF(keys) && json_next(&walk, &keys[count], &values[count]))
        count++;
    for (const Wrapper *wrapper = wrappers; walk.at && wrapper < wrappers + COUNT_OF(wrappers);
         wrapper++) {
        size_t main = count > 1 && !key_is(keys[0], wrapper->key);
        if (!key_is(keys[main], wrapper->key))
            continue;
        bool is_pair =
            count == 2 && wrapper->second_key && key_is(keys[!main], wrapper->second_key);
        *found = (Unwrapped){wrapper, values[main], values[!main], count > 1 && !is_pair, walk.at};
        return wrapper->add != add_legacy_regex || (is_pair && values[main].kind == JSON_STRING);
    }
    return false;
}

static bson_type_t add_unwrapped(Parser *parser, const Unwrapped *found) {
    bson_type_t type = found->has_other_keys
                           ? BSON_TYPE_EOD
                           : found->wrapper->add(parser, found->value, found->second);
    if (type == BSON_TYPE_EOD)
        parser->problem = "a document has an invalid \"$\" value of Extended JSON";
    return type;
}

/* The text of a string that has been read, and a NUL. Gives the end of those. */
static inline char *put_terminated(char *out, Json string) {
    char *end = out + string.text.length;
    if (string.has_escapes) {
        end = json_unescape_to(out, string.text);
    } else {
        size_t copied = 0;
        do
            lanes_copy(out + copied, string.text.bytes + copied);
        while ((copied += sizeof(Lanes)) < string.text.length);
    }
    *end = '\0';
    return end + 1;
}

static const char *read_array(Parser *parser, const char *at, const Pick *element);

/* Any value. Moves `*at` past it. `pick` is NULL if all of it is wanted. */
static bson_type_t add_value(Parser *parser, const char **at, const Pick *pick) {
    Unwrapped found;
    pick = pick && !pick->twin ? pick : NULL;
    if (**at == '{' && find_wrapper(*at, &found)) {
        *at = found.end;
        return add_unwrapped(parser, &found);
    }
    if (**at == '{')
        return (*at = read_document(parser, *at, pick ? pick->members : NULL)) ? BSON_TYPE_DOCUMENT
                                                                               : BSON_TYPE_EOD;
    if (**at == '[') {
        *at = read_array(parser, *at, pick && pick_takes_elements(pick) ? pick->element : NULL);
        return *at ? BSON_TYPE_ARRAY : BSON_TYPE_EOD;
    }
    Json value;
    if (!(*at = json_read(*at, &value, 0)))
        return BSON_TYPE_EOD;
    if (value.kind == JSON_NUMBER)
        return add_number(parser, value);
    if (value.kind == JSON_NULL)
        return BSON_TYPE_NULL;
    buffer_add_char(parser->out, (char)(value.text.bytes[0] == 't'));
    return BSON_TYPE_BOOL;
}

/* Completes the element that starts at the end of the output, and whose key ends at `put`. Strings
 * and plain numbers go straight into the room that begin_element made. */
__attribute__((always_inline)) static inline const char *
end_element(Parser *parser, char *put, const char *at, const Pick *pick) {
    Buffer *out = parser->out;
    size_t start = out->length;
    bson_type_t type = BSON_TYPE_EOD;
    const char *end = NULL;
    Json string;
    Value number;
    if (*at == '"') {
        if (!(end = json_read_string(at, &string)))
            return NULL;
        char *text = put + 4;
        put = put_terminated(text, string);
        store_u32(text - 4, (uint32_t)(put - text));
        type = BSON_TYPE_UTF8;
    } else if (*at <= '9' && (end = json_take_number(at, &number))) {
        store_u64(put, (uint64_t)number.integer);
        bool is_narrow = number.type == TYPE_LONG && number.integer == (int32_t)number.integer;
        put += is_narrow ? 4 : 8;
        type = is_narrow                  ? BSON_TYPE_INT32
               : number.type == TYPE_LONG ? BSON_TYPE_INT64
                                          : BSON_TYPE_DOUBLE;
    }
    out->length = (size_t)(put - out->bytes);
    if (!end) {
        const char *rest = at;
        type = add_value(parser, &rest, pick);
        end = type == BSON_TYPE_EOD ? NULL : rest;
    }
    out->bytes[start] = (char)type;
    return end;
}

/* Gives the place for the key of the element whose text starts at `at`. */
static inline char *begin_element(Parser *parser, const char *at) {
    return buffer_reserve(parser->out, (size_t)(parser->end - at) + ELEMENT_SLACK) + 1;
}

static bool begin_document(Parser *parser) {
    bson_add_u32(parser->out, 0);
    if (++parser->depth > NESTING_MAX)
        parser->problem = "a document is nested more than 200 deep";
    return parser->depth <= NESTING_MAX;
}

static void end_document(Parser *parser, size_t start) {
    buffer_add_char(parser->out, '\0');
    set_length(parser->out, start);
    parser->depth--;
}

static const char *read_array(Parser *parser, const char *at, const Pick *element) {
    size_t start = parser->out->length;
    if (!begin_document(parser))
        return NULL;
    JsonWalk walk = {.at = at + 1, .closer = ']'};
    for (Json key; json_advance(&walk, &key);) {
        char *put = begin_element(parser, walk.at);
        size_t index = walk.count - 1, length = 1;
        for (size_t rest = index; rest >= 10; rest /= 10)
            length++;
        for (size_t i = length; i-- > 0; index /= 10)
            put[i] = (char)('0' + index % 10);
        put[length] = '\0';
        walk.at = end_element(parser, put + length + 1, walk.at, element);
    }
    end_document(parser, start);
    return walk.at;
}

static const char *read_document(Parser *parser, const char *at, const Picks *wanted) {
    size_t start = parser->out->length;
    if (!begin_document(parser))
        return NULL;
    JsonWalk walk = {.at = at + 1, .closer = '}'};
    for (Json key = {0}; json_advance(&walk, &key);) {
        char *put = begin_element(parser, key.text.bytes);
        Text name = text_between(put, put_terminated(put, key) - 1);
        const Pick *pick = wanted ? picks_find(wanted, key.has_escapes ? name : key.text) : NULL;
        if (wanted && !pick && (parser->depth > 1 || !(key_is(key, "id") || key_is(key, "_id")))) {
            walk.at =
                json_read(walk.at, &(Json){0}, parser->depth - (NESTING_MAX - JSON_DEPTH_MAX));
        } else if (key.has_escapes && memchr(name.bytes, 0, name.length)) {
            parser->problem = "a key holds a NUL character, which BSON cannot store";
            return NULL;
        } else {
            walk.at = end_element(parser, put + name.length + 1, walk.at, pick);
        }
    }
    end_document(parser, start);
    return walk.at;
}

const char *json_to_bson(Text text, const Picks *wanted, Buffer *out, const char **problem) {
    Parser parser = {out, text_end(text), .problem = "a document is not a whole JSON object"};
    const char *end = *text.bytes == '{' ? read_document(&parser, text.bytes, wanted) : NULL;
    if (parser.scratch.chunks)
        arena_free(&parser.scratch);
    *problem = parser.problem;
    return end;
}

bool json_unwrap(Json object, Zone zone, Arena *arena, Value *value) {
    Unwrapped found;
    if (!find_wrapper(object.text.bytes, &found))
        return false;
    Buffer bytes = {0};
    Parser parser = {&bytes, text_end(object.text)};
    BsonElement element = {.type = (uint8_t)add_unwrapped(&parser, &found)};
    element.value = (Text){arena_copy(arena, bytes.bytes, bytes.length), bytes.length};
    if (element.type == BSON_TYPE_DATE_TIME)
        *value = value_datetime((int64_t)load_u64(element.value.bytes), zone);
    else if (element.type != BSON_TYPE_EOD)
        *value = bson_element_value(&element, arena);
    buffer_free(&bytes);
    arena_free(&parser.scratch);
    return element.type != BSON_TYPE_EOD;
}
