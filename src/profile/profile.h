/* profile.h: what a relation holds, path by path.
 * It is a plan like any other: the rows are taken apart into values, one aggregate counts each
 * value at each path, and a second folds those counts into a Tally. So it is exact, runs on every
 * thread and spills. Only the tallies are held to the end, and paths.h bounds their number. */
#pragma once

#include "io/sink.h"
#include "planner/binder.h"
#include "profile/paths.h"
#include "profile/tally.h"

typedef struct Common {
    Kind kind;
    Value value;
    uint64_t count;
} Common;

typedef struct Commonest {
    Common at[COMMONEST_MAX];
    size_t count;
} Commonest;

/* One path. Text is valid UTF-8, except in `key` and in binary values. */
typedef struct PathEntry {
    const char *name; /* As in "orders[].sku". */
    Link link;
    Text key;
    struct PathEntry **children; /* In the order of the data; then any wildcard, and any element. */
    size_t child_count;

    uint64_t count;
    uint64_t parent_count; /* The objects or arrays that could have held it. */
    const Tally *tallies[KIND_COUNT];
    Kind kinds[KIND_COUNT]; /* Those of its values, from the commonest. */
    size_t kind_count;

    uint64_t distinct; /* This and the next leave out nulls, objects and arrays. */
    Commonest commonest;
    uint64_t distinct_keys; /* Of a wildcard. */
    Commonest commonest_keys;

    /* Of its commonest kind that has an order, or KIND_NULL. Kinds of numbers go together. */
    Kind range_kind;
    Value min, max;
    Histogram histogram;
} PathEntry;

/* It must stay where it is until it is freed. */
typedef struct Profile {
    Sink collector;
    PathTree tree;
    Arena arena;
    pthread_mutex_t lock;
    Map tallies; /* By slot. */

    PlanNode *store; /* For the caller to run. */
    const Schema *schema;
    bool has_documents; /* Each row is a whole document. */

    /* Set by profile_finish. */
    PathEntry *root;
    PathEntry **entries; /* All the others, each before its children. */
    size_t entry_count;
} Profile;

void profile_plan(Profile *profile, const Relation *relation, Span span);
void profile_finish(Profile *profile);
void profile_free(Profile *profile);

static inline uint64_t entry_count_of(const PathEntry *entry, Kind kind) {
    return entry->tallies[kind] ? entry->tallies[kind]->counts.total : 0;
}

/* Whether a parent has it once at most, so that `count` is a share of `parent_count`. */
static inline bool entry_is_member(const PathEntry *entry) {
    return entry->link == LINK_KEY || entry->link == LINK_FIELD;
}

/* Appends "12%" or "0.3%". Only none is 0%, and only all is 100%. */
void profile_add_share(Buffer *out, uint64_t part, uint64_t whole);
