#include "profile/paths.h"

enum { SERIAL_DIGITS = 5, HEX_ID_LENGTH = 16, DATE_LENGTH = 10 };

static bool starts_with_date(Text key) {
    return key.length >= DATE_LENGTH && is_digit(key.bytes[0]) && key.bytes[4] == '-' &&
           key.bytes[7] == '-' && is_digit(key.bytes[9]);
}

bool key_looks_like_id(Text key) {
    size_t run = 0, longest_run = 0;
    bool has_letter = false, is_hex = true;
    for (const char *at = key.bytes; at < text_end(key); at++) {
        run = is_digit(*at) ? run + 1 : 0;
        longest_run = size_max(longest_run, run);
        has_letter |= is_letter(*at) || (*at & 0x80);
        is_hex &= hex_digit(*at) >= 0 || *at == '-';
        if (*at == '@' && at > key.bytes && memchr(at, '.', (size_t)(text_end(key) - at)))
            return true;
    }
    return longest_run && ((!has_letter && key.bytes[0] != '$') || longest_run >= SERIAL_DIGITS ||
                           starts_with_date(key) || (is_hex && key.length >= HEX_ID_LENGTH));
}

static Path *add_path(PathTree *tree, Path *parent, Link link, Text key) {
    Path *path = ARENA_NEW(&tree->arena, Path);
    *path = (Path){tree->count,
                   parent,
                   link,
                   {arena_string(&tree->arena, key), key.length},
                   .position = SIZE_MAX};
    ARENA_APPEND(&tree->arena, tree->paths, tree->count, path);
    return path;
}

void path_tree_init(PathTree *tree) {
    *tree = (PathTree){0};
    pthread_mutex_init(&tree->lock, NULL);
    tree->root = add_path(tree, NULL, LINK_FIELD, text_of(""));
}

void path_tree_free(PathTree *tree) {
    pthread_mutex_destroy(&tree->lock);
    arena_free(&tree->arena);
}

static void open_object(PathTree *tree, Path *object);

static Path *find_or_add(PathTree *tree, Path *parent, Link link, Text key) {
    if (link == LINK_KEY || link == LINK_FIELD) {
        Path *member = map_get(&parent->members, key);
        if (member)
            return path_resolved(member);
        if (link == LINK_KEY && parent->key_count == KEYS_MAX)
            open_object(tree, parent);
        if (link == LINK_FIELD || !parent->is_open) {
            member = add_path(tree, parent, link, key);
            map_put(&parent->members, key, member, &tree->arena);
            parent->key_count += link == LINK_KEY;
            return member;
        }
        link = LINK_WILDCARD;
    }
    Path **only = link == LINK_WILDCARD ? &parent->wildcard : &parent->element;
    return *only ? *only : (*only = add_path(tree, parent, link, text_of("")));
}

static void merge(PathTree *tree, Path *from, Path *into);

static void merge_child(PathTree *tree, Path *child, Path *new_parent) {
    if (child && !child->merged_into)
        merge(tree, child, find_or_add(tree, new_parent, child->link, child->key));
}

static void merge(PathTree *tree, Path *from, Path *into) {
    from->merged_into = into;
    tree->merged_count++;
    into->has_absorbed = true;
    into->position = size_min(into->position, from->position);
    if (from->is_open)
        open_object(tree, into);
    for (size_t i = 0; i < from->members.count; i++)
        merge_child(tree, from->members.entries[i].value, into);
    merge_child(tree, from->wildcard, into);
    merge_child(tree, from->element, into);
}

static void open_object(PathTree *tree, Path *object) {
    if (object->is_open)
        return;
    object->is_open = true;
    object->key_count = 0;
    for (size_t i = 0; i < object->members.count; i++) {
        Path *member = object->members.entries[i].value;
        if (member->link == LINK_KEY)
            merge(tree, member, find_or_add(tree, object, LINK_WILDCARD, text_of("")));
    }
}

static void open_widest_object(PathTree *tree) {
    Path *widest = NULL;
    for (Path **path = tree->paths; path < tree->paths + tree->count; path++)
        if (!(*path)->merged_into && (*path)->key_count > (widest ? widest->key_count : 1))
            widest = *path;
    if (widest)
        open_object(tree, widest);
}

Path *path_child(PathTree *tree, Path *parent, Link link, Text key) {
    pthread_mutex_lock(&tree->lock);
    if (tree->count - tree->merged_count > PATHS_MAX)
        open_widest_object(tree);
    Path *child = find_or_add(tree, path_resolved(parent), link, key);
    pthread_mutex_unlock(&tree->lock);
    return child;
}

void path_seen_at(PathTree *tree, Path *path, size_t position) {
    pthread_mutex_lock(&tree->lock);
    path = path_resolved(path);
    path->position = size_min(path->position, position);
    pthread_mutex_unlock(&tree->lock);
}
