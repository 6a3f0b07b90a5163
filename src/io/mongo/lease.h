/* lease.h: names for staging collections, which show whether the run that made one is alive.
 * A name holds the server's time, a machine and a process. On that machine, the run is alive while
 * the process is. For other machines, a run that lasts notes the time every minute in a second
 * collection, NAME.alive, and is taken for dead after an hour of silence. */
#pragma once

#include "io/mongo/primary.h"

typedef struct Lease Lease;

/* Creates no collection yet. */
Lease *lease_take(Primary *primary, Error *err);
const char *lease_name(const Lease *self);

/* Frees the lease. `primary` is NULL if the server is known to be out of reach. */
void lease_release(Lease *self, Primary *primary);

/* Drops what dead runs left in the location's database, as far as this user may. */
void lease_clear_dead(Primary *primary);
