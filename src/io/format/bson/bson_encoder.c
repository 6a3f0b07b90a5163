#include "io/format/bson/bson_encoder.h"

static const char document_column[] = "document";
static const Text id_key = {"_id", 3};

struct BsonEncoder {
    BsonForm form;
    const Schema *schema;
    BsonShape row;    /* Has no members if there is no schema, or each row is a document. */
    size_t id_column; /* SIZE_MAX if there is none. */
    bool may_splice;
};

/* An element of the document that a row with spliced fields is becoming. */
typedef struct Entry {
    Value value;
    const BsonShape *shape;
} Entry;

typedef struct Encoding {
    const BsonEncoder *encoder;
    const Batch *batch;
    size_t row;
    BsonWriter writer;
    Map entries;
    Context *context;
} Encoding;

const Schema *bson_document_schema(Arena *arena) {
    return schema_of(&(Field){.name = document_column, .type = TYPE_MAP}, 1, arena);
}

/* The name is compared by address, since a field that a script calls "document" is ordinary. */
bool bson_is_document_schema(const Schema *schema) {
    return schema->count == 1 && schema->fields->name == document_column;
}

static bool can_be_spliced(const BsonEncoder *encoder, size_t column) {
    const Field *field = &encoder->schema->fields[column];
    if (column == encoder->id_column || encoder->form.splices == SPLICE_NOTHING)
        return false;
    return field->type == TYPE_MAP ||
           (encoder->form.splices == SPLICE_ALL &&
            (field->type == TYPE_BYTEARRAY || (field->type == TYPE_TUPLE && field->inner)));
}

const BsonEncoder *bson_encoder_new(const Schema *schema, const BsonForm *form, Arena *arena,
                                    Error *err) {
    BsonEncoder *encoder = ARENA_NEW(arena, BsonEncoder);
    *encoder = (BsonEncoder){.form = *form, .schema = schema, .id_column = SIZE_MAX};
    encoder->form.makes_no_id |= form->is_for_file;
    if (!schema || bson_is_document_schema(schema))
        return encoder;

    BsonShape *members = bson_shapes_of(schema, NULL, arena);
    encoder->row = (BsonShape){.members = members, .member_count = schema->count};
    Map seen = {0};
    for (size_t i = 0; i < schema->count; i++) {
        const char *name = schema->fields[i].name;
        if (form->id_alias && name && strcmp(name, form->id_alias) == 0)
            members[i].key = id_key;
        if (text_equal(members[i].key, id_key))
            encoder->id_column = i;
        if (map_get(&seen, members[i].key)) {
            error_set(err, ERROR_SCRIPT, NO_SPAN, "two fields would both be stored as \"%.*s\"",
                      TEXT_ARGS(members[i].key));
            return NULL;
        }
        map_put(&seen, members[i].key, encoder, arena);
        encoder->may_splice |= can_be_spliced(encoder, i);
    }
    return encoder;
}

bool bson_encoder_may_write(const BsonEncoder *encoder, Text key) {
    for (size_t i = 0; i < encoder->row.member_count; i++)
        if (text_equal(encoder->row.members[i].key, key))
            return true;
    return encoder->may_splice || !encoder->row.members;
}

/* `id` is NULL if the row has none. */
static bool write_id(Encoding *self, const Entry *id) {
    const BsonForm *form = &self->encoder->form;
    if (id && (!value_is_null(id->value) || form->is_for_file))
        return bson_write_element(&self->writer, id_key, id->value, id->shape);
    if (!form->makes_no_id)
        bson_add_new_id(self->writer.out);
    return true;
}

static Entry column_entry(const Encoding *self, size_t column) {
    return (Entry){self->batch->columns[column][self->row], &self->encoder->row.members[column]};
}

static bool write_fields(Encoding *self) {
    size_t id_column = self->encoder->id_column;
    Entry id = id_column == SIZE_MAX ? (Entry){0} : column_entry(self, id_column);
    if (!write_id(self, id.shape ? &id : NULL))
        return false;
    for (size_t i = 0; i < self->encoder->row.member_count; i++) {
        Entry field = column_entry(self, i);
        if (i != id_column &&
            !bson_write_element(&self->writer, field.shape->key, field.value, field.shape))
            return false;
    }
    return true;
}

/* Of two with one key the later wins, as in the connector. */
static bool add_entry(Encoding *self, Text key, Entry entry) {
    static const Cause repeated = {
        .subject = "a key", .problem = "came from two fields", .outcome = "kept the later value"};
    const char *alias = self->encoder->form.id_alias;
    if (alias && *alias && text_is(key, alias))
        key = id_key;
    Arena *arena = &self->writer.arena;
    if (map_get(&self->entries, key) &&
        !context_warn(self->context, &repeated, value_chararray(key), self->batch, self->row))
        return false;
    map_put(&self->entries, key, arena_copy(arena, &entry, sizeof entry), arena);
    return bson_check_key(key, self->writer.err);
}

/* ToDBRef's result is a document, but says that it is not a map of the script's. */
static bool is_splicable(Entry field) {
    return field.value.type == TYPE_MAP ? field.value.bson_type != BSON_TYPE_DBPOINTER
                                        : field.value.type == TYPE_TUPLE && field.shape->members;
}

