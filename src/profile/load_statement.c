/* A type is declared only if it holds every value that was seen. Otherwise the field is untyped,
 * and keeps what is stored. An object is a tuple if all its keys can be names, and else a map.
 * If a key of the documents themselves cannot be a name, AS cannot reach it, so they are loaded
 * whole and a FOREACH looks the keys up. */
#include "profile/load_statement.h"

#include "base/file.h"
#include "base/utf8.h"
#include "data/number.h"
#include "io/transport/location.h"

#include <unictype.h>
#include <unistr.h>

enum { INDENT = 4, DEPTH_MAX = 40, NOTE_COLUMN = 44 };

typedef struct Writer {
    Buffer *out;
    Arena arena;
    Buffer notes; /* For the end of the line in hand. */
    size_t line_start;
} Writer;

void load_statement_add_string(Buffer *out, Text text) {
    buffer_add_char(out, '\'');
    for (int size; text.length; text = text_from(text, (size_t)size)) {
        ucs4_t c;
        size = u8_mbtouc(&c, (const uint8_t *)text.bytes, text.length);
        buffer_add(out, c == '\'' || c == '\\' ? "\\" : "");
        if (c == '$' || uc_is_cntrl(c) || uc_is_property_bidi_control(c))
            buffer_printf(out, "\\u%04x", c);
        else
            utf8_add(out, c);
    }
    buffer_add_char(out, '\'');
}

/* "u__x" is a name, but it reads the key "_x". */
static bool is_name(Text key) {
    for (size_t i = 0; i < key.length; i++)
        if (!is_word_char(key.bytes[i]))
            return false;
    return key.length && !is_digit(key.bytes[0]) && !text_starts_with(key, "u__");
}

static const PathEntry *child_linked(const PathEntry *entry, Link link) {
    for (size_t i = 0; i < entry->child_count; i++)
        if (entry->children[i]->link == link)
            return entry->children[i];
    return NULL;
}

static bool has_only_names(const PathEntry *object) {
    for (size_t i = 0; i < object->child_count; i++)
        if (!is_name(object->children[i]->key))
            return false;
    return object->child_count > 0;
}

/* The kind that holds all the values: KIND_NULL if there are none, and KIND_COUNT if none does. */
static Kind common_kind(const PathEntry *entry) {
    unsigned kinds = 0;
    for (size_t i = 0; i < entry->kind_count; i++)
        kinds |= entry->kinds[i] == KIND_NULL ? 0 : 1U << entry->kinds[i];
    if (kinds == (1U << KIND_INT | 1U << KIND_LONG))
        return KIND_LONG;
    if (kinds == (1U << KIND_INT | 1U << KIND_DOUBLE))
        return KIND_DOUBLE;
    return !kinds ? KIND_NULL : kinds & (kinds - 1) ? KIND_COUNT : (Kind)__builtin_ctz(kinds);
}

static Type scalar_type(const PathEntry *entry) {
    Kind kind = common_kind(entry);
    return kind > KIND_NULL && kind <= KIND_CHARARRAY ? (Type)kind : TYPE_BYTEARRAY;
}

static Buffer *begin_note(Writer *writer) {
    buffer_add(&writer->notes, writer->notes.length ? "; " : "");
    return &writer->notes;
}

static void note_kinds(Writer *writer, const PathEntry *entry, const char *subject) {
    Kind common = common_kind(entry);
    if (common == KIND_NULL) {
        buffer_printf(begin_note(writer), "%salways null", subject);
    } else if (entry->kind_count > 1 + (size_t)(entry->tallies[KIND_NULL] != NULL)) {
        buffer_printf(begin_note(writer), "%smixed:", subject);
        for (size_t i = 0; i < entry->kind_count; i++) {
            buffer_printf(&writer->notes, "%s %s ", i ? "," : "", kind_name(entry->kinds[i]));
            profile_add_share(&writer->notes, entry_count_of(entry, entry->kinds[i]), entry->count);
        }
    } else if (common > KIND_CHARARRAY && common < KIND_OBJECT) {
        buffer_printf(begin_note(writer), "%s%s", subject, kind_name(common));
    }
}

