#include "stdlib/sprintf.h"

#include "base/utf8.h"
#include "data/bignum.h"
#include "data/calendar.h"
#include "data/date_pattern.h"
#include "data/format.h"
#include "data/number.h"
#include "stdlib/java_hashes.h"
#include "stdlib/unicode.h"

#include <float.h>

enum { ABSENT = -1, WIDTH_DIGITS_MAX = 7 };

static const char flag_marks[] = "-#+ 0,(<"; /* In the order of their bits. */

enum {
    LEFT = 1,
    ALTERNATE = 2,
    PLUS = 4,
    SPACE = 8,
    ZEROS = 16,
    GROUPS = 32,
    PARENTHESES = 64,
    SAME_ARGUMENT = 128,
    SIGNS = PLUS | SPACE | PARENTHESES,
};

/* Literal text, then perhaps "%" [index "$"] flags [width] ["." precision] letter. */
typedef struct Directive {
    Text literal, written;
    char letter; /* In lower case, or 0 after the last literal. */
    bool is_upper;
    unsigned flags;
    int index, width, precision;
    char time_letter;
    const DatePattern *time_pattern;
} Directive;

/* A magnitude, which is 0.`at` times ten to the `point`. Digits beyond `count` are zeros. */
typedef struct Digits {
    char *at;
    int count, point;
} Digits;

static const char *const time_patterns[128] = {['H'] = "HH",
                                               ['I'] = "hh",
                                               ['k'] = "H",
                                               ['l'] = "h",
                                               ['M'] = "mm",
                                               ['S'] = "ss",
                                               ['L'] = "SSS",
                                               ['N'] = "SSS000000",
                                               ['p'] = "a",
                                               ['z'] = "Z",
                                               ['Z'] = "z",
                                               ['s'] = "",
                                               ['Q'] = "",
                                               ['B'] = "MMMM",
                                               ['b'] = "MMM",
                                               ['h'] = "MMM",
                                               ['A'] = "EEEE",
                                               ['a'] = "EEE",
                                               ['C'] = "CC",
                                               ['Y'] = "yyyy",
                                               ['y'] = "yy",
                                               ['j'] = "DDD",
                                               ['m'] = "MM",
                                               ['d'] = "dd",
                                               ['e'] = "d",
                                               ['R'] = "HH:mm",
                                               ['T'] = "HH:mm:ss",
                                               ['r'] = "hh:mm:ss a",
                                               ['D'] = "MM/dd/yy",
                                               ['F'] = "yyyy-MM-dd",
                                               ['c'] = "EEE MMM dd HH:mm:ss z yyyy"};

static const struct Conversion {
    const char *letters;
    unsigned flags;
    bool takes_precision;
} conversions[] = {
    {"sSbBhH", LEFT, true},
    {"aA", LEFT | PLUS | SPACE | ZEROS | ALTERNATE, true},
    {"cCtT%", LEFT},
    {"n"},
    {"d", LEFT | SIGNS | ZEROS | GROUPS},
    {"oxX", LEFT | SIGNS | ZEROS | ALTERNATE},
    {"eE", LEFT | SIGNS | ZEROS | ALTERNATE, true},
    {"f", LEFT | SIGNS | ZEROS | ALTERNATE | GROUPS, true},
    {"gG", LEFT | SIGNS | ZEROS | GROUPS, true},
};

static char peek(Text text) {
    return text.length ? text.bytes[0] : '\0';
}

static char take(Text *text) {
    char c = peek(*text);
    *text = text_from(*text, text->length > 0);
    return c;
}

static int read_count(Text *text) {
    int count;
    return number_read_digits(text, WIDTH_DIGITS_MAX, &count) ? count : ABSENT;
}

static bool suits(const Directive *d, char letter) {
    unsigned flags = d->flags & ~(unsigned)SAME_ARGUMENT;
    if (!letter || (letter == 'n' && d->width != ABSENT) ||
        ((flags & (LEFT | ZEROS)) && d->width == ABSENT) || ((flags & LEFT) && (flags & ZEROS)) ||
        ((flags & PLUS) && (flags & SPACE)))
        return false;
    for (size_t i = 0; i < COUNT_OF(conversions); i++)
        if (strchr(conversions[i].letters, letter))
            return !(flags & ~conversions[i].flags) &&
                   (d->precision == ABSENT || conversions[i].takes_precision);
    return false;
}

