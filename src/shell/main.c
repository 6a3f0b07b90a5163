#include "base/file.h"
#include "base/version.h"
#include "io/transport/surroundings.h"
#include "shell/check.h"
#include "shell/dry_run.h"
#include "shell/exhaustion.h"
#include "shell/hive_script.h"
#include "shell/on_cluster.h"
#include "shell/profile/profiling.h"
#include "shell/repl/repl.h"
#include "shell/replay.h"
#include "shell/report.h"
#include "stdlib/manual.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* Each STORE of a segment keeps a file open. */
enum { OPEN_FILES_WANTED = 1 << 15 };

static atomic_bool cancelled;

/* The first signal lets the job clean up. If that hangs, a second ends the process. */
static void cancel(int signal_number) {
    static volatile sig_atomic_t is_asked;
    if (atomic_exchange(&cancelled, true) && is_asked) {
        signal(signal_number, SIG_DFL);
        raise(signal_number);
    }
    is_asked = true;
}

/* In the REPL no number of them may cost the aliases. */
static void cancel_entry(int signal_number) {
    cancelled = true;
}

/* Not SIG_IGN, which the commands that a script runs would inherit. */
static void do_nothing(int signal_number) {
}

static void raise_limit(int resource, size_t wanted) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur < wanted) {
        limit.rlim_cur = size_min(wanted, limit.rlim_max);
        setrlimit(resource, &limit);
    }
}

static void prepare_process(bool is_interactive) {
    void (*interrupt)(int) = is_interactive ? cancel_entry : cancel;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_RESTART}, NULL);
    if (!is_interactive)
        sigaction(SIGTERM, &(struct sigaction){.sa_handler = cancel, .sa_flags = SA_RESTART}, NULL);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART}, NULL);
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART}, NULL);

    raise_limit(RLIMIT_STACK, POOL_STACK_SIZE); /* This thread is a worker too. */
    raise_limit(RLIMIT_NOFILE, OPEN_FILES_WANTED);
}

static ExitCode inform(Action action) {
    Buffer text = {0};
    Error err;
    if (action == ACTION_HELP)
        options_add_help(&text);
    else if (action == ACTION_FUNCTIONS)
        manual_add_all(&text);
    else
        buffer_printf(&text, "mpig %s\n", mpig_version);
    bool ok = file_write_all(STDOUT_FILENO, "standard output", buffer_text(&text), &err);
    buffer_free(&text);
    return ok ? EXIT_OK : EXIT_FAILED;
}

static bool check_is_pig_latin(const char *path, Error *err) {
    static const char *const endings[] = {".py", ".js", ".groovy"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (!text_ends_with(text_of(path), endings[i]))
            continue;
        error_set(err, ERROR_SCRIPT, NO_SPAN,
                  "\"%s\" is a program that drives Pig through Java, which mpig cannot run", path);
        return error_hint(
            err, "put its Pig Latin in a script, and have it run mpig -p NAME=VALUE SCRIPT");
    }
    return true;
}

static const Source *read_script(const Options *options, Arena *arena, Error *err) {
    if (options->commands)
        return source_new("-e", text_of(options->commands), arena, err);
    if (options->script_path && strcmp(options->script_path, "-") != 0)
        return check_is_pig_latin(options->script_path, err)
                   ? source_read(options->script_path, arena, err)
                   : NULL;
    Buffer text = {0};
    const Source *source = file_read_rest(STDIN_FILENO, "standard input", &text, err)
                               ? source_new("<stdin>", buffer_text(&text), arena, err)
                               : NULL;
    buffer_free(&text);
    return source;
}

static ExitCode run_script(Session *session) {
    const Options *options = session->options;
    const Source *source = read_script(options, session->arena, &session->err);
    if (!source) {
        report_error(&session->err);
        return session->err.kind == ERROR_IO ? EXIT_BAD_ARGUMENTS : EXIT_BAD_SYNTAX;
    }
    if (options->action == ACTION_CHECK)
        return (options->is_hive ? hive_script_check : check_script)(session, source);
    bool ok = (options->action == ACTION_SUBSTITUTE ? dry_run : session_run)(session, source);
    return ok ? EXIT_OK : session_report_failure(session);
}

static ExitCode run(const Options *options, Arena *arena) {
    bool is_interactive = options->action == ACTION_RUN && !options->script_path &&
                          !options->commands && isatty(STDIN_FILENO);
    memory_tune(options->env.memory_budget);
    prepare_process(is_interactive);
    if (!options->is_cluster || options->env.is_rehearsal)
        journal_free(journal_in_use());
    Session session;
    surroundings = (Surroundings){&session.env, &cancelled};
    ExitCode code = EXIT_OK;
    if (!session_open(&session, options, &cancelled, arena)) {
        report_error(&session.err);
        code = EXIT_BAD_ARGUMENTS;
    } else if (options->location) {
        code = profile_location(&session) ? EXIT_OK : session_report_failure(&session);
    } else if (options->action == ACTION_SERVE) {
        code = on_cluster_serve(&session) ? EXIT_OK : session_report_failure(&session);
    } else if (is_interactive) {
        code = repl_run(&session);
    } else {
        code = run_script(&session);
    }
    session_close(&session);
    return code;
}

int main(int argc, char **argv) {
    exhaustion_prepare();
    if (argc == 3 && strcmp(argv[1], "--task") == 0) {
        prepare_process(false);
        return on_cluster_task(argv[2], &cancelled);
    }
    Arena arena = {0};
    Options options;
    Error err;
    ExitCode code = EXIT_BAD_ARGUMENTS;
    if (!replay_parse_options(&options, argc, argv, &arena, &err))
        report_error(&err);
    else
        code = options.action >= ACTION_HELP ? inform(options.action) : run(&options, &arena);
    if (journal_in_use())
        journal_free(journal_in_use());
    arena_free(&arena);
    return (int)code;
}
