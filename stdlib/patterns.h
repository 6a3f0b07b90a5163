/* patterns.h: regular expressions, for the other families. */
#pragma once

#include "data/regex.h"
#include "expr/function.h"

/* The pattern in args[index], at its first match. NULL if there is none, or the call has failed. */
Regex *call_find_pattern(Call *call, Value subject, const Value *args, size_t index);

/* Moves to its next match. False if there is none, or the call has failed. */
bool call_find_next(Call *call, Regex *regex);
