#include "base/utf8.h"
#include "data/bignum.h"
#include "data/calendar.h"
#include "data/number.h"
#include "data/value_list.h"
#include "udf/python/pickle.h"
#include "udf/python/pickle_opcodes.h"

#include <stdlib.h>

typedef struct Reader {
    Text rest;
    Zone zone;
    Arena *arena;
    Value *stack;
    size_t height, capacity;
    size_t mark; /* The height at the latest MARK. The one before it is kept just below that. */
} Reader;

static inline bool push(Reader *reader, Value value) {
    if (reader->height == reader->capacity) {
        reader->capacity = size_max(2 * reader->capacity, 2048);
        reader->stack = memory_resize(reader->stack, reader->capacity * sizeof(Value));
    }
    reader->stack[reader->height++] = value;
    return true;
}

/* The items last until the next push. */
static bool pop(Reader *reader, size_t count, Items *items) {
    if (count > reader->height - reader->mark)
        return false;
    reader->height -= count;
    *items = (Items){reader->stack + reader->height, count};
    return true;
}

static bool push_mark(Reader *reader) {
    push(reader, value_long((int64_t)reader->mark));
    reader->mark = reader->height;
    return true;
}

static bool pop_to_mark(Reader *reader, Items *items) {
    if (!reader->mark || !pop(reader, reader->height - reader->mark, items))
        return false;
    reader->mark = (size_t)reader->stack[--reader->height].integer;
    return true;
}

static inline bool take(Reader *reader, size_t size, Text *bytes) {
    if (size > reader->rest.length)
        return false;
    *bytes = (Text){reader->rest.bytes, size};
    reader->rest = (Text){reader->rest.bytes + size, reader->rest.length - size};
    return true;
}

static inline bool take_word(Reader *reader, size_t size, uint64_t *word) {
    Text bytes;
    *word = 0;
    return take(reader, size, &bytes) && memcpy(word, bytes.bytes, size);
}

static inline bool take_counted(Reader *reader, size_t count_size, Text *bytes) {
    uint64_t count;
    return take_word(reader, count_size, &count) && take(reader, count, bytes);
}

static bool take_line(Reader *reader, Text *line) {
    const char *end = memchr(reader->rest.bytes, '\n', reader->rest.length);
    return end && take(reader, (size_t)(end - reader->rest.bytes), line) &&
           take(reader, 1, &(Text){0});
}

static Value whole_number(int64_t number) {
    return number == (int32_t)number ? value_int((int32_t)number) : value_long(number);
}

/* From two's complement, with the low byte first. */
static Value long_number(Text bytes, Arena *arena) {
    bool is_negative = bytes.length && bytes.bytes[bytes.length - 1] & 0x80;
    int64_t number = -(int64_t)is_negative;
    if (bytes.length <= sizeof number) {
        memcpy(&number, bytes.bytes, bytes.length);
        return whole_number(number);
    }
    Decimal decimal, excess;
    decimal_of(&decimal, value_int(0));
    decimal_of(&excess, value_int(is_negative));
    mpz_import(decimal.unscaled, bytes.length, -1, 1, 0, 0, bytes.bytes);
    mpz_mul_2exp(excess.unscaled, excess.unscaled, 8 * bytes.length);
    mpz_sub(decimal.unscaled, decimal.unscaled, excess.unscaled);
    Value value = mpz_fits_slong_p(decimal.unscaled)
                      ? value_long(mpz_get_si(decimal.unscaled))
                      : decimal_to_value(&decimal, TYPE_BIGINTEGER, arena);
    decimal_clear(&decimal);
    decimal_clear(&excess);
    return value;
}

static bool push_tuple(Reader *reader, Items items) {
    return push(reader, tuple_copied(items.at, items.count, reader->arena));
}

/* A list or dict comes a thousand items at a time. Past that, its room is a power of two. */
static size_t room_for(size_t count) {
    return count < 1000 ? count : (size_t)1 << (64 - __builtin_clzll(count));
}

static bool extend(Reader *reader, Type type, Items more) {
    if (reader->height == reader->mark || reader->stack[reader->height - 1].type != type ||
        (type == TYPE_MAP && more.count % 2))
        return false;
    Value *whole = &reader->stack[reader->height - 1], *items = (Value *)whole->items_;
    size_t count = whole->length + more.count;
    if (count > room_for(whole->length)) {
        items = values_alloc(reader->arena, room_for(count));
        for (size_t i = 0; i < whole->length; i++)
            items[i] = whole->items_[i];
    }
    for (size_t i = 0; i < more.count; i++)
        items[whole->length + i] = more.at[i];
    *whole = value_of_items(type, items, count);
    return true;
}

static bool push_datetime(Reader *reader, Value wall, Value offset) {
    if (!type_is_integer(wall.type) || !wall_is_valid(wall.integer))
        return false;
    if (offset.type == TYPE_INT && llabs(offset.integer) < DAY_MS)
        return push(reader, value_datetime(wall.integer - offset.integer, (Zone)offset.integer));
    int64_t instant;
    zone_instant(reader->zone, wall.integer, &instant);
    return push(reader, value_datetime(instant, reader->zone));
}

/* What stands for an object that pickle has no opcode for: see `stand_in` in mpig_values.py. An
 * empty bytearray has no parts. */
