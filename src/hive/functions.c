/* Finds a function's row, and converts the arguments as that asks. */
#include "base/suggest.h"
#include "hive/site.h"

/* Takes the next of some words, and what is between it and the one after. */
static Text take_word(const char **words, const char *between) {
    Text word = {*words, strcspn(*words, between)};
    *words = text_end(word) + strspn(text_end(word), between);
    return word;
}

static bool is_among(const char *name, const char *names) {
    while (*names)
        if (text_is(take_word(&names, " "), name))
            return true;
    return false;
}

static const HiveFunction *find(const char *name) {
    for (const HiveFunction *function = hive_functions; function->names; function++)
        if (is_among(name, function->names))
            return function;
    return NULL;
}

const char *hive_function_body(const HiveFunction *function, Arena *arena) {
    const char *names = function->names;
    return function->body ? function->body : arena_string(arena, take_word(&names, " "));
}

bool hive_function_exists(const char *name, Span span, Error *err) {
    if (find(name))
        return true;
    if (is_among(name, hive_unsupported_functions))
        return error_set(err, ERROR_SCRIPT, span, "the function \"%s\" is not supported", name);
    Arena scratch = {0};
    Suggestion suggestion = {.wanted = text_of(name)};
    for (const HiveFunction *function = hive_functions; function->names; function++)
        for (const char *names = function->names; function->result && *names;)
            suggestion_offer(&suggestion, arena_string(&scratch, take_word(&names, " ")));
    arena_free(&scratch);
    error_set(err, ERROR_SCRIPT, span, "function \"%s\" does not exist", name);
    return suggestion_hint(&suggestion, err);
}

bool hive_is_aggregate(const char *name) {
    const HiveFunction *function = find(name);
    return function && function->is_aggregate;
}

/* What an argument of that type becomes, or NULL if it does not suit. */
static const HiveType *type_for(Text parameter, const HiveType *given, Arena *arena) {
    bool is_open = given->kind == HIVE_VOID || hive_type_is_string(given);
    bool is_time = hive_type_is_time(given);
    if (text_is(parameter, "any") || text_is(parameter, hive_kind_name(given->kind)) ||
        (text_is(parameter, "number") && hive_type_is_number(given)) ||
        (text_is(parameter, "bytes") && given->kind == HIVE_BINARY) ||
        (text_is(parameter, "date") && is_time))
        return given;
    if (text_is(parameter, "array") || text_is(parameter, "map")) {
        HiveType of_nulls = {HIVE_ARRAY, .element = given};
        if (text_is(parameter, "map"))
            of_nulls = (HiveType){HIVE_MAP, .key = given, .element = given};
        return given->kind == HIVE_VOID ? hive_type_new(of_nulls, arena) : NULL;
    }
    bool is_numeric = is_open || hive_type_is_number(given);
    const struct {
        const char *parameter;
        HiveKind kind;
        bool suits;
    } conversions[] = {
        {"boolean", HIVE_BOOLEAN, given->kind == HIVE_VOID},
        {"string", HIVE_STRING, !hive_type_is_nested(given)},
        {"bytes", HIVE_STRING, !hive_type_is_nested(given)},
        {"int", HIVE_INT, is_numeric},
        {"bigint", HIVE_BIGINT, is_numeric},
        {"double", HIVE_DOUBLE, is_numeric},
        {"number", HIVE_DOUBLE, is_open},
        {"date", HIVE_DATE, is_open},
        {"timestamp", HIVE_TIMESTAMP, is_open || is_time},
    };
    for (size_t i = 0; i < COUNT_OF(conversions); i++)
        if (conversions[i].suits && text_is(parameter, conversions[i].parameter))
            return hive_type_of(conversions[i].kind);
    return NULL;
}

static bool convert_arguments(Site *site) {
    const char *parameters = site->function->parameters;
    HiveExpr *converted = ARENA_ARRAY(site->arena, HiveExpr, site->count);
    size_t count = 0;
    while (*parameters) {
        Text word = take_word(&parameters, ", "), kind = {word.bytes, strcspn(word.bytes, "?.,")};
        if (count == site->count && kind.length == word.length)
            return false;
        size_t end = text_ends_with(word, "...") ? site->count : size_min(count + 1, site->count);
        for (; count < end; count++) {
            const HiveType *type = type_for(kind, site->args[count].type, site->arena);
            if (!type)
                return false;
            converted[count] = site_convert(site, site->args[count], type);
        }
    }
    site->args = count == site->count ? converted : site->args;
    return count == site->count;
}

static HiveExpr bind(Site site) {
    const HiveFunction *function = site.function = find(site.name);
    if (!function) {
        hive_function_exists(site.name, site.span, site.context->err);
        return (HiveExpr){0};
    }
    if (function->is_aggregate && !site.rows)
        return site_fail(&site, "the aggregate \"%s\" cannot be used here", site.name);
    if (!convert_arguments(&site))
        return site_refuse(&site);
    if (function->bind)
        return function->bind(&site);
    const HiveType *type = strcmp(function->result, "same") == 0
                               ? site.args->type
                               : hive_type_parse(function->result, site.arena, site.context->err);
    return site_apply(&site, hive_function_body(function, site.arena), type, site_args(&site));
}

HiveExpr hive_call(const HiveContext *context, const char *name, HiveExprs args, Span span) {
    return hive_aggregate(context, name, NULL, args, span);
}

HiveExpr hive_aggregate(const HiveContext *context, const char *name, const Expr *rows,
                        HiveExprs args, Span span) {
    return bind((Site){context, context->arena, span, name, NULL, args.at, args.count, rows});
}
