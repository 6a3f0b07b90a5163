/* bind_select.c: the clauses of a SELECT after WHERE.
 * Groups take the shape that they have in Pig: a GROUP with bags, then a filter and a projection
 * whose aggregates read those. The same rules then make a hash aggregate of them. */
#include "data/number.h"
#include "hive/binding.h"
#include "hive/join_tree.h"

/* A query part of the way through: its results are expressions on `node`. */
typedef struct Select {
    const HiveQuery *query;
    HiveScope scope;
    PlanNode *node;
    Terms results;
} Select;

static Arena *arena_of(const Select *select) {
    return select->scope.context->arena;
}

static bool has_groups(const HiveQuery *query) {
    bool has_aggregate = false;
    for (size_t i = 0; i < query->item_count; i++)
        has_aggregate |= hive_ast_has_aggregate(query->items[i].expr);
    return has_aggregate || query->group_keys.count || query->having;
}

/* An explode among the items is a LATERAL VIEW, whose columns are added after all the others. */
static bool explode_item(const HiveContext *context, const HiveQuery *query, BoundFrom *from) {
    const HiveSelectItem *found = NULL;
    for (const HiveSelectItem *item = query->items; item < query->items + query->item_count;
         item++) {
        if (!hive_ast_is_explode(item->expr))
            continue;
        if (found || has_groups(query)) {
            hive_fail(context, item->expr->span, "explode cannot be in a SELECT with %s",
                      found ? "another explode" : "groups");
            return error_hint(context->err, "use LATERAL VIEW, or a subquery");
        }
        found = item;
    }
    return !found || hive_bind_explode(context, from,
                                       &(HiveFrom){HIVE_FROM_LATERAL, found->expr->span,
                                                   .columns = found->aliases, .expr = found->expr});
}

static void index_results(Select *select) {
    for (size_t i = 0; i < select->results.count; i++)
        name_index_add(&select->results.names, select->results.at[i].name, i, arena_of(select));
}

/* Finds what each result is and what it is called, but not yet its value. */
static bool list_results(Select *select, ScopeColumns exploded) {
    const HiveQuery *query = select->query;
    Arena *arena = arena_of(select);
    Terms *results = &select->results;
    for (const HiveSelectItem *item = query->items; item < query->items + query->item_count;
         item++) {
        if (item->expr->kind == HIVE_AST_STAR) {
            if (!scope_expand_star(&select->scope, item->expr, results))
                return false;
        } else if (hive_ast_is_explode(item->expr)) {
            for (size_t i = 0; i < exploded.count; i++)
                ARENA_APPEND(arena, results->at, results->count,
                             (Term){.column = &exploded.at[i],
                                    .name = exploded.at[i].name,
                                    .span = item->expr->span});
        } else if (item->aliases.count > 1) {
            return hive_fail(select->scope.context, item->aliases.at[1].span,
                             "only explode of a map gives two columns");
        } else {
            Term result = term_of(&select->scope, item->expr);
            if (item->aliases.count)
                result.name = item->aliases.at->text;
            else if (!result.name)
                result.name = arena_printf(arena, "_c%zu", results->count);
            ARENA_APPEND(arena, results->at, results->count, result);
        }
    }
    index_results(select);
    return true;
}

/* If `ast` is a whole number, sets `found` to the result at that place. */
static bool find_by_position(const Select *select, const char *clause, const HiveAst *ast,
                             const Term **found) {
    int64_t position;
    *found = NULL;
    if (ast->kind != HIVE_AST_NUMBER || !number_parse_integer(text_of(ast->name.text), &position))
        return true;
    if (position < 1 || (uint64_t)position > select->results.count)
        return hive_fail(select->scope.context, ast->span, "a position in %s must be from 1 to %zu",
                         clause, select->results.count);
    *found = &select->results.at[position - 1];
    return true;
}

/* A key may also be a result, by its position or by a name that no column has. */
static bool bind_group_keys(Select *select, Terms *keys, HiveExprs *values) {
    HiveScope *scope = &select->scope;
    HiveAsts asts = select->query->group_keys;
    scope->clause = "GROUP BY";
    for (size_t i = 0; i < asts.count; i++) {
        Term key = term_of(scope, asts.at[i]);
        const Term *result;
        if (!find_by_position(select, "GROUP BY", key.ast, &result) ||
            (key.ast->kind == HIVE_AST_NAME && !key.column &&
             !terms_find_name(scope, select->results, key.ast->name, &result)))
            return false;
        key = result ? *result : key;
        if (!(key.value = hive_bind_term(scope, key)).expr)
            return false;
        ARENA_APPEND(arena_of(select), keys->at, keys->count, key);
        ARENA_APPEND(arena_of(select), values->at, values->count, key.value);
    }
    return true;
}

