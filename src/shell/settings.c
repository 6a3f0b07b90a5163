#include "shell/settings.h"

#include "base/journal.h"
#include "base/properties.h"
#include "base/suggest.h"
#include "cluster/sizing.h"
#include "cluster/spark.h"
#include "data/hive_value.h"
#include "io/warehouse/warehouse.h"
#include "parser/parser.h"
#include "planner/binder.h"
#include "shell/display.h"

#include <sys/random.h>

static const char zone_key[] = "pig.datetime.default.tz";

const char *const settings_own_keys[] = {
    FORMAT_KEY,           CUT_TIMESTAMPS_KEY, "mpig.mongo.arrays", "mpig.mongo.max_docs_per_second",
    "mpig.mongo.missing", "mpig.mongo.write", PYTHON_KEY,          BROADCAST_SIZE_KEY,
    SPARK_LOG_KEY,        SPARK_PROGRAM_KEY,  WAREHOUSE_KEY,       NULL,
};

static bool check_own_key(const char *key, Error *err) {
    Suggestion suggestion = {.wanted = text_of(key)};
    for (const char *const *own = settings_own_keys; *own; own++) {
        if (strcmp(key, *own) == 0)
            return true;
        suggestion_offer(&suggestion, *own);
    }
    error_set(err, ERROR_SCRIPT, NO_SPAN, "there is no setting \"%s\"", key);
    return suggestion_hint(&suggestion, err);
}

bool settings_set(Environment *env, const char *key, const char *value, Arena *arena, Error *err) {
    if (strncasecmp(key, "mpig.", strlen("mpig.")) == 0 && !check_own_key(key, err))
        return false;
    if ((strcmp(key, "pig.blacklist") == 0 || strcmp(key, "pig.whitelist") == 0) && *value)
        return error_set(err, ERROR_SCRIPT, NO_SPAN, "mpig does not enforce %s", key);
    if ((strcmp(key, DEFAULT_LOADER_KEY) == 0 || strcmp(key, DEFAULT_STORER_KEY) == 0) &&
        !parser_parse_function(key, value, arena, &(AstFunction){0}, err))
        return false;
    if (strcmp(key, FORMAT_KEY) == 0 && !format_parse(value, &(Format){0}, err))
        return false;
    if (strcmp(key, zone_key) == 0 && !zone_find(text_of(value), &env->zone)) {
        error_set(err, ERROR_SCRIPT, NO_SPAN, "there is no time zone \"%s\"", value);
        return error_hint(err, "zones are written as \"Europe/Paris\" or \"+01:00\"");
    }
    if (strcmp(key, "hive.local.time.zone") == 0 && strcasecmp(value, "LOCAL") != 0 &&
        !settings_set(env, zone_key, value, arena, err))
        return false;
    map_put(&env->settings, text_of(key), value, arena);
    return true;
}

bool settings_assign(Environment *env, Text assignment, Arena *arena, Error *err) {
    Text key, value = property_split(assignment, &key);
    return settings_set(env, arena_string(arena, key), arena_string(arena, value), arena, err);
}

bool settings_read_file(Environment *env, const char *path, Arena *arena, Error *err) {
    const Source *source = source_read(path, arena, err);
    if (!source)
        return false;
    Map properties = properties_parse(source->text.bytes, arena);
    for (size_t i = 0; i < properties.count; i++)
        if (!settings_set(env, properties.entries[i].key.bytes, properties.entries[i].value, arena,
                          err))
            return false;
    return true;
}

bool settings_prepare(Environment *env, Error *err) {
    if (getrandom(&env->random_seed, sizeof env->random_seed, 0) < 0)
        return error_errno(err, "read", "the random number source");
    journal_fix_number("the random seed", (int64_t *)&env->random_seed);
    return environment_setting(env, zone_key) || zone_of_process(&env->zone, err);
}
