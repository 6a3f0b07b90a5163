/* row_loader.h: a loader of rows that are already in memory. */
#pragma once

#include "io/loader.h"

/* It has the spec and schema of `like`, and borrows `rows`, each a tuple of `width` columns. */
const Loader *row_loader_new(const Loader *like, size_t width, Items rows, Arena *arena);
