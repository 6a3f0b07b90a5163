/* storer.h: what STORE and DUMP need from a format and a location.
 * Rows are encoded in parallel and written in order, to a place that nobody can see. Nothing
 * becomes visible before `commit`, which is called only once every STORE of the segment has been
 * computed. Where the relation has no schema, a batch has one column, which holds each row as a
 * tuple. */
#pragma once

#include "io/loader.h"

typedef struct Output Output;
struct Output {
    /* Appends whole records to `out`. Any thread may call this at any time. */
    bool (*encode)(const Output *output, const Batch *batch, Buffer *out, Context *context);

    /* Takes what one or more calls of `encode` made. One thread at a time calls this. */
    bool (*write)(Output *output, Text bytes, Context *context);

    bool (*commit)(Output *output, Context *context);

    /* Always called last. Discards whatever was not committed, and frees the output. */
    void (*close)(Output *output);

    /* Optional, and the same as `write` in two steps, of which any thread may do the first. */
    bool (*compress)(const Output *output, Text bytes, Buffer *out, Context *context);
    bool (*write_compressed)(Output *output, Text bytes, Context *context);

    /* For io/parts.h. A part has the first in place of `commit`; closing then keeps what it staged.
     * A shared output has the second in place of `write`, and takes what the first appended. */
    bool (*finish)(Output *part, Buffer *receipt, Context *context);
    bool (*adopt)(Output *shared, Text receipt, Context *context);

    bool is_sorted; /* The script asked for the order that the rows come in. Set after `open`. */
};

enum { REHEARSED_WRITES_MAX = 3 };

/* What the statements that a rehearsal passed over would have done to a STORE's target. */
typedef enum TargetState { TARGET_AS_FOUND, TARGET_REMOVED, TARGET_WRITTEN } TargetState;

typedef struct Storer Storer;
struct Storer {
    StorageSpec spec;
    bool appends; /* Several STOREs of a segment may have its location. */

    /* Called before anything is computed, so this is where an existing output is refused. */
    Output *(*open)(const Storer *storer, Context *context);

    /* For --rehearse, in place of `open`; neither changes anything. The first refuses what `open`
     * would, and appends what the rows would be: "... would be `effect`". The second encodes a
     * batch, on any thread, but appends only a line for each of the first few writes. */
    bool (*check)(const Storer *storer, TargetState state, Buffer *effect, Context *context);
    bool (*rehearse)(const Storer *storer, const Batch *batch, Buffer *out, Context *context);

    /* Optional, for io/parts.h: an output that other processes can stage parts of. The first is in
     * place of `open`, and appends what they need for the second. Either may give NULL and no
     * error, and the rows then go to the first process. */
    Output *(*open_shared)(const Storer *storer, Buffer *ticket, Context *context);
    Output *(*open_part)(const Storer *storer, Text ticket, size_t number, Context *context);
};

/* Checks the options, and allocates only from `arena`. */
typedef const Storer *(*StorerConstructor)(const StorageSpec *spec, const Environment *env,
                                           Arena *arena, Error *err);
