#include "shell/options.h"

#include "base/allowance.h"
#include "base/file.h"
#include "base/journal.h"
#include "base/pool.h"
#include "base/suggest.h"
#include "data/number.h"
#include "io/transport/location.h"
#include "io/transport/remap.h"
#include "io/warehouse/warehouse.h"
#include "shell/display.h"
#include "shell/settings.h"

#include <math.h>
#include <stdlib.h>

enum { THREADS_MAX = 1024, DEFAULT_MEMORY_PERCENT = 60 };

typedef enum OptionKind {
    OPTION_ACTION,
    OPTION_FILE,
    OPTION_EXECUTE,
    OPTION_PARAM,
    OPTION_PARAM_FILE,
    OPTION_PROPERTY_FILE,
    OPTION_SETTING,
    OPTION_EXEC_TYPE,
    OPTION_MASTER,
    OPTION_SOCKET,
    OPTION_RULE_OFF,
    OPTION_NO_MULTIQUERY,
    OPTION_HIVE,
    OPTION_VARIABLE,
    OPTION_WAREHOUSE,
    OPTION_MONGO,
    OPTION_REMAP,
    OPTION_THREADS,
    OPTION_MEMORY,
    OPTION_TMP,
    OPTION_STRICT,
    OPTION_STATS,
    OPTION_REHEARSE,
    OPTION_FORMAT,
    OPTION_COLOUR,
    OPTION_LOCATION,
    OPTION_USING,
    OPTION_SAMPLE,
    OPTION_HTML,
    OPTION_IGNORED,
} OptionKind;

typedef struct Option {
    OptionKind kind;
    const char *letter, *name, *value; /* `value` names its argument, if it takes one. */
    const char *help;
    Action action;
} Option;

