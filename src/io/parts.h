/* parts.h: a STORE whose rows are computed by tasks in other processes.
 * A task only stages its part, and gives receipts for it. So it may fail, be run twice at once, or
 * outlive the job, and nobody sees any of that. The driver collects the receipts of one attempt at
 * each task, and commits with the promises that the Storer makes on one machine.
 * A task that can reach the staged folder writes its files there, and its receipt names them. In
 * all other cases, such as a collection, DUMP, or a disk that only the driver has, the receipts
 * hold the rows themselves, and the driver's own Output writes them. */
#pragma once

#include "io/storer.h"

/* Takes a task's receipts, each of a few megabytes at most. One thread at a time calls it. */
typedef struct ReceiptSink {
    bool (*take)(struct ReceiptSink *sink, Text receipt, Error *err);
} ReceiptSink;

/* A task's stand-in for `whole`. Its commit gives the last receipt. Parts count from 0. */
const Storer *part_storer_new(const Storer *whole, Text ticket, size_t number, ReceiptSink *sink,
                              Arena *arena);

/* The driver's side. Threads: one at a time. */
typedef struct Collector Collector;

/* Opens the output, so an existing one is refused here. NULL on failure. */
Collector *collector_open(const Storer *storer, bool is_sorted, Context *context);

/* What each task needs for part_storer_new. It may hold a password. */
Text collector_ticket(const Collector *collector);

/* Wants part 0's receipts in the order in which they were given, then part 1's, and so on. One that
 * is missing, repeated or from another attempt is an error. */
bool collector_take(Collector *collector, Text receipt, Context *context);

/* Fails unless it has had the whole of `part_count` parts, which is one at least. */
bool collector_commit(Collector *collector, size_t part_count, Context *context);

/* Always called last. Discards all that any attempt staged and that was not committed. */
void collector_close(Collector *collector);
