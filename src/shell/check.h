/* check.h: mpig -c. Binds a script without touching any data, server or command, and reports all
 * that mpig cannot run, and what had to be left unchecked. */
#pragma once

#include "shell/session.h"

ExitCode check_script(Session *session, const Source *source);
