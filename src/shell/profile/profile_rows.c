#include "data/schema_parser.h"
#include "data/value_list.h"
#include "shell/profile/profile_views.h"

static const char columns[] =
    "path:chararray, count:long, parents:long, present:double, "
    "types:{(type:chararray, count:long, share:double, min, max)}, distinct:long, "
    "commonest:{(value, type:chararray, count:long)}, min, max, distinct_keys:long, "
    "commonest_keys:{(key:chararray, count:long)}";

static Value count_of(uint64_t count) {
    return value_long((int64_t)count);
}

static Value share_of(uint64_t part, uint64_t whole) {
    return value_double((double)part / (double)whole);
}

static Value name_of(Kind kind) {
    return value_chararray(text_of(kind_name(kind)));
}

static Value types_of(const PathEntry *entry, Arena *arena) {
    Value *tuples = values_alloc(arena, entry->kind_count);
    for (size_t i = 0; i < entry->kind_count; i++) {
        const Tally *tally = entry->tallies[entry->kinds[i]];
        tuples[i] = TUPLE_OF(arena, name_of(entry->kinds[i]), count_of(tally->counts.total),
                             share_of(tally->counts.total, entry->count), tally->min, tally->max);
    }
    return value_bag(tuples, entry->kind_count);
}

static Value bag_of(const Commonest *list, Arena *arena) {
    Value *tuples = values_alloc(arena, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const Common *common = &list->at[i];
        tuples[i] =
            common->kind == KIND_KEY
                ? TUPLE_OF(arena, common->value, count_of(common->count))
                : TUPLE_OF(arena, common->value, name_of(common->kind), count_of(common->count));
    }
    return value_bag(tuples, list->count);
}

Items profile_rows(const Profile *profile, const Schema **schema, Arena *arena) {
    schema_parse_text(columns, arena, schema, &(Error){0});
    Value *rows = values_alloc(arena, profile->entry_count);
    for (size_t i = 0; i < profile->entry_count; i++) {
        const PathEntry *entry = profile->entries[i];
        bool has_keys = entry->link == LINK_WILDCARD;
        Value fields[] = {
            value_chararray(text_of(entry->name)),
            count_of(entry->count),
            count_of(entry->parent_count),
            entry_is_member(entry) ? share_of(entry->count, entry->parent_count) : value_null(),
            types_of(entry, arena),
            count_of(entry->distinct),
            bag_of(&entry->commonest, arena),
            entry->min,
            entry->max,
            has_keys ? count_of(entry->distinct_keys) : value_null(),
            has_keys ? bag_of(&entry->commonest_keys, arena) : value_null(),
        };
        rows[i] = tuple_copied(fields, COUNT_OF(fields), arena);
    }
    return (Items){rows, profile->entry_count};
}
