/* completion.h: the words that could come next in an entry. It knows nothing of readline. */
#pragma once

#include "shell/repl/lookups.h"
#include "shell/session.h"

typedef struct Candidate {
    const char *word;
    char ending; /* What follows it if it is the only one, or 0. */
} Candidate;

typedef struct Completion {
    Text word; /* The end of the text, which a candidate would replace. */
    Candidate *candidates;
    size_t count;
    bool is_path; /* The candidates are the local files that start with the word... */
    char ending;  /* ...and this is their ending. */
} Completion;

/* `before` and `after` are the entry on either side of the cursor. */
Completion completion_find(const char *before, const char *after, const Session *session,
                           Lookups *lookups, Arena *arena);
