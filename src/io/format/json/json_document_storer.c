/* Each row becomes the document that a collection would get, and that becomes Extended JSON. */
#include "io/format/json/json_storage.h"

#include "io/format/bson/bson_encoder.h"
#include "io/format/json/json_extended.h"
#include "io/format/options.h"
#include "io/transport/file_storer.h"

typedef struct DocumentStorer {
    FileStorer file;
    const BsonEncoder *encoder;
    JsonStyle style;
} DocumentStorer;

static bool encode(const FileStorer *file, const Batch *batch, Buffer *out, Context *context) {
    const DocumentStorer *storer = (const DocumentStorer *)file;
    Cause cause = cause_not_utf8(file->storer.spec.location_span, "a field");
    Buffer documents = {0};
    bool ok = bson_encode(storer->encoder, batch, &documents, context);
    const char *at = documents.bytes;
    for (size_t row = 0; ok && row < batch->count; row++, at += load_u32(at)) {
        ok = json_from_bson(out, (Text){at, load_u32(at)}, storer->style) ||
             context_warn(context, &cause, value_null(), batch, row);
        buffer_add_char(out, '\n');
    }
    buffer_free(&documents);
    return ok;
}

bool extended_json_style(const StorageSpec *spec, JsonStyle *style, Error *err) {
    Text name = text_of(option_at(spec, 0, ""));
    *style = text_is_word(name, "relaxed")     ? JSON_RELAXED
             : text_is_word(name, "canonical") ? JSON_CANONICAL
                                               : JSON_EXACT;
    if (spec->option_count <= 1 && (*style != JSON_EXACT || !name.length))
        return true;
    error_set(err, ERROR_SCRIPT, spec->function_span,
              "ExtendedJson takes no argument, or else 'relaxed' or 'canonical'");
    return error_hint(err, "a LOAD names its fields with AS");
}

const Storer *extended_json_storer_new(const StorageSpec *spec, const Environment *env,
                                       Arena *arena, Error *err) {
    DocumentStorer *storer = ARENA_NEW(arena, DocumentStorer);
    file_storer_init(&storer->file, spec);
    storer->file.encode = encode;
    storer->file.part_suffix = ".json";
    if (!extended_json_style(spec, &storer->style, err))
        return NULL;
    BsonForm form = {.is_for_file = true, .has_no_limits = true, .unwraps_elements = true};
    storer->encoder = bson_encoder_new(spec->schema, &form, arena, err);
    return storer->encoder ? &storer->file.storer : NULL;
}
