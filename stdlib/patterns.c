/* Functions that match, extract, replace and split by regular expressions. */
#include "stdlib/patterns.h"

#include "stdlib/collections.h"
#include "stdlib/pieces.h"

static void *make_anywhere(Text pattern, Arena *arena, Error *err) {
    return regex_compile(pattern, REGEX_ANYWHERE, arena, err);
}

static void *make_whole(Text pattern, Arena *arena, Error *err) {
    return regex_compile(pattern, REGEX_WHOLE, arena, err);
}

static void release(void *regex) {
    regex_release(regex);
}

static const Preparer anywhere = {make_anywhere, release}, whole = {make_whole, release},
                      anywhere_or_null = {make_anywhere, release, .failure_is_null = true};

static bool matched(Call *call, const Regex *regex, RegexResult result) {
    if (result == REGEX_FAILED)
        call_fail(call, "%s", regex_failure(regex));
    return result == REGEX_MATCH;
}

static Regex *match_with(Call *call, Value subject, const Value *args, size_t index,
                         const Preparer *preparer) {
    if (context_failed(call->context))
        return NULL; /* Or each later row of the batch might run to the limit too. */
    Regex *regex = call_prepare(call, args, index, preparer);
    return regex && matched(call, regex, regex_match(regex, value_text(subject))) ? regex : NULL;
}

/* The pattern in args[1], if it matches args[0]. */
static Regex *first_match(Call *call, const Value *args, const Preparer *preparer) {
    return match_with(call, args[0], args, 1, preparer);
}

Regex *call_find_pattern(Call *call, Value subject, const Value *args, size_t index) {
    return match_with(call, subject, args, index, &anywhere);
}

bool call_find_next(Call *call, Regex *regex) {
    return matched(call, regex, regex_match_next(regex));
}

static Value group_value(const Regex *regex, size_t group) {
    Text text = regex_group(regex, group);
    return text.bytes ? value_chararray(text) : value_null();
}

static Value matches(Call *call, const Value *args) {
    return value_boolean(first_match(call, args, &whole) != NULL);
}

static Value matches_as_int(Call *call, const Value *args) {
    return value_int(first_match(call, args, &whole) != NULL);
}

static bool bind_scope(Binding *binding) {
    bool is_whole = binding->option_count ? strcasecmp(binding->options[0], "true") == 0
                                          : binding->function->variant == REGEX_WHOLE;
    binding->data = is_whole ? &whole : &anywhere;
    return binding_expect_options(binding, 0, 1);
}

static Value extract(Call *call, const Value *args) {
    const Regex *regex = first_match(call, args, call->data);
    if (regex && args[2].integer < 0)
        return call_fail(call, "there is no group %d", (int)args[2].integer);
    size_t group = (size_t)args[2].integer;
    return regex && group <= regex_group_count(regex) ? group_value(regex, group) : value_null();
}

static Value extract_all(Call *call, const Value *args) {
    const Regex *regex = first_match(call, args, call->data);
    if (!regex)
        return value_null();
    size_t count = regex_group_count(regex);
    Value *groups = values_alloc(call->arena, count);
    for (size_t i = 0; i < count; i++)
        groups[i] = group_value(regex, i + 1);
    return value_tuple(groups, count);
}

static Value search(Call *call, const Value *args) {
    Regex *regex = first_match(call, args, &anywhere);
    if (!regex)
        return value_null();
    if (regex_group_count(regex) == 0)
        return call_fail(call, "the pattern %s has no group", call_quote(call, args[1]));
    Buffer *pieces = call_text(call);
    do
        pieces_add(pieces, group_value(regex, 1));
    while (call_find_next(call, regex));
    return pieces_result(call);
}

