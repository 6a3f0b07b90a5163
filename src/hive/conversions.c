/* Literals, CAST, and how two types meet. A conversion that one of the engine's own kinds of
 * expression does is left to that, since those are quicker and a loader can see through them. */
#include "data/calendar.h"
#include "data/fixed.h"
#include "data/hive_value.h"
#include "hive/site.h"

#include <float.h>

static Site site_at(const HiveContext *context, Span span) {
    return (Site){context, context->arena, span};
}

static bool is_exact(const HiveType *type) {
    return hive_type_is_integer(type) || type->kind == HIVE_DECIMAL;
}

static bool is_real(const HiveType *type) {
    return type->kind == HIVE_FLOAT || type->kind == HIVE_DOUBLE;
}

const HiveType *hive_decimal_type(int whole_digits, int scale, Arena *arena) {
    int precision = min_of(max_of(whole_digits + scale, 1), HIVE_PRECISION_MAX);
    return hive_type_new((HiveType){HIVE_DECIMAL, precision, min_of(scale, precision)}, arena);
}

const HiveType *hive_as_decimal(const HiveType *type, Arena *arena) {
    static const int digits[] = {
        [HIVE_TINYINT] = 3, [HIVE_SMALLINT] = 5, [HIVE_INT] = 10, [HIVE_BIGINT] = 19};
    return type->kind == HIVE_DECIMAL ? type : hive_decimal_type(digits[type->kind], 0, arena);
}

/* With no more places or digits than it needs. */
static HiveExpr decimal_literal(const Site *site, Text text) {
    Fixed number;
    if (!fixed_parse(text, HIVE_PRECISION_MAX, &number))
        return (HiveExpr){0};
    for (; number.scale && number.digits % 10 == 0; number.scale--)
        number.digits /= 10;
    int count = 0;
    for (__int128_t rest = number.digits; rest; rest /= 10)
        count++;
    const HiveType *type =
        hive_decimal_type(max_of(count - number.scale, 0), number.scale, site->arena);
    return site_constant(site, fixed_value(number, type->precision, type->scale, site->arena),
                         type);
}

static HiveExpr literal(const Site *site, Text text, HiveKind kind) {
    if (kind == HIVE_DECIMAL)
        return decimal_literal(site, text);
    const HiveType *type = hive_type_of(kind);
    Value value = hive_value_parse(text, type, &(Cast){site->arena});
    bool fits = !value_is_null(value) && (is_real(type) || !memchr(text.bytes, '.', text.length));
    return fits ? site_constant(site, value, type) : (HiveExpr){0};
}

HiveExpr hive_number(const HiveContext *context, const char *text, Span span) {
    static const char *const suffixes[] = {
        [HIVE_TINYINT] = "y",  [HIVE_SMALLINT] = "s", [HIVE_BIGINT] = "l",
        [HIVE_DECIMAL] = "bd", [HIVE_FLOAT] = "f",    [HIVE_DOUBLE] = "d"};
    Site site = site_at(context, span);
    Text digits = {text, strspn(text, "+-.0123456789eE")};
    for (HiveKind kind = HIVE_TINYINT; kind <= HIVE_DOUBLE; kind++) {
        bool is_asked = *text_end(digits)
                            ? suffixes[kind] && strcasecmp(text_end(digits), suffixes[kind]) == 0
                            : kind == HIVE_DOUBLE || (kind >= HIVE_INT && kind <= HIVE_DECIMAL &&
                                                      !strpbrk(text, "eE"));
        HiveExpr number = is_asked ? literal(&site, digits, kind) : (HiveExpr){0};
        if (number.expr)
            return number;
    }
    return site_fail(&site, "%s does not fit its type", text);
}

/* Whether Pig's cast does the same. */
static bool is_as_in_pig(const HiveType *from, const HiveType *to) {
    bool is_word = from->kind == HIVE_BOOLEAN || hive_type_is_integer(from) || is_real(from);
    if (is_real(to))
        return is_word || from->kind == HIVE_DECIMAL || hive_type_is_string(from);
    return is_word &&
           (to->kind == HIVE_BOOLEAN || to->kind == HIVE_INT || to->kind == HIVE_BIGINT ||
            (to->kind == HIVE_STRING && from->kind != HIVE_BOOLEAN));
}