static bool read_directive(Text *rest, Directive *d, Arena *arena, Error *err) {
    Text after_index = *rest;
    int index = read_count(&after_index);
    if (index > 0 && take(&after_index) == '$') {
        d->index = index;
        *rest = after_index;
    }
    while (peek(*rest) && strchr(flag_marks, peek(*rest))) {
        unsigned flag = 1U << (strchr(flag_marks, take(rest)) - flag_marks);
        if (d->flags & flag)
            return false;
        d->flags |= flag;
    }
    d->width = read_count(rest);
    d->precision = ABSENT;
    if (peek(*rest) == '.' && take(rest) && (d->precision = read_count(rest)) == ABSENT)
        return false;
    char letter = take(rest);
    d->letter = letter | 0x20;
    d->is_upper = letter != d->letter;
    if (d->letter == 't') {
        d->time_letter = take(rest);
        if (!is_letter(d->time_letter) || !time_patterns[(int)d->time_letter])
            return false;
        d->time_pattern =
            date_pattern_compile(text_of(time_patterns[(int)d->time_letter]), arena, err);
    }
    return suits(d, letter);
}

static void *make_directives(Text rest, Arena *arena, Error *err) {
    Directive *directives = NULL;
    size_t count = 0;
    int next_index = 1, last_index = ABSENT;
    for (const char *mark; (mark = memchr(rest.bytes, '%', rest.length));) {
        Directive d = {.literal = text_between(rest.bytes, mark)};
        rest = text_from(rest, d.literal.length + 1);
        bool ok = read_directive(&rest, &d, arena, err);
        d.written = text_between(mark, rest.bytes);
        if (!ok) {
            error_set(err, ERROR_DATA, NO_SPAN, "\"%.*s\" is not a conversion that it knows",
                      TEXT_ARGS(utf8_repair(d.written, arena)));
            error_hint(err, "write %%%% for a percent sign");
            return NULL;
        }
        if (d.letter == '%' || d.letter == 'n')
            d.index = 0;
        else
            d.index = last_index = d.flags & SAME_ARGUMENT ? last_index
                                   : d.index               ? d.index
                                                           : next_index++;
        ARENA_APPEND(arena, directives, count, d);
    }
    ARENA_APPEND(arena, directives, count, (Directive){.literal = rest});
    return directives;
}

static Text written_since(const Buffer *out, size_t start) {
    return text_from(buffer_text(out), start);
}

static void insert(Buffer *out, size_t at, char c, size_t count) {
    buffer_reserve(out, count);
    memmove(out->bytes + at + count, out->bytes + at, out->length - at);
    memset(out->bytes + at, c, count);
    out->length += count;
}

Text printed_text(Call *call, Value value) {
    if (value.type == TYPE_CHARARRAY)
        return value_text(value);
    size_t start = call->text->length;
    value_format(call->text, value);
    Text text = written_since(call->text, start);
    call->text->length = start;
    if (!utf8_is_valid(text))
        return utf8_repair(text, call->arena);
    return (Text){arena_copy(call->arena, text.bytes, text.length), text.length};
}

static void add_text(Call *call, const Directive *d, Text text) {
    if (d->precision != ABSENT && (size_t)d->precision < utf16_length(text))
        text = utf16_slice(text, 0, (size_t)d->precision, call->arena);
    buffer_add_text(call->text, text);
}

/* From the text that Java prints for a number: an integer, a decimal, or either with an exponent.
 */
static Digits digits_of(Text text, Arena *arena) {
    Digits digits = {arena_alloc(arena, text.length)};
    bool is_fraction = false;
    for (char c; (c = take(&text)) && c != 'E';) {
        is_fraction |= c == '.';
        if (is_digit(c) && (digits.count || c != '0')) {
            digits.at[digits.count++] = c;
            digits.point += !is_fraction;
        } else if (c == '0') {
            digits.point -= is_fraction;
        }
    }
    int64_t exponent;
    if (number_parse_integer(text, &exponent))
        digits.point += (int)exponent;
    digits.point = digits.count ? digits.point : 1;
    return digits;
}

static void round_half_up(Digits *digits, int kept) {
    if (kept >= digits->count)
        return;
    bool carries = kept >= 0 && digits->at[kept] >= '5';
    digits->count = kept < 0 ? 0 : kept;
    if (!carries)
        return;
    while (digits->count && digits->at[digits->count - 1] == '9')
        digits->count--;
    if (digits->count) {
        digits->at[digits->count - 1]++;
    } else {
        digits->at[digits->count++] = '1';
        digits->point++;
    }
}

static char digit_at(Digits digits, int index) {
    return index >= 0 && index < digits.count ? digits.at[index] : '0';
}

