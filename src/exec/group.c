/* GROUP and COGROUP where the bags are really needed. Groups must come out in key order with their
 * bags in input order, which is a stable sort; each run of equal keys is then a group.
 * A stored row's key is the group's, then the number of its input and any key that orders its bag.
 * Its values are the length of the group's key, the input's number, its tuple and the group. */
#include "exec/holder.h"
#include "exec/sieve_keys.h"

/* A batch of groups ends at about this many tuples, so that it stays in the cache. */
enum { BATCH_TUPLES = 2 * BATCH_ROWS };

typedef struct Grouping {
    Holder base;
    SieveKeys sieve;
    size_t ended_count; /* Of inputs, which need not end in their order. */
} Grouping;

/* The tuples of a batch's bags gather in the stage's scratch buffer, one bag after another. */
typedef struct GroupStage {
    HolderStage base;
    Value **bags;       /* A column for each input. */
    size_t *key_places; /* Of the row in hand. */
} GroupStage;

static bool open_group(Operator *op, Context *context) {
    ((Holder *)op)->store = row_store_new(ARRANGE_GROUPED, op->pool, context);
    sieve_keys_init(&((Grouping *)op)->sieve, op->node->key_count, op->budget);
    return true;
}

static void start(Stage *stage) {
    const PlanNode *node = stage->op->node;
    GroupStage *state = stage->state;
    batch_store_init(&state->base.output, node->schema->count, &usage_whole, &stage->arena);
    state->bags = state->base.output.columns + 1;
    state->key_places = ARENA_ARRAY(&stage->arena, size_t, node->key_count);
}

/* Lists the rows that may be in a wanted group, and gives how many. */
static size_t sift_rows(Stage *stage, const Batch *keys, RowIndex *rows) {
    Sieve sieve = stage->op->node->sieve;
    SieveKeys *set = &((Grouping *)stage->op)->sieve;
    if (set->is_whole)
        return sieve_keys_sift(set, keys, sieve.kind == SIEVE_KEEPS_MATCHES, rows,
                               &stage->batch_arena);
    if (sieve.kind && stage->input == sieve.input)
        sieve_keys_add(set, keys);
    for (size_t row = 0; row < keys->count; row++)
        rows[row] = (RowIndex)row;
    return keys->count;
}

static bool push(Stage *stage, const Batch *rows, const Batch *values) {
    const PlanNode *node = stage->op->node;
    Buffer *out = holder_lane(stage);
    size_t *key_places = ((GroupStage *)stage->state)->key_places;
    size_t key_count = node->key_count,
           kept_key_count = usage_of_position(node->usage, 0) ? key_count : 0;
    const Value *bag_keys = values->width > key_count + 1 ? values->columns[key_count + 1] : NULL;
    Value input = value_int((int32_t)stage->input);
    bool has_others = node->input_count > 1;
    arena_reset(&stage->batch_arena);
    RowIndex wanted[BATCH_ROWS];
    for (size_t next = 0, count = sift_rows(stage, values, wanted); next < count; next++) {
        size_t row = wanted[next], start = stored_row_begin(out);
        for (size_t i = 0; i < key_count; i++)
            key_places[i] = stored_row_add_key(out, values->columns[i][row], KEY_GROUPED);
        if (has_others && key_has_null(values, key_count, row, &stage->batch_arena))
            key_add(out, input, KEY_GROUPED);
        size_t group_length = stored_row_end_key(out, start).length;
        if (has_others || bag_keys)
            key_add(out, input, KEY_GROUPED);
        if (bag_keys)
            buffer_add_text(out, value_text(bag_keys[row]));
        stored_row_end_key(out, start);
        packed_add(out, value_long((int64_t)group_length));
        if (has_others)
            packed_add(out, input);
        packed_add(out, values->columns[key_count][row]);
        for (size_t i = 0; i < kept_key_count; i++)
            packed_add_again(out, values->columns[i][row], key_places[i]);
        stored_row_end(out, start, stage->context->split);
    }
    return holder_settle(stage);
}

