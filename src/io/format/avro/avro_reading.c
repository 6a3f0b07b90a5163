#include "io/format/avro/avro_reading.h"

#include "base/utf8.h"
#include "data/cast.h"
#include "io/format/avro/avro_file.h"

/* Items take a byte each, unless they are nulls. This keeps a damaged count from using up memory.
 */
enum { EMPTY_ITEMS_MAX = 1 << 16 };

static Value refuse(AvroReader *reader, const char *mismatch) {
    if (!reader->wire.is_damaged)
        reader->mismatch = mismatch;
    wire_fail(&reader->wire);
    return value_null();
}

static bool is_too_deep(AvroReader *reader, int depth) {
    if (depth > NESTING_MAX)
        refuse(reader, "a value is nested more than 200 deep");
    return reader->wire.is_damaged;
}

/* Of a union's branch or an enum's symbol. The wire is damaged unless it is below `count`. */
static inline bool take_index(Wire *wire, size_t count, size_t *index) {
    *index = (size_t)wire_take_long(wire);
    if (*index >= count)
        wire_fail(wire);
    return *index < count;
}

static uint64_t take_run(Wire *wire, size_t count_so_far, int64_t *size) {
    uint64_t count = avro_take_run(wire, size);
    if (count <= wire_left(wire) || count + count_so_far <= EMPTY_ITEMS_MAX)
        return count;
    wire_fail(wire);
    return 0;
}

static void skip_nested(AvroReader *reader, const AvroType *type, int depth);

__attribute__((always_inline)) static inline void skip(AvroReader *reader, const AvroType *type,
                                                       int depth) {
    Wire *wire = &reader->wire;
    size_t branch;
    if (type->kind == AVRO_UNION) {
        if (!take_index(wire, type->member_count, &branch))
            return;
        type = type->members[branch].type;
    }
    if (type->kind == AVRO_STRING || type->kind == AVRO_BYTES)
        wire_take_text(wire);
    else if (type->kind == AVRO_INT || type->kind == AVRO_LONG || type->kind == AVRO_ENUM)
        wire_take_long(wire);
    else if (type->kind < AVRO_RECORD)
        wire_take(wire, type->size);
    else
        skip_nested(reader, type, depth + 1);
}

static void skip_nested(AvroReader *reader, const AvroType *type, int depth) {
    Wire *wire = &reader->wire;
    if (is_too_deep(reader, depth))
        return;
    if (type->kind == AVRO_RECORD) {
        for (size_t i = 0; i < type->member_count; i++)
            skip(reader, type->members[i].type, depth);
        return;
    }
    int64_t size;
    for (uint64_t count, total = 0; (count = take_run(wire, total, &size)); total += count) {
        wire_take(wire, size > 0 ? (uint64_t)size : 0);
        for (uint64_t i = 0; size < 0 && i < count; i++) {
            if (type->kind == AVRO_MAP)
                wire_take_text(wire);
            skip(reader, type->members->type, depth);
        }
    }
}

static inline Value take_chararray(AvroReader *reader) {
    Text text = wire_take_text(&reader->wire);
    if (utf8_is_valid(text))
        return value_chararray(text);
    reader->lost_bytes = true;
    return value_chararray(utf8_repair(text, reader->arena));
}

static Value convert(AvroReader *reader, Value value, Type to) {
    if (to == TYPE_BYTEARRAY)
        return value_bytearray(value_text(value));
    Cast cast = {reader->arena, reader->scratch};
    value = value_cast(value, &(Field){.type = to}, &cast);
    reader->lost_bytes |= cast.lost_bytes;
    return value;
}

static Value read_nested(AvroReader *reader, const AvroPlan *plan, int depth);

__attribute__((always_inline)) static inline Value
read_as_written(AvroReader *reader, const AvroPlan *plan, int depth) {
    Wire *wire = &reader->wire;
    size_t index;
    char truth;
    float narrow;
    double wide;
    switch (plan->kind) {
    case AVRO_NULL:
        return value_null();
    case AVRO_BOOLEAN:
        wire_take_into(wire, &truth, sizeof truth);
        return value_boolean(truth);
    case AVRO_INT:
        return value_int(wire_take_int(wire));
    case AVRO_LONG:
        return value_long(wire_take_long(wire));
    case AVRO_FLOAT:
        wire_take_into(wire, &narrow, sizeof narrow);
        return value_float(narrow);
    case AVRO_DOUBLE:
        wire_take_into(wire, &wide, sizeof wide);
        return value_double(wide);
    case AVRO_BYTES:
        return value_bytearray(wire_take_text(wire));
    case AVRO_STRING:
        return take_chararray(reader);
    case AVRO_FIXED:
        return value_bytearray(wire_take(wire, plan->size));
    case AVRO_ENUM:
        return take_index(wire, plan->value_count, &index) ? plan->values[index] : value_null();
    default:
        return read_nested(reader, plan, depth + 1);
    }
}

/* NULL if the wire is damaged. */
static inline const AvroPlan *take_branch(Wire *wire, const AvroPlan *plan) {
    size_t index;
    if (plan->kind != AVRO_UNION)
        return plan;
    return take_index(wire, plan->field_count, &index) ? plan->fields[index].plan : NULL;
}

