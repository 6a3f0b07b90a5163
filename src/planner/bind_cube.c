/* CUBE and ROLLUP: each row is repeated for every cell that it counts in, and then grouped. */
#include "planner/bind.h"

enum { CUBE_CELLS_MAX = 1 << 16 };

/* A bag with a tuple for each cell that a row counts in: whether it keeps each dimension. */
static const Expr *cube_cells(Binder *binder, const AstItem *const *owners, size_t count,
                              Span span) {
    Arena *arena = binder->arena;
    Value *cells = NULL, *all = values_alloc(arena, count);
    size_t cell_count = 0;
    Schema *schema = schema_new(count, arena);
    for (size_t i = 0; i < count; i++) {
        all[i] = value_boolean(true);
        schema->fields[i].type = TYPE_BOOLEAN;
    }
    ARENA_APPEND(arena, cells, cell_count, value_tuple(all, count));
    /* From the last, since ROLLUP drops a dimension only where it has dropped the next. */
    for (size_t i = count; i-- > 0;) {
        bool needs_next = owners[i]->is_rollup && i + 1 < count &&
                          owners[i + 1]->dimension_set == owners[i]->dimension_set;
        for (size_t cell = 0, known = cell_count; cell < known; cell++) {
            Items keeps = value_items(cells[cell], arena);
            if (needs_next && value_is_true(keeps.at[i + 1]))
                continue;
            Value *without = arena_copy(arena, keeps.at, count * sizeof(Value));
            without[i] = value_boolean(false);
            ARENA_APPEND(arena, cells, cell_count, value_tuple(without, count));
        }
        if (cell_count > CUBE_CELLS_MAX)
            return bind_fail(binder, span, "each row would count in more than %d cells",
                             CUBE_CELLS_MAX);
    }
    Field type = {.type = TYPE_BAG, .inner = schema};
    return expr_new(arena,
                    (Expr){EXPR_CONSTANT, span, type, .constant = value_bag(cells, cell_count)});
}

/* A null marks a total, so Pig renames one that is in the data. */
static const Expr *name_null_dimension(const Expr *dimension, Arena *arena) {
    if (!type_is_text(dimension->field.type))
        return dimension;
    const Expr *unknown = expr_constant(arena, dimension->span,
                                        value_of_text(dimension->field.type, text_of("unknown")));
    return expr_if(arena, expr_logic(arena, EXPR_IS_NULL, dimension), unknown, dimension);
}

static bool is_dimension(ExprList dimensions, size_t column) {
    for (size_t i = 0; i < dimensions.count; i++)
        if (dimensions.at[i]->kind == EXPR_COLUMN && dimensions.at[i]->index == column)
            return true;
    return false;
}

Relation *bind_cube(Binder *binder, const AstRelation *ast, const Relation *inputs,
                    const PlanNode *like) {
    Arena *arena = binder->arena;
    if (!inputs->schema)
        return bind_fail(binder, ast->span, "CUBE needs a relation with a schema");
    Scope scope = scope_of_relation(binder, inputs, ast->span);
    ExprList dimensions = {0}, values = {0};
    const AstItem **owners = NULL;
    size_t count = 0;
    for (const AstItem *item = ast->inputs->keys.at;
         item < ast->inputs->keys.at + ast->inputs->keys.count; item++) {
        if (!bind_items(&scope, item->expr, &dimensions))
            return NULL;
        while (count < dimensions.count)
            ARENA_APPEND(arena, owners, count, item);
    }
    const Expr *cells = cube_cells(binder, owners, count, ast->span);
    if (!cells)
        return NULL;
    for (size_t i = 0; i < count; i++)
        expr_list_add(&values, name_null_dimension(dimensions.at[i], arena), arena);
    for (size_t i = 0; i < inputs->schema->count; i++)
        if (!is_dimension(dimensions, i))
            expr_list_add(&values, scope_field(&scope, i, ast->span), arena);
    expr_list_add(&values, cells, arena);
    bool *is_unnested = ARENA_ARRAY(arena, bool, values.count);
    is_unnested[values.count - 1] = true;
    PlanNode *unnest = plan_unnest(like, inputs->node, values, is_unnested, arena);

    ExprList fields = plan_columns(unnest, 0, values.count, ast->span, arena);
    const Expr *cell = fields.at[--fields.count];
    for (size_t i = 0; i < count; i++) {
        Field field = dimensions.at[i]->field;
        fields.at[i] =
            expr_if(arena, expr_field(arena, cell, i), fields.at[i], expr_null(arena, field));
    }
    Relation *cubed = relation_project(binder, like, unnest, fields);
    cubed->alias = "cube";
    ExprList keys = plan_columns(cubed->node, 0, count, ast->span, arena);
    return relation_group(binder, cubed, &keys, 1, like);
}
