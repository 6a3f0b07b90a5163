/* load_statement.h: writes the LOAD that gives every field of a profile, with no value changed. */
#pragma once

#include "profile/profile.h"

/* A string of Pig Latin, which parameter substitution leaves alone. */
void load_statement_add_string(Buffer *out, Text text);

/* `load` is the operation less its AS, as in "LOAD 'a.json' USING ExtendedJson()". */
void load_statement_add(Buffer *out, const Profile *profile, const char *location,
                        const char *load);
