/* Each worker has a private copy of the parts of the tree that it has met, so it takes the lock
 * only for a new path. Objects mostly repeat the order of their keys, so the key that came next the
 * last time is tried first. Nulls, booleans and objects are counted on the spot. */
#include "profile/walk.h"

#include "data/bson.h"

typedef enum Counter { NULLS, FALSES, TRUES, OBJECTS, COUNTER_COUNT } Counter;

typedef struct Step {
    Text key;
    struct Step *follower, *first; /* Guesses at the next key, and at the first one inside. */
    uint64_t object;               /* The last that had this key. */
    size_t position;
    Value slot; /* Of KIND_NULL, from which the others follow. */
    uint64_t counts[COUNTER_COUNT];

    Path *path;
    Map members; /* Of Step. */
    struct Step *wildcard, *element;
    bool is_open;
} Step;

typedef struct Walker {
    Stage *stage;
    PathTree *tree;
    Step **steps; /* The first is the root. */
    size_t step_count;
    Text *names; /* "$0", "$1" and so on. */
    size_t name_count;
    uint64_t object_count;
    bool has_failed;
    size_t row_count;
    Value columns[SEEN_WIDTH][BATCH_ROWS];
} Walker;

/* How far the walk of one object has come. */
typedef struct Cursor {
    Step *object, **guess;
    uint64_t serial;
    size_t position;
} Cursor;

static bool emit_rows(Walker *walker) {
    const Value *columns[] = {walker->columns[0], walker->columns[1], walker->columns[2]};
    Batch batch = {walker->row_count, SEEN_WIDTH, columns};
    walker->row_count = 0;
    walker->has_failed = walker->has_failed || !stage_emit(walker->stage, &batch);
    return !walker->has_failed;
}

static inline void add_row(Walker *walker, int64_t slot, Value value, int64_t count) {
    size_t row = walker->row_count++;
    value_store(&walker->columns[SEEN_SLOT][row], TYPE_LONG, (uint64_t)slot, 0);
    walker->columns[SEEN_VALUE][row] = value;
    value_store(&walker->columns[SEEN_COUNT][row], TYPE_LONG, (uint64_t)count, 0);
    if (walker->row_count == BATCH_ROWS)
        emit_rows(walker);
}

static inline void see(Walker *walker, const Step *step, Kind kind, Value value) {
    add_row(walker, step->slot.integer + kind, value, 1);
}

static Step *add_step(Walker *walker, Path *path) {
    Arena *arena = &walker->stage->arena;
    Step *step = ARENA_NEW(arena, Step);
    *step = (Step){path->key, .position = SIZE_MAX, .slot = slot_of(path, KIND_NULL), .path = path};
    ARENA_APPEND(arena, walker->steps, walker->step_count, step);
    return step;
}

static Step *only_child(Walker *walker, Step *parent, Link link) {
    Step **child = link == LINK_ELEMENT ? &parent->element : &parent->wildcard;
    if (!*child)
        *child = add_step(walker, path_child(walker->tree, parent->path, link, text_of("")));
    return *child;
}

/* NULL if the key goes to the wildcard. */
static Step *find_member(Walker *walker, Step *object, Link link, Text key) {
    Step *member = map_get(&object->members, key);
    if (member)
        return member;
    if (object == walker->steps[0] && text_is(key, "_id"))
        link = LINK_FIELD;
    if (link == LINK_KEY && (object->is_open || key_looks_like_id(key)))
        return NULL;
    Path *path = path_child(walker->tree, object->path, link, key);
    if (path->link == LINK_WILDCARD) {
        object->is_open = true;
        return NULL;
    }
    member = add_step(walker, path);
    map_put(&object->members, key, member, &walker->stage->arena);
    return member;
}

static Cursor enter_object(Walker *walker, Step *object) {
    object->counts[OBJECTS]++;
    return (Cursor){object, &object->first, ++walker->object_count};
}

