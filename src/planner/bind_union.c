/* UNION, by position or ONSCHEMA. */
#include "planner/bind.h"

/* Types that clash make the field untyped, and return false. */
static bool merge_field(Field *merged, const Field *field, Arena *arena) {
    const char *name = merged->name;
    bool fits = common_type(merged, field, merged, arena);
    if (!fits)
        *merged = (Field){name, TYPE_BYTEARRAY};
    if (name && field->name && name_has_suffix(name, field->name))
        merged->name = field->name;
    return fits;
}

/* ONSCHEMA takes "a::x" and "x" for one field. */
static size_t find_by_name(const Field *fields, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(fields[i].name, name) == 0)
            return i;
    for (size_t i = 0; i < count; i++)
        if (name_has_suffix(fields[i].name, name) || name_has_suffix(name, fields[i].name))
            return i;
    return count;
}

/* The merged schema, and where each input's fields go in it. */
typedef struct Merge {
    Field *fields;
    bool *clashes;
    size_t count;
    size_t **places;
} Merge;

static bool merge_input(Binder *binder, const AstRelation *ast, const Relation *input,
                        size_t *places, Merge *merge) {
    size_t known = merge->count;
    for (size_t i = 0; i < input->schema->count; i++) {
        const Field *field = &input->schema->fields[i];
        if (ast->is_on_schema && !field->name)
            return bind_fail(binder, ast->span, "ONSCHEMA needs a name for field $%zu of \"%s\"", i,
                             input->alias);
        size_t place = ast->is_on_schema ? find_by_name(merge->fields, known, field->name) : i;
        for (size_t earlier = 0; ast->is_on_schema && place < known && earlier < i; earlier++)
            place = places[earlier] == place ? known : place;
        places[i] = place < known ? place : merge->count;
        if (place >= known) {
            size_t count = merge->count;
            ARENA_APPEND(binder->arena, merge->clashes, count, false);
            ARENA_APPEND(binder->arena, merge->fields, merge->count, *field);
        } else if (!merge->clashes[place]) {
            merge->clashes[place] = !merge_field(&merge->fields[place], field, binder->arena);
        }
        if (ast->is_on_schema && merge->clashes[places[i]])
            return bind_fail(binder, ast->span, "\"%s\" has types that cannot be merged",
                             field->name);
    }
    return true;
}

static ExprList merged_fields(const Relation *input, const size_t *places, const Merge *merge,
                              Span span, Arena *arena) {
    ExprList fields = {0},
             columns = plan_columns(input->node, 0, input->schema->count, span, arena);
    for (size_t i = 0; i < merge->count; i++)
        expr_list_add(&fields, expr_null(arena, merge->fields[i]), arena);
    for (size_t i = 0; i < columns.count; i++)
        fields.at[places[i]] = expr_cast(arena, columns.at[i], merge->fields[places[i]]);
    return fields;
}

Relation *bind_union(Binder *binder, const AstRelation *ast, const Relation *inputs,
                     const PlanNode *like) {
    Arena *arena = binder->arena;
    bool has_schema = true;
    for (size_t i = 0; i < ast->input_count; i++) {
        if (ast->is_on_schema && !inputs[i].schema)
            return bind_fail(binder, ast->span, "ONSCHEMA needs a schema for \"%s\"",
                             inputs[i].alias);
        has_schema = has_schema && inputs[i].schema &&
                     (ast->is_on_schema || inputs[i].schema->count == inputs[0].schema->count);
    }
    Merge merge = {.places = ARENA_ARRAY(arena, size_t *, ast->input_count)};
    for (size_t i = 0; has_schema && i < ast->input_count; i++) {
        merge.places[i] = ARENA_ARRAY(arena, size_t, inputs[i].schema->count);
        if (!merge_input(binder, ast, &inputs[i], merge.places[i], &merge))
            return NULL;
    }
    PlanNode *node = plan_node_new(PLAN_UNION, like, ast->input_count, arena);
    for (size_t i = 0; i < ast->input_count; i++) {
        Scope scope = scope_of_relation(binder, &inputs[i], ast->span);
        ExprList fields = has_schema
                              ? merged_fields(&inputs[i], merge.places[i], &merge, ast->span, arena)
                              : expr_list_of(scope_row(&scope, ast->span), arena);
        node->inputs[i].node = plan_node_on(PLAN_PROJECT, like, inputs[i].node, fields, arena);
    }
    node->schema = has_schema ? schema_of(merge.fields, merge.count, arena)
                              : schema_of(&(Field){.type = TYPE_TUPLE}, 1, arena);
    return relation_of(binder, node, has_schema ? node->schema : NULL);
}
