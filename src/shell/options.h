/* options.h: the command line. Pig's options keep their spelling, with one dash or two. */
#pragma once

#include "cluster/spark.h"
#include "lexer/parameters.h"
#include "planner/optimizer.h"

typedef enum Action {
    ACTION_RUN,
    ACTION_CHECK,
    ACTION_SUBSTITUTE,
    ACTION_PROFILE,
    ACTION_SCHEMA,
    ACTION_SERVE,
    ACTION_HELP,
    ACTION_VERSION,
    ACTION_FUNCTIONS
} Action;

typedef struct Options {
    Action action;
    const char *script_path; /* NULL if neither this nor `commands` is given: standard input. */
    const char *commands;
    const char **assignments; /* -p, and then -m. */
    size_t assignment_count;
    const char **parameter_files;
    size_t parameter_file_count;
    Map variables; /* Of strings, from --hivevar. */
    bool is_hive;
    Environment env;
    RuleSet rules;
    bool stores_one_by_one;
    bool shows_stats;
    bool is_cluster, has_master;
    SparkOptions spark;

    const char *location, *loader; /* To profile, and what --using names. Either may be NULL. */
    const char *html_path;
    int64_t sample_count; /* One of these at most is not 0. */
    double sample_share;
} Options;

bool options_parse(Options *options, int argc, char **argv, Arena *arena, Error *err);

/* The parameters that the options give: those in files first, since -p is stronger. */
bool options_read_parameters(const Options *options, Parameters *parameters, Error *err);

void options_add_help(Buffer *out);
