/* server_store.h: chooses how a spool reaches a collection on a server.
 * A new or replaced collection is staged, from the first batch on, and so appears whole or not at
 * all. Any other is sent nothing before the commit. Then it gets one transaction, where the server
 * has them and the records fit; or else plain batches, and a failure says how many were written. */
#pragma once

#include "io/mongo/spool.h"
#include "io/mongo/write_plan.h"

typedef struct ServerStore ServerStore;

/* Refuses a target that cannot be written to safely. Changes nothing. */
ServerStore *server_store_open(const WritePlan *plan, Spool *spool, Context *context);

/* To be called when the spool has grown. A failure waits for the commit. */
void server_store_advance(ServerStore *self, bool is_sorted);

/* Needs a complete spool. */
bool server_store_commit(ServerStore *self, bool is_sorted, Error *err);

void server_store_close(ServerStore *self);