static void add_fixed(Buffer *out, Digits digits, int decimals, unsigned flags) {
    if (digits.point <= 0)
        buffer_add_char(out, '0');
    for (int i = 0; i < digits.point; i++) {
        if ((flags & GROUPS) && i && (digits.point - i) % 3 == 0)
            buffer_add_char(out, ',');
        buffer_add_char(out, digit_at(digits, i));
    }
    if (decimals || (flags & ALTERNATE))
        buffer_add_char(out, '.');
    for (int i = 0; i < decimals; i++)
        buffer_add_char(out, digit_at(digits, digits.point + i));
}

static void add_decimal(Buffer *out, const Directive *d, Digits digits) {
    int decimals = d->letter == 'd' ? 0 : d->precision == ABSENT ? 6 : d->precision;
    if (d->letter == 'd' || d->letter == 'f') {
        round_half_up(&digits, digits.point + decimals);
        add_fixed(out, digits, decimals, d->flags);
        return;
    }
    decimals -= d->letter == 'g' && decimals; /* There the precision counts every digit. */
    round_half_up(&digits, 1 + decimals);
    int exponent = digits.point - 1;
    if (d->letter == 'g' && exponent >= -4 && exponent <= decimals) {
        add_fixed(out, digits, decimals - exponent, d->flags);
        return;
    }
    digits.point = 1;
    add_fixed(out, digits, decimals, d->flags);
    buffer_add(out, exponent < 0 ? "e-" : "e+");
    number_add_padded(out, exponent < 0 ? -exponent : exponent, 2);
}

/* An int or a long is shown in two's complement, and a biginteger by its magnitude. */
static void add_in_base(Buffer *out, Value number, unsigned base) {
    if (number.type == TYPE_BIGINTEGER) {
        Decimal big;
        decimal_of(&big, number);
        mpz_abs(big.unscaled, big.unscaled);
        char *at = buffer_reserve(out, mpz_sizeinbase(big.unscaled, (int)base) + 2);
        out->length += strlen(mpz_get_str(at, (int)base, big.unscaled));
        decimal_clear(&big);
        return;
    }
    uint64_t bits = number.type == TYPE_INT ? (uint32_t)number.integer : (uint64_t)number.integer;
    char digits[24], *at = digits + sizeof digits;
    do
        *--at = "0123456789abcdef"[bits % base];
    while (bits /= base);
    buffer_add_text(out, text_between(at, digits + sizeof digits));
}

/* As Double.toHexString. Unlike C, Java rounds 0x1.f up to 0x1.0p1, and has no "+" there. */
static void add_hexadecimal(Buffer *out, double number, int precision) {
    enum { FRACTION_DIGITS = 13 };
    int exponent = number == 0 ? 0 : ilogb(number), digits = precision ? precision : 1;
    bool is_rounded = digits != ABSENT && digits < FRACTION_DIGITS;
    if (!is_rounded && exponent < DBL_MIN_EXP - 1)
        exponent = DBL_MIN_EXP - 1;
    double mantissa = scalbn(fabs(number), -exponent);
    if (is_rounded && (mantissa = scalbn(rint(scalbn(mantissa, 4 * digits)), -4 * digits)) == 2) {
        mantissa = 1;
        exponent++;
    }
    uint64_t fraction = (uint64_t)scalbn(fmod(mantissa, 1), 4 * FRACTION_DIGITS);
    buffer_printf(out, "%d.%013llx", (int)mantissa, (unsigned long long)fraction);
    int shown = FRACTION_DIGITS;
    for (; shown > (digits == ABSENT ? 1 : digits) && out->bytes[out->length - 1] == '0'; shown--)
        out->length--;
    buffer_repeat(out, '0', digits > shown ? (size_t)(digits - shown) : 0);
    buffer_printf(out, "p%d", exponent);
}

