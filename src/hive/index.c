/* A compact index is a table: for each key and file, the offsets of the rows that have that key.
 * Queries do not use it. It is there to be read, or copied to where lookups are made. */
#include "hive/tables.h"

#include "hive/parser.h"

static const Table *index_in(const Catalog *catalog, const char *table, const char *name) {
    for (size_t i = 0; i < catalog->tables.count; i++) {
        const Table *index = catalog->tables.entries[i].value;
        if (index && index->index_name && strcmp(index->index_name, name) == 0 &&
            strcmp(index->indexed_table, table) == 0)
            return index;
    }
    return NULL;
}

/* `*index` is NULL if the table has none of that name. */
static const Table *find_index(HiveTables *tables, const HiveStatement *statement,
                               const Table **index) {
    Catalog catalog;
    if (!hive_read_catalog(tables, &statement->table, &catalog))
        return NULL;
    *index = index_in(&catalog, statement->table.name.text, statement->name.text);
    return catalog_find(&catalog, statement->table.name.text, statement->table.span,
                        tables->context.err);
}

static bool list_columns(const HiveStatement *statement, const Table *table, HiveColumns *columns,
                         Arena *arena, Error *err) {
    for (const HiveWord *key = statement->columns.at;
         key < statement->columns.at + statement->columns.count; key++) {
        size_t at = hive_columns_find(table->columns, key->text);
        if (at == table->columns.count)
            return error_set(err, ERROR_SCRIPT, key->span,
                             hive_columns_find(table->partition_columns, key->text) <
                                     table->partition_columns.count
                                 ? "\"%s\" is a partition column, which every index has anyway"
                                 : "the table has no column \"%s\"",
                             key->text);
        ARENA_APPEND(arena, columns->at, columns->count,
                     (HiveColumn){key->text, table->columns.at[at].type, .span = key->span});
    }
    const HiveType *offsets = hive_array_of(hive_type_of(HIVE_BIGINT), arena);
    ARENA_APPEND(arena, columns->at, columns->count,
                 (HiveColumn){"_bucketname", hive_type_of(HIVE_STRING)});
    ARENA_APPEND(arena, columns->at, columns->count, (HiveColumn){"_offsets", offsets});
    return hive_columns_check_names(*columns, err);
}

bool hive_create_index(HiveTables *tables, const HiveStatement *statement) {
    Arena *arena = tables->context.arena;
    Error *err = tables->context.err;
    const Table *existing, *table = find_index(tables, statement, &existing);
    if (!table || !hive_check_database(statement->index_table.database, err))
        return false;
    if (existing)
        return error_set(err, ERROR_SCRIPT, statement->name.span,
                         "the table already has the index \"%s\"", statement->name.text);
    if (table->storage == STORAGE_MONGO || table->index_name)
        return error_set(err, ERROR_SCRIPT, statement->table.span, "%s cannot be indexed",
                         table->index_name ? "an index" : "a table in MongoDB has no files, so it");
    HiveWord name = statement->index_table.name;
    if (!name.text)
        name =
            (HiveWord){arena_printf(arena, "default__%s_%s__", table->name, statement->name.text),
                       statement->name.span};
    Table *index = ARENA_NEW(arena, Table);
    *index = (Table){.partition_columns = table->partition_columns,
                     .index_name = statement->name.text,
                     .indexed_table = table->name};
    hive_escape_by_default(index, arena);
    return list_columns(statement, table, &index->columns, arena, err) &&
           hive_place_table(tables, index, name, (HiveWord){0}) &&
           hive_add_table(tables, statement, index);
}

static bool drop(Change *change, void *data, Error *err) {
    const HiveEdit *edit = data;
    const Table *index =
        index_in(&change->catalog, edit->table->indexed_table, edit->table->index_name);
    return !index || hive_remove_table(change, edit, index, err);
}

