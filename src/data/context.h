/* context.h: what one thread has at hand while it works on rows, and its tally of bad values.
 * Bad data follows Pig, usually to null. Each cause is counted, and reported once at the end. */
#pragma once

#include "data/batch.h"
#include "data/environment.h"

#include <stdatomic.h>

/* Reads as "`subject` `problem`". `problem` and `outcome` are string literals. */
typedef struct Cause {
    Span span;
    const char *subject; /* A field's name in quotes, or a function's name. */
    const char *problem;
    const char *outcome; /* NULL for the usual "became null". */
    bool is_general;     /* It is about no rows in particular, and has no outcome. */
} Cause;

static inline Cause cause_not_utf8(Span span, const char *subject) {
    return (Cause){span, subject, "is not UTF-8", "got U+FFFD for each bad byte"};
}

typedef struct Warning {
    Cause cause;
    uint64_t count;
    uint64_t first_split;
    char first_value[320]; /* Empty if there is none to show. */
    Place first_place;
} Warning;

typedef struct Warnings {
    Warning *at;
    size_t count;
    Map numbers; /* From each cause to its place in `at`. */
    Arena arena; /* For those, and the subjects. */
} Warnings;

typedef struct Context {
    const Environment *env;
    Value *scalars;         /* The rows of relations that are used as scalars. */
    atomic_bool *cancelled; /* Set by Ctrl-C, and by the first thread to fail. */
    Budget *budget;         /* NULL while a script is planned. */
    uint64_t split;         /* Orders the piece of input in hand among all those of the run. */
    uint64_t first_split;   /* How many pieces earlier sources had. */
    Warnings warnings;
    Error err;
} Context;

static inline bool context_failed(const Context *context) {
    return context->err.kind != ERROR_NONE;
}

/* Fails with ERROR_CANCELLED, for a caller that has seen the flag. */
bool context_give_up(Context *context);

/* Counts a bad value in `row` of `batch`; `offender` may be null. Under --strict it fails. */
bool context_warn(Context *context, const Cause *cause, Value offender, const Batch *batch,
                  size_t row);

/* Adds to the context's error where `row` of `batch` came from. Returns false. */
bool context_blame_row(Context *context, const Batch *batch, size_t row);

/* Moves all of `from` into `into`. */
void warnings_merge(Warnings *into, Warnings *from);
void warnings_free(Warnings *warnings);

void warning_format(Buffer *out, const Warning *warning);
