/* expr.h: typed expressions, with every name and overload already resolved.
 * An Expr never changes once made, so rules build new ones and share the rest.
 *
 * A nested block is an expression over bags. Its `body` is a scope of its own, evaluated once for
 * each tuple of the bag: there, column 0 is that tuple and column i is the value of args[i]. */
#pragma once

#include "data/key.h"
#include "data/schema.h"

/* Past these a script is refused, so that code which walks an expression may recurse. */
enum { EXPR_DEPTH_MAX = 2000, EXPR_SIZE_MAX = 5000000 };

typedef enum ExprKind {
    EXPR_CONSTANT,
    EXPR_COLUMN, /* `index` of the input. */
    EXPR_SCALAR, /* The only row, as a tuple, of the relation numbered `index`. */
    EXPR_CAST,
    EXPR_NEGATE,
    EXPR_ARITHMETIC, /* `op` is one of + - * / %. */
    EXPR_COMPARE,    /* `op` is a Comparison. */
    EXPR_AND,
    EXPR_OR,
    EXPR_NOT,
    EXPR_IS_NULL,
    EXPR_IN,     /* Whether args[0] is among the fields of the tuple in `constant`. */
    EXPR_IF,     /* Conditions and their results in turn, then the result for none of them. A null
                  * condition gives null, or with `op` counts as false. */
    EXPR_FIELD,  /* Field `index` of a tuple. */
    EXPR_LOOKUP, /* The key in `constant` of a map. */
    EXPR_TUPLE,
    EXPR_SPREAD, /* Among a tuple's or call's arguments: a tuple's fields from `index` on. */
    EXPR_CALL,
    EXPR_WALL_CLOCK, /* A datetime's wall time, cut to a multiple of `index` ms, as if in UTC. */
    EXPR_FLATTEN,    /* The bag that FLATTEN makes of any value; with `op`, of one-field tuples. */
    EXPR_AGGREGATE,  /* Of `body` over a bag. */
    EXPR_BAG_FILTER,
    EXPR_BAG_MAP,  /* `body` gives a tuple, or a bag of them. A null bag stays null. */
    EXPR_BAG_SORT, /* `body` is an EXPR_SORT_KEY. */
    EXPR_BAG_DISTINCT,
    EXPR_BAG_LIMIT,
    EXPR_BAG_CROSS,
    EXPR_SORT_KEY, /* Bytes that sort as the arguments do by `orders`; with `op`, then by arrival.
                    */
    EXPR_KIND_COUNT
} ExprKind;

/* The orders for which a comparison holds. */
typedef enum Comparison {
    COMPARE_LESS = 1,
    COMPARE_EQUAL = 2,
    COMPARE_GREATER = 4,
    COMPARE_AT_MOST = COMPARE_LESS | COMPARE_EQUAL,
    COMPARE_AT_LEAST = COMPARE_GREATER | COMPARE_EQUAL,
    COMPARE_UNEQUAL = COMPARE_LESS | COMPARE_GREATER,
} Comparison;

typedef struct Expr {
    ExprKind kind;
    Span span;
    Field field; /* The result's type, and the name that GENERATE would give it. */
    const struct Expr **args;
    size_t arg_count;
    const struct Expr *body;
    int op;
    size_t index;
    Value constant;
    const struct Callee *callee; /* Of a call or an aggregate. */
    const KeyOrder *orders;

    /* Set by expr_new. */
    uint32_t depth, size; /* `size` counts a shared part each time, and saturates. */
    uint32_t wrap_count;  /* How often it may put a value inside another, along one path. */
    bool is_volatile;     /* Two evaluations may differ. */
    bool reads_input;     /* It depends on a column. */
    bool reads_scalar;
    bool has_spread; /* Among its own arguments. */
} Expr;

typedef struct ExprList {
    const Expr **at;
    size_t count;
} ExprList;

/* Copies `model`, and its array of arguments. */
const Expr *expr_new(Arena *arena, Expr model);

const Expr *expr_constant(Arena *arena, Span span, Value value);
const Expr *expr_null(Arena *arena, Field field);
const Expr *expr_column(Arena *arena, Span span, size_t index, Field field);
const Expr *expr_unary(Arena *arena, ExprKind kind, const Expr *arg, Field field);
const Expr *expr_with_field(Arena *arena, const Expr *expr, Field field);

/* `expr` itself if it has that type already. The name is kept. */
const Expr *expr_cast(Arena *arena, const Expr *expr, Field to);

/* The argument that is field `index` of a tuple which is built in place, or else NULL. */
const Expr *expr_built_field(const Expr *tuple, size_t index);

/* Field `index` of a tuple, which is just that argument if the tuple is built in place. */
const Expr *expr_field(Arena *arena, const Expr *tuple, size_t index);

/* Its schema is unknown if any of the items is a spread. */
const Expr *expr_tuple(Arena *arena, Span span, ExprList items);

const Expr *expr_spread(Arena *arena, const Expr *tuple, size_t first);

/* What GROUP calls `group`: a lone key, or a tuple of several. */
const Expr *expr_group_key(Arena *arena, ExprList keys);

/* EXPR_NOT or EXPR_IS_NULL. */
const Expr *expr_logic(Arena *arena, ExprKind kind, const Expr *arg);

/* EXPR_AND or EXPR_OR, or the condition itself if there is only one. */
const Expr *expr_junction(Arena *arena, ExprKind kind, ExprList conditions);

/* The two results have one type. The name is that of `otherwise`. */
const Expr *expr_if(Arena *arena, const Expr *condition, const Expr *then, const Expr *otherwise);

const Expr *expr_sort_key(Arena *arena, ExprList keys, const KeyOrder *orders);
const Expr *expr_bag_map(Arena *arena, Span span, ExprList arguments, const Expr *body);

/* Column 0 of a body over `bag`. */
const Expr *expr_bag_element(Arena *arena, const Expr *bag);

static inline void expr_list_add(ExprList *list, const Expr *expr, Arena *arena) {
    ARENA_APPEND(arena, list->at, list->count, expr);
}

/* These give a list that can be added to. */
ExprList expr_list_of(const Expr *expr, Arena *arena);
ExprList expr_list_copy(ExprList list, Arena *arena);

bool exprs_have_spread(const Expr *const *exprs, size_t count);

/* Whether they always give the same value. Spans do not count, and names only inside the type of a
 * cast, which fills a tuple from a map by them. */
bool expr_equal(const Expr *a, const Expr *b);
uint64_t expr_hash(const Expr *expr);

/* Rebuilds `expr` from the leaves up, passing each node to `change` once its arguments are done.
 * Bodies are left alone. A part that is shared is changed once, and stays shared. */
typedef const Expr *(*ExprChange)(const Expr *expr, void *data, Arena *arena);
const Expr *expr_rewrite(const Expr *expr, ExprChange change, void *data, Arena *arena);

/* The same, inside bodies too. */
const Expr *expr_rewrite_all(const Expr *expr, ExprChange change, void *data, Arena *arena);

/* `expr` with each column replaced by the expression at its index. */
const Expr *expr_substitute(const Expr *expr, const Expr *const *columns, Arena *arena);

/* `expr` on just the columns from `first` on, which are all that it reads. */
const Expr *expr_from_column(const Expr *expr, size_t first, Arena *arena);

/* Appends it in Pig's syntax, for EXPLAIN. */
void expr_format(Buffer *out, const Expr *expr);
