/* printer.h: the storer behind DUMP and PigDump, which writes rows as tuples. */
#pragma once

#include "io/storer.h"

const Storer *printer_new(const StorageSpec *spec, Arena *arena);

/* For SELECT: fields between tabs. If the spec has any option, their names come first. */
const Storer *tab_printer_new(const StorageSpec *spec, Arena *arena);
