#include "data/regex.h"

#include "base/bytes.h"
#include "base/utf8.h"
#include "data/regex_pace.h"
#include "data/regex_syntax.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>

/* Under a second of backtracking, and more for each MB, since a plain loop takes steps too. */
enum { STEPS_MAX = 100 * 1000 * 1000, STEPS_PER_MB = 10 * 1000 * 1000 };

/* Past these from one position, and two for each byte, a search starts again with care. */
enum { USUAL_STEPS = 200 * 1000 };

/* Beside PCRE2's own errors. */
enum { ERROR_TOO_SLOW = -1000 };

/* Its pages are touched only as they are needed. */
enum { STACK_START = 1 << 16, STACK_MAX = 1 << 28 };

/* A pattern that is plain text, perhaps with ".*" on either side, seldom needs PCRE2. */
typedef struct Literal {
    Text text; /* `bytes` is NULL if the pattern is anything else. */
    bool has_any_before, has_any_after;
} Literal;

/* Nor does one class of characters, such as "[^a-z]" or "\s+", where the text is ASCII. */
typedef struct LoneClass {
    bool *has; /* For each ASCII character. NULL if the pattern is anything else. */
    bool repeats;
} LoneClass;

struct Regex {
    Text pattern;
    RegexScope scope;
    Literal literal;
    LoneClass class;
    size_t group_count;
    Text subject;
    size_t *bounds; /* The start and end of each group. */
    size_t literal_bounds[2];
    pcre2_code *code;
    bool is_compiled; /* To machine code. */
    bool is_anchored; /* It is tried from one position only. */
    size_t search_start;
    bool is_paced; /* The subject in hand was too long, or too hard, for one plain call. */
    RegexPace pace;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    size_t last_position, steps_max; /* As last set in those. */
    pcre2_jit_stack *stack;
    char failure[512];
};

static Literal literal_of(Text rest, RegexScope scope, Arena *arena) {
    bool is_whole = scope == REGEX_WHOLE;
    if (is_whole)
        regex_skip(&rest, "^");
    Literal literal = {.has_any_before = is_whole && regex_skip(&rest, ".*")};
    char *bytes = arena_alloc(arena, rest.length);
    size_t length = 0;
    for (;; rest = text_from(rest, 1)) {
        if (rest.length > 1 && rest.bytes[0] == '\\' && !is_word_char(rest.bytes[1]))
            rest = text_from(rest, 1);
        else if (!rest.length || strchr("\\^$.|?*+()[{", rest.bytes[0]))
            break;
        bytes[length++] = rest.bytes[0];
    }
    literal.has_any_after = is_whole && regex_skip(&rest, ".*");
    if (is_whole)
        regex_skip(&rest, "$");
    if (length && !rest.length)
        literal.text = (Text){bytes, length};
    return literal;
}

/* Says no to what is hard to be sure of: nested classes, quoting and control escapes. */
static bool is_one_class(Text pattern) {
    if (pattern.length == 2 && pattern.bytes[0] == '\\')
        return memchr("dDsSwW", pattern.bytes[1], 6);
    if (!regex_skip(&pattern, "["))
        return false;
    size_t at = 0;
    for (; at < pattern.length && pattern.bytes[at] != ']'; at++)
        if (pattern.bytes[at] == '[' || (pattern.bytes[at] == '\\' && ++at < pattern.length &&
                                         memchr("Qc", pattern.bytes[at], 2)))
            return false;
    return at + 1 == pattern.length;
}

/* PCRE2 is asked about each character, so the table cannot disagree with it. */
static LoneClass lone_class_of(Regex *regex, Arena *arena) {
    Text pattern = regex->pattern;
    bool repeats = text_ends_with(pattern, "+");
    if (regex->scope != REGEX_ANYWHERE ||
        !is_one_class((Text){pattern.bytes, pattern.length - repeats}))
        return (LoneClass){0};
    bool *has = ARENA_ARRAY(arena, bool, 0x80);
    for (int c = 0; c < 0x80; c++) {
        RegexResult result = regex_match(regex, (Text){&(char){(char)c}, 1});
        if (result == REGEX_FAILED)
            return (LoneClass){0};
        has[c] = result == REGEX_MATCH;
    }
    return (LoneClass){has, repeats};
}

