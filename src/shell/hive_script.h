/* hive_script.h: carries out HiveQL.
 * A script is first read whole, and tried on a draft of the catalog, so that one with a mistake in
 * its last statement does no work. Then each statement is run and committed before the next. */
#pragma once

#include "shell/session.h"

/* False leaves `session->err` set. */
bool hive_script_run(Session *session, const Source *source);

/* For -c: reports every error, rather than the first. */
ExitCode hive_script_check(Session *session, const Source *source);

/* For -r: appends the script with its variables replaced. */
bool hive_script_substitute(Session *session, const Source *source, Buffer *out);

/* For the REPL: whether `text` ends between statements. */
bool hive_script_is_complete(const char *text);
