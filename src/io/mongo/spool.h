/* spool.h: the records of a STORE, which are BSON documents, held in a private file.
 * They are read back in pieces of whole records, and a piece is sent to a server as one batch.
 * Threads: one at a time adds, while any number read. */
#pragma once

#include "base/bytes.h"
#include "io/loader.h"

#include <pthread.h>

typedef struct Spool {
    int fd;
    uint64_t size, record_count; /* Only for the thread that adds. */
    uint64_t piece_records, piece_records_max;

    pthread_mutex_t lock;
    pthread_cond_t has_grown;
    uint64_t *piece_ends;
    size_t piece_count;
    bool is_complete;
    Arena arena;
} Spool;

/* A spool that failed to open must be closed too. */
bool spool_open(Spool *spool, const char *folder, uint64_t piece_records_max, Error *err);
void spool_close(Spool *spool);

bool spool_add(Spool *spool, Text records, Error *err);

/* Says that nothing more will be added. */
void spool_complete(Spool *spool);

/* Waits until that piece is whole, and replaces the contents of `out` with it. */
ReadResult spool_read_piece(Spool *spool, size_t index, Buffer *out, Error *err);

/* Takes the first of some records that lie back to back. It is empty if there are none. */
static inline Text take_record(Text *records) {
    Text record = {records->bytes, records->length ? load_u32(records->bytes) : 0};
    *records = text_from(*records, record.length);
    return record;
}
