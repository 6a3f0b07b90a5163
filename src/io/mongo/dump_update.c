#include "io/mongo/dump_update.h"

#include "io/format/bson/bson_writer.h"
#include "io/mongo/command.h"
#include "io/mongo/equality_key.h"
#include "io/mongo/update_template.h"

static const Text id_key = {"_id", 3};

/* The updates that have equal queries, in order. */
typedef struct Group {
    Text query;
    Text *changes;
    size_t count;
    bool has_matched;
} Group;

struct DumpUpdates {
    const WritePlan *plan;
    Map groups;
    size_t next_group;
    Arena arena;

    Map fields; /* Of the document in hand, to BsonElements. One with no type has been removed. */
    Arena scratch;
    Buffer key, document;
};

static bool needs_server(const char *what, Text name, Error *err) {
    error_set(err, ERROR_SCRIPT, NO_SPAN, "%s \"%.*s\" needs a server, and --mongo names a dump",
              what, TEXT_ARGS(name));
    return error_hint(err, "in a dump, an update selects by equal top-level fields, and replaces "
                           "the document or uses $set, $setOnInsert, $unset and $inc on them");
}

static bool check_paths(Text fields, Error *err) {
    BsonElement field;
    for (BsonWalk walk = bson_walk(fields); bson_next(&walk, &field);)
        if (!update_is_plain_key(field.key))
            return needs_server("an update that uses", field.key, err);
    return true;
}

/* The value that a query's field must equal. */
static BsonElement wanted_value(BsonElement condition) {
    BsonElement operand;
    if (condition.type == BSON_TYPE_DOCUMENT &&
        bson_find(condition.value, text_of("$eq"), &operand) &&
        text_end(operand.value) + 1 == text_end(condition.value) &&
        operand.key.bytes == condition.value.bytes + 5)
        return (BsonElement){operand.type, condition.key, operand.value};
    return condition;
}

bool dump_update_check(Text query, Text change, Error *err) {
    BsonElement member;
    for (BsonWalk walk = bson_walk(query); bson_next(&walk, &member);) {
        BsonElement wanted = wanted_value(member);
        if (wanted.type == BSON_TYPE_REGEX ||
            (wanted.type == BSON_TYPE_DOCUMENT && bson_first_operator(wanted.value).length))
            return needs_server("the condition on", member.key, err);
    }
    for (BsonWalk walk = bson_walk(change); bson_next(&walk, &member);) {
        if (!text_starts_with(member.key, "$"))
            continue;
        if (!text_is(member.key, "$set") && !text_is(member.key, "$setOnInsert") &&
            !text_is(member.key, "$unset") && !text_is(member.key, "$inc"))
            return needs_server("an update that uses", member.key, err);
        if (member.type == BSON_TYPE_DOCUMENT && !check_paths(member.value, err))
            return false;
    }
    return check_paths(query, err);
}

static void add_update(DumpUpdates *self, Text record) {
    record.bytes = arena_copy(&self->arena, record.bytes, record.length);
    Text query = reply_element(record, "q").value;
    self->key.length = 0;
    BsonElement condition;
    for (BsonWalk walk = bson_walk(query); bson_next(&walk, &condition);) {
        BsonElement wanted = wanted_value(condition);
        equality_key_add(&self->key, &wanted);
    }
    Group *group = map_get(&self->groups, buffer_text(&self->key));
    if (!group) {
        group = arena_copy(&self->arena, &(Group){query}, sizeof *group);
        map_put(&self->groups, buffer_text(&self->key), group, &self->arena);
    }
    ARENA_APPEND(&self->arena, group->changes, group->count, reply_element(record, "u").value);
}

static DumpUpdates *dump_updates_new(const WritePlan *plan) {
    DumpUpdates *self = NEW(DumpUpdates);
    self->plan = plan;
    return self;
}

DumpUpdates *dump_updates_read(const WritePlan *plan, Spool *spool, Error *err) {
    DumpUpdates *self = dump_updates_new(plan);
    ReadResult result;
    for (size_t i = 0; (result = spool_read_piece(spool, i, &self->document, err)) == READ_OK; i++)
        for (Text records = buffer_text(&self->document); records.length;)
            add_update(self, take_record(&records));
    if (result == READ_END)
        return self;
    dump_updates_free(self);
    return NULL;
}

void dump_updates_free(DumpUpdates *self) {
    arena_free(&self->arena);
    arena_free(&self->scratch);
    buffer_free(&self->key);
    buffer_free(&self->document);
    free(self);
}

