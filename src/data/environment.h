/* environment.h: the facts from outside the script that a segment is planned and run with.
 * Nothing below the shell reads the clock, the options or the process's variables by itself. */
#pragma once

#include "base/map.h"
#include "data/zone.h"

typedef struct Environment {
    Map settings; /* From SET and -D, as strings. */
    Map remaps;   /* From --remap: what each prefix of a location becomes. */
    Zone zone;    /* The default time zone. */
    int64_t now;
    uint64_t random_seed;
    size_t thread_count;
    size_t memory_budget; /* In bytes, for what operators keep. */
    const char *temporary_folder;
    const char *mongo_target; /* From --mongo, or NULL. */
    bool is_strict;
    bool refuses_cut_timestamps; /* They would be written, so a warning is not enough. */
    bool is_rehearsal;           /* Nothing outside `temporary_folder` may be changed. */
    bool cleans_up_later; /* The process stays, so a job need not wait for a server to stop. */
} Environment;

/* NULL if it was never set. */
static inline const char *environment_setting(const Environment *env, const char *key) {
    return map_get(&env->settings, text_of(key));
}

/* These leave `*value` alone if the key was never set. */
bool environment_count(const Environment *env, const char *key, int64_t *value, Error *err);
bool environment_flag(const Environment *env, const char *key, bool *value, Error *err);
