/* locks.h: the writer's side of the locks that warehouse.h describes. */
#pragma once

#include "io/warehouse/warehouse.h"

/* Waits until it alone has `table`, unless that is NULL, and the catalog. Gives a descriptor whose
 * closing frees them, or -1. */
int locks_take_for_change(Warehouse *warehouse, const char *table, Error *err);
