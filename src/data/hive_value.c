#include "data/hive_value.h"

#include "data/calendar.h"
#include "data/date_layout.h"
#include "data/fixed.h"
#include "data/format.h"

enum { YEAR_DIGITS_MIN = 4, YEAR_DIGITS_MAX = 8, FRACTION_DIGITS_MAX = 9, MILLISECOND_PLACES = 3 };
enum { MILLISECOND_NS = 1000000 };

Value hive_date(int64_t day) {
    return value_datetime((int64_t)((uint64_t)day * DAY_MS), ZONE_UTC);
}

int64_t hive_day_of(Value datetime) {
    return day_of(zone_wall_time(datetime.zone, datetime.integer));
}

Value hive_timestamp(int64_t wall, Zone zone) {
    int64_t instant;
    if (!wall_is_valid(wall))
        return value_null();
    zone_instant(zone, wall, &instant);
    return value_datetime(instant, zone);
}

bool hive_cast_is_allowed(const HiveType *from, const HiveType *to) {
    if (from->kind == HIVE_VOID)
        return true;
    if (hive_type_is_nested(from) || hive_type_is_nested(to)) {
        if (from->kind != to->kind || from->fields.count != to->fields.count)
            return false;
        for (size_t i = 0; i < from->fields.count; i++)
            if (!hive_cast_is_allowed(from->fields.at[i].type, to->fields.at[i].type))
                return false;
        return (!from->key || hive_cast_is_allowed(from->key, to->key)) &&
               (!from->element || hive_cast_is_allowed(from->element, to->element));
    }
    if (from->kind == to->kind || hive_type_is_string(from) || hive_type_is_string(to))
        return to->kind != HIVE_VOID;
    if (from->kind == HIVE_DATE || to->kind == HIVE_DATE)
        return from->kind == HIVE_TIMESTAMP || to->kind == HIVE_TIMESTAMP;
    return from->kind != HIVE_BINARY && to->kind != HIVE_BINARY && to->kind != HIVE_VOID;
}

/* Keeps the low bits, as Java's casts do. */
static Value narrowed(int64_t number, HiveKind kind) {
    return kind == HIVE_BIGINT     ? value_long(number)
           : kind == HIVE_TINYINT  ? value_int((int8_t)number)
           : kind == HIVE_SMALLINT ? value_int((int16_t)number)
                                   : value_int((int32_t)number);
}

/* A fraction is dropped, but a number that is out of range is null. */
static Value parse_integer(Text text, HiveKind kind) {
    const char *point = memchr(text.bytes, '.', text.length);
    Text whole = point ? text_between(text.bytes, point) : text;
    for (size_t i = whole.length + 1; i < text.length; i++)
        if (!is_digit(text.bytes[i]))
            return value_null();
    int64_t number = 0;
    bool is_fraction = point && whole.length + 1 < text.length &&
                       (!whole.length || text_is(whole, "-") || text_is(whole, "+"));
    if (!is_fraction && !number_parse_integer(whole, &number))
        return value_null();
    return narrowed(number, kind).integer == number ? narrowed(number, kind) : value_null();
}

static bool read_part(Text *text, char before, int *number) {
    return text_skip(text, before) && number_read_digits(text, 2, number);
}

static bool read_day(Text *text, int64_t *day) {
    Date date;
    int64_t wall;
    if (date_layout_parse(&layout_to_day, *text, &wall)) {
        *text = text_from(*text, layout_to_day.length);
        *day = day_of(wall);
        return !text->length || !is_digit(text->bytes[0]);
    }
    if (number_read_digits(text, YEAR_DIGITS_MAX, &date.year) < YEAR_DIGITS_MIN ||
        !read_part(text, '-', &date.month) || !read_part(text, '-', &date.day) ||
        !date_is_valid(date))
        return false;
    *day = day_from_date(date);
    return !text->length || !is_digit(text->bytes[0]);
}

static bool read_time(Text *text, int64_t *time, bool *is_cut) {
    int hour, minute, second = 0, nanosecond = 0;
    if (!read_part(text, text->bytes[0] == 'T' ? 'T' : ' ', &hour) ||
        !read_part(text, ':', &minute))
        return false;
    if (text_starts_with(*text, ":") &&
        (!read_part(text, ':', &second) ||
         (text_skip(text, '.') && !number_read_fraction(text, FRACTION_DIGITS_MAX,
                                                        SECOND_MS * MILLISECOND_NS, &nanosecond))))
        return false;
    *time = hour * HOUR_MS + minute * MINUTE_MS + second * SECOND_MS + nanosecond / MILLISECOND_NS;
    *is_cut = nanosecond % MILLISECOND_NS != 0;
    return hour < 24 && minute < 60 && second < 60;
}

