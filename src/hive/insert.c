#include "hive/tables.h"

#include "base/journal.h"
#include "base/suggest.h"
#include "data/hive_value.h"
#include "io/transport/file_system.h"
#include "io/transport/location.h"
#include "io/warehouse/table_form.h"

/* Those that a write has values for. */
static HiveColumns written_columns(const TableWrite *target, Arena *arena) {
    const Table *table = target->table;
    HiveColumns all = table_all_columns(table, arena), written = {0};
    for (size_t i = 0; i < all.count; i++)
        if (i < table->columns.count || i >= table->columns.count + target->static_count)
            ARENA_APPEND(arena, written.at, written.count, all.at[i]);
    return written;
}

bool hive_add_write(HiveTables *tables, TableWrite target, PlanNode *rows, HiveExprs columns,
                    HiveWrites *writes) {
    const HiveContext *context = &tables->context;
    Arena *arena = context->arena;
    HiveColumns wanted = written_columns(&target, arena);
    HiveWrite write = {target, rows};
    for (size_t i = 0; i < wanted.count; i++) {
        const HiveColumn *column = &wanted.at[i];
        if (!hive_cast_is_allowed(columns.at[i].type, column->type))
            return error_set(context->err, ERROR_SCRIPT, target.span,
                             "the column \"%s\" is %s, and cannot take %s", column->name,
                             hive_type_text(column->type, arena),
                             hive_type_text(columns.at[i].type, arena));
        HiveExpr value = hive_cast(context, columns.at[i], column->type, target.span);
        if (value.expr && i < target.table->columns.count)
            value =
                hive_cast(context, value,
                          table_stored_type(target.table, column->type, false, arena), target.span);
        if (!value.expr)
            return false;
        expr_list_add(
            &write.values,
            expr_with_field(arena, value.expr, field_named(value.expr->field, column->name)),
            arena);
    }
    ARENA_APPEND(arena, writes->at, writes->count, write);
    return true;
}

PlanNode *hive_write_node(const HiveWrite *write, Arena *arena, Error *err) {
    const PlanNode like = {.span = write->target.span, .alias = write->target.table->name};
    ExprList values = write->values;
    const Storer *storer = table_storer_new(&write->target, &values, arena, err);
    if (!storer)
        return NULL;
    PlanNode *stored = plan_node_on(PLAN_PROJECT, &like, write->rows, values, arena);
    PlanNode *node = plan_node_on(PLAN_STORE, &like, stored, (ExprList){0}, arena);
    node->storer = storer;
    return node;
}

/* From each one's name to itself. */
static Map columns_by_name(HiveColumns columns, Arena *arena) {
    Map by_name = {0};
    for (size_t i = 0; i < columns.count; i++)
        map_put(&by_name, text_of(columns.at[i].name), &columns.at[i], arena);
    return by_name;
}

/* The columns that the query fills, in its order. */
static bool find_filled(const HiveInsert *insert, HiveColumns written, HiveColumns *filled,
                        Arena *arena, Error *err) {
    *filled = insert->columns.count ? (HiveColumns){0} : written;
    Map by_name = columns_by_name(written, arena);
    for (const HiveWord *name = insert->columns.at;
         name < insert->columns.at + insert->columns.count; name++) {
        const HiveColumn *column = map_get(&by_name, text_of(name->text));
        if (!column) {
            Suggestion near = {.wanted = text_of(name->text)};
            for (size_t i = 0; i < written.count; i++)
                suggestion_offer(&near, written.at[i].name);
            error_set(err, ERROR_SCRIPT, name->span, "the table has no column \"%s\" to fill",
                      name->text);
            return suggestion_hint(&near, err);
        }
        ARENA_APPEND(arena, filled->at, filled->count,
                     (HiveColumn){name->text, column->type, .span = name->span});
    }
    return hive_columns_check_names(*filled, err);
}

