/* The targets whose input is a pattern and then text for it, a line each. */
#include "base/utf8.h"
#include "data/date_pattern.h"
#include "data/duration.h"
#include "data/iso8601.h"
#include "data/regex.h"
#include "tests/fuzz/fuzz.h"

/* So that no pattern takes long to run out of ways to match. */
enum { SUBJECT_CHARACTERS_MAX = 10 };

static Text take_line(Trial *trial) {
    return utf8_valid_text(take_until(trial, '\n'), &trial->arena);
}

static void check_datetime(Trial *trial, const DatePattern *pattern, Value datetime) {
    Buffer text = {0};
    Value again;
    iso8601_add(&text, datetime);
    if (iso8601_parse(buffer_text(&text), ZONE_UTC, &again))
        assert(again.integer == datetime.integer);
    text.length = 0;
    if (pattern) {
        date_pattern_print(&text, pattern, datetime);
        check_value(value_chararray(buffer_text(&text)), &trial->arena);
        date_pattern_parse(pattern, buffer_text(&text),
                           (DateDefaults){datetime.zone, trial->env.now}, &again);
    }
    buffer_free(&text);
}

/* The lines are a pattern, a time, a zone and a duration. Any bytes after them are an instant. */
void fuzz_dates(Trial *trial) {
    Error err = {0};
    const DatePattern *pattern = date_pattern_compile(take_line(trial), &trial->arena, &err);
    if (pattern)
        date_pattern_resolution(pattern);
    else
        check_error(&err);
    Text text = take_line(trial);
    Zone zone = ZONE_UTC;
    zone = zone_find(take_line(trial), &zone) ? zone : ZONE_UTC;
    Duration duration;
    bool has_duration = duration_parse(take_line(trial), &duration);
    Value datetime = value_datetime(0, zone);
    memcpy(&datetime.integer, trial->input.bytes,
           size_min(trial->input.length, sizeof datetime.integer));
    check_datetime(trial, pattern, datetime);
    if (has_duration && duration_add(&duration, text.length % 2 ? 1 : -1, &datetime))
        check_datetime(trial, pattern, datetime);
    if (iso8601_parse(text, zone, &datetime))
        check_datetime(trial, pattern, datetime);
    if (pattern &&
        date_pattern_parse(pattern, text, (DateDefaults){zone, trial->env.now, text.length % 2},
                           &datetime))
        check_datetime(trial, pattern, datetime);
}

/* Appends what each match would be replaced by, and where it is. */
static RegexResult find_all(Trial *trial, Text pattern, RegexScope scope, Text subject,
                            Text replacement, Buffer *out) {
    Error err = {0};
    Regex *regex = regex_compile(pattern, scope, &trial->arena, &err);
    if (!regex) {
        check_error(&err);
        return REGEX_FAILED;
    }
    RegexResult result = regex_match(regex, subject);
    for (; result == REGEX_MATCH;
         result = scope == REGEX_WHOLE ? REGEX_NO_MATCH : regex_match_next(regex)) {
        Text match = regex_group(regex, 0);
        assert(match.bytes >= subject.bytes && match.length <= subject.length &&
               text_end(match) <= text_end(subject));
        buffer_printf(out, " %td+%zu ", match.bytes - subject.bytes, match.length);
        regex_expand(regex, replacement, out);
    }
    regex_release(regex);
    return result;
}

/* The lines are a pattern, a replacement and a subject. In a group, a pattern takes no shortcut. */
void fuzz_regex(Trial *trial) {
    Arena *arena = &trial->arena;
    Text pattern = take_line(trial), replacement = take_line(trial);
    Text subject = utf8_valid_text(take_until(trial, '\0'), arena);
    subject.length = utf8_offset(subject, SUBJECT_CHARACTERS_MAX);
    Text grouped = text_of(arena_printf(arena, "(?:%.*s)", TEXT_ARGS(pattern)));
    bool has_groups =
        memchr(pattern.bytes, '(', pattern.length) || grouped.length != pattern.length + 4;
    for (RegexScope scope = REGEX_ANYWHERE; scope <= REGEX_WHOLE; scope++) {
        Buffer found = {0}, expected = {0};
        if (find_all(trial, pattern, scope, subject, replacement, &found) != REGEX_FAILED &&
            !has_groups &&
            find_all(trial, grouped, scope, subject, replacement, &expected) != REGEX_FAILED)
            assert(text_equal(buffer_text(&found), buffer_text(&expected)));
        check_value(value_chararray(buffer_text(&found)), arena);
        buffer_free(&found);
        buffer_free(&expected);
    }
}
