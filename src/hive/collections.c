/* The types of the functions that build and read arrays, maps and structs. */
#include "hive/site.h"

HiveExpr hive_bind_array(Site *site) {
    const HiveType *element = site_unify(site, site_args(site), 1, hive_common_type);
    return element ? site_apply(site, "array", hive_array_of(element, site->arena), site_args(site))
                   : (HiveExpr){0};
}

static HiveExpr as_key(const Site *site, HiveExpr key) {
    return hive_type_is_string(key.type) ? key
                                         : site_apply(site, "key", hive_type_of(HIVE_STRING),
                                                      HIVE_EXPRS(key, site_type(site, key.type)));
}

HiveExpr hive_bind_map(Site *site) {
    if (site->count % 2)
        return site_fail(site, "\"%s\" needs a value after each key", site->name);
    HiveExprs values = {site->args + 1, site->count ? site->count - 1 : 0};
    HiveType map = {HIVE_MAP, .key = site_unify(site, site_args(site), 2, hive_common_type)};
    if (!map.key || !(map.element = site_unify(site, values, 2, hive_common_type)))
        return (HiveExpr){0};
    if (hive_type_is_nested(map.key) || map.key->kind == HIVE_BINARY)
        return site_fail(site, "the key of a map cannot be %s",
                         hive_type_text(map.key, site->arena));
    for (size_t i = 0; i < site->count; i += 2)
        site->args[i] = as_key(site, site->args[i]);
    return site_apply(site, "map", hive_type_new(map, site->arena), site_args(site));
}

static HiveExpr struct_of(const Site *site, HiveColumns fields, HiveExprs values) {
    if (!hive_columns_check_names(fields, site->context->err))
        return (HiveExpr){0};
    return site_node(site, (Expr){EXPR_TUPLE},
                     hive_type_new((HiveType){HIVE_STRUCT, .fields = fields}, site->arena), values);
}

HiveExpr hive_bind_struct(Site *site) {
    HiveColumns fields = {ARENA_ARRAY(site->arena, HiveColumn, site->count), site->count};
    for (size_t i = 0; i < site->count; i++)
        fields.at[i] = (HiveColumn){arena_printf(site->arena, "col%zu", i + 1), site->args[i].type};
    return struct_of(site, fields, site_args(site));
}

HiveExpr hive_bind_named_struct(Site *site) {
    if (site->count % 2)
        return site_fail(site, "\"%s\" needs a value after each name", site->name);
    HiveColumns fields = {ARENA_ARRAY(site->arena, HiveColumn, site->count / 2), site->count / 2};
    for (size_t i = 0; i < fields.count; i++) {
        const Expr *name = site->args[2 * i].expr;
        if (name->kind != EXPR_CONSTANT || name->constant.type != TYPE_CHARARRAY ||
            !name->constant.length) {
            site->span = name->span;
            return site_fail(site,
                             "the name of a field must be a constant string that is not empty");
        }
        site->args[i] = site->args[2 * i + 1];
        fields.at[i] = (HiveColumn){hive_name_text(value_text(name->constant), site->arena),
                                    site->args[i].type, .span = name->span};
    }
    return struct_of(site, fields, (HiveExprs){site->args, fields.count});
}

/* With a constant key, a loader need read no other. */
static HiveExpr look_up(const Site *site, HiveExpr map, HiveExpr key) {
    if (map.type->key->kind != HIVE_VOID)
        key = site_convert(site, key,
                           hive_type_is_string(map.type->key) ? hive_type_of(HIVE_STRING)
                                                              : map.type->key);
    key = as_key(site, key);
    if (is_constant(key) && !is_null_constant(key))
        return site_node(site, (Expr){EXPR_LOOKUP, .constant = key.expr->constant},
                         map.type->element, HIVE_EXPRS(map));
    return site_apply(site, "subscript", map.type->element, HIVE_EXPRS(map, key));
}

HiveExpr hive_bind_subscript(Site *site) {
    HiveExpr whole = site->args[0], index = site->args[1];
    if (whole.type->kind == HIVE_ARRAY &&
        (hive_type_is_integer(index.type) || index.type->kind == HIVE_VOID))
        return site_apply(site, "subscript", whole.type->element, site_args(site));
    if (whole.type->kind == HIVE_MAP && hive_common_type(whole.type->key, index.type, site->arena))
        return look_up(site, whole, index);
    return site_fail(site, "%s cannot have a subscript of type %s",
                     hive_type_text(whole.type, site->arena),
                     hive_type_text(index.type, site->arena));
}

HiveExpr hive_bind_size(Site *site) {
    if (!site->args->type->element && site->args->type->kind != HIVE_VOID)
        return site_refuse(site);
    return site_apply(site, "size", hive_type_of(HIVE_INT), site_args(site));
}

HiveExpr hive_bind_array_contains(Site *site) {
    HiveExpr array = site->args[0], wanted = site->args[1];
    const HiveType *type = hive_comparison_type(array.type->element, wanted.type, site->arena);
    if (!type)
        return site_refuse(site);
    return site_apply(site, "array_contains", hive_type_of(HIVE_BOOLEAN),
                      HIVE_EXPRS(site_convert(site, array, hive_array_of(type, site->arena)),
                                 site_convert(site, wanted, type)));
}

HiveExpr hive_bind_sort_array(Site *site) {
    return hive_type_is_ordered(site->args->type->element)
               ? site_apply(site, "sort_array", site->args->type, site_args(site))
               : site_refuse(site);
}

HiveExpr hive_bind_array_distinct(Site *site) {
    HiveExpr array = site->args[0];
    HiveExprs args = HIVE_EXPRS(array, site_type(site, array.type->element));
    args.count -= !hive_type_holds(array.type->element, HIVE_ARRAY);
    return site_apply(site, "array_distinct", array.type, args);
}

/* A null map gives an empty array. */
static HiveExpr side_of_map(const Site *site, const char *body, const HiveType *element) {
    HiveExpr side = site_apply(site, body, hive_array_of(element, site->arena), site_args(site));
    return site_call(site, "nvl", HIVE_EXPRS(side, site_call(site, "array", (HiveExprs){0})));
}

HiveExpr hive_bind_map_keys(Site *site) {
    const HiveType *key = hive_type_without_void(site->args->type->key, site->arena);
    return site_convert(site, side_of_map(site, "KEYSET", hive_type_of(HIVE_STRING)),
                        hive_array_of(key, site->arena));
}

HiveExpr hive_bind_map_values(Site *site) {
    return side_of_map(site, "VALUELIST", site->args->type->element);
}
