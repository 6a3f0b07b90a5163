/* plan.h: the logical plan, a graph of nodes in which a relation that is read twice is one node.
 * Every expression belongs to one of a node's inputs and is evaluated on that input's columns, so
 * most rules need not care what kind of node they have.
 * Columns keep their positions for good: one that is pruned is just no longer filled. A relation
 * with no schema is one column that holds each row as a tuple. */
#pragma once

#include "expr/function.h"
#include "io/storer.h"

/* Of a chain of nodes. Planning and running recurse along it, within POOL_STACK_SIZE. */
enum { PLAN_DEPTH_MAX = 50000 };

typedef enum PlanKind {
    /* Kind          The inputs' expressions          The columns that it gives */
    PLAN_LOAD,      /* (no input)                     the loader's */
    PLAN_PROJECT,   /* values                         those */
    PLAN_UNNEST,    /* values, some of them bags      those, with a tuple for each bag, crossed */
    PLAN_FILTER,    /* a condition                    the input's */
    PLAN_ASSERT,    /* a condition                    the input's */
    PLAN_LIMIT,     /* a count that reads no column   the input's */
    PLAN_UNION,     /* none                           the inputs', one after another */
    PLAN_SORT,      /* keys                           the input's */
    PLAN_RANK,      /* keys                           a long, then the input's */
    PLAN_JOIN,      /* keys; none for CROSS           the first input's, then the second's */
    PLAN_GROUP,     /* keys, a tuple, any sort key    the key, then a bag for each input */
    PLAN_AGGREGATE, /* keys, then values to fold      the keys, then each fold; in no order */
    PLAN_STREAM,    /* none                           those of its command's loader */
    PLAN_PATHS,     /* values                         those of profile/walk.h */
    PLAN_SCALAR,    /* the row as a tuple             none */
    PLAN_STORE,     /* none                           none */
    PLAN_KIND_COUNT
} PlanKind;

typedef struct PlanNode PlanNode;

typedef struct PlanInput {
    PlanNode *node;
    ExprList exprs;
    bool is_kept; /* In a JOIN: its rows stay even without a match. */
} PlanInput;

typedef struct PlanEdge {
    PlanNode *node;
    size_t input;
} PlanEdge;

/* One aggregate of a PLAN_AGGREGATE, over the value numbered `value` after the keys of `input`. */
typedef struct Fold {
    const char *name;
    const Aggregate *aggregate;
    size_t input, value;
} Fold;

/* How the keys of one input of a GROUP rule out rows of the others: see sift_groups.c. */
typedef struct Sieve {
    enum { SIEVE_NONE, SIEVE_KEEPS_MATCHES, SIEVE_DROPS_MATCHES } kind;
    size_t input;
} Sieve;

struct PlanNode {
    PlanKind kind;
    Span span;
    const char *alias; /* Of the statement that it came from, or NULL. */
    const Schema *schema;
    PlanInput *inputs;
    size_t input_count;
    size_t parallel;     /* That statement's PARALLEL, or 0. */
    bool checks_nesting; /* Of its expressions' values: see nesting.h. */

    const char *keyword; /* Of its step, where the span does not start with that. */
    const Loader *loader;
    ScanRequest scan;
    const Storer *storer;
    const struct StreamCommand *command;
    const bool *is_unnested; /* For each of UNNEST's values. */
    const char *message;     /* ASSERT's, or NULL. */
    size_t scalar_index;
    size_t build_input;                         /* The input of a JOIN that is held in memory. */
    const struct OperatorClass *operator_class; /* Of PATHS, with its `data`. */
    const void *data;

    const KeyOrder *orders; /* SORT's and RANK's. */
    int64_t limit;          /* How many rows of a SORT are wanted; negative for all. */
    bool is_implied;        /* A SORT that the script did not ask for: groups come out in order. */
    bool is_dense;

    size_t key_count; /* GROUP's and AGGREGATE's. */
    bool needs_bags;  /* A GROUP that could not become an AGGREGATE. */
    Sieve sieve;
    Fold *folds;
    size_t fold_count;
    /* If there are any, AGGREGATE's keys are only a first step: these are computed from them, once
     * for each group, and are the keys that it merges on and gives. */
    ExprList final_keys;
    /* For the halves of an AGGREGATE on a cluster: the folds' states follow the keys. */
    bool gives_states, takes_states;

