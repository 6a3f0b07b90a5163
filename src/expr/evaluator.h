/* evaluator.h: computes a list of expressions over a batch, a column at a time.
 * One thread owns an evaluator. A part that the expressions share by address is computed once. */
#pragma once

#include "data/context.h"
#include "expr/expr.h"

typedef struct Evaluator Evaluator;

Evaluator *evaluator_new(ExprList exprs, Context *context);

/* Few enough rows that its columns stay small, however many parts it has. It can take more. */
size_t evaluator_batch_rows(const Evaluator *evaluator);

/* A batch with a column for each expression, valid until the next call and no longer than `input`.
 * NULL if the run must stop; the context then has the error. */
const Batch *evaluator_run(Evaluator *evaluator, const Batch *input);

void evaluator_free(Evaluator *evaluator);

/* The value of an expression that reads no column, copied into `arena`. */
bool expr_evaluate(const Expr *expr, Context *context, Arena *arena, Value *value);

/* The same while a script is planned. False if it is volatile, or gives an error or a warning. */
bool expr_evaluate_cleanly(const Expr *expr, const Environment *env, Arena *arena, Value *value);
