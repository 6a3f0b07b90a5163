/* How two types meet: in an operator, in a UNION, and under AS. */
#include "data/cast.h"
#include "planner/bind.h"

static bool is_untyped(const Field *field) {
    return field->type == TYPE_NULL || field->type == TYPE_BYTEARRAY;
}

/* NULL if the two have nothing in common. An empty constant takes the other's schema. */
static const Schema *common_schema(const Schema *a, const Schema *b, Arena *arena) {
    if (!a || !b || a->count == 0 || b->count == 0)
        return a && a->count ? a : b;
    if (a->count != b->count)
        return NULL;
    Schema *common = schema_new(a->count, arena);
    for (size_t i = 0; i < a->count; i++)
        if (!common_type(&a->fields[i], &b->fields[i], &common->fields[i], arena))
            return NULL;
    return common;
}

bool common_type(const Field *a, const Field *b, Field *common, Arena *arena) {
    Field result = *a;
    if (is_untyped(a) && b->type != TYPE_NULL)
        result = *b;
    else if (type_is_number(a->type) && type_is_number(b->type))
        result.type = a->type > b->type ? a->type : b->type;
    else if (a->type == b->type)
        result.inner = common_schema(a->inner, b->inner, arena);
    else if (!is_untyped(b))
        return false;
    *common = field_named(result, a->name ? a->name : b->name);
    return true;
}

/* Whatever AS leaves out stays as it was. */
static Field declared_field(const Field *given, const Field *as, Arena *arena) {
    Field field = as->type == TYPE_BYTEARRAY ? *given : *as;
    field.name = as->name ? as->name : given->name;
    if (as->type != given->type || !given->inner)
        return field;
    if (!as->inner) {
        field.inner = given->inner;
    } else if (as->inner->count == given->inner->count) {
        Schema *inner = schema_new(as->inner->count, arena);
        for (size_t i = 0; i < inner->count; i++)
            inner->fields[i] =
                declared_field(&given->inner->fields[i], &as->inner->fields[i], arena);
        field.inner = inner;
    }
    return field;
}

const Expr *apply_as(Binder *binder, const Expr *expr, const Field *as, Span span) {
    Arena *arena = binder->arena;
    Field field = declared_field(&expr->field, as, arena);
    if (!cast_is_allowed(&expr->field, &field))
        return bind_fail(binder, span, "%s cannot be cast to %s",
                         field_type_text(&expr->field, arena), field_type_text(&field, arena));
    if (!expr->field.name) /* So that a warning from the cast can name the field. */
        expr = expr_with_field(arena, expr, field_named(expr->field, field.name));
    return expr_with_field(arena, expr_cast(arena, expr, field), field);
}
