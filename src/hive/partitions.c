/* As in Hive, a folder is a partition only once the catalog lists it. A partition is named by the
 * text that its values print as, so "month=01" is the folder of the partition "month=1". */
#include "hive/tables.h"

#include "io/format/delimited/hive_text.h"
#include "io/transport/file_system.h"

static const char *name_level(const HiveColumn *column, Value value, Arena *arena) {
    Buffer level = {0}, scratch = {0};
    partition_name_add(&level, column, value, &scratch);
    buffer_free(&scratch);
    return buffer_finish(&level, arena);
}

/* A value that was cut to fit would name some other partition, to be overwritten or dropped. */
static bool was_cut(Text written, Value value, const HiveType *type) {
    if (hive_type_is_string(type)) {
        const char *rest = written.bytes + value.length;
        return rest[type->kind == HIVE_CHAR ? strspn(rest, " ") : 0] != '\0';
    }
    const char *point = strchr(written.bytes, '.');
    if (!point || !(hive_type_is_integer(type) || type->kind == HIVE_DECIMAL))
        return false;
    return strpbrk(point + size_min(strlen(point), (size_t)type->scale + 1), "123456789") != NULL;
}

static const char *read_level(const HiveContext *context, const HiveColumn *column,
                              HiveWord written) {
    if (strcmp(written.text, DEFAULT_PARTITION) == 0)
        return name_level(column, value_null(), context->arena);
    Buffer scratch = {0};
    Cast cast = {context->arena, &scratch, context->env->zone};
    Value value = hive_text_scalar(text_of(written.text), column->type, &cast);
    buffer_free(&scratch);
    if (!*written.text)
        error_set(context->err, ERROR_SCRIPT, written.span,
                  "the value of a partition cannot be empty");
    else if (value_is_null(value) || cast.lost_digits ||
             was_cut(text_of(written.text), value, column->type))
        error_set(context->err, ERROR_SCRIPT, written.span,
                  "the partition column \"%s\" is %s, and cannot be '%s'", column->name,
                  hive_type_text(column->type, context->arena), written.text);
    else
        return name_level(column, value, context->arena);
    return NULL;
}

/* For each partition column, its "name=value", or NULL if the clause gives it no value. */
static const char **read_levels(const HiveContext *context, const Table *table,
                                const HivePartitionClause *clause) {
    HiveColumns columns = table->partition_columns;
    const char **levels = ARENA_ARRAY(context->arena, const char *, columns.count + 1);
    bool *is_named = ARENA_ARRAY(context->arena, bool, columns.count + 1);
    for (const HivePartitionValue *given = clause->at; given < clause->at + clause->count;
         given++) {
        size_t index = hive_columns_find(columns, given->column.text);
        if (index == columns.count || is_named[index]) {
            error_set(context->err, ERROR_SCRIPT, given->column.span,
                      index == columns.count ? "\"%s\" is not a partition column of the table"
                                             : "\"%s\" is named twice",
                      given->column.text);
            return NULL;
        }
        is_named[index] = true;
        if (given->value.text &&
            !(levels[index] = read_level(context, &columns.at[index], given->value)))
            return NULL;
    }
    return levels;
}

bool hive_name_partition(const HiveContext *context, const Table *table,
                         const HivePartitionClause *clause, const char **name,
                         size_t *static_count) {
    const char **levels = read_levels(context, table, clause);
    if (!levels)
        return false;
    *name = "";
    for (*static_count = 0; levels[*static_count]; ++*static_count)
        *name = path_join(*name, levels[*static_count], context->arena);
    for (size_t i = *static_count; i < table->partition_columns.count; i++)
        if (levels[i])
            return error_set(context->err, ERROR_SCRIPT, clause->span,
                             "\"%s\" has a value, so \"%s\" before it needs one too",
                             table->partition_columns.at[i].name,
                             table->partition_columns.at[*static_count].name);
    return true;
}

static const Table *require_partitions(const Table *table, Span span, Error *err) {
    if (!table || table->partition_columns.count)
        return table;
    error_set(err, ERROR_SCRIPT, span, "the table \"%s\" is not partitioned", table->name);
    return NULL;
}

const Table *hive_find_partitioned(HiveTables *tables, const HiveTableName *name) {
    return require_partitions(hive_find_table(tables, name), name->span, tables->context.err);
}

/* A table whose partitions a change is editing. */
typedef struct Editing {
    Change *change;
    const HiveEdit *edit;
    HiveContext context;
    Table *table;
    const char *folder;
} Editing;

static bool begin_editing(Editing *self, Change *change, const HiveEdit *edit, Error *err) {
    const Warehouse *warehouse = change->warehouse;
    Span span = edit->statement->table.span;
    const Table *table =
        require_partitions(catalog_find(&change->catalog, edit->table->name, span, err), span, err);
    if (!table)
        return false;
    *self = (Editing){change,
                      edit,
                      {change->arena, warehouse->env, err},
                      change_table(change, table),
                      table_folder(table, warehouse->folder, warehouse->env, change->arena, err)};
    return self->folder != NULL;
}

static bool add(Editing *self, Partition partition, Error *err) {
    Arena *arena = self->context.arena;
    if (!partition_check_folder(&partition, self->table, self->folder, self->context.env, arena,
                                err))
        return false;
    map_put(&self->table->partitions, text_of(partition.name),
            arena_copy(arena, &partition, sizeof partition), arena);
    return true;
}

