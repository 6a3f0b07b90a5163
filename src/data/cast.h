/* cast.h: Pig's conversions between types. */
#pragma once

#include "base/utf8.h"
#include "data/context.h"
#include "data/iso8601.h"
#include "data/number.h"
#include "data/schema.h"

typedef struct Cast {
    Arena *arena; /* For new text and items. */
    Buffer *scratch;
    Zone zone;        /* For a datetime that has none. */
    bool lost_value;  /* Set when something that was not null became null. */
    bool lost_bytes;  /* Set when bytes that are not UTF-8 became U+FFFD. */
    bool lost_digits; /* Set when one of HiveQL's timestamps was cut to the millisecond. */
} Cast;

/* Whether a script may ask for this conversion. */
bool cast_is_allowed(const Field *from, const Field *to);

/* Converts by the type that the value really has. The result is null if it does not fit; inside a
 * tuple, bag or map, a bad member nulls only itself. */
Value value_cast(Value value, const Field *to, Cast *cast);

/* What nearly every cast of loaded data comes to, for a loop in which `to` is a constant. False
 * leaves the value to value_cast. `in` and `out` may be the same. */
__attribute__((always_inline)) static inline bool cast_quickly(const Value *in, Type to, Zone zone,
                                                               Value *out) {
    int64_t integer;
    double real;
    float narrow;
    if (in->type == TYPE_BYTEARRAY || (in->type == TYPE_CHARARRAY && to != TYPE_CHARARRAY)) {
        Text text = value_text(*in);
        if (to == TYPE_CHARARRAY && utf8_is_valid(text))
            value_store(out, to, (uintptr_t)text.bytes, in->length);
        else if (type_is_integer(to) &&
                 (number_parse_short_integer(text, &integer) ||
                  number_parse_integer(text, &integer)) &&
                 (to == TYPE_LONG || integer == (int32_t)integer))
            value_store(out, to, (uint64_t)integer, 0);
        else if (to == TYPE_DOUBLE && number_parse_short_double(text, &real))
            value_store(out, to, load_u64(&real), 0);
        else if (to == TYPE_DOUBLE && number_parse_double(text, &real))
            *out = value_double(real);
        else if (to == TYPE_FLOAT && number_parse_float(text, &narrow))
            *out = value_float(narrow);
        else
            return to == TYPE_DATETIME && iso8601_parse(text, zone, out);
    } else if (in->type == to || in->type == TYPE_NULL) {
        value_store(out, in->type, (uint64_t)in->integer, in->length);
    } else if (type_is_integer(in->type) && (to == TYPE_LONG || to == TYPE_DOUBLE)) {
        *out = to == TYPE_LONG ? value_long(in->integer) : value_double((double)in->integer);
    } else {
        return false;
    }
    return true;
}

/* "is not an int", and so on, for a warning. */
const char *cast_problem(Type to);

/* Counts what a cast of `value` to `to` lost, if anything, against the span and subject of `cause`.
 */
void cast_warn(const Cast *cast, Type to, Value value, Cause cause, Context *context,
               const Batch *batch, size_t row);