static Value parse_timestamp(Text text, Zone zone, bool *is_cut) {
    int64_t day, time = 0, wall, instant;
    int32_t offset;
    if (text.length == layout_to_second.length &&
        date_layout_parse(&layout_to_second, text, &wall) && zone_instant(zone, wall, &instant))
        return value_datetime(instant, zone);
    if (!read_day(&text, &day) || (text.length && !read_time(&text, &time, is_cut)))
        return value_null();
    if (!text.length)
        return hive_timestamp(day * DAY_MS + time, zone);
    return zone_read_offset(&text, &offset) && !text.length
               ? value_datetime(day * DAY_MS + time - offset, zone)
               : value_null();
}

static bool parse_truth(Text text) {
    return text.length && !text_is_word(text, "false") && !text_is_word(text, "off") &&
           !text_is_word(text, "no") && !text_is(text, "0");
}

static Value fit_string(Text text, const HiveType *to) {
    if (to->kind != HIVE_STRING)
        text.length = utf8_offset(text, (size_t)to->length);
    while (to->kind == HIVE_CHAR && text_ends_with(text, " "))
        text.length--;
    return value_chararray(text);
}

/* Pig's conversions between booleans and numbers are Java's, as Hive's are. */
static Value as_in_java(Value value, const HiveType *to, Cast *cast) {
    Field field = hive_type_field(to, cast->arena);
    return value_cast(value, &field, cast);
}

static Value parse(Text text, const HiveType *to, Cast *cast) {
    Fixed number;
    int64_t day;
    bool is_cut = false;
    Value time;
    if (hive_type_is_string(to))
        return fit_string(text, to);
    Text trimmed = text_trim(text);
    switch (to->kind) {
    case HIVE_BINARY:
        return value_bytearray(text);
    case HIVE_BOOLEAN:
        return value_boolean(parse_truth(text));
    case HIVE_FLOAT:
    case HIVE_DOUBLE:
        return as_in_java(value_chararray(text), to, cast);
    case HIVE_DECIMAL:
        if (fixed_is_written_as(trimmed, to->precision, to->scale))
            return value_of_text(TYPE_BIGDECIMAL, trimmed);
        return fixed_parse(trimmed, to->scale, &number)
                   ? fixed_value(number, to->precision, to->scale, cast->arena)
                   : value_null();
    case HIVE_DATE:
        return read_day(&trimmed, &day) ? hive_date(day) : value_null();
    case HIVE_TIMESTAMP:
        time = parse_timestamp(trimmed, cast->zone, &is_cut);
        cast->lost_digits |= is_cut && !value_is_null(time);
        return time;
    default:
        return parse_integer(trimmed, to->kind);
    }
}

Value hive_value_parse(Text text, const HiveType *to, Cast *cast) {
    Value value = parse(text, to, cast);
    cast->lost_value |= value_is_null(value) && text.length;
    return value;
}

static Text formatted(Value value, const HiveType *type, Cast *cast) {
    cast->scratch->length = 0;
    hive_value_format(cast->scratch, value, type);
    Text text = buffer_text(cast->scratch);
    return (Text){arena_copy(cast->arena, text.bytes, text.length), text.length};
}

Value hive_map_key(Value key, const HiveType *type, Cast *cast) {
    return type_is_text(key.type) ? value_chararray(value_text(key))
                                  : value_chararray(formatted(key, type, cast));
}

static Text to_string(Value value, const HiveType *from, Cast *cast) {
    if (from->kind == HIVE_BOOLEAN)
        return text_of(value.integer ? "TRUE" : "FALSE");
    Text text = formatted(value, from, cast);
    if (from->kind == HIVE_DECIMAL && from->scale) {
        while (text_ends_with(text, "0"))
            text.length--;
        text.length -= text_ends_with(text, ".");
    }
    return text;
}

/* A whole number counts milliseconds, and any other seconds. */
static Value number_to_timestamp(Value number, Cast *cast) {
    if (number.type == TYPE_BOOLEAN || type_is_integer(number.type))
        return value_datetime(number.integer, cast->zone);
    Fixed exact;
    if (!fixed_of(number, FRACTION_DIGITS_MAX, &exact))
        return value_null();
    Fixed cut = exact;
    if (!fixed_rescale(&cut, MILLISECOND_PLACES, FIXED_FLOOR) || cut.digits != (int64_t)cut.digits)
        return value_null();
    Value time = value_datetime((int64_t)cut.digits, cast->zone);
    cast->lost_digits |= fixed_rescale(&cut, exact.scale, FIXED_DOWN) && cut.digits != exact.digits;
    return time;
}

