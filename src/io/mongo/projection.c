/* A server leaves out a scalar that a path runs into, and the scalars of an array. Neither shows if
 * a value is only ever looked into, so a path goes through maps and tuples, but never a bag. */
#include "io/mongo/projection.h"

#include "io/format/bson/bson_convert.h"

enum { PATH_DEPTH_MAX = 20 };

/* A dot would mean nesting, a dollar an operator, and digits a place in an array. */
bool key_is_addressable(Text key, bool is_nested) {
    return key.length && key.bytes[0] != '$' && !(is_nested && is_digit(key.bytes[0])) &&
           !memchr(key.bytes, '.', key.length) && !memchr(key.bytes, 0, key.length);
}

/* Adds to `stored`, whose parts are all keys, what `usage` needs of a value read as `field`. */
static void need(Usage *stored, const Field *field, const Usage *usage, Arena *arena) {
    bool is_by_name = field->type == TYPE_TUPLE && field->inner && usage->position_count &&
                      field->tuple_name != bson_object_id_mark;
    bool is_by_key = (field->type == TYPE_MAP || field->type == TYPE_BYTEARRAY) &&
                     usage->keys.count && !usage->position_count;
    stored->is_whole |= usage->is_whole || !(is_by_name || is_by_key);
    if (stored->is_whole)
        return;
    for (size_t i = 0; is_by_name && i < field->inner->count; i++) {
        const Field *member = &field->inner->fields[i];
        if (member->name && usage_of_position(usage, i))
            need(usage_add_key(stored, bson_key_of_name(member->name), arena), member,
                 usage_of_position(usage, i), arena);
    }
    Field value = schema_field(field->inner, 0);
    for (size_t i = 0; is_by_key && i < usage->keys.count; i++)
        need(usage_add_key(stored, usage->keys.entries[i].key, arena), &value,
             usage->keys.entries[i].value, arena);
}

static bool has_addressable_parts(const Usage *stored, int depth) {
    for (size_t i = 0; i < stored->keys.count; i++)
        if (!key_is_addressable(stored->keys.entries[i].key, depth > 0))
            return false;
    return !stored->is_whole && stored->keys.count && depth < PATH_DEPTH_MAX;
}

static void add_paths(bson_t *projection, const char *prefix, const Usage *stored, int depth,
                      Arena *arena) {
    for (size_t i = 0; i < stored->keys.count; i++) {
        const MapEntry *part = &stored->keys.entries[i];
        const char *path = arena_printf(arena, "%s%.*s", prefix, TEXT_ARGS(part->key));
        if (has_addressable_parts(part->value, depth + 1))
            add_paths(projection, arena_printf(arena, "%s.", path), part->value, depth + 1, arena);
        else
            BSON_APPEND_INT32(projection, path, 1);
    }
}

bson_t *projection_new(const BsonMapping *mapping, const Usage *usage) {
    Arena arena = {0};
    Usage document = {0};
    usage_add_key(&document, text_of("_id"), &arena)->is_whole = true;
    for (size_t i = 0; mapping->schema && i < mapping->schema->count; i++)
        if (usage_of_position(usage, i))
            need(usage_add_key(&document, bson_mapping_key(mapping, i), &arena),
                 &mapping->schema->fields[i], usage_of_position(usage, i), &arena);
    const Usage *whole = mapping->schema ? NULL : usage_of_position(usage, 0);
    if (whole && (whole->is_whole || whole->keys.count))
        need(&document, &(Field){.type = TYPE_MAP}, whole, &arena);

    bson_t *projection = has_addressable_parts(&document, 0) ? bson_new() : NULL;
    if (projection)
        add_paths(projection, "", &document, 0, &arena);
    arena_free(&arena);
    return projection;
}