static RegexResult fail(Regex *regex, int code) {
    char reason[128];
    if (code == PCRE2_ERROR_NOMEMORY || code == PCRE2_ERROR_HEAP_FAILED)
        memory_ran_out();
    if (code == PCRE2_ERROR_MATCHLIMIT)
        snprintf(reason, sizeof reason, "it takes more than %zu million steps",
                 regex->steps_max / 1000000);
    else if (code == ERROR_TOO_SLOW)
        snprintf(reason, sizeof reason, "it takes more than %d seconds to search %d KB of the text",
                 regex_pace_seconds(&regex->pace), REGEX_PACE_BYTES / 1000);
    else if (code == PCRE2_ERROR_JIT_STACKLIMIT || code == PCRE2_ERROR_HEAPLIMIT)
        snprintf(reason, sizeof reason, "it needs more than %d MB to backtrack", STACK_MAX >> 20);
    else if (code == PCRE2_ERROR_PATTERN_TOO_LARGE)
        snprintf(reason, sizeof reason, "it compiles to more than 64 KB");
    else if (code == PCRE2_ERROR_PARENTHESES_NEST_TOO_DEEP)
        snprintf(reason, sizeof reason, "it is nested more than %d deep", REGEX_DEPTH_MAX);
    else
        pcre2_get_error_message(code, (PCRE2_UCHAR *)reason, sizeof reason);
    Buffer quoted = {0};
    utf8_add_quoted(&quoted, regex->pattern);
    snprintf(regex->failure, sizeof regex->failure, "cannot run the regular expression %s: %s",
             buffer_string(&quoted), reason);
    buffer_free(&quoted);
    return REGEX_FAILED;
}

/* The callout after each \G, which to PCRE2 is the start of any stretch. */
static int fail_unless_at_start(pcre2_callout_block *callout, void *regex) {
    return callout->current_position != ((const Regex *)regex)->search_start;
}

static void compile_translated(Regex *regex, Text translated) {
    int code;
    size_t offset;
    uint32_t options = PCRE2_UTF | PCRE2_DOTALL | PCRE2_USE_OFFSET_LIMIT;
    regex->code = pcre2_compile((PCRE2_SPTR)translated.bytes, translated.length, options, &code,
                                &offset, NULL);
    if (!regex->code) {
        fail(regex, code);
        return;
    }
    regex->is_compiled = pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE) == 0;
    regex->match = pcre2_match_data_create_from_pattern(regex->code, NULL);
    regex->limits = pcre2_match_context_create(NULL);
    if (!regex->match || !regex->limits) {
        fail(regex, PCRE2_ERROR_NOMEMORY);
        return;
    }
    pcre2_set_heap_limit(regex->limits, STACK_MAX >> 10);
    regex->last_position = PCRE2_UNSET;
    pcre2_set_callout(regex->limits, fail_unless_at_start, regex);
    pcre2_pattern_info(regex->code, PCRE2_INFO_ALLOPTIONS, &options);
    regex->is_anchored = options & PCRE2_ANCHORED;
    regex->bounds = pcre2_get_ovector_pointer(regex->match);
    regex->group_count = pcre2_get_ovector_count(regex->match) - 1;
}

