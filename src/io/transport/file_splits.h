/* file_splits.h: divides files into splits of about pig.maxCombinedSplitSize bytes.
 * Small files that follow one another share a split. A large one is cut between records, at places
 * that the listing process finds, so that no reader has to guess. Where a format can tell a
 * record's start from the bytes around it, that costs one short read for each cut. In any other the
 * whole file must be framed, which is done only if it is much of the input. A file that is
 * compressed or converted, or whose server has no ranges, stays whole. */
#pragma once

#include "io/splits.h"
#include "io/transport/file_blocks.h"

bool file_split_size(const Environment *env, int64_t *size, Error *err);

/* Adds one split at least. With no framing, all the files go in one. */
bool file_splits_list(const Listing *listing, const Framing *framing, Splits *splits,
                      Context *context);

/* Adds the files of such a split to a listing, with their extents. */
bool listing_add_split(Listing *listing, Text split, Arena *arena, Error *err);
