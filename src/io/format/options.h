/* options.h: checks that the constructors of all loaders and storers make. */
#pragma once

#include "io/loader.h"

/* The option at `index`, or `otherwise` if there are not that many. */
static inline const char *option_at(const StorageSpec *spec, size_t index, const char *otherwise) {
    return index < spec->option_count ? spec->options[index] : otherwise;
}

/* `usage` shows a call with all of the options. */
static inline bool options_check_count(const StorageSpec *spec, size_t most, const char *usage,
                                       Error *err) {
    if (spec->option_count <= most)
        return true;
    error_set(err, ERROR_SCRIPT, spec->function_span, "too many arguments for %s", spec->function);
    return error_hint(err, "write it as %s", usage);
}

/* For a class whose first `least` options are required. */
static inline bool options_check_range(const StorageSpec *spec, size_t least, size_t most,
                                       const char *usage, Error *err) {
    if (spec->option_count >= least)
        return options_check_count(spec, most, usage, err);
    error_set(err, ERROR_SCRIPT, spec->function_span, "too few arguments for %s", spec->function);
    return error_hint(err, "write it as %s", usage);
}
