/* HiveQL's LIKE and RLIKE, and its functions that pick out parts of a text. */
#include "stdlib/hive.h"
#include "stdlib/patterns.h"
#include "stdlib/urls.h"

/* After a mismatch, only the last "%" need take more. */
static Value like(Call *call, const Value *args) {
    Text text = value_text(args[0]), pattern = value_text(args[1]);
    Text retry_text = {0}, retry_pattern = {0};
    while (text.length || pattern.length) {
        bool is_escape = text_starts_with(pattern, "\\%") || text_starts_with(pattern, "\\_");
        if (text_starts_with(pattern, "%")) {
            pattern = retry_pattern = text_from(pattern, 1);
            retry_text = text;
        } else if (text.length && text_starts_with(pattern, "_")) {
            text = text_from(text, utf8_offset(text, 1));
            pattern = text_from(pattern, 1);
        } else if (text.length && pattern.length && text.bytes[0] == pattern.bytes[is_escape]) {
            text = text_from(text, 1);
            pattern = text_from(pattern, 1 + is_escape);
        } else if (retry_text.length) {
            text = retry_text = text_from(retry_text, utf8_offset(retry_text, 1));
            pattern = retry_pattern;
        } else {
            return value_boolean(false);
        }
    }
    return value_boolean(true);
}

static Value contains(Call *call, const Value *args) {
    return value_boolean(text_find(value_text(args[0]), value_text(args[1])) != NULL);
}

static Value rlike(Call *call, const Value *args) {
    return value_boolean(args[1].length && call_find_pattern(call, args[0], args, 1));
}

static Value text_or_null(Text text) {
    return text.bytes ? value_chararray(text) : value_null();
}

static Value extract(Call *call, const Value *args) {
    const Regex *regex = call_find_pattern(call, args[0], args, 1);
    int64_t group = call->arg_count > 2 ? args[2].integer : 1;
    if (!regex)
        return value_chararray(text_of(""));
    if ((size_t)group > regex_group_count(regex))
        return call_fail(call, "the pattern %s has no group %d", call_quote(call, args[1]),
                         (int)group);
    return text_or_null(regex_group(regex, (size_t)group));
}

/* Ends `text` before a match in it, and gives what follows that. No text, if there is no match. */
static Text cut_at_match(Text *text, Text match) {
    if (!match.bytes || !match.length)
        return (Text){0};
    Text rest = text_between(text_end(match), text_end(*text));
    *text = text_between(text->bytes, match.bytes);
    return rest;
}

static Text cut_at(Text *text, const char *separator) {
    return cut_at_match(text, (Text){text_find(*text, text_of(separator)), strlen(separator)});
}

/* At the pattern in args[index], or at `usual` if that was left out. */
static Text cut_at_argument(Call *call, Text *text, const Value *args, size_t index,
                            const char *usual) {
    if (index >= call->arg_count)
        return cut_at(text, usual);
    const Regex *regex = call_find_pattern(call, value_chararray(*text), args, index);
    return cut_at_match(text, regex ? regex_group(regex, 0) : (Text){0});
}

/* A null gives an empty map. */
static Value text_to_map(Call *call, const Value *args) {
    ValueList entries = {0};
    for (size_t i = 0; i < call->arg_count; i++)
        if (value_is_null(args[i]))
            return value_map(NULL, 0);
    for (Text rest = args[0].length ? value_text(args[0]) : text_of(""); rest.bytes;) {
        Text key = rest;
        rest = cut_at_argument(call, &key, args, 1, ",");
        Text value = cut_at_argument(call, &key, args, 2, ":");
        value_list_add(&entries, value_chararray(key), call->arena);
        value_list_add(&entries, text_or_null(value), call->arena);
    }
    return value_map(entries.at, entries.count / 2);
}

static Value query_parameter(Text rest, Text name) {
    while (rest.bytes) {
        Text pair = rest;
        rest = cut_at(&pair, "&");
        Text value = cut_at(&pair, "=");
        if (value.bytes && text_equal(pair, name))
            return value_chararray(value);
    }
    return value_null();
}

static Value url_part(Call *call, const Value *args) {
    Text whole = text_trim(value_text(args[0])), part = value_text(args[1]);
    Url url;
    if (!parse_url(whole, &url))
        return whole.length ? call_warn(call, "got text that is not a URL", args[0]) : value_null();
    if (call->arg_count > 2)
        return text_is(part, "QUERY") ? query_parameter(url.query, value_text(args[2]))
                                      : value_null();
    const char *user_end =
        url.server.bytes ? memrchr(url.server.bytes, '@', url.server.length) : NULL;
    const struct {
        const char *name;
        Text text;
    } parts[] = {
        {"HOST", url.host},
        {"PATH", url.path},
        {"QUERY", url.query},
        {"REF", cut_at(&whole, "#")},
        {"PROTOCOL", text_of(url.scheme)},
        {"FILE", url.query.bytes ? text_between(url.path.bytes, text_end(url.query)) : url.path},
        {"AUTHORITY", url.server},
        {"USERINFO", user_end ? text_between(url.server.bytes, user_end) : (Text){0}},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (text_is(part, parts[i].name))
            return text_or_null(parts[i].text);
    return value_null();
}

static const Function functions[] = {
    HIVE_BODY("like", like),
    HIVE_BODY("contains", contains),
    HIVE_BODY("rlike", rlike),
    HIVE_BODY("regexp_extract", extract),
    HIVE_BODY("str_to_map", text_to_map, .takes_nulls = true),
    HIVE_BODY("parse_url", url_part),
};

const Family hive_pattern_family = FAMILY(NULL, functions);
