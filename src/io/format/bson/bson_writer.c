#include "io/format/bson/bson_writer.h"

#include "io/format/bson/bson_convert.h"

/* A server refuses a deeper document. Each level takes at least a type, a key's end and a frame. */
enum { DEPTH_MAX = 180 };

const BsonShape bson_shapeless;

BsonShape *bson_shapes_of(const Schema *schema, const char *unwrapped, Arena *arena) {
    BsonShape *shapes = ARENA_ARRAY(arena, BsonShape, schema->count);
    size_t unnamed[TYPE_COUNT] = {0};
    for (size_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        Type kind = type_is_nested(field->type) ? field->type : TYPE_NULL;
        const char *name =
            field->name
                ? field->name
                : arena_printf(arena, "%s_%zu", kind ? type_name(kind) : "val", unnamed[kind]++);
        shapes[i].key = bson_key_of_name(name);
        shapes[i].mark = field->tuple_name;
        if (field->inner) {
            shapes[i].members = bson_shapes_of(field->inner, unwrapped, arena);
            shapes[i].member_count = field->inner->count;
            const char *only = field->inner->count == 1 ? field->inner->fields->name : NULL;
            shapes[i].is_unwrapped = field->tuple_name == bson_element_mark ||
                                     (only && unwrapped && strcmp(only, unwrapped) == 0);
        }
    }
    return shapes;
}

/* Each of the `add_` functions that returns a bson_type_t appends a value and returns the type that
 * it wrote it as. BSON_TYPE_EOD is failure. */

static bson_type_t add_string(Buffer *out, Text text, bson_type_t type) {
    bson_add_u32(out, text.length + 1);
    bson_add_cstring(out, text);
    return type;
}

static bson_type_t add_binary(Buffer *out, Text bytes, uint8_t subtype) {
    bson_add_u32(out, bytes.length);
    buffer_add_char(out, (char)subtype);
    buffer_add_text(out, bytes);
    return BSON_TYPE_BINARY;
}

/* Digits and letters come at random, so this has no branch on them. */
bool bson_read_hex(Text text, char *bytes, size_t size) {
    bool is_hex = true;
    const char *at = text.bytes;
    for (size_t i = 0; i < size; i++) {
        if (at < text_end(text) && *at == '-' && size == BSON_UUID_SIZE)
            at++;
        if (text_end(text) - at < 2)
            return false;
        unsigned byte = 0;
        for (int half = 0; half < 2; half++) {
            unsigned digit = (unsigned char)*at++;
            is_hex &= (digit - '0' < 10) | ((digit | 0x20) - 'a' < 6);
            byte = byte << 4 | ((digit & 0x0F) + 9 * (digit >> 6));
        }
        bytes[i] = (char)byte;
    }
    return is_hex && at == text_end(text);
}

/* From "/pattern/flags". */
static bson_type_t add_regex(Buffer *out, Text text) {
    const char *slash = memrchr(text.bytes, '/', text.length);
    if (!slash || slash == text.bytes || memchr(text.bytes, 0, text.length))
        return add_string(out, text, BSON_TYPE_UTF8);
    bson_add_cstring(out, text_between(text.bytes + 1, slash));
    bson_add_cstring(out, text_between(slash + 1, text_end(text)));
    return BSON_TYPE_REGEX;
}

static bson_type_t add_chararray(Buffer *out, Value value) {
    Text text = value_text(value);
    char bytes[BSON_UUID_SIZE];
    switch (value.bson_type) {
    case BSON_TYPE_OID:
        if (!bson_read_hex(text, bytes, BSON_OID_SIZE))
            break;
        buffer_add_bytes(out, bytes, BSON_OID_SIZE);
        return BSON_TYPE_OID;
    case BSON_TYPE_BINARY:
        if (!bson_read_hex(text, bytes, BSON_UUID_SIZE))
            break;
        if (value.bson_subtype == BSON_SUBTYPE_UUID_DEPRECATED)
            bson_swap_legacy_uuid(bytes);
        return add_binary(out, (Text){bytes, BSON_UUID_SIZE}, value.bson_subtype);
    case BSON_TYPE_REGEX:
        return add_regex(out, text);
    case BSON_TYPE_CODE:
    case BSON_TYPE_SYMBOL:
        return add_string(out, text, value.bson_type);
    case BSON_TYPE_MINKEY:
    case BSON_TYPE_MAXKEY:
        return value.bson_type;
    default:
        break;
    }
    return add_string(out, text, BSON_TYPE_UTF8);
}

