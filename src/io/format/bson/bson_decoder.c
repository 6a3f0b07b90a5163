#include "io/format/bson/bson_decoder.h"

#include "data/format.h"
#include "io/format/bson/bson_picker.h"
#include "io/format/json/json_export.h"
#include "io/format/lines.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DOCUMENT_MAX = 128 << 20 }; /* Well beyond what any server stores. */

typedef struct BsonDecoder {
    Decoder decoder;
    RowOrigin origin;
    Context *context;
    BsonLayout layout;
    const Block *block;
    Text rest; /* Of the block, or of the documents that the export has converted. */
    bool is_export;
    JsonExport export;

    Batch batch;
    BsonPicker *picker;
    Buffer scratch;
    Arena arena, batch_arena;
    const char *documents[BATCH_ROWS];
} BsonDecoder;

static size_t frame_documents(const Framing *framing, Text bytes, const char **damage) {
    size_t whole = 0;
    while (bytes.length - whole >= 4) {
        size_t size = load_u32(bytes.bytes + whole);
        if (size < BSON_EMPTY_SIZE || size > DOCUMENT_MAX) {
            *damage = size < BSON_EMPTY_SIZE
                          ? "no document can have the length that is written there"
                          : "the length that is written there is over the 128 MB that a document "
                            "may have";
            break;
        }
        if (size > bytes.length - whole)
            break;
        whole += size;
    }
    return whole;
}

const Framing bson_file_framing = {.frame = frame_documents};

static void format_place_in_file(Buffer *out, const Place *place) {
    buffer_printf(out, "byte %" PRIu64 " of %s", place->offset, place->name);
    if (place->id[0])
        buffer_printf(out, " (_id %s)", place->id);
}

static void format_place_by_id(Buffer *out, const Place *place) {
    if (place->id[0])
        buffer_printf(out, "_id %s in %s", place->id, place->name);
    else
        buffer_printf(out, "a document of %s", place->name);
}

static uint64_t offset_of(const BsonDecoder *self, const char *document) {
    return self->block->offset + (uint64_t)(document - self->block->bytes.bytes);
}

static void describe_id(Text document, Place *place) {
    BsonElement id;
    if (!bson_find(document, text_of("_id"), &id) ||
        (bson_is_nested(id.type) && !bson_is_sound(id.value)))
        return;
    Arena arena = {0};
    Buffer plain = {0}, quoted = {0};
    value_format(&plain, bson_element_value(&id, &arena));
    utf8_add_quoted(&quoted, buffer_text(&plain));
    bool is_plain = id.type != BSON_TYPE_UTF8 && quoted.length == plain.length + 2;
    snprintf(place->id, sizeof place->id, "%s", buffer_string(is_plain ? &plain : &quoted));
    buffer_free(&plain);
    buffer_free(&quoted);
    arena_free(&arena);
}

uint64_t bson_origin_offset(const RowOrigin *origin, size_t row) {
    const BsonDecoder *self = CONTAINER_OF(origin, BsonDecoder, origin);
    return offset_of(self, self->is_export ? self->export.starts[row] : self->documents[row]);
}

static void locate_row(const RowOrigin *origin, size_t row, Place *place) {
    const BsonDecoder *self = CONTAINER_OF(origin, BsonDecoder, origin);
    const char *document = self->documents[row];
    place->format = self->is_export                         ? line_place_format
                    : self->block->offset == BSON_NO_OFFSET ? format_place_by_id
                                                            : format_place_in_file;
    place->offset = bson_origin_offset(origin, row);
    snprintf(place->name, sizeof place->name, "%s", self->block->name);
    describe_id((Text){document, load_u32(document)}, place);
}

static bool report_damage(BsonDecoder *self, const char *document) {
    Error *err = &self->context->err;
    const char *name = self->block->name;
    size_t size = self->is_export
                      ? 0
                      : bson_document_size(text_between(document, text_end(self->block->bytes)));
    if (size && bson_is_deeper_than((Text){document, size}, NESTING_MAX))
        return error_set(err, ERROR_DATA, NO_SPAN,
                         "\"%s\" holds a document that is nested more than %d deep", name,
                         NESTING_MAX);
    if (self->block->offset == BSON_NO_OFFSET)
        return error_set(err, ERROR_DATA, NO_SPAN, "\"%s\" holds a document that is not valid BSON",
                         name);
    return error_set(err, ERROR_DATA, NO_SPAN,
                     "\"%s\" is damaged at byte %" PRIu64 ": the document there is not valid BSON",
                     name, offset_of(self, document));
}

/* Finds the documents of the next batch, and checks that each is whole. */
static bool find_documents(BsonDecoder *self) {
    const char *at = self->rest.bytes, *end = text_end(self->rest);
    size_t count = 0, capacity = bson_picker_capacity(self->picker);
    for (; count < capacity && at < end; count++) {
        if (self->layout == BSON_IN_ARRAY) {
            if (*at != BSON_TYPE_DOCUMENT)
                return report_damage(self, at);
            at = bson_key_end(at + 1, end);
            at += at < end;
        }
        size_t size = bson_document_size(text_between(at, end));
        if (!size)
            return report_damage(self, at);
        self->documents[count] = at;
        at += size;
    }
    self->rest = text_between(at, end);
    self->batch.count = count;
    return true;
}

static void decoder_start(Decoder *decoder, const Block *block) {
    BsonDecoder *self = (BsonDecoder *)decoder;
    self->block = block;
    self->rest = block->bytes;
    self->is_export = block->framing == &json_framing;
    if (self->is_export)
        json_export_start(&self->export, block);
}

static ReadResult decoder_next(Decoder *decoder, const Batch **batch) {
    BsonDecoder *self = (BsonDecoder *)decoder;
    if (self->is_export) {
        if (!json_export_next(&self->export, bson_picker_picks(self->picker),
                              bson_picker_capacity(self->picker), &self->context->err))
            return READ_FAILED;
        self->rest = buffer_text(&self->export.documents);
    }
    if (!self->rest.length)
        return READ_END;
    arena_reset(&self->batch_arena);
    if (!find_documents(self))
        return READ_FAILED;
    size_t count = bson_picker_fill(self->picker, self->documents, text_end(self->rest));
    if (count < self->batch.count && !context_failed(self->context))
        report_damage(self, self->documents[count]);
    *batch = &self->batch;
    return count < self->batch.count ? READ_FAILED : READ_OK;
}

static void decoder_free(Decoder *decoder) {
    BsonDecoder *self = (BsonDecoder *)decoder;
    arena_free(&self->arena);
    arena_free(&self->batch_arena);
    buffer_free(&self->scratch);
    buffer_free(&self->export.documents);
    free(self);
}

Decoder *bson_decoder_new(const BsonMapping *mapping, const Usage *usage, BsonLayout layout,
                          Context *context) {
    BsonDialect dialect;
    if (!bson_mapping_dialect(mapping, context->env, &dialect, &context->err))
        return NULL;
    BsonDecoder *self = NEW(BsonDecoder);
    self->decoder = (Decoder){decoder_start, decoder_next, decoder_free};
    self->origin.locate = locate_row;
    self->context = context;
    self->layout = layout;
    Cast cast = {
        .arena = &self->batch_arena, .scratch = &self->scratch, .zone = context->env->zone};
    BsonConverter *converter = bson_converter_new(cast, dialect, &self->arena);
    self->picker = bson_picker_new(mapping, usage, layout == BSON_BACK_TO_BACK, &self->batch,
                                   converter, context, &self->arena);
    self->batch.origin = &self->origin;
    return &self->decoder;
}
