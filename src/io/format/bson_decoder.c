/* The documents of a collection nearly always have the same keys in the same order. So the decoder
 * remembers the type and key that it last saw at each position, and what it did with that element.
 * One masked comparison then replaces finding the key's end and looking the key up. */
#include "io/format/bson_decoder.h"

#include "data/format.h"
#include "io/format/bson_convert.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SLOT_COUNT = 256,
    HEAD_MAX = 16,            /* A type, a key and a NUL that two words can hold. */
    DOCUMENT_MAX = 128 << 20, /* Well beyond what any server stores. */
};

/* One key that is wanted, and where its values go. */
typedef struct Pick {
    Value *column;
    size_t row; /* The last one of this batch that had the key. */
    Field field;
    Text key;
    struct Pick *twin; /* Another field that reads the same key. */
    Cause missing, mistyped;
} Pick;

typedef enum Action {
    SKIP,
    TAKE_STRING,
    TAKE_WORD, /* Eight bytes that need only a tag. */
    TAKE_ANYTHING,
} Action;

/* The element that was last seen at some position. */
typedef struct Slot {
    uint64_t head[2], mask[2];
    Pick *pick;
    Value tag; /* For TAKE_WORD. */
    uint32_t head_size;
    uint8_t type;
    uint8_t fixed_size; /* Of the value, or 0 if that varies. */
    uint8_t action;
} Slot;

typedef struct BsonDecoder {
    Decoder decoder;
    RowOrigin origin;
    Context *context;
    BsonLayout layout;
    const Block *block;
    const char *at;

    Pick *picks;
    size_t pick_count;
    Map picks_by_key;
    uint64_t key_lengths; /* A bit for the length, modulo 64, of each wanted key. */
    Value *maps;          /* The column of a load with no schema, if that is used. */
    bool wants_whole, is_native;

    BatchStore store;
    BsonConverter *converter;
    Buffer scratch;
    Arena arena, batch_arena;
    const char *documents[BATCH_ROWS];
    Slot slots[SLOT_COUNT];
} BsonDecoder;

