/* ast.h: a script as it was written, after parameters and macros. Nothing here is resolved. */
#pragma once

#include "base/map.h"
#include "expr/expr.h"

/* In a macro's body a name may mean one of the macro's own aliases, which is renamed for each call,
 * or a field that is spelt the same. The planner tries `masked` first. */
typedef struct AstName {
    const char *text;
    const char *masked; /* With those aliases renamed, in each part of "a::b". NULL if the same. */
    Span span;
} AstName;

typedef enum AstExprKind {
    AST_CONSTANT, /* `constant`, which is never nested. A minus sign before a number is part of it.
                   */
    AST_NAME,     /* A field, nested alias or relation. `group` in any case is the name "group". */
    AST_POSITION, /* $`position` */
    AST_STAR,
    AST_RANGE,  /* args[0] .. args[1]; each is a name, a position, or NULL for an open end. */
    AST_DOT,    /* args[0].(args[1], ...); those are names or positions. */
    AST_LOOKUP, /* args[0]#`constant`, a chararray or null. */
    AST_CALL,   /* `name`(args), with its package if that was written. */
    AST_CAST,   /* (`type`)args[0] */
    AST_NEGATE,
    AST_ARITHMETIC, /* `op` is one of + - * / %. */
    AST_COMPARE,    /* `op` is a Comparison. */
    AST_MATCHES,
    AST_AND, /* Two or more arguments, so that a long chain is not deep. */
    AST_OR,
    AST_NOT, /* IS NOT NULL and NOT IN are a NOT around the plain form. */
    AST_IS_NULL,
    AST_IN,    /* args[0] IN (args[1], ...) */
    AST_IF,    /* ?: and CASE WHEN: conditions and results in turn, then ELSE if there is one. */
    AST_CASE,  /* CASE args[0], then values and results in turn, then ELSE if there is one. */
    AST_TUPLE, /* (), (a, b), (*) and (a .. b). "(a)" is just `a`, but as in Pig, "(1)" around a
                  literal is a tuple wherever an operator does not need a plain value. */
    AST_BAG,
    AST_MAP, /* Keys and values in turn, from ['k'#1] or [k, v]; or one bag. */
} AstExprKind;

typedef struct AstExpr {
    AstExprKind kind;
    Span span;
    struct AstExpr **args;
    size_t arg_count;
    AstName name;
    Value constant;
    size_t position;
    int op;
    Field type;
} AstExpr;

/* One of a list: what GENERATE makes, a key, or a dimension. */
typedef struct AstItem {
    const AstExpr *expr; /* May be a star or a range. */
    bool is_flattened;
    const Schema *as; /* NULL without AS. A field with no type written is a bytearray. */
    Span as_span;
    bool is_descending;
    size_t dimension_set; /* In CUBE: which CUBE(...) or ROLLUP(...) it is in, from 0... */
    bool is_rollup;       /* ...and which of the two that is. */
} AstItem;

typedef struct AstItems {
    AstItem *at;
    size_t count;
} AstItems;

/* A function with constructor arguments, as after USING or in DEFINE. */
typedef struct AstFunction {
    const char *name; /* NULL if there is none. */
    const char **options;
    size_t option_count;
    Span span; /* Of the name. */
} AstFunction;

typedef struct AstRelation AstRelation;

typedef struct AstInput {
    const AstRelation *relation;
    const AstExpr *bag; /* In place of `relation`, inside a nested block. */
    AstItems keys;      /* After BY, without the parentheses of a list. Empty for ALL. */
    bool is_inner;      /* In COGROUP. */
    bool is_kept;       /* In an outer JOIN: its rows stay even without a match. */
} AstInput;

/* `alias = ...;` inside a nested block: an operator on bags, or an expression. */
typedef struct AstNested {
    AstName alias;
    const AstRelation *operation;
    const AstExpr *expr;
} AstNested;