static void note_member(Writer *writer, const PathEntry *entry) {
    if (entry->count < entry->parent_count) {
        buffer_add(begin_note(writer), "in ");
        profile_add_share(&writer->notes, entry->count, entry->parent_count);
        buffer_add(&writer->notes, " (");
        number_add_grouped(&writer->notes, entry->count);
        buffer_add(&writer->notes, ")");
    }
    note_kinds(writer, entry, "");
}

static void new_line(Writer *writer, size_t depth) {
    Buffer *out = writer->out;
    if (writer->notes.length) {
        buffer_repeat(out, ' ',
                      NOTE_COLUMN - size_min(out->length - writer->line_start, NOTE_COLUMN));
        buffer_printf(out, " -- %s", buffer_string(&writer->notes));
        writer->notes.length = 0;
    }
    buffer_add_char(out, '\n');
    writer->line_start = out->length;
    buffer_repeat(out, ' ', INDENT * depth);
}

static void add_type(Writer *writer, const PathEntry *entry, size_t depth);

static void add_tuple(Writer *writer, const PathEntry *object, size_t depth) {
    buffer_add(writer->out, "(");
    for (size_t i = 0; i < object->child_count; i++) {
        buffer_add(writer->out, i ? "," : "");
        new_line(writer, depth + 1);
        buffer_printf(writer->out, "%s:", object->children[i]->key.bytes);
        note_member(writer, object->children[i]);
        add_type(writer, object->children[i], depth + 1);
    }
    new_line(writer, depth);
    buffer_add(writer->out, ")");
}

static void add_map(Writer *writer, const PathEntry *object) {
    const PathEntry *wildcard = child_linked(object, LINK_WILDCARD);
    Type values = wildcard && object->child_count == 1 ? scalar_type(wildcard) : TYPE_BYTEARRAY;
    buffer_printf(writer->out, "map[%s]", values == TYPE_BYTEARRAY ? "" : type_name(values));
    if (wildcard) {
        number_add_grouped(begin_note(writer), wildcard->distinct_keys);
        buffer_add(&writer->notes, wildcard->distinct_keys == 1 ? " id as a key" : " ids as keys");
    } else {
        buffer_add(begin_note(writer),
                   object->child_count ? "has keys that cannot be names" : "always empty");
    }
}

/* An object fills a bag's tuple by name, so it would not get into a field called "item". */
static void add_bag(Writer *writer, const PathEntry *array, size_t depth) {
    const PathEntry *element = child_linked(array, LINK_ELEMENT);
    if (element)
        note_kinds(writer, element, "elements: ");
    else
        buffer_add(begin_note(writer), "always empty");
    if (element && !element->tallies[KIND_OBJECT]) {
        buffer_add(writer->out, "{(item:");
        add_type(writer, element, depth + 1);
        buffer_add(writer->out, ")}");
    } else if (element && element->kind_count == 1 && has_only_names(element)) {
        buffer_add(writer->out, "{");
        add_tuple(writer, element, depth);
        buffer_add(writer->out, "}");
    } else {
        buffer_add(writer->out, "{}");
    }
}

static void add_type(Writer *writer, const PathEntry *entry, size_t depth) {
    Kind kind = depth < DEPTH_MAX ? common_kind(entry) : KIND_COUNT;
    if (kind == KIND_ARRAY)
        add_bag(writer, entry, depth);
    else if (kind == KIND_OBJECT && has_only_names(entry))
        add_tuple(writer, entry, depth);
    else if (kind == KIND_OBJECT)
        add_map(writer, entry);
    else
        buffer_add(writer->out, type_name(scalar_type(entry)));
}

/* A name like `text`, with `prefix` if it needs one, that is not yet `taken`. */
static const char *new_name(Text text, const char *prefix, Map *taken, Arena *arena) {
    char *plain = arena_string(arena, text);
    for (size_t i = 0; i < text.length; i++)
        plain[i] = is_word_char(plain[i]) ? plain[i] : '_';
    const char *stem =
                   arena_printf(arena, "%s%s",
                                is_letter(*plain) && is_name(text_of(plain)) ? "" : prefix, plain),
               *name = stem;
    for (size_t number = 2; map_get(taken, text_of(name)); number++)
        name = arena_printf(arena, "%s_%zu", stem, number);
    map_put(taken, text_of(name), name, arena);
    return name;
}

