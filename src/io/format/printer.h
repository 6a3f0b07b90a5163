/* printer.h: the storer behind DUMP and PigDump, which writes rows as tuples. */
#pragma once

#include "io/storer.h"

const Storer *printer_new(const StorageSpec *spec, Arena *arena);
