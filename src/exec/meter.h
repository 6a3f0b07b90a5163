/* meter.h: what a job has done so far, for --stats and the progress bar.
 * Each worker has a gauge of its own for each node, and adds to it once a batch, so counting takes
 * no lock and shares no cache line. The clock is read between stages only if the meter is timed.
 * Threads: any thread may read a meter while its job runs. */
#pragma once

#include "planner/plan.h"

typedef struct Gauge {
    _Atomic uint64_t rows;  /* That the node has given. */
    _Atomic uint64_t bytes; /* Of a LOAD's blocks. */
    _Atomic double share;   /* How far a source has got, from 0 to 1. It stays 0 if unknown. */
    int64_t busy;           /* Microseconds, in the current phase. */
    bool was_stopped;       /* Nothing wanted more of its rows. */
} Gauge;

/* Charges one worker's time to one gauge after another. */
typedef struct Stopwatch {
    Gauge *gauge;
    int64_t since;
} Stopwatch;

/* A node's slot is its id. The spools before a node have the slot `node_count` further on. */
typedef struct Meter {
    const Plan *plan;
    size_t worker_count, slot_count;
    bool is_timed;
    Gauge **gauges; /* By worker, and then by slot. */
    int64_t *times; /* By node, in microseconds. Together they are the time that passed. */
    uint64_t spilled_size;

    /* A job is a sequence of phases: drives, and the serial work between them. */
    atomic_size_t phase_slot;
    _Atomic int64_t phase_start;
} Meter;

typedef struct Reading {
    uint64_t rows, bytes;
    double share;
} Reading;

Meter *meter_new(const Plan *plan, size_t worker_count, bool is_timed, Arena *arena);

/* The phase's time is divided among the nodes as their workers were busy, or else goes to `slot`.
 */
void meter_begin_phase(Meter *meter, size_t slot);
void meter_end_phase(Meter *meter);

/* Of all workers together. */
Reading meter_read(const Meter *meter, size_t slot);

/* Once the job has ended. */
bool meter_was_stopped(const Meter *meter, size_t slot);

/* Only its own worker adds to a count, so this need not be one atomic step. */
static inline void gauge_add(_Atomic uint64_t *count, uint64_t more) {
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + more,
                          memory_order_relaxed);
}

static inline void gauge_set_share(Gauge *gauge, double share) {
    atomic_store_explicit(&gauge->share, share, memory_order_relaxed);
}

/* Either gauge may be NULL. */
void stopwatch_switch(Stopwatch *watch, Gauge *gauge);
