#include "stdlib/library.h"

#include "stdlib/aliases.h"

extern const Family aggregate_family, string_family, pattern_family, math_family, random_family,
    hash_family, log_family, xml_family, date_family, date_arithmetic_family, iso_date_family,
    constructor_family, map_family, bag_family, set_family, sequence_family, window_family,
    bag_join_family, statistics_family, choice_family, typed_aggregate_family, mongo_family,
    record_family;

const Family *const library_families[] = {
    &aggregate_family,
    &string_family,
    &pattern_family,
    &math_family,
    &random_family,
    &hash_family,
    &log_family,
    &xml_family,
    &date_family,
    &date_arithmetic_family,
    &iso_date_family,
    &constructor_family,
    &map_family,
    &bag_family,
    &set_family,
    &sequence_family,
    &window_family,
    &bag_join_family,
    &statistics_family,
    &choice_family,
    &mongo_family,
    &record_family,
    &typed_aggregate_family,
    NULL,
};

static bool is_called(const char *package, const char *short_name, const char *name) {
    const char *dot = strrchr(name, '.');
    if (!dot)
        return strcmp(name, short_name) == 0;
    return strcmp(dot + 1, short_name) == 0 &&
           text_is(text_between(name, dot), package ? package : BUILTIN_PACKAGE);
}

const Function *library_find(const char *name) {
    for (const Family *const *family = library_families; *family; family++)
        for (size_t i = 0; i < (*family)->count; i++)
            if (is_called((*family)->functions[i].package, (*family)->functions[i].name, name))
                return &(*family)->functions[i];
    for (const Alias *alias = library_aliases; alias->name; alias++)
        if (is_called(alias->package, alias->name, name))
            return library_find(alias->target);
    return NULL;
}

void library_suggest(Suggestion *suggestion) {
    for (const Family *const *family = library_families; *family; family++)
        for (size_t i = 0; i < (*family)->count; i++)
            suggestion_offer(suggestion, (*family)->functions[i].name);
}
