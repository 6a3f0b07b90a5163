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
} Unnest;

static void start(Stage *stage) {
    const PlanNode *node = stage->op->node;
    Unnest *unnest = stage->state;
    batch_store_init_fitted(&unnest->output, node->schema->count, node->usage, &stage->arena);
    for (size_t i = 0; i < node->schema->count; i++) {
        if (!node->is_unnested[i])
            continue;
        /* The gather must leave these columns alone. */
        Bag bag = {i, .out = unnest->output.columns[i]};
        ARENA_APPEND(&stage->arena, unnest->bags, unnest->bag_count, bag);
        unnest->output.columns[i] = NULL;
    }
}

static bool emit(Stage *stage, const Batch *values, size_t count) {
    Unnest *unnest = stage->state;
    batch_store_gather(&unnest->output, 0, values, unnest->sources, count);
    return stage_emit(stage, &unnest->output.batch);
}

/* False after the last combination. */
static bool advance(Unnest *unnest) {
    for (Bag *bag = unnest->bags + unnest->bag_count; bag-- > unnest->bags; bag->at = 0)
        if (++bag->at < bag->tuples.count)
            return true;
    return false;
}

static bool push_one_bag(Stage *stage, const Batch *values) {
    Unnest *unnest = stage->state;
    const Value *bags = values->columns[unnest->bags->column];
    Value *out = unnest->bags->out;
    size_t count = 0, capacity = unnest->output.capacity;
    for (size_t row = 0; row < values->count; row++) {
        Items tuples = value_items(bags[row], NULL);
        for (size_t i = 0; i < tuples.count; i++) {
            if (out)
                out[count] = tuples.at[i];
            unnest->sources[count++] = (RowIndex)row;
            if (count < capacity)
                continue;
            if (!emit(stage, values, count))
                return false;
            count = 0;
        }
    }
    return emit(stage, values, count);
}

static bool push(Stage *stage, const Batch *rows, const Batch *values) {
    Unnest *unnest = stage->state;
    if (unnest->bag_count == 1)
        return push_one_bag(stage, values);
    size_t count = 0;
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
                    bag->out[count] = bag->tuples.at[bag->at];
            unnest->sources[count++] = (RowIndex)row;
            if (count < unnest->output.capacity)
                continue;
            if (!emit(stage, values, count))
                return false;
            count = 0;
        }
    }
    return emit(stage, values, count);
}

const OperatorClass unnest_operator = {.stage_size = sizeof(Unnest), .start = start, .push = push};