/* NULL for a key that the object has had already: as in a LOAD, the first counts. */
static inline Step *next_member(Walker *walker, Cursor *cursor, Link link, Text key) {
    Step *member = *cursor->guess;
    if (!member || member->key.length != key.length ||
        !bytes_equal(member->key.bytes, key.bytes, key.length))
        member = find_member(walker, cursor->object, link, key);
    size_t position = cursor->position++;
    if (!member) {
        member = only_child(walker, cursor->object, LINK_WILDCARD);
        see(walker, member, KIND_KEY, value_bytearray(key));
        return member;
    }
    *cursor->guess = member;
    cursor->guess = &member->follower;
    if (member->object == cursor->serial)
        return NULL;
    member->object = cursor->serial;
    member->position = size_min(member->position, position);
    return member;
}

static void walk_scalar(Walker *walker, Step *step, Value value) {
    Kind kind = kind_of(value);
    if (kind <= KIND_BOOLEAN)
        step->counts[kind == KIND_NULL ? NULLS : value.integer ? TRUES : FALSES]++;
    else if (kind == KIND_DATETIME)
        see(walker, step, kind, value_datetime(value.integer, walker->stage->context->env->zone));
    else if (type_is_text(value.type))
        see(walker, step, kind, value_bytearray(value_text(value)));
    else
        see(walker, step, kind, value);
}

static void walk_bson(Walker *walker, Step *step, bool is_array, Text document);

static inline void walk_element(Walker *walker, Step *step, const BsonElement *element) {
    if (element->type == BSON_TYPE_UTF8)
        see(walker, step, KIND_CHARARRAY, value_bytearray(bson_string(element->value)));
    else if (element->type == BSON_TYPE_INT32)
        see(walker, step, KIND_INT, value_int((int32_t)load_u32(element->value.bytes)));
    else if (element->type == BSON_TYPE_BOOL)
        step->counts[FALSES + (element->value.bytes[0] != 0)]++;
    else if (element->type == BSON_TYPE_NULL)
        step->counts[NULLS]++;
    else if (bson_is_nested(element->type))
        walk_bson(walker, step, element->type == BSON_TYPE_ARRAY, element->value);
    else
        walk_scalar(walker, step, bson_element_value(element, &walker->stage->batch_arena));
}

static void walk_bson(Walker *walker, Step *step, bool is_array, Text document) {
    BsonWalk walk = bson_walk(document);
    BsonElement element;
    if (is_array) {
        int64_t length = 0;
        for (; bson_next(&walk, &element); length++)
            walk_element(walker, only_child(walker, step, LINK_ELEMENT), &element);
        see(walker, step, KIND_ARRAY, value_long(length));
        return;
    }
    for (Cursor cursor = enter_object(walker, step); bson_next(&walk, &element);) {
        Step *member = next_member(walker, &cursor, LINK_KEY, element.key);
        if (member)
            walk_element(walker, member, &element);
    }
}

static void walk_value(Walker *walker, Step *step, Value value, const Schema *inner);

static Text position_name(Walker *walker, size_t position) {
    Arena *arena = &walker->stage->arena;
    while (walker->name_count <= position)
        ARENA_APPEND(arena, walker->names, walker->name_count,
                     text_of(arena_printf(arena, "$%zu", walker->name_count)));
    return walker->names[position];
}

static void walk_tuple(Walker *walker, Step *step, Items fields, const Schema *schema) {
    Cursor cursor = enter_object(walker, step);
    for (size_t i = 0; i < size_max(fields.count, schema ? schema->count : 0); i++) {
        Field field = schema_field(schema, i);
        Text key = field.name ? text_of(field.name) : position_name(walker, i);
        Step *member = next_member(walker, &cursor, schema ? LINK_FIELD : LINK_KEY, key);
        if (member)
            walk_value(walker, member, i < fields.count ? fields.at[i] : value_null(), field.inner);
    }
}

