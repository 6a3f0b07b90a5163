/* holder.h: the common part of operators that put all their input in a row store, and then give
 * one range of it for each split. */
#pragma once

#include "exec/operator.h"
#include "exec/row_store.h"

/* These two are the first members of such a class's own structs. */
typedef struct Holder {
    Operator base;
    RowStore *store;
} Holder;

typedef struct HolderStage {
    BatchStore output;
    Range range;
} HolderStage;

static inline RowStore *holder_store(const Stage *stage) {
    return ((Holder *)stage->op)->store;
}

/* Where a batch's stored rows go, and the call after them. */
Buffer *holder_lane(const Stage *stage);
bool holder_settle(const Stage *stage);

/* The rows of a range, or NULL on failure. */
const RowList *holder_read(const Stage *stage, size_t number);

bool holder_produce(Stage *stage, bool (*emit_range)(Stage *stage, size_t number));

/* For the class's table. The first gives a store of sorted rows, of one input. */
bool holder_open(Operator *op, Context *context);
void holder_stop(Stage *stage);
bool holder_end_input(Operator *op, size_t input, Context *context);
void holder_close(Operator *op);
