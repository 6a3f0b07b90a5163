/* bind_from.c: FROM and WHERE, which become a JoinTree and the names of its columns. */
#include "base/suggest.h"
#include "hive/binding.h"
#include "hive/join_tree.h"
#include "stdlib/library.h"

/* A join never matches a null, but it does match the bytes of a null's key. */
static const Expr *as_key_bytes(const Expr *key, Arena *arena) {
    static const KeyOrder order = KEY_GROUPED;
    return expr_sort_key(arena, expr_list_of(key, arena), &order);
}

static bool add_equality(const HiveContext *context, const char *name, HiveExpr sides[2], Span span,
                         Conditions *out) {
    Arena *arena = context->arena;
    HiveExpr args[] = {sides[0], sides[1]};
    Condition condition = {hive_call(context, name, (HiveExprs){args, 2}, span).expr};
    if (!condition.test)
        return false;
    bool can_be_key = sides[0].expr->reads_input && sides[1].expr->reads_input &&
                      !condition.test->is_volatile && !hive_type_is_nested(sides[0].type);
    if (can_be_key && !hive_make_comparable(context, &sides[0], &sides[1], span))
        return false;
    for (size_t i = 0; can_be_key && i < 2; i++)
        condition.sides[i] =
            strcmp(name, "<=>") == 0 ? as_key_bytes(sides[i].expr, arena) : sides[i].expr;
    ARENA_APPEND(arena, out->at, out->count, condition);
    return true;
}

/* Appends the parts of `ast` that must all be true. */
static bool add_conditions(const HiveScope *scope, const HiveAst *ast, Conditions *out) {
    if (hive_ast_is_call(ast, "and")) {
        for (size_t i = 0; i < ast->args.count; i++)
            if (!add_conditions(scope, ast->args.at[i], out))
                return false;
        return true;
    }
    if ((hive_ast_is_call(ast, "=") || hive_ast_is_call(ast, "<=>")) && ast->args.count == 2) {
        HiveExpr sides[2];
        return (sides[0] = hive_bind_expression(scope, ast->args.at[0])).expr &&
               (sides[1] = hive_bind_expression(scope, ast->args.at[1])).expr &&
               add_equality(scope->context, ast->name.text, sides, ast->span, out);
    }
    const Expr *test = hive_bind_condition(scope, ast);
    if (test)
        ARENA_APPEND(scope->context->arena, out->at, out->count, (Condition){test});
    return test;
}

bool hive_bind_where(const HiveContext *context, BoundFrom *from, const HiveAst *condition) {
    Conditions parts = {0};
    HiveScope scope = hive_scope(context, "WHERE", from->columns);
    if (!add_conditions(&scope, condition, &parts))
        return false;
    for (size_t i = 0; i < parts.count; i++)
        join_tree_filter(from->tree, parts.at[i], context->arena);
    return true;
}

/* Fails if the two have a table's name in common. */
static bool add_columns(const HiveContext *context, ScopeColumns *columns, ScopeColumns more,
                        Span span) {
    size_t known = columns->count;
    for (size_t i = 0; i < more.count; i++) {
        const char *table = more.at[i].table;
        bool is_new = table && (i == 0 || table != more.at[i - 1].table);
        for (size_t j = 0; is_new && j < known; j++) {
            if (columns->at[j].table && strcmp(columns->at[j].table, table) == 0) {
                hive_fail(context, span, "two tables here are called \"%s\"", table);
                return error_hint(context->err, "give one of them another alias");
            }
        }
        scope_add_column(columns, more.at[i], context->arena);
    }
    return schema_check_count(columns->count, span, context->err);
}

