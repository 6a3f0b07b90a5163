#include "io/format/bson_encoder.h"

#include "io/format/bson_convert.h"

/* A server refuses a deeper document. */
enum { DEPTH_MAX = 180 };

static const char document_column[] = "document";

/* A Field with the keys of its members worked out. */
typedef struct Shape {
    Text key;
    const struct Shape *members; /* Of a tuple or of a bag's tuples; or a map's one value. */
    size_t member_count;
} Shape;

struct BsonEncoder {
    Shape row;        /* Has no members if each row is a map. */
    bool has_schema;  /* Otherwise that map is inside a tuple. */
    size_t id_column; /* SIZE_MAX if there is none. */
};

typedef struct Writer {
    Buffer *out;
    Arena arena;
    int depth;
    Error *err;
} Writer;

static const Shape shapeless;

const Schema *bson_document_schema(Arena *arena) {
    return schema_of(&(Field){.name = document_column, .type = TYPE_MAP}, 1, arena);
}

/* Names an unnamed field as Pig does when it hands a schema to a storer: val_0, val_1, bag_0... */
static Shape *shapes_of(const Schema *schema, Arena *arena) {
    Shape *shapes = ARENA_ARRAY(arena, Shape, schema->count);
    size_t unnamed[TYPE_COUNT] = {0};
    for (size_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        Type kind = type_is_nested(field->type) ? field->type : TYPE_NULL;
        const char *name =
            field->name
                ? field->name
                : arena_printf(arena, "%s_%zu", kind ? type_name(kind) : "val", unnamed[kind]++);
        shapes[i].key = bson_key_of_name(name);
        if (field->inner) {
            shapes[i].members = shapes_of(field->inner, arena);
            shapes[i].member_count = field->inner->count;
        }
    }
    return shapes;
}

/* The name is compared by address, since a field that a script calls "document" is ordinary. */
static bool is_whole_document(const Schema *schema) {
    return schema->count == 1 && schema->fields->name == document_column;
}

const BsonEncoder *bson_encoder_new(const Schema *schema, const char *id_alias, Arena *arena,
                                    Error *err) {
    BsonEncoder *encoder = ARENA_NEW(arena, BsonEncoder);
    *encoder = (BsonEncoder){.has_schema = schema != NULL, .id_column = SIZE_MAX};
    if (!schema || is_whole_document(schema))
        return encoder;

    Shape *members = shapes_of(schema, arena);
    encoder->row = (Shape){.members = members, .member_count = schema->count};
    Map seen = {0};
    for (size_t i = 0; i < schema->count; i++) {
        const char *name = schema->fields[i].name;
        if (id_alias && name && strcmp(name, id_alias) == 0)
            members[i].key = text_of("_id");
        if (text_is(members[i].key, "_id"))
            encoder->id_column = i;
        if (map_get(&seen, members[i].key)) {
            error_set(err, ERROR_SCRIPT, NO_SPAN, "two fields would both be stored as \"%.*s\"",
                      TEXT_ARGS(members[i].key));
            return NULL;
        }
        map_put(&seen, members[i].key, encoder, arena);
    }
    return encoder;
}

static void add_u32(Buffer *out, size_t number) {
    buffer_add_bytes(out, &(uint32_t){(uint32_t)number}, 4);
}

static void add_cstring(Buffer *out, Text text) {
    buffer_add_text(out, text);
    buffer_add_char(out, '\0');
}

/* Each of the `add_` functions that returns a bson_type_t appends a value and returns the type that
 * it wrote it as. BSON_TYPE_EOD is failure. */

static bson_type_t add_string(Buffer *out, Text text, bson_type_t type) {
    add_u32(out, text.length + 1);
    add_cstring(out, text);
    return type;
}

static bson_type_t add_binary(Buffer *out, Text bytes, uint8_t subtype) {
    add_u32(out, bytes.length);
    buffer_add_char(out, (char)subtype);
    buffer_add_text(out, bytes);
    return BSON_TYPE_BINARY;
}

/* Reads exactly `size` bytes from hexadecimal text, which may hold dashes. */
static bool read_hex(Text text, char *bytes, size_t size) {
    size_t count = 0;
    for (size_t i = 0; i + 1 < text.length && count < size; i += 2) {
        i += text.bytes[i] == '-' && i + 2 < text.length;
        int high = hex_digit(text.bytes[i]), low = hex_digit(text.bytes[i + 1]);
        if (high < 0 || low < 0)
            return false;
        bytes[count++] = (char)(high << 4 | low);
    }
    return count == size;
}