static Value from_number(Value number, const HiveType *to, Cast *cast) {
    Fixed fixed;
    if (to->kind == HIVE_TIMESTAMP)
        return number_to_timestamp(number, cast);
    if (to->kind == HIVE_DECIMAL)
        return fixed_of(number, to->scale, &fixed)
                   ? fixed_value(fixed, to->precision, to->scale, cast->arena)
                   : value_null();
    if (!hive_type_is_integer(to))
        return as_in_java(number, to, cast);
    if (number.type != TYPE_BIGDECIMAL)
        return narrowed(as_in_java(number, to, cast).integer, to->kind);
    if (!fixed_of(number, FIXED_DIGITS_MAX, &fixed) || !fixed_rescale(&fixed, 0, FIXED_DOWN))
        return value_null();
    Value whole = narrowed((int64_t)fixed.digits, to->kind);
    return whole.integer == fixed.digits ? whole : value_null();
}

static Value from_datetime(Value datetime, const HiveType *to, Cast *cast) {
    if (to->kind == HIVE_DATE)
        return hive_date(hive_day_of(datetime));
    if (to->kind == HIVE_TIMESTAMP)
        return hive_timestamp(datetime.integer, cast->zone);
    if (hive_type_is_integer(to))
        return narrowed(floor_divide(datetime.integer, SECOND_MS), to->kind);
    return from_number(value_double((double)datetime.integer / SECOND_MS), to, cast);
}

static Value cast_key(Value key, const HiveType *from, const HiveType *to, Cast *cast) {
    if (hive_type_equal(from, to))
        return key;
    key = hive_value_cast(hive_value_parse(value_text(key), from, cast), from, to, cast);
    return value_is_null(key) ? key : hive_map_key(key, to, cast);
}

static Value cast_members(Value value, const HiveType *from, const HiveType *to, Cast *cast) {
    Items given = value_items(value, cast->arena);
    size_t count = to->kind == HIVE_STRUCT ? size_min(given.count, to->fields.count) : given.count;
    Value *items = values_alloc(cast->arena, to->kind == HIVE_ARRAY ? 2 * count : count);
    for (size_t i = 0; i < count; i++) {
        Value item = given.at[i];
        if (to->kind == HIVE_STRUCT) {
            items[i] = hive_value_cast(item, from->fields.at[i].type, to->fields.at[i].type, cast);
        } else if (to->kind == HIVE_ARRAY) {
            items[count + i] = hive_value_cast(tuple_field(item, 0, cast->arena), from->element,
                                               to->element, cast);
            items[i] = value_tuple(&items[count + i], 1);
        } else if (i % 2) {
            items[i] = hive_value_cast(item, from->element, to->element, cast);
        } else if (value_is_null(items[i] = cast_key(item, from->key, to->key, cast))) {
            return value_null();
        }
    }
    return to->kind == HIVE_MAP ? value_map(items, count / 2)
                                : value_of_items(value.type, items, count);
}

Value hive_value_cast(Value value, const HiveType *from, const HiveType *to, Cast *cast) {
    if (value_is_null(value) || (from->kind == to->kind && hive_type_equal(from, to)))
        return value;
    if (from->kind == HIVE_BINARY)
        value = as_in_java(value, hive_type_of(HIVE_STRING), cast);
    if (value.type == TYPE_CHARARRAY)
        return hive_value_parse(value_text(value), to, cast);
    Value result = hive_type_is_nested(to)       ? cast_members(value, from, to, cast)
                   : hive_type_is_string(to)     ? fit_string(to_string(value, from, cast), to)
                   : value.type == TYPE_DATETIME ? from_datetime(value, to, cast)
                                                 : from_number(value, to, cast);
    cast->lost_value |= value_is_null(result);
    return result;
}

void hive_report_cut_timestamp(Context *context, Cause cause, Value written, const Batch *batch,
                               size_t row) {
    cause.problem = "has a time finer than a millisecond";
    cause.outcome = "lost those digits";
    if (!context->env->refuses_cut_timestamps || context_failed(context)) {
        context_warn(context, &cause, written, batch, row);
        return;
    }
    Buffer quoted = {0};
    value_format_quoted(&quoted, written);
    error_set(&context->err, ERROR_DATA, cause.span, "%s %s, which a TIMESTAMP cannot keep: %s",
              cause.subject, cause.problem, buffer_string(&quoted));
    buffer_free(&quoted);
    context_blame_row(context, batch, row);
    error_hint(&context->err, "a STRING keeps every digit; or SET " CUT_TIMESTAMPS_KEY "=true");
}
