/* stage.h: a part of a plan that Spark runs as one set of tasks.
 * It is to a cluster what a drive is to one machine: one source, and the tree of operators that its
 * rows stream through. Where the next operator needs the rows of other tasks too, it is cut in two.
 * The first half prepares rows, or folds them, and sends them to the buckets of the stage's
 * shuffle. The second half is the source of a later stage.
 * Order: tasks are numbered through the job in the order of their rows, and a task reads blocks in
 * the order of their senders. So bags and ties keep input order, and every attempt does the same.
 */
#pragma once

#include "base/wire.h"
#include "planner/plan.h"

/* The splits of a task are numbered from its own number, shifted by this. */
enum { TASK_SHIFT = 32 };

typedef enum Passage {
    PASS_ON,       /* The consumer runs whole, in the same task. No Link says this. */
    PASS_ROWS,     /* The consumer is not ready, so the rows wait for it. */
    PASS_HALF,     /* What the consumer's first half makes of them. */
    PASS_RECEIPTS, /* Those of a STORE's part, for the driver. */
} Passage;

typedef enum Dealing {
    DEAL_IN_ORDER, /* A bucket for each task. */
    DEAL_BY_HASH,
    DEAL_BY_RANGE,
    DEAL_EVENLY,
} Dealing;

/* A sort key, or its start, and how many rows it stands for. */
typedef struct Sample {
    Text key;
    uint64_t weight;
} Sample;

/* What a task sent by one link. */
typedef struct Shipment {
    uint64_t size, row_count;
    uint64_t digest; /* The sum of its blocks' hashes. */
    Sample *samples;
    size_t sample_count;
} Shipment;

/* Where rows leave a stage. */
typedef struct Link {
    PlanEdge edge;
    Passage passage;
    Dealing dealing;
    size_t first_bucket, bucket_count;
    size_t sample_count; /* The least that each task takes. */
    Text *cuts;          /* DEAL_BY_RANGE: the first key of each bucket but the first. */
    size_t first_part;   /* These two are a STORE's. */
    Text ticket;

    /* Only in the driver. The shipments are by task, and are known once the stage has run. */
    const struct ClusterStage *stage;
    Shipment *shipments;
} Link;

/* All that was sent along one edge. That takes several links if a UNION lies below. */
typedef struct Exchange {
    Link **links;
    size_t link_count;
} Exchange;

typedef enum StageSource {
    SOURCE_LOAD,   /* A split of the head, for each task. */
    SOURCE_ROWS,   /* The rows that waited for the head. */
    SOURCE_HALF,   /* The head's second half. */
    SOURCE_RANGES, /* What its first half sent, now dealt by the ranges that its samples gave. */
    SOURCE_COUNTS, /* The same for a RANK, only to count the ranks that each task will use. */
} StageSource;

typedef struct ClusterStage {
    StageSource source;
    PlanEdge head; /* For a JOIN's second half, the input is the one that is held. */
    Link **links;
    size_t link_count;
    size_t first_task;
    bool is_timed;

    /* Only in the driver. */
    size_t number, task_count, bucket_count;
    Text *assignments; /* Optional, for each task: its split, or the ranks before its own. */
    Exchange inputs;
    bool is_zipped; /* A task reads the same buckets of each input; else they are end to end. */
    const Exchange **broadcasts; /* Every task reads all of these. */
    size_t broadcast_count;
} ClusterStage;

static inline bool edge_equal(PlanEdge a, PlanEdge b) {
    return a.node == b.node && a.input == b.input;
}

/* NULL if the rows pass on. */
Link *stage_link_at(const ClusterStage *stage, PlanEdge edge);

static inline void exchange_add(Exchange *exchange, Link *link, Arena *arena) {
    ARENA_APPEND(arena, exchange->links, exchange->link_count, link);
}

/* The sums of its shipments' sizes and digests. */
Shipment exchange_total(const Exchange *exchange);

/* What a task needs to know of it, for the same plan in another process. */
void stage_write(Buffer *out, const ClusterStage *stage);
ClusterStage *stage_read(Text bytes, const Plan *plan, Arena *arena);
