/* dry_run.h: mpig -r. Writes SCRIPT.substituted, with parameters replaced, and SCRIPT.expanded if
 * it calls macros. Secrets are masked. Commands in backticks run, and nothing else does. */
#pragma once

#include "shell/session.h"

bool dry_run(Session *session, const Source *source);
