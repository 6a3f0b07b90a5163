#include "io/format/csv/csv_cells.h"

const Spelling spelling_american = {'.', DATES_AMERICAN}, spelling_european = {',', DATES_DMY};

#define NO_BREAK_SPACES "\u00A0", "\u202F", "\u2009"

static const char *const spaces[] = {" ", "\t", NO_BREAK_SPACES, NULL};
static const char *const minuses[] = {"-", "−", "–", NULL};
static const char *const currencies[] = {"$", "€", "£", "¥", "₹", NULL};
static const char *const groupings[] = {" ", NO_BREAK_SPACES, "'", "’", NULL};

/* The lists end with NULL. */
static bool take_first(Text *text, const char *const *list) {
    for (; *list && text->length && !is_digit(text->bytes[0]); list++) {
        if (text_starts_with(*text, *list)) {
            *text = text_from(*text, strlen(*list));
            return true;
        }
    }
    return false;
}

static bool take_last(Text *text, const char *const *list) {
    for (; *list && text->length && !is_digit(text_end(*text)[-1]); list++) {
        if (text_ends_with(*text, *list)) {
            text->length -= strlen(*list);
            return true;
        }
    }
    return false;
}

static bool is_any_word(Text text, const char *const *list) {
    while (*list && !text_is_word(text, *list))
        list++;
    return *list;
}

static Text without_spaces(Text text) {
    while (take_first(&text, spaces) || take_last(&text, spaces)) {
    }
    return text;
}

/* Takes one sign and one currency, in any order, from around the digits. */
static bool take_sign(Text *text) {
    bool has_sign = false, is_negative = false, has_currency = false;
    for (;; *text = without_spaces(*text)) {
        if (!has_sign && text_starts_with(*text, "(") && text_ends_with(*text, ")")) {
            *text = (Text){text->bytes + 1, text->length - 2};
            has_sign = is_negative = true;
        } else if (!has_sign && (take_first(text, minuses) || take_last(text, minuses))) {
            has_sign = is_negative = true;
        } else if (!has_sign && text_starts_with(*text, "+")) {
            *text = text_from(*text, 1);
            has_sign = true;
        } else if (!has_currency && (take_first(text, currencies) || take_last(text, currencies))) {
            has_currency = true;
        } else {
            return is_negative;
        }
    }
}

static size_t copy_digits(Text *text, Buffer *out) {
    size_t count = 0;
    while (count < text->length && is_digit(text->bytes[count]))
        buffer_add_char(out, text->bytes[count++]);
    *text = text_from(*text, count);
    return count;
}

/* The groups after the first. The last has three digits; in India, the others have two. */
static bool copy_groups(Text *text, char decimal_mark, Buffer *out) {
    const char *const other_mark[] = {decimal_mark == '.' ? "," : ".", NULL};
    size_t count = 3;
    while (take_first(text, other_mark) || take_first(text, groupings))
        if ((count = copy_digits(text, out)) != 3 && (count != 2 || decimal_mark != '.'))
            return false;
    return count == 3;
}

/* Fills `out` with the number as a program would write it. */
static bool respell_number(Text text, char decimal_mark, Buffer *out) {
    out->length = 0;
    if (take_sign(&text))
        buffer_add_char(out, '-');
    if (is_any_word(text, (const char *[]){"inf", "infinity", "∞", "nan", NULL})) {
        buffer_add(out, text_is_word(text, "nan") ? "NaN" : "Infinity");
        return true;
    }
    bool starts_with_zero = text_starts_with(text, "0");
    size_t count = copy_digits(&text, out);
    if (count >= 1 && count <= 3 && !starts_with_zero && !copy_groups(&text, decimal_mark, out))
        return false;
    if (text.length && text.bytes[0] == decimal_mark) {
        text = text_from(text, 1);
        buffer_add_char(out, '.');
        count += copy_digits(&text, out);
    }
    int64_t exponent;
    buffer_add_text(out, text);
    return count && (!text.length || ((text.bytes[0] | 0x20) == 'e' &&
                                      number_parse_integer(text_from(text, 1), &exponent)));
}

/* 12.0 and 1.2E3 are whole. Nothing is rounded away. */
static Value whole_number(Text text, Type type) {
    Text shorter = text;
    int64_t number;
    double real;
    while (memchr(shorter.bytes, '.', shorter.length) && strchr("0.", text_end(shorter)[-1]))
        shorter.length--;
    if (!number_parse_integer(shorter, &number)) {
        if (!number_parse_double(text, &real) || !(fabs(real) < 0x1p53) || real != floor(real))
            return value_null();
        number = (int64_t)real;
    }
    return type == TYPE_LONG           ? value_long(number)
           : number == (int32_t)number ? value_int((int32_t)number)
                                       : value_null();
}

