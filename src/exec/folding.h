/* folding.h: the groups of an AGGREGATE that one thread has in hand, and how rows are folded in.
 * A row is its keys, and then either the values of one of the node's inputs, or a group's state.
 * Equal keys can differ, as in their zone. A group keeps those of its earliest split, and within a
 * split those that it met first. */
#pragma once

#include "exec/backlog.h"
#include "exec/group_table.h"
#include "planner/plan.h"

/* The kind of a row of states. Any other's is the number of its input and one more. */
enum { KIND_STATES };

typedef struct Folding {
    const PlanNode *node;
    size_t *slots; /* Where each fold's state starts in a group. */
    GroupTable table;
    Value *groups[BATCH_ROWS]; /* Of the last batch of rows. */
    uint64_t hashes[BATCH_ROWS];
    Arena arena; /* For one batch. */
} Folding;

Folding *folding_new(const PlanNode *node, size_t key_count, Budget *budget);
void folding_free(Folding *folding);

static inline size_t folding_kind(const PlanNode *node, size_t input) {
    return node->takes_states ? KIND_STATES : input + 1;
}

void folding_add(Folding *folding, size_t kind, const Batch *rows, uint64_t split);

/* A packed row has the number of its split first. This uses up the pointers. */
void folding_add_packed(Folding *folding, size_t kind, const char **rows, size_t count);

/* Moves in the rows of one part. */
void folding_take_part(Folding *folding, Backlog *backlog, size_t part);

/* Makes `out` a batch of the groups from `first` on: their keys, and results or states. */
void folding_read(Folding *folding, size_t first, BatchStore *out);
