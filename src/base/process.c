#include "base/process.h"

#include "base/memory.h"

#include <errno.h>
#include <signal.h>

int process_spawn(pid_t *pid, char *const *arguments, char *const *variables,
                  const posix_spawn_file_actions_t *actions, int flags) {
    sigset_t none, broken_pipe;
    sigemptyset(&none);
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &broken_pipe);
    posix_spawnattr_setflags(&attributes,
                             (short)(flags | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF));
    int failure = posix_spawnp(pid, arguments[0], actions, &attributes, arguments, variables);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

void process_check_action(int result) {
    if (result)
        memory_give_up(result == ENOMEM ? "out of memory" : "cannot pass a file to a command");
}
