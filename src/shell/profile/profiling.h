/* profiling.h: PROFILE, --profile and --schema. */
#pragma once

#include "shell/session.h"

bool profile_statement(Session *session, const Statement *statement);

/* Does what the session's options ask for. */
bool profile_location(Session *session);
