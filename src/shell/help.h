/* help.h: what the `help` command says. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef enum TopicKind { TOPIC_OPERATOR, TOPIC_STATEMENT } TopicKind;

/* A word that starts a statement, or that follows "alias =". */
typedef struct Topic {
    TopicKind kind;
    const char *keyword, *usage, *summary;
} Topic;

/* Ends with a row that has no keyword. */
extern const Topic help_topics[];

/* On a keyword, function or command, in any case; on "functions" or "commands"; or, if `name` is
 * NULL, on the shell. */
bool help_add(Buffer *out, const char *name, Error *err);
