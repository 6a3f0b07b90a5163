/* Packs each row straight into the block of its bucket, and sends a block when it is full. */
#include "cluster/exchange.h"

#include "data/compare.h"
#include "data/zone_table.h"
#include "exec/operator.h"
#include "exec/stored_row.h"

#include <stdlib.h>

/* Larger blocks would leave the cache, and be costly objects in a JVM's heap. */
enum { BLOCK_SIZE_MAX = 256 << 10, BLOCK_SIZE_MIN = 4 << 10, BUDGET_SHARE = 8 };

/* A cut between ranges need not be a whole key. */
enum { SAMPLE_LENGTH_MAX = 256 };

typedef struct Bucket {
    Buffer block;
    size_t row_count;
} Bucket;

typedef struct Send {
    Operator base;
    Outlet *outlet;
    KeptColumns kept;
    Bucket *buckets;
    size_t bucket_count, block_size;
    uint64_t numbers[BATCH_ROWS]; /* Of each row's bucket. */
    uint64_t row_count;
    uint64_t sample_gap; /* In rows. It doubles whenever there are twice the samples wanted. */
    Arena arena;
} Send;

static bool open_send(Operator *op, Context *context) {
    Send *send = (Send *)op;
    const PlanNode *input = op->node->inputs->node;
    send->outlet = (Outlet *)op->node->data;
    const Link *link = send->outlet->link;
    BatchStore shape;
    batch_store_init(&shape, input->schema->count, input->usage, &send->arena);
    send->kept = kept_columns(&shape, 0, input->schema->count, &send->arena);
    send->bucket_count = link->dealing == DEAL_IN_ORDER ? 1 : link->bucket_count;
    size_t share = budget_limit(op->budget) / BUDGET_SHARE / send->bucket_count;
    send->block_size = size_max(size_min(share, BLOCK_SIZE_MAX), BLOCK_SIZE_MIN);
    send->buckets = ARENA_ARRAY(&send->arena, Bucket, send->bucket_count);
    for (size_t i = 0; i < send->bucket_count; i++)
        send->buckets[i].block.budget = op->budget;
    send->sample_gap = 1;
    return true;
}

/* The table of zones comes last, since the rows may have named new ones. */
static bool send_block(Send *send, size_t number, Error *err) {
    Outlet *outlet = send->outlet;
    Bucket *bucket = &send->buckets[number];
    size_t rows_end = bucket->block.length, row_count = bucket->row_count;
    zone_table_add(&bucket->block);
    uint32_t table_size = (uint32_t)(bucket->block.length - rows_end);
    buffer_add_bytes(&bucket->block, &table_size, sizeof table_size);
    bucket->row_count = 0;
    return outlet_send(outlet, outlet->link->dealing == DEAL_IN_ORDER ? outlet->index : number,
                       &bucket->block, row_count, err);
}

/* An ORDER's ties may be cut apart, by the task that they came from, so that a common key does not
 * all fall to one task. A group or a rank must stay together. */
static Text sort_key(Stage *stage, const Batch *keys, size_t row) {
    const PlanNode *owner = ((Send *)stage->op)->outlet->link->edge.node;
    stage->scratch.length = 0;
    for (size_t i = 0; i < keys->width; i++)
        key_add(&stage->scratch, keys->columns[i][row],
                owner->orders ? owner->orders[i] : KEY_GROUPED);
    if (owner->kind == PLAN_SORT)
        key_add(&stage->scratch, value_long((int64_t)(stage->context->split >> TASK_SHIFT)),
                KEY_ASCENDING);
    return buffer_text(&stage->scratch);
}