static size_t frame_documents(const Framing *framing, Text bytes, const char **damage) {
    size_t whole = 0;
    while (bytes.length - whole >= 4) {
        size_t size = load_u32(bytes.bytes + whole);
        if (size < BSON_EMPTY_SIZE || size > DOCUMENT_MAX) {
            *damage = "no document can have the length that is written there";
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

static void locate_row(const RowOrigin *origin, size_t row, Place *place) {
    const BsonDecoder *self = (const void *)((const char *)origin - offsetof(BsonDecoder, origin));
    const char *document = self->documents[row];
    place->format =
        self->block->offset == BSON_NO_OFFSET ? format_place_by_id : format_place_in_file;
    place->offset = offset_of(self, document);
    snprintf(place->name, sizeof place->name, "%s", self->block->name);
    describe_id((Text){document, load_u32(document)}, place);
}

static bool report_damage(BsonDecoder *self, const char *document) {
    Error *err = &self->context->err;
    const char *name = self->block->name;
    if (self->block->offset == BSON_NO_OFFSET)
        return error_set(err, ERROR_DATA, NO_SPAN, "\"%s\" holds a document that is not valid BSON",
                         name);
    return error_set(err, ERROR_DATA, NO_SPAN,
                     "\"%s\" is damaged at byte %" PRIu64 ": the document there is not valid BSON",
                     name, offset_of(self, document));
}

static void choose_action(const BsonDecoder *self, Slot *slot) {
    const Pick *pick = slot->pick;
    slot->action = pick ? TAKE_ANYTHING : SKIP;
    if (!pick || pick->twin)
        return;
    bool is_as_is = bson_is_read_as_is(slot->type, pick->field.type);
    if (slot->type == BSON_TYPE_UTF8 && is_as_is) {
        slot->action = TAKE_STRING;
    } else if (slot->type == BSON_TYPE_DATE_TIME &&
               (pick->field.type == TYPE_DATETIME || (is_as_is && self->is_native))) {
        slot->action = TAKE_WORD;
        slot->tag = value_datetime(0, self->context->env->zone);
    } else if ((slot->type == BSON_TYPE_DATE_TIME || slot->type == BSON_TYPE_INT64) && is_as_is) {
        slot->action = TAKE_WORD;
        slot->tag = value_long(0);
        slot->tag.bson_type = slot->type == BSON_TYPE_INT64 ? 0 : slot->type;
    }
}

static uint64_t low_bytes_mask(size_t count) {
    return count >= 8 ? UINT64_MAX : ((uint64_t)1 << 8 * count) - 1;
}

/* Fills `slot` from the element at `at`. `end` is its document's closing NUL. */
static __attribute__((noinline)) void learn(BsonDecoder *self, Slot *slot, const char *at,
                                            const char *end) {
    Text key = text_between(at + 1, bson_key_end(at + 1, end));
    size_t size = key.length + 2;
    slot->head_size = (uint32_t)size;
    slot->type = (uint8_t)*at;
    size_t fixed_size = bson_value_size(slot->type, (Text){at, 0});
    slot->fixed_size = fixed_size == SIZE_MAX ? 0 : (uint8_t)fixed_size;
    bool may_be_wanted = self->key_lengths >> key.length % 64 & 1;
    slot->pick = may_be_wanted ? map_get(&self->picks_by_key, key) : NULL;
    choose_action(self, slot);

    if (size > HEAD_MAX || text_end(self->block->bytes) - at < HEAD_MAX) {
        slot->mask[0] = 0; /* Nothing matches this. */
        slot->head[0] = 1;
        return;
    }
    slot->mask[0] = low_bytes_mask(size);
    slot->mask[1] = low_bytes_mask(size - size_min(size, 8));
    slot->head[0] = load_u64(at) & slot->mask[0];
    slot->head[1] = load_u64(at + 8) & slot->mask[1];
}

static inline bool slot_matches(const Slot *slot, const char *at) {
    return (((load_u64(at) & slot->mask[0]) ^ slot->head[0]) |
            ((load_u64(at + 8) & slot->mask[1]) ^ slot->head[1])) == 0;
}

static bool warn_of_loss(BsonDecoder *self, const Pick *pick, const BsonElement *element,
                         size_t row) {
    self->converter->cast.lost_value = false;
    Value offender = element->type == BSON_TYPE_DATE_TIME
                         ? value_datetime((int64_t)load_u64(element->value.bytes), ZONE_UTC)
                         : bson_element_value(element, &self->batch_arena);
    return context_warn(self->context, &pick->mistyped, offender, &self->store.batch, row);
}

static __attribute__((noinline)) bool take_anything(BsonDecoder *self, const Slot *slot, Text value,
                                                    size_t row) {
    BsonElement element = {.type = slot->type, .value = value};
    if (bson_is_nested(element.type) && !bson_is_sound(value))
        return report_damage(self, self->documents[row]);
    for (const Pick *pick = slot->pick; pick; pick = pick->twin) {
        pick->column[row] = bson_convert(&element, &pick->field, self->converter);
        if (self->converter->cast.lost_value && !warn_of_loss(self, pick, &element, row))
            return false;
    }
    return true;
}

static __attribute__((noinline)) bool fill_missing(BsonDecoder *self, size_t row) {
    for (size_t i = 0; i < self->pick_count; i++) {
        const Pick *pick = &self->picks[i];
        if (pick->row == row)
            continue;
        for (; pick; pick = pick->twin) {
            pick->column[row] = value_null();
            if (pick->missing.subject &&
                !context_warn(self->context, &pick->missing, value_null(), &self->store.batch, row))
                return false;
        }
    }
    return true;
}

/* No element that starts after `last_head` has HEAD_MAX bytes of the block left to compare. */
static inline bool pick_fields(BsonDecoder *self, Text document, size_t row, uintptr_t last_head) {
    const char *at = document.bytes + 4, *end = text_end(document) - 1;
    size_t wanted = self->pick_count;
    for (size_t position = 0; at < end; position++) {
        Slot *slot = &self->slots[position % SLOT_COUNT];
        if (__builtin_expect((uintptr_t)at > last_head || !slot_matches(slot, at), false))
            learn(self, slot, at, end);
        Text value = {at + slot->head_size, slot->fixed_size};
        if (value.bytes > end)
            return report_damage(self, document.bytes);
        Text rest = text_between(value.bytes, end);
        if (!value.length)
            value.length = slot->type == BSON_TYPE_UTF8 ? bson_string_size(rest)
                                                        : bson_rare_value_size(slot->type, rest);
        if (value.length > rest.length)
            return report_damage(self, document.bytes);
        at = text_end(value);

        Pick *pick = slot->pick;
        if (!pick || pick->row == row)
            continue;
        pick->row = row;
        Value *out = &pick->column[row];
        if (slot->action == TAKE_STRING) {
            *out = value_chararray(bson_valid_text(bson_string(value), &self->batch_arena));
        } else if (slot->action == TAKE_WORD) {
            *out = slot->tag;
            out->integer = (int64_t)load_u64(value.bytes);
        } else if (!take_anything(self, slot, value, row)) {
            return false;
        }
        if (--wanted == 0)
            return true;
    }
    return fill_missing(self, row);
}

/* Finds the next BATCH_ROWS documents or fewer, and checks that each is whole. */
static bool find_documents(BsonDecoder *self) {
    const char *at = self->at, *end = text_end(self->block->bytes);
    size_t count = 0;
    for (; count < BATCH_ROWS && at < end; count++) {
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
    self->at = at;
    self->store.batch.count = count;
    return true;
}

static Text document_of(const BsonDecoder *self, size_t row) {
    return (Text){self->documents[row], load_u32(self->documents[row])};
}

static bool pick_columns(BsonDecoder *self) {
    uintptr_t last_head = (uintptr_t)text_end(self->block->bytes) - HEAD_MAX;
    for (size_t i = 0; i < self->pick_count; i++)
        self->picks[i].row = SIZE_MAX;
    for (size_t row = 0, count = self->store.batch.count; row < count; row++)
        if (!pick_fields(self, document_of(self, row), row, last_head))
            return false;
    return true;
}

static bool take_whole_documents(BsonDecoder *self) {
    for (size_t row = 0; row < self->store.batch.count; row++) {
        if (!bson_is_sound(document_of(self, row)))
            return report_damage(self, self->documents[row]);
        self->maps[row] =
            bson_encoded_in(self->converter->dialect, TYPE_MAP, document_of(self, row));
    }
    return true;
}

/* Makes each row a map of just the keys that will be looked up. */
static void gather_maps(BsonDecoder *self) {
    size_t width = 2 * self->pick_count, count = self->store.batch.count;
    Value *entries = values_alloc(&self->batch_arena, width * count);
    for (size_t i = 0; i < self->pick_count; i++) {
        const Pick *pick = &self->picks[i];
        for (size_t row = 0; row < count; row++) {
            entries[row * width + 2 * i] = value_chararray(pick->key);
            entries[row * width + 2 * i + 1] = pick->column[row];
        }
    }
    for (size_t row = 0; row < count; row++)
        self->maps[row] = value_of_items(TYPE_MAP, entries + row * width, width);
}

static void decoder_start(Decoder *decoder, const Block *block) {
    BsonDecoder *self = (BsonDecoder *)decoder;
    self->block = block;
    self->at = block->bytes.bytes;
}

static ReadResult decoder_next(Decoder *decoder, const Batch **batch) {
    BsonDecoder *self = (BsonDecoder *)decoder;
    if (!self->block->bytes.length || self->at == text_end(self->block->bytes))
        return READ_END;
    arena_reset(&self->batch_arena);
    if (!find_documents(self) || (self->pick_count && !pick_columns(self)) ||
        (self->wants_whole && !take_whole_documents(self)))
        return READ_FAILED;
    if (self->maps && !self->wants_whole)
        gather_maps(self);
    *batch = &self->store.batch;
    return READ_OK;
}

static void decoder_free(Decoder *decoder) {
    BsonDecoder *self = (BsonDecoder *)decoder;
    arena_free(&self->arena);
    arena_free(&self->batch_arena);
    buffer_free(&self->scratch);
    free(self);
}

static void add_pick(BsonDecoder *self, Pick pick) {
    Pick *first = map_get(&self->picks_by_key, pick.key);
    if (first) {
        pick.twin = first->twin;
        first->twin = arena_copy(&self->arena, &pick, sizeof pick);
        return;
    }
    self->picks[self->pick_count] = pick;
    map_put(&self->picks_by_key, pick.key, &self->picks[self->pick_count++], &self->arena);
    self->key_lengths |= (uint64_t)1 << pick.key.length % 64;
}

static void pick_declared_fields(BsonDecoder *self, const BsonMapping *mapping) {
    self->picks = ARENA_ARRAY(&self->arena, Pick, self->store.used_count);
    for (size_t i = 0; i < self->store.used_count; i++) {
        size_t index = self->store.used[i];
        Field field = mapping->schema->fields[index];
        const char *subject = arena_printf(&self->arena, "\"%s\"", field.name);
        add_pick(self, (Pick){.column = self->store.columns[index],
                              .field = field,
                              .key = bson_mapping_key(mapping, index),
                              .missing = {mapping->span, subject, "is missing"},
                              .mistyped = {mapping->span, subject, cast_problem(field.type)}});
    }
}

static void pick_map_keys(BsonDecoder *self, const BsonMapping *mapping, const Usage *usage) {
    Map keys = {0};
    self->maps = self->store.columns[0];
    self->wants_whole = !bson_mapping_used_keys(mapping, usage, &keys, &self->arena);
    self->picks = ARENA_ARRAY(&self->arena, Pick, keys.count);
    for (size_t i = 0; !self->wants_whole && i < keys.count; i++) {
        Text key = keys.entries[i].key;
        /* With no AS, only this warning can show that a name is misspelt. */
        const char *subject =
            self->is_native ? arena_printf(&self->arena, "\"%s\"", key.bytes) : NULL;
        add_pick(self, (Pick){.column = values_alloc(&self->arena, BATCH_ROWS),
                              .field = field_of_type(TYPE_BYTEARRAY),
                              .key = key,
                              .missing = {mapping->span, subject, "is missing"}});
    }
}

Decoder *bson_decoder_new(const BsonMapping *mapping, const Usage *usage, BsonLayout layout,
                          Context *context) {
    BsonDialect dialect;
    if (!bson_mapping_dialect(mapping, context->env, &dialect, &context->err))
        return NULL;
    BsonDecoder *self = NEW(BsonDecoder);
    self->is_native = mapping->is_native;
    self->decoder = (Decoder){decoder_start, decoder_next, decoder_free};
    self->origin.locate = locate_row;
    self->context = context;
    self->layout = layout;
    Cast cast = {
        .arena = &self->batch_arena, .scratch = &self->scratch, .zone = context->env->zone};
    self->converter = bson_converter_new(cast, dialect, &self->arena);
    for (size_t i = 0; i < SLOT_COUNT; i++)
        self->slots[i].head[0] = 1; /* Under an empty mask, nothing matches this. */

    batch_store_init(&self->store, mapping->schema ? mapping->schema->count : 1, usage,
                     &self->arena);
    self->store.batch.origin = &self->origin;
    if (mapping->schema)
        pick_declared_fields(self, mapping);
    else
        pick_map_keys(self, mapping, usage);
    return &self->decoder;
}
