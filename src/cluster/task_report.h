/* task_report.h: what a task tells the driver when it ends. */
#pragma once

#include "base/journal.h"
#include "cluster/stage.h"

/* One node's share of a task's work. */
typedef struct NodeReport {
    size_t id;
    uint64_t rows, bytes;
    int64_t time; /* In microseconds. */
    bool was_stopped;
} NodeReport;

typedef struct TaskReport {
    Error err; /* If there is one, there is nothing else. It holds no password. */
    uint64_t read_digest, spilled_size;
    Shipment *shipments; /* For each of the stage's links. */
    size_t shipment_count;
    NodeReport *nodes;
    size_t node_count;
    Warnings warnings;
} TaskReport;

void task_report_write(Buffer *out, const TaskReport *report);

/* Reads the reports of one job. A zeroed `phrases` is ready. */
typedef struct ReportReader {
    const Journal *journal;
    Arena *arena; /* It must outlast the warnings. */
    Map phrases;  /* Warnings are told apart by the addresses of these. */
} ReportReader;

/* The warnings are the caller's to free. */
void task_report_read(ReportReader *reader, Text bytes, TaskReport *report);
