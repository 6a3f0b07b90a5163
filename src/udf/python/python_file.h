/* python_file.h: what python_file.c, which keeps the processes, shares with python_call.c. */
#pragma once

#include "udf/python/interpreter.h"
#include "udf/python/python.h"

typedef struct PythonFunction {
    Function function; /* First, so that a Callee leads here. */
    PythonFile *file;
    Value name; /* In Python. */
} PythonFunction;

/* A process that has the file open, to be given back after use. */
Interpreter *python_file_borrow(PythonFile *file, const atomic_bool *cancelled, Error *err);
void python_file_give_back(PythonFile *file, Interpreter *interpreter);

/* For requests made while a script is planned. */
const atomic_bool *python_file_cancelled(const PythonFile *file);

/* The Function that calls Python, with no name yet. */
extern const Function python_function;
