/* delivery.h: one pass of a spool into a collection on a server, and a tally of what arrived.
 * Each connection takes the next piece and sends it as a batch, so a single one keeps their order.
 * Nothing is sent twice here. On a replica set or cluster the driver resends a batch once, under a
 * number that keeps the server from applying it again. */
#pragma once

#include "io/mongo/connection.h"
#include "io/mongo/spool.h"
#include "io/mongo/write_plan.h"

enum { DELIVERY_THREADS_MAX = 8 };

typedef enum Ordering {
    STOP_AT_REFUSAL,  /* The server takes the records in order, up to one that it refuses. */
    STOP_AFTER_BATCH, /* It takes all that it can of a batch, so a router may split that up. */
    GO_ON_PAST_REFUSALS,
} Ordering;

/* The caller sets the first group of members, and zeroes the rest. */
typedef struct Delivery {
    const WritePlan *plan;
    Spool *spool;
    const char *collection;
    const atomic_bool *cancelled;
    Ordering ordering;
    bool awaits_journal;

    atomic_size_t next_piece;
    atomic_bool is_stopped, has_failed;
    pthread_t threads[DELIVERY_THREADS_MAX];
    size_t thread_count;

    atomic_uint_fast64_t written, refused;
    atomic_uint_fast64_t uncertain; /* Sent, with no word of what became of them. */
    Error err;                      /* The first failure, and the server's code for it. */
    uint32_t refusal;
} Delivery;

/* Starts sending on other threads, which wait for the spool while it is being filled. */
void delivery_start(Delivery *self, size_t connection_count);

/* These need a complete spool. The first waits for the threads and sends whatever is left. */
bool delivery_finish(Delivery *self);
void delivery_abandon(Delivery *self);

/* Sends everything on one connection, within any transaction that its session has open. Where the
 * server failed it, `reply` is replaced by the answer. */
bool delivery_send(Delivery *self, Connection *connection, bson_t *reply);

/* Says in a hint how much of a failed delivery was written. Returns false. */
bool delivery_report(const Delivery *self, Error *err);