/* The rows that explode gives for one value, as a bag. */
static const Expr *exploded_bag(const HiveContext *context, HiveExpr value, bool is_outer) {
    Arena *arena = context->arena;
    const Expr *bag = value.expr, *has_none = expr_logic(arena, EXPR_IS_NULL, bag);
    if (value.type->kind == HIVE_MAP) {
        Field pair[] = {field_of_type(TYPE_CHARARRAY), bag->field.inner->fields[0]};
        bag = expr_unary(arena, EXPR_FLATTEN, bag,
                         (Field){.type = TYPE_BAG, .inner = schema_of(pair, 2, arena)});
    } else if (!is_outer) {
        return bag;
    }
    Expr instead = {EXPR_CONSTANT, bag->span, bag->field};
    if (is_outer) {
        const Expr *tests[] = {
            has_none,
            function_bind(&(Binding){library_find("IsEmpty"), .args = &value.expr, .arg_count = 1,
                                     .span = bag->span, .arena = arena, .err = context->err})};
        has_none = expr_junction(arena, EXPR_OR, (ExprList){tests, COUNT_OF(tests)});
        size_t width = bag->field.inner->count;
        Value nulls = value_tuple(ARENA_ARRAY(arena, Value, width), width);
        instead.constant = value_bag(arena_copy(arena, &nulls, sizeof nulls), 1);
    }
    return expr_if(arena, has_none, expr_new(arena, instead), bag);
}

bool hive_bind_explode(const HiveContext *context, BoundFrom *from, const HiveFrom *view) {
    Arena *arena = context->arena;
    const HiveAst *call = view->expr;
    if (call->args.count != 1 || call->is_distinct || call->args.at[0]->kind == HIVE_AST_STAR)
        return hive_fail(context, call->span, "explode takes one array or map");
    HiveExpr value =
        hive_bind_expression(&(HiveScope){context, "explode", from->columns}, call->args.at[0]);
    if (!value.expr)
        return false;
    if (!value.type->element)
        return hive_fail(context, call->args.at[0]->span, "explode takes an array or a map, not %s",
                         hive_type_text(value.type, arena));
    HiveColumn of_array[] = {{"col", value.type->element}},
               of_map[] = {{"key", hive_type_of(HIVE_STRING)}, {"value", value.type->element}};
    HiveRelation members = {.columns = value.type->key ? (HiveColumns){of_map, 2}
                                                       : (HiveColumns){of_array, 1}};
    if (!hive_rename_columns(context, view->columns, &members))
        return false;
    ScopeColumns added =
        scope_columns_of(&members, view->alias.text, from->tree->end, view->span, arena);
    if (value.type->key &&
        !(added.at->value = hive_cast(context, added.at->value, value.type->key, call->span)).expr)
        return false;
    from->tree = join_tree_explode(from->tree, exploded_bag(context, value, view->keeps_left),
                                   view->span, arena);
    return add_columns(context, &from->columns, added, view->alias.span);
}

/* The column of one side that USING names, which only its table's name can reach from now on. */
static HiveExpr take_shared_column(HiveScope *side, HiveWord name) {
    HiveAst ast = {HIVE_AST_NAME, name.span, name};
    const ScopeColumn *column = scope_find(side, &ast);
    if (!column) {
        scope_fail_to_find(side, &ast);
        return (HiveExpr){0};
    }
    side->columns.at[column - side->columns.at].needs_table = true;
    return column->value;
}

/* Each column of USING is given once, before all the others. */
static bool bind_using(const HiveContext *context, const HiveFrom *join, const BoundFrom sides[2],
                       ScopeColumns *shared, Conditions *on) {
    HiveScope scopes[] = {hive_scope(context, "USING", sides[0].columns),
                          hive_scope(context, "USING", sides[1].columns)};
    for (size_t i = 0; i < join->columns.count; i++) {
        HiveWord name = join->columns.at[i];
        HiveExpr both[2];
        for (size_t side = 0; side < 2; side++)
            if (!(both[side] = take_shared_column(&scopes[side], name)).expr)
                return false;
        HiveExpr value = both[join->keeps_right], keys[] = {both[0], both[1]};
        if (!add_equality(context, "=", keys, name.span, on))
            return false;
        if (join->keeps_left && join->keeps_right &&
            !(value = hive_call(context, "coalesce", (HiveExprs){both, 2}, name.span)).expr)
            return false;
        scope_add_column(shared, (ScopeColumn){.name = name.text, .value = value}, context->arena);
    }
    return true;
}

