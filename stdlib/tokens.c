/* The functions that cut text into words. */
#include "base/lanes.h"
#include "stdlib/hooks.h"
#include "stdlib/packages.h"
#include "stdlib/patterns.h"
#include "stdlib/pieces.h"

#include <unistr.h>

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
            pieces_add(pieces, value_chararray((Text){rest.bytes, length}));
        rest = text_from(rest, length + gap);
    }
    return pieces_result(call);
}

/* The variant is whether a token also ends where the kind of character changes. */
static Value tokenize_by_kind(Call *call, const Value *args) {
    const char *pattern = call->function->variant
                              ? "\\p{L}+|\\p{Nd}+|([^\\p{javaWhitespace}\\p{Zs}])\\1*"
                              : "[^\\p{javaWhitespace}\\p{Zs}]+";
    const Value search = value_chararray(text_of(pattern));
    Regex *regex = call_find_pattern(call, args[0], &search, 0);
    Buffer *pieces = call_text(call);
    for (bool has_token = regex; has_token; has_token = call_find_next(call, regex))
        pieces_add(pieces, value_chararray(regex_group(regex, 0)));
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
};

const Family token_family = FAMILY("Words", functions);