static bool end_input(Operator *op, size_t input, Context *context) {
    Grouping *grouping = (Grouping *)op;
    if (op->node->sieve.kind && input == op->node->sieve.input)
        sieve_keys_seal(&grouping->sieve);
    if (++grouping->ended_count < op->node->input_count)
        return true;
    sieve_keys_free(&grouping->sieve);
    return row_store_seal(grouping->base.store, &context->err);
}

static Value read_key(const PlanNode *node, const char *at, Arena *arena) {
    if (!usage_of_position(node->usage, 0))
        return value_null();
    if (node->key_count == 1)
        return packed_read(&at, arena);
    Value *keys = values_alloc(arena, node->key_count);
    for (size_t i = 0; i < node->key_count; i++)
        keys[i] = packed_read(&at, arena);
    return value_tuple(keys, node->key_count);
}

static bool emit_groups(Stage *stage) {
    GroupStage *state = stage->state;
    Batch *batch = &state->base.output.batch;
    const Value *tuples = (const Value *)stage->scratch.bytes;
    for (size_t row = 0; row < batch->count; row++) {
        for (size_t input = 0; input < stage->op->node->input_count; input++) {
            Value *bag = &state->bags[input][row];
            *bag = value_bag(tuples, bag->length);
            tuples += bag->length;
        }
    }
    bool ok = stage_emit(stage, batch);
    batch->count = stage->scratch.length = 0;
    arena_reset(&stage->batch_arena);
    return ok;
}

static bool start_group(Stage *stage) {
    GroupStage *state = stage->state;
    Batch *batch = &state->base.output.batch;
    if ((batch->count == BATCH_ROWS || stage->scratch.length >= BATCH_TUPLES * sizeof(Value)) &&
        !emit_groups(stage))
        return false;
    for (size_t input = 0; input < stage->op->node->input_count; input++)
        state->bags[input][batch->count].length = 0;
    batch->count++;
    return true;
}

/* `group` is the key of the last group, which the first rows may belong to. */
static bool gather_rows(Stage *stage, const RowList *rows, Text *group) {
    const PlanNode *node = stage->op->node;
    GroupStage *state = stage->state;
    for (size_t index = 0; index < rows->count; index++) {
        row_list_prefetch(rows, index);
        const Record *record = rows->at[index].record;
        const char *at = record_payload(record);
        Text own = {record->bytes, (size_t)packed_read(&at, NULL).integer};
        bool is_new =
            !group->bytes ||
            (rows->at[index].starts_run &&
             (own.length != group->length || !bytes_equal(own.bytes, group->bytes, own.length)));
        if (is_new && !start_group(stage))
            return false;
        size_t input = node->input_count > 1 ? (size_t)packed_read(&at, NULL).integer : 0;
        size_t row = state->base.output.batch.count - 1;
        if (++state->bags[input][row].length == 0)
            return error_set(&stage->context->err, ERROR_DATA, NO_SPAN,
                             "a group has more than %u rows", UINT32_MAX);
        *(Value *)buffer_reserve(&stage->scratch, sizeof(Value)) =
            packed_read(&at, &stage->batch_arena);
        stage->scratch.length += sizeof(Value);
        if (is_new) {
            state->base.output.columns[0][row] = read_key(node, at, &stage->batch_arena);
            *group = own;
        }
    }
    return true;
}

/* A group that spans several ranges falls to the worker that has the first of them. */
static bool emit_range(Stage *stage, size_t number) {
    const RowStore *store = holder_store(stage);
    if (row_store_range_continues(store, number))
        return true;
    Text group = {0};
    do {
        const RowList *rows = holder_read(stage, number);
        if (!rows || !gather_rows(stage, rows, &group))
            return false;
    } while (row_store_range_continues(store, ++number));
    return emit_groups(stage);
}

static bool produce(Stage *stage) {
    return holder_produce(stage, emit_range);
}

static void close_group(Operator *op) {
    sieve_keys_free(&((Grouping *)op)->sieve);
    holder_close(op);
}

const OperatorClass group_operator = {
    sizeof(Grouping),   sizeof(GroupStage),  .holds_input = true, .open = open_group,
    .start = start,     .push = push,        .stop = holder_stop, .end_input = end_input,
    .produce = produce, .close = close_group};
