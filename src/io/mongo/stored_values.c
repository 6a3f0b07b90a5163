#include "io/mongo/stored_values.h"

#include "data/calendar.h"
#include "data/hive_type.h"
#include "data/number.h"
#include "expr/function.h"
#include "io/format/bson/bson_convert.h"
#include "io/mongo/projection.h"
#include "io/mongo/stored_text.h"

enum {
    /* Text may hold any number, date or boolean. A declared type reads the first of these. */
    READ_AS_CHARARRAY = ANY_STRING | ANY_OBJECT_ID | ANY_CODE,
    READ_AS_BYTEARRAY = ANY_BINARY | ANY_SCOPED_CODE | ANY_DB_POINTER,
};

/* A field of the documents, and the type that the loader reads it as. */
typedef struct Stored {
    const char *path; /* Empty for the whole document. */
    Field declared;
} Stored;

/* The results of an expression that meet the condition. */
typedef struct Wanted {
    Ranges ranges;
    bool has_nan;
} Wanted;

static bool refuse(Translator *translator, const char *obstacle) {
    translator->obstacle = obstacle;
    return false;
}

static bool refuse_expr(Translator *translator, const Expr *expr) {
    if (expr->kind == EXPR_CALL)
        return refuse(translator,
                      arena_printf(translator->arena, "the server has nothing that is exactly %s",
                                   expr->callee->function->name));
    return refuse(translator, expr->kind == EXPR_CAST
                                  ? "the cast does not keep the order of the stored values"
                                  : "it tests a computed value");
}

static bool step_into(Translator *translator, Stored *stored, Text key, Field declared) {
    if (!key_is_addressable(key, *stored->path))
        return refuse(translator, "a query cannot name that key");
    if (declared.type == TYPE_BYTEARRAY && declared.tuple_name == bson_column_mark)
        return refuse(translator, "the server orders binary data in another way");
    stored->path = arena_printf(translator->arena, "%s%s%.*s", stored->path,
                                *stored->path ? "." : "", TEXT_ARGS(key));
    stored->declared = declared;
    return true;
}

static bool find_stored(Translator *translator, const Expr *expr, Stored *stored) {
    const BsonMapping *mapping = translator->mapping;
    *stored = (Stored){"", field_of_type(TYPE_MAP)};
    if (expr->kind == EXPR_COLUMN) {
        return !mapping->schema ||
               step_into(translator, stored, bson_mapping_key(mapping, expr->index),
                         mapping->schema->fields[expr->index]);
    }
    bool opens_map = expr->kind == EXPR_CAST && expr->field.type == TYPE_MAP &&
                     !expr->field.inner && expr->args[0]->field.type == TYPE_BYTEARRAY;
    if (!opens_map && expr->kind != EXPR_LOOKUP && expr->kind != EXPR_FIELD)
        return refuse_expr(translator, expr);
    if (!find_stored(translator, expr->args[0], stored))
        return false;
    if (opens_map)
        return true;
    Field member = schema_field(stored->declared.inner, expr->kind == EXPR_FIELD ? expr->index : 0);
    if (member.type != expr->field.type || stored->declared.tuple_name == bson_object_id_mark ||
        (expr->kind == EXPR_FIELD && !member.name))
        return refuse_expr(translator, expr);
    return step_into(translator, stored,
                     expr->kind == EXPR_FIELD ? bson_key_of_name(member.name)
                                              : value_text(expr->constant),
                     member);
}

static Cut before(long double number) {
    return (Cut){number};
}

static Cut after(long double number) {
    return (Cut){number, .is_after = true};
}

static bool is_whole_type(Type type) {
    return type_is_integer(type) || type == TYPE_DATETIME || type == TYPE_BOOLEAN;
}

/* Each range runs from its first whole number to its last. */
static Ranges whole_numbers(Ranges ranges, Arena *arena) {
    Ranges whole = {0};
    for (size_t i = 0; i < ranges.count; i++) {
        Cut from = ranges.at[i].from, to = ranges.at[i].to;
        long double first = from.is_after ? floorl(from.number) + 1 : ceill(from.number);
        long double last = to.is_after ? floorl(to.number) : ceill(to.number) - 1;
        if (first <= INT64_MAX && last >= INT64_MIN)
            ranges_add(&whole, first < INT64_MIN ? CUT_FIRST : before(first),
                       last > INT64_MAX ? CUT_LAST : after(last), arena);
    }
    return whole;
}

