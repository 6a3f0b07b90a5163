/* function_table.h: HiveQL's operators, functions and aggregates, a row for each. */
#pragma once

#include "hive/functions.h"

typedef struct Site Site;

/* A parameter is a word below, then "?" if it may be left out, or "..." for any number of them.
 *   boolean array map any   taken as it is
 *   string                  any value that is not nested, converted
 *   bytes                   the same, but a BINARY stays one
 *   int bigint double       any number or string, converted
 *   number                  any number, or a string as a DOUBLE
 *   date                    a DATE, a TIMESTAMP, or a string as a DATE
 *   timestamp               any of those, converted */
typedef struct HiveFunction {
    const char *names;      /* With a space between two. */
    const char *parameters; /* With ", " between two. */
    const char *result;     /* A type, or "same" for that of the first argument. With `bind`, it is
                             * only for the manual, and an operator has none. */
    const char *body;       /* For hive_body_find, where that is not the first of the names. */
    HiveExpr (*bind)(Site *site); /* Where it is not just a call of the body. */
    int variant;                  /* Tells apart the rows that share that. */
    bool is_aggregate;
} HiveFunction;

/* Ended by a row with no names. */
extern const HiveFunction hive_functions[];

/* The names of Hive's other functions, likewise. */
extern const char hive_unsupported_functions[];

/* The variants of the variances. */
enum { OF_SAMPLE = 1, AS_DEVIATION = 2 };

/* The body that a row calls. */
const char *hive_function_body(const HiveFunction *function, Arena *arena);