static bson_type_t add_bytearray(Buffer *out, Value value) {
    Text bytes = value_text(value);
    if (value.bson_type == BSON_TYPE_DBPOINTER || value.bson_type == BSON_TYPE_CODEWSCOPE) {
        buffer_add_text(out, bytes);
        return value.bson_type;
    }
    if (value.bson_type != BSON_TYPE_BINARY && utf8_is_valid(bytes))
        return add_string(out, bytes, BSON_TYPE_UTF8);
    return add_binary(out, bytes, value.bson_subtype);
}

static bson_type_t add_decimal(BsonWriter *writer, Text text) {
    bson_decimal128_t decimal;
    if (!bson_decimal128_from_string(arena_string(&writer->arena, text), &decimal))
        return error_set(writer->err, ERROR_DATA, NO_SPAN,
                         "%.*s%s does not fit a Decimal128, which holds 34 digits",
                         (int)size_min(text.length, 60), text.bytes, text.length > 60 ? "..." : "");
    buffer_add_bytes(writer->out, (uint64_t[]){decimal.low, decimal.high}, 16);
    return BSON_TYPE_DECIMAL128;
}

static bson_type_t add_real(BsonWriter *writer, Value value) {
    if (value.bson_type == BSON_TYPE_DECIMAL128 && !isfinite(value.real))
        return add_decimal(writer, text_of(isnan(value.real) ? "NaN"
                                           : value.real < 0  ? "-Inf"
                                                             : "Inf"));
    buffer_add_bytes(writer->out, &value.real, 8);
    return BSON_TYPE_DOUBLE;
}

static bson_type_t add_nested(BsonWriter *writer, Value value, const BsonShape *shape);

static bson_type_t add_value(BsonWriter *writer, Value value, const BsonShape *shape) {
    Buffer *out = writer->out;
    switch ((Type)value.type) {
    case TYPE_NULL:
        return value.bson_type == BSON_TYPE_UNDEFINED ? BSON_TYPE_UNDEFINED : BSON_TYPE_NULL;
    case TYPE_BOOLEAN:
        buffer_add_char(out, (char)(value.integer != 0));
        return BSON_TYPE_BOOL;
    case TYPE_INT:
        bson_add_u32(out, (uint32_t)value.integer);
        return BSON_TYPE_INT32;
    case TYPE_LONG:
        buffer_add_bytes(out, &value.integer, 8);
        return value.bson_type == BSON_TYPE_DATE_TIME || value.bson_type == BSON_TYPE_TIMESTAMP
                   ? value.bson_type
                   : BSON_TYPE_INT64;
    case TYPE_DATETIME:
        buffer_add_bytes(out, &value.integer, 8);
        return BSON_TYPE_DATE_TIME;
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return add_real(writer, value);
    case TYPE_BIGINTEGER:
    case TYPE_BIGDECIMAL:
        return add_decimal(writer, value_text(value));
    case TYPE_CHARARRAY:
        return add_chararray(out, value);
    case TYPE_BYTEARRAY:
        return shape->mark == bson_column_mark
                   ? add_binary(out, value_text(value), BSON_SUBTYPE_BINARY)
                   : add_bytearray(out, value);
    default:
        return add_nested(writer, value, shape);
    }
}

void bson_add_key(Buffer *out, uint8_t type, Text key) {
    buffer_add_char(out, (char)type);
    bson_add_cstring(out, key);
}

void bson_add_element(Buffer *out, const BsonElement *element) {
    bson_add_key(out, element->type, element->key);
    buffer_add_text(out, element->value);
}

void bson_add_new_id(Buffer *out) {
    bson_oid_t id;
    bson_oid_init(&id, NULL);
    bson_add_key(out, BSON_TYPE_OID, text_of("_id"));
    buffer_add_bytes(out, id.bytes, sizeof id.bytes);
}

bool bson_check_key(Text key, Error *err) {
    return !key.length || !memchr(key.bytes, 0, key.length) ||
           error_set(err, ERROR_DATA, NO_SPAN,
                     "a map's key holds a NUL character, which BSON cannot store");
}

bool bson_write_element(BsonWriter *writer, Text key, Value value, const BsonShape *shape) {
    size_t start = writer->out->length;
    bson_add_key(writer->out, BSON_TYPE_EOD, key);
    bson_type_t type = add_value(writer, value, shape);
    writer->out->bytes[start] = (char)type;
    return type != BSON_TYPE_EOD;
}

size_t bson_begin_document(Buffer *out) {
    bson_add_u32(out, 0);
    return out->length - 4;
}

size_t bson_begin_nested(Buffer *out, uint8_t type, Text key) {
    bson_add_key(out, type, key);
    return bson_begin_document(out);
}