/* The numbers that become wanted ones when they are converted to `type`. */
static Ranges before_rounding(Ranges ranges, Type type, Arena *arena) {
    Ranges sources = {0};
    if (is_whole_type(type))
        ranges = whole_numbers(ranges, arena);
    for (size_t i = 0; i < ranges.count; i++) {
        long double low = ranges.at[i].from.number, high = ranges.at[i].to.number;
        if (is_whole_type(type))
            ranges_add(&sources, low > 0 || isinf(low) ? before(low) : after(low - 1),
                       high < 0 || isinf(high) ? after(high) : before(high + 1), arena);
        else if (type == TYPE_DOUBLE)
            ranges_add(&sources, before(nextafter((double)low, -INFINITY)),
                       after(nextafter((double)high, INFINITY)), arena);
        else /* A bigdecimal may have been made from a float's digits. */
            ranges_add(&sources, before(nextafterf((float)low, -INFINITY)),
                       after(nextafterf((float)high, INFINITY)), arena);
    }
    return sources;
}

/* A cast to a whole number makes 0 of NaN, and anything at all of what is out of range. */
static Wanted before_cast(Wanted wanted, Type from, Type to, Arena *arena) {
    if (!is_whole_type(to))
        return (Wanted){before_rounding(wanted.ranges, to, arena), wanted.has_nan};
    if (is_whole_type(from) && to != TYPE_INT)
        return wanted;
    Wanted sources = {before_rounding(wanted.ranges, to, arena),
                      ranges_overlap(wanted.ranges, before(0), after(0))};
    ranges_add(&sources.ranges, CUT_FIRST, before(to == TYPE_INT ? INT32_MIN : INT64_MIN), arena);
    ranges_add(&sources.ranges, after(to == TYPE_INT ? INT32_MAX : INT64_MAX), CUT_LAST, arena);
    return sources;
}

static Selection booleans_among(Ranges ranges, Arena *arena) {
    Selection selection = {0};
    for (int truth = 0; truth < 2; truth++)
        if (ranges_overlap(ranges, before(truth), after(truth)))
            ranges_add(&selection.ranges[BOOLEANS], before(truth), after(truth), arena);
    return selection;
}

/* What the loader reads as a wanted value of the declared `type`. */
static Selection read_as(Wanted wanted, Type type, Arena *arena) {
    Selection selection = {0};
    Kinds kinds = type == TYPE_DATETIME ? ANY_STRING : READ_AS_CHARARRAY;
    if (type == TYPE_BOOLEAN || type == TYPE_BIGDECIMAL)
        selection = booleans_among(before_rounding(wanted.ranges, type, arena), arena);
    if (type == TYPE_BOOLEAN) {
        kinds |= ANY_NUMBER | ANY_NAN;
    } else if (type == TYPE_DATETIME) {
        selection.ranges[NUMBERS] = whole_numbers(wanted.ranges, arena);
        selection.ranges[DATES] = whole_numbers(wanted.ranges, arena);
    } else {
        selection.ranges[NUMBERS] = before_rounding(wanted.ranges, type, arena);
        kinds |= type_is_real(type) && wanted.has_nan ? ANY_NAN : 0;
    }
    selection_add_kinds(&selection, kinds, arena);
    return selection;
}

