#include "stdlib/library.h"

extern const Family aggregate_family, date_family, string_family;
extern const Family constructor_family;
extern const Family pattern_family;

const Family *const library_families[] = {
    &aggregate_family, &string_family, &pattern_family, &date_family, &constructor_family, NULL,
};

static bool is_called(const Function *function, const char *name) {
    const char *dot = strrchr(name, '.');
    if (!dot)
        return strcmp(name, function->name) == 0;
    return strcmp(dot + 1, function->name) == 0 &&
           text_is(text_between(name, dot),
                   function->package ? function->package : "org.apache.pig.builtin");
}

const Function *library_find(const char *name) {
    for (const Family *const *family = library_families; *family; family++)
        for (size_t i = 0; i < (*family)->count; i++)
            if (is_called(&(*family)->functions[i], name))
                return &(*family)->functions[i];
    return NULL;
}

void library_suggest(Suggestion *suggestion) {
    for (const Family *const *family = library_families; *family; family++)
        for (size_t i = 0; i < (*family)->count; i++)
            suggestion_offer(suggestion, (*family)->functions[i].name);
}
