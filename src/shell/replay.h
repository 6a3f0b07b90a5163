/* replay.h: takes another process to the plan of the segment that a session is about to run.
 * A recording is the session's journal, which starts with its command line and holds each script or
 * entry that it was given. The other process carries those out again, with every fact replayed and
 * every effect passed over, until it comes to the same place. It may hold passwords. */
#pragma once

#include "shell/session.h"

/* As options_parse, with a new journal, which it leaves in use for the caller to free. */
bool replay_parse_options(Options *options, int argc, char **argv, Arena *arena, Error *err);

/* Notes a script or an entry that the session is about to start. */
void replay_note_source(const Session *session, const Source *source);

/* For an optimised plan, during its run. Call it once splits are listed and outputs are open, since
 * it holds the credentials that those needed, and no others. */
bool replay_save(Session *session, const Plan *plan, Buffer *recording);

typedef struct Replayer {
    atomic_bool *cancelled;
    size_t thread_count, memory_budget; /* These three are the process's own. */
    const char *temporary_folder;

    /* Gets the same plan, in the session's current folder if that exists here. The journal is not
     * in use by then, and is only for reading spans. */
    bool (*run)(void *data, Plan *plan, const Journal *journal, Error *err);
    void *data;
} Replayer;

/* Calls `run` once, unless it fails before. It prints nothing. Spans last only until `run` returns,
 * so the error has none. */
bool replay_run(Text recording, const Replayer *replayer, Error *err);

/* For segment.c, with each optimised plan. True if it was the one, and the session must stop. */
bool replay_takes_plan(Session *session, Plan *plan);
