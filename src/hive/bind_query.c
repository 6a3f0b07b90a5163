/* bind_query.c: a whole query: its WITH, and then a SELECT, VALUES or UNION ALL. */
#include "expr/evaluator.h"
#include "hive/binding.h"
#include "io/row_loader.h"

HiveExpr hive_relation_column(const HiveRelation *relation, size_t index, Span span, Arena *arena) {
    HiveColumn column = relation->columns.at[index];
    Field field = field_named(hive_type_field(column.type, arena), column.name);
    return (HiveExpr){expr_column(arena, span, index, field), column.type};
}

HiveExprs hive_relation_columns(const HiveRelation *relation, Span span, Arena *arena) {
    HiveExprs all = {0};
    for (size_t i = 0; i < relation->columns.count; i++)
        ARENA_APPEND(arena, all.at, all.count, hive_relation_column(relation, i, span, arena));
    return all;
}

static HiveColumns columns_copy(HiveColumns columns, Arena *arena) {
    return (HiveColumns){arena_copy(arena, columns.at, columns.count * sizeof(HiveColumn)),
                         columns.count};
}

bool hive_rename_columns(const HiveContext *context, HiveWords names, HiveRelation *relation) {
    size_t count = relation->columns.count - relation->virtual_count;
    if (!names.count)
        return true;
    if (names.count != count)
        return hive_fail(context, span_join(names.at->span, names.at[names.count - 1].span),
                         "this gives %zu name%s to %zu column%s", names.count,
                         names.count == 1 ? "" : "s", count, count == 1 ? "" : "s");
    relation->columns = columns_copy(relation->columns, context->arena);
    for (size_t i = 0; i < count; i++)
        relation->columns.at[i].name = names.at[i].text;
    return true;
}

static PlanNode *load_rows(const Schema *schema, Items rows, Span span, Arena *arena) {
    PlanNode *node =
        plan_node_new(PLAN_LOAD, &(PlanNode){.span = span, .keyword = "VALUES"}, 0, arena);
    Loader like = {{"VALUES", .span = span, .location_span = span}, schema};
    node->loader = row_loader_new(&like, schema->count, rows, arena);
    node->schema = schema;
    return node;
}

PlanNode *hive_one_row(Span span, Arena *arena) {
    static const Value row = {.type = TYPE_TUPLE};
    return load_rows(schema_new(1, arena), (Items){&row, 1}, span, arena);
}

static PlanNode *union_new(HiveColumns columns, Span span, Arena *arena) {
    PlanNode *node =
        plan_node_new(PLAN_UNION, &(PlanNode){.span = span, .keyword = "UNION"}, 0, arena);
    node->schema = hive_columns_schema(columns, arena);
    return node;
}

static void union_add(PlanNode *all, PlanNode *part, Arena *arena) {
    ARENA_APPEND(arena, all->inputs, all->input_count, (PlanInput){part});
}

static bool widen_column(const HiveContext *context, HiveColumn *column, const HiveType *type,
                         Span span) {
    const HiveType *common = hive_common_type(column->type, type, context->arena);
    if (!common) {
        hive_fail(context, span, "this is %s, but \"%s\" is %s before it",
                  hive_type_text(type, context->arena), column->name,
                  hive_type_text(column->type, context->arena));
        return error_hint(context->err, "CAST one to the other's type");
    }
    column->type = common;
    return true;
}

static bool cast_row(const HiveContext *context, const HiveExpr *row, HiveColumns columns,
                     ExprList *out) {
    for (size_t i = 0; i < columns.count; i++) {
        const Expr *value = hive_cast(context, row[i], columns.at[i].type, row[i].expr->span).expr;
        if (!value)
            return false;
        expr_list_add(out, value, context->arena);
    }
    return true;
}

/* False for a row that must wait for the run: one that varies, or has a problem to report. */
static bool evaluate_row(const HiveContext *context, ExprList exprs, Value *row) {
    Value *values = values_alloc(context->arena, exprs.count);
    for (size_t i = 0; i < exprs.count; i++) {
        values[i] = exprs.at[i]->constant;
        if (exprs.at[i]->kind != EXPR_CONSTANT &&
            !expr_evaluate_cleanly(exprs.at[i], context->env, context->arena, &values[i]))
            return false;
    }
    *row = value_tuple(values, exprs.count);
    return true;
}

/* Rows are computed now, since an expression for each would be slow when there are thousands. */
static PlanNode *plan_values(const HiveContext *context, const HiveQuery *query,
                             const HiveExpr *cells, HiveColumns columns) {
    Arena *arena = context->arena;
    PlanNode *all = union_new(columns, query->span, arena);
    Value *rows = values_alloc(arena, query->row_count);
    for (size_t i = 0, first = 0; i <= query->row_count; i++) {
        ExprList exprs = {0};
        bool is_row = i < query->row_count;
        if (is_row && !cast_row(context, cells + i * columns.count, columns, &exprs))
            return NULL;
        if (is_row && evaluate_row(context, exprs, &rows[i]))
            continue;
        if (i > first)
            union_add(all,
                      load_rows(all->schema, (Items){rows + first, i - first}, all->span, arena),
                      arena);
        if (is_row)
            union_add(all,
                      plan_node_on(PLAN_PROJECT, all, hive_one_row(all->span, arena), exprs, arena),
                      arena);
        first = i + 1;
    }
    return all->input_count == 1 ? all->inputs->node : all;
}

