#include "base/bash.h"

#include "base/file.h"
#include "base/journal.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static bool start(const char *command, int output, pid_t *child, Error *err) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (!isatty(STDIN_FILENO))
        process_check_action(
            posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0));
    if (output >= 0)
        process_check_action(posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO));

    char *const arguments[] = {"bash", "-c", (char *)command, NULL};
    int failure = process_spawn(child, arguments, environ, &actions, 0);
    posix_spawn_file_actions_destroy(&actions);
    errno = failure;
    return !failure || error_errno(err, "start", arguments[0]);
}

static bool wait_for(pid_t child, Error *err) {
    int status;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return error_errno(err, "wait for", "bash");
    if (WIFSIGNALED(status))
        return error_set(err, WTERMSIG(status) == SIGINT ? ERROR_CANCELLED : ERROR_IO, NO_SPAN,
                         "the command was ended by signal %d", WTERMSIG(status));
    return WEXITSTATUS(status) == 0 ||
           error_set(err, ERROR_IO, NO_SPAN, "the command failed with exit code %d",
                     WEXITSTATUS(status));
}

static bool run(const char *command, Buffer *output, Error *err) {
    pid_t child;
    if (!output)
        return start(command, -1, &child, err) && wait_for(child, err);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(err, "make a pipe to", "bash");
    bool has_started = start(command, ends[1], &child, err);
    close(ends[1]);
    bool was_read = has_started && file_read_rest(ends[0], "the command's output", output, err);
    close(ends[0]);
    return has_started && wait_for(child, err) && was_read;
}

bool bash_run(const char *command, Buffer *output, Error *err) {
    Fact effect = {.answer = output, .err = err};
    return fact_end(&effect, fact_begin(&effect) && run(command, output, err));
}

void bash_add_word(Buffer *line, const char *word) {
    buffer_add(line, " '");
    for (; *word; word++)
        *word == '\'' ? buffer_add(line, "'\\''") : buffer_add_char(line, *word);
    buffer_add_char(line, '\'');
}