/* What becomes a wanted value when it is read untyped, and then cast to `type`. */
static Selection cast_as(Wanted wanted, Type type, Arena *arena) {
    Selection selection = booleans_among(wanted.ranges, arena);
    Kinds kinds = READ_AS_CHARARRAY | READ_AS_BYTEARRAY | ANY_TIMESTAMP;
    if (type == TYPE_BOOLEAN) {
        kinds |= ANY_NUMBER | ANY_NAN | ANY_DATE;
    } else {
        Wanted numbers = before_cast(wanted, TYPE_DOUBLE, type, arena);
        selection = booleans_among(numbers.ranges, arena); /* To Pig, false is not -0.0. */
        selection.ranges[NUMBERS] = numbers.ranges;
        selection.ranges[DATES] =
            whole_numbers(before_cast(wanted, TYPE_LONG, type, arena).ranges, arena);
        kinds |= (numbers.has_nan ? ANY_NAN : 0) | (type == TYPE_INT ? ANY_DATE : 0);
    }
    selection_add_kinds(&selection, kinds, arena);
    return selection;
}

static Ranges instants_of_seconds(Ranges seconds, Arena *arena) {
    Ranges instants = before_rounding(seconds, TYPE_LONG, arena);
    for (size_t i = 0; i < instants.count; i++) {
        instants.at[i].from.number *= SECOND_MS;
        instants.at[i].to.number *= SECOND_MS;
    }
    return instants;
}

/* With a day to spare at each end, for the time zone. */
static Ranges instants_of_years(Ranges years, Arena *arena) {
    enum { FAR = 1000000 };
    Ranges instants = {0};
    years = whole_numbers(years, arena);
    for (size_t i = 0; i < years.count; i++) {
        long double first = fminl(years.at[i].from.number, FAR),
                    last = fmaxl(years.at[i].to.number, -FAR);
        ranges_add(&instants,
                   first < -FAR ? CUT_FIRST
                                : before((day_from_date((Date){(int)first, 1, 1}) - 1) * DAY_MS),
                   last > FAR ? CUT_LAST
                              : before((day_from_date((Date){(int)last + 1, 1, 1}) + 1) * DAY_MS),
                   arena);
    }
    return instants;
}

static Ranges widened(Ranges ranges, long double below, long double above, Arena *arena) {
    Ranges wider = {0};
    for (size_t i = 0; i < ranges.count; i++) {
        Cut from = ranges.at[i].from, to = ranges.at[i].to;
        from.number -= below;
        to.number += above;
        ranges_add(&wider, from, to, arena);
    }
    return wider;
}

static bool calls(const Expr *expr, const char *name) {
    return expr->kind == EXPR_CALL && expr->arg_count == 1 &&
           strcmp(expr->callee->function->name, name) == 0;
}

static bool is_ordered(Type type) {
    return type_is_word(type) || type == TYPE_BIGDECIMAL;
}

static bool is_conversion(const Expr *expr) {
    return expr->kind == EXPR_CAST || calls(expr, "ToDate") ||
           calls(expr, "date_at_fixed_offset") || calls(expr, "ToMilliSeconds");
}

/* The type of a HiveQL CAST that is not one of Pig's, or NULL for any other expression. */
static const HiveType *hive_cast_target(const Expr *expr, Arena *arena) {
    if (expr->kind != EXPR_CALL || strcmp(expr->callee->function->name, "cast") != 0 ||
        expr->arg_count != 3 || expr->args[2]->constant.type != TYPE_CHARARRAY)
        return NULL;
    return hive_type_parse(arena_string(arena, value_text(expr->args[2]->constant)), arena,
                           &(Error){0});
}

/* A table's DECIMAL column is read as text, and then rounded. */
static bool select_rounded(Translator *translator, const Expr *text, Ranges decimals, int scale,
                           FieldTest *test) {
    Arena *arena = translator->arena;
    long double half = 0.501L * powl(10, -scale);
    Stored stored;
    if (!find_stored(translator, text, &stored))
        return false;
    *test = (FieldTest){stored.path, read_as((Wanted){widened(decimals, half, half, arena)},
                                             TYPE_BIGDECIMAL, arena)};
    selection_add_kinds(&test->values, READ_AS_BYTEARRAY | ANY_DATE | ANY_TIMESTAMP, arena);
    return true;
}

/* A TINYINT or SMALLINT keeps the low bits of whatever is out of its range. */
static Wanted before_narrowing(Wanted wanted, HiveKind kind, Arena *arena) {
    long double most = kind == HIVE_TINYINT ? INT8_MAX : INT16_MAX;
    ranges_add(&wanted.ranges, CUT_FIRST, before(-most - 1), arena);
    ranges_add(&wanted.ranges, after(most), CUT_LAST, arena);
    return wanted;
}