static void walk_value(Walker *walker, Step *step, Value value, const Schema *inner) {
    if (!type_is_nested(value.type)) {
        walk_scalar(walker, step, value);
        return;
    }
    if (value.is_encoded && !inner) {
        walk_bson(walker, step, value.type != TYPE_MAP, value_text(value));
        return;
    }
    Items items = value_items(value, &walker->stage->batch_arena);
    if (value.type == TYPE_TUPLE) {
        walk_tuple(walker, step, items, inner);
    } else if (value.type == TYPE_BAG) {
        for (const Value *tuple = items.at; tuple < items.at + items.count; tuple++)
            walk_value(walker, only_child(walker, step, LINK_ELEMENT),
                       inner ? *tuple : *bson_unwrapped(tuple), inner);
        see(walker, step, KIND_ARRAY, value_long((int64_t)items.count));
    } else {
        Cursor cursor = enter_object(walker, step);
        for (size_t i = 0; i < items.count; i += 2) {
            Step *member = next_member(walker, &cursor, LINK_KEY, value_text(items.at[i]));
            if (member)
                walk_value(walker, member, items.at[i + 1], schema_field(inner, 0).inner);
        }
    }
}

static void start(Stage *stage) {
    Walker *walker = stage->state;
    walker->stage = stage;
    walker->tree = ((const Walk *)stage->op->node->data)->tree;
}

static bool push_walk(Stage *stage, const Batch *rows, const Batch *values) {
    const Walk *walk = stage->op->node->data;
    Walker *walker = stage->state;
    if (!walker->steps)
        add_step(walker, walk->tree->root);
    arena_reset(&stage->batch_arena);
    Value *fields = values_alloc(&stage->batch_arena, values->width);
    for (size_t row = 0; row < values->count && !walker->has_failed; row++) {
        for (size_t i = 0; i < values->width; i++)
            fields[i] = values->columns[i][row];
        walk_value(walker, walker->steps[0],
                   walk->columns ? value_tuple(fields, values->width) : fields[0], walk->columns);
    }
    return emit_rows(walker);
}

static bool flush_walk(Stage *stage) {
    static const Kind kinds[COUNTER_COUNT] = {[NULLS] = KIND_NULL,
                                              [FALSES] = KIND_BOOLEAN,
                                              [TRUES] = KIND_BOOLEAN,
                                              [OBJECTS] = KIND_OBJECT};
    Walker *walker = stage->state;
    for (size_t i = 0; i < walker->step_count; i++) {
        const Step *step = walker->steps[i];
        path_seen_at(walker->tree, step->path, step->position);
        for (Counter counter = 0; counter < COUNTER_COUNT; counter++)
            if (step->counts[counter])
                add_row(walker, step->slot.integer + kinds[counter],
                        kinds[counter] == KIND_BOOLEAN ? value_boolean(counter == TRUES)
                                                       : value_null(),
                        (int64_t)step->counts[counter]);
    }
    return emit_rows(walker);
}

static bool push_counted(Stage *stage, const Batch *rows, const Batch *values) {
    Walker *walker = stage->state;
    bool takes_merged = stage->op->class == &merged_operator;
    if (!walker->tree->merged_count)
        return takes_merged || stage_emit(stage, values);
    for (size_t row = 0; row < values->count; row++) {
        Value slot = values->columns[SEEN_SLOT][row];
        int64_t count = values->columns[SEEN_COUNT][row].integer;
        Path *path = slot_path(walker->tree, slot), *target = path_resolved(path);
        if (target->has_absorbed != takes_merged)
            continue;
        add_row(walker, slot_of(target, slot_kind(slot)).integer, values->columns[SEEN_VALUE][row],
                count);
        if (target->link == LINK_WILDCARD && path->link != LINK_WILDCARD)
            add_row(walker, slot_of(target, KIND_KEY).integer, value_bytearray(path->key), count);
    }
    return emit_rows(walker);
}

const OperatorClass walk_operator = {
    .stage_size = sizeof(Walker), .start = start, .push = push_walk, .flush = flush_walk};
const OperatorClass unmerged_operator = {
    .stage_size = sizeof(Walker), .start = start, .push = push_counted};
const OperatorClass merged_operator = {
    .stage_size = sizeof(Walker), .start = start, .push = push_counted};
