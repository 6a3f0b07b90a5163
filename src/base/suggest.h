/* suggest.h: "did you mean". Offer every known name, then add the hint to the error. */
#pragma once

#include "base/error.h"

typedef struct Suggestion {
    Text wanted;
    char best[128]; /* Empty until a name is near enough. */
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *name);

/* Returns false, like the functions that set errors. */
bool suggestion_hint(const Suggestion *suggestion, Error *err);