static bool add_number(Call *call, const Directive *d, Value number) {
    bool in_base = d->letter == 'o' || d->letter == 'x';
    bool is_unsigned = in_base && type_is_integer(number.type);
    bool is_whole = type_is_integer(number.type) || number.type == TYPE_BIGINTEGER;
    if (!type_is_number(number.type) || is_whole != (in_base || d->letter == 'd') ||
        (is_unsigned && (d->flags & SIGNS)) || (d->letter == 'a' && !type_is_real(number.type)))
        return false;
    Buffer *out = call->text;
    bool is_real = type_is_real(number.type);
    if (is_real && isnan(number.real)) {
        buffer_add(out, "NaN");
        return true;
    }
    Text text = printed_text(call, is_real ? value_double(number.real) : number);
    bool is_negative = !is_unsigned && text.bytes[0] == '-';
    bool is_enclosed = is_negative && (d->flags & PARENTHESES);
    size_t start = out->length;
    if (is_negative || (d->flags & (PLUS | SPACE)))
        buffer_add_char(out, is_enclosed ? '(' : is_negative ? '-' : d->flags & PLUS ? '+' : ' ');
    if (in_base && (d->flags & ALTERNATE))
        buffer_add(out, d->letter == 'x' ? "0x" : "0");
    bool is_infinite = is_real && isinf(number.real);
    if (d->letter == 'a' && !is_infinite)
        buffer_add(out, "0x");
    size_t first_digit = out->length;
    if (is_infinite)
        buffer_add(out, "Infinity");
    else if (d->letter == 'a')
        add_hexadecimal(out, number.real, d->precision);
    else if (in_base)
        add_in_base(out, number, d->letter == 'x' ? 16 : 8);
    else
        add_decimal(out, d, digits_of(text, call->arena));
    buffer_add(out, is_enclosed ? ")" : "");
    if ((d->flags & ZEROS) && !is_infinite && out->length - start < (size_t)d->width)
        insert(out, first_digit, '0', (size_t)d->width - (out->length - start));
    return true;
}

static bool add_time(Call *call, const Directive *d, Value time) {
    if (time.type == TYPE_LONG)
        time = value_datetime(time.integer, call->context->env->zone);
    if (time.type != TYPE_DATETIME)
        return false;
    if (d->time_letter == 's' || d->time_letter == 'Q')
        number_add_integer(call->text, time.integer / (d->time_letter == 's' ? SECOND_MS : 1));
    else if (d->time_letter == 'p')
        buffer_add(call->text, time_of_day(zone_wall_time(time.zone, time.integer)) < 12 * HOUR_MS
                                   ? "am"
                                   : "pm");
    else
        date_pattern_print(call->text, d->time_pattern, time);
    return true;
}

/* False if the value does not suit the directive. */
static bool convert(Call *call, const Directive *d, Value value) {
    if (value_is_null(value) && d->letter != '%' && d->letter != 'n') {
        add_text(call, d, text_of(d->letter == 'b' ? "false" : "null"));
        return true;
    }
    switch (d->letter) {
    case '%':
    case 'n':
        buffer_add_char(call->text, d->letter == 'n' ? '\n' : '%');
        return true;
    case 's':
        add_text(call, d, printed_text(call, value));
        return true;
    case 'b':
        add_text(call, d, text_of(value.type != TYPE_BOOLEAN || value.integer ? "true" : "false"));
        return true;
    case 'h': {
        int32_t hash = 0;
        bool ok = java_hash_code(value, &hash);
        add_text(call, d, text_of(arena_printf(call->arena, "%x", (unsigned)hash)));
        return ok;
    }
    case 'c':
        if (value.type != TYPE_INT || value.integer < 0 || value.integer > 0x10FFFF)
            return false;
        utf8_add(call->text, (uint32_t)value.integer);
        return true;
    case 't':
        return add_time(call, d, value);
    default:
        return add_number(call, d, value);
    }
}

static void apply_case_and_width(Call *call, const Directive *d, size_t start) {
    Buffer *out = call->text;
    if (d->is_upper) {
        Text upper = unicode_to_case(written_since(out, start), CASE_UPPER, call->arena);
        out->length = start;
        buffer_add_text(out, upper);
    }
    if (d->width == ABSENT)
        return;
    size_t length = utf16_length(written_since(out, start));
    if (length < (size_t)d->width)
        insert(out, d->flags & LEFT ? out->length : start, ' ', (size_t)d->width - length);
}

Value sprintf_body(Call *call, const Value *args) {
    static const Preparer preparer = {make_directives};
    const Directive *d = call_prepare(call, args, 0, &preparer);
    if (!d)
        return value_null();
    Buffer *out = call_text(call);
    for (; d->letter; d++) {
        buffer_add_text(out, d->literal);
        if (d->index == ABSENT || (size_t)d->index >= call->arg_count)
            return call_fail(call, "there is no argument for \"%.*s\"", TEXT_ARGS(d->written));
        size_t start = out->length;
        Value value = args[d->index];
        if (!convert(call, d, value))
            return call_fail(call, "\"%.*s\" cannot show the %s %s", TEXT_ARGS(d->written),
                             type_name(value.type), call_quote(call, value));
        apply_case_and_width(call, d, start);
        if (out->length + d[1].literal.length > UINT32_MAX)
            return call_fail(call, "the result would be longer than 4 GB");
    }
    buffer_add_text(out, d->literal);
    return call_text_result(call);
}
