/* drive.h: runs one pipeline on every worker: a source, and the tree of operators that it feeds. */
#pragma once

#include "exec/operator.h"

/* An operator's input, with all that its rows go on to in this drive. */
typedef struct Route {
    Operator *op;
    size_t input;
    struct Route *next;
    size_t next_count;
} Route;

/* `route->operator` is the source. After a failure, one of the workers has the error. */
bool drive(const Route *route, Worker *workers, Meter *meter);
