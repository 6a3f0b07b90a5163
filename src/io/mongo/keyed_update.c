#include "io/mongo/keyed_update.h"

#include "io/format/bson/bson_convert.h"
#include "io/mongo/spool.h"
#include "io/mongo/update_template.h"

struct KeyedUpdate {
    const BsonEncoder *encoder;
    Map keys; /* To the Cause for a null. */
};

const KeyedUpdate *keyed_update_new(Text keys, const BsonEncoder *encoder, const StorageSpec *spec,
                                    Arena *arena, Error *err) {
    KeyedUpdate *self = ARENA_NEW(arena, KeyedUpdate);
    self->encoder = encoder;
    for (char *rest = arena_string(arena, keys); rest;) {
        const char *name = arena_string(arena, text_trim(text_of(strsep(&rest, ","))));
        Text key = bson_key_of_name(name);
        if (!update_is_plain_key(key) || !bson_encoder_may_write(encoder, key)) {
            error_set(err, ERROR_SCRIPT, NO_SPAN, "no field is stored as the key \"%s\"", name);
            schema_hint(spec->schema, err);
            return NULL;
        }
        Cause cause = update_null_key(key, spec->span, arena);
        map_put(&self->keys, key, arena_copy(arena, &cause, sizeof cause), arena);
    }
    return self;
}

/* All such rows would overwrite one document. */
static bool refuse_missing(Text key, Error *err) {
    error_set(err, ERROR_DATA, NO_SPAN, "a row has no \"%.*s\" to update by", TEXT_ARGS(key));
    return error_hint(err,
                      "FILTER such rows out; or leave out 'update [...]', to insert every row");
}

static bool write_query(const KeyedUpdate *self, Text document, const Batch *batch, size_t row,
                        Buffer *out, Context *context) {
    size_t query = bson_begin_nested(out, BSON_TYPE_DOCUMENT, text_of("q"));
    for (size_t i = 0; i < self->keys.count; i++) {
        const MapEntry *key = &self->keys.entries[i];
        BsonElement field;
        if (!bson_find(document, key->key, &field))
            return refuse_missing(key->key, &context->err) ||
                   context_blame_row(context, batch, row);
        if (field.type == BSON_TYPE_UNDEFINED)
            field = (BsonElement){BSON_TYPE_NULL, key->key, text_of("")};
        if (field.type == BSON_TYPE_NULL &&
            !context_warn(context, key->value, value_null(), batch, row))
            return false;
        if (field.type != BSON_TYPE_DOCUMENT && field.type != BSON_TYPE_REGEX) {
            bson_add_element(out, &field);
            continue;
        }
        size_t condition = bson_begin_nested(out, BSON_TYPE_DOCUMENT, key->key);
        bson_add_element(out, &(BsonElement){field.type, text_of("$eq"), field.value});
        bson_end_document(out, condition);
    }
    bson_end_document(out, query);
    return true;
}

/* The keys are set too, since an older server refuses a $set with nothing in it. */
static bool write_change(Text document, Buffer *out, Error *err) {
    size_t change = bson_begin_nested(out, BSON_TYPE_DOCUMENT, text_of("u"));
    size_t before = out->length;
    size_t fields = bson_begin_nested(out, BSON_TYPE_DOCUMENT, text_of("$set"));
    BsonElement field, id = {0};
    for (BsonWalk walk = bson_walk(document); bson_next(&walk, &field);) {
        if (!update_is_plain_key(field.key))
            return error_set(err, ERROR_DATA, NO_SPAN,
                             "the key \"%.*s\" would act as a path in an update",
                             TEXT_ARGS(field.key));
        if (text_is(field.key, "_id"))
            id = field;
        else
            bson_add_element(out, &field);
    }
    bson_end_document(out, fields);
    if (id.type && out->length - fields == BSON_EMPTY_SIZE)
        out->length = before;
    if (id.type) {
        fields = bson_begin_nested(out, BSON_TYPE_DOCUMENT, text_of("$setOnInsert"));
        bson_add_element(out, &id);
        bson_end_document(out, fields);
    }
    bson_end_document(out, change);
    return true;
}

bool keyed_update_fill(const KeyedUpdate *self, const Batch *batch, Buffer *out, Context *context) {
    Buffer documents = {0};
    bool ok = bson_encode(self->encoder, batch, &documents, context);
    Text rest = buffer_text(&documents);
    for (size_t row = 0; ok && row < batch->count; row++) {
        Text document = take_record(&rest);
        size_t start = bson_begin_document(out);
        if (!(ok = write_query(self, document, batch, row, out, context)))
            break;
        ok = write_change(document, out, &context->err);
        bson_end_document(out, start);
        ok = (ok && bson_check_limits(text_from(buffer_text(out), start), &context->err)) ||
             context_blame_row(context, batch, row);
    }
    buffer_free(&documents);
    return ok;
}
