#include "base/map.h"
#include "io/format/avro/avro_type.h"

typedef struct Merger {
    Arena *arena;
    Error *err;
    Map records; /* By the pair that they came from, which ends a cycle. */
} Merger;

static const AvroType *merge(Merger *merger, const AvroType *a, const AvroType *b,
                             const char *field);

static AvroType *copy_type(const AvroType *type, Arena *arena) {
    AvroType *copy = arena_copy(arena, type, sizeof *type);
    copy->members = NULL;
    copy->member_count = 0;
    for (size_t i = 0; i < type->member_count; i++)
        ARENA_APPEND(arena, copy->members, copy->member_count, type->members[i]);
    return copy;
}

static const AvroType *merge_records(Merger *merger, const AvroType *a, const AvroType *b) {
    const AvroType *pair[] = {a, b};
    Text key = {(const char *)pair, sizeof pair};
    AvroType *merged = map_get(&merger->records, key);
    if (merged)
        return merged;
    merged = copy_type(a, merger->arena);
    merged->is_merged = true;
    map_put(&merger->records, key, merged, merger->arena);
    for (const AvroMember *field = b->members; field < b->members + b->member_count; field++) {
        size_t index = avro_find_member(a, text_of(field->name));
        if (index == a->member_count) {
            ARENA_APPEND(merger->arena, merged->members, merged->member_count, *field);
            continue;
        }
        AvroMember *known = &merged->members[index];
        if (json_member(known->json, "default").kind == JSON_NULL)
            known->json = field->json;
        if (!(known->type = merge(merger, known->type, field->type, field->name)))
            return NULL;
    }
    return merged;
}

static const AvroType *merge_unions(const AvroType *a, const AvroType *b, Arena *arena) {
    AvroType *merged = copy_type(a, arena);
    for (size_t i = 0; b->kind == AVRO_UNION && i < b->member_count; i++)
        ARENA_APPEND(arena, merged->members, merged->member_count, b->members[i]);
    if (b->kind != AVRO_UNION)
        ARENA_APPEND(arena, merged->members, merged->member_count, (AvroMember){.type = b});
    return merged;
}

static bool has_text_form(AvroKind kind) {
    return type_is_number(avro_pig_type(kind)) || avro_pig_type(kind) == TYPE_CHARARRAY;
}

/* Any field loads as null where the file has one, so the result need not be a union with null. */
static const AvroType *merge(Merger *merger, const AvroType *a, const AvroType *b,
                             const char *field) {
    a = avro_without_null(a);
    b = avro_without_null(b);
    if (a->kind == AVRO_NULL || b->kind == AVRO_NULL)
        return a->kind == AVRO_NULL ? b : a;
    if (a->kind == AVRO_UNION || b->kind == AVRO_UNION)
        return a->kind == AVRO_UNION ? merge_unions(a, b, merger->arena)
                                     : merge_unions(b, a, merger->arena);
    if (a->kind == AVRO_RECORD && b->kind == AVRO_RECORD)
        return merge_records(merger, a, b);
    if (a->kind == b->kind && a->kind >= AVRO_ARRAY) {
        AvroType *merged = copy_type(a, merger->arena);
        merged->members->type = merge(merger, a->members->type, b->members->type, field);
        return merged->members->type ? merged : NULL;
    }
    Type first = avro_pig_type(a->kind), second = avro_pig_type(b->kind);
    if (first == second || (type_is_number(first) && type_is_number(second)))
        return first >= second ? a : b;
    if (has_text_form(a->kind) && has_text_form(b->kind))
        return avro_primitive(AVRO_STRING);
    error_set(merger->err, ERROR_DATA, NO_SPAN, "\"%s\" is %s there, but %s in an earlier file",
              field, b->name, a->name);
    return NULL;
}

const AvroType *avro_type_merge(const AvroType *first, const AvroType *second, Arena *arena,
                                Error *err) {
    return merge(&(Merger){arena, err}, first, second, first->name);
}
