#include "io/format/json/json_extended.h"

#include "base/base64.h"
#include "data/iso8601.h"
#include "data/json_string.h"
#include "data/number.h"

#include <inttypes.h>

/* Only a date from 1970 up to this, the start of the year 10000, may be written as text. */
#define TEXT_DATES_END INT64_C(253402300800000)

typedef struct Writer {
    Buffer *out;
    JsonStyle style;
    int scope_depth;
    bool is_intact;
} Writer;

static void add_document(Writer *writer, Text document, bool is_array);

static inline void add_string(Writer *writer, Text text) {
    writer->is_intact &= json_add_string(writer->out, text);
}

static void add_between(Writer *writer, const char *before, Text text, const char *after) {
    buffer_add(writer->out, before);
    add_string(writer, text);
    buffer_add(writer->out, after);
}

static inline void add_integer(Buffer *out, int64_t number, const char *opening, bool is_wrapped) {
    if (is_wrapped)
        buffer_add(out, opening);
    number_add_integer(out, number);
    if (is_wrapped)
        buffer_add(out, "\"}");
}

static void add_double(Writer *writer, double number) {
    bool is_wrapped = writer->style == JSON_CANONICAL || !isfinite(number);
    if (is_wrapped)
        buffer_add(writer->out, "{\"$numberDouble\":\"");
    number_add_double(writer->out, number);
    if (is_wrapped)
        buffer_add(writer->out, "\"}");
}

static void add_date(Writer *writer, int64_t instant) {
    Buffer *out = writer->out;
    if (writer->style == JSON_CANONICAL || instant < 0 || instant >= TEXT_DATES_END) {
        add_integer(out, instant, "{\"$date\":{\"$numberLong\":\"", true);
        buffer_add_char(out, '}');
        return;
    }
    buffer_add(out, "{\"$date\":\"");
    iso8601_add(out, value_datetime(instant, ZONE_UTC));
    buffer_add(out, "\"}");
}

static void add_object_id(Buffer *out, const char *bytes) {
    const size_t digits = 2 * (size_t)BSON_OID_SIZE;
    bson_oid_t id;
    memcpy(id.bytes, bytes, BSON_OID_SIZE);
    buffer_add(out, "{\"$oid\":\"");
    bson_oid_to_string(&id, buffer_reserve(out, digits + 1));
    out->length += digits;
    buffer_add(out, "\"}");
}

static void add_decimal(Writer *writer, const char *bytes) {
    bson_decimal128_t decimal = {.low = load_u64(bytes), .high = load_u64(bytes + 8)};
    char text[BSON_DECIMAL128_STRING];
    bson_decimal128_to_string(&decimal, text);
    add_between(writer, "{\"$numberDecimal\":", text_of(text), "}");
}

static void add_binary(Buffer *out, Text value) {
    Text subtype = {value.bytes + 4, 1}, bytes = text_from(value, 5);
    if (subtype.bytes[0] == BSON_SUBTYPE_BINARY_DEPRECATED && bytes.length >= 4 &&
        load_u32(bytes.bytes) == bytes.length - 4)
        bytes = text_from(bytes, 4); /* This subtype repeats its size. */
    buffer_add(out, "{\"$binary\":{\"base64\":\"");
    base64_encode(out, bytes);
    buffer_add(out, "\",\"subType\":\"");
    buffer_add_hex(out, subtype);
    buffer_add(out, "\"}}");
}

/* bson_is_sound does not look inside this. */
static void add_code_with_scope(Writer *writer, Text value) {
    Text rest = text_from(value, 4);
    size_t code_size = bson_string_size(rest);
    Text scope = text_from(rest, size_min(code_size, rest.length));
    if (!scope.length || bson_document_size(scope) != scope.length || !bson_is_sound(scope) ||
        writer->scope_depth == JSON_DEPTH_MAX) {
        buffer_add(writer->out, "{\"$code\":\"\\uFFFD\"}");
        writer->is_intact = false;
        return;
    }
    add_between(writer, "{\"$code\":", bson_string((Text){rest.bytes, code_size}), ",\"$scope\":");
    writer->scope_depth++;
    add_document(writer, scope, false);
    writer->scope_depth--;
    buffer_add_char(writer->out, '}');
}