static const Option known_options[] = {
    {OPTION_FILE, "f", "file", "FILE", "run this script"},
    {OPTION_EXECUTE, "e", "execute", "STATEMENTS", "run these statements"},
    {OPTION_MONGO, NULL, "mongo", "TARGET", "use this URI or backup for every mongodb:// location"},
    {OPTION_REMAP, NULL, "remap", "FROM=TO", "move every location that starts with FROM to TO"},
    {OPTION_HIVE, NULL, "hive", NULL, "take HiveQL, as for a script named .hql, .sql or .q"},
    {OPTION_WAREHOUSE, NULL, "warehouse", "FOLDER",
     "keep Hive's tables here (default: ./warehouse)"},
    {OPTION_VARIABLE, NULL, "hivevar", "NAME=VALUE", "set a variable of HiveQL's"},
    {OPTION_SETTING, NULL, "hiveconf", "KEY=VALUE", "do as HiveQL's SET does"},
    {OPTION_FORMAT, NULL, "format", "FORMAT", "have DUMP print pig, box, csv, tsv or json"},
    {OPTION_COLOUR, NULL, "color", "WHEN", "auto, always or never (auto follows NO_COLOR)"},
    {OPTION_LOCATION, NULL, "profile", "LOCATION",
     "show the fields, types and values that are there", ACTION_PROFILE},
    {OPTION_LOCATION, NULL, "schema", "LOCATION", "print a LOAD statement for it", ACTION_SCHEMA},
    {OPTION_USING, NULL, "using", "LOADER", "have those two read with this loader"},
    {OPTION_SAMPLE, NULL, "sample", "N|P%", "have them take the first N rows, or a random P%"},
    {OPTION_HTML, NULL, "html", "FILE", "write the profile as a page"},
    {OPTION_PARAM, "p", "param", "NAME=VALUE", "set a parameter"},
    {OPTION_PARAM_FILE, "m", "param_file", "FILE", "set the parameters in a file"},
    {OPTION_SETTING, "D", NULL, "KEY=VALUE", "do as SET does"},
    {OPTION_PROPERTY_FILE, "P", "propertyFile", "FILE", "SET the properties in a file"},
    {OPTION_ACTION, "c", "check", NULL, "check the script, and touch no data, server or command",
     ACTION_CHECK},
    {OPTION_ACTION, "r", "dryrun", NULL,
     "write SCRIPT.substituted and, if it calls macros, SCRIPT.expanded", ACTION_SUBSTITUTE},
    {OPTION_REHEARSE, NULL, "rehearse", NULL,
     "change nothing, and show what each STORE would write"},
    {OPTION_STATS, NULL, "stats", NULL, "show the rows and time of each step"},
    {OPTION_STRICT, NULL, "strict", NULL, "stop at a bad value, rather than make it null and warn"},
    {OPTION_THREADS, NULL, "threads", "N", "use N threads (default: one for each core)"},
    {OPTION_MEMORY, NULL, "memory", "SIZE",
     "spill to disk past SIZE, such as 256M or 4G (default: 60% of memory)"},
    {OPTION_TMP, NULL, "tmp", "FOLDER", "keep temporary files here (default: $TMPDIR or /tmp)"},
    {OPTION_RULE_OFF, "t", "optimizer_off", "RULE", "turn off an optimiser rule, or All"},
    {OPTION_NO_MULTIQUERY, "M", "no_multiquery", NULL, "run each STORE by itself"},
    {OPTION_EXEC_TYPE, "x", "exectype", "MODE",
     "spark or spark_local; local, mapreduce and tez run here"},
    {OPTION_MASTER, NULL, "master", "URL", "have -x spark submit to this master"},
    {OPTION_SOCKET, NULL, "serve", "FILE",
     "keep a Spark application for other runs, at this socket", ACTION_SERVE},
    {OPTION_SOCKET, NULL, "attach", "FILE", "have -x spark use the application at this socket"},
    {OPTION_ACTION, NULL, "functions", NULL, "describe every function", ACTION_FUNCTIONS},
    {OPTION_ACTION, "h", "help", NULL, "show this", ACTION_HELP},
    {OPTION_ACTION, "i", "version", NULL, "show the version", ACTION_VERSION},

    /* mpig always stops at a failure and always names its warnings, and it has no log. */
    {OPTION_IGNORED, "F", "stop_on_failure"},
    {OPTION_IGNORED, "w", "warning"},
    {OPTION_IGNORED, "v", "verbose"},
    {OPTION_IGNORED, "b", "brief"},
    {OPTION_IGNORED, "N", "no_fetch"},
    {OPTION_IGNORED, NULL, "useHCatalog"},
    {OPTION_IGNORED, "S", "silent"},
    {OPTION_VARIABLE, NULL, "define", "NAME=VALUE"},
    {OPTION_VARIABLE, "d", "debug", "LEVEL"}, /* Hive's -d is --define. */
    {OPTION_IGNORED, "l", "logfile", "FILE"},
    {OPTION_IGNORED, "4", "log4jconf", "FILE"},
};

void options_add_help(Buffer *out) {
    buffer_add(out, "mpig runs Pig Latin and HiveQL on MongoDB and on files.\n\n"
                    "usage: mpig [OPTIONS] SCRIPT\n"
                    "       mpig [OPTIONS] -e STATEMENTS\n"
                    "       mpig [OPTIONS] --profile LOCATION\n"
                    "       mpig [OPTIONS]          (standard input, or a REPL on a terminal)\n\n");
    for (const Option *option = known_options; option->help; option++) {
        size_t start = out->length;
        buffer_add(out, "  ");
        if (option->letter)
            buffer_printf(out, "-%s%s", option->letter, option->name ? ", " : "");
        if (option->name)
            buffer_printf(out, "%s%s ", option->letter ? "-" : "--", option->name);
        buffer_add(out, option->value ? option->value : "");
        buffer_repeat(out, ' ', 29 - (out->length - start));
        buffer_printf(out, "%s\n", option->help);
    }
    buffer_add(out,
               "\nMPIG_MONGO stands in for --mongo, and keeps a password off the command line.\n");
}

static bool set_script(Options *options, const char *path, Error *err) {
    if (options->script_path || options->commands)
        return error_set(err, ERROR_USAGE, NO_SPAN,
                         "only one script can be run, and \"%s\" is a second", path);
    options->script_path = path;
    return true;
}

static bool set_variable(Options *options, const char *assignment, Arena *arena, Error *err) {
    const char *equals = strchr(assignment, '=');
    if (!equals || equals == assignment)
        return error_set(err, ERROR_USAGE, NO_SPAN, "a variable is given as NAME=VALUE");
    map_put(&options->variables, text_between(assignment, equals), equals + 1, arena);
    return true;
}