/* For an operand that is a number, a datetime or a boolean. */
static bool select_ordered(Translator *translator, const Expr *operand, Wanted wanted,
                           FieldTest *test) {
    Arena *arena = translator->arena;
    Type type = operand->field.type;
    if (!is_ordered(type))
        return refuse(translator,
                      arena_printf(arena, "the server has no order for a %s", type_name(type)));
    if (calls(operand, "ToUnixTime"))
        return select_ordered(translator, operand->args[0],
                              (Wanted){instants_of_seconds(wanted.ranges, arena)}, test);
    if (calls(operand, "GetYear"))
        return select_ordered(translator, operand->args[0],
                              (Wanted){instants_of_years(wanted.ranges, arena)}, test);
    if (operand->kind == EXPR_WALL_CLOCK) /* With a day to spare, for the time zone. */
        return select_ordered(
            translator, operand->args[0],
            (Wanted){widened(wanted.ranges, DAY_MS, DAY_MS + (int64_t)operand->index, arena)},
            test);
    const HiveType *target = hive_cast_target(operand, arena);
    if (target && target->kind == HIVE_DECIMAL && operand->args[0]->field.type == TYPE_CHARARRAY)
        return select_rounded(translator, operand->args[0], wanted.ranges, target->scale, test);
    if (target && type == TYPE_INT && operand->args[0]->field.type == TYPE_INT)
        return select_ordered(translator, operand->args[0],
                              before_narrowing(wanted, target->kind, arena), test);

    bool converts = is_conversion(operand);
    const Expr *source = converts ? operand->args[0] : operand;
    if (converts && source->field.type != TYPE_BYTEARRAY) {
        if (!is_ordered(source->field.type) || type == TYPE_BOOLEAN)
            return refuse_expr(translator, operand);
        return select_ordered(translator, source,
                              before_cast(wanted, source->field.type, type, arena), test);
    }
    Stored stored;
    if (!find_stored(translator, source, &stored))
        return false;
    *test = (FieldTest){stored.path, (converts ? cast_as : read_as)(wanted, type, arena)};
    if (type == TYPE_DATETIME && stored.declared.tuple_name == bson_column_mark)
        selection_add_kinds(&test->values, ANY_TIMESTAMP, arena);
    return true;
}

static bool select_text(Translator *translator, const Expr *operand, Ranges strings,
                        FieldTest *test) {
    if (operand->kind == EXPR_CAST && operand->args[0]->field.type == TYPE_BYTEARRAY)
        operand = operand->args[0];
    Stored stored;
    if (!find_stored(translator, operand, &stored))
        return false;
    *test = (FieldTest){stored.path, stored_text_selection(strings, translator->arena)};
    return true;
}

static bool select_wanted(Translator *translator, const Expr *operand, Wanted wanted,
                          FieldTest *test) {
    if (operand->field.type != TYPE_CHARARRAY)
        return select_ordered(translator, operand, wanted, test);
    return select_text(translator, operand, stored_text_ranges(wanted.ranges, translator->arena),
                       test);
}

/* The places just before and after a constant. */
static bool range_of(Translator *translator, Value constant, Range *range) {
    Cut cut = {0};
    double real = constant.real;
    if (type_is_big(constant.type) &&
        (!number_parse_double(value_text(constant), &real) || isinf(real)))
        real = NAN;
    if (type_is_text(constant.type))
        cut.text = value_text(constant);
    else if (!type_is_nested(constant.type))
        cut.number = is_whole_type(constant.type) ? (long double)constant.integer : real;
    *range = (Range){cut, cut};
    range->to.is_after = true;
    return !isnan(cut.number) || refuse(translator, "the server orders that number in another way");
}

