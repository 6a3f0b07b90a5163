#include "io/warehouse/table_store.h"

#include "io/format/bson/bson_storage.h"
#include "io/format/json/json_storage.h"
#include "io/registry.h"
#include "io/warehouse/table_form.h"
#include "io/warehouse/table_publish.h"

typedef struct TableStorer {
    FileStorer file;
    TableWrite write;
    const FileStorer *format;
    HiveColumns dynamic; /* They follow the format's columns. */
} TableStorer;

static bool name_partition(const TableStorer *self, const Batch *batch, size_t row, Buffer *name,
                           Buffer *scratch, Context *context) {
    name->length = 0;
    buffer_add(name, self->write.partition);
    for (size_t i = 0; i < self->dynamic.count; i++) {
        Value value = batch->columns[batch->width - self->dynamic.count + i][row];
        partition_name_add(name, &self->dynamic.at[i], value, scratch);
        Cause cause = {self->write.span, "a partition's value", "is empty",
                       "went to the partition for NULL"};
        if (!value_is_null(value) && !scratch->length &&
            !context_warn(context, &cause, value_null(), batch, row))
            return false;
    }
    table_staged_path(name);
    return true;
}

/* Rows mostly come in runs, or from a few small values. */
static bool repeats_partition(const TableStorer *self, const Batch *batch, size_t row) {
    for (size_t i = batch->width - self->dynamic.count; row && i < batch->width; i++) {
        const Value *value = &batch->columns[i][row];
        if (value[0].type != value[-1].type ||
            !(type_is_word(value->type)
                  ? value[0].integer == value[-1].integer
                  : value->length && text_equal(value_text(value[0]), value_text(value[-1]))))
            return false;
    }
    return row > 0;
}

typedef struct Group {
    RowIndex *rows;
    size_t count;
} Group;

/* Fills `groups`, by the path of each one's file. */
static bool group_rows(const TableStorer *self, const Batch *batch, Map *groups, Arena *arena,
                       Context *context) {
    Buffer path = {0}, scratch = {0};
    Group *group = NULL;
    for (size_t row = 0; row < batch->count; row++) {
        if (!group || !repeats_partition(self, batch, row)) {
            if (!name_partition(self, batch, row, &path, &scratch, context))
                break;
            if (!(group = map_get(groups, buffer_text(&path))))
                map_put(groups, buffer_text(&path), group = ARENA_NEW(arena, Group), arena);
        }
        ARENA_APPEND(arena, group->rows, group->count, (RowIndex)row);
    }
    buffer_free(&path);
    buffer_free(&scratch);
    return !context_failed(context);
}

static bool encode_sections(const FileStorer *file, const Batch *batch, Buffer *out,
                            Context *context) {
    const TableStorer *self = (const TableStorer *)file;
    Arena arena = {0};
    Map groups = {0};
    Batch own = *batch;
    own.width -= self->dynamic.count;
    BatchStore store;
    batch_store_init(&store, own.width, &usage_whole, &arena);
    bool ok = group_rows(self, batch, &groups, &arena, context);
    for (size_t i = 0; ok && i < groups.count; i++) {
        const Group *group = groups.entries[i].value;
        if (groups.count > 1)
            batch_store_gather(&store, 0, &own, group->rows, group->count);
        size_t section = file_section_begin(out, groups.entries[i].key);
        ok = self->format->encode(self->format, groups.count > 1 ? &store.batch : &own, out,
                                  context);
        file_section_end(out, section);
    }
    arena_free(&arena);
    return ok;
}

static bool encode(const FileStorer *file, const Batch *batch, Buffer *out, Context *context) {
    const FileStorer *format = ((const TableStorer *)file)->format;
    return format->encode(format, batch, out, context);
}

static bool add_header(const FileStorer *file, Buffer *out, Context *context) {
    const FileStorer *format = ((const TableStorer *)file)->format;
    return format->add_header(format, out, context);
}

static bool publish(const FileStorer *file, StagedFolder *folder, Context *context) {
    const TableWrite *write = &((const TableStorer *)file)->write;
    return table_publish(write, folder, &context->err) || error_locate(&context->err, write->span);
}

static bool describe(const Storer *storer, TargetState state, Buffer *effect, Context *context) {
    const TableWrite *write = &((const TableStorer *)storer)->write;
    bool is_dynamic = table_write_is_dynamic(write);
    buffer_add(effect,
               write->mode == WRITE_APPEND ? "added to " : "put in place of all that is in ");
    if (is_dynamic && write->mode == WRITE_OVERWRITE)
        buffer_add(effect, "their partitions of ");
    else if (*write->partition && !is_dynamic)
        buffer_printf(effect, "the partition %s of ", write->partition);
    buffer_printf(effect, "the %s \"%s\"", write->table->is_directory ? "folder" : "table",
                  write->table->name);
    return true;
}