Regex *regex_compile(Text pattern, RegexScope scope, Arena *arena, Error *err) {
    Regex *regex = ARENA_NEW(arena, Regex);
    regex->pattern = pattern;
    regex->scope = scope;
    regex->literal = literal_of(pattern, scope, arena);
    regex->bounds = regex->literal_bounds;
    if (regex->literal.text.bytes && !regex->literal.has_any_before &&
        !regex->literal.has_any_after)
        return regex;

    Buffer translated = {0};
    buffer_add(&translated, scope == REGEX_WHOLE ? "\\A(?:" : "");
    Translation translation = regex_translate(pattern, &translated, err);
    buffer_add(&translated, scope == REGEX_WHOLE ? ")\\z" : "");
    if (translation == TRANSLATED)
        compile_translated(regex, buffer_text(&translated));
    else if (translation == TOO_DEEP)
        fail(regex, PCRE2_ERROR_PARENTHESES_NEST_TOO_DEEP);
    buffer_free(&translated);
    if (translation == NOT_A_PATTERN)
        return NULL;
    regex->class = lone_class_of(regex, arena);
    return regex;
}

void regex_release(Regex *regex) {
    pcre2_jit_stack_free(regex->stack);
    pcre2_match_context_free(regex->limits);
    pcre2_match_data_free(regex->match);
    pcre2_code_free(regex->code);
}

static size_t next_character(Text text, size_t position) {
    while (position < text.length && (text.bytes[position] & 0xC0) == 0x80)
        position++;
    return position;
}

/* Positions after `last` are not tried. The limits seldom change, and setting them takes time. */
static inline void set_limits(Regex *regex, size_t last, size_t steps_max) {
    if (last != regex->last_position)
        pcre2_set_offset_limit(regex->limits, regex->last_position = last);
    if (steps_max != regex->steps_max)
        pcre2_set_match_limit(regex->limits, (uint32_t)(regex->steps_max = steps_max));
}

static inline int call_pcre2(Regex *regex, size_t start) {
    return (regex->is_compiled ? pcre2_jit_match : pcre2_match)(
        regex->code, (PCRE2_SPTR)regex->subject.bytes, regex->subject.length, start,
        PCRE2_NO_UTF_CHECK, regex->match, regex->limits);
}

static bool add_stack(Regex *regex) {
    if (regex->stack || !(regex->stack = pcre2_jit_stack_create(STACK_START, STACK_MAX, NULL)))
        return false;
    pcre2_jit_stack_assign(regex->limits, NULL, regex->stack);
    return true;
}

/* A pattern that is anchored has one stretch, in which every step is allowed. */
static __attribute__((noinline)) int run_in_stretches(Regex *regex, size_t start) {
    RegexPace *pace = &regex->pace;
    size_t length = regex->subject.length;
    size_t steps_max = size_min(STEPS_MAX + STEPS_PER_MB * (length >> 20), UINT32_MAX);
    if (!regex->is_paced)
        regex_pace_start(pace, length);
    regex->is_paced = true;
    for (;;) {
        if (!regex->is_anchored && start >= pace->end && !regex_pace_advance(pace, start))
            return ERROR_TOO_SLOW;
        bool is_last = regex->is_anchored || pace->end > length;
        bool is_careful = regex->is_anchored || pace->is_careful;
        set_limits(regex, is_last ? PCRE2_UNSET : pace->end - 1,
                   is_careful ? steps_max : size_min(USUAL_STEPS + 2 * length, steps_max));
        int code = call_pcre2(regex, start);
        if (code == PCRE2_ERROR_MATCHLIMIT && !is_careful)
            regex_pace_take_care(pace, start);
        else if (code == PCRE2_ERROR_NOMATCH && !is_last)
            start = next_character(regex->subject, pace->end);
        else if (code != PCRE2_ERROR_JIT_STACKLIMIT || !add_stack(regex))
            return code;
    }
}

static RegexResult run(Regex *regex, size_t start) {
    if (!regex->code || !regex->match || !regex->limits)
        return REGEX_FAILED;
    regex->search_start = start;
    int code = PCRE2_ERROR_MATCHLIMIT;
    if (regex->subject.length <= REGEX_SHORT_TEXT && !regex->is_paced) {
        set_limits(regex, PCRE2_UNSET, USUAL_STEPS);
        code = call_pcre2(regex, start);
    }
    if (code == PCRE2_ERROR_MATCHLIMIT || code == PCRE2_ERROR_JIT_STACKLIMIT)
        code = run_in_stretches(regex, start);
    return code > 0                      ? REGEX_MATCH
           : code == PCRE2_ERROR_NOMATCH ? REGEX_NO_MATCH
                                         : fail(regex, code);
}

