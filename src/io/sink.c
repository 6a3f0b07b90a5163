#include "io/sink.h"

static Output *open_output(const Storer *storer, Context *context) {
    return &((Sink *)storer)->output;
}

static bool commit_nothing(Output *output, Context *context) {
    return true;
}

static void close_nothing(Output *output) {
}

Sink sink_new(const StorageSpec *spec, Output output) {
    output.commit = output.commit ? output.commit : commit_nothing;
    output.close = close_nothing;
    return (Sink){{.spec = *spec, .open = open_output}, output};
}
