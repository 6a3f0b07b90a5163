/* kept_rows.h: rows in memory that one job stores and later jobs load, for ILLUSTRATE. */
#pragma once

#include "io/sink.h"
#include "planner/plan.h"

/* It starts zeroed, and must stay where it is. */
typedef struct KeptRows {
    Sink sink;
    size_t width;
    Buffer packed;
    atomic_size_t count;
} KeptRows;

/* A STORE that adds the rows of `input` to `kept`. */
PlanNode *kept_rows_store(KeptRows *kept, PlanNode *input, Arena *arena);

/* Each row as a tuple of its columns. They last until `kept` is freed or added to. */
Items kept_rows_read(KeptRows *kept, Arena *arena);

void kept_rows_free(KeptRows *kept);