bool hive_drop_index(HiveTables *tables, const HiveStatement *statement) {
    Catalog catalog;
    if (!hive_read_catalog(tables, &statement->table, &catalog))
        return false;
    const Table *index = index_in(&catalog, statement->table.name.text, statement->name.text);
    if (!index && !statement->is_optional)
        hive_warn(tables, statement->name.span, "there is no index \"%s\" on \"%s\"",
                  statement->name.text, statement->table.name.text);
    return !index || ((!tables->before_use ||
                       tables->before_use(tables->data, index->name, tables->context.err)) &&
                      hive_change(tables, statement, drop, index));
}

static void add_name(Buffer *out, const char *before, const char *name, const char *after) {
    buffer_printf(out, "%s`", before);
    for (; *name; name++)
        buffer_repeat(out, *name, *name == '`' ? 2 : 1);
    buffer_printf(out, "`%s", after);
}

/* The keys, then `middle`, then the partition columns from `first` on. */
static void add_list(Buffer *out, const Table *index, const char *middle, size_t first) {
    for (size_t i = 0; i < hive_index_key_count(index); i++)
        add_name(out, "", index->columns.at[i].name, ", ");
    buffer_add(out, middle);
    for (size_t i = first; i < index->partition_columns.count; i++)
        add_name(out, ", ", index->partition_columns.at[i].name, "");
}

/* As a condition, which prunes the table's partitions too. */
static void add_partition_test(Buffer *out, const Table *table, const HivePartitionClause *clause,
                               Arena *arena) {
    const char *lead = " WHERE ";
    for (const HivePartitionValue *given = clause->at; given < clause->at + clause->count;
         given++) {
        HiveColumns columns = table->partition_columns;
        add_name(out, lead, given->column.text, "");
        lead = " AND ";
        if (strcmp(given->value.text, DEFAULT_PARTITION) == 0) {
            buffer_add(out, " IS NULL");
            continue;
        }
        buffer_add(out, " = CAST('");
        for (const char *at = given->value.text; *at; at++)
            buffer_printf(out, (unsigned char)*at < ' ' || strchr("'\\", *at) ? "\\%03o" : "%c",
                          *at);
        buffer_printf(
            out, "' AS %s)",
            hive_type_text(columns.at[hive_columns_find(columns, given->column.text)].type, arena));
    }
}

/* All of it points at the statement. A group keeps its rows in order, so the offsets ascend. */
static const Source *write_query(const Table *index, const TableWrite *target,
                                 const HivePartitionClause *clause, Arena *arena) {
    Buffer text = {0};
    buffer_add(&text, "SELECT ");
    add_list(&text, index, FILE_NAME_COLUMN ", collect_list(" OFFSET_COLUMN ")",
             target->static_count);
    add_name(&text, " FROM ", index->indexed_table, "");
    add_partition_test(&text, index, clause, arena);
    buffer_add(&text, " GROUP BY ");
    add_list(&text, index, FILE_NAME_COLUMN, target->static_count);
    Source *source = ARENA_NEW(arena, Source);
    *source = (Source){target->span.source->name, text_of(buffer_finish(&text, arena)),
                       ARENA_NEW(arena, SourcePiece), 1};
    source->pieces->origin = target->span;
    return source;
}

bool hive_bind_rebuild(HiveTables *tables, const HiveStatement *statement, HiveWrites *writes) {
    const HiveContext *context = &tables->context;
    const HivePartitionClause *clause =
        statement->partition_count ? statement->partitions : &(HivePartitionClause){0};
    TableWrite target = {tables->warehouse, .mode = WRITE_REBUILD, .span = statement->span};
    if (!find_index(tables, statement, &target.table))
        return false;
    const Table *index = target.table;
    if (!index)
        return error_set(context->err, ERROR_SCRIPT, statement->name.span,
                         "the table \"%s\" has no index \"%s\"", statement->table.name.text,
                         statement->name.text);
    HiveBinder binder = hive_tables_binder(tables);
    HiveStatement query;
    HiveRelation rows;
    if (!hive_name_partition(context, index, clause, &target.partition, &target.static_count) ||
        !hive_parse_statement(write_query(index, &target, clause, context->arena), 0,
                              context->arena, &query, context->err) ||
        !hive_bind_query(&binder, query.query, &rows))
        return false;
    return hive_add_write(tables, target, rows.node,
                          hive_relation_columns(&rows, statement->span, context->arena), writes);
}
