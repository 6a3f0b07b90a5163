/* Functions that match, extract, replace and split by regular expressions, and TOKENIZE. */
#include "stdlib/patterns.h"

#include "base/lanes.h"
#include "stdlib/collections.h"

#include <unistr.h>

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

static Value group_value(const Regex *regex, size_t group) {
    Text text = regex_group(regex, group);
    return text.bytes ? value_chararray(text) : value_null();
}

/* Values are gathered in the call's scratch buffer while their number is unknown. */
static void add_piece(Buffer *pieces, Value piece) {
    buffer_add_bytes(pieces, &piece, sizeof piece);
}

static Value pieces_result(Call *call) {
    size_t count = call->text->length / sizeof(Value);
    const Value *gathered = (const Value *)call->text->bytes;
    if (call->expr->field.type == TYPE_TUPLE)
        return tuple_copied(gathered, count, call->arena);
    Value *pieces = values_alloc(call->arena, 2 * count), *tuples = pieces + count;
    for (size_t i = 0; i < count; i++) {
        pieces[i] = gathered[i];
        tuples[i] = value_tuple(&pieces[i], 1);
    }
    return value_bag(tuples, count);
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
        add_piece(pieces, group_value(regex, 1));
    while (matched(call, regex, regex_match_next(regex)));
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
    } while (matched(call, regex, regex_match_next(regex)));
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
        add_piece(pieces, value_chararray(text_between(rest.bytes, match.bytes)));
        if (match.bytes != rest.bytes)
            length_without_empty_tail = pieces->length;
        rest = text_between(text_end(match), text_end(text));
        count++;
    }
    if (rest.length || limit || !text.length)
        add_piece(pieces, value_chararray(rest));
    else
        pieces->length = length_without_empty_tail;
    return pieces_result(call);
}

typedef struct Separators {
    Text text;
    bool is_ascii;
    bool starts_one[256];
    char (*repeated)[sizeof(Lanes)]; /* Each byte of `text` in every lane. */
} Separators;

static void *make_separators(Text text, Arena *arena, Error *err) {
    Separators *separators = ARENA_NEW(arena, Separators);
    separators->text = text;
    separators->is_ascii = bytes_are_ascii(text.bytes, text.length);
    separators->repeated = arena_alloc(arena, text.length * sizeof(Lanes));
    for (size_t i = 0; i < text.length; i++) {
        separators->starts_one[(uint8_t)text.bytes[i]] = (text.bytes[i] & 0xC0) != 0x80;
        memset(separators->repeated[i], text.bytes[i], sizeof(Lanes));
    }
    return separators;
}

/* In bytes, or 0 if `rest` does not start with one. */
static size_t separator_length(const Separators *separators, Text rest) {
    uint8_t first = (uint8_t)rest.bytes[0];
    if (first < 0x80 || !separators->starts_one[first])
        return separators->starts_one[first];
    size_t length = (size_t)u8_mblen((const uint8_t *)rest.bytes, rest.length);
    return memmem(separators->text.bytes, separators->text.length, rest.bytes, length) ? length : 0;
}

enum { BLOCK = 64 };

/* A bit for each of BLOCK bytes that is no separator. */
static uint64_t word_bits(const Separators *separators, const char *block) {
    Lanes a = lanes_load(block), b = lanes_load(block + 16), c = lanes_load(block + 32),
          d = lanes_load(block + 48);
    Lanes in_a = {0}, in_b = {0}, in_c = {0}, in_d = {0};
    for (size_t i = 0; i < separators->text.length; i++) {
        Lanes separator = lanes_load(separators->repeated[i]);
        in_a |= a == separator;
        in_b |= b == separator;
        in_c |= c == separator;
        in_d |= d == separator;
    }
    return ~(lanes_bits(in_a) | (uint64_t)lanes_bits(in_b) << 16 |
             (uint64_t)lanes_bits(in_c) << 32 | (uint64_t)lanes_bits(in_d) << 48);
}