static bool push_stand_in(Reader *reader, Value parts) {
    if (parts.type != TYPE_TUPLE)
        return false;
    if (parts.length < 2)
        return push(reader, parts.length ? parts.items_[0] : value_bytearray(text_of("")));
    Value kind = parts.items_[0], first = parts.items_[1], number;
    if (kind.type != TYPE_CHARARRAY)
        return false;
    if (parts.length == 3)
        return push_datetime(reader, first, parts.items_[2]);
    if (!type_is_text(first.type))
        return false;
    if (text_is(value_text(kind), "bytearray"))
        return push(reader, value_bytearray(value_text(first)));
    return bignum_parse(value_text(first), TYPE_BIGDECIMAL, reader->arena, &number) &&
           push(reader, number);
}

/* Python 2's str is text as often as it is bytes. */
static bool push_string(Reader *reader, Text text) {
    return push(reader, value_of_text(utf8_is_valid(text) ? TYPE_CHARARRAY : TYPE_BYTEARRAY, text));
}

static bool read_structure(Reader *reader, Opcode opcode) {
    Items items;
    Text line;
    switch (opcode) {
    case OP_PROTO:
        return take(reader, 1, &line);
    case OP_STOP:
        return reader->mark == 0;
    case OP_MARK:
        return push_mark(reader);
    case OP_EMPTY_TUPLE:
        return push(reader, value_tuple(NULL, 0));
    case OP_EMPTY_LIST:
        return push(reader, value_bag(NULL, 0));
    case OP_EMPTY_DICT:
        return push(reader, value_of_items(TYPE_MAP, NULL, 0));
    case OP_TUPLE1:
    case OP_TUPLE2:
    case OP_TUPLE3:
        return pop(reader, opcode - OP_TUPLE1 + 1, &items) && push_tuple(reader, items);
    case OP_TUPLE:
        return pop_to_mark(reader, &items) && push_tuple(reader, items);
    case OP_APPEND:
        return pop(reader, 1, &items) && extend(reader, TYPE_BAG, items);
    case OP_APPENDS:
        return pop_to_mark(reader, &items) && extend(reader, TYPE_BAG, items);
    case OP_SETITEM:
        return pop(reader, 2, &items) && extend(reader, TYPE_MAP, items);
    case OP_SETITEMS:
        return pop_to_mark(reader, &items) && extend(reader, TYPE_MAP, items);
    case OP_GLOBAL: /* A module and a name, which only a REDUCE has any use for. */
        take_line(reader, &line);
        return take_line(reader, &line) &&
               push(reader, value_chararray(utf8_repair(line, reader->arena)));
    case OP_REDUCE:
        return pop(reader, 2, &items) && push_stand_in(reader, items.at[1]);
    case OP_BINPERSID:
        return pop(reader, 1, &items) && push_stand_in(reader, items.at[0]);
    default:
        return false;
    }
}

static inline bool read_opcode(Reader *reader, Opcode opcode) {
    Text text;
    uint64_t word;
    int64_t number;
    switch (opcode) {
    case OP_BINUNICODE: /* It may hold half of a surrogate pair. */
        return take_counted(reader, 4, &text) &&
               push(reader, value_chararray(utf8_valid_text(text, reader->arena)));
    case OP_NONE:
        return push(reader, value_null());
    case OP_NEWTRUE:
    case OP_NEWFALSE:
        return push(reader, value_boolean(opcode == OP_NEWTRUE));
    case OP_BININT1:
        return take_word(reader, 1, &word) && push(reader, value_int((int32_t)word));
    case OP_BININT2:
        return take_word(reader, 2, &word) && push(reader, value_int((int32_t)word));
    case OP_BININT:
        return take_word(reader, 4, &word) && push(reader, value_int((int32_t)word));
    case OP_INT:
        return take_line(reader, &text) && number_parse_integer(text, &number) &&
               push(reader, whole_number(number));
    case OP_LONG1:
    case OP_LONG4:
        return take_counted(reader, opcode == OP_LONG1 ? 1 : 4, &text) &&
               push(reader, long_number(text, reader->arena));
    case OP_BINFLOAT:
        return take_word(reader, 8, &word) &&
               push(reader,
                    value_double((Value){.integer = (int64_t)__builtin_bswap64(word)}.real));
    case OP_SHORT_BINBYTES:
    case OP_BINBYTES:
        return take_counted(reader, opcode == OP_BINBYTES ? 4 : 1, &text) &&
               push(reader, value_bytearray(text));
    case OP_SHORT_BINSTRING:
    case OP_BINSTRING:
        return take_counted(reader, opcode == OP_BINSTRING ? 4 : 1, &text) &&
               push_string(reader, text);
    default:
        return read_structure(reader, opcode);
    }
}

bool unpickle(Text bytes, Zone zone, Arena *arena, Items *values) {
    Reader reader = {bytes, zone, arena};
    bool ok = true;
    for (uint64_t opcode; ok && take_word(&reader, 1, &opcode);)
        ok = read_opcode(&reader, (Opcode)opcode);
    *values =
        (Items){arena_copy(arena, reader.stack, reader.height * sizeof(Value)), reader.height};
    free(reader.stack);
    return ok && reader.mark == 0;
}
