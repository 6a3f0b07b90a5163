/* pickle.h: Values in Python's pickle format, which its own C code reads and writes at full speed.
 * Only the opcodes that worker/mpig_values.py calls for are known, and reading runs nothing. */
#pragma once

#include "base/buffer.h"
#include "data/value.h"

/* Writes one pickle. */
typedef struct Pickler {
    Buffer *out;
    Arena *arena;          /* For looking inside encoded values. */
    uint32_t named_makers; /* A bit for each type whose constructor is in the memo. */
} Pickler;

void pickle_add(Pickler *pickler, Value value);

/* What is added between these two becomes a tuple. */
void pickle_open_tuple(Pickler *pickler);
void pickle_close_tuple(Pickler *pickler);

void pickle_end(Pickler *pickler);

/* Reads any number of pickles, one after another. The values borrow from `bytes`, and are not yet
 * sound: a bag may hold anything, a map's keys be anything, and nesting be of any depth.
 * `zone` is for a datetime that has none. */
bool unpickle(Text bytes, Zone zone, Arena *arena, Items *values);
