/* hive_statement.h: carries out one statement of HiveQL, or only tries it. */
#pragma once

#include "hive/tables.h"
#include "shell/session.h"

typedef struct HiveRun {
    Session *session;
    Environment *env;
    Map *variables;
    Draft *draft; /* NULL for the warehouse itself. If it is only checked, nothing is computed. */
    Arena *arena; /* For what lasts as long as those three. */
} HiveRun;

/* False leaves `session->err` set. */
bool hive_statement_run(const HiveRun *run, const HiveStatement *statement);