/* Every query has the same fields. Their values in `document` go to `self->key`. */
static bool make_key(DumpUpdates *self, Text document, Error *err) {
    const Group *any = self->groups.entries[0].value;
    self->key.length = 0;
    BsonElement condition, field;
    for (BsonWalk walk = bson_walk(any->query); bson_next(&walk, &condition);) {
        if (!bson_find(document, condition.key, &field) || field.type == BSON_TYPE_UNDEFINED)
            field = (BsonElement){BSON_TYPE_NULL, .value = text_of("")};
        if (field.type == BSON_TYPE_ARRAY)
            return needs_server("matching an array in", condition.key, err);
        equality_key_add(&self->key, &field);
    }
    return true;
}

static bool put_field(DumpUpdates *self, BsonElement field, Error *err) {
    const BsonElement *id = text_equal(field.key, id_key) ? map_get(&self->fields, id_key) : NULL;
    if (id && id->type)
        return elements_are_equal(id, &field, &self->key) ||
               error_set(err, ERROR_DATA, NO_SPAN, "an update cannot change a document's _id");
    map_put(&self->fields, field.key, arena_copy(&self->scratch, &field, sizeof field),
            &self->scratch);
    return true;
}

static bool put_fields(DumpUpdates *self, Text fields, Error *err) {
    BsonElement field;
    for (BsonWalk walk = bson_walk(fields); bson_next(&walk, &field);)
        if (!put_field(self, field, err))
            return false;
    return true;
}

static double real_of(Value number) {
    return number.type == TYPE_DOUBLE ? number.real : (double)number.integer;
}

static bool increment(DumpUpdates *self, BsonElement amount, Error *err) {
    const BsonElement *old = map_get(&self->fields, amount.key);
    bool is_set = old && old->type;
    if (!bson_is_number(amount.type) || (is_set && !bson_is_number(old->type)))
        return error_set(err, ERROR_DATA, NO_SPAN, "$inc of \"%.*s\" needs numbers",
                         TEXT_ARGS(amount.key));
    if (!is_set)
        return put_field(self, amount, err);
    if (amount.type == BSON_TYPE_DECIMAL128 || old->type == BSON_TYPE_DECIMAL128)
        return needs_server("adding decimals in", amount.key, err);
    Value a = bson_element_value(old, NULL), b = bson_element_value(&amount, NULL), sum;
    if (a.type == TYPE_DOUBLE || b.type == TYPE_DOUBLE) {
        sum.real = real_of(a) + real_of(b);
        amount.type = BSON_TYPE_DOUBLE;
    } else if (__builtin_add_overflow(a.integer, b.integer, &sum.integer)) {
        return error_set(err, ERROR_DATA, NO_SPAN, "$inc of \"%.*s\" overflows a long",
                         TEXT_ARGS(amount.key));
    } else if (a.type == TYPE_LONG || sum.integer != (int32_t)sum.integer) {
        amount.type = BSON_TYPE_INT64;
    }
    amount.value = (Text){arena_copy(&self->scratch, &sum.integer, sizeof sum.integer),
                          amount.type == BSON_TYPE_INT32 ? 4 : 8};
    return put_field(self, amount, err);
}

static bool apply_operator(DumpUpdates *self, const BsonElement *action, Error *err) {
    if (action->type != BSON_TYPE_DOCUMENT)
        return error_set(err, ERROR_DATA, NO_SPAN, "%.*s needs a document", TEXT_ARGS(action->key));
    BsonElement field;
    for (BsonWalk walk = bson_walk(action->value); bson_next(&walk, &field);) {
        if (text_is(action->key, "$unset"))
            field = (BsonElement){.key = field.key, .value = text_of("")};
        if (!(text_is(action->key, "$inc") ? increment : put_field)(self, field, err))
            return false;
    }
    return true;
}

static bool apply_change(DumpUpdates *self, Text change, bool is_insert, Error *err) {
    if (self->plan->replaces_documents) {
        const BsonElement *id = map_get(&self->fields, id_key);
        self->fields = (Map){0};
        if (id)
            map_put(&self->fields, id_key, id, &self->scratch);
        return put_fields(self, change, err);
    }
    BsonElement action;
    for (BsonWalk walk = bson_walk(change); bson_next(&walk, &action);)
        if ((is_insert || !text_is(action.key, "$setOnInsert")) &&
            !apply_operator(self, &action, err))
            return false;
    return true;
}