static Value read_boolean(Text text) {
    static const char *const truths[] = {"true", "t", "yes", "y", "1", NULL};
    static const char *const untruths[] = {"false", "f", "no", "n", "0", NULL};
    bool is_true = is_any_word(text, truths);
    return is_true || is_any_word(text, untruths) ? value_boolean(is_true) : value_null();
}

/* Null if it does not fit. */
static Value read_as_spelled(Text cell, Type type, Spelling spelling, Cast *cast) {
    Value value;
    if (type == TYPE_BOOLEAN)
        return read_boolean(cell);
    if (type == TYPE_DATETIME)
        return cell_read_date(cell, spelling.dates, cast->zone, &value) ? value : value_null();
    if (!respell_number(cell, spelling.decimal_mark, cast->scratch))
        return value_null();
    Text plain = buffer_text(cast->scratch);
    if (type_is_integer(type))
        return whole_number(plain, type);
    if (!type_is_real(type))
        plain.bytes = arena_copy(cast->arena, plain.bytes, plain.length);
    return value_cast(value_bytearray(plain), &(Field){.type = type}, cast);
}

CellReading cell_read(Text cell, Type type, Spelling spelling, Cast *cast, Value *value) {
    if (type == TYPE_DATETIME && serials_are_dates(spelling.serials) &&
        cell_read(cell, TYPE_DOUBLE, spelling, cast, value) == CELL_READ &&
        cell_read_serial(value->real, spelling.serials, cast->zone, value))
        return CELL_READ;
    cell = without_spaces(cell);
    if (!spelling.decimal_mark && spelling.leans_to_point && !memchr(cell.bytes, ',', cell.length))
        spelling.decimal_mark = '.';
    bool is_known =
        type == TYPE_DATETIME ? spelling.dates != DATES_UNKNOWN : spelling.decimal_mark != 0;
    *value = read_as_spelled(cell, type, is_known ? spelling : spelling_american, cast);
    Value other = is_known ? value_null() : read_as_spelled(cell, type, spelling_european, cast);
    if (value_is_null(*value))
        *value = other;
    else if (!value_is_null(other) &&
             (type_is_word(type) ? value->integer != other.integer
                                 : !text_equal(value_text(*value), value_text(other))))
        return CELL_AMBIGUOUS;
    return value_is_null(*value) ? CELL_UNFIT : CELL_READ;
}

static bool means_missing(Text cell) {
    static const char *const words[] = {"",    "-",    "--",   "–",    "—",    "?",   ".",   "na",
                                        "n/a", "n.a.", "#n/a", "null", "none", "nil", "\\N", NULL};
    bool is_error =
        text_starts_with(cell, "#") && (text_ends_with(cell, "!") || text_ends_with(cell, "?"));
    return is_error || is_any_word(cell, words);
}

static size_t count_of(Text text, char byte) {
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += text.bytes[i] == byte;
    return count;
}

/* Postcodes, telephone numbers, IP addresses and long identifiers. */
static bool is_code(Text cell, Text plain) {
    int64_t number;
    if (cell.length > 1 && cell.bytes[0] == '0' && is_digit(cell.bytes[1]))
        return true;
    bool is_whole = plain.length == strspn(plain.bytes, "-0123456789");
    return is_whole &&
           (!number_parse_integer(plain, &number) || (cell.bytes[0] == '+' && cell.length > 7) ||
            count_of(cell, ' ') > 1 || count_of(cell, '.') == 3);
}

Type cell_type(Text cell, Spelling spelling, Cast *cast) {
    cell = without_spaces(cell);
    int64_t integer;
    Value value;
    if (number_parse_integer(cell, &integer) && cell.bytes[0] != '0' && cell.bytes[0] != '+')
        return TYPE_LONG;
    if (means_missing(cell))
        return TYPE_NULL;
    if (text_is_word(cell, "true") || text_is_word(cell, "false"))
        return TYPE_BOOLEAN;
    CellReading reading = cell_read(cell, TYPE_BYTEARRAY, spelling, cast, &value);
    if (reading == CELL_READ) {
        Text plain = text_of(arena_string(cast->arena, value_text(value)));
        return is_code(cell, plain)                    ? TYPE_CHARARRAY
               : number_parse_integer(plain, &integer) ? TYPE_LONG
                                                       : TYPE_DOUBLE;
    }
    if (reading == CELL_AMBIGUOUS)
        return TYPE_DOUBLE;
    /* 2024-25 is a season, and 1.2.10 a version. */
    bool may_be_date = cell.length >= (count_of(cell, '/') ? 6 : 8) &&
                       !(cell_starts_with_year(cell) && count_of(cell, '-') < 2) &&
                       !number_parse_integer(cell, &integer);
    return may_be_date && cell_read(cell, TYPE_DATETIME, spelling, cast, &value) != CELL_UNFIT
               ? TYPE_DATETIME
               : TYPE_CHARARRAY;
}
