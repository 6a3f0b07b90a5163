#include "udf/python/pickle.h"

#include "base/bytes.h"
#include "udf/python/pickle_opcodes.h"

static void add_opcode(Buffer *out, Opcode opcode) {
    buffer_add_char(out, (char)opcode);
}

static void add_word(Buffer *out, Opcode opcode, uint64_t word, size_t size) {
    char *at = buffer_reserve(out, 1 + sizeof word);
    *at = (char)opcode;
    memcpy(at + 1, &word, sizeof word);
    out->length += 1 + size;
}

static void add_text(Buffer *out, Opcode opcode, Value text) {
    char *at = buffer_reserve(out, 1 + sizeof text.length + text.length);
    *at++ = (char)opcode;
    memcpy(at, &text.length, sizeof text.length);
    bytes_copy(at + sizeof text.length, text.bytes, text.length);
    out->length += 1 + sizeof text.length + text.length;
}

static void add_long(Buffer *out, int64_t number) {
    add_word(out, OP_LONG1, sizeof number, 1);
    buffer_add_bytes(out, &number, sizeof number);
}

/* A type that pickle lacks is a call of the worker's function of that name. */
static void add_made(Pickler *pickler, Value value) {
    Buffer *out = pickler->out;
    bool is_named = pickler->named_makers & 1U << value.type;
    if (!is_named)
        buffer_printf(out, "%cmpig_makers\n%s\n", OP_GLOBAL, type_name(value.type));
    add_word(out, is_named ? OP_BINGET : OP_BINPUT, value.type, 1);
    pickler->named_makers |= 1U << value.type;
    if (value.type == TYPE_DATETIME) {
        add_long(out, value.integer);
        add_word(out, OP_BININT, (uint32_t)zone_offset(value.zone, value.integer), 4);
    } else {
        add_text(out, value.type == TYPE_BYTEARRAY ? OP_BINSTRING : OP_BINUNICODE, value);
    }
    add_opcode(out, value.type == TYPE_DATETIME ? OP_TUPLE2 : OP_TUPLE1);
    add_opcode(out, OP_REDUCE);
}

static void add_nested(Pickler *pickler, Value value) {
    Items items = value_items(value, pickler->arena);
    add_opcode(pickler->out, OP_MARK);
    for (size_t i = 0; i < items.count; i++)
        pickle_add(pickler, items.at[i]);
    add_opcode(pickler->out, value.type == TYPE_MAP   ? OP_DICT
                             : value.type == TYPE_BAG ? OP_LIST
                                                      : OP_TUPLE);
}

void pickle_add(Pickler *pickler, Value value) {
    Buffer *out = pickler->out;
    if (value.type == TYPE_CHARARRAY)
        add_text(out, OP_BINUNICODE, value);
    else if (value.type == TYPE_INT)
        add_word(out, OP_BININT, (uint64_t)value.integer, 4);
    else if (value.type == TYPE_LONG)
        add_long(out, value.integer);
    else if (type_is_real(value.type))
        add_word(out, OP_BINFLOAT, __builtin_bswap64(load_u64(&value.real)), 8);
    else if (value.type == TYPE_NULL)
        add_opcode(out, OP_NONE);
    else if (value.type == TYPE_BOOLEAN)
        add_opcode(out, value.integer ? OP_NEWTRUE : OP_NEWFALSE);
    else if (type_is_nested(value.type))
        add_nested(pickler, value);
    else
        add_made(pickler, value);
}

void pickle_open_tuple(Pickler *pickler) {
    add_opcode(pickler->out, OP_MARK);
}

void pickle_close_tuple(Pickler *pickler) {
    add_opcode(pickler->out, OP_TUPLE);
}

void pickle_end(Pickler *pickler) {
    add_opcode(pickler->out, OP_STOP);
}