static bool add_named(Change *change, void *data, Error *err) {
    Editing self;
    if (!begin_editing(&self, change, data, err))
        return false;
    const HiveStatement *statement = self.edit->statement;
    for (size_t i = 0; i < statement->partition_count; i++) {
        const HivePartitionClause *clause = &statement->partitions[i];
        Partition partition = {.location = clause->location.text};
        size_t count;
        if (!hive_name_partition(&self.context, self.table, clause, &partition.name, &count))
            return false;
        if (count < self.table->partition_columns.count)
            return error_set(err, ERROR_SCRIPT, clause->span,
                             "the partition needs a value for \"%s\"",
                             self.table->partition_columns.at[count].name);
        bool exists = map_get(&self.table->partitions, text_of(partition.name));
        if (!hive_may_see_files(self.edit->tables) || (exists && statement->is_optional))
            continue;
        if (exists)
            return error_set(err, ERROR_SCRIPT, clause->span, "the partition %s already exists",
                             partition.name);
        if (!add(&self, partition, err))
            return error_locate(err, clause->span);
    }
    return true;
}

static bool matches(const char *name, const char *const *levels) {
    for (const char *end = name; *end; name = end + 1, levels++)
        if (end = strchrnul(name, '/'), *levels && !text_is(text_between(name, end), *levels))
            return false;
    return true;
}

/* The files of one that is outside the table's folder are not the table's to remove. */
static bool drop(Editing *self, const Partition *partition, Error *err) {
    const char *folder =
        partition_folder(partition, self->folder, self->context.env, self->context.arena, err);
    map_put(&self->table->partitions, text_of(partition->name), NULL, self->context.arena);
    bool is_inside = folder && folder_holds(self->folder, folder) &&
                     !strstr(folder + strlen(self->folder), "/..");
    return folder &&
           (!is_inside || hive_remove_folder(self->change, self->edit, self->table, folder, err));
}

static bool drop_matching(Change *change, void *data, Error *err) {
    Editing self;
    if (!begin_editing(&self, change, data, err))
        return false;
    const HiveStatement *statement = self.edit->statement;
    for (size_t i = 0; i < statement->partition_count; i++) {
        const HivePartitionClause *clause = &statement->partitions[i];
        const char **levels = read_levels(&self.context, self.table, clause);
        if (!levels)
            return false;
        size_t dropped_count = 0;
        for (size_t j = 0; j < self.table->partitions.count; j++) {
            const Partition *partition = self.table->partitions.entries[j].value;
            if (!partition || !matches(partition->name, levels))
                continue;
            if (!drop(&self, partition, err))
                return false;
            dropped_count++;
        }
        if (!dropped_count && !statement->is_optional && hive_may_see_files(self.edit->tables))
            hive_warn(self.edit->tables, clause->span, "the table has no such partition");
    }
    return true;
}

static void add_found(Editing *self, const char *name, const char *location) {
    const Partition *known = map_get(&self->table->partitions, text_of(name));
    Error problem = {0};
    if (known && strcmp(known->location ? known->location : name, location) != 0)
        error_set(&problem, ERROR_IO, NO_SPAN, "the partition %s has another folder", name);
    else if (!known)
        add(self, (Partition){name, strcmp(name, location) == 0 ? NULL : location}, &problem);
    if (problem.kind)
        hive_warn(self->edit->tables, self->edit->statement->table.span,
                  "\"%s\" was passed over: %s", location, problem.message);
}

/* `location` is a folder `level` deep in the table's, and `name` says the same as a name does. */
static bool search(Editing *self, size_t level, const char *name, const char *location,
                   Error *err) {
    Arena *arena = self->context.arena;
    if (level == self->table->partition_columns.count) {
        add_found(self, name, location);
        return true;
    }
    const HiveColumn *column = &self->table->partition_columns.at[level];
    Entries entries = {0};
    bool ok = entries_list(level ? path_join(self->folder, location, arena) : self->folder,
                           text_of(""), &entries, arena, err);
    for (size_t i = 0; ok && i < entries.count; i++) {
        const char *found = entry_name(&entries.at[i]), *below = path_join(location, found, arena);
        Value value;
        if (entries.at[i].kind == ENTRY_FOLDER &&
            partition_value_read(text_of(found), column, self->context.env->zone, arena, &value))
            ok = search(self, level + 1, path_join(name, name_level(column, value, arena), arena),
                        below, err);
        else if (!name_is_hidden(found))
            hive_warn(self->edit->tables, self->edit->statement->table.span,
                      "\"%s\" was passed over: it is not a folder %s=%s", below, column->name,
                      hive_type_text(column->type, arena));
    }
    return ok;
}

static bool add_all_found(Change *change, void *data, Error *err) {
    Editing self;
    Entry entry;
    return begin_editing(&self, change, data, err) &&
           (!hive_may_see_files(self.edit->tables) || self.table->is_emptied ||
            (entry_find(self.folder, &entry, err) &&
             (!entry_exists(&entry) || search(&self, 0, "", "", err))));
}

static bool alter(HiveTables *tables, const HiveStatement *statement, Editor edit) {
    const Table *table = hive_find_partitioned(tables, &statement->table);
    return table && hive_change(tables, statement, edit, table);
}

bool hive_add_partitions(HiveTables *tables, const HiveStatement *statement) {
    return alter(tables, statement, add_named);
}

bool hive_drop_partitions(HiveTables *tables, const HiveStatement *statement) {
    return alter(tables, statement, drop_matching);
}

bool hive_repair_table(HiveTables *tables, const HiveStatement *statement) {
    const Table *table = hive_find_table(tables, &statement->table);
    return table && (!table->partition_columns.count ||
                     hive_change(tables, statement, add_all_found, table));
}
