/* splits.h: a LOAD's input, divided among processes.
 * One process lists the splits. Another, which has made the same Loader, puts one of them in its
 * ScanRequest and reads as usual. Read in turn, the splits give the rows that one read of the whole
 * gives, and for files in the same order. Reading a split again gives the same blocks. Where that
 * cannot hold, as for a file that has changed or that the reader cannot see, the read fails. */
#pragma once

#include "io/loader.h"

typedef struct Split {
    Text bytes;   /* Never empty. They may hold a password. */
    int64_t size; /* About how many bytes of input it covers, or negative if that is unknown. */
} Split;

typedef struct Splits {
    Arena *arena;
    Split *at;
    size_t count;
    bool has_later_filters; /* Those who read will have more filters than the lister has. */
} Splits;

/* Fills `splits`, which has only its arena, with one at least. Filters that need a scalar are left
 * to those who read. The warnings about the input as a whole go to this context, not to theirs. */
bool splits_list(const Loader *loader, const ScanRequest *request, Splits *splits,
                 Context *context);

/* In place of the loader's `open`, for a request that has a split. It may change the request. */
BlockSource *split_open(const Loader *loader, ScanRequest *request, Context *context);

/* For loaders. These copy their text. The second puts it before each split so far, and the third
 * takes it off again. */
void splits_add(Splits *splits, Text bytes, int64_t size);
void splits_prefix(Splits *splits, Text prefix);
Text split_take_prefix(Text *split);
