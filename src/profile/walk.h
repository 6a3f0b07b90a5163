/* walk.h: the operators of a profile. Each gives rows of a slot, a value and how often it was seen.
 * A node's `data` is a Walk. */
#pragma once

#include "exec/operator.h"
#include "profile/paths.h"

enum { SEEN_SLOT, SEEN_VALUE, SEEN_COUNT, SEEN_WIDTH };

typedef struct Walk {
    PathTree *tree;
    const Schema *columns; /* NULL if the one column is the whole row: a document, or a tuple. */
} Walk;

/* Takes rows apart, and adds their paths to the tree. Text comes out as unchecked bytes. */
extern const OperatorClass walk_operator;

/* Once the tree is complete, these share out the rows of the first. One takes those of the paths
 * that no merge has touched. The other takes the rest, and moves them to the paths that remain. */
extern const OperatorClass unmerged_operator, merged_operator;
