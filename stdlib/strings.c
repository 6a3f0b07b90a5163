/* Functions on text. */
#include "base/utf8.h"
#include "data/number.h"
#include "stdlib/dates.h"
#include "stdlib/library.h"
#include "stdlib/packages.h"
#include "stdlib/sprintf.h"
#include "stdlib/unicode.h"

#include <unicase.h>

static Value concat(Call *call, const Value *args) {
    size_t length = 0;
    for (size_t i = 0; i < call->arg_count; i++)
        length += args[i].length;
    if (length > UINT32_MAX)
        return call_fail(call, "the result would be longer than 4 GB");
    char *joined = arena_alloc(call->arena, length), *out = joined;
    for (size_t i = 0; i < call->arg_count; out += args[i++].length)
        bytes_copy(out, args[i].bytes, args[i].length);
    return value_of_text(call->expr->field.type, (Text){joined, length});
}

/* An untyped field from MongoDB may really hold a number. */
static Value concat_untyped(Call *call, const Value *args) {
    Value *texts = values_alloc(call->arena, call->arg_count);
    for (size_t i = 0; i < call->arg_count; i++)
        texts[i] = type_is_text(args[i].type) ? args[i] : call_cast(call, args[i], TYPE_CHARARRAY);
    return concat(call, texts);
}

static Value concat_printed(Call *call, const Value *args) {
    Value *texts = values_alloc(call->arena, call->arg_count);
    for (size_t i = 0; i < call->arg_count; i++)
        texts[i] = value_chararray(printed_text(call, args[i]));
    return concat(call, texts);
}

static Value substring(Call *call, const Value *args) {
    Text text = value_text(args[0]);
    int64_t start = args[1].integer, end = args[2].integer;
    if (start >= 0 && start <= end) {
        size_t last = size_min((size_t)end, text.length);
        bool is_ascii = bytes_are_ascii(text.bytes, last);
        last = is_ascii ? last : size_min(last, utf16_length(text));
        if ((size_t)start <= last)
            return value_chararray(is_ascii ? text_between(text.bytes + start, text.bytes + last)
                                            : utf16_slice(text, (size_t)start, last, call->arena));
    }
    return call_warn(call, "got a range that is not in the text", args[0]);
}

static Value index_of(Call *call, const Value *args) {
    Text text = value_text(args[0]);
    size_t start = call->arg_count > 2 && args[2].integer > 0 ? (size_t)args[2].integer : 0;
    if (!args[1].length)
        return value_int((int32_t)size_min(start, utf16_length(text)));
    Text rest = text_from(text, utf16_offset(text, start));
    const char *at = text_find(rest, value_text(args[1]));
    return value_int(at ? (int32_t)utf16_length(text_between(text.bytes, at)) : -1);
}

static bool has_at(Value text, size_t offset, Value part) {
    return part.length <= text.length && bytes_equal(text.bytes + offset, part.bytes, part.length);
}

static Value last_index_of(Call *call, const Value *args) {
    for (int64_t offset = (int64_t)args[0].length - args[1].length; offset >= 0; offset--)
        if (has_at(args[0], (size_t)offset, args[1]))
            return value_int((int32_t)utf16_length((Text){args[0].bytes, (size_t)offset}));
    return value_int(-1);
}

static Value starts_with(Call *call, const Value *args) {
    return value_boolean(has_at(args[0], 0, args[1]));
}

static Value ends_with(Call *call, const Value *args) {
    return value_boolean(has_at(args[0], args[0].length - args[1].length, args[1]));
}

static Value change_case(Call *call, const Value *args) {
    LetterCase to = (LetterCase)call->function->variant;
    return value_chararray(unicode_to_case(value_text(args[0]), to, call->arena));
}

static Value change_first_case(Call *call, const Value *args) {
    Text rest = value_text(args[0]);
    uint32_t first = rest.length ? unicode_take(&rest) : 0;
    uint32_t changed = (call->function->variant == CASE_UPPER ? uc_toupper : uc_tolower)(first);
    if (changed == first || first > 0xFFFF) /* Java looks at one UTF-16 unit. */
        return args[0];
    utf8_add(call_text(call), changed);
    buffer_add_text(call->text, rest);
    return call_text_result(call);
}

static Value equals_ignoring_case(Call *call, const Value *args) {
    Text a = value_text(args[0]), b = value_text(args[1]);
    while (a.length && b.length) {
        uint32_t x = unicode_take(&a), y = unicode_take(&b);
        if (x != y && uc_tolower(uc_toupper(x)) != uc_tolower(uc_toupper(y)))
            return value_boolean(false);
    }
    return value_boolean(a.length == b.length);
}

static Value any_equals_ignoring_case(Call *call, const Value *args) {
    const Value texts[] = {value_chararray(printed_text(call, args[0])),
                           value_chararray(printed_text(call, args[1]))};
    return equals_ignoring_case(call, texts);
}

