/* repl.h: reads statements from a terminal and runs each as it is finished. */
#pragma once

#include "shell/session.h"

ExitCode repl_run(Session *session);
