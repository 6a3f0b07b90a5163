/* dump_update.h: does to the documents of a dump what a server would, for the usual updates.
 * Those select by the equality of top-level fields, and replace the document or use $set,
 * $setOnInsert, $unset and $inc on top-level fields. The updates are held in memory by their key,
 * so that the documents need to pass by only once. */
#pragma once

#include "data/bson.h"
#include "io/mongo/spool.h"
#include "io/mongo/write_plan.h"

/* Refuses a template that is not of that kind. */
bool dump_update_check(Text query, Text change, Error *err);

typedef struct DumpUpdates DumpUpdates;

DumpUpdates *dump_updates_read(const WritePlan *plan, Spool *spool, Error *err);
void dump_updates_free(DumpUpdates *self);

/* Takes each document in turn, and points it at what it becomes. That lasts until the next call. */
bool dump_updates_apply(DumpUpdates *self, Text *document, Error *err);

/* After the last document: each that an upsert adds. */
ReadResult dump_updates_next_upsert(DumpUpdates *self, Text *document, Error *err);

/* Fills `inserts` with the documents that such updates leave in an empty collection, holding only
 * a piece at a time. False if that cannot tell, as when a key comes again in a later piece. */
bool dump_updates_as_inserts(const WritePlan *plan, Spool *updates, Spool *inserts,
                             const atomic_bool *cancelled);