static RegexResult found(Regex *regex, size_t start, size_t length) {
    regex->bounds[0] = start;
    regex->bounds[1] = start + length;
    return REGEX_MATCH;
}

static RegexResult search_class(Regex *regex, size_t start) {
    const signed char *text = (const signed char *)regex->subject.bytes;
    const bool *has = regex->class.has;
    size_t length = regex->subject.length;
    while (start < length && text[start] >= 0 && !has[text[start]])
        start++;
    if (start == length)
        return REGEX_NO_MATCH;
    size_t end = start + (text[start] >= 0);
    while (regex->class.repeats && end < length && text[end] >= 0 && has[text[end]])
        end++;
    bool is_settled = end > start && !(regex->class.repeats && end < length && text[end] < 0);
    return is_settled ? found(regex, start, end - start) : run(regex, start);
}

static RegexResult search(Regex *regex, size_t start) {
    if (regex->class.has)
        return search_class(regex, start);
    Text literal = regex->literal.text, rest = text_from(regex->subject, start);
    if (!literal.bytes)
        return run(regex, start);
    const char *at = text_find(rest, literal);
    return at ? found(regex, (size_t)(at - regex->subject.bytes), literal.length) : REGEX_NO_MATCH;
}

static bool has_literal(Text subject, const Literal *literal) {
    Text text = literal->text;
    if (subject.length < text.length)
        return false;
    if (literal->has_any_before && literal->has_any_after)
        return text_find(subject, text) != NULL;
    size_t spare = subject.length - text.length;
    if (literal->has_any_before)
        return bytes_equal(subject.bytes + spare, text.bytes, text.length);
    return (literal->has_any_after || !spare) &&
           bytes_equal(subject.bytes, text.bytes, text.length);
}

static bool may_have_line_end(Text text) {
    return !bytes_are_ascii(text.bytes, text.length) || memchr(text.bytes, '\n', text.length) ||
           memchr(text.bytes, '\r', text.length);
}

RegexResult regex_match(Regex *regex, Text subject) {
    regex->subject = subject.bytes ? subject : text_of("");
    regex->is_paced = false;
    const Literal *literal = &regex->literal;
    if (regex->scope == REGEX_ANYWHERE || !literal->text.bytes)
        return search(regex, 0);
    if (!has_literal(subject, literal))
        return REGEX_NO_MATCH;
    /* A dot does not match the end of a line. */
    if ((literal->has_any_before || literal->has_any_after) && may_have_line_end(subject))
        return run(regex, 0);
    return found(regex, 0, subject.length);
}

RegexResult regex_match_next(Regex *regex) {
    Text subject = regex->subject;
    size_t start = regex->bounds[1];
    if (start == regex->bounds[0])
        start = next_character(subject, start + 1);
    return start > subject.length ? REGEX_NO_MATCH : search(regex, start);
}

const char *regex_failure(const Regex *regex) {
    return regex->failure;
}

size_t regex_group_count(const Regex *regex) {
    return regex->group_count;
}

Text regex_group(const Regex *regex, size_t group) {
    const size_t *bounds = &regex->bounds[2 * group];
    if (bounds[0] == PCRE2_UNSET)
        return (Text){0};
    return (Text){regex->subject.bytes + bounds[0], bounds[1] - bounds[0]};
}

bool regex_find_group(const Regex *regex, const char *name, size_t *group) {
    int number = regex->code ? pcre2_substring_number_from_name(regex->code, (PCRE2_SPTR)name) : 0;
    *group = (size_t)number;
    return number > 0;
}
