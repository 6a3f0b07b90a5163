/* sink.h: a Storer whose rows stay in this process, and which is its own Output.
 * What takes the rows starts with one, and must stay where it is. */
#pragma once

#include "io/storer.h"

typedef struct Sink {
    Storer storer;
    Output output;
} Sink;

/* `output` needs no `commit` or `close`. */
Sink sink_new(const StorageSpec *spec, Output output);

/* What starts with the sink that has this output. */
static inline void *sink_owner(const Output *output) {
    return CONTAINER_OF(output, Sink, output);
}