    /* Set by plan_refresh. */
    size_t id;    /* Its place in Plan.nodes. */
    size_t depth; /* The longest chain of nodes below it. */
    PlanEdge *consumers;
    size_t consumer_count;
    PlanNode **scalars; /* Those that its expressions read. */
    size_t scalar_count;

    const Usage *usage; /* Of its rows; never NULL. */
};

/* What one segment runs. It is a copy, so rules may change it. */
typedef struct Plan {
    Arena *arena;
    const Environment *env;
    PlanNode **stores; /* In script order. */
    size_t store_count;
    PlanNode **scalars; /* By index; NULL for one that this plan does not use. */
    size_t scalar_count;
    PlanNode **nodes; /* Each after all that it depends on. */
    size_t node_count;
    uint64_t first_split; /* Not 0 in a cluster's task, whose rows come after those of others. */
    const PlanNode *too_deep; /* If plan_new sets this, the plan is unfinished and of no use. */
} Plan;

/* A node with the span, alias, PARALLEL and checks of `like`, and room for its inputs. */
PlanNode *plan_node_new(PlanKind kind, const PlanNode *like, size_t input_count, Arena *arena);

/* A node on one input, with the schema that its kind implies (or else the input's). */
PlanNode *plan_node_on(PlanKind kind, const PlanNode *like, PlanNode *input, ExprList exprs,
                       Arena *arena);
PlanNode *plan_unnest(const PlanNode *like, PlanNode *input, ExprList values,
                      const bool *is_unnested, Arena *arena);

/* What comes before a volatile part of an AND gets a node of its own, which rules can move. */
PlanNode *plan_filter(const PlanNode *like, PlanNode *input, const Expr *condition, Arena *arena);

/* It holds its second input. Without keys it is a CROSS. */
PlanNode *plan_join(const PlanNode *like, PlanInput first, PlanInput second, Arena *arena);

/* The rows of `input` without repeats, on `keys`; in no order. */
PlanNode *plan_distinct(const PlanNode *like, PlanNode *input, ExprList keys, Arena *arena);

/* Puts groups in the order of their first `key_count` columns. */
PlanNode *plan_sort_groups(PlanNode *groups, size_t key_count, Arena *arena);

/* Columns `first` to `first + count` of `node`, as expressions. */
ExprList plan_columns(const PlanNode *node, size_t first, size_t count, Span span, Arena *arena);

/* With inputs and lists of expressions of its own. */
PlanNode *plan_node_copy(const PlanNode *original, Arena *arena);

static inline ExprList plan_all_columns(const PlanNode *node, Arena *arena) {
    return plan_columns(node, 0, node->schema->count, node->span, arena);
}

/* Where an input's columns start among those that the node gives, if it passes them on. */
static inline size_t plan_first_column(const PlanNode *node, size_t input) {
    if (node->kind == PLAN_JOIN && input)
        return node->inputs->node->schema->count;
    return node->kind == PLAN_RANK;
}

/* How many keys an AGGREGATE gives. */
static inline size_t plan_final_key_count(const PlanNode *aggregate) {
    return aggregate->final_keys.count ? aggregate->final_keys.count : aggregate->key_count;
}

/* Makes `node` do what `replacement` does, for all its consumers. */
void plan_node_become(PlanNode *node, const PlanNode *replacement);

/* The same, where `replacement` tops new nodes on the same inputs. It keeps their consumers right.
 */
void plan_node_replace(PlanNode *node, const PlanNode *replacement, Arena *arena);

/* Whether it sees its inputs only through its expressions. */
bool plan_node_hides_inputs(const PlanNode *node);

/* What it is taken to leave of its input's size, before any row has been seen. */
double plan_node_guess_share(const PlanNode *node);

/* Copies all that `stores` depend on. `scalars` holds every scalar's node, by index. */
Plan *plan_new(PlanNode *const *stores, size_t store_count, PlanNode *const *scalars,
               size_t scalar_count, const Environment *env, Arena *arena);

/* Its nodes have the same ids. */
static inline Plan *plan_copy(const Plan *plan, Arena *arena) {
    return plan_new(plan->stores, plan->store_count, plan->scalars, plan->scalar_count, plan->env,
                    arena);
}

/* Lists the nodes and their consumers again, after a change to the graph. */
void plan_refresh(Plan *plan);
