#include "stdlib/library.h"

#include "stdlib/aliases.h"

extern const Family aggregate_family, string_family, pattern_family, token_family, math_family,
    random_family, hash_family, log_family, xml_family, date_family, date_arithmetic_family,
    iso_date_family, constructor_family, map_family, bag_family, set_family, sequence_family,
    window_family, bag_join_family, statistics_family, choice_family, typed_aggregate_family,
    mongo_family, record_family, url_family, membership_family, invoker_family, sampling_family,
    entropy_family, graph_family, quantile_family, tuple_diff_family;

const Family *const library_families[] = {
    &aggregate_family,
    &string_family,
    &pattern_family,
    &token_family,
    &math_family,
    &random_family,
    &hash_family,
    &log_family,
    &url_family,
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
    &quantile_family,
    &entropy_family,
    &sampling_family,
    &graph_family,
    &membership_family,
    &choice_family,
    &tuple_diff_family,
    &invoker_family,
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

const char *library_substitute(const char *name) {
    static const char *const by_word[][2] = {
        {"lower", "LOWER"},
        {"upper", "UPPER"},
        {"trim", "TRIM"},
        {"concat", "CONCAT"},
        {"tokeniz", "TOKENIZE"},
        {"split", "STRSPLIT"},
        {"replace", "REPLACE"},
        {"regex", "REGEX_EXTRACT"},
        {"date", "ToDate or ToString"},
        {"FORMAT_DT", "ToString"},
        {"format", "SPRINTF"},
        {"hour", "GetHour"},
        {"coalesce", "Coalesce"},
        {"md5", "MD5"},
        {"hash", "Hasher"},
        {"uuid", "RandomUUID"},
        {"median", "StreamingMedian"},
        {"percentile", "StreamingQuantile"},
        {"urldecode", "InvokeForString('java.net.URLDecoder.decode', 'String String')"},
        {"SearchTerm", "SearchQuery"},
        {"SearchEngine", "HostExtractor"},
        {"domain", "URLInfo"},
        {"json", "JsonStringToMap"},
        {"extract", "REGEX_EXTRACT_ALL"},
    };
    for (size_t i = 0; i < COUNT_OF(by_word); i++)
        if (strcasestr(name, by_word[i][0]))
            return by_word[i][1];
    return NULL;
}

bool library_hint_ways_out(Error *err) {
    error_hint(err, "mpig has no JVM: use a builtin of the same purpose (`mpig --functions`),");
    error_hint(err, "or a Python function (REGISTER 'file.py' USING jython AS name;),");
    return error_hint(err, "or any program (STREAM alias THROUGH `command`;)");
}
