#include "udf/stream_command.h"

#include "base/file.h"
#include "io/transport/file_system.h"
#include "io/transport/input_file.h"
#include "udf/child.h"
#include "udf/stream_folder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SHELL_CANNOT_RUN = 126, SHELL_CANNOT_FIND = 127 };

struct CommandRun {
    const StreamCommand *command;
    Arena arena;
    StreamFolder folder;
    Child child;
    bool has_input, has_started;
    int input_fd, log_fd; /* 0 if there is none. */
    const char *input_path, *output_path, *log_path;
    InputFile *output;
};

const char *stream_program(const char *text, Arena *arena) {
    text += strspn(text, " \t\r\n'\"(");
    return arena_string(arena, (Text){text, strcspn(text, " \t\r\n'\";|&<>)")});
}

static bool open_log(CommandRun *run, Error *err) {
    const char *folder = run->command->log_folder;
    if (folder[0] != '/')
        folder = path_join("_logs", folder, &run->arena);
    run->log_path = arena_printf(&run->arena, "%s/%s.log", folder, run->command->name);
    if (!folder_create(folder, err))
        return false;
    run->log_fd = open(run->log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    return run->log_fd >= 0 || error_errno(err, "open", run->log_path);
}

/* Sets `*path` only if nothing is there, since it will be removed afterwards. */
static bool claim_file(CommandRun *run, const char *name, const char **path, Error *err) {
    const char *place = name[0] == '/' ? name : path_join(run->folder.path, name, &run->arena);
    bool exists;
    if (!file_find(place, &exists, err))
        return false;
    if (exists) {
        error_set(err, ERROR_IO, NO_SPAN, "\"%s\" already exists", name);
        return error_hint(err, "give INPUT and OUTPUT plain names, which are private to the run");
    }
    *path = place;
    return true;
}

static bool create_input_file(CommandRun *run, Error *err) {
    const char *name = run->command->input_file;
    if (!claim_file(run, name, &run->input_path, err))
        return false;
    run->input_fd = open(run->input_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return run->input_fd >= 0 || error_errno(err, "create", name);
}

CommandRun *command_run_new(const StreamCommand *command, Context *context) {
    CommandRun *run = NEW(CommandRun);
    Error *err = &context->err;
    run->command = command;
    if (stream_folder_open(&run->folder, command, context->env, &run->arena, err) &&
        (!command->input_file || create_input_file(run, err)) &&
        (!command->output_file || claim_file(run, command->output_file, &run->output_path, err)) &&
        (!command->log_folder || context->env->is_rehearsal || open_log(run, err)))
        return run;
    command_run_free(run);
    return NULL;
}

/* As in Pig, PATH ends with the command's folder, and the settings that pig.streaming.environment
 * lists are variables, with "_" for each ".". */
static const char *const *variables_of(CommandRun *run, const Environment *env) {
    Arena *arena = &run->arena;
    const char **variables = NULL, *keys = environment_setting(env, "pig.streaming.environment");
    size_t count = 0;
    char *rest = arena_string(arena, text_of(keys ? keys : ""));
    for (const char *key; (key = strtok_r(NULL, ", ", &rest));) {
        const char *value = environment_setting(env, key);
        if (!value)
            continue;
        char *variable = arena_printf(arena, "%s=%s", key, value);
        for (char *dot; (dot = memchr(variable, '.', strlen(key)));)
            *dot = '_';
        ARENA_APPEND(arena, variables, count, variable);
    }
    ARENA_APPEND(arena, variables, count, NULL);
    return variables;
}

/* The shell first waits for an empty line, which is sent once it is sure to die with mpig. */
static bool start(CommandRun *run, Buffer *received, Context *context) {
    const StreamCommand *command = run->command;
    const char *script = arena_printf(&run->arena, "read || exit; PATH=$PATH:$PWD; %s%s",
                                      command->output_file ? "exec >&2; " : "", command->text);
    ChildSpec spec = {(const char *[]){"bash", "-c", script, NULL}, run->folder.path,
                      .variables = variables_of(run, context->env), .errors = run->log_fd};
    run->has_started = true;
    Text go = text_of("\n");
    bool ok = child_start(&run->child, &spec, &context->err);
    while (ok && go.length)
        ok = child_exchange(&run->child, &go, received, context->cancelled, &context->err);
    return ok;
}

bool command_run_send(CommandRun *run, Text *unsent, Buffer *received, Context *context) {
    run->has_input = true;
    if (run->input_fd) {
        Text bytes = *unsent;
        *unsent = text_from(bytes, bytes.length);
        return file_write_all(run->input_fd, run->command->input_file, bytes, &context->err);
    }
    return (run->has_started || start(run, received, context)) &&
           child_exchange(&run->child, unsent, received, context->cancelled, &context->err);
}

bool command_run_is_listening(const CommandRun *run) {
    return !run->has_started || run->child.input >= 0;
}

static bool fail_with_status(CommandRun *run, int status, Error *err) {
    Buffer ending = {0};
    child_format_status(&ending, status);
    error_set(err, ERROR_IO, run->command->span, "the command \"%s\" %s", run->command->name,
              buffer_finish(&ending, &run->arena));
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    if (code == SHELL_CANNOT_FIND)
        error_hint(err, "that is bash's code for a program that it cannot find");
    if (code == SHELL_CANNOT_RUN)
        error_hint(err, "that is bash's code for a file that it cannot run; see chmod +x");
    if (code == 1 &&
        text_ends_with(text_of(stream_program(run->command->text, &run->arena)), "grep"))
        error_hint(err, "grep does that when no line matches; to allow it, add || [ $? = 1 ]");
    if (run->log_path)
        error_hint(err, "its standard error is in \"%s\"", run->log_path);
    return false;
}

static bool open_output_file(CommandRun *run, Error *err) {
    if (!file_exists(run->output_path))
        return error_set(err, ERROR_IO, run->command->span,
                         "the command \"%s\" did not write \"%s\"", run->command->name,
                         run->command->output_file);
    return (run->output = input_file_open_as(run->output_path, NULL, err)) != NULL;
}

static bool await_success(CommandRun *run, Context *context) {
    int status;
    if (!child_wait(&run->child, &status, context->cancelled, &context->err))
        return false;
    if (status != 0)
        return fail_with_status(run, status, &context->err);
    return !run->output_path || open_output_file(run, &context->err);
}

bool command_run_receive(CommandRun *run, Buffer *received, size_t wanted, Context *context) {
    if (run->has_input && !run->has_started && !start(run, received, context))
        return false;
    if (run->child.pid)
        child_close_input(&run->child);
    while (run->child.pid && received->length < wanted)
        if (!(run->child.output < 0 ? await_success(run, context)
                                    : child_exchange(&run->child, &(Text){0}, received,
                                                     context->cancelled, &context->err)))
            return false;
    for (size_t before = SIZE_MAX;
         run->output && received->length < wanted && received->length != before;) {
        before = received->length;
        if (!input_file_read(run->output, received, wanted, context))
            return false;
    }
    return true;
}

void command_run_free(CommandRun *run) {
    if (!run)
        return;
    child_stop(&run->child);
    input_file_close(run->output);
    if (run->input_fd > 0) {
        close(run->input_fd);
        unlink(run->input_path);
    }
    if (run->output_path)
        unlink(run->output_path);
    if (run->log_fd > 0)
        close(run->log_fd);
    stream_folder_close(&run->folder, &run->arena);
    arena_free(&run->arena);
    free(run);
}