static void add_rare_value(Writer *writer, uint8_t type, Text value) {
    Buffer *out = writer->out;
    switch (type) {
    case BSON_TYPE_DECIMAL128:
        add_decimal(writer, value.bytes);
        break;
    case BSON_TYPE_BINARY:
        add_binary(out, value);
        break;
    case BSON_TYPE_TIMESTAMP:
        buffer_printf(out, "{\"$timestamp\":{\"t\":%" PRIu32 ",\"i\":%" PRIu32 "}}",
                      load_u32(value.bytes + 4), load_u32(value.bytes));
        break;
    case BSON_TYPE_REGEX:
        add_between(writer, "{\"$regularExpression\":{\"pattern\":", text_of(value.bytes), ",");
        add_between(writer, "\"options\":", text_of(value.bytes + strlen(value.bytes) + 1), "}}");
        break;
    case BSON_TYPE_CODE:
        add_between(writer, "{\"$code\":", bson_string(value), "}");
        break;
    case BSON_TYPE_CODEWSCOPE:
        add_code_with_scope(writer, value);
        break;
    case BSON_TYPE_SYMBOL:
        add_between(writer, "{\"$symbol\":", bson_string(value), "}");
        break;
    case BSON_TYPE_DBPOINTER:
        value.length -= BSON_OID_SIZE;
        add_between(writer, "{\"$dbPointer\":{\"$ref\":", bson_string(value), ",\"$id\":");
        add_object_id(out, text_end(value));
        buffer_add(out, "}}");
        break;
    case BSON_TYPE_MINKEY:
        buffer_add(out, "{\"$minKey\":1}");
        break;
    case BSON_TYPE_MAXKEY:
        buffer_add(out, "{\"$maxKey\":1}");
        break;
    case BSON_TYPE_UNDEFINED:
        buffer_add(out, "{\"$undefined\":true}");
        break;
    default:
        buffer_add(out, "null");
    }
}

static inline void add_value(Writer *writer, uint8_t type, Text value) {
    Buffer *out = writer->out;
    bool is_canonical = writer->style == JSON_CANONICAL;
    switch (type) {
    case BSON_TYPE_UTF8:
        add_string(writer, bson_string(value));
        break;
    case BSON_TYPE_INT32:
        add_integer(out, (int32_t)load_u32(value.bytes), "{\"$numberInt\":\"", is_canonical);
        break;
    case BSON_TYPE_INT64: {
        int64_t number = (int64_t)load_u64(value.bytes);
        add_integer(out, number, "{\"$numberLong\":\"",
                    is_canonical || (writer->style == JSON_EXACT && number == (int32_t)number));
        break;
    }
    case BSON_TYPE_DOUBLE:
        add_double(writer, (Value){.integer = (int64_t)load_u64(value.bytes)}.real);
        break;
    case BSON_TYPE_BOOL:
        buffer_add(out, value.bytes[0] ? "true" : "false");
        break;
    case BSON_TYPE_DATE_TIME:
        add_date(writer, (int64_t)load_u64(value.bytes));
        break;
    case BSON_TYPE_OID:
        add_object_id(out, value.bytes);
        break;
    case BSON_TYPE_DOCUMENT:
    case BSON_TYPE_ARRAY:
        add_document(writer, value, type == BSON_TYPE_ARRAY);
        break;
    default:
        add_rare_value(writer, type, value);
    }
}

static void add_document(Writer *writer, Text document, bool is_array) {
    Buffer *out = writer->out;
    buffer_add_char(out, is_array ? '[' : '{');
    BsonElement element;
    for (BsonWalk walk = bson_walk(document); bson_next(&walk, &element);) {
        if (!is_array) {
            add_string(writer, element.key);
            buffer_add_char(out, ':');
        }
        add_value(writer, element.type, element.value);
        buffer_add_char(out, ',');
    }
    out->length -= out->bytes[out->length - 1] == ',';
    buffer_add_char(out, is_array ? ']' : '}');
}

bool json_from_bson(Buffer *out, Text document, JsonStyle style) {
    Writer writer = {.out = out, .style = style, .is_intact = true};
    add_document(&writer, document, false);
    return writer.is_intact;
}