static Value trim(Call *call, const Value *args) {
    return value_chararray(text_trim(value_text(args[0])));
}

static Value trim_left(Call *call, const Value *args) {
    Text text = value_text(args[0]);
    while (text_starts_with(text, " "))
        text = text_from(text, 1);
    return value_chararray(text);
}

static Value trim_right(Call *call, const Value *args) {
    Text text = value_text(args[0]);
    while (text_ends_with(text, " "))
        text.length--;
    return value_chararray(text);
}

static Value length_of(Call *call, const Value *args) {
    return value_int((int32_t)utf16_length(value_text(args[0])));
}

static Value reverse(Call *call, const Value *args) {
    char *reversed = arena_alloc(call->arena, args[0].length);
    for (Text rest = value_text(args[0]); rest.length;) {
        const char *character = rest.bytes;
        unicode_take(&rest);
        memcpy(reversed + rest.length, character, (size_t)(rest.bytes - character));
    }
    return value_chararray((Text){reversed, args[0].length});
}

static Value stuff(Call *call, const Value *args) {
    if (value_is_null(args[0]) || value_is_null(args[1]) || value_is_null(args[2]))
        return value_null();
    Text text = value_text(args[0]);
    size_t length = utf16_length(text);
    int32_t start = number_double_to_int(args[1].real), count = number_double_to_int(args[2].real);
    if (start < 0 || (size_t)start >= length || count < 0)
        return call_fail(call, "cannot replace %d characters from position %d of %s", count, start,
                         call_quote(call, args[0]));
    if (count == 0)
        return args[0];
    size_t end = size_min((size_t)start + (size_t)count, length);
    Buffer *out = call_text(call);
    buffer_add_text(out, utf16_slice(text, 0, (size_t)start, call->arena));
    buffer_add_text(out, value_text(args[3]));
    buffer_add_text(out, utf16_slice(text, end, length, call->arena));
    return call_text_result(call);
}

static Value is_integer(Call *call, const Value *args) {
    int64_t number;
    return value_boolean(number_parse_integer(value_text(args[0]), &number) &&
                         (call->function->variant == TYPE_LONG || number == (int32_t)number));
}

static Value is_real(Call *call, const Value *args) {
    double number;
    return value_boolean(args[0].length && number_parse_double(value_text(args[0]), &number));
}

static Value is_numeric(Call *call, const Value *args) {
    Text text = value_text(args[0]);
    size_t digits = 0, points = 0;
    for (size_t i = text_starts_with(text, "-"); i < text.length; i++) {
        if (is_digit(text.bytes[i]))
            digits++;
        else if (text.bytes[i] == '.' && digits && !points++)
            digits = 0;
        else
            return value_boolean(false);
    }
    return value_boolean(digits > 0);
}

#define TEXT_TO_TEXT(body) OVERLOADS({"(chararray) -> chararray", body})

#define NUMBER_TEST(function_name, body, type, what, sample)                                       \
    {                                                                                              \
        .name = function_name, .package = PIGGYBANK_EVALUATION,                                    \
        .overloads = OVERLOADS({"(chararray) -> boolean", body}), .takes_nulls = true,             \
        .variant = (type), .doc = "Whether the text is " what ". False for null.",                 \
        .example = function_name "('" sample "')", .result = "true"                                \
    }

