/* zone_table.h: lets packed rows pass between processes, each of which numbers zones its own way.
 * The sender adds its table once it has packed the rows. */
#pragma once

#include "base/wire.h"
#include "data/value.h"
#include "data/zone.h"

typedef struct ZoneTable {
    Zone *own; /* For each of the sender's named zones. NULL if the numbers agree. */
    size_t count;
} ZoneTable;

void zone_table_add(Buffer *out);

/* Fails if this machine lacks one of the zones. */
bool zone_table_take(Wire *wire, ZoneTable *table, Arena *arena, Error *err);

/* For values that packed_read has just given. What is nested in them is changed in place. */
void zone_table_translate(const ZoneTable *table, Value *values, size_t count);
