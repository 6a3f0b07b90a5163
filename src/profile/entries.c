/* profile_finish: puts the tallies of each path together, and the paths in order. */
#include "base/utf8.h"
#include "data/bson.h"
#include "data/compare.h"
#include "profile/profile.h"

#include <stdlib.h>

void profile_add_share(Buffer *out, uint64_t part, uint64_t whole) {
    double percent = whole ? 100 * (double)part / (double)whole : 0;
    if (part && percent < 0.1)
        buffer_add(out, "<0.1%");
    else if (part && part < whole && (percent < 1 || percent > 99))
        buffer_printf(out, "%.1f%%", fmin(percent, 99.9));
    else
        buffer_printf(out, "%.0f%%", percent);
}

/* Text was counted as bytes. */
static Value as_shown(Value value, Kind kind, Arena *arena) {
    if (kind == KIND_TIMESTAMP)
        return value_long(value.integer);
    if (!type_is_text(value.type))
        return value;
    if (kind != KIND_BINARY)
        return value_chararray(utf8_valid_text(value_text(value), arena));
    value.bson_type = BSON_TYPE_BINARY;
    return value;
}

static const Tally *find_tally(Profile *profile, const Path *path, Kind kind) {
    int64_t slot = slot_of(path, kind).integer;
    Tally *tally = map_get(&profile->tallies, (Text){(const char *)&slot, sizeof slot});
    if (!tally)
        return NULL;
    tally->min = as_shown(tally->min, kind, &profile->arena);
    tally->max = as_shown(tally->max, kind, &profile->arena);
    for (size_t i = 0; i < COMMONEST_MAX; i++)
        tally->commonest[i] = as_shown(tally->commonest[i], kind, &profile->arena);
    return tally;
}

static void add_commonest(Commonest *list, const Tally *tally, Kind kind) {
    for (size_t i = 0; i < COMMONEST_MAX && tally->counts.commonest[i]; i++) {
        Common common = {kind, tally->commonest[i], tally->counts.commonest[i]};
        size_t at = list->count;
        while (at && list->at[at - 1].count < common.count)
            at--;
        if (at == COMMONEST_MAX)
            return;
        list->count = size_min(list->count + 1, COMMONEST_MAX);
        memmove(&list->at[at + 1], &list->at[at], (list->count - at - 1) * sizeof common);
        list->at[at] = common;
    }
}

static void add_kind(PathEntry *entry, Kind kind) {
    const Tally *tally = entry->tallies[kind];
    size_t at = entry->kind_count++;
    for (; at && entry_count_of(entry, entry->kinds[at - 1]) < tally->counts.total; at--)
        entry->kinds[at] = entry->kinds[at - 1];
    entry->kinds[at] = kind;
    entry->count += tally->counts.total;
    if (kind_is_scalar(kind)) {
        entry->distinct += tally->counts.distinct;
        add_commonest(&entry->commonest, tally, kind);
    }
}

static void find_range(PathEntry *entry) {
    for (const Kind *kind = entry->kinds; kind < entry->kinds + entry->kind_count; kind++) {
        const Tally *tally = entry->tallies[*kind];
        if (value_is_null(tally->min) || *kind == KIND_BOOLEAN)
            continue;
        bool is_first = entry->range_kind == KIND_NULL;
        if (!is_first && !(kind_is_number(*kind) && kind_is_number(entry->range_kind)))
            continue;
        if (is_first)
            entry->range_kind = *kind;
        if (is_first || value_measure(tally->min) < value_measure(entry->min))
            entry->min = tally->min;
        if (is_first || value_measure(tally->max) > value_measure(entry->max))
            entry->max = tally->max;
        histogram_merge(&entry->histogram, &tally->counts.histogram);
    }
}

/* A key is quoted if it could be taken for anything else. */
static void add_key(Buffer *out, Text key) {
    bool is_plain = key.length > 0;
    for (size_t i = 0; i < key.length; i++)
        is_plain &= (unsigned char)key.bytes[i] > ' ' && !strchr(".[]*\"\\", key.bytes[i]);
    buffer_add(out, is_plain ? "" : "\"");
    for (const char *at = key.bytes; at < text_end(key); at++) {
        buffer_add(out, *at == '"' || *at == '\\' ? "\\" : "");
        *at ? buffer_add_char(out, *at) : buffer_add(out, "\\0");
    }
    buffer_add(out, is_plain ? "" : "\"");
}

static const char *name_of(const Path *path, const PathEntry *parent, Arena *arena) {
    Buffer name = {0};
    buffer_add(&name, parent->name);
    buffer_add(&name, path->link == LINK_ELEMENT ? "[]" : name.length ? "." : "");
    buffer_add(&name, path->link == LINK_WILDCARD ? "*" : "");
    if (path->link == LINK_KEY || path->link == LINK_FIELD)
        add_key(&name, utf8_valid_text(path->key, arena));
    return buffer_finish(&name, arena);
}

static int compare_members(const void *first, const void *second) {
    const Path *a = *(Path *const *)first, *b = *(Path *const *)second;
    return a->position == b->position  ? key_compare(a->key, b->key)
           : a->position < b->position ? -1
                                       : 1;
}

static PathEntry *new_entry(Profile *profile, const Path *path, const PathEntry *parent);

static void add_children(Profile *profile, const Path *path, PathEntry *entry) {
    Arena *arena = &profile->arena;
    Path **children = ARENA_ARRAY(arena, Path *, path->members.count + 2);
    size_t count = 0;
    for (size_t i = 0; i < path->members.count; i++) {
        children[count] = path->members.entries[i].value;
        count += !children[count]->merged_into;
    }
    qsort(children, count, sizeof(Path *), compare_members);
    children[count++] = path->wildcard;
    children[count++] = path->element;
    for (size_t i = 0; i < count; i++)
        if (children[i])
            ARENA_APPEND(arena, entry->children, entry->child_count,
                         new_entry(profile, children[i], entry));
}

static PathEntry *new_entry(Profile *profile, const Path *path, const PathEntry *parent) {
    PathEntry *entry = ARENA_NEW(&profile->arena, PathEntry);
    *entry = (PathEntry){"", path->link, path->key};
    if (parent) {
        entry->name = name_of(path, parent, &profile->arena);
        entry->parent_count =
            entry_count_of(parent, path->link == LINK_ELEMENT ? KIND_ARRAY : KIND_OBJECT);
        ARENA_APPEND(&profile->arena, profile->entries, profile->entry_count, entry);
    }
    for (Kind kind = 0; kind < KIND_COUNT; kind++)
        if ((entry->tallies[kind] = find_tally(profile, path, kind)) && kind != KIND_KEY)
            add_kind(entry, kind);
    if (entry->tallies[KIND_KEY]) {
        entry->distinct_keys = entry->tallies[KIND_KEY]->counts.distinct;
        add_commonest(&entry->commonest_keys, entry->tallies[KIND_KEY], KIND_KEY);
    }
    find_range(entry);
    add_children(profile, path, entry);
    return entry;
}

void profile_finish(Profile *profile) {
    profile->root = new_entry(profile, profile->tree.root, NULL);
}