/* A word starts or ends wherever a byte's bit differs from the one before. */
static void add_words(Buffer *pieces, const Separators *separators, Text text) {
    const char *start = NULL; /* Of a word that goes on past the last block. */
    for (size_t done = 0; done <= text.length; done += BLOCK) {
        const char *block = text.bytes + done;
        size_t left = text.length - done;
        char padded[BLOCK] = {0};
        uint64_t bits = left >= BLOCK ? word_bits(separators, block)
                                      : word_bits(separators, memcpy(padded, block, left)) &
                                            ((UINT64_C(1) << left) - 1);
        uint64_t before = bits << 1 | (start != NULL), starts = bits & ~before,
                 ends = ~bits & before;
        Value *first = (Value *)buffer_reserve(pieces, BLOCK / 2 * sizeof(Value)), *out = first;
        for (; ends; ends &= ends - 1, start = NULL) {
            if (!start) {
                start = block + __builtin_ctzll(starts);
                starts &= starts - 1;
            }
            *out++ = value_chararray(text_between(start, block + __builtin_ctzll(ends)));
        }
        start = starts ? block + __builtin_ctzll(starts) : start;
        pieces->length += (size_t)(out - first) * sizeof(Value);
    }
}

static Value tokenize(Call *call, const Value *args) {
    static const Preparer preparer = {make_separators};
    Value characters = call->arg_count > 1 ? args[1] : value_chararray(text_of(" \",()*"));
    const Separators *separators = call_prepare(call, &characters, 0, &preparer);
    Buffer *pieces = call_text(call);
    if (separators->is_ascii && args[0].length) {
        add_words(pieces, separators, value_text(args[0]));
        return pieces_result(call);
    }
    for (Text rest = value_text(args[0]); rest.length;) {
        size_t length = 0, gap = 0;
        while (length < rest.length &&
               !(gap = separator_length(separators, text_from(rest, length))))
            length++;
        if (length)
            add_piece(pieces, value_chararray((Text){rest.bytes, length}));
        rest = text_from(rest, length + gap);
    }
    return pieces_result(call);
}

/* The variant is whether a token also ends where the kind of character changes. */
static Value tokenize_by_kind(Call *call, const Value *args) {
    const char *pattern = call->function->variant
                              ? "\\p{L}+|\\p{Nd}+|([^\\p{javaWhitespace}\\p{Zs}])\\1*"
                              : "[^\\p{javaWhitespace}\\p{Zs}]+";
    const Value search[] = {args[0], value_chararray(text_of(pattern))};
    Regex *regex = first_match(call, search, &anywhere);
    Buffer *pieces = call_text(call);
    for (bool has_token = regex; has_token;
         has_token = matched(call, regex, regex_match_next(regex)))
        add_piece(pieces, group_value(regex, 0));
    return pieces_result(call);
}

static bool bind_tokenize(Binding *binding) {
    const char *name = binding->args[0]->field.name;
    binding->result.name =
        arena_printf(binding->arena, "bag_of_tokenTuples_from_%s", name ? name : "null");
    return binding_expect_options(binding, 0, 0);
}

#define TOKENS "bag{tuple_of_tokens:(token:chararray)}"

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
    {.name = "TOKENIZE",
     .overloads = OVERLOADS({"(text:chararray) -> " TOKENS, tokenize},
                            {"(text:chararray, separators:chararray) -> " TOKENS, tokenize}),
     .bind = bind_tokenize,
     .doc = "The words between any of a set of characters, by default a space and `\",()*`.",
     .example = "TOKENIZE('three little, pigs')",
     .result = "{(three),(little),(pigs)}"},
    {.name = "TokenizeWhitespace",
     .package = DATAFU_TEXT,
     .overloads = OVERLOADS({"(chararray) -> {(token:chararray)}", tokenize_by_kind}),
     .doc = "The words between white space.",
     .example = "TokenizeWhitespace('three  pigs.')",
     .result = "{(three),(pigs.)}"},
    {.name = "TokenizeSimple",
     .package = DATAFU_TEXT,
     .overloads = OVERLOADS({"(chararray) -> {(token:chararray)}", tokenize_by_kind}),
     .variant = true,
     .doc = "Each run of letters, of digits, or of one other character that is not white space.",
     .example = "TokenizeSimple('3pigs, wolf...')",
     .result = "{(3),(pigs),(,),(wolf),(...)}"},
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
