/* The documents at one place nearly always have the same keys in the same order. So the picker
 * remembers the type and key that it last saw at each position, and what it did with that element.
 * One masked comparison then replaces finding the key's end and looking the key up. */
#include "io/format/bson/bson_picker.h"

#include "data/hive_value.h"
#include "data/value_list.h"

enum {
    SLOT_COUNT = 128,
    HEAD_MAX = 16,  /* A type, a key and a NUL that two words can hold. */
    COLUMN_GAP = 4, /* So that the cells of a row fall in different cache sets. */
};

typedef enum Action {
    TAKE_ANYTHING,
    TAKE_STRING,
    TAKE_WORD, /* Eight bytes that need only a tag. */
    TAKE_INT32,
    TAKE_DOUBLE,
} Action;

/* The element that was last seen at some position. */
typedef struct Slot {
    uint64_t head[2], mask[2];
    Pick *pick;
    Value tag; /* What its value becomes, less the number. */
    uint32_t head_size;
    uint8_t type;
    uint8_t fixed_size; /* Of the value, or 0 if that varies. */
    uint8_t action;
} Slot;

struct BsonPicker {
    Picks *picks;          /* NULL if a row is its whole document. */
    const char **subjects; /* For each slot of the picks, in warnings. */
    Value *cells;          /* The columns, each of `capacity` rows and a gap. */
    size_t capacity;
    bool has_schema, is_native;
    bool tries_plain_id; /* Where a document has no "_id". Only in files can that be usual. */
    Span span;

    Context *context;
    BsonConverter *converter;
    Arena *lasting;
    const Batch *batch;
    size_t row;
    uintptr_t last_head; /* No element that starts later has HEAD_MAX bytes left to compare. */
};

static bool take(BsonPicker *self, const Pick *pick, const BsonElement *element, Value *out);

static void choose_action(const BsonPicker *self, Slot *slot) {
    slot->action = TAKE_ANYTHING;
    if (!slot->pick || slot->pick->twin)
        return;
    Type declared = slot->pick->field.type;
    if (declared == TYPE_BYTEARRAY && slot->pick->field.tuple_name == bson_column_mark)
        return;
    bool is_as_is = bson_is_read_as_is(slot->type, declared);
    if (slot->type == BSON_TYPE_UTF8 && is_as_is) {
        slot->action = TAKE_STRING;
    } else if (slot->type == BSON_TYPE_DOUBLE && is_as_is) {
        slot->action = TAKE_DOUBLE;
    } else if (slot->type == BSON_TYPE_INT32 && (is_as_is || declared == TYPE_LONG)) {
        slot->action = TAKE_INT32;
        slot->tag = is_as_is ? value_int(0) : value_long(0);
    } else if (slot->type == BSON_TYPE_DATE_TIME &&
               (declared == TYPE_DATETIME || (is_as_is && self->is_native))) {
        slot->action = TAKE_WORD;
        slot->tag = value_datetime(0, self->converter->cast.zone);
    } else if ((slot->type == BSON_TYPE_DATE_TIME || slot->type == BSON_TYPE_INT64) && is_as_is) {
        slot->action = TAKE_WORD;
        slot->tag = value_long(0);
        slot->tag.bson_type = slot->type == BSON_TYPE_INT64 ? 0 : slot->type;
    }
}

static uint64_t low_bytes_mask(size_t count) {
    return count >= 8 ? UINT64_MAX : ((uint64_t)1 << 8 * count) - 1;
}

static void match_nothing(Slot *slot) {
    slot->mask[0] = 0;
    slot->head[0] = 1;
}

