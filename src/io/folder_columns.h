/* folder_columns.h: the names in folders such as "year=2012/month=3", as columns of a LOAD.
 * They are untyped, and null for a file that lies in no such folder. A folder whose values fail one
 * of the plan's filters is not listed, so nothing in it is read. */
#pragma once

#include "io/loader.h"

/* A loader that gives the columns of `plain`, and then the names that `taken` does not have.
 * NULL if there are none, or if they cannot be found out. */
const Loader *folder_columns_add(const Loader *plain, const Schema *taken, const Environment *env,
                                 Arena *arena);