/* A long chain of joins would spend more on an index of the names for each than that saves. */
static bool bind_on(const HiveContext *context, ScopeColumns columns, const HiveAst *condition,
                    Conditions *on) {
    enum { FEW_PARTS = 16 };
    HiveScope scope = condition->args.count > FEW_PARTS ? hive_scope(context, "ON", columns)
                                                        : (HiveScope){context, "ON", columns};
    return add_conditions(&scope, condition, on);
}

static bool bind_part(HiveBinder *binder, const NamedQueries *named, const HiveFrom *from,
                      size_t first, BoundFrom *out);

static bool bind_join(HiveBinder *binder, const NamedQueries *named, const HiveFrom *join,
                      size_t first, BoundFrom *out) {
    const HiveContext *context = &binder->context;
    BoundFrom sides[2];
    if (!bind_part(binder, named, join->left, first, &sides[0]) ||
        !bind_part(binder, named, join->right, sides[0].tree->end, &sides[1]))
        return false;
    Conditions on = {0};
    out->columns = join->columns.count ? (ScopeColumns){0} : sides[0].columns;
    if (join->columns.count && (!bind_using(context, join, sides, &out->columns, &on) ||
                                !add_columns(context, &out->columns, sides[0].columns, join->span)))
        return false;
    if (!add_columns(context, &out->columns, sides[1].columns, join->right->span) ||
        (join->expr && !bind_on(context, out->columns, join->expr, &on)))
        return false;
    out->tree =
        join_tree_join(sides[0].tree, sides[1].tree, (bool[]){join->keeps_left, join->keeps_right},
                       on, join->span, context->arena);
    return true;
}

static bool suggest_named(const NamedQueries *named, Text wanted, Error *err) {
    Suggestion suggestion = {.wanted = wanted};
    for (; named; named = named->outer)
        for (size_t i = 0; i < named->relations.count; i++)
            suggestion_offer(&suggestion, named->relations.entries[i].key.bytes);
    return suggestion_hint(&suggestion, err);
}

static bool find_table(HiveBinder *binder, const NamedQueries *named, const HiveTableName *table,
                       HiveRelation *out) {
    Arena *arena = binder->context.arena;
    Text name = text_of(table->name.text);
    named = table->database.text ? NULL : named;
    const HiveRelation *known = map_get_by_address(&binder->bound, table);
    for (const NamedQueries *with = named; with && !known; with = with->outer)
        known = map_get(&with->relations, name);
    *out = known ? *known : (HiveRelation){0};
    if (known)
        return true;
    if (!binder->scan_table(binder->data, table, out, binder->context.err))
        return suggest_named(named, name, binder->context.err);
    map_put_by_address(&binder->bound, table, arena_copy(arena, out, sizeof *out), arena);
    return true;
}

static bool bind_part(HiveBinder *binder, const NamedQueries *named, const HiveFrom *from,
                      size_t first, BoundFrom *out) {
    const HiveContext *context = &binder->context;
    if (from->kind == HIVE_FROM_JOIN)
        return bind_join(binder, named, from, first, out);
    if (from->kind == HIVE_FROM_LATERAL)
        return bind_part(binder, named, from->left, first, out) &&
               hive_bind_explode(context, out, from);
    HiveRelation relation;
    if (!(from->query ? hive_bind_subquery(binder, named, from->query, &relation)
                      : find_table(binder, named, &from->table, &relation)) ||
        !hive_rename_columns(context, from->columns, &relation))
        return false;
    const char *alias = from->alias.text ? from->alias.text : from->table.name.text;
    *out = (BoundFrom){join_tree_of_table(relation.node, first, from->span, context->arena),
                       scope_columns_of(&relation, alias, first, from->span, context->arena)};
    return true;
}

bool hive_bind_from(HiveBinder *binder, const NamedQueries *named, const HiveFrom *from, Span span,
                    BoundFrom *out) {
    Arena *arena = binder->context.arena;
    if (from)
        return bind_part(binder, named, from, 0, out);
    *out = (BoundFrom){join_tree_of_table(hive_one_row(span, arena), 0, span, arena)};
    return true;
}
