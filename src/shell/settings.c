#include "shell/settings.h"

#include "base/journal.h"
#include "base/suggest.h"
#include "cluster/sizing.h"
#include "cluster/spark.h"
#include "parser/parser.h"
#include "planner/binder.h"
#include "shell/display.h"

#include <sys/random.h>

static const char zone_key[] = "pig.datetime.default.tz";

const char *const settings_own_keys[] = {
    FORMAT_KEY,
    "mpig.mongo.arrays",
    "mpig.mongo.max_docs_per_second",
    "mpig.mongo.missing",
    "mpig.mongo.write",
    PYTHON_KEY,
    BROADCAST_SIZE_KEY,
    SPARK_LOG_KEY,
    SPARK_PROGRAM_KEY,
    NULL,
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
    map_put(&env->settings, text_of(key), value, arena);
    return true;
}

bool settings_assign(Environment *env, Text assignment, Arena *arena, Error *err) {
    Text key = {assignment.bytes, 0};
    while (key.length < assignment.length && !strchr("=: \t", key.bytes[key.length]))
        key.length++;
    Text value = text_trim(text_from(assignment, key.length));
    if (text_starts_with(value, "=") || text_starts_with(value, ":"))
        value = text_trim(text_from(value, 1));
    return settings_set(env, arena_string(arena, key), arena_string(arena, value), arena, err);
}

/* Java writes a backslash before ":", "=" and the like. */
static void add_unescaped(Buffer *out, Text line) {
    for (size_t i = 0; i < line.length; i++) {
        i += line.bytes[i] == '\\' && i + 1 < line.length && strchr(":=#! \\", line.bytes[i + 1]);
        buffer_add_char(out, line.bytes[i]);
    }
}

/* With a backslash that is not itself escaped. */
static bool is_continued(Text line) {
    size_t count = 0;
    while (count < line.length && line.bytes[line.length - count - 1] == '\\')
        count++;
    return count % 2;
}

bool settings_read_file(Environment *env, const char *path, Arena *arena, Error *err) {
    const Source *source = source_read(path, arena, err);
    if (!source)
        return false;
    Buffer entry = {0};
    bool ok = true;
    for (const char *at = source->text.bytes; ok && *at; at += *at != '\0') {
        Text line = text_trim((Text){at, strcspn(at, "\n")});
        at += strcspn(at, "\n");
        if (!entry.length && (!line.length || line.bytes[0] == '#' || line.bytes[0] == '!'))
            continue;
        bool continues = is_continued(line) && *at;
        line.length -= continues;
        add_unescaped(&entry, line);
        if (!continues || !at[1]) {
            ok = settings_assign(env, buffer_text(&entry), arena, err);
            entry.length = 0;
        }
    }
    buffer_free(&entry);
    return ok;
}

bool settings_prepare(Environment *env, Error *err) {
    if (getrandom(&env->random_seed, sizeof env->random_seed, 0) < 0)
        return error_errno(err, "read", "the random number source");
    journal_fix_number("the random seed", (int64_t *)&env->random_seed);
    return environment_setting(env, zone_key) || zone_of_process(&env->zone, err);
}