static bool names_hive_script(const char *path) {
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && (strcasecmp(dot, ".hql") == 0 || strcasecmp(dot, ".sql") == 0 ||
                   strcasecmp(dot, ".q") == 0);
}

static bool set_threads(Environment *env, const char *value, Error *err) {
    int64_t count;
    if (!number_parse_integer(text_of(value), &count) || count < 1 || count > THREADS_MAX)
        return error_set(err, ERROR_USAGE, NO_SPAN,
                         "--threads takes a number from 1 to %d, not \"%s\"", THREADS_MAX, value);
    env->thread_count = (size_t)count;
    return true;
}

/* A number and a unit, which counts in 1024s however it is spelled: 4G, 4gb, 4GiB. */
static bool set_memory(Options *options, const char *value, Error *err) {
    static const char units[] = "kmgt";
    char *rest;
    double size = strtod(value, &rest);
    const char *unit = is_letter(*rest) ? strchr(units, *rest | 0x20) : NULL;
    if (unit) {
        size = ldexp(size, 10 * (int)(unit - units + 1));
        Text ending = text_of(rest + 1);
        if (is_digit(*value) && size >= 1 && size < 0x1p63 &&
            (!ending.length || text_is_word(ending, "b") || text_is_word(ending, "ib"))) {
            options->spark.task_memory = options->env.memory_budget = (size_t)size;
            return true;
        }
    }
    return error_set(err, ERROR_USAGE, NO_SPAN,
                     "--memory takes a size such as 256M or 4G, not \"%s\"", value);
}

static bool set_mode(Options *options, const char *mode, Error *err) {
    static const char *const modes[] = {"local", "mapreduce", "mapred", "mr", "tez", "tez_local"};
    options->spark.is_local = strcasecmp(mode, "spark_local") == 0;
    options->is_cluster = options->spark.is_local || strcasecmp(mode, "spark") == 0;
    bool is_known = options->is_cluster;
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        is_known |= strcasecmp(mode, modes[i]) == 0;
    return is_known ||
           error_set(err, ERROR_USAGE, NO_SPAN,
                     "-x takes local, mapreduce, tez, spark or spark_local, not \"%s\"", mode);
}

static bool set_socket(Options *options, Action action, const char *path, Arena *arena,
                       Error *err) {
    if (options->spark.socket)
        return error_set(err, ERROR_USAGE, NO_SPAN, "give --serve or --attach, and only once");
    options->spark.socket = path_resolve(path, arena);
    options->spark.is_attached = action != ACTION_SERVE;
    options->action = options->spark.is_attached ? options->action : action;
    return true;
}

static bool check_cluster(const Options *options, Error *err) {
    if (options->action == ACTION_SERVE && (options->script_path || options->commands))
        return error_set(err, ERROR_USAGE, NO_SPAN, "--serve takes no script");
    if (options->has_master && (!options->is_cluster || options->spark.is_local))
        return error_set(err, ERROR_USAGE, NO_SPAN, "--master goes with -x spark");
    return options->is_cluster || !options->spark.socket ||
           error_set(err, ERROR_USAGE, NO_SPAN, "--serve and --attach go with -x spark");
}

static bool set_colour(const char *when, Error *err) {
    static const char *const names[] = {
        [COLOUR_AUTO] = "auto", [COLOUR_ALWAYS] = "always", [COLOUR_NEVER] = "never"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(when, names[i]) == 0) {
            terminal_choose_colour((ColourChoice)i);
            return true;
        }
    }
    return error_set(err, ERROR_USAGE, NO_SPAN, "--color takes auto, always or never, not \"%s\"",
                     when);
}

static bool set_sample(Options *options, const char *value, Error *err) {
    Text text = text_of(value);
    double percent = 0;
    int64_t count = 0;
    bool ok = text_ends_with(text, "%")
                  ? number_parse_double((Text){value, text.length - 1}, &percent) && percent > 0 &&
                        percent <= 100
                  : number_parse_integer(text, &count) && count > 0;
    options->sample_count = count;
    options->sample_share = percent / 100;
    return ok ||
           error_set(err, ERROR_USAGE, NO_SPAN,
                     "--sample takes a number of rows, or a share such as 5%%, not \"%s\"", value);
}