static Text write_fields(DumpUpdates *self) {
    Buffer *out = &self->document;
    out->length = 0;
    bson_begin_document(out);
    for (size_t i = 0; i < self->fields.count; i++) {
        const BsonElement *field = self->fields.entries[i].value;
        if (field->type)
            bson_add_element(out, field);
    }
    bson_end_document(out, 0);
    return buffer_text(out);
}

static bool ensure_id(DumpUpdates *self, Error *err) {
    const BsonElement *id = map_get(&self->fields, id_key);
    if (id->type)
        return true;
    bson_oid_t *made = arena_alloc(&self->scratch, sizeof *made);
    bson_oid_init(made, NULL);
    return put_field(self, (BsonElement){BSON_TYPE_OID, id_key, {(char *)made, sizeof *made}}, err);
}

/* A document whose key changes could match the updates of another group, at the wrong time. */
static bool apply_group(DumpUpdates *self, Group *group, bool is_new, Text *document, Error *err) {
    group->has_matched = true;
    for (size_t i = 0; i < group->count; i++) {
        if (!apply_change(self, group->changes[i], is_new && i == 0, err) ||
            (is_new && !ensure_id(self, err)))
            return false;
        *document = write_fields(self);
        if (!bson_check_limits(*document, err) || !make_key(self, *document, err))
            return false;
        const Group *now = map_get(&self->groups, buffer_text(&self->key));
        if (now != group && (now || i + 1 < group->count))
            return needs_server("changing the fields that select documents of",
                                text_of(self->plan->location.name), err);
    }
    return true;
}

static void forget_fields(DumpUpdates *self) {
    arena_reset(&self->scratch);
    self->fields = (Map){0};
}

bool dump_updates_apply(DumpUpdates *self, Text *document, Error *err) {
    if (!self->groups.count)
        return true;
    if (!make_key(self, *document, err))
        return false;
    Group *group = map_get(&self->groups, buffer_text(&self->key));
    if (!group || (group->has_matched && !self->plan->updates_many))
        return true;
    forget_fields(self);
    return put_fields(self, *document, err) && apply_group(self, group, false, document, err);
}

ReadResult dump_updates_next_upsert(DumpUpdates *self, Text *document, Error *err) {
    while (self->plan->upserts && self->next_group < self->groups.count) {
        Group *group = self->groups.entries[self->next_group++].value;
        if (group->has_matched)
            continue;
        forget_fields(self);
        bool ok = put_field(self, (BsonElement){.key = id_key}, err); /* So that it comes first. */
        BsonElement condition;
        for (BsonWalk walk = bson_walk(group->query); ok && bson_next(&walk, &condition);)
            ok = put_field(self, wanted_value(condition), err);
        return ok && apply_group(self, group, true, document, err) ? READ_OK : READ_FAILED;
    }
    return READ_END;
}

/* Each document must keep the key that made it, and no earlier one may have had that key. */
static bool add_upserts(DumpUpdates *self, KeySet *keys, Buffer *documents) {
    ReadResult result;
    Error failure = {0};
    for (Text document;
         (result = dump_updates_next_upsert(self, &document, &failure)) == READ_OK;) {
        Text key = buffer_text(&self->key);
        if (!text_equal(key, self->groups.entries[self->next_group - 1].key) ||
            !key_set_add(keys, key))
            return false;
        buffer_add_text(documents, document);
    }
    return result == READ_END;
}

bool dump_updates_as_inserts(const WritePlan *plan, Spool *updates, Spool *inserts,
                             const atomic_bool *cancelled) {
    Buffer piece = {0}, documents = {0};
    KeySet keys = {0};
    Error failure = {0};
    ReadResult result = READ_OK;
    bool ok = true;
    for (size_t i = 0; ok && (result = spool_read_piece(updates, i, &piece, &failure)) == READ_OK;
         i++) {
        DumpUpdates *self = dump_updates_new(plan);
        for (Text records = buffer_text(&piece); records.length;)
            add_update(self, take_record(&records));
        documents.length = 0;
        ok = add_upserts(self, &keys, &documents) &&
             spool_add(inserts, buffer_text(&documents), &failure) && !*cancelled;
        dump_updates_free(self);
    }
    spool_complete(inserts);
    free(keys.slots);
    buffer_free(&piece);
    buffer_free(&documents);
    return result == READ_END;
}