void bson_end_document(Buffer *out, size_t start) {
    buffer_add_char(out, '\0');
    store_u32(out->bytes + start, (uint32_t)(out->length - start));
}

bool bson_write_entries(BsonWriter *writer, Value map, const BsonShape *shape) {
    if (map.is_encoded) {
        buffer_add_bytes(writer->out, map.bytes + 4, map.length - BSON_EMPTY_SIZE);
        return true;
    }
    Items entries = value_items(map, &writer->arena);
    for (size_t i = 0; i < entries.count; i += 2) {
        Text key = value_text(entries.at[i]);
        if (!bson_check_key(key, writer->err) ||
            !bson_write_element(writer, key, entries.at[i + 1], bson_shape_member(shape, 0)))
            return false;
    }
    return true;
}

/* A tuple's fields by name if it has a schema. Otherwise, and for a bag, an array's elements. */
static bool write_items(BsonWriter *writer, Value value, const BsonShape *shape) {
    bool has_names = value.type == TYPE_TUPLE && shape->members;
    bool unwraps = value.type == TYPE_BAG && !shape->members &&
                   (writer->unwraps_elements || value.bson_type == BSON_TYPE_ARRAY);
    Items items = value_items(value, &writer->arena);
    for (size_t i = 0; i < items.count; i++) {
        Items fields = unwraps ? value_items(items.at[i], &writer->arena) : (Items){0};
        const BsonShape *member = value.type == TYPE_BAG ? shape : bson_shape_member(shape, i);
        char digits[16];
        const char *index;
        size_t length = bson_uint32_to_string((uint32_t)i, &index, digits, sizeof digits);
        Text key = has_names && member != &bson_shapeless ? member->key : (Text){index, length};
        if (!bson_write_element(writer, key, fields.count == 1 ? fields.at[0] : items.at[i],
                                member))
            return false;
    }
    return true;
}

/* Adds nothing, and gives false, for a tuple that does not spell one. */
static bool add_object_id(BsonWriter *writer, Value tuple) {
    char bytes[BSON_OID_SIZE];
    bool has_digits = false, has_number = false;
    Items fields = value_items(tuple, &writer->arena);
    for (const Value *field = fields.at; field < fields.at + fields.count; field++) {
        has_digits |=
            field->type == TYPE_CHARARRAY && bson_read_hex(value_text(*field), bytes, sizeof bytes);
        has_number |= field->type == TYPE_INT && field->integer == BSON_OBJECT_ID_NUMBER;
    }
    if (has_digits && has_number)
        buffer_add_bytes(writer->out, bytes, sizeof bytes);
    return has_digits && has_number;
}

static bson_type_t add_nested(BsonWriter *writer, Value value, const BsonShape *shape) {
    if (shape->mark == bson_object_id_mark && add_object_id(writer, value))
        return BSON_TYPE_OID;
    bool is_wrapper = shape->member_count == 1 && bson_unwrapped(&value) != &value;
    if (value.type == TYPE_TUPLE && (shape->is_unwrapped || is_wrapper))
        return add_value(writer, tuple_field(value, 0, &writer->arena), shape->members);
    bool is_array = value.type == TYPE_BAG || (value.type == TYPE_TUPLE && !shape->members);
    if (is_array && value.is_encoded) {
        buffer_add_text(writer->out, value_text(value));
        return BSON_TYPE_ARRAY;
    }
    size_t start = bson_begin_document(writer->out);
    bool ok = value.type == TYPE_MAP ? bson_write_entries(writer, value, shape)
                                     : write_items(writer, value, shape);
    bson_end_document(writer->out, start);
    return !ok ? BSON_TYPE_EOD : is_array ? BSON_TYPE_ARRAY : BSON_TYPE_DOCUMENT;
}

bool bson_check_limits(Text document, Error *err) {
    if (document.length > BSON_DOCUMENT_MAX)
        return error_set(err, ERROR_DATA, NO_SPAN,
                         "a row takes %zu bytes as a document, over MongoDB's limit of 16 MB",
                         document.length);
    return !bson_is_deeper_than(document, DEPTH_MAX) ||
           error_set(err, ERROR_DATA, NO_SPAN,
                     "a row is nested more than the %d levels that MongoDB stores", DEPTH_MAX);
}

static bool is_reference_key(Text key) {
    return text_is(key, "$ref") || text_is(key, "$id") || text_is(key, "$db");
}

Text bson_first_operator(Text document) {
    BsonElement element;
    for (BsonWalk walk = bson_walk(document); bson_next(&walk, &element);)
        if (text_starts_with(element.key, "$") && !is_reference_key(element.key))
            return element.key;
    return (Text){0};
}
