/* stats.h: what --stats says of a job.
 * It changes nothing in the plan, so the figures are those of the steps as they really ran. Where a
 * rule moved or merged a step, or a source did some of its work, a note says so. */
#pragma once

#include "exec/meter.h"

typedef struct Stats {
    Arena arena;
    const Plan *written; /* The plan before any rule. */
    Meter *meter;        /* Of the plan that ran. */
} Stats;

/* On standard error. */
void stats_report(Stats *stats);
