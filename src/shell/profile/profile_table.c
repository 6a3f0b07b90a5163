/* A path takes as many lines as its cells need. They are broken here, between their items, so the
 * box has nothing to cut. */
#include "data/format.h"
#include "data/number.h"
#include "shell/box.h"
#include "shell/profile/profile_views.h"

enum { COLUMN_PATH, COLUMN_PRESENT, COLUMN_TYPES, COLUMN_VALUES, COLUMN_COUNT };

enum {
    BAR_WIDTH = 5,
    PIPE_COLUMNS = 160,
    FIXED_COLUMNS = 40, /* The rules, and the two columns in the middle. */
    ROOM_MIN = 18,
    VALUE_WIDTH_MAX = 34,
    ITEM_GAP = 2,
};

typedef struct Lines {
    Buffer text; /* Joined by line breaks. */
    size_t room, used;
} Lines;

void profile_add_value(Buffer *out, Value value, Kind kind, size_t room) {
    Buffer plain = {0}, escaped = {0};
    bool is_quoted = kind == KIND_CHARARRAY || kind == KIND_BYTEARRAY || kind == KIND_KEY;
    if (type_is_text(value.type)) /* Enough, at four bytes a character, to show that it is cut. */
        value.length = (uint32_t)size_min(value.length, 4 * room + 4);
    if (kind == KIND_BINARY) {
        buffer_add(&plain, "0x");
        buffer_add_hex(&plain, value_text(value));
    } else {
        value_format(&plain, value);
    }
    terminal_add_escaped(&escaped, buffer_text(&plain));
    Text text = buffer_text(&escaped);
    size_t width;
    room -= is_quoted ? 2 : 0;
    bool is_cut = type_is_text(value.type) && terminal_width(text) > room;
    buffer_printf(out, "%s%.*s%s%s", is_quoted ? "\"" : "",
                  TEXT_ARGS(is_cut ? terminal_fit(text, room - 1, &width) : text),
                  is_cut ? "…" : "", is_quoted ? "\"" : "");
    buffer_free(&plain);
    buffer_free(&escaped);
}

void profile_add_presence(Buffer *out, const PathEntry *entry) {
    if (entry_is_member(entry))
        profile_add_share(out, entry->count, entry->parent_count);
    else
        buffer_printf(out, "%.1f each", (double)entry->count / (double)entry->parent_count);
}

static void end_line(Lines *lines) {
    buffer_add(&lines->text, lines->used ? "\n" : "");
    lines->used = 0;
}

/* Empties `item`. One that is longer than a line is broken. */
static void add_item(Lines *lines, Buffer *item) {
    Text rest = buffer_text(item);
    if (lines->used + ITEM_GAP + terminal_width(rest) > lines->room)
        end_line(lines);
    size_t gap = lines->used ? ITEM_GAP : 0, width;
    buffer_repeat(&lines->text, ' ', gap);
    lines->used += gap;
    while (rest.length) {
        Text part = terminal_fit(rest, lines->room, &width);
        buffer_add_text(&lines->text, part);
        lines->used += width;
        if ((rest = text_from(rest, part.length)).length)
            end_line(lines);
    }
    item->length = 0;
}

static void add_path(Lines *lines, const PathEntry *entry, Buffer *item) {
    Buffer name = {0};
    terminal_add_escaped(&name, text_of(entry->name));
    for (const char *at = buffer_string(&name), *end; *at; at = end) {
        end = at + 1 + strcspn(at + 1, "._[");
        if (item->length &&
            terminal_width(buffer_text(item)) + terminal_width(text_between(at, end)) >
                lines->room) {
            add_item(lines, item);
            end_line(lines);
            buffer_add(item, " ");
        }
        buffer_add_text(item, text_between(at, end));
    }
    add_item(lines, item);
    buffer_free(&name);
}