static void add_group_input(PlanNode *group, PlanNode *input, ExprList keys, Arena *arena) {
    ExprList exprs = expr_list_copy(keys, arena),
             row = plan_columns(input, 0, input->schema->count, group->span, arena);
    expr_list_add(&exprs, expr_tuple(arena, group->span, row), arena);
    ARENA_APPEND(arena, group->inputs, group->input_count, (PlanInput){input, exprs});
    Field bag = {"rows", TYPE_BAG, input->schema};
    group->schema = schema_concat(group->schema, schema_of(&bag, 1, arena), arena);
}

static bool bind_groups(Select *select) {
    Arena *arena = arena_of(select);
    HiveScope *scope = &select->scope;
    Terms terms = {0};
    HiveExprs values = {0};
    ExprList keys = {0};
    if (!bind_group_keys(select, &terms, &values) ||
        !hive_grouping_keys(scope->context, values, &keys))
        return false;
    Span span = terms.count ? select->query->group_keys.at[0]->span : select->query->span;
    if (!terms.count)
        expr_list_add(&keys, expr_constant(arena, span, value_boolean(true)), arena);
    PlanNode *group =
        plan_node_new(PLAN_GROUP, &(PlanNode){.span = span, .keyword = "GROUP"}, 0, arena);
    group->key_count = keys.count;
    group->schema = schema_of(&expr_group_key(arena, keys)->field, 1, arena);
    add_group_input(group, select->node, keys, arena);
    if (!terms.count) /* The one group is there even if it has no rows. */
        add_group_input(group, hive_one_row(span, arena), keys, arena);

    ExprList columns = plan_columns(group, 0, 2, span, arena);
    for (size_t i = 0; i < terms.count; i++)
        terms.at[i].value.expr =
            keys.count > 1 ? expr_field(arena, columns.at[0], i) : columns.at[0];
    scope_set_keys(scope, "GROUP BY", terms);
    scope->group_rows = columns.at[1];
    for (size_t i = 0; i < select->node->schema->count; i++)
        expr_list_add(&scope->row_fields,
                      expr_field(arena, expr_bag_element(arena, scope->group_rows), i), arena);
    select->node = group;
    return true;
}

static bool bind_results(Select *select) {
    select->scope.clause = "SELECT";
    for (size_t i = 0; i < select->results.count; i++) {
        Term *result = &select->results.at[i];
        if (!(result->value = hive_bind_term(&select->scope, *result)).expr)
            return false;
    }
    select->scope.aliases = select->results;
    return true;
}

static bool bind_having(Select *select) {
    select->scope.clause = "HAVING";
    const Expr *condition = hive_bind_condition(&select->scope, select->query->having);
    if (condition)
        select->node =
            plan_filter(&(PlanNode){.span = select->query->having->span, .keyword = "HAVING"},
                        select->node, condition, arena_of(select));
    return condition;
}

/* The columns of a projection. */
typedef struct Projected {
    ExprList exprs;
    Map by_hash; /* Of Positions. */
} Projected;

static Positions *alike_in(Projected *self, const Expr *expr, Arena *arena) {
    uint64_t hash = expr_hash(expr);
    Text key = {(const char *)&hash, sizeof hash};
    Positions *alike = map_get(&self->by_hash, key);
    if (!alike)
        map_put(&self->by_hash, key, alike = ARENA_NEW(arena, Positions), arena);
    return alike;
}

static size_t add_projected(Projected *self, const Expr *expr, Arena *arena) {
    Positions *alike = alike_in(self, expr, arena);
    ARENA_APPEND(arena, alike->at, alike->count, self->exprs.count);
    expr_list_add(&self->exprs, expr, arena);
    return self->exprs.count - 1;
}

static size_t find_or_add_projected(Projected *self, const Expr *expr, Arena *arena) {
    const Positions *alike = alike_in(self, expr, arena);
    for (size_t i = 0; i < alike->count; i++)
        if (expr_equal(self->exprs.at[alike->at[i]], expr))
            return alike->at[i];
    return add_projected(self, expr, arena);
}

/* Computes the results and then `more`, which all become columns. */
static void project(Select *select, ExprList *more) {
    Arena *arena = arena_of(select);
    Span span = select->query->span;
    Terms results = select->results;
    Projected projected = {0};
    size_t *places = ARENA_ARRAY(arena, size_t, more->count);
    for (size_t i = 0; i < results.count; i++)
        add_projected(&projected, results.at[i].value.expr, arena);
    for (size_t i = 0; i < more->count; i++)
        places[i] = find_or_add_projected(&projected, more->at[i], arena);
    ExprList exprs = projected.exprs;
    select->node =
        plan_node_on(PLAN_PROJECT, &(PlanNode){.span = span}, select->node, exprs, arena);
    Schema *named = schema_of(select->node->schema->fields, exprs.count, arena);
    for (size_t i = 0; i < results.count; i++)
        named->fields[i].name = results.at[i].name;
    select->node->schema = named;
    ExprList columns = plan_columns(select->node, 0, exprs.count, span, arena);
    for (size_t i = 0; i < results.count; i++)
        results.at[i].value.expr = columns.at[i];
    for (size_t i = 0; i < more->count; i++)
        more->at[i] = columns.at[places[i]];
}

