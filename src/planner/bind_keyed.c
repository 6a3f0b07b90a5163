/* The operators that bring rows together by key: GROUP, JOIN, and CROSS, which has none. */
#include "planner/bind.h"

static bool bind_key_list(Scope *scope, AstItems items, ExprList *keys) {
    for (size_t i = 0; i < items.count; i++)
        if (!bind_items(scope, items.at[i].expr, keys))
            return false;
    if (exprs_have_spread(keys->at, keys->count))
        *keys = expr_list_of(expr_tuple(scope->binder->arena, keys->at[0]->span, *keys),
                             scope->binder->arena);
    return true;
}

/* Each input's keys, widened so that the same key has one type in all. */
static ExprList *bind_keys(Binder *binder, const AstRelation *ast, const Relation *inputs) {
    Arena *arena = binder->arena;
    ExprList *keys = ARENA_ARRAY(arena, ExprList, ast->input_count);
    for (size_t i = 0; i < ast->input_count; i++) {
        Scope scope = scope_of_relation(binder, &inputs[i], ast->span);
        if (!bind_key_list(&scope, ast->inputs[i].keys, &keys[i]))
            return NULL;
        if (ast->kind == AST_GROUP && keys[i].count == 0)
            expr_list_add(&keys[i],
                          expr_constant(arena, ast->span, value_chararray(text_of("all"))), arena);
        if (keys[i].count != keys[0].count)
            return bind_fail(binder, ast->span, "\"%s\" has %zu keys, but \"%s\" has %zu",
                             inputs[0].alias, keys[0].count, inputs[i].alias, keys[i].count);
    }
    for (size_t k = 0; k < keys[0].count; k++) {
        Field common = keys[0].at[k]->field;
        for (size_t i = 1; i < ast->input_count; i++)
            if (!common_type(&common, &keys[i].at[k]->field, &common, arena))
                return bind_fail(
                    binder, keys[i].at[k]->span, "this key is %s, which cannot match %s",
                    field_type_text(&keys[i].at[k]->field, arena), field_type_text(&common, arena));
        for (size_t i = 0; i < ast->input_count; i++)
            keys[i].at[k] = expr_cast(arena, keys[i].at[k], common);
    }
    return keys;
}

Relation *relation_group(Binder *binder, const Relation *inputs, ExprList *keys, size_t count,
                         const PlanNode *like) {
    Arena *arena = binder->arena;
    PlanNode *node = plan_node_new(PLAN_GROUP, like, count, arena);
    Schema *schema = schema_new(1 + count, arena);
    node->key_count = keys->count;
    schema->fields[0] = field_named(expr_group_key(arena, *keys)->field, "group");
    for (size_t i = 0; i < count; i++) {
        Scope scope = scope_of_relation(binder, &inputs[i], like->span);
        expr_list_add(&keys[i], scope_row(&scope, like->span), arena);
        node->inputs[i] = (PlanInput){inputs[i].node, keys[i]};
        schema->fields[1 + i] = (Field){inputs[i].alias, TYPE_BAG, inputs[i].schema};
    }
    node->schema = schema;
    return schema_check_names(schema, like->span, binder->err) ? relation_of(binder, node, schema)
                                                               : NULL;
}

Relation *bind_group(Binder *binder, const AstRelation *ast, const Relation *inputs,
                     const PlanNode *like) {
    Arena *arena = binder->arena;
    ExprList *keys = bind_keys(binder, ast, inputs);
    Relation *relation = keys ? relation_group(binder, inputs, keys, ast->input_count, like) : NULL;
    for (size_t i = 0; relation && i < ast->input_count; i++) {
        if (!ast->inputs[i].is_inner)
            continue;
        ExprList bag = plan_columns(relation->node, 1 + i, 1, ast->span, arena);
        const Expr *is_empty = bind_builtin(binder, "IsEmpty", bag, ast->span);
        relation->node =
            plan_filter(like, relation->node, expr_logic(arena, EXPR_NOT, is_empty), arena);
    }
    return relation;
}

/* Several inputs are joined one at a time, each on the first input's keys. */
Relation *bind_join(Binder *binder, const AstRelation *ast, const Relation *inputs,
                    const PlanNode *like) {
    Arena *arena = binder->arena;
    ExprList *keys = bind_keys(binder, ast, inputs), fields = {0};
    if (!keys)
        return NULL;
    PlanNode *joined = inputs[0].node;
    add_relation_items(binder, &inputs[0], 0, inputs[0].alias, ast->span, &fields);
    for (size_t i = 1; i < ast->input_count; i++) {
        PlanNode *node =
            plan_join(like, (PlanInput){joined, keys[0], ast->inputs[0].is_kept},
                      (PlanInput){inputs[i].node, keys[i], ast->inputs[i].is_kept}, arena);
        for (size_t side = 0; side < 2; side++)
            if (node->inputs[side].is_kept && !inputs[1 - side].schema)
                return bind_fail(binder, ast->span,
                                 "an outer join pads \"%s\" with nulls, so it needs a schema",
                                 inputs[1 - side].alias);
        add_relation_items(binder, &inputs[i], joined->schema->count, inputs[i].alias, ast->span,
                           &fields);
        if (!schema_check_count(fields.count, ast->span, binder->err))
            return NULL;
        joined = node;
    }
    Relation *relation = relation_project(binder, like, joined, fields);
    return schema_check_names(relation->schema, ast->span, binder->err) ? relation : NULL;
}
