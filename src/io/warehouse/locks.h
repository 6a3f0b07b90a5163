/* locks.h: the writer's side of the locks that warehouse.h describes. */
#pragma once

#include "io/warehouse/warehouse.h"

/* Waits until it alone has `table`, unless that is NULL, and the catalog. Gives a descriptor to end
 * the change with, or -1. */
int locks_begin_change(Warehouse *warehouse, const char *table, Error *err);
void locks_end_change(const Warehouse *warehouse, const char *table, int fd);
