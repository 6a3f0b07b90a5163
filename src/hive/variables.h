/* variables.h: replaces ${NAME}, ${hivevar:NAME}, ${hiveconf:KEY}, ${system:KEY} and ${env:NAME}.
 * A bare name is a variable, or failing that a setting. Comments are left alone. */
#pragma once

#include "base/error.h"
#include "data/environment.h"

typedef struct HiveVariables {
    const Map *values; /* Of strings, from --hivevar and SET hivevar:NAME. */
    const Environment *env;
} HiveVariables;

/* NULL if it has no value. */
const char *hive_variable(const HiveVariables *variables, const char *name);

/* The text of one statement, as a Source that is derived from it. */
const Source *hive_substitute(const HiveVariables *variables, Span statement, Arena *arena,
                              Error *err);
