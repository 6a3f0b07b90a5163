/* date_parts.h: cuts a long range of an index on dates into parts, each for a cursor of its own.
 * A server fetches documents by an index at about half the speed of a scan, on one thread. */
#pragma once

#include "io/mongo/connection.h"
#include "io/mongo/stored_values.h"

/* Fills `parts` with up to `most` queries, of which each document that `test` selects matches one.
 * Returns their number, which is 0 if one cursor is better. */
size_t date_parts_cut(Connection *connection, FieldTest *test, size_t most, Text *parts,
                      Arena *arena);
