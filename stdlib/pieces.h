/* pieces.h: the parts that a function cuts text into.
 * They gather in the buffer of call_text while their number is unknown. */
#pragma once

#include "data/value_list.h"
#include "expr/function.h"

static inline void pieces_add(Buffer *pieces, Value piece) {
    buffer_add_bytes(pieces, &piece, sizeof piece);
}

/* A tuple of them if the call gives a tuple, or else a bag with a tuple for each. */
static inline Value pieces_result(Call *call) {
    size_t count = call->text->length / sizeof(Value);
    const Value *gathered = (const Value *)call->text->bytes;
    if (call->expr->field.type == TYPE_TUPLE)
        return tuple_copied(gathered, count, call->arena);
    Value *pieces = values_alloc(call->arena, 2 * count), *tuples = pieces + count;
    for (size_t i = 0; i < count; i++) {
        pieces[i] = gathered[i];
        tuples[i] = value_tuple(&pieces[i], 1);
    }
    return value_bag(tuples, count);
}