/* From "/pattern/flags". */
static bson_type_t add_regex(Buffer *out, Text text) {
    const char *slash = memrchr(text.bytes, '/', text.length);
    if (!slash || slash == text.bytes || memchr(text.bytes, 0, text.length))
        return add_string(out, text, BSON_TYPE_UTF8);
    add_cstring(out, text_between(text.bytes + 1, slash));
    add_cstring(out, text_between(slash + 1, text_end(text)));
    return BSON_TYPE_REGEX;
}

static bson_type_t add_chararray(Buffer *out, Value value) {
    Text text = value_text(value);
    char bytes[BSON_UUID_SIZE];
    switch (value.bson_type) {
    case BSON_TYPE_OID:
        if (!read_hex(text, bytes, BSON_OID_SIZE))
            break;
        buffer_add_bytes(out, bytes, BSON_OID_SIZE);
        return BSON_TYPE_OID;
    case BSON_TYPE_BINARY:
        if (!read_hex(text, bytes, BSON_UUID_SIZE))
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

static bson_type_t add_decimal(Writer *writer, Text text) {
    bson_decimal128_t decimal;
    if (!bson_decimal128_from_string(arena_string(&writer->arena, text), &decimal))
        return error_set(writer->err, ERROR_DATA, NO_SPAN,
                         "%.*s%s does not fit a Decimal128, which holds 34 digits",
                         (int)size_min(text.length, 60), text.bytes, text.length > 60 ? "..." : "");
    buffer_add_bytes(writer->out, (uint64_t[]){decimal.low, decimal.high}, 16);
    return BSON_TYPE_DECIMAL128;
}

static bson_type_t add_real(Writer *writer, Value value) {
    if (value.bson_type == BSON_TYPE_DECIMAL128 && !isfinite(value.real))
        return add_decimal(writer, text_of(isnan(value.real) ? "NaN"
                                           : value.real < 0  ? "-Inf"
                                                             : "Inf"));
    buffer_add_bytes(writer->out, &value.real, 8);
    return BSON_TYPE_DOUBLE;
}

static bson_type_t add_nested(Writer *writer, Value value, const Shape *shape);

static bson_type_t add_value(Writer *writer, Value value, const Shape *shape) {
    Buffer *out = writer->out;
    switch ((Type)value.type) {
    case TYPE_NULL:
        return value.bson_type == BSON_TYPE_UNDEFINED ? BSON_TYPE_UNDEFINED : BSON_TYPE_NULL;
    case TYPE_BOOLEAN:
        buffer_add_char(out, (char)(value.integer != 0));
        return BSON_TYPE_BOOL;
    case TYPE_INT:
        add_u32(out, (uint32_t)value.integer);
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
        return add_bytearray(out, value);
    default:
        return add_nested(writer, value, shape);
    }
}

static bool write_element(Writer *writer, Text key, Value value, const Shape *shape) {
    size_t start = writer->out->length;
    buffer_add_char(writer->out, BSON_TYPE_EOD);
    add_cstring(writer->out, key);
    bson_type_t type = add_value(writer, value, shape);
    writer->out->bytes[start] = (char)type;
    return type != BSON_TYPE_EOD;
}

static size_t begin_document(Buffer *out) {
    add_u32(out, 0);
    return out->length - 4;
}

static void end_document(Buffer *out, size_t start) {
    buffer_add_char(out, '\0');
    store_u32(out->bytes + start, (uint32_t)(out->length - start));
}

static bool write_entries(Writer *writer, Value map, const Shape *shape) {
    if (map.is_encoded) {
        buffer_add_bytes(writer->out, map.bytes + 4, map.length - BSON_EMPTY_SIZE);
        return true;
    }
    Items entries = value_items(map, &writer->arena);
    for (size_t i = 0; i < entries.count; i += 2) {
        Text key = value_text(entries.at[i]);
        if (key.length && memchr(key.bytes, 0, key.length))
            return error_set(writer->err, ERROR_DATA, NO_SPAN,
                             "a map's key holds a NUL character, which BSON cannot store");
        if (!write_element(writer, key, entries.at[i + 1],
                           shape->member_count == 1 ? shape->members : &shapeless))
            return false;
    }
    return true;
}

/* A tuple's fields by name if it has a schema. Otherwise, and for a bag, an array's elements. */
static bool write_items(Writer *writer, Value value, const Shape *shape) {
    bool has_names = value.type == TYPE_TUPLE && shape->members;
    Items items = value_items(value, &writer->arena);
    for (size_t i = 0; i < items.count; i++) {
        const Shape *member = value.type == TYPE_BAG    ? shape
                              : i < shape->member_count ? &shape->members[i]
                                                        : &shapeless;
        char digits[16];
        const char *index;
        size_t length = bson_uint32_to_string((uint32_t)i, &index, digits, sizeof digits);
        Text key = has_names && member != &shapeless ? member->key : (Text){index, length};
        if (!write_element(writer, key, items.at[i], member))
            return false;
    }
    return true;
}

static bson_type_t add_nested(Writer *writer, Value value, const Shape *shape) {
    bool is_array = value.type == TYPE_BAG || (value.type == TYPE_TUPLE && !shape->members);
    if (is_array && value.is_encoded) {
        buffer_add_text(writer->out, value_text(value));
        return BSON_TYPE_ARRAY;
    }
    if (writer->depth == DEPTH_MAX)
        return error_set(writer->err, ERROR_DATA, NO_SPAN,
                         "a row is nested more than the %d levels that MongoDB stores", DEPTH_MAX);
    size_t start = begin_document(writer->out);
    writer->depth++;
    bool ok = value.type == TYPE_MAP ? write_entries(writer, value, shape)
                                     : write_items(writer, value, shape);
    writer->depth--;
    end_document(writer->out, start);
    return !ok ? BSON_TYPE_EOD : is_array ? BSON_TYPE_ARRAY : BSON_TYPE_DOCUMENT;
}

static void write_new_id(Buffer *out) {
    bson_oid_t id;
    bson_oid_init(&id, NULL);
    buffer_add_char(out, BSON_TYPE_OID);
    add_cstring(out, text_of("_id"));
    buffer_add_bytes(out, id.bytes, sizeof id.bytes);
}

/* The server would refuse these, but only after the rows before them had been written. */
static bool check_id(Writer *writer, size_t start) {
    BsonElement id;
    if (!bson_find(text_from(buffer_text(writer->out), start), text_of("_id"), &id) ||
        (id.type != BSON_TYPE_ARRAY && id.type != BSON_TYPE_REGEX))
        return true;
    return error_set(writer->err, ERROR_DATA, NO_SPAN, "_id cannot be %s",
                     id.type == BSON_TYPE_ARRAY ? "an array" : "a regular expression");
}

static bool write_fields(Writer *writer, const BsonEncoder *encoder, const Batch *batch,
                         size_t row) {
    size_t id_column = encoder->id_column;
    const Shape *members = encoder->row.members;
    if (id_column == SIZE_MAX || value_is_null(batch->columns[id_column][row]))
        write_new_id(writer->out);
    else if (!write_element(writer, members[id_column].key, batch->columns[id_column][row],
                            &members[id_column]))
        return false;
    for (size_t i = 0; i < encoder->row.member_count; i++)
        if (i != id_column &&
            !write_element(writer, members[i].key, batch->columns[i][row], &members[i]))
            return false;
    return true;
}

static bool has_id(Value map, Arena *arena) {
    if (map.is_encoded)
        return bson_find(value_text(map), text_of("_id"), &(BsonElement){0});
    Items entries = value_items(map, arena);
    for (size_t i = 0; i < entries.count; i += 2)
        if (text_is(value_text(entries.at[i]), "_id"))
            return true;
    return false;
}

static bool write_map_row(Writer *writer, const BsonEncoder *encoder, Value value) {
    if (!encoder->has_schema) {
        Items fields = value_items(value, &writer->arena);
        value = fields.count == 1 ? fields.at[0] : value_null();
    }
    if (value.type != TYPE_MAP) {
        error_set(writer->err, ERROR_DATA, NO_SPAN,
                  "a row with no schema must be one map, to be stored as a document");
        return error_hint(writer->err, "name the fields with AS");
    }
    if (!has_id(value, &writer->arena))
        write_new_id(writer->out);
    return write_entries(writer, value, &shapeless);
}

static bool write_row(Writer *writer, const BsonEncoder *encoder, const Batch *batch, size_t row) {
    size_t start = begin_document(writer->out);
    if (!(encoder->row.members ? write_fields(writer, encoder, batch, row)
                               : write_map_row(writer, encoder, batch->columns[0][row])))
        return false;
    end_document(writer->out, start);
    size_t size = writer->out->length - start;
    if (size > BSON_DOCUMENT_MAX)
        return error_set(writer->err, ERROR_DATA, NO_SPAN,
                         "a row takes %zu bytes as a document, over MongoDB's limit of 16 MB",
                         size);
    return check_id(writer, start);
}

bool bson_encode(const BsonEncoder *encoder, const Batch *batch, Buffer *out, Context *context) {
    Writer writer = {.out = out, .depth = 1, .err = &context->err};
    size_t row = 0;
    while (row < batch->count && write_row(&writer, encoder, batch, row))
        row++;
    arena_free(&writer.arena);
    return row == batch->count || context_blame_row(context, batch, row);
}