static void add_bar(Buffer *out, uint64_t part, uint64_t whole) {
    static const char *const eighths[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    size_t length = size_max(1, (size_t)(8.0 * BAR_WIDTH * (double)part / (double)whole));
    for (size_t cell = 0; cell < BAR_WIDTH; cell++)
        buffer_add(out, eighths[size_min(8, length - size_min(length, 8 * cell))]);
    buffer_add(out, " ");
}

static void add_types(Lines *lines, const PathEntry *entry, Buffer *item) {
    for (size_t i = 0; i < entry->kind_count; i++) {
        buffer_add(item, kind_name(entry->kinds[i]));
        if (entry->kind_count > 1) {
            buffer_add(item, " ");
            profile_add_share(item, entry_count_of(entry, entry->kinds[i]), entry->count);
        }
        end_line(lines);
        add_item(lines, item);
    }
}

/* Where nothing repeats, they would only be the five least. */
static void add_commonest(Lines *lines, const Commonest *list, uint64_t distinct, Buffer *item) {
    if (!list->count || (list->at->count == 1 && distinct > list->count))
        return;
    Buffer count = {0};
    for (const Common *common = list->at; common < list->at + list->count; common++) {
        count.length = 0;
        number_add_grouped(&count, common->count);
        size_t room = lines->room - size_min(count.length + 2, lines->room - ROOM_MIN / 2);
        profile_add_value(item, common->value, common->kind, size_min(room, VALUE_WIDTH_MAX));
        buffer_printf(item, " ×%s", buffer_string(&count));
        add_item(lines, item);
    }
    buffer_free(&count);
}

static void add_range(Lines *lines, const PathEntry *entry, Buffer *item) {
    size_t room = size_min(lines->room - strlen("to "), VALUE_WIDTH_MAX);
    Buffer last = {0};
    buffer_add(item, entry->range_kind == KIND_ARRAY ? "length " : "");
    profile_add_value(item, entry->min, entry->range_kind, room);
    if (entry->range_kind == KIND_ARRAY && entry->min.integer == entry->max.integer) {
        add_item(lines, item);
        return;
    }
    buffer_add(&last, "to ");
    profile_add_value(&last, entry->max, entry->range_kind, room);
    if (terminal_width(buffer_text(item)) + 1 + terminal_width(buffer_text(&last)) > lines->room) {
        add_item(lines, item);
        end_line(lines);
    }
    buffer_printf(item, "%s%s", item->length ? " " : "", buffer_string(&last));
    add_item(lines, item);
    buffer_free(&last);
}

static void add_values(Lines *lines, const PathEntry *entry, Buffer *item) {
    if (entry->distinct_keys) {
        number_add_grouped(item, entry->distinct_keys);
        buffer_add(item, entry->distinct_keys == 1 ? " key" : " keys");
        add_item(lines, item);
        add_commonest(lines, &entry->commonest_keys, entry->distinct_keys, item);
    }
    bool lists_all = entry->distinct && entry->distinct <= COMMONEST_MAX;
    if (entry->distinct_keys && (entry->distinct || entry->range_kind != KIND_NULL))
        end_line(lines);
    if (entry->distinct) {
        number_add_grouped(item, entry->distinct);
        buffer_add(item, !lists_all && entry->commonest.at->count == 1 ? " distinct, once each"
                                                                       : " distinct");
        add_item(lines, item);
    }
    if (entry->range_kind == KIND_ARRAY || (entry->range_kind != KIND_NULL && !lists_all))
        add_range(lines, entry, item);
    if (entry->distinct > COMMONEST_MAX && entry->commonest.at->count > 1)
        end_line(lines);
    add_commonest(lines, &entry->commonest, entry->distinct, item);
}

static void encode_lines(const Box *box, Buffer *rows, const Lines *cells) {
    Text rests[COLUMN_COUNT];
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        rests[i] = buffer_text(&cells[i].text);
    for (bool has_more = true; has_more;) {
        Value fields[COLUMN_COUNT];
        has_more = false;
        for (size_t i = 0; i < COLUMN_COUNT; i++) {
            const char *end = memchr(rests[i].bytes, '\n', rests[i].length);
            fields[i] = value_chararray(end ? text_between(rests[i].bytes, end) : rests[i]);
            rests[i] = text_from(rests[i], fields[i].length + (end != NULL));
            has_more |= rests[i].length > 0;
        }
        box_encode_row(box, (Items){fields, COLUMN_COUNT}, rows);
    }
}

static void encode_entry(const Box *box, Buffer *rows, const PathEntry *entry, size_t path_room,
                         size_t values_room) {
    Lines cells[COLUMN_COUNT] = {
        {.room = path_room}, {.room = SIZE_MAX}, {.room = SIZE_MAX}, {.room = values_room}};
    Buffer item = {0};
    add_path(&cells[COLUMN_PATH], entry, &item);
    if (entry_is_member(entry))
        add_bar(&cells[COLUMN_PRESENT].text, entry->count, entry->parent_count);
    profile_add_presence(&cells[COLUMN_PRESENT].text, entry);
    add_types(&cells[COLUMN_TYPES], entry, &item);
    add_values(&cells[COLUMN_VALUES], entry, &item);
    encode_lines(box, rows, cells);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        buffer_free(&cells[i].text);
    buffer_free(&item);
}

static size_t escaped_width(const char *name) {
    Buffer escaped = {0};
    terminal_add_escaped(&escaped, text_of(name));
    size_t width = terminal_width(buffer_text(&escaped));
    buffer_free(&escaped);
    return width;
}

void profile_add_table(Buffer *out, const Profile *profile, Terminal terminal) {
    static const Field fields[COLUMN_COUNT] = {{"path"}, {"present"}, {"types"}, {"values"}};
    size_t columns = terminal.columns ? terminal.columns : PIPE_COLUMNS;
    size_t room = size_max(columns, FIXED_COLUMNS + 2 * ROOM_MIN) - FIXED_COLUMNS;
    size_t path_room = 0;
    for (size_t i = 0; i < profile->entry_count; i++)
        path_room = size_max(path_room, escaped_width(profile->entries[i]->name));
    path_room = size_max(size_min(path_room, size_max(room * 3 / 8, ROOM_MIN)), strlen("path"));

    Arena arena = {0};
    Box box = {schema_of(fields, COLUMN_COUNT, &arena),
               {.has_colour = terminal.has_colour},
               .hides_types = true};
    Buffer rows = {0};
    for (size_t i = 0; i < profile->entry_count; i++)
        encode_entry(&box, &rows, profile->entries[i], path_room, room - path_room);
    box_add(&box, buffer_text(&rows), out);
    box_finish(&box, out);
    buffer_free(&rows);
    arena_free(&arena);
}
