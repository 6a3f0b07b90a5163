/* A relation that is used as a scalar: keeps its only row where every evaluator can read it. */
#include "exec/operator.h"

typedef struct Scalar {
    Operator base;
    atomic_size_t row_count;
    Arena arena;
} Scalar;

static bool push(Stage *stage, const Batch *rows, const Batch *values) {
    Scalar *scalar = (Scalar *)stage->op;
    const PlanNode *node = scalar->base.node;
    if (atomic_fetch_add(&scalar->row_count, rows->count) + rows->count > 1) {
        error_set(&stage->context->err, ERROR_DATA, node->span,
                  "\"%s\" is used as a scalar, but has more than one row", node->alias);
        return error_hint(&stage->context->err,
                          "a field of a joined or flattened relation is written %s::FIELD",
                          node->alias);
    }
    stage->context->scalars[node->scalar_index] = value_copy(values->columns[0][0], &scalar->arena);
    return true;
}

static void close_scalar(Operator *op) {
    arena_free(&((Scalar *)op)->arena);
}

const OperatorClass scalar_operator = {sizeof(Scalar), .holds_input = true, .push = push,
                                       .close = close_scalar};
