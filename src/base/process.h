/* process.h: starts another program. */
#pragma once

#include <spawn.h>

/* As posix_spawnp, with `flags` for its attributes. The program starts with no signal blocked and
 * with SIGPIPE at its default, which a pipeline relies on. */
int process_spawn(pid_t *pid, char *const *arguments, char *const *variables,
                  const posix_spawn_file_actions_t *actions, int flags);

/* Takes the result of adding a file action. A child that lacked one would use the wrong files. */
void process_check_action(int result);
