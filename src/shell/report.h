/* report.h: all that mpig says to the user. Everything passes through redact on its way out. */
#pragma once

#include "data/context.h"

/* On standard error: the position, the message, the line with a caret, and any hints. */
void report_error(const Error *err);

/* On standard error, a line each, in script order. */
void report_warnings(const Warnings *warnings);
void report_note(Span span, const char *label, const char *message);

/* On standard error, faintly: a line for someone at the terminal. It must hold no secret. */
void report_aside(const char *remark);

/* On standard error, as it is but for any secret. Frees the buffer. */
void report_text(Buffer *text);

/* On standard output. Frees the buffer. */
bool report_output(Buffer *text, Error *err);
