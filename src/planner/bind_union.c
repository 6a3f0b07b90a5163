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

/* The merged schema, and where each input's fields go in it. */
typedef struct Merge {
    Field *fields;
    bool *clashes;
    size_t count;
    NameIndex names;
    size_t **places;
} Merge;

/* Among the first `count` fields. ONSCHEMA takes "a::x" and "x" for one. */
static size_t find_by_name(const Merge *merge, size_t count, const char *name) {
    Positions alike = name_index_get(&merge->names, name);
    size_t found = count;
    for (size_t i = 0; i < alike.count && alike.at[i] < count; i++) {
        const char *known = merge->fields[alike.at[i]].name;
        if (strcmp(known, name) == 0)
            return alike.at[i];
        if (found == count && (name_has_suffix(known, name) || name_has_suffix(name, known)))
            found = alike.at[i];
    }
    return found;
}

static bool merge_input(Binder *binder, const AstRelation *ast, const Relation *input,
                        size_t *places, Merge *merge) {
    size_t known = merge->count;
    bool *is_taken = ARENA_ARRAY(binder->arena, bool, known);
    for (size_t i = 0; i < input->schema->count; i++) {
        const Field *field = &input->schema->fields[i];
        if (ast->is_on_schema && !field->name)
            return bind_fail(binder, ast->span, "ONSCHEMA needs a name for field $%zu of \"%s\"", i,
                             input->alias);
        size_t place = ast->is_on_schema ? find_by_name(merge, known, field->name) : i;
        if (place >= known || is_taken[place]) {
            size_t count = places[i] = merge->count;
            if (ast->is_on_schema)
                name_index_add(&merge->names, field->name, count, binder->arena);
            ARENA_APPEND(binder->arena, merge->clashes, count, false);
            ARENA_APPEND(binder->arena, merge->fields, merge->count, *field);
            continue;
        }
        places[i] = place;
        is_taken[place] = true;
        if (!merge->clashes[place])
            merge->clashes[place] = !merge_field(&merge->fields[place], field, binder->arena);
        if (ast->is_on_schema && merge->clashes[place])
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
