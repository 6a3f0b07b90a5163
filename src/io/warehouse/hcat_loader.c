/* HCatLoader: a table of the warehouse, for Pig. It has the table's columns and then its partition
 * columns, in the types that HCatalog gives them. */
#include "io/format/options.h"
#include "io/storage_class.h"
#include "io/transport/surroundings.h"
#include "io/warehouse/table_scan.h"

static Field field_for_pig(Field field, Arena *arena) {
    if (!field.inner)
        return field;
    Schema *inner = schema_copy(field.inner, arena);
    for (size_t i = 0; i < inner->count; i++)
        inner->fields[i] = field_for_pig(inner->fields[i], arena);
    if (field.type == TYPE_BAG && !inner->fields->name)
        inner->fields->name = "innerfield";
    field.tuple_name = field.type == TYPE_BAG ? "innertuple" : NULL;
    field.inner = inner;
    return field;
}

/* An array of structs is a bag of those, with no tuple around each. */
static const Expr *unwrap_structs(const Expr *value, const HiveType *type, Arena *arena) {
    const Expr *result = value;
    if (type->kind == HIVE_ARRAY && hive_type_holds(type->element, HIVE_STRUCT)) {
        const Expr *element = unwrap_structs(expr_field(arena, expr_bag_element(arena, value), 0),
                                             type->element, arena);
        if (type->element->kind != HIVE_STRUCT)
            element = expr_tuple(arena, value->span, expr_list_of(element, arena));
        result = expr_bag_map(arena, value->span, expr_list_of(value, arena), element);
    } else if (type->kind == HIVE_STRUCT && hive_type_holds(type, HIVE_ARRAY)) {
        ExprList fields = {0};
        for (size_t i = 0; i < type->fields.count; i++)
            expr_list_add(
                &fields,
                unwrap_structs(expr_field(arena, value, i), type->fields.at[i].type, arena), arena);
        const Expr *tuple = expr_tuple(arena, value->span, fields);
        result = expr_if(arena, expr_logic(arena, EXPR_IS_NULL, value),
                         expr_null(arena, tuple->field), tuple);
    }
    return expr_with_field(arena, result, field_named(result->field, value->field.name));
}

/* A LOAD is run some time after it is read, and maybe several times. Each run holds the table, and
 * reads the partitions that it has then. */
typedef struct TableLock {
    InputLock lock;
    Warehouse warehouse;
    const Table *table;
    TableScan scan;
    Arena *arena;
} TableLock;

static bool hold_table(InputLock *lock, Error *err) {
    TableLock *self = (TableLock *)lock;
    const char *name = self->table->name;
    Catalog catalog;
    if (!warehouse_hold(&self->warehouse, name, err) ||
        !warehouse_read(&self->warehouse, &catalog, self->arena, err))
        return false;
    const Table *current = map_get(&catalog.tables, text_of(name));
    if (!current || !table_definitions_equal(current, self->table))
        return error_set(err, ERROR_IO, NO_SPAN, "the table \"%s\" was %s after this LOAD was read",
                         name, current ? "defined anew" : "dropped");
    return table_scan_renew(&self->scan, &self->warehouse, current, self->arena, err);
}

static void release_table(InputLock *lock) {
    warehouse_release(&((TableLock *)lock)->warehouse);
}

static const Loader *new_loader(const StorageSpec *spec, const Environment *env, Arena *arena,
                                Error *err) {
    const char *name = hive_name_text(text_of(spec->location), arena);
    name += text_starts_with(text_of(name), "default.") ? strlen("default.") : 0;
    Warehouse warehouse;
    Catalog catalog;
    TableScan scan;
    if (!options_check_count(spec, 0, "HCatLoader()", err) ||
        !warehouse_open(&warehouse, env, surroundings.cancelled, arena, err))
        return NULL;
    Draft draft = {arena, .is_only_checked = true};
    warehouse.draft = spec->is_only_checked ? &draft : NULL;
    const Table *table = warehouse_read(&warehouse, &catalog, arena, err)
                             ? catalog_find(&catalog, name, spec->location_span, err)
                             : NULL;
    if (!table && err->kind == ERROR_SCRIPT)
        error_hint(err, "the warehouse is \"%s\"; --warehouse names another", warehouse.folder);
    if (!table || !table_scan(&warehouse, table, spec->span, &scan, arena, err))
        return NULL;
    Loader *loader = (Loader *)scan.loader;
    if (table->storage != STORAGE_MONGO && !spec->is_only_checked) {
        TableLock lock = {{hold_table, release_table}, warehouse, table, scan, arena};
        loader->lock = arena_copy(arena, &lock, sizeof lock);
    }
    HiveColumns columns = table_all_columns(table, arena);
    for (size_t i = 0; i < columns.count; i++) {
        const Expr *value =
            expr_cast(arena, scan.values.at[i], hive_type_field(columns.at[i].type, arena));
        value = unwrap_structs(value, columns.at[i].type, arena);
        expr_list_add(&loader->fields,
                      expr_with_field(arena, value, field_for_pig(value->field, arena)), arena);
    }
    return loader;
}

const StorageClass warehouse_classes[] = {
    {"org.apache.hive.hcatalog.pig", "HCatLoader", new_loader, .purpose = "hive"},
    {"org.apache.hcatalog.pig", "HCatLoader", new_loader},
    {0},
};