static bool check_profiling(const Options *options, Error *err) {
    bool profiles = options->action == ACTION_PROFILE || options->action == ACTION_SCHEMA;
    if (options->location && (!profiles || options->script_path || options->commands))
        return error_set(err, ERROR_USAGE, NO_SPAN,
                         "--profile and --schema take one location, and no script");
    if (!profiles && (options->loader || options->sample_count || options->sample_share))
        return error_set(err, ERROR_USAGE, NO_SPAN,
                         "--using and --sample go with --profile or --schema");
    return !options->html_path || options->action == ACTION_PROFILE ||
           error_set(err, ERROR_USAGE, NO_SPAN, "--html goes with --profile");
}

static bool apply(Options *options, const Option *option, const char *value, Arena *arena,
                  Error *err) {
    switch (option->kind) {
    case OPTION_ACTION:
        options->action = option->action;
        return true;
    case OPTION_FILE:
        return set_script(options, value, err);
    case OPTION_EXECUTE:
        options->commands = value;
        return !options->script_path ||
               error_set(err, ERROR_USAGE, NO_SPAN, "give a script or -e, not both");
    case OPTION_PARAM:
        ARENA_APPEND(arena, options->assignments, options->assignment_count, value);
        return true;
    case OPTION_PARAM_FILE:
        ARENA_APPEND(arena, options->parameter_files, options->parameter_file_count, value);
        return true;
    case OPTION_PROPERTY_FILE:
        return settings_read_file(&options->env, value, arena, err);
    case OPTION_SETTING:
        return settings_assign(&options->env, text_of(value), arena, err);
    case OPTION_EXEC_TYPE:
        return set_mode(options, value, err);
    case OPTION_MASTER:
        options->has_master = true;
        return settings_set(&options->env, "spark.master", value, arena, err);
    case OPTION_SOCKET:
        return set_socket(options, option->action, value, arena, err);
    case OPTION_RULE_OFF:
        return rule_set_disable(&options->rules, value, err);
    case OPTION_NO_MULTIQUERY:
        options->stores_one_by_one = true;
        return true;
    case OPTION_HIVE:
        options->is_hive = true;
        return true;
    case OPTION_VARIABLE:
        return (option->letter && !strchr(value, '=')) || set_variable(options, value, arena, err);
    case OPTION_WAREHOUSE:
        return (value[0] ||
                error_set(err, ERROR_USAGE, NO_SPAN, "--warehouse was given no folder")) &&
               settings_set(&options->env, WAREHOUSE_KEY,
                            text_starts_with(text_of(value), "file:") ? value
                                                                      : path_resolve(value, arena),
                            arena, err);
    case OPTION_MONGO:
        options->env.mongo_target = value;
        return value[0] ||
               error_set(err, ERROR_USAGE, NO_SPAN, "--mongo was given an empty target");
    case OPTION_REMAP:
        return remap_add(&options->env, value, arena, err);
    case OPTION_THREADS:
        return set_threads(&options->env, value, err);
    case OPTION_MEMORY:
        return set_memory(options, value, err);
    case OPTION_TMP:
        options->env.temporary_folder = value;
        return true;
    case OPTION_FORMAT:
        return settings_set(&options->env, FORMAT_KEY, value, arena, err);
    case OPTION_COLOUR:
        return set_colour(value, err);
    case OPTION_LOCATION:
        options->action = option->action;
        options->location = value;
        return true;
    case OPTION_USING:
        options->loader = value;
        return true;
    case OPTION_SAMPLE:
        return set_sample(options, value, err);
    case OPTION_HTML:
        options->html_path = value;
        return true;
    case OPTION_STATS:
        options->shows_stats = true;
        return true;
    case OPTION_REHEARSE:
        options->env.is_rehearsal = true;
        return true;
    case OPTION_STRICT:
        options->env.is_strict = true;
        return true;
    default:
        return true;
    }
}

