/* paths.h: the tree of the paths found in some rows, which stays small whatever their keys are.
 * A key that looks like an id goes to its object's wildcard, "*". So do all the keys of an object
 * that turns out to have too many: it is opened, and the paths that it had are merged into the
 * wildcard's. What was counted under those is moved afterwards, so the input is read only once.
 * Threads: any may add paths. The members may be read once none does. */
#pragma once

#include "base/map.h"
#include "profile/kind.h"

#include <pthread.h>

enum { KEYS_MAX = 1000, PATHS_MAX = 20000 };

typedef enum Link {
    LINK_KEY,
    LINK_FIELD, /* A key that is never folded: a declared name, or a document's "_id". */
    LINK_WILDCARD,
    LINK_ELEMENT,
} Link;

typedef struct Path {
    size_t id; /* Its place in the tree's `paths`. This and the next three never change. */
    struct Path *parent;
    Link link;
    Text key;

    size_t position; /* The earliest that it was seen at in its object. */
    Map members;     /* Of Path. Some may have been merged. */
    size_t key_count;
    struct Path *wildcard, *element;
    struct Path *merged_into;
    bool is_open, has_absorbed;
} Path;

typedef struct PathTree {
    pthread_mutex_t lock;
    Arena arena;
    Path *root; /* Stands for the row. */
    Path **paths;
    size_t count, merged_count;
} PathTree;

void path_tree_init(PathTree *tree);
void path_tree_free(PathTree *tree);

/* Numbers, dates, hexadecimal ids, e-mail addresses, and names with a serial number in them. */
bool key_looks_like_id(Text key);

/* Finds or adds a child. For a LINK_KEY that may be the wildcard. */
Path *path_child(PathTree *tree, Path *parent, Link link, Text key);

void path_seen_at(PathTree *tree, Path *path, size_t position);

/* The path that now stands for this one. */
static inline Path *path_resolved(Path *path) {
    while (path->merged_into)
        path = path->merged_into;
    return path;
}

/* A path and a kind as one number, for rows to be grouped by. */
static inline Value slot_of(const Path *path, Kind kind) {
    return value_long((int64_t)(path->id * KIND_COUNT + kind));
}

static inline Path *slot_path(const PathTree *tree, Value slot) {
    return tree->paths[slot.integer / KIND_COUNT];
}

static inline Kind slot_kind(Value slot) {
    return (Kind)(slot.integer % KIND_COUNT);
}