/* Sets the spec's schema to the documents' own, and makes the first of `values` their fields. */
static bool pack_documents(const Table *table, StorageSpec *spec, ExprList *values, Arena *arena,
                           Error *err) {
    const DocumentForm *form = table_document_form(table, false, arena, err);
    if (!form)
        return false;
    spec->schema = document_form_schema(form);
    ExprList packed = document_form_pack(form, *values, spec->span, arena);
    for (size_t i = table->columns.count; i < values->count; i++)
        expr_list_add(&packed, values->at[i], arena);
    *values = packed;
    return true;
}

static const Storer *new_format(const TableWrite *write, StorageSpec *spec, ExprList *values,
                                Arena *arena, Error *err) {
    const Table *table = write->table;
    if (table->storage != STORAGE_TEXT)
        return !pack_documents(table, spec, values, arena, err) ? NULL
               : table->storage == STORAGE_JSON
                   ? json_table_storer_new(spec, arena)
                   : bson_file_storer_new(spec, write->warehouse->env, arena, err);
    const HiveText *form = table_text_form(table, arena, err);
    if (form && form->encoding)
        error_set(err, ERROR_SCRIPT, NO_SPAN,
                  "the table \"%s\" is in %s, and only UTF-8 can be written", table->name,
                  form->encoding);
    return form && !form->encoding ? hive_text_storer_new(spec, form, arena) : NULL;
}

const char *table_write_folder(const TableWrite *write, Arena *arena, Error *err) {
    const Warehouse *warehouse = write->warehouse;
    const char *folder = table_folder(write->table, warehouse->folder, warehouse->env, arena, err);
    if (!folder || table_write_is_dynamic(write))
        return folder;
    const Partition *known = map_get(&write->table->partitions, text_of(write->partition));
    return partition_folder(known ? known : &(Partition){write->partition}, folder, warehouse->env,
                            arena, err);
}

static const Storer *new_file_storer(const TableWrite *write, StorageSpec *spec, ExprList *values,
                                     Arena *arena, Error *err) {
    const char *target = table_write_folder(write, arena, err);
    spec->location = write->rehearsal_folder ? write->rehearsal_folder : target;
    const FileStorer *format = target && table_check_target(write, target, arena, err)
                                   ? (const FileStorer *)new_format(write, spec, values, arena, err)
                                   : NULL;
    if (!format)
        return NULL;
    HiveColumns all = write->table->partition_columns;
    TableStorer *self = ARENA_NEW(arena, TableStorer);
    *self = (TableStorer){.write = *write, .format = format};
    if (table_write_is_dynamic(write))
        self->dynamic =
            (HiveColumns){all.at + write->static_count, all.count - write->static_count};
    file_storer_init(&self->file, &format->storer.spec);
    self->file.storer.check = describe;
    self->file.storer.appends = true; /* The catalog's lock keeps two writes apart. */
    self->file.has_sections = self->dynamic.count > 0;
    self->file.encode = self->file.has_sections ? encode_sections : encode;
    self->file.add_header = format->add_header ? add_header : NULL;
    self->file.is_binary = format->is_binary;
    self->file.publish = publish;
    return &self->file.storer;
}

static const Storer *new_collection_storer(const TableWrite *write, StorageSpec *spec,
                                           ExprList *values, Arena *arena, Error *err) {
    Environment env = *write->warehouse->env;
    Map own;
    if (!table_mongo_settings(write->table, &env, &own, arena, err) ||
        !pack_documents(write->table, spec, values, arena, err))
        return NULL;
    for (size_t i = 0; write->mode != WRITE_APPEND && i < own.count; i++) {
        Text key = own.entries[i].key;
        if (text_is(key, "mongo.input.query") || text_is(key, "mongo.input.limit") ||
            text_is(key, "mongo.input.skip")) {
            error_set(err, ERROR_SCRIPT, NO_SPAN,
                      "\"%s\" shows only the part of its collection that %s picks, and OVERWRITE "
                      "would replace all of it",
                      write->table->name, key.bytes);
            return NULL;
        }
    }
    env.settings = map_copy(&env.settings, arena);
    map_put(&env.settings, text_of("mpig.mongo.write"),
            write->mode == WRITE_APPEND ? "append" : "replace", arena);
    spec->location = map_get(&own, text_of("mongo.uri"));
    spec->function = "MongoInsertStorage";
    return registry_new_storer(spec, &env, arena, err);
}

const Storer *table_storer_new(const TableWrite *write, ExprList *values, Arena *arena,
                               Error *err) {
    StorageSpec spec = {
        .span = write->span, .location_span = write->span, .function_span = write->span};
    const Storer *storer = (write->table->storage == STORAGE_MONGO
                                ? new_collection_storer
                                : new_file_storer)(write, &spec, values, arena, err);
    if (!storer)
        error_locate(err, write->span);
    return storer;
}
