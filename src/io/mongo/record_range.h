/* record_range.h: reads a plain collection in parts, so that several server threads scan it at
 * once. A server numbers a collection's records in the order of their insertion, and a
 * natural-order `find` can start after any such record id and tell the id that it reached. That
 * costs the server little more than one scan, where ranges of `_id` cost it three or four times as
 * much.
 *
 * Ids are never reused and a record keeps its id, so a document that exists throughout is read
 * once, whatever else is inserted or deleted. Each batch is a `find` of its own, which leaves no
 * cursor to lose, can be sent again, and fails if the collection was replaced.
 *
 * The interface is not documented, and ids mean nothing on another member. */
#pragma once

#include "io/mongo/catalog.h"
#include "io/mongo/cursor.h"

/* The records whose ids are above `after`, up to and including `last`. */
typedef struct RecordRange {
    int64_t after, last;
    bool is_open_ended; /* Nothing lies beyond it, so a batch may run past `last`. */
    int64_t part_size;  /* In ids, from mongo.input.split_size. 0 if that is not set. */
    int64_t batch_max;  /* Falls each time that a batch runs past `last`. */
} RecordRange;

static inline bool record_range_is_empty(const RecordRange *range) {
    return range->after >= range->last;
}

/* Finds the range of the whole collection. That is left empty if the collection is small, or if
 * this server cannot read it in parts. Fails only if the server stops answering. */
bool record_range_probe(Cursor *cursor, const CollectionInfo *info, RecordRange *whole, Error *err);

/* Takes the next part from the front of `rest`. With no size set they shrink, so that readers end
 * together. */
RecordRange record_range_cut(RecordRange *rest, size_t reader_count);

/* Fills the block with the next batch, and removes that from the range. */
ReadResult record_range_next(RecordRange *range, Cursor *cursor, const CollectionInfo *info,
                             Block *block, Error *err);
