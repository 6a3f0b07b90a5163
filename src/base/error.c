#include "base/error.h"

#include <errno.h>
#include <stdio.h>

void error_vset(Error *err, ErrorKind kind, Span span, const char *format, va_list args) {
    err->kind = kind;
    err->span = span;
    err->hint[0] = '\0';
    vsnprintf(err->message, sizeof err->message, format, args);
}

bool error_set(Error *err, ErrorKind kind, Span span, const char *format, ...) {
    va_list args;
    va_start(args, format);
    error_vset(err, kind, span, format, args);
    va_end(args);
    return false;
}

bool error_hint(Error *err, const char *format, ...) {
    size_t used = strlen(err->hint);
    if (used && used + 1 < sizeof err->hint)
        err->hint[used++] = '\n';
    va_list args;
    va_start(args, format);
    vsnprintf(err->hint + used, sizeof err->hint - used, format, args);
    va_end(args);
    return false;
}

bool error_errno(Error *err, const char *action, const char *path) {
    char reason[128];
    return error_set(err, ERROR_IO, NO_SPAN, "cannot %s \"%s\": %s", action, path,
                     strerror_r(errno, reason, sizeof reason));
}

bool error_interrupted(Error *err) {
    return error_set(err, ERROR_CANCELLED, NO_SPAN, "interrupted");
}

bool error_locate(Error *err, Span span) {
    if (!err->span.source && err->kind != ERROR_CANCELLED) /* Ctrl-C is no statement's fault. */
        err->span = span;
    return false;
}
