#include "exec/holder.h"

Buffer *holder_lane(const Stage *stage) {
    return row_store_lane(holder_store(stage), stage->worker->index);
}

bool holder_settle(const Stage *stage) {
    return row_store_settle(holder_store(stage), stage->worker->index, &stage->context->err);
}

const RowList *holder_read(const Stage *stage, size_t number) {
    Range *range = &((HolderStage *)stage->state)->range;
    budget_trim(stage->op->budget);
    return row_store_read(holder_store(stage), number, range, &stage->context->err) ? &range->rows
                                                                                    : NULL;
}

bool holder_produce(Stage *stage, bool (*emit_range)(Stage *stage, size_t number)) {
    return stage_produce_splits(stage, row_store_range_count(holder_store(stage)), emit_range);
}

bool holder_open(Operator *op, Context *context) {
    ((Holder *)op)->store = row_store_new(ARRANGE_SORTED, op->pool, context);
    return true;
}

void holder_stop(Stage *stage) {
    range_free(&((HolderStage *)stage->state)->range);
}

bool holder_end_input(Operator *op, size_t input, Context *context) {
    return row_store_seal(((Holder *)op)->store, &context->err);
}

void holder_close(Operator *op) {
    row_store_free(((Holder *)op)->store);
}
