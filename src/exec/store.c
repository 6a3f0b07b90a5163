/* STORE and DUMP: workers encode their splits at the same time, and write them in turn. */
#include "exec/operator.h"

/* A split that makes more than this, or than its share of the budget, waits for its turn early. */
enum { PENDING_MAX = 32 << 20, BUDGET_SHARE = 32 };

/* Less than this would compress badly by itself. */
enum { COMPRESSED_MIN = 64 << 10 };

typedef struct Store {
    Operator base;
    Output *output;
} Store;

bool store_is_sorted(const PlanNode *node) {
    if (node->kind == PLAN_SORT || node->kind == PLAN_RANK)
        return !node->is_implied;
    bool regroups = node->kind == PLAN_GROUP || node->kind == PLAN_AGGREGATE;
    return !regroups && node->input_count && store_is_sorted(node->inputs[0].node);
}

static bool open_store(Operator *op, Context *context) {
    const Storer *storer = op->node->storer;
    Output *output = ((Store *)op)->output = storer->open(storer, context);
    if (output)
        output->is_sorted = store_is_sorted(op->node);
    return output != NULL;
}

static bool compress_and_write(Stage *stage, Output *output, Text pending) {
    Buffer compressed = {0};
    bool ok = output->compress(output, pending, &compressed, stage->context) &&
              stage_wait_turn(stage) &&
              output->write_compressed(output, buffer_text(&compressed), stage->context);
    buffer_free(&compressed);
    return ok;
}

static bool write_pending(Stage *stage) {
    Output *output = ((Store *)stage->op)->output;
    Text pending = buffer_text(&stage->scratch);
    stage->scratch.length = 0;
    if (output->compress && pending.length >= COMPRESSED_MIN)
        return compress_and_write(stage, output, pending);
    return stage_wait_turn(stage) &&
           (pending.length == 0 || output->write(output, pending, stage->context));
}

static bool push(Stage *stage, const Batch *rows, const Batch *values) {
    const Output *output = ((Store *)stage->op)->output;
    size_t share = budget_limit(stage->op->budget) / BUDGET_SHARE / pool_size(stage->op->pool);
    return output->encode(output, rows, &stage->scratch, stage->context) &&
           (stage->scratch.length < size_min(share, PENDING_MAX) || write_pending(stage));
}

static bool end_split(Stage *stage) {
    return write_pending(stage) && stage_pass_turn(stage);
}

bool store_commit(Operator *store, Context *context) {
    if (store->class != &store_operator) /* Another kind of sink has nothing staged. */
        return true;
    Output *output = ((Store *)store)->output;
    return output->commit(output, context);
}

static void close_store(Operator *op) {
    Output *output = ((Store *)op)->output;
    if (output)
        output->close(output);
}

const OperatorClass store_operator = {sizeof(Store), .holds_input = true,    .open = open_store,
                                      .push = push,  .end_split = end_split, .close = close_store};
