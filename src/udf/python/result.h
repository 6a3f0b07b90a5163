/* result.h: makes what a Python function returned a sound value of the type that it declared.
 * It is converted only where nothing is lost: 3 fits a double and 3.0 an int, but 3.5 does not. */
#pragma once

#include "data/cast.h"

typedef struct Fitting {
    Cast cast;
    const char *problem; /* After a failure, as in "3.5 is not an int". */
} Fitting;

/* `value` is from unpickle, and is changed in place at every depth. */
bool result_fit(Value *value, const Field *field, Fitting *fitting);