static Value replace_matches(Call *call, Regex *regex, Value subject, Value replacement) {
    if (!regex || context_failed(call->context))
        return value_null();
    Text rest = value_text(subject);
    if (!matched(call, regex, regex_match(regex, rest)))
        return subject;
    Buffer *out = call_text(call);
    do {
        Text match = regex_group(regex, 0);
        if (rest.length) {
            buffer_add_text(out, text_between(rest.bytes, match.bytes));
            rest = text_between(text_end(match), text_end(rest));
        }
        if (!regex_expand(regex, value_text(replacement), out))
            return call_warn(call, "got a bad replacement", replacement);
        if (out->length + rest.length > UINT32_MAX)
            return call_fail(call, "the result would be longer than 4 GB");
    } while (call_find_next(call, regex));
    buffer_add_text(out, rest);
    return call_text_result(call);
}

static Value replace(Call *call, const Value *args) {
    return replace_matches(call, call_prepare(call, args, 1, &anywhere_or_null), args[0], args[2]);
}

/* Patterns are prepared together, from one text in which a byte that UTF-8 never uses ends each. */
enum { PATTERN_END = 0xFF };

static void release_list(void *list) {
    for (Regex **regex = list; *regex; regex++)
        regex_release(*regex);
}

static void *make_list(Text rest, Arena *arena, Error *err) {
    Regex **list = ARENA_ARRAY(arena, Regex *, rest.length + 1);
    for (size_t i = 0; rest.length; i++) {
        Text pattern = text_between(rest.bytes, memchr(rest.bytes, PATTERN_END, rest.length));
        if (!(list[i] = regex_compile(pattern, REGEX_ANYWHERE, arena, err))) {
            release_list(list);
            return NULL;
        }
        rest = text_from(rest, pattern.length + 1);
    }
    return list;
}

static Value replace_each(Call *call, const Value *args) {
    static const Preparer list_or_null = {make_list, release_list, .failure_is_null = true};
    Value result = args[0];
    if (value_is_null(result) || !text_trim(value_text(result)).length)
        return result;
    Items entries = value_items(args[1], call->arena);
    Buffer *keys = call_text(call);
    for (size_t i = 0; i < entries.count; i += 2) {
        buffer_add_text(keys, value_text(entries.at[i]));
        buffer_add_char(keys, (char)PATTERN_END);
    }
    Value patterns = value_bytearray(buffer_text(keys));
    Regex **list = call_prepare(call, &patterns, 0, &list_or_null);
    for (size_t i = 0; list && list[i] && !value_is_null(result); i++) {
        Value with = call_cast(call, entries.at[2 * i + 1], TYPE_CHARARRAY);
        result = value_is_null(with) ? with : replace_matches(call, list[i], result, with);
    }
    return list ? result : value_null();
}

/* As Java's String.split. */
static Value split(Call *call, const Value *args) {
    Value pattern = call->arg_count > 1 ? args[1] : value_chararray(text_of("\\s"));
    int64_t limit = call->arg_count > 2 ? args[2].integer : 0, count = 1;
    Regex *regex = call_prepare(call, &pattern, 0, &anywhere_or_null);
    if (!regex || context_failed(call->context))
        return value_null();
    Buffer *pieces = call_text(call);
    size_t length_without_empty_tail = 0;
    Text text = value_text(args[0]), rest = text;
    for (RegexResult result = text.length ? regex_match(regex, text) : REGEX_NO_MATCH;
         count != limit && matched(call, regex, result); result = regex_match_next(regex)) {
        Text match = regex_group(regex, 0);
        if (text_end(match) == text.bytes)
            continue;
        pieces_add(pieces, value_chararray(text_between(rest.bytes, match.bytes)));
        if (match.bytes != rest.bytes)
            length_without_empty_tail = pieces->length;
        rest = text_between(text_end(match), text_end(text));
        count++;
    }
    if (rest.length || limit || !text.length)
        pieces_add(pieces, value_chararray(rest));
    else
        pieces->length = length_without_empty_tail;
    return pieces_result(call);
}