/* The value may be joined on, as in --threads=4 and -Dkey=value. */
static const Option *find_option(const char *argument, const char **value, Error *err) {
    const char *word = argument + 1 + (argument[1] == '-');
    Text name = {word, strcspn(word, "=")};
    Suggestion suggestion = {.wanted = name};
    *value = word[name.length] ? text_end(name) + 1 : NULL;
    if (argument[1] == 'D' && argument[2]) {
        name.length = 1;
        *value = word + 1;
    }
    for (const Option *option = known_options; option < known_options + COUNT_OF(known_options);
         option++) {
        if ((option->letter && text_is(name, option->letter)) ||
            (option->name && text_is(name, option->name)))
            return option;
        suggestion_offer(&suggestion, option->name);
    }
    error_set(err, ERROR_USAGE, NO_SPAN, "there is no option \"%.*s\"",
              TEXT_ARGS(text_between(argument, text_end(name))));
    suggestion_hint(&suggestion, err);
    error_hint(err, "mpig --help lists the options");
    return NULL;
}

static const char *variable_or(const char *name, const char *otherwise) {
    const char *value = variable_get(name);
    return value && value[0] ? value : otherwise;
}

/* As "host:27017" or "user:password@host". Taken for a folder, it would be made by a STORE, and be
 * shown in messages. */
static bool lacks_scheme(const char *target) {
    const char *colon = target + strcspn(target, ":/");
    if (*colon != ':' || file_exists(target))
        return false;
    size_t digits = strspn(colon + 1, "0123456789");
    return strchr(colon, '@') || (digits && strchr("/,?", colon[1 + digits]));
}

static bool resolve_mongo_target(Environment *env, Arena *arena, Error *err) {
    if (!env->mongo_target || strstr(env->mongo_target, "://"))
        return true;
    if (lacks_scheme(env->mongo_target))
        return error_set(err, ERROR_USAGE, NO_SPAN,
                         "a server for --mongo must start with mongodb:// or mongodb+srv://");
    env->mongo_target = path_resolve(env->mongo_target, arena);
    return true;
}

bool options_parse(Options *options, int argc, char **argv, Arena *arena, Error *err) {
    *options = (Options){.env = {.thread_count = allowed_cores(),
                                 .memory_budget = allowed_memory() / 100 * DEFAULT_MEMORY_PERCENT,
                                 .temporary_folder = variable_or("TMPDIR", "/tmp"),
                                 .mongo_target = variable_or("MPIG_MONGO", NULL)}};
    for (int i = 1; i < argc; i++) {
        const char *argument = argv[i], *value;
        if (options->commands &&
            (argument[0] != '-' || !argument[1])) { /* As in `pig -e ls data`. */
            options->commands = arena_printf(arena, "%s %s", options->commands, argument);
            continue;
        }
        if (argument[0] != '-' || !argument[1]) {
            if (!set_script(options, argument, err))
                return false;
            continue;
        }
        const Option *option = find_option(argument, &value, err);
        if (!option)
            return false;
        if (option->value && !value && !(value = argv[++i]))
            return error_set(err, ERROR_USAGE, NO_SPAN, "%s must be followed by %s", argument,
                             option->value);
        if (!option->value && value)
            return error_set(err, ERROR_USAGE, NO_SPAN, "--%s takes no value", option->name);
        if (!apply(options, option, value, arena, err))
            return false;
    }
    options->is_hive |= names_hive_script(options->script_path);
    Environment *env = &options->env; /* These must stay put when a script calls cd. */
    env->temporary_folder = path_resolve(env->temporary_folder, arena);
    options->spark.home = variable_or("SPARK_HOME", NULL);
    options->spark.script_name = options->script_path;
    return options->action >= ACTION_HELP ||
           (resolve_mongo_target(env, arena, err) && check_profiling(options, err) &&
            check_cluster(options, err));
}

bool options_read_parameters(const Options *options, Parameters *parameters, Error *err) {
    for (size_t i = 0; i < options->parameter_file_count; i++)
        if (!parameters_read_file(parameters, options->parameter_files[i], err))
            return false;
    for (size_t i = 0; i < options->assignment_count; i++)
        if (!parameters_assign(parameters, options->assignments[i], err))
            return false;
    for (size_t i = 0; i < options->variables.count; i++)
        map_put(&parameters->values, options->variables.entries[i].key,
                options->variables.entries[i].value, parameters->arena);
    return true;
}