typedef enum AstRelationKind {
    AST_ALIAS, /* `alias`, which is "@" for the previous relation. */
    AST_LOAD,
    AST_FILTER,
    AST_FOREACH,
    AST_GROUP, /* And COGROUP. */
    AST_CUBE,  /* The dimensions are its input's keys, as are the keys of ORDER and RANK. */
    AST_JOIN,
    AST_CROSS,
    AST_UNION,
    AST_DISTINCT,
    AST_ORDER,
    AST_RANK,
    AST_LIMIT,
    AST_SAMPLE,
    AST_STREAM,    /* THROUGH `text`, a command, or `alias`, a DEFINE. */
    AST_MAPREDUCE, /* Parsed only to be refused by name. */
    AST_RELATION_KIND_COUNT
} AstRelationKind;

/* PARTITION BY and the USING hints of JOIN and GROUP are checked and dropped. */
struct AstRelation {
    AstRelationKind kind;
    Span span;
    AstInput *inputs;
    size_t input_count;
    AstName alias;
    const char *text; /* LOAD's location. */
    Span text_span;
    AstFunction function; /* LOAD's or ORDER's USING. */
    const Schema *as;
    const AstExpr *expr; /* FILTER's condition, or the size of LIMIT or SAMPLE. */
    AstNested *nested;
    size_t nested_count;
    AstItems generate;
    size_t parallel; /* 0 if it is not given. */
    bool is_dense, is_on_schema;
};

typedef struct AstBranch {
    AstName alias;
    const AstExpr *condition; /* NULL for OTHERWISE. */
    bool takes_nulls;         /* OTHERWISE ALL */
} AstBranch;

/* One entry of INPUT(...) or OUTPUT(...) in the DEFINE of a STREAM command. */
typedef struct AstChannel {
    bool is_output;
    const char *path; /* NULL for stdin or stdout. */
    AstFunction function;
    Span span;
} AstChannel;

/* One entry of SHIP(...) or CACHE(...). */
typedef struct AstPath {
    const char *text;
    Span span;
    bool is_cached;
} AstPath;

typedef enum StatementKind {
    STATEMENT_ASSIGN,  /* `alias` = `relation`. The alias has no text after "=>", or if left out. */
    STATEMENT_SPLIT,   /* `relation` INTO `branches` */
    STATEMENT_ASSERT,  /* `relation` BY `condition`, `text`; that may be NULL. */
    STATEMENT_STORE,   /* `relation` INTO `text` USING `function` */
    STATEMENT_DUMP,    /* `relation`; with none written, here and below, the alias is "@". */
    STATEMENT_PROFILE, /* `relation` */
    STATEMENT_DESCRIBE,   /* `relation`, whose alias may be "outer::nested". */
    STATEMENT_EXPLAIN,    /* `relation`, and its options as `words`. */
    STATEMENT_ILLUSTRATE, /* Likewise. */
    STATEMENT_DEFINE,     /* `alias` as `function`, or as the STREAM command `text`. */
    STATEMENT_REGISTER,   /* `text` USING `function` AS `alias` */
    STATEMENT_SET,        /* `words` are the key and the value, or fewer, to show them. */
    STATEMENT_COMMAND, /* `words`, the first in lower case: sh, fs, run, exec, rm, quit... For sh,
                          `text` is the rest of the line as written. */
    STATEMENT_KIND_COUNT
} StatementKind;

typedef struct Statement {
    StatementKind kind;
    Span span;
    AstName alias;
    const AstRelation *relation;
    const AstExpr *condition;
    AstBranch *branches;
    size_t branch_count;
    const char *text;
    Span text_span;
    AstFunction function;
    const char **words; /* Without their quotes. */
    size_t word_count;
    AstChannel *channels;
    size_t channel_count;
    AstPath *paths;
    size_t path_count;
    const char *log_folder; /* From STDERR, or NULL. */
} Statement;

typedef struct Script {
    Statement *statements;
    size_t count;
    Map masks; /* What each of the macros' own aliases became, by the address of the word. */
    bool has_macro_calls;
} Script;

/* The name under which a relation's alias is kept. */
static inline const char *ast_alias_text(const AstName *name) {
    return name->masked ? name->masked : name->text;
}
