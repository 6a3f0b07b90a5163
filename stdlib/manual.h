/* manual.h: the library's tables as Markdown, which also reads well in a terminal. */
#pragma once

#include "expr/function.h"

/* Its signatures, what it does, its Java classes and its example. */
void manual_add_function(Buffer *out, const Function *function);

/* All of docs/functions.md. tests/test_functions.py runs the examples in it. */
void manual_add_all(Buffer *out);

/* Fills lines with the words of `text`. Lines after the first start with `indent`. */
void manual_add_wrapped(Buffer *out, const char *text, const char *indent);
