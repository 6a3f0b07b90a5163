#include "udf/child.h"

#include "base/map.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PIPE_BYTES = 256 << 10,         /* Every thread has a pair, and a user may have 64 MB in all. */
    FLOWING_PIPE_BYTES = 512 << 10, /* One pair for all, in which a thread leaves its split. */
    POLL_MILLISECONDS = 10,
    FIRST_FREE_DESCRIPTOR = 100, /* Above those that the child, or a shell script, has a use for. */
};

typedef struct Pipe {
    int read, write;
} Pipe;

static void close_end(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static bool move_up(int *fd) {
    int moved = fcntl(*fd, F_DUPFD_CLOEXEC, FIRST_FREE_DESCRIPTOR);
    close(*fd);
    *fd = moved;
    return moved >= 0;
}

static bool open_pipe(Pipe *pipe, int *childs_end) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return false;
    *pipe = (Pipe){ends[0], ends[1]};
    return move_up(childs_end);
}

static char **environment_with(const char *const *variables, Arena *arena) {
    Map named = {0};
    const char *const *lists[] = {(const char *const *)environ, variables};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const char *const *at = lists[i]; at && *at; at++)
            map_put(&named, (Text){*at, strcspn(*at, "=")}, *at, arena);
    char **all = ARENA_ARRAY(arena, char *, named.count + 1);
    for (size_t i = 0; i < named.count; i++)
        all[i] = named.entries[i].value;
    return all;
}

static int spawn(pid_t *pid, const ChildSpec *spec, int input, int output, int lifeline) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (spec->errors)
        process_check_action(
            posix_spawn_file_actions_adddup2(&actions, spec->errors, STDERR_FILENO));
    bool is_side = spec->has_side_pipes;
    if (is_side) {
        process_check_action(
            posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0));
        process_check_action(
            posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO));
    }
    process_check_action(posix_spawn_file_actions_adddup2(
        &actions, input, is_side ? CHILD_SIDE_INPUT : STDIN_FILENO));
    process_check_action(posix_spawn_file_actions_adddup2(
        &actions, output, is_side ? CHILD_SIDE_OUTPUT : STDOUT_FILENO));
    process_check_action(posix_spawn_file_actions_adddup2(&actions, lifeline,
                                                          lifeline)); /* So that it is inherited. */
    if (spec->folder)
        process_check_action(posix_spawn_file_actions_addchdir_np(&actions, spec->folder));

    Arena arena = {0};
    int failure =
        process_spawn(pid, (char *const *)spec->arguments,
                      environment_with(spec->variables, &arena), &actions, POSIX_SPAWN_SETSID);
    arena_free(&arena);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

/* Only mpig holds the other end of this pipe, and never writes to it. When that end closes, the
 * kernel tells the reader's group so with SIGKILL. PR_SET_PDEATHSIG would miss a shell's children,
 * and fire when the starting thread ends. */
static void arm_lifeline(int read_end, pid_t group) {
    fcntl(read_end, F_SETOWN, -group);
    fcntl(read_end, F_SETSIG, SIGKILL);
    fcntl(read_end, F_SETFL, O_ASYNC);
}

static void prepare_own_end(int fd, int size) {
    fcntl(fd, F_SETFL, O_NONBLOCK);
    fcntl(fd, F_SETPIPE_SZ, size); /* Fewer switches between processes, if it is granted. */
}

static void close_own_ends(Child *child) {
    close_end(&child->input);
    close_end(&child->output);
    close_end(&child->lifeline);
}

bool child_start(Child *child, const ChildSpec *spec, Error *err) {
    Pipe input = {-1, -1}, output = {-1, -1}, lifeline = {-1, -1};
    pid_t pid = 0;
    bool has_pipes = open_pipe(&input, &input.read) && open_pipe(&output, &output.write) &&
                     open_pipe(&lifeline, &lifeline.read);
    int failure = has_pipes ? spawn(&pid, spec, input.read, output.write, lifeline.read) : errno;
    *child = (Child){failure ? 0 : pid, input.write, output.read, lifeline.write};
    if (failure) {
        close_own_ends(child);
    } else {
        arm_lifeline(lifeline.read, pid);
        int size = spec->has_side_pipes ? PIPE_BYTES : FLOWING_PIPE_BYTES;
        prepare_own_end(child->input, size);
        prepare_own_end(child->output, size);
    }
    close_end(&input.read);
    close_end(&output.write);
    close_end(&lifeline.read);
    errno = failure;
    return !failure || error_errno(err, "start", spec->arguments[0]);
}

static bool should_retry(void) {
    return errno == EAGAIN || errno == EINTR;
}

static bool send_some(Child *child, Text *unsent, Error *err) {
    ssize_t count = write(child->input, unsent->bytes, unsent->length);
    if (count >= 0)
        *unsent = text_from(*unsent, (size_t)count);
    else if (errno == EPIPE)
        close_end(&child->input);
    else if (!should_retry())
        return error_errno(err, "write to", "a child process");
    return true;
}

static bool receive_some(Child *child, Buffer *received, Error *err) {
    ssize_t count = read(child->output, buffer_reserve(received, PIPE_BYTES), PIPE_BYTES);
    if (count > 0)
        received->length += (size_t)count;
    else if (count == 0)
        close_end(&child->output);
    else if (!should_retry())
        return error_errno(err, "read from", "a child process");
    return true;
}

bool child_exchange(Child *child, Text *unsent, Buffer *received, const atomic_bool *cancelled,
                    Error *err) {
    if (child->input < 0 && unsent->length) {
        *unsent = text_from(*unsent, unsent->length);
        return true;
    }
    struct pollfd ends[] = {{unsent->length ? child->input : -1, POLLOUT}, {child->output, POLLIN}};
    for (int ready = 0; ready <= 0 && (ends[0].fd >= 0 || ends[1].fd >= 0);) {
        if (*cancelled)
            return error_interrupted(err);
        ready = poll(ends, COUNT_OF(ends), POLL_MILLISECONDS);
        if (ready < 0 && !should_retry())
            return error_errno(err, "wait for", "a child process");
    }
    return (!ends[0].revents || send_some(child, unsent, err)) &&
           (!ends[1].revents || receive_some(child, received, err));
}

void child_close_input(Child *child) {
    close_end(&child->input);
}

/* It is left unreaped, so that its number cannot be reused before its group is killed. */
static bool has_ended(const Child *child) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid;
}

static int kill_and_reap(Child *child) {
    int status = 0;
    kill(-child->pid, SIGKILL);
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    close_own_ends(child);
    child->pid = 0;
    return status;
}

bool child_wait(Child *child, int *status, const atomic_bool *cancelled, Error *err) {
    child_close_input(child);
    bool is_over;
    for (size_t pause = 50; !(is_over = has_ended(child)) && !*cancelled; pause += pause / 2)
        usleep((useconds_t)(pause = size_min(pause, (size_t)POLL_MILLISECONDS * 1000)));
    *status = kill_and_reap(child);
    return is_over || error_interrupted(err);
}

void child_stop(Child *child) {
    if (child->pid)
        kill_and_reap(child);
}

void child_format_status(Buffer *out, int status) {
    if (WIFSIGNALED(status))
        buffer_printf(out, "was killed by signal %d (%s)", WTERMSIG(status),
                      strsignal(WTERMSIG(status)));
    else
        buffer_printf(out, "exited with code %d", WEXITSTATUS(status));
}
