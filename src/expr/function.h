/* function.h: what a function is, and what its body may do.
 * A function is one table row and a body for one row of data. The row feeds type checking, help,
 * the manual and a test; the loop over a batch is shared.
 * Nulls:   unless it `takes_nulls`, a body is not called when any argument is null.
 * Memory:  a result may borrow from the arguments, from `call->arena` or from the Callee's data.
 * Threads: each thread has its own Call. Everything else is read-only. */
#pragma once

#include "base/bytes.h"
#include "data/context.h"
#include "expr/expr.h"

typedef struct Call Call;
typedef struct Binding Binding;
typedef Value (*FunctionBody)(Call *call, const Value *args);

/* What an aggregate is given at a time. Its state for row i starts at states[i][slot]. */
typedef struct AggregateInput {
    Value *const *states;
    size_t slot;
    const Value *values; /* Nulls among them must change nothing. */
    size_t count;
    Arena *arena; /* For what a state keeps. */
} AggregateInput;

/* A fold over the first field of a bag's tuples, in any order and in any number of parts. Its state
 * is `state_width` Values that start as nulls, so it can be packed like any row. */
typedef struct Aggregate {
    size_t state_width;
    bool counts_rows; /* It is given `true` for each tuple, in place of the first field. */
    void (*add)(const AggregateInput *input);
    void (*merge)(Value *into, const Value *from, Arena *arena);
    Value (*finish)(const Value *state, Arena *arena);
} Aggregate;

/* A signature reads "(text:chararray, int...) -> bag{(chararray)}". Names are for the manual; "any"
 * takes every type as it is; "..." lets the last parameter repeat, or be left out. An argument is
 * widened to its parameter, or cast if it is untyped. The closest overload wins, then the first. */
typedef struct Overload {
    const char *signature;
    FunctionBody body;
    const Aggregate *aggregate; /* In place of a body. */
} Overload;

#define OVERLOADS(...) ((const Overload[]){__VA_ARGS__, {0}})

/* The rows of a batch that reach a call. The result for args[i] goes to results[numbers[i]]. */
typedef struct CallRows {
    size_t count;
    const Items *args;
    const RowIndex *numbers;
    Value *results;
} CallRows;

typedef struct Function {
    const char *name;
    const char *package; /* Of its Java class. NULL for org.apache.pig.builtin. */
    const Overload *overloads;
    bool takes_nulls;
    bool is_volatile;
    int variant; /* Tells apart the rows that share a body. */

    /* Optional. Checks a call at planning time: it may refine `result` and set `data`. Only a
     * function that has this can be given arguments in DEFINE. */
    bool (*bind)(Binding *binding);

    /* In place of a body, where each call is costly. It is given nulls too. False if it failed. */
    bool (*call_rows)(Call *call, CallRows rows);

    /* Optional. A cheaper expression that always gives the same value, or NULL. */
    const Expr *(*simplify)(const Expr *call, Arena *arena);

    /* Optional. Where its one bag is a group's, and so is not null: the same value by way of an
     * aggregate, or of an ORDER and a LIMIT, for which no bag need be built. Or NULL. */
    const Expr *(*of_group)(const Expr *call, Arena *arena);

    /* Optional. The unit in ms, a minute or more, such that the result depends on the first
     * argument only through its wall time cut to that unit; or 0. */
    int64_t (*resolution)(const Expr *call);

    /* It builds text from its arguments, cannot fail, and seldom gives two inputs one result. */
    bool glues_text;

    /* From a chararray to a chararray, it gives the start of its first argument, and no null. */
    bool shortens_text;

    const char *doc;
    const char *define;  /* The arguments in DEFINE that the example needs, as written there. */
    const char *example; /* An expression... */
    const char *result;  /* ...and what DUMP prints for it, in UTC. */
} Function;

struct Binding {
    const Function *function;
    const Overload *overload;
    const char *const *options; /* The arguments in DEFINE. */
    size_t option_count;
    const Expr **args; /* Already cast. With a spread among them, their number varies by row. */
    size_t arg_count;
    Span span;
    Arena *arena;
    Error *err;
    Field result;     /* Starts as the signature says. */
    const void *data; /* For the body, in `arena`. */
};

/* A function as one call of it was bound. */
typedef struct Callee {
    const Function *function;
    const Overload *overload;
    const void *data;
} Callee;

static inline bool callee_equal(const Callee *a, const Callee *b) {
    return a == b || (a && b && a->function == b->function && a->overload == b->overload &&
                      a->data == b->data);
}

/* Picks the overload that fits `binding->args`, and makes the expression. The caller fills in the
 * function, options, args, span, arena and err. */
const Expr *function_bind(Binding *binding);

/* For a `bind` hook. Returns false. */
bool binding_fail(Binding *binding, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Turns an argument that seldom changes, such as a pattern, into something quick to use. */
typedef struct Preparer {
    /* NULL if the text is bad. `arena` lasts as long as the result is in use. */
    void *(*make)(Text text, Arena *arena, Error *err);
    void (*release)(void *prepared); /* Optional. */
    bool failure_is_null;            /* Bad text gives a warning, rather than stopping the run. */
} Preparer;

enum { PREPARED_ARGS_MAX = 4 };

struct Call {
    const Expr *expr;
    const Function *function;
    const void *data;
    size_t arg_count;
    Arena *arena;                  /* Lasts as long as the batch. */
    Buffer *text;                  /* Scratch space, for call_text. */
    struct MemberIndexes *members; /* Of the batch. */
    Context *context;
    const Batch *batch;
    size_t row;
    struct Prepared *prepared[PREPARED_ARGS_MAX];
};

/* What `preparer` makes of args[index], made again only when that text changes. If this is NULL the
 * problem has been reported, and the body should return null. */
void *call_prepare(Call *call, const Value *args, size_t index, const Preparer *preparer);

/* An empty buffer to build a result in, and that result as a chararray. */
static inline Buffer *call_text(Call *call) {
    call->text->length = 0;
    return call->text;
}

static inline Value call_text_result(Call *call) {
    Text text = buffer_text(call->text);
    char *copy = arena_alloc(call->arena, text.length);
    bytes_copy(copy, text.bytes, text.length);
    return value_chararray((Text){copy, text.length});
}

/* Stops the run with "NAME: message", and the place of the row. Returns null. */
Value call_fail(Call *call, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Counts a warning that reads "NAME `problem`", where that is a string literal. Returns null. */
Value call_warn(Call *call, const char *problem, Value offender);

/* Data for a message, in quotes and escaped. */
const char *call_quote(Call *call, Value value);

/* Pig's cast of a value whose type is only known now. What does not fit is null, with a warning. */
Value call_cast(Call *call, Value value, Type to);

void call_release(Call *call);
