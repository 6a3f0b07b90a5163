/* bson_picker.h: fills the columns of a batch from BSON documents that nobody has checked.
 * Only what the plan uses is converted, at any depth, and a document is walked no further than the
 * last of that. Every length that is followed is checked. Of repeated keys the first counts.
 * One thread owns a picker. */
#pragma once

#include "io/format/bson/bson_convert.h"
#include "io/format/bson/bson_decoder.h"
#include "io/format/bson/bson_picks.h"

typedef struct BsonPicker BsonPicker;

/* Sets up `batch`, all but its count and origin. The picker lives in `arena`. */
BsonPicker *bson_picker_new(const BsonMapping *mapping, const Usage *usage, bool is_file,
                            Batch *batch, BsonConverter *converter, Context *context, Arena *arena);

/* What it wants of each document. NULL if that is everything. */
const Picks *bson_picker_picks(const BsonPicker *picker);

/* Takes a document, with a checked size, for each row of the batch. Nothing is read from `limit`
 * on. Gives how many rows it filled: it stops if the context fails, and at a damaged document. */
size_t bson_picker_fill(BsonPicker *self, const char *const *documents, const char *limit);

/* The most rows that its batch can have. */
size_t bson_picker_capacity(const BsonPicker *picker);
