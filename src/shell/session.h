/* session.h: carries out statements.
 * A script is a sequence of segments. STOREs wait, so that they can share their scans, until
 * something needs their results: DUMP, exec, a command, a LOAD of what they write, or the end. Then
 * they are planned, run and committed together. */
#pragma once

#include "base/journal.h"
#include "base/pool.h"
#include "exec/job.h"
#include "hive/tables.h"
#include "io/targets.h"
#include "parser/parser.h"
#include "planner/binder.h"
#include "shell/display.h"
#include "shell/options.h"
#include "shell/rehearsal.h"

/* Pig's. */
typedef enum ExitCode {
    EXIT_OK = 0,
    EXIT_FAILED = 2,
    EXIT_PARTLY_FAILED = 3, /* Some STOREs had been committed. */
    EXIT_BAD_ARGUMENTS = 4,
    EXIT_BAD_SCRIPT = 6,
    EXIT_BAD_SYNTAX = 7,
    EXIT_INTERRUPTED = 130, /* These two are what a shell gives for the signal. */
    EXIT_READER_LEFT = 141,
} ExitCode;

struct Session;

typedef struct HiveState {
    Draft draft; /* The catalog as a rehearsal would have left it... */
    HiveWrites
        rehearsed; /* ...but for these INSERTs. One that it has caught up with has no table. */

    /* Optional. Follows a query, or `write_count` INSERTs. */
    void (*report_time)(const struct Session *session, size_t write_count, int64_t microseconds);
} HiveState;

typedef struct Session {
    Arena *arena;
    const Options *options;
    atomic_bool *cancelled;
    Environment env;
    Pool *pool;
    Parameters parameters;
    ParserState parser;
    const Source *bootup; /* What runs before the first script, if anything is still to. */
    Binder binder;
    PythonFiles python;
    HiveState hive;
    Span *declarations; /* The statements that made its aliases. */
    size_t declaration_count;
    Error err;

    PlanNode **pending; /* The STOREs of the current segment. */
    size_t pending_count;
    Targets targets; /* What those write, if there are any. */
    size_t committed_count;
    Rehearsal rehearsal;
    Journal *journal; /* If its segments are for a cluster. */
    Spark spark;
    struct Replay *replay; /* If it only leads a worker to one of those. */
    size_t script_depth;   /* Of run and exec. */
    bool has_bad_syntax, has_quit;
    bool is_interactive; /* Somebody is at the terminal, so long output may wait in a pager. */
    Shown shown;         /* By the last DUMP. */

    /* Called in place of running a segment's optimised plan in this process, if set. */
    bool (*run_elsewhere)(struct Session *session, Meter *meter, JobResult *result);

    /* Called in place of carrying a statement out, if set. */
    bool (*intercept)(struct Session *session, const Statement *statement, void *data);
    void *intercept_data;
} Session;

/* Either way, the session must be closed. */
bool session_open(Session *session, const Options *options, atomic_bool *cancelled, Arena *arena);
void session_close(Session *session);

/* Parses all of `source`, runs it, and commits what it stores. False leaves `session->err` set. */
bool session_run(Session *session, const Source *source);

/* The same, but the last STOREs are left pending. */
bool session_start(Session *session, const Source *source);

/* Sets the time that CurrentTime and its kin give. */
void session_read_clock(Session *session);

/* Fails at once if `substituted` is NULL, as it is after an error in a parameter. */
bool session_parse(Session *session, const Source *substituted, Script *script);

bool session_execute(Session *session, const Statement *statement);

/* Prints `session->err`, and returns the code that it calls for. */
ExitCode session_report_failure(const Session *session);
