/* blocks.h: what passes between tasks. Spark and Python see only opaque blocks and their buckets.
 * A block has a head, and then packed rows or a STORE's receipt. Spark hands blocks over in any
 * order, so they wait in a file, the inbox, and are read from there in the order of their making.
 */
#pragma once

#include "cluster/stage.h"

typedef struct BlockHead {
    uint32_t node, input; /* The edge that it goes along. */
    uint32_t task, sequence;
    uint64_t row_count;
    uint64_t digest; /* Of the count too, since rows with no columns take no bytes. */
} BlockHead;

/* One link of one task. Threads: one at a time. */
typedef struct Outlet {
    int fd;
    const Link *link;
    size_t task, index; /* Of its task, in the job and in the stage. */
    uint32_t block_count;
    Shipment shipment;
    Arena *arena; /* For its samples. */
} Outlet;

/* Leaves room for the head, in an empty buffer. */
void block_begin(Buffer *block);

/* Sends it to one of the link's buckets, counted from 0, and empties the buffer. */
bool outlet_send(Outlet *outlet, size_t bucket, Buffer *block, size_t row_count, Error *err);

/* A task's last word, which goes to the driver. */
bool block_send_report(int fd, Text report, Error *err);

typedef struct Parcel {
    BlockHead head;
    uint64_t offset, size; /* Of what follows the head. */
} Parcel;

/* A file of fields, each after its length in eight bytes. Threads: any may read parcels. */
typedef struct Inbox {
    int fd;
    uint64_t offset; /* Of the next field. */
    Parcel *parcels;
    size_t parcel_count;
    uint64_t digest; /* The sum of theirs. */
} Inbox;

/* The next field, with a NUL after it. */
bool inbox_take(Inbox *inbox, Text *field, Arena *arena, Error *err);

/* Takes all the other fields as blocks, and puts them in order. */
bool inbox_sort(Inbox *inbox, Arena *arena, Error *err);

/* Those that came along one edge. */
const Parcel *inbox_find(const Inbox *inbox, PlanEdge edge, size_t *count);

/* Replaces what is in `out`, and leaves the padding that packed rows need after it. */
bool inbox_read(const Inbox *inbox, const Parcel *parcel, Buffer *out, Error *err);