static void take_samples(Stage *stage, const Batch *keys) {
    Send *send = (Send *)stage->op;
    Outlet *outlet = send->outlet;
    Shipment *own = &outlet->shipment;
    for (uint64_t next;
         (next = own->sample_count * send->sample_gap) < send->row_count + keys->count;) {
        Text key = sort_key(stage, keys, next - send->row_count);
        key.length = size_min(key.length, SAMPLE_LENGTH_MAX);
        key.bytes = arena_string(outlet->arena, key);
        ARENA_APPEND(outlet->arena, own->samples, own->sample_count, (Sample){key});
        if (own->sample_count < 2 * outlet->link->sample_count)
            continue;
        own->sample_count /= 2;
        send->sample_gap *= 2;
        for (size_t i = 0; i < own->sample_count; i++)
            own->samples[i] = own->samples[2 * i];
    }
}

/* The hash is mixed again, because the receiver's tables use its bits too. A JOIN's null keys match
 * nothing, so they are spread out. */
static void deal_by_hash(Stage *stage, const Batch *keys, uint64_t *buckets) {
    const Send *send = (Send *)stage->op;
    batch_hash(keys, keys->width, buckets);
    arena_reset(&stage->batch_arena);
    if (send->outlet->link->edge.node->kind == PLAN_JOIN)
        for (size_t row = 0; row < keys->count; row++)
            if (key_has_null(keys, keys->width, row, &stage->batch_arena))
                buckets[row] = send->row_count + row;
    for (size_t row = 0; row < keys->count; row++)
        buckets[row] = (hash_pair(buckets[row], 1) >> 32) * send->bucket_count >> 32;
}

static size_t find_range(const Link *link, Text key) {
    size_t low = 0;
    for (size_t high = link->bucket_count - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (key_compare(link->cuts[middle], key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void deal(Stage *stage, const Batch *keys, uint64_t *buckets) {
    const Send *send = (Send *)stage->op;
    const Outlet *outlet = send->outlet;
    if (send->bucket_count == 1)
        memset(buckets, 0, keys->count * sizeof *buckets);
    else if (outlet->link->dealing == DEAL_BY_HASH)
        deal_by_hash(stage, keys, buckets);
    else
        for (size_t row = 0; row < keys->count; row++)
            buckets[row] = outlet->link->dealing == DEAL_BY_RANGE
                               ? find_range(outlet->link, sort_key(stage, keys, row))
                               : (outlet->task + send->row_count + row) % send->bucket_count;
}

static bool push(Stage *stage, const Batch *rows, const Batch *keys) {
    Send *send = (Send *)stage->op;
    uint64_t *numbers = send->numbers;
    deal(stage, keys, numbers);
    if (send->outlet->link->sample_count)
        take_samples(stage, keys);
    send->row_count += rows->count;
    for (size_t row = 0; row < rows->count; row++) {
        Bucket *bucket = &send->buckets[numbers[row]];
        if (!bucket->row_count++)
            block_begin(&bucket->block);
        kept_columns_pack(send->kept, rows, row, &bucket->block);
        if (bucket->block.length >= send->block_size &&
            !send_block(send, numbers[row], &stage->context->err))
            return false;
    }
    return true;
}

static bool end_input(Operator *op, size_t input, Context *context) {
    Send *send = (Send *)op;
    Shipment *own = &send->outlet->shipment;
    for (size_t i = 0; i < own->sample_count; i++)
        own->samples[i].weight = send->sample_gap;
    for (size_t i = 0; i < send->bucket_count; i++)
        if (send->buckets[i].row_count && !send_block(send, i, &context->err))
            return false;
    return true;
}

static void close_send(Operator *op) {
    Send *send = (Send *)op;
    for (size_t i = 0; i < send->bucket_count; i++)
        buffer_free(&send->buckets[i].block);
    arena_free(&send->arena);
}

static const OperatorClass send_operator = {sizeof(Send),           .holds_input = true,
                                            .open = open_send,      .push = push,
                                            .end_input = end_input, .close = close_send};

PlanNode *send_node_new(Outlet *outlet, PlanNode *input, ExprList keys, Arena *arena) {
    PlanNode *node = plan_node_on(PLAN_STORE, outlet->link->edge.node, input, keys, arena);
    node->operator_class = &send_operator;
    node->data = outlet;
    return node;
}