static const Function functions[] = {
    {.name = "CONCAT",
     .overloads = OVERLOADS({"(chararray...) -> chararray", concat},
                            {"(bytearray...) -> bytearray", concat_untyped}),
     .glues_text = true,
     .doc = "Joins its arguments. Null if any of them is.",
     .example = "CONCAT('pig', '-', 'pen')",
     .result = "pig-pen"},
    {.name = "StringConcat",
     .overloads = OVERLOADS({"(any...) -> chararray", concat_printed}),
     .doc = "As CONCAT, for values of any type.",
     .example = "StringConcat('pen ', 12)",
     .result = "pen 12"},
    {.name = "SUBSTRING",
     .overloads = OVERLOADS({"(text:chararray, start:int, end:int) -> chararray", substring}),
     .simplify = simplify_iso_prefix,
     .doc = "The text from `start` up to but not including `end`, counting from 0. An end beyond "
            "the text is its end; any other bad range gives null.",
     .example = "SUBSTRING('piglet', 3, 6)",
     .result = "let"},
    {.name = "INDEXOF",
     .overloads = OVERLOADS({"(text:chararray, part:chararray) -> int", index_of},
                            {"(text:chararray, part:chararray, start:int) -> int", index_of}),
     .doc = "The first position of `part`, from `start` on, or -1.",
     .example = "INDEXOF('oink oink', 'ink', 2)",
     .result = "6"},
    {.name = "LAST_INDEX_OF",
     .overloads = OVERLOADS({"(text:chararray, part:chararray) -> int", last_index_of}),
     .doc = "The last position of `part`, or -1.",
     .example = "LAST_INDEX_OF('a.tar.gz', '.')",
     .result = "5"},
    {.name = "STARTSWITH",
     .overloads = OVERLOADS({"(text:chararray, prefix:chararray) -> boolean", starts_with}),
     .doc = "Whether the text starts with `prefix`.",
     .example = "STARTSWITH('piglet', 'pig')",
     .result = "true"},
    {.name = "ENDSWITH",
     .overloads = OVERLOADS({"(text:chararray, suffix:chararray) -> boolean", ends_with}),
     .doc = "Whether the text ends with `suffix`.",
     .example = "ENDSWITH('piglet', 'pig')",
     .result = "false"},
    {.name = "EqualsIgnoreCase",
     .overloads = OVERLOADS({"(chararray, chararray) -> boolean", equals_ignoring_case},
                            {"(any, any) -> boolean", any_equals_ignoring_case}),
     .doc = "Whether two texts differ only in case, letter by letter.",
     .example = "EqualsIgnoreCase('Pig', 'pIG')",
     .result = "true"},
    {.name = "UPPER",
     .overloads = TEXT_TO_TEXT(change_case),
     .variant = CASE_UPPER,
     .doc = "The text in upper case, by Unicode's rules.",
     .example = "UPPER('Straße')",
     .result = "STRASSE"},
    {.name = "LOWER",
     .overloads = TEXT_TO_TEXT(change_case),
     .variant = CASE_LOWER,
     .doc = "The text in lower case, by Unicode's rules.",
     .example = "LOWER('OINK')",
     .result = "oink"},
    {.name = "UCFIRST",
     .overloads = TEXT_TO_TEXT(change_first_case),
     .variant = CASE_UPPER,
     .doc = "The text with its first character in upper case.",
     .example = "UCFIRST('pig pen')",
     .result = "Pig pen"},
    {.name = "LCFIRST",
     .overloads = TEXT_TO_TEXT(change_first_case),
     .variant = CASE_LOWER,
     .doc = "The text with its first character in lower case.",
     .example = "LCFIRST('PigPen')",
     .result = "pigPen"},
    {.name = "TRIM",
     .overloads = TEXT_TO_TEXT(trim),
     .doc = "Drops spaces and ASCII control characters from both ends.",
     .example = "TRIM('  pig ')",
     .result = "pig"},
    {.name = "LTRIM",
     .overloads = TEXT_TO_TEXT(trim_left),
     .doc = "Drops spaces from the start.",
     .example = "LTRIM('  pig')",
     .result = "pig"},
    {.name = "RTRIM",
     .overloads = TEXT_TO_TEXT(trim_right),
     .doc = "Drops spaces from the end.",
     .example = "RTRIM('pig  ')",
     .result = "pig"},
    {.name = "SPRINTF",
     .overloads = OVERLOADS({"(format:chararray, any...) -> chararray", sprintf_body}),
     .doc = "Formats its arguments as Java's `String.format` does. Null if any of them is. An "
            "argument of the wrong type stops the run.",
     .example = "SPRINTF('%s: %,.2f', 'feed', 1234.5)",
     .result = "feed: 1,234.50"},
    {.name = "LENGTH",
     .package = PIGGYBANK_STRING,
     .overloads = OVERLOADS({"(chararray) -> int", length_of}),
     .doc = "The length of the text, in UTF-16 units.",
     .example = "LENGTH('pig')",
     .result = "3"},
    {.name = "Reverse",
     .package = PIGGYBANK_STRING,
     .overloads = TEXT_TO_TEXT(reverse),
     .doc = "The characters in reverse order.",
     .example = "Reverse('ham')",
     .result = "mah"},
    {.name = "Stuff",
     .package = PIGGYBANK_STRING,
     .overloads = OVERLOADS(
         {"(text:chararray, start:double, count:double, with:chararray) -> chararray", stuff}),
     .takes_nulls = true,
     .doc = "Replaces `count` characters from `start` on. A count of 0 changes nothing.",
     .example = "Stuff('piglet', 3, 3, 'sty')",
     .result = "pigsty"},
    NUMBER_TEST("IsInt", is_integer, TYPE_INT, "an int", "-42"),
    NUMBER_TEST("IsLong", is_integer, TYPE_LONG, "a long", "3000000000"),
    NUMBER_TEST("IsFloat", is_real, TYPE_FLOAT, "a float", "2.5f"),
    NUMBER_TEST("IsDouble", is_real, TYPE_DOUBLE, "a double", "1e3"),
    NUMBER_TEST("IsNumeric", is_numeric, 0, "digits, perhaps with a minus and a fraction", "-3.25"),
};

const Family string_family = FAMILY("Text", functions);
