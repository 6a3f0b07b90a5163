#include "data/environment.h"

#include "data/number.h"

bool environment_count(const Environment *env, const char *key, int64_t *value, Error *err) {
    const char *text = environment_setting(env, key);
    if (!text || (number_parse_integer(text_of(text), value) && *value >= 0))
        return true;
    return error_set(err, ERROR_SCRIPT, NO_SPAN, "%s must be a whole number, not \"%s\"", key,
                     text);
}

bool environment_flag(const Environment *env, const char *key, bool *value, Error *err) {
    const char *text = environment_setting(env, key);
    if (!text)
        return true;
    *value = strcasecmp(text, "true") == 0;
    return *value || strcasecmp(text, "false") == 0 ||
           error_set(err, ERROR_SCRIPT, NO_SPAN, "%s must be true or false, not \"%s\"", key, text);
}
