/* catalog.h: a warehouse's tables, to and from the JSON that docs/hive.md describes.
 * Every later release must read what this writes. A change that an earlier one would misread, or
 * would drop when it rewrites the file, needs a higher version. */
#pragma once

#include "io/warehouse/table.h"

#define CATALOG_NAME "_catalog.json"

typedef struct Move {
    const char *from, *to;
} Move;

/* Renames that belong together. The first `removal_count` take old files into the staging folder,
 * and the others bring new ones out of it. */
typedef struct Moves {
    const char *staging;
    Move *at;
    size_t count, removal_count;
} Moves;

typedef struct Catalog {
    Map tables;       /* Of Table, by name. A table never changes once it is here. */
    Moves unfinished; /* Decided, but perhaps not yet carried out. */
} Catalog;

/* `folder` is the warehouse's. */
bool catalog_parse(Text text, const char *folder, Catalog *catalog, Arena *arena, Error *err);

/* Fails if something in it is not UTF-8. */
bool catalog_format(Buffer *out, const Catalog *catalog, const char *folder, Error *err);

/* Whether rows that were written for one can be read as the other. */
bool table_definitions_equal(const Table *a, const Table *b);

/* Fails with the nearest name as a hint. */
const Table *catalog_find(const Catalog *catalog, const char *name, Span span, Error *err);