static bool bind_distinct(Select *select) {
    Arena *arena = arena_of(select);
    project(select, &(ExprList){0});
    HiveExprs values = {0};
    ExprList keys = {0};
    for (size_t i = 0; i < select->results.count; i++)
        ARENA_APPEND(arena, values.at, values.count, select->results.at[i].value);
    if (!hive_grouping_keys(select->scope.context, values, &keys))
        return false;
    select->node =
        plan_sort_groups(plan_distinct(select->node, select->node, keys, arena), keys.count, arena);
    scope_set_keys(&select->scope, "the SELECT DISTINCT", select->results);
    select->scope.group_rows = NULL;
    return true;
}

static bool bind_order_keys(Select *select, ExprList *keys, KeyOrder **orders) {
    Arena *arena = arena_of(select);
    HiveScope *scope = &select->scope;
    scope->clause = "ORDER BY unless it is in the SELECT too";
    scope->has_aliases_first = true;
    for (size_t i = 0, count = 0; i < select->query->order_key_count; i++) {
        const HiveOrderKey *key = &select->query->order_keys[i];
        const Term *result;
        if (!find_by_position(select, "ORDER BY", key->expr, &result))
            return false;
        HiveExpr value = result ? result->value : hive_bind_expression(scope, key->expr);
        if (!value.expr)
            return false;
        if (!hive_type_is_ordered(value.type))
            return hive_fail(scope->context, key->expr->span, "ORDER BY on %s is not supported",
                             hive_type_text(value.type, arena));
        if (key->has_nulls_first == key->is_descending) /* A null is otherwise the least value. */
            expr_list_add(keys, expr_logic(arena, EXPR_IS_NULL, value.expr), arena);
        expr_list_add(keys, value.expr, arena);
        while (count < keys->count)
            ARENA_APPEND(arena, *orders, count,
                         key->is_descending ? KEY_DESCENDING : KEY_ASCENDING);
    }
    return true;
}

static bool finish(Select *select, HiveRelation *out) {
    Arena *arena = arena_of(select);
    const HiveQuery *query = select->query;
    ExprList keys = {0};
    KeyOrder *orders = NULL;
    if (!bind_order_keys(select, &keys, &orders))
        return false;
    project(select, &keys);
    if (keys.count) {
        select->node = plan_node_on(
            PLAN_SORT, &(PlanNode){.span = query->order_keys->expr->span, .keyword = "ORDER"},
            select->node, keys, arena);
        select->node->orders = orders;
    }
    if (query->limit >= 0) {
        const Expr *count = expr_constant(arena, query->limit_span, value_long(query->limit));
        select->node = plan_node_on(PLAN_LIMIT, &(PlanNode){.span = query->limit_span},
                                    select->node, expr_list_of(count, arena), arena);
    }
    if (select->node->schema->count > select->results.count)
        project(select, &(ExprList){0});
    *out = (HiveRelation){select->node};
    for (size_t i = 0; i < select->results.count; i++) {
        const Term *result = &select->results.at[i];
        ARENA_APPEND(arena, out->columns.at, out->columns.count,
                     (HiveColumn){result->name, result->value.type, .span = result->span});
    }
    return schema_check_size(out->node->schema, query->span, select->scope.context->err);
}

bool hive_bind_select(HiveBinder *binder, const NamedQueries *named, const HiveQuery *query,
                      HiveRelation *out) {
    const HiveContext *context = &binder->context;
    BoundFrom from;
    if (!hive_bind_from(binder, named, query->from, query->span, &from) ||
        (query->where && !hive_bind_where(context, &from, query->where)))
        return false;
    size_t width = from.columns.count;
    if (!explode_item(context, query, &from))
        return false;
    Select select = {query, hive_scope(context, NULL, (ScopeColumns){from.columns.at, width}),
                     join_tree_plan(from.tree, context->arena)};
    ScopeColumns exploded = {from.columns.count > width ? from.columns.at + width : NULL,
                             from.columns.count - width};
    return list_results(&select, exploded) && (!has_groups(query) || bind_groups(&select)) &&
           bind_results(&select) && (!query->having || bind_having(&select)) &&
           (!query->is_distinct || bind_distinct(&select)) && finish(&select, out);
}

bool hive_bind_order_and_limit(const HiveContext *context, const HiveQuery *query,
                               HiveRelation *relation) {
    if (!query->order_key_count && query->limit < 0)
        return true;
    ScopeColumns columns = scope_columns_of(relation, NULL, 0, query->span, context->arena);
    Select select = {query, hive_scope(context, NULL, columns), relation->node};
    if (!scope_expand_star(&select.scope, &(HiveAst){HIVE_AST_STAR, query->span}, &select.results))
        return false;
    index_results(&select);
    return bind_results(&select) && finish(&select, relation);
}
