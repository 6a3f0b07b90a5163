#include "expr/expr.h"

#include "data/compare.h"
#include "expr/function.h"

/* Stricter than Pig's equality, to which 1.0BD is 1.00BD, a datetime is only its instant, and an
 * ObjectId is its text. */
static bool same_constant(Value a, Value b) {
    if (a.tag_ != b.tag_ || a.length != b.length || a.is_encoded)
        return false;
    if (type_is_word(a.type))
        return a.integer == b.integer;
    if (!type_is_nested(a.type))
        return text_equal(value_text(a), value_text(b));
    for (size_t i = 0; i < a.length; i++)
        if (!same_constant(a.items_[i], b.items_[i]))
            return false;
    return true;
}

/* Of two schemas with the same types. */
static bool same_names(const Schema *a, const Schema *b) {
    for (size_t i = 0; a != b && i < a->count; i++) {
        const Field *x = &a->fields[i], *y = &b->fields[i];
        if ((x->name && y->name ? strcmp(x->name, y->name) != 0 : x->name != y->name) ||
            !same_names(x->inner, y->inner))
            return false;
    }
    return true;
}

bool expr_equal(const Expr *a, const Expr *b) {
    if (a == b)
        return true;
    if (!a || !b || a->kind != b->kind || a->size != b->size || a->arg_count != b->arg_count ||
        a->op != b->op || a->index != b->index || a->orders != b->orders || a->is_volatile ||
        !callee_equal(a->callee, b->callee) || !field_same_type(&a->field, &b->field) ||
        !same_constant(a->constant, b->constant) || !expr_equal(a->body, b->body))
        return false;
    if (a->kind == EXPR_CAST && !same_names(a->field.inner, b->field.inner))
        return false;
    for (size_t i = 0; i < a->arg_count; i++)
        if (!expr_equal(a->args[i], b->args[i]))
            return false;
    return true;
}

uint64_t expr_hash(const Expr *expr) {
    uint64_t hash = hash_pair(expr->kind + ((uint64_t)expr->op << 8), expr->index);
    hash = hash_pair(hash, expr->callee ? (uintptr_t)expr->callee->overload : expr->field.type);
    hash = value_hash(expr->constant, hash);
    for (size_t i = 0; i < expr->arg_count; i++)
        hash = hash_pair(hash, expr_hash(expr->args[i]));
    return hash;
}