/* Two untyped values are compared as they are, and by their types if those differ. */
static Kinds kinds_beside(Type type, Comparison comparison, bool is_native) {
    Type date = is_native ? TYPE_DATETIME : TYPE_LONG;
    const struct {
        Kinds kinds;
        Type lowest, highest;
    } types[] = {
        {ANY_BOOLEAN, TYPE_BOOLEAN, TYPE_BOOLEAN},
        {ANY_NUMBER | ANY_NAN, TYPE_INT, TYPE_BIGDECIMAL},
        {ANY_DATE, date, date},
        {ANY_TIMESTAMP, TYPE_LONG, TYPE_LONG},
        {READ_AS_CHARARRAY | READ_AS_BYTEARRAY | ANY_REGEX | ANY_MIN_KEY | ANY_MAX_KEY,
         TYPE_CHARARRAY, TYPE_CHARARRAY},
        {ANY_DOCUMENT | ANY_ARRAY, TYPE_MAP, TYPE_BAG},
    };
    Kinds kinds = 0;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if ((comparison & COMPARE_LESS && types[i].lowest < type) ||
            (comparison & COMPARE_GREATER && types[i].highest > type))
            kinds |= types[i].kinds;
    return kinds;
}

bool stored_values_comparing(Translator *translator, const Expr *operand, Comparison comparison,
                             Value constant, FieldTest *test) {
    Arena *arena = translator->arena;
    bool is_untyped = operand->field.type == TYPE_BYTEARRAY;
    Type type = type_is_text(constant.type) ? TYPE_CHARARRAY : constant.type;
    Wanted wanted = {.has_nan = comparison & COMPARE_GREATER}; /* Pig puts NaN last. */
    Range point;
    if (!range_of(translator, constant, &point))
        return false;
    if (comparison != COMPARE_UNEQUAL)
        ranges_add(&wanted.ranges,
                   comparison & COMPARE_LESS    ? CUT_FIRST
                   : comparison & COMPARE_EQUAL ? point.from
                                                : point.to,
                   comparison & COMPARE_GREATER ? CUT_LAST
                   : comparison & COMPARE_EQUAL ? point.to
                                                : point.from,
                   arena);
    else
        wanted.ranges = ranges_complement((Ranges){&point, 1}, arena);
    if (is_untyped)
        operand = expr_cast(arena, operand, field_of_type(type));
    if (!select_wanted(translator, operand, wanted, test))
        return false;
    if (is_untyped)
        selection_add_kinds(&test->values,
                            kinds_beside(type, comparison, translator->mapping->is_native), arena);
    return true;
}

bool stored_values_among(Translator *translator, const Expr *operand, Items constants,
                         bool is_negated, FieldTest *test) {
    Wanted wanted = {.has_nan = is_negated};
    for (size_t i = 0; i < constants.count; i++) {
        Range point;
        if (!range_of(translator, constants.at[i], &point))
            return false;
        ranges_add(&wanted.ranges, point.from, point.to, translator->arena);
    }
    if (is_negated)
        wanted.ranges = ranges_complement(wanted.ranges, translator->arena);
    return select_wanted(translator, operand, wanted, test);
}

bool stored_values_starting(Translator *translator, const Expr *operand, Text prefix,
                            FieldTest *test) {
    if (!prefix.length)
        return refuse(translator, "the text need not start in any one way");
    Range range = stored_text_starting(prefix, translator->arena);
    Ranges strings = {0};
    ranges_add(&strings, range.from, range.to, translator->arena);
    return select_text(translator, operand, strings, test);
}

bool stored_values_null(Translator *translator, const Expr *operand, bool is_negated,
                        FieldTest *test) {
    const Expr *source = operand;
    while (is_conversion(source))
        source = source->args[0];
    Stored stored;
    if (!find_stored(translator, source, &stored))
        return false;
    if (!*stored.path)
        return refuse(translator, "a document is never null");
    if (!is_negated && (source != operand || stored.declared.type != TYPE_BYTEARRAY))
        return refuse(translator, "a value that does not fit its type is null too");
    if (!is_negated && strchr(stored.path, '.'))
        return refuse(translator, "the server would look for the field inside arrays");
    *test = (FieldTest){stored.path};
    selection_add_kinds(&test->values, is_negated ? ANY_BUT_NULL : ANY_NULL, translator->arena);
    return true;
}