static void add_lookups(Writer *writer, const PathEntry *root, const char *load) {
    Buffer *out = writer->out;
    Map taken = {0};
    for (size_t i = 0; i < root->child_count; i++)
        if (is_name(root->children[i]->key))
            map_put(&taken, root->children[i]->key, root, &writer->arena);
    buffer_printf(out, "FOREACH (%s) GENERATE", load);
    bool needs_whole = false;
    size_t count = 0;
    for (size_t i = 0; i < root->child_count; i++) {
        const PathEntry *member = root->children[i];
        if (!entry_is_member(member) || !utf8_is_valid(member->key)) {
            needs_whole = true;
            continue;
        }
        buffer_add(out, count++ ? "," : "");
        new_line(writer, 1);
        if (scalar_type(member) != TYPE_BYTEARRAY)
            buffer_printf(out, "(%s)", type_name(scalar_type(member)));
        buffer_add(out, "$0#");
        load_statement_add_string(out, member->key);
        buffer_printf(out, " AS %s:%s",
                      is_name(member->key) ? member->key.bytes
                                           : new_name(member->key, "key_", &taken, &writer->arena),
                      type_name(scalar_type(member)));
        note_member(writer, member);
    }
    if (needs_whole) {
        buffer_add(out, count ? "," : "");
        new_line(writer, 1);
        buffer_printf(out, "$0 AS %s", new_name(text_of("whole"), "", &taken, &writer->arena));
        buffer_add(begin_note(writer), "the document, for the keys that are not listed");
    }
}

/* The loader knows these types, and a row with no schema has only positions. */
static void add_columns(Writer *writer, const Profile *profile) {
    const PathEntry *root = profile->root;
    size_t count = profile->schema ? profile->schema->count : root->child_count;
    buffer_add(writer->out, " AS (");
    for (size_t i = 0; i < count; i++) {
        Field field = schema_field(profile->schema, i);
        buffer_add(writer->out, i ? "," : "");
        new_line(writer, 1);
        buffer_printf(writer->out,
                      "%s:", field.name ? field.name : arena_printf(&writer->arena, "f%zu", i));
        field_format_type(writer->out, &field);
        if (count == root->child_count)
            note_member(writer, root->children[i]);
    }
    new_line(writer, 0);
    buffer_add(writer->out, ")");
}

/* The collection's name, or the file's. */
static const char *alias_for(const char *location, Arena *arena) {
    const char *name =
        path_name(arena_string(arena, (Text){location, strcspn(location, "?")}), arena);
    const char *member = location_is_mongo(location) ? name : strchr(name, '#');
    name = member && strchr(member, '.') ? strchr(member, '.') + 1 : name;
    Text stem = {name, strcspn(name, ".")};
    return is_name(stem) ? arena_string(arena, stem) : "rows";
}

/* Where there is no "_id" beside it, "id" would read that from a server. */
static bool is_reached_by_name(const PathEntry *root, const char *location) {
    bool has_id = false, has_plain_id = false;
    for (size_t i = 0; i < root->child_count; i++) {
        has_id |= text_is(root->children[i]->key, "_id");
        has_plain_id |= text_is(root->children[i]->key, "id");
    }
    return has_only_names(root) && (has_id || !has_plain_id || !location_is_mongo(location));
}

void load_statement_add(Buffer *out, const Profile *profile, const char *location,
                        const char *load) {
    Writer writer = {out, .line_start = out->length};
    const PathEntry *root = profile->root;
    buffer_printf(out, "%s = ", alias_for(location, &writer.arena));
    if (profile->has_documents && root->child_count && !is_reached_by_name(root, location)) {
        add_lookups(&writer, root, load);
    } else if (profile->has_documents && root->child_count) {
        buffer_printf(out, "%s AS ", load);
        add_tuple(&writer, root, 0);
    } else {
        buffer_add(out, load);
        if (root->child_count && (profile->schema || !child_linked(root, LINK_WILDCARD)))
            add_columns(&writer, profile);
    }
    buffer_add(out, ";");
    new_line(&writer, 0);
    buffer_free(&writer.notes);
    arena_free(&writer.arena);
}
