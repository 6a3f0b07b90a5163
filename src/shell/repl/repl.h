/* repl.h: reads statements from a terminal and runs each as it is finished. */
#pragma once

#include "shell/session.h"

ExitCode repl_run(Session *session);

/* Has the session carry out statements as the REPL does. A replay of the REPL needs that too. */
void repl_take_statements(Session *session);