static const Function functions[] = {
    {.name = "MATCHES",
     .overloads = OVERLOADS({"(chararray, chararray) -> boolean", matches}),
     .doc = "An operator: whether all of the text on its left matches the pattern on its right.",
     .example = "('piglet' MATCHES 'pig.*' ? 'yes' : 'no')",
     .result = "yes"},
    {.name = "REGEX_EXTRACT",
     .overloads =
         OVERLOADS({"(text:chararray, pattern:chararray, group:int) -> chararray", extract}),
     .variant = REGEX_ANYWHERE,
     .bind = bind_scope,
     .doc = "A group of the first match, or null. Group 0 is the whole match. With 'true' in "
            "DEFINE, all of the text must match.",
     .example = "REGEX_EXTRACT('pen 12, stall 3', 'stall ([0-9]+)', 1)",
     .result = "3"},
    {.name = "REGEX_EXTRACT_ALL",
     .overloads = OVERLOADS({"(text:chararray, pattern:chararray) -> tuple()", extract_all}),
     .variant = REGEX_WHOLE,
     .bind = bind_scope,
     .doc = "Every group, if all of the text matches, or null. With 'false' in DEFINE, the match "
            "may be anywhere.",
     .example = "REGEX_EXTRACT_ALL('12:30', '(.+):(.+)')",
     .result = "(12,30)"},
    {.name = "REGEX_SEARCH",
     .overloads =
         OVERLOADS({"(text:chararray, pattern:chararray) -> bag{(match:chararray)}", search}),
     .doc = "The first group of each match, or null if there is no match.",
     .example = "REGEX_SEARCH('a=1 b=2', '=(.)')",
     .result = "{(1),(2)}"},
    {.name = "REPLACE",
     .overloads = OVERLOADS(
         {"(text:chararray, pattern:chararray, replacement:chararray) -> chararray", replace}),
     .doc = "Replaces every match. The replacement may refer to groups, as in `$1` and `${name}`. "
            "A bad pattern or replacement gives null.",
     .example = "REPLACE('oink  oink', ' +', '-')",
     .result = "oink-oink"},
    {.name = "STRSPLIT",
     .overloads = OVERLOADS({"(text:chararray) -> tuple()", split},
                            {"(text:chararray, pattern:chararray) -> tuple()", split},
                            {"(text:chararray, pattern:chararray, limit:int) -> tuple()", split}),
     .doc = "The pieces between matches, by default of one white space. A positive limit is the "
            "most pieces. With a limit of 0, the default, empty pieces at the end are dropped.",
     .example = "STRSPLIT('a:b:c', ':', 2)",
     .result = "(a,b:c)"},
    {.name = "STRSPLITTOBAG",
     .overloads = OVERLOADS({"(text:chararray) -> bag{}", split},
                            {"(text:chararray, pattern:chararray) -> bag{}", split},
                            {"(text:chararray, pattern:chararray, limit:int) -> bag{}", split}),
     .doc = "As STRSPLIT, with a tuple for each piece.",
     .example = "STRSPLITTOBAG('a:b', ':')",
     .result = "{(a),(b)}"},
    {.name = "RegexMatch",
     .package = PIGGYBANK_STRING,
     .overloads = OVERLOADS({"(text:chararray, pattern:chararray) -> int", matches_as_int}),
     .doc = "1 if all of the text matches, or else 0.",
     .example = "RegexMatch('sow', 's.w')",
     .result = "1"},
    {.name = "REPLACE_MULTI",
     .package = PIGGYBANK_STRING,
     .overloads = OVERLOADS({"(text:chararray, replacements:map[]) -> chararray", replace_each}),
     .takes_nulls = true,
     .doc = "Applies REPLACE with each key of a map and its value, in the map's order.",
     .example = "REPLACE_MULTI('big pen', ['b'#'p', ' '#'-'])",
     .result = "pig-pen"},
};

const Family pattern_family = FAMILY("Patterns", functions);
