/* cutter.h: cuts a plan into stages, and has each one run before it cuts the next.
 * So what it decides rests on real sizes: how many tasks a stage gets, whether a JOIN's input is
 * broadcast, and the ranges of an ORDER. A node that several others read still runs once. */
#pragma once

#include "cluster/stage.h"
#include "io/splits.h"

/* The first member of its user's own struct. */
typedef struct StageRunner {
    const Plan *plan;
    const Splits *splits; /* By node, for each LOAD. */
    size_t core_count;    /* Of the cluster. `run` may change it. */

    /* Fills in the shipments of its links. The stage lasts as long as the arena. */
    bool (*run)(struct StageRunner *runner, ClusterStage *stage);
} StageRunner;

/* The first node that only the driver can run, or NULL. Its input is sent as PASS_ROWS, and all
 * that follows it is left out of the stages. */
PlanNode *cutter_driver_node(const Plan *plan);

/* `err` is set if a setting is wrong, and is left alone if `run` fails. */
bool cutter_run(StageRunner *runner, Arena *arena, Error *err);