static bool fail_width(const HiveInsert *insert, HiveColumns filled, size_t width, Arena *arena,
                       Error *err) {
    Buffer names = {0};
    for (size_t i = 0; i < filled.count; i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", filled.at[i].name);
    error_set(err, ERROR_SCRIPT, insert->span, "the INSERT fills %zu column%s, but is given %zu",
              filled.count, filled.count == 1 ? "" : "s", width);
    return error_hint(err, "they are: %s", buffer_finish(&names, arena));
}

/* Hive's manual fills them in the order of PARTITION, and Hive itself in that of the table. */
static bool check_dynamic_order(const HivePartitionClause *clause, const TableWrite *target,
                                Error *err) {
    const HiveColumn *next = target->table->partition_columns.at + target->static_count;
    for (const HivePartitionValue *given = clause->at; given < clause->at + clause->count;
         given++) {
        if (given->value.text || strcmp(given->column.text, next++->name) == 0)
            continue;
        error_set(err, ERROR_SCRIPT, given->column.span, "the table has \"%s\" before \"%s\"",
                  next[-1].name, given->column.text);
        return error_hint(err, "give them in the table's order, here and in the query");
    }
    return true;
}

static bool bind_target(HiveTables *tables, const HiveInsert *insert, TableWrite *target) {
    Error *err = tables->context.err;
    const Table *table = hive_find_table(tables, &insert->table);
    *target =
        (TableWrite){tables->warehouse, table, insert->overwrites ? WRITE_OVERWRITE : WRITE_APPEND,
                     .span = insert->span};
    if (!table || !hive_name_partition(&tables->context, table, &insert->partition,
                                       &target->partition, &target->static_count))
        return false;
    if (insert->partition.count && insert->partition.count < table->partition_columns.count)
        return error_set(err, ERROR_SCRIPT, insert->partition.span,
                         "PARTITION must name all %zu partition columns",
                         table->partition_columns.count);
    if (insert->partition.count && !check_dynamic_order(&insert->partition, target, err))
        return false;
    return !insert->if_not_exists ||
           (target->static_count && target->static_count == table->partition_columns.count) ||
           error_set(err, ERROR_SCRIPT, insert->span,
                     "IF NOT EXISTS needs a value for each partition column");
}

/* Hive would empty these without a word, which is never what was meant. */
static bool check_directory(const char *folder, Span span, Arena *arena, Error *err) {
    const char *home = variable_get("HOME"), *resolved = path_resolve(folder, arena);
    bool holds_current = folder_holds(resolved, path_resolve(".", arena));
    if (!holds_current && !(home && *home && folder_holds(resolved, path_resolve(home, arena))))
        return true;
    error_set(err, ERROR_SCRIPT, span, "cannot overwrite \"%s\": it holds the %s folder", folder,
              holds_current ? "current" : "home");
    return error_hint(err, "all that is in the directory is replaced, so name a new one");
}

static bool bind_directory(HiveTables *tables, HiveBinder *binder, const HiveInsert *insert,
                           HiveWrites *writes) {
    const HiveContext *context = &tables->context;
    Arena *arena = context->arena;
    HiveRelation rows;
    if (!hive_bind_query(binder, insert->query, &rows))
        return false;
    Table *table = ARENA_NEW(arena, Table);
    *table = (Table){.is_external = true,
                     .is_directory = true,
                     .location = hive_location(context, insert->directory.text)};
    HiveExprs values = hive_relation_columns(&rows, insert->span, arena);
    for (size_t i = 0; i < rows.columns.count; i++) {
        const HiveColumn *column = &rows.columns.at[i];
        ARENA_APPEND(arena, table->columns.at, table->columns.count,
                     (HiveColumn){column->name, hive_type_without_void(column->type, arena)});
    }
    table_add_only_partition(table, arena);
    table->name = table_folder(table, NULL, context->env, arena, context->err);
    bool ok = table->name &&
              check_directory(table->name, insert->directory.span, arena, context->err) &&
              hive_apply_format(&(HiveCreateTable){.format = insert->format}, table, arena,
                                context->err) &&
              (table->storage != STORAGE_MONGO ||
               error_set(context->err, ERROR_SCRIPT, insert->span,
                         "a directory cannot be STORED BY a handler")) &&
              table_check_form(table, context->env, arena, context->err);
    TableWrite target = {tables->warehouse, table, WRITE_OVERWRITE, .partition = "",
                         .span = insert->span};
    return ok ? hive_add_write(tables, target, rows.node, values, writes)
              : error_locate(context->err, insert->directory.span);
}

static bool bind_insert(HiveTables *tables, HiveBinder *binder, const HiveInsert *insert,
                        HiveWrites *writes) {
    Arena *arena = tables->context.arena;
    Error *err = tables->context.err;
    TableWrite target;
    if (!bind_target(tables, insert, &target))
        return false;
    HiveColumns written = written_columns(&target, arena), filled;
    HiveRelation rows;
    if (!find_filled(insert, written, &filled, arena, err) ||
        !hive_bind_inserted(binder, insert->query, filled, &rows))
        return false;
    if (rows.columns.count != filled.count)
        return fail_width(insert, filled, rows.columns.count, arena, err);
    HiveExprs columns = {ARENA_ARRAY(arena, HiveExpr, written.count), written.count};
    Map by_name = columns_by_name(filled, arena);
    for (size_t i = 0; i < written.count; i++) {
        const HiveType *type = written.at[i].type;
        const HiveColumn *given = map_get(&by_name, text_of(written.at[i].name));
        columns.at[i] =
            given ? hive_relation_column(&rows, (size_t)(given - filled.at), insert->span, arena)
                  : (HiveExpr){expr_null(arena, hive_type_field(type, arena)), type};
    }
    bool is_skipped =
        insert->if_not_exists && map_get(&target.table->partitions, text_of(target.partition));
    return is_skipped || hive_add_write(tables, target, rows.node, columns, writes);
}

/* The folder below which a write's files go, or the name of a table in MongoDB. */
static const char *place_of(const TableWrite *write, Arena *arena) {
    const char *folder = write->table->storage == STORAGE_MONGO
                             ? NULL
                             : table_write_folder(write, arena, &(Error){0});
    if (!folder)
        return write->table->name;
    return path_resolve(table_write_is_dynamic(write) && *write->partition
                            ? path_join(folder, write->partition, arena)
                            : folder,
                        arena);
}

static bool share_partitions(const TableWrite *a, const TableWrite *b) {
    return strcmp(a->table->name, b->table->name) == 0 &&
           (!*a->partition || !*b->partition || folder_holds(a->partition, b->partition) ||
            folder_holds(b->partition, a->partition));
}

/* One INSERT must not undo another. */
static bool check_apart(HiveWrites writes, Arena *arena, Error *err) {
    const char **places = ARENA_ARRAY(arena, const char *, writes.count);
    for (size_t i = 0; i < writes.count; i++)
        places[i] = place_of(&writes.at[i].target, arena);
    for (size_t i = 0; i < writes.count; i++) {
        const TableWrite *write = &writes.at[i].target;
        for (size_t j = 0; write->mode != WRITE_APPEND && j < writes.count; j++)
            if (j != i && (share_partitions(write, &writes.at[j].target) ||
                           folder_holds(places[i], places[j])))
                return error_set(err, ERROR_SCRIPT, writes.at[size_max(i, j)].target.span,
                                 "an earlier INSERT of this statement writes there too, and one of "
                                 "them overwrites");
    }
    return true;
}

bool hive_bind_inserts(HiveTables *tables, const HiveStatement *statement, HiveWrites *writes) {
    HiveBinder binder = hive_tables_binder(tables);
    for (size_t i = 0; i < statement->insert_count; i++)
        if (!(statement->inserts[i].directory.text ? bind_directory : bind_insert)(
                tables, &binder, &statement->inserts[i], writes))
            return false;
    return writes->count < 2 || check_apart(*writes, tables->context.arena, tables->context.err);
}
