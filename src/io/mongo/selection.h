/* selection.h: a set of the values that one field of a document may hold, and the query for it.
 * A server compares a value only with those of its own bracket, so a set is some ranges in each
 * bracket that has a useful order, and some other types as wholes. All of it lives in arenas. */
#pragma once

#include "io/mongo/command.h"

/* A place in an order: just before or just after a value, which is a number or a text. The two ends
 * of every order have an infinite number. A long double holds each long and each double exactly. */
typedef struct __attribute__((packed, aligned(8))) Cut {
    long double number;
    Text text;
    bool is_after;
} Cut;

#define CUT_FIRST ((Cut){-INFINITY})
#define CUT_LAST ((Cut){INFINITY, .is_after = true})

typedef struct Range {
    Cut from, to;
} Range;

/* In any order, and they may overlap. */
typedef struct Ranges {
    Range *at;
    size_t count;
} Ranges;

int cut_compare(Cut a, Cut b);
bool range_is_point(Range range);

/* Does nothing if the range is empty. */
void ranges_add(Ranges *ranges, Cut from, Cut to, Arena *arena);
bool ranges_overlap(Ranges ranges, Cut from, Cut to);
Ranges ranges_complement(Ranges ranges, Arena *arena);

typedef enum Bracket {
    NUMBERS,    /* Of all four types, without NaN. */
    DATES,      /* As milliseconds. */
    STRINGS,    /* With symbols, in the order of their bytes. */
    OBJECT_IDS, /* As 24 hexadecimal digits. */
    BOOLEANS,   /* As 0 and 1. */
    BRACKET_COUNT
} Bracket;

/* A set of whole types, as bits. Those below BRACKET_COUNT stand for the brackets. */
typedef uint32_t Kinds;

enum {
    ANY_NUMBER = 1 << NUMBERS,
    ANY_DATE = 1 << DATES,
    ANY_STRING = 1 << STRINGS,
    ANY_OBJECT_ID = 1 << OBJECT_IDS,
    ANY_BOOLEAN = 1 << BOOLEANS,
    ANY_DOCUMENT = 1 << 5,
    ANY_ARRAY = 1 << 6,
    ANY_BINARY = 1 << 7,
    ANY_TIMESTAMP = 1 << 8,
    ANY_REGEX = 1 << 9,
    ANY_CODE = 1 << 10,

    ANY_SCOPED_CODE = 1 << 11,
    ANY_DB_POINTER = 1 << 12,
    ANY_MIN_KEY = 1 << 13,
    ANY_MAX_KEY = 1 << 14,
    ANY_NAN = 1 << 15,
    ANY_NULL = 1 << 16, /* Also undefined, and a field that is missing. */
    ANY_BUT_NULL = ANY_NULL - 1,
};

typedef struct Selection {
    Ranges ranges[BRACKET_COUNT];
    Kinds others; /* Never holds a bracket's bit. */
} Selection;

void selection_add_kinds(Selection *selection, Kinds kinds, Arena *arena);
void selection_remove_kinds(Selection *selection, Kinds kinds);
void selection_add(Selection *selection, const Selection *more, Arena *arena);
void selection_intersect(Selection *selection, Selection *other, Arena *arena);

/* Whether some bracket has over `most` ranges that are more than a point. */
bool selection_exceeds(const Selection *selection, size_t most);

/* Widens it, so that none has. */
void selection_simplify(Selection *selection, size_t most);

/* Widens it, so that it holds under any collation. */
void selection_ignore_string_order(Selection *selection, Arena *arena);

/* A query that matches each document whose `path` holds one of the values, and some arrays too. */
bson_t *selection_query(Selection *selection, const char *path);

/* Appends to a BSON array, and frees `document`. */
void query_list_add(bson_t *list, bson_t *document);

/* {`operator`: `list`}, or the list's only query. Frees the list, which is not empty. */
bson_t *query_junction(const char *operator, bson_t * list);