__attribute__((always_inline)) static inline Value read_field(AvroReader *reader,
                                                              const AvroField *field, int depth) {
    if (!field->plan) {
        skip(reader, field->written, depth);
        return value_null();
    }
    const AvroPlan *plan = take_branch(&reader->wire, field->plan);
    if (!plan)
        return value_null();
    Value value = read_as_written(reader, plan, depth);
    return plan->converts_to ? convert(reader, value, plan->converts_to) : value;
}

static Value read_record(AvroReader *reader, const AvroPlan *plan, int depth) {
    Value *fields = arena_copy(reader->arena, plan->values, plan->value_count * sizeof(Value));
    for (const AvroField *field = plan->fields; field < plan->fields + plan->field_count; field++) {
        Value value = read_field(reader, field, depth);
        if (field->plan)
            fields[field->position] = value;
    }
    return value_tuple(fields, plan->value_count);
}

static Value read_items(AvroReader *reader, const AvroPlan *plan, int depth) {
    bool is_map = plan->kind == AVRO_MAP;
    Value *items = NULL;
    size_t length = 0, capacity = 0;
    int64_t size;
    for (uint64_t count; (count = take_run(&reader->wire, length, &size));) {
        if (length + (count << is_map) > capacity) {
            capacity = 2 * length + (count << is_map);
            Value *grown = values_alloc(reader->arena, capacity);
            items = length ? memcpy(grown, items, length * sizeof(Value)) : grown;
        }
        for (; count; count--) {
            if (is_map)
                items[length++] = take_chararray(reader);
            Value item = read_field(reader, plan->fields, depth + !(is_map || plan->holds_rows));
            if (plan->holds_rows && value_is_null(item)) {
                item = value_tuple(plan->values, plan->value_count);
            } else if (!plan->holds_rows && !is_map) {
                Value *field = values_alloc(reader->arena, 1);
                *field = item;
                item = value_tuple(field, 1);
            }
            items[length++] = item;
        }
    }
    return is_map ? value_map(items, length / 2) : value_bag(items, length);
}

static Value read_nested(AvroReader *reader, const AvroPlan *plan, int depth) {
    if (plan->kind == AVRO_KIND_COUNT)
        return refuse(reader, plan->mismatch);
    if (is_too_deep(reader, depth))
        return value_null();
    return (plan->kind == AVRO_RECORD ? read_record : read_items)(reader, plan, depth);
}

/* Reads a field in its usual form into `out`, or skips it if that is NULL, and gives its end. NULL
 * leaves it to read_field. The position stays in a register, which a Wire's cannot. */
static inline const char *take_usual(const char *at, const char *end, AvroUsual usual, Value *out) {
    if (end - at <= WIRE_LONG_MAX || !usual.kind || (usual.is_in_union && *at++ != usual.branch))
        return NULL;
    if (usual.kind == AVRO_DOUBLE) {
        if (out)
            *out = value_double((Value){.integer = (int64_t)load_u64(at)}.real);
        return at + sizeof(double);
    }
    uint64_t bits = *at++ & 0x7F;
    for (int shift = 7; at[-1] & 0x80; shift += 7) {
        if (shift > 63)
            return NULL;
        bits |= (uint64_t)(*at++ & 0x7F) << shift;
    }
    if (usual.kind == AVRO_STRING) {
        Text text = {at, bits / 2};
        if (bits % 2 || text.length > (size_t)(end - at) || (out && !utf8_is_valid(text)))
            return NULL;
        if (out)
            value_store(out, TYPE_CHARARRAY, (uintptr_t)text.bytes, (uint32_t)text.length);
        return text_end(text);
    }
    if (out)
        value_store(out, usual.kind == AVRO_INT ? TYPE_INT : TYPE_LONG,
                    (uint64_t)wire_unzigzag(bits), 0);
    return usual.kind == AVRO_INT && bits > UINT32_MAX ? NULL : at;
}

static __attribute__((noinline)) const char *take_unusual(AvroReader *reader, const char *at,
                                                          const AvroField *field, Value *out) {
    reader->wire.at = at;
    Value value = read_field(reader, field, 0);
    if (out)
        *out = value;
    return reader->wire.at;
}

void avro_read_row(AvroReader *reader, const AvroPlan *plan, const BatchStore *store, size_t row) {
    if (!(plan = take_branch(&reader->wire, plan)))
        return;
    if (plan->kind == AVRO_KIND_COUNT) {
        refuse(reader, plan->mismatch);
        return;
    }
    for (size_t i = 0; (plan->has_gaps || plan->kind == AVRO_NULL) && i < store->used_count; i++) {
        size_t column = store->used[i];
        store->columns[column][row] = plan->has_gaps ? plan->values[column] : value_null();
    }
    const char *at = reader->wire.at, *end = reader->wire.end;
    const AvroField *fields_end = plan->fields + plan->field_count;
    for (const AvroField *field = plan->fields; field < fields_end; field++) {
        Value *out = field->plan ? &store->columns[field->position][row] : NULL;
        const char *next = take_usual(at, end, field->usual, out);
        at = next ? next : take_unusual(reader, at, field, out);
    }
    reader->wire.at = at;
}
