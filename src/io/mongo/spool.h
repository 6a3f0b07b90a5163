/* spool.h: the documents of a STORE, held in a private file until every row has been converted.
 * They are read back in pieces of a few megabytes, each of whole documents. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct Spool {
    int fd;
    uint64_t size, document_count;
    uint64_t *piece_starts;
    size_t piece_count;
    Arena arena;
} Spool;

/* A spool that failed to open may be closed. */
bool spool_open(Spool *spool, const char *folder, Error *err);
void spool_close(Spool *spool);

bool spool_add(Spool *spool, Text documents, Error *err);

/* Replaces the contents of `out`. Nothing may be added after this. */
bool spool_read_piece(const Spool *spool, size_t index, Buffer *out, Error *err);
