/* interpreter.h: a Python process that runs worker/__main__.py, and the asking of it.
 * A message is its length in 8 bytes, and then pickles. A request is one tuple: the name of a
 * method of the worker, and its arguments. A reply is None followed by the results, or a failure.
 * Threads: one at a time. */
#pragma once

#include "udf/child.h"
#include "udf/python/pickle.h"

typedef struct Interpreter {
    Child child; /* It is stopped by any failure but an exception. */
    const char *program, *method;
    bool is_stand_in; /* For a journal's replay: it has no process. */
    Buffer request, reply;
    Arena scratch; /* Lasts until the next request. */
    Pickler pickler;
    struct Interpreter *next;
} Interpreter;

typedef struct Reply {
    Arena *arena; /* These three are given by the caller. */
    Zone zone;
    const atomic_bool *cancelled;
    Items results;
    int64_t failed_row; /* Negative unless an exception came from one row of the request. */
} Reply;

/* Both strings must outlive it. */
Interpreter *interpreter_start(const char *program, const char *folder, Error *err);

/* Begins a request. The caller adds the arguments, and then calls interpreter_ask. */
Pickler *interpreter_request(Interpreter *interpreter, const char *method);
bool interpreter_ask(Interpreter *interpreter, Reply *reply, Error *err);

/* Lets it close its files and run its exit handlers first, unless `cancelled` is set. */
void interpreter_free(Interpreter *interpreter, const atomic_bool *cancelled);
