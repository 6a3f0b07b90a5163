/* rehearsal.h: --rehearse, which computes everything and changes nothing.
 * Each STORE gives way to a stand-in that encodes its rows and keeps only a count and the first few
 * writes. A command that could change anything is passed over. What those would have done is
 * remembered, so that `rmf out` still makes room for a STORE, and a LOAD of a STORE's files gets
 * them from a private copy among the temporary files. */
#pragma once

#include "parser/ast.h"
#include "planner/plan.h"

/* Set the first two members and zero the rest. */
typedef struct Rehearsal {
    Arena *arena;
    Environment *env;
    struct Change *changes; /* In script order. */
    size_t change_count;
    bool has_passed_shell; /* So nothing is known for sure. */
    const char *folder;    /* Of the copies, or NULL. */
} Rehearsal;

void rehearsal_close(Rehearsal *rehearsal);

/* Makes the folder of the copies, unless it is there. NULL on failure. */
const char *rehearsal_folder(Rehearsal *rehearsal, Error *err);

/* The nodes to run in place of `stores`. They must then be ended, which reports on them if `ok`. */
PlanNode **rehearsal_begin(Rehearsal *rehearsal, PlanNode *const *stores, size_t count);
void rehearsal_end(Rehearsal *rehearsal, PlanNode *const *stand_ins, size_t count, bool ok);

/* Runs it if it only reads, and what it reads is as it would have been. */
bool rehearsal_command(Rehearsal *rehearsal, const Statement *statement, Error *err);

/* Points a LOAD at copies, which `run_store` makes, or warns that its input would have differed. */
typedef bool (*RunStore)(void *data, PlanNode *store);
bool rehearsal_before_load(Rehearsal *rehearsal, const char **location, Span span,
                           RunStore run_store, void *data, Error *err);

/* After an error, says so if a command that was passed over may be the cause. */
void rehearsal_report_doubt(const Rehearsal *rehearsal);
