/* library.h: finds a function by name. Each file of this folder holds one family, as a table. */
#pragma once

#include "base/suggest.h"
#include "expr/function.h"

#define BUILTIN_PACKAGE "org.apache.pig.builtin"

typedef struct Family {
    const char *title;
    const Function *functions;
    size_t count;
} Family;

#define FAMILY(title, table)                                                                       \
    { title, table, COUNT_OF(table) }

/* In the order of the manual, and ended by NULL. */
extern const Family *const library_families[];

/* By its short name or its Java class. Of two with one short name, the earlier family's wins. */
const Function *library_find(const char *name);

void library_suggest(Suggestion *suggestion);

/* For a function that mpig lacks: what serves the purpose that its short name tells of, or NULL. */
const char *library_substitute(const char *name);

/* Adds the hints that say what to do without a JVM. Returns false. */
bool library_hint_ways_out(Error *err);