/* Fills `slot` from the element at `at`. `end` is its document's closing NUL. */
static __attribute__((noinline)) void learn(const BsonPicker *self, const Picks *picks, Slot *slot,
                                            const char *at, const char *end) {
    Text key = text_between(at + 1, bson_key_end(at + 1, end));
    size_t size = key.length + 2;
    slot->head_size = (uint32_t)size;
    slot->type = (uint8_t)*at;
    slot->fixed_size = bson_fixed_size(slot->type);
    slot->pick = picks_find(picks, key);
    choose_action(self, slot);
    if (size > HEAD_MAX || (uintptr_t)at > self->last_head) {
        match_nothing(slot);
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

static __attribute__((noinline)) Slot *new_slots(Arena *arena) {
    Slot *slots = ARENA_ARRAY(arena, Slot, SLOT_COUNT);
    for (size_t i = 0; i < SLOT_COUNT; i++)
        match_nothing(&slots[i]);
    return slots;
}

/* The slot of a field of the row is that of its column. */
static const char *subject_of(const BsonPicker *self, const Pick *pick) {
    return self
        ->subjects[self->has_schema ? pick->slot / (self->capacity + COLUMN_GAP) : pick->slot];
}

static bool has_losses(const BsonPicker *self) {
    const Cast *cast = &self->converter->cast;
    return cast->lost_value || cast->lost_bytes || cast->lost_digits;
}

static __attribute__((noinline)) bool warn_of_losses(BsonPicker *self, const Pick *pick,
                                                     const BsonElement *element) {
    Cast *cast = &self->converter->cast;
    if (bson_is_nested(element->type) && !bson_is_sound(element->value))
        return false;
    Value offender = element->type == BSON_TYPE_DATE_TIME
                         ? value_datetime((int64_t)load_u64(element->value.bytes), ZONE_UTC)
                     : element->type == BSON_TYPE_UTF8
                         ? value_bytearray(bson_string(element->value))
                         : bson_element_value(element, cast->arena);
    Cause mistyped = {self->span, subject_of(self, pick), cast_problem(pick->field.type)};
    Cause garbled = cause_not_utf8(self->span, mistyped.subject);
    bool ok = (!cast->lost_value ||
               context_warn(self->context, &mistyped, offender, self->batch, self->row)) &&
              (!cast->lost_bytes ||
               context_warn(self->context, &garbled, offender, self->batch, self->row));
    if (ok && cast->lost_digits)
        hive_report_cut_timestamp(self->context, mistyped, offender, self->batch, self->row);
    cast->lost_value = cast->lost_bytes = cast->lost_digits = false;
    return ok && !context_failed(self->context);
}

static __attribute__((noinline)) bool take_anything(BsonPicker *self, const Slot *slot, Text value,
                                                    Value *items, bool is_row) {
    BsonElement element = {.type = slot->type, .value = value};
    for (const Pick *pick = slot->pick; pick; pick = pick->twin)
        if (!take(self, pick, &element, &items[pick->slot]) ||
            (is_row && has_losses(self) && !warn_of_losses(self, pick, &element)))
            return false;
    return true;
}

/* False for a value that must take the long way. */
static inline bool take_quickly(const Slot *slot, Text value, Value *out) {
    if (slot->action == TAKE_STRING) {
        *out = value_chararray(bson_string(value));
        return utf8_is_valid(bson_string(value));
    }
    if (slot->action == TAKE_DOUBLE) {
        *out = value_double((Value){.integer = (int64_t)load_u64(value.bytes)}.real);
        return true;
    }
    if (slot->action == TAKE_ANYTHING)
        return false;
    *out = slot->tag;
    out->integer =
        slot->action == TAKE_WORD ? (int64_t)load_u64(value.bytes) : (int32_t)load_u32(value.bytes);
    return true;
}

static bool fill_one_missing(BsonPicker *self, const Pick *pick, Text document, Value *out) {
    BsonElement id;
    if (self->tries_plain_id && text_is(pick->key, "_id") && strcmp(pick->field.name, "id") == 0 &&
        bson_find(document, text_of("id"), &id))
        return take(self, pick, &id, out) && (!has_losses(self) || warn_of_losses(self, pick, &id));
    *out = value_null();
    Cause missing = {self->span, subject_of(self, pick), "is missing"};
    /* With no AS, only this warning can show that a name is misspelt. */
    return (!self->has_schema && !self->is_native) ||
           context_warn(self->context, &missing, value_null(), self->batch, self->row);
}

static __attribute__((noinline)) bool fill_missing(BsonPicker *self, Text document, Value *items) {
    const Picks *picks = self->picks;
    for (const Pick *first = picks->at; first < picks->at + picks->count; first++)
        for (const Pick *pick = first; pick && first->seen != picks->serial; pick = pick->twin)
            if (!fill_one_missing(self, pick, document, &items[pick->slot]))
                return false;
    return true;
}

__attribute__((always_inline)) static inline bool
pick_members(BsonPicker *self, Picks *picks, Text document, Value *items, bool is_row) {
    const char *at = document.bytes + 4, *end = text_end(document) - 1;
    size_t wanted = picks->count;
    uint64_t serial = ++picks->serial;
    if (!wanted)
        return true;
    Slot *slots = picks->slots ? picks->slots : (picks->slots = new_slots(self->lasting));
    for (size_t position = 0; at < end; position++) {
        Slot *slot = &slots[position % SLOT_COUNT];
        if (__builtin_expect((uintptr_t)at > self->last_head || !slot_matches(slot, at), false))
            learn(self, picks, slot, at, end);
        Text value = {at + slot->head_size, slot->fixed_size};
        if (value.bytes > end)
            return false;
        Text rest = text_between(value.bytes, end);
        if (!value.length)
            value.length = bson_varying_size(slot->type, rest);
        if (value.length > rest.length)
            return false;
        at = text_end(value);

        Pick *pick = slot->pick;
        if (!pick || pick->seen == serial)
            continue;
        pick->seen = serial;
        if (!take_quickly(slot, value, &items[pick->slot]) &&
            !take_anything(self, slot, value, items, is_row))
            return false;
        if (--wanted == 0)
            return true;
    }
    return !is_row || fill_missing(self, document, items);
}

/* Makes `*out` a copy of the picks' blank, and gives its items. */
static inline Value *start_items(BsonPicker *self, const Picks *picks, Value *out) {
    Value *items = values_alloc(self->converter->cast.arena, picks->blank.length);
    for (size_t i = 0; i < picks->blank.length; i++)
        items[i] = picks->blank.items_[i];
    *out = picks->blank;
    out->items_ = items;
    return items;
}

static bool take_members(BsonPicker *self, Picks *picks, Text document, Value *out) {
    return pick_members(self, picks, document, start_items(self, picks, out), false);
}

/* An element that does not fill a tuple by name. */
static bool take_lone_element(BsonPicker *self, const Pick *bag, const BsonElement *element,
                              Value *out) {
    BsonConverter *converter = self->converter;
    bool is_declared = bag->field.type == TYPE_BAG;
    size_t width = is_declared ? bag->field.inner->count : 1;
    const Pick *only = is_declared ? bag->element->element : bag->element;
    Value *fields = values_alloc(converter->cast.arena, width);
    bool is_wrapper = width == 1 && (!is_declared || self->is_native);
    *out = is_wrapper ? bson_wrapper(fields) : value_tuple(fields, width);
    if (only)
        return take(self, only, element, fields);
    for (size_t i = 0; i < width; i++)
        fields[i] = value_null();
    converter->cast.lost_value |= width > 1 && element->type != BSON_TYPE_NULL;
    return true;
}

static bool take_bag(BsonPicker *self, const Pick *pick, Text array, Value *out) {
    Arena *arena = self->converter->cast.arena;
    Picks *members = pick->field.type == TYPE_BAG ? pick->element->members : NULL;
    ValueList tuples = {0};
    BsonWalk walk = bson_walk(array);
    for (BsonElement element; bson_next(&walk, &element);) {
        Value *tuple = value_list_next(&tuples, arena);
        if (!(members && element.type == BSON_TYPE_DOCUMENT
                  ? take_members(self, members, element.value, tuple)
                  : take_lone_element(self, pick, &element, tuple)))
            return false;
    }
    *out = value_bag(tuples.at, tuples.count);
    return bson_walk_ended(&walk);
}

/* `document` must have passed bson_is_sound. */
static bool take_whole_map(BsonPicker *self, const Pick *values, Text document, Value *out) {
    Arena *arena = self->converter->cast.arena;
    Items untyped = value_items(bson_encoded(TYPE_MAP, document), arena);
    Value *entries = values_alloc(arena, untyped.count);
    size_t count = 0;
    BsonElement element;
    for (BsonWalk walk = bson_walk(document);
         count < untyped.count && bson_next(&walk, &element);) {
        Value key = untyped.at[count];
        if (!text_equal(value_text(key), utf8_valid_text(element.key, arena)))
            continue; /* A repeated key. */
        entries[count++] = key;
        if (!take(self, values, &element, &entries[count++]))
            return false;
    }
    *out = value_of_items(TYPE_MAP, entries, count);
    return true;
}

static bool take(BsonPicker *self, const Pick *pick, const BsonElement *element, Value *out) {
    bool is_document = element->type == BSON_TYPE_DOCUMENT;
    if (is_document && pick->members)
        return take_members(self, pick->members, element->value, out);
    if (element->type == BSON_TYPE_ARRAY && pick_takes_elements(pick) &&
        (pick->field.type == TYPE_BAG || self->converter->dialect != BSON_CONNECTOR))
        return take_bag(self, pick, element->value, out);
    if (bson_is_nested(element->type) && !bson_is_sound(element->value))
        return false;
    if (is_document && pick->field.type == TYPE_MAP && pick->element)
        return take_whole_map(self, pick->element, element->value, out);
    *out = bson_convert(element, &pick->field, self->converter);
    return true;
}

size_t bson_picker_fill(BsonPicker *self, const char *const *documents, const char *limit) {
    self->last_head = (uintptr_t)limit - HEAD_MAX;
    size_t row = 0;
    for (size_t count = self->batch->count; row < count; self->row = ++row) {
        Text document = {documents[row], load_u32(documents[row])};
        Value *cell = &self->cells[row];
        if (!self->picks)
            *cell = bson_encoded_in(self->converter->dialect, TYPE_MAP, document);
        else if (!self->has_schema)
            cell = start_items(self, self->picks, cell);
        if (!(self->picks ? pick_members(self, self->picks, document, cell, true)
                          : bson_is_sound(document)))
            break;
    }
    self->row = 0;
    return row;
}

static void pick_declared_fields(BsonPicker *self, const BsonMapping *mapping, const Usage *usage,
                                 const Value **columns) {
    const Schema *schema = mapping->schema;
    Text *keys = ARENA_ARRAY(self->lasting, Text, schema->count);
    size_t used = 0;
    for (size_t i = 0; i < schema->count; i++) {
        keys[i] = bson_mapping_key(mapping, i);
        columns[i] = null_column;
        used += usage_of_position(usage, i) != NULL;
    }
    Picks *picks = self->picks = picks_of_fields(schema, keys, usage, self->lasting);
    self->capacity = batch_rows_for_width(used);
    size_t stride = self->capacity + COLUMN_GAP;
    self->cells = values_alloc(self->lasting, used * stride);
    self->subjects = ARENA_ARRAY(self->lasting, const char *, used);
    used = 0;
    for (Pick *first = picks->at; first < picks->at + picks->count; first++) {
        for (Pick *pick = first; pick; pick = pick->twin, used++) {
            self->subjects[used] = arena_printf(self->lasting, "\"%s\"", pick->field.name);
            columns[pick->slot] = self->cells + used * stride;
            pick->slot = used * stride;
        }
    }
}

/* Unless the document is wanted whole, each row is a map of just the keys that are looked up. */
static void pick_map_keys(BsonPicker *self, const Usage *usage, const Value **column) {
    *column = self->cells = values_alloc(self->lasting, BATCH_ROWS);
    self->capacity = BATCH_ROWS;
    if (usage && usage->is_whole)
        return;
    Field untyped = field_of_type(TYPE_BYTEARRAY);
    Picks *picks = self->picks =
        picks_of_keys(&untyped, usage ? usage : &(Usage){0}, self->lasting);
    self->capacity = batch_rows_for_width(picks->blank.length);
    self->subjects = ARENA_ARRAY(self->lasting, const char *, picks->blank.length);
    for (const Pick *pick = picks->at; pick < picks->at + picks->count; pick++)
        self->subjects[pick->slot] = arena_printf(self->lasting, "\"%.*s\"", TEXT_ARGS(pick->key));
}

BsonPicker *bson_picker_new(const BsonMapping *mapping, const Usage *usage, bool is_file,
                            Batch *batch, BsonConverter *converter, Context *context,
                            Arena *arena) {
    BsonPicker *self = ARENA_NEW(arena, BsonPicker);
    *self = (BsonPicker){.has_schema = mapping->schema != NULL,
                         .is_native = mapping->is_native,
                         .tries_plain_id = is_file && mapping->is_native && mapping->schema,
                         .span = mapping->span,
                         .context = context,
                         .converter = converter,
                         .lasting = arena,
                         .batch = batch};
    batch->width = mapping->schema ? mapping->schema->count : 1;
    batch->columns = ARENA_ARRAY(arena, const Value *, batch->width);
    if (mapping->schema)
        pick_declared_fields(self, mapping, usage, batch->columns);
    else
        pick_map_keys(self, usage_of_position(usage, 0), batch->columns);
    return self;
}

const Picks *bson_picker_picks(const BsonPicker *picker) {
    return picker->picks;
}

size_t bson_picker_capacity(const BsonPicker *picker) {
    return picker->capacity;
}
