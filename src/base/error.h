/* error.h: what went wrong, and where in the script.
 * Functions that can fail take an Error last and return false or NULL. The text is stored inline,
 * so reporting cannot itself fail. Only the front end prints. */
#pragma once

#include "base/source.h"

#include <stdarg.h>

typedef enum ErrorKind {
    ERROR_NONE,
    ERROR_USAGE,       /* The command line is wrong. */
    ERROR_SCRIPT,      /* Syntax, names or types. */
    ERROR_DATA,        /* A value or record that the script cannot go on with. */
    ERROR_IO,          /* A file, server or command failed. */
    ERROR_CANCELLED,   /* Ctrl-C, or another thread's failure. */
    ERROR_READER_LEFT, /* Standard output was closed, as by `head`. */
} ErrorKind;

typedef struct Error {
    ErrorKind kind;
    Span span;
    char message[1024];
    char hint[1024]; /* Lines of advice, kept apart from the fact. */
} Error;

#define NO_SPAN ((Span){0})

void error_vset(Error *err, ErrorKind kind, Span span, const char *format, va_list args)
    __attribute__((format(printf, 4, 0)));

/* These return false, so that a caller can `return error_set(...)`. */
bool error_set(Error *err, ErrorKind kind, Span span, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
bool error_hint(Error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* "cannot `action` "`path`": " and the text of errno. */
bool error_errno(Error *err, const char *action, const char *path);

/* For a caller that has seen the flag of Ctrl-C. */
bool error_interrupted(Error *err);

/* Gives a position to an error that has none yet. */
bool error_locate(Error *err, Span span);