static bool add_members(Encoding *self, Entry field) {
    Items items = value_items(field.value, &self->writer.arena);
    bool ok = true;
    if (field.value.type == TYPE_MAP)
        for (size_t i = 0; ok && i < items.count; i += 2)
            ok = add_entry(self, value_text(items.at[i]),
                           (Entry){items.at[i + 1], bson_shape_member(field.shape, 0)});
    else
        for (size_t i = 0; ok && i < size_min(items.count, field.shape->member_count); i++)
            ok = add_entry(self, field.shape->members[i].key,
                           (Entry){items.at[i], &field.shape->members[i]});
    return ok;
}

static bool write_gathered(Encoding *self) {
    const Entry *id = map_get(&self->entries, id_key);
    bool ok = write_id(self, id);
    for (size_t i = 0; ok && i < self->entries.count; i++) {
        const Entry *entry = self->entries.entries[i].value;
        ok = entry == id || bson_write_element(&self->writer, self->entries.entries[i].key,
                                               entry->value, entry->shape);
    }
    return ok;
}

static bool write_with_splices(Encoding *self) {
    const BsonEncoder *encoder = self->encoder;
    size_t count = encoder->row.member_count, first = 0;
    while (first < count &&
           !(can_be_spliced(encoder, first) && is_splicable(column_entry(self, first))))
        first++;
    if (first == count)
        return write_fields(self);
    for (size_t i = 0; i < count; i++) {
        Entry field = column_entry(self, i);
        if (!(can_be_spliced(encoder, i) && is_splicable(field)
                  ? add_members(self, field)
                  : add_entry(self, field.shape->key, field)))
            return false;
    }
    return write_gathered(self);
}

static bool write_loose_values(Encoding *self, Items values) {
    size_t count = 0;
    for (size_t i = 0; i < values.count; i++) {
        Entry field = {values.at[i], &bson_shapeless};
        const char *key = count ? arena_printf(&self->writer.arena, "value_%zu", count) : "value";
        count += !is_splicable(field);
        if (!(is_splicable(field) ? add_members(self, field)
                                  : add_entry(self, text_of(key), field)))
            return false;
    }
    return write_gathered(self);
}

static bool has_key(Value map, Text key, Arena *arena) {
    return map.is_encoded ? bson_find(value_text(map), key, &(BsonElement){0})
                          : map_find_key(value_items(map, arena), key) != NULL;
}

static bool write_unnamed(Encoding *self) {
    const BsonForm *form = &self->encoder->form;
    Arena *arena = &self->writer.arena;
    const Value *row = &self->batch->columns[0][self->row];
    Items values = self->encoder->schema ? (Items){row, 1} : value_items(*row, arena);
    bool is_map = values.count == 1 && values.at->type == TYPE_MAP;
    if (form->is_for_file &&
        (!is_map || (form->id_alias && has_key(*values.at, text_of(form->id_alias), arena))))
        return write_loose_values(self, values);
    if (!is_map) {
        error_set(self->writer.err, ERROR_DATA, NO_SPAN,
                  "a row with no schema must be one map, to be stored as a document");
        return error_hint(self->writer.err, "name the fields with AS");
    }
    return (has_key(*values.at, id_key, arena) || write_id(self, NULL)) &&
           bson_write_entries(&self->writer, *values.at, &bson_shapeless);
}

/* The server would refuse these, but only after the rows before them had been written. */
static bool check_id(Text document, Error *err) {
    BsonElement id;
    if (!bson_find(document, id_key, &id))
        return true;
    const char *kind = id.type == BSON_TYPE_ARRAY       ? "an array"
                       : id.type == BSON_TYPE_REGEX     ? "a regular expression"
                       : id.type == BSON_TYPE_UNDEFINED ? "undefined"
                       : id.type == BSON_TYPE_DOCUMENT && bson_first_operator(id.value).length
                           ? "a document with a key that starts with \"$\""
                           : NULL;
    return !kind || error_set(err, ERROR_DATA, NO_SPAN, "_id cannot be %s", kind);
}

static bool write_row(Encoding *self) {
    const BsonEncoder *encoder = self->encoder;
    Buffer *out = self->writer.out;
    size_t start = bson_begin_document(out);
    if (!(!encoder->row.members ? write_unnamed(self)
          : encoder->may_splice ? write_with_splices(self)
                                : write_fields(self)))
        return false;
    bson_end_document(out, start);
    if (self->entries.count) {
        self->entries = (Map){0};
        arena_reset(&self->writer.arena);
    }
    Text document = text_from(buffer_text(out), start);
    return (encoder->form.has_no_limits || bson_check_limits(document, self->writer.err)) &&
           (encoder->form.is_for_file || check_id(document, self->writer.err));
}

bool bson_encode(const BsonEncoder *encoder, const Batch *batch, Buffer *out, Context *context) {
    Encoding self = {encoder, batch, .context = context,
                     .writer = {out, &context->err, encoder->form.unwraps_elements}};
    while (self.row < batch->count && write_row(&self))
        self.row++;
    arena_free(&self.writer.arena);
    return self.row == batch->count || context_blame_row(context, batch, self.row);
}