HiveExpr site_convert(const Site *site, HiveExpr value, const HiveType *to) {
    const HiveType *from = value.type;
    if (from->kind == HIVE_VOID)
        return site_constant(site, value_null(), to);
    bool is_held_alike =
        hive_type_equal(from, to) ||
        (hive_type_is_integer(from) && from->kind < to->kind && to->kind <= HIVE_INT) ||
        (hive_type_is_string(from) && to->kind == HIVE_STRING);
    if (is_held_alike)
        return (HiveExpr){value.expr, to};
    if (is_as_in_pig(from, to))
        return site_node(site, (Expr){EXPR_CAST}, to, HIVE_EXPRS(value));
    if (from->kind == HIVE_TIMESTAMP && to->kind == HIVE_DATE)
        return site_node(site, (Expr){EXPR_WALL_CLOCK, .index = DAY_MS}, to, HIVE_EXPRS(value));
    return site_apply(site, "cast", to,
                      HIVE_EXPRS(value, site_type(site, from), site_type(site, to)));
}

HiveExpr site_convert_to(const Site *site, HiveExpr value, HiveKind to) {
    return site_convert(site, value, hive_type_of(to));
}

HiveExpr hive_cast(const HiveContext *context, HiveExpr value, const HiveType *to, Span span) {
    Site site = site_at(context, span);
    if (!hive_cast_is_allowed(value.type, to))
        return site_fail(&site, "%s cannot be cast to %s", hive_type_text(value.type, site.arena),
                         hive_type_text(to, site.arena));
    return site_convert(&site, value, to);
}

HiveExpr hive_printed(const HiveContext *context, HiveExpr value, Span span) {
    Site site = site_at(context, span);
    HiveKind kind = hive_type_holds(value.type, HIVE_BINARY) ? HIVE_BINARY : HIVE_STRING;
    return site_apply(&site, "printed", hive_type_of(kind),
                      HIVE_EXPRS(value, site_type(&site, value.type)));
}

/* Places give way to whole digits. */
static const HiveType *common_decimal(const HiveType *a, const HiveType *b, Arena *arena) {
    a = hive_as_decimal(a, arena);
    b = hive_as_decimal(b, arena);
    int whole = max_of(a->precision - a->scale, b->precision - b->scale);
    int scale = max_of(a->scale, b->scale), room = HIVE_PRECISION_MAX - whole;
    return hive_decimal_type(whole, min_of(scale, room), arena);
}

static const HiveType *common_members(const HiveType *a, const HiveType *b, Arena *arena) {
    HiveType common = *a;
    if (a->kind != b->kind || a->fields.count != b->fields.count ||
        (a->key && !(common.key = hive_common_type(a->key, b->key, arena))) ||
        (a->element && !(common.element = hive_common_type(a->element, b->element, arena))))
        return NULL;
    common.fields.at = ARENA_ARRAY(arena, HiveColumn, a->fields.count);
    for (size_t i = 0; i < a->fields.count; i++) {
        HiveColumn *field = &common.fields.at[i];
        *field = a->fields.at[i];
        if (!(field->type = hive_common_type(field->type, b->fields.at[i].type, arena)))
            return NULL;
    }
    return hive_type_new(common, arena);
}

const HiveType *hive_common_type(const HiveType *a, const HiveType *b, Arena *arena) {
    const HiveType *lower = a->kind <= b->kind ? a : b, *higher = a->kind <= b->kind ? b : a;
    if (hive_type_equal(a, b))
        return a;
    if (lower->kind == HIVE_VOID || (hive_type_is_time(a) && hive_type_is_time(b)))
        return higher;
    if (hive_type_is_nested(higher))
        return common_members(a, b, arena);
    if (hive_type_is_number(a) && hive_type_is_number(b))
        return higher->kind == HIVE_DECIMAL ? common_decimal(a, b, arena) : higher;
    if (a->kind == b->kind)
        return a->length > b->length ? a : b;
    bool is_text = hive_type_is_string(higher)
                       ? lower->kind != HIVE_BOOLEAN
                       : hive_type_is_string(lower) && hive_type_is_time(higher);
    return is_text ? hive_type_of(HIVE_STRING) : NULL;
}

bool hive_type_is_ordered(const HiveType *type) {
    return !hive_type_holds(type, HIVE_ARRAY) && !hive_type_holds(type, HIVE_MAP);
}