/* The columns take the types of `target`, if it has as many. */
static bool bind_values(const HiveContext *context, const HiveQuery *query, HiveColumns target,
                        HiveRelation *out) {
    Arena *arena = context->arena;
    size_t width = query->rows->count;
    HiveColumns columns = {ARENA_ARRAY(arena, HiveColumn, width), width};
    for (size_t i = 0; i < width; i++)
        columns.at[i] =
            (HiveColumn){arena_printf(arena, "col%zu", i + 1),
                         target.count == width ? target.at[i].type : hive_type_of(HIVE_VOID),
                         .span = query->rows->at[i]->span};
    HiveExpr *cells = ARENA_ARRAY(arena, HiveExpr, query->row_count * width);
    for (size_t i = 0; i < query->row_count * width; i++) {
        const HiveAst *ast = query->rows[i / width].at[i % width];
        cells[i] = hive_bind_expression(&(HiveScope){context, "VALUES"}, ast);
        if (!cells[i].expr ||
            (target.count != width &&
             !widen_column(context, &columns.at[i % width], cells[i].type, ast->span)))
            return false;
    }
    *out = (HiveRelation){plan_values(context, query, cells, columns), columns};
    return out->node;
}

static bool bind_union(HiveBinder *binder, const NamedQueries *named, const HiveQuery *query,
                       HiveRelation *out) {
    const HiveContext *context = &binder->context;
    Arena *arena = context->arena;
    if (query->part_count == 1)
        return hive_bind_subquery(binder, named, query->parts[0], out);
    HiveRelation *parts = ARENA_ARRAY(arena, HiveRelation, query->part_count);
    HiveColumns columns = {0};
    for (size_t p = 0; p < query->part_count; p++) {
        if (!hive_bind_subquery(binder, named, query->parts[p], &parts[p]))
            return false;
        HiveColumns own = parts[p].columns;
        columns = p ? columns : columns_copy(own, arena);
        if (own.count != columns.count)
            return hive_fail(context, query->parts[p]->span,
                             "this gives %zu column%s, but the first of the UNION gives %zu",
                             own.count, own.count == 1 ? "" : "s", columns.count);
        for (size_t i = 0; p && i < own.count; i++)
            if (!widen_column(context, &columns.at[i], own.at[i].type, own.at[i].span))
                return false;
    }
    *out = (HiveRelation){union_new(columns, query->span, arena), columns};
    HiveExpr *row = ARENA_ARRAY(arena, HiveExpr, columns.count);
    for (const HiveRelation *part = parts; part < parts + query->part_count; part++) {
        ExprList exprs = {0};
        for (size_t i = 0; i < columns.count; i++)
            row[i] = hive_relation_column(part, i, part->columns.at[i].span, arena);
        if (!cast_row(context, row, columns, &exprs))
            return false;
        union_add(out->node, plan_node_on(PLAN_PROJECT, part->node, part->node, exprs, arena),
                  arena);
    }
    return true;
}

static bool bind_withs(HiveBinder *binder, const HiveQuery *query, NamedQueries *named) {
    Arena *arena = binder->context.arena;
    for (size_t i = 0; i < query->with_count; i++) {
        const HiveWith *with = &query->withs[i];
        HiveRelation *relation = ARENA_NEW(arena, HiveRelation);
        if (map_get(&named->relations, text_of(with->name.text)))
            return hive_fail(&binder->context, with->name.span, "WITH names \"%s\" twice",
                             with->name.text);
        if (!hive_bind_subquery(binder, named, with->query, relation) ||
            !hive_rename_columns(&binder->context, with->columns, relation))
            return false;
        map_put(&named->relations, text_of(with->name.text), relation, arena);
    }
    return true;
}

static bool bind_query(HiveBinder *binder, const NamedQueries *outer, const HiveQuery *query,
                       HiveColumns target, HiveRelation *out) {
    NamedQueries own = {.outer = outer};
    const NamedQueries *named = query->with_count ? &own : outer;
    if (!bind_withs(binder, query, &own))
        return false;
    if (query->kind == HIVE_QUERY_SELECT)
        return hive_bind_select(binder, named, query, out);
    return (query->kind == HIVE_QUERY_VALUES ? bind_values(&binder->context, query, target, out)
                                             : bind_union(binder, named, query, out)) &&
           hive_bind_order_and_limit(&binder->context, query, out);
}

bool hive_bind_subquery(HiveBinder *binder, const NamedQueries *named, const HiveQuery *query,
                        HiveRelation *out) {
    Arena *arena = binder->context.arena;
    const HiveRelation *known = map_get_by_address(&binder->bound, query);
    if (known)
        *out = *known;
    else if (bind_query(binder, named, query, (HiveColumns){0}, out))
        map_put_by_address(&binder->bound, query, arena_copy(arena, out, sizeof *out), arena);
    else
        return false;
    return true;
}

bool hive_bind_inserted(HiveBinder *binder, const HiveQuery *query, HiveColumns target,
                        HiveRelation *out) {
    return bind_query(binder, NULL, query, target, out);
}

bool hive_bind_query(HiveBinder *binder, const HiveQuery *query, HiveRelation *out) {
    return bind_query(binder, NULL, query, (HiveColumns){0}, out);
}
