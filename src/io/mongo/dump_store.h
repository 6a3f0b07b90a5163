/* dump_store.h: writes a spool to a collection in a dump folder, as mongorestore will read it.
 * The file is written anew beside the old one, synced and renamed, so a failure changes nothing. */
#pragma once

#include "io/mongo/spool.h"
#include "io/mongo/write_plan.h"

/* Refuses a location that dump_store could not write to. Changes nothing. */
bool dump_store_check(const WritePlan *plan, Error *err);

bool dump_store(const WritePlan *plan, Spool *spool, Context *context);
