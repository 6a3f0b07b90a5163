/* FLATTEN of bags: a row for each combination of their tuples, with the last bag changing fastest.
 */
#include "exec/operator.h"

typedef struct Bag {
    size_t column;
    Value *out; /* NULL if nothing reads the tuples. */
    Items tuples;
    size_t at;
} Bag;

typedef struct Unnest {
    BatchStore output;
    Bag *bags;
    size_t bag_count;
    RowIndex sources[BATCH_ROWS];
    size_t count;
} Unnest;

static void start(Stage *stage) {
    const PlanNode *node = stage->op->node;
    Unnest *unnest = stage->state;
    batch_store_init(&unnest->output, node->schema->count, node->usage, &stage->arena);
    for (size_t i = 0; i < node->schema->count; i++) {
        if (!node->is_unnested[i])
            continue;
        /* The gather must leave these columns alone. */
        Bag bag = {i, .out = unnest->output.columns[i]};
        ARENA_APPEND(&stage->arena, unnest->bags, unnest->bag_count, bag);
        unnest->output.columns[i] = NULL;
    }
}

static bool emit(Stage *stage, const Batch *values) {
    Unnest *unnest = stage->state;
    batch_store_gather(&unnest->output, 0, values, unnest->sources, unnest->count);
    unnest->count = 0;
    return stage_emit(stage, &unnest->output.batch);
}

/* False after the last combination. */
static bool advance(Unnest *unnest) {
    for (Bag *bag = unnest->bags + unnest->bag_count; bag-- > unnest->bags; bag->at = 0)
        if (++bag->at < bag->tuples.count)
            return true;
    return false;
}

static bool push(Stage *stage, const Batch *rows, const Batch *values) {
    Unnest *unnest = stage->state;
    Bag *end = unnest->bags + unnest->bag_count;
    for (size_t row = 0; row < values->count; row++) {
        bool has_more = true;
        for (Bag *bag = unnest->bags; bag < end; bag++) {
            bag->tuples = value_items(values->columns[bag->column][row], NULL);
            has_more &= bag->tuples.count > 0;
        }
        for (; has_more; has_more = advance(unnest)) {
            for (const Bag *bag = unnest->bags; bag < end; bag++)
                if (bag->out)
                    bag->out[unnest->count] = bag->tuples.at[bag->at];
            unnest->sources[unnest->count++] = (RowIndex)row;
            if (unnest->count == BATCH_ROWS && !emit(stage, values))
                return false;
        }
    }
    return emit(stage, values);
}

const OperatorClass unnest_operator = {.stage_size = sizeof(Unnest), .start = start, .push = push};