const HiveType *hive_comparison_type(const HiveType *a, const HiveType *b, Arena *arena) {
    const HiveType *lower = a->kind <= b->kind ? a : b, *higher = a->kind <= b->kind ? b : a;
    if (!hive_type_is_ordered(a) || !hive_type_is_ordered(b))
        return NULL;
    if (hive_type_is_string(lower) && !hive_type_is_nested(higher))
        return hive_type_is_string(higher) ? hive_type_of(HIVE_STRING) : higher;
    bool is_mixed = lower->kind == HIVE_BOOLEAN
                        ? hive_type_is_number(higher) || hive_type_is_string(higher)
                        : hive_type_is_number(lower) &&
                              (hive_type_is_string(higher) || higher->kind == HIVE_TIMESTAMP);
    return is_mixed ? hive_type_of(HIVE_DOUBLE) : hive_common_type(a, b, arena);
}

const HiveType *site_unify(const Site *site, HiveExprs values, size_t step, TypeMeeting meet) {
    const HiveType *common = hive_type_of(HIVE_VOID);
    for (size_t i = 0; i < values.count; i += step) {
        const HiveType *before = common;
        if (!(common = meet(common, values.at[i].type, site->arena))) {
            site_fail(site, "\"%s\" cannot take both %s and %s", site->name,
                      hive_type_text(before, site->arena),
                      hive_type_text(values.at[i].type, site->arena));
            if (before->kind == HIVE_VOID)
                site_refuse(site);
            return NULL;
        }
    }
    for (size_t i = 0; i < values.count; i += step)
        values.at[i] = site_convert(site, values.at[i], common);
    return common;
}

/* A number that is written as a string is read in the type of what it is compared with, if that
 * is an integer or a FLOAT. As a DOUBLE, a long key would lose digits and 1.1 would miss 1.1F. */
static void read_as_number(const Site *site, HiveExpr *constant, const HiveType *other) {
    if (!is_constant(*constant) || constant->expr->constant.type != TYPE_CHARARRAY ||
        !(hive_type_is_integer(other) || other->kind == HIVE_FLOAT))
        return;
    HiveExpr number = literal(site, value_text(constant->expr->constant), other->kind);
    *constant = number.expr ? number : *constant;
}

/* Blanks at the end do not count against a CHAR, which is held without its own. */
static void read_as_char(const Site *site, HiveExpr *constant, const HiveType *other) {
    if (other->kind != HIVE_CHAR || !is_constant(*constant) ||
        constant->expr->constant.type != TYPE_CHARARRAY)
        return;
    Text text = value_text(constant->expr->constant);
    while (text_ends_with(text, " "))
        text.length--;
    *constant = site_string(site, text);
}

/* Doubles tell apart all numbers of up to 15 digits. The engine's decimals need no common scale. */
static HiveExpr exactly_comparable(const Site *site, HiveExpr value, const HiveType *other) {
    const HiveType *own = hive_as_decimal(value.type, site->arena);
    if (max_of(own->precision, hive_as_decimal(other, site->arena)->precision) <= DBL_DIG)
        return site_convert_to(site, value, HIVE_DOUBLE);
    return own == value.type ? value : site_node(site, (Expr){EXPR_CAST}, own, HIVE_EXPRS(value));
}

bool site_make_comparable(const Site *site, HiveExpr *a, HiveExpr *b) {
    read_as_number(site, a, b->type);
    read_as_number(site, b, a->type);
    read_as_char(site, a, b->type);
    read_as_char(site, b, a->type);
    const HiveType *first = a->type, *common = hive_comparison_type(first, b->type, site->arena);
    if (!common)
        return error_set(site->context->err, ERROR_SCRIPT, site->span, "cannot compare %s and %s",
                         hive_type_text(first, site->arena), hive_type_text(b->type, site->arena));
    bool is_decimal = common->kind == HIVE_DECIMAL && is_exact(first) && is_exact(b->type);
    *a = is_decimal ? exactly_comparable(site, *a, b->type) : site_convert(site, *a, common);
    *b = is_decimal ? exactly_comparable(site, *b, first) : site_convert(site, *b, common);
    return true;
}

HiveExpr hive_with_one_zero(const HiveContext *context, HiveExpr value) {
    if (!is_real(value.type))
        return value;
    Site site = site_at(context, value.expr->span);
    return site_node(&site, (Expr){EXPR_ARITHMETIC, .op = '+'}, value.type,
                     HIVE_EXPRS(value, site_convert(&site, site_int(&site, 0), value.type)));
}

bool hive_make_comparable(const HiveContext *context, HiveExpr *left, HiveExpr *right, Span span) {
    Site site = site_at(context, span);
    if (!site_make_comparable(&site, left, right))
        return false;
    *left = hive_with_one_zero(context, *left);
    *right = hive_with_one_zero(context, *right);
    return true;
}
