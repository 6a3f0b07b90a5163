#include "io/format/csv/csv_table.h"

#include "base/map.h"

#include <stdlib.h>
#include <unicase.h>

enum { SHAPE_ROWS = 100, TITLE_ROWS_MAX = 40, UNIT_LENGTH_MAX = 12 };

/* One of the first rows that are not empty. */
typedef struct Shape {
    const Row *row;
    size_t filled, extent; /* How many cells hold something, and where the last of them is. */
    bool has_values, is_comment, follows_gap;
} Shape;

typedef struct Shapes {
    Shape at[SHAPE_ROWS];
    size_t count;
} Shapes;

bool csv_row_is_empty(const Splitter *splitter, const Row *row) {
    Text line = splitter_row_text(splitter, row);
    for (size_t i = 0; i < row->field_count; i++) {
        if (!value_is_null(splitter_field(splitter, row, i)))
            return strspn(line.bytes, " \t") >= line.length;
    }
    return true;
}

static Text cell_at(const CsvTable *table, const Row *row, size_t index) {
    Value cell = splitter_field(&table->splitter, row, index);
    return cell.length ? value_text(cell) : text_of("");
}

static Type type_at(CsvTable *table, const Row *row, size_t index) {
    Cast cast = {&table->arena, &table->scratch};
    return cell_type(cell_at(table, row, index), (Spelling){0}, &cast);
}

static bool is_value(Type type) {
    return type != TYPE_NULL && type != TYPE_CHARARRAY;
}

static void split_at(CsvTable *table, Text text, char delimiter, Shapes *shapes) {
    Splitter *splitter = &table->splitter;
    table->rules.dialect.delimiter = delimiter;
    splitter_start(splitter, &table->rules, text, &table->arena);
    for (shapes->count = 0; !shapes->count && splitter_next_rows(splitter);) {
        for (size_t i = 0; i < splitter->row_count && shapes->count < SHAPE_ROWS; i++) {
            const Row *row = &splitter->rows[i];
            bool follows_gap = shapes->count && shapes->at[shapes->count - 1].row != row - 1;
            if (!csv_row_is_empty(splitter, row))
                shapes->at[shapes->count++] = (Shape){
                    row, .is_comment = text.bytes[row->start] == '#', .follows_gap = follows_gap};
        }
    }
}

/* Whether each comma could be a decimal mark, as in "1,5;2,5". */
static bool has_only_decimal_commas(Text line) {
    bool is_in_decimals = false;
    for (size_t i = 0; i < line.length; i++) {
        bool is_comma = line.bytes[i] == ',';
        if (is_comma &&
            (is_in_decimals || !i || !is_digit(line.bytes[i - 1]) || !is_digit(line.bytes[i + 1])))
            return false;
        is_in_decimals = is_comma || (is_in_decimals && is_digit(line.bytes[i]));
    }
    return true;
}

/* Higher for a delimiter that gives more rows one width, and then for a greater width. It is 0 if
 * the file reads better as one column. Comments and what is above a gap do not count against it. */
static size_t rate_delimiter(const CsvTable *table, const Shapes *shapes) {
    size_t best = 0, wide_count = 0, narrow_count = 0;
    bool is_doubtful = table->rules.dialect.delimiter == ',';
    for (const Shape *shape = shapes->at; shape < shapes->at + shapes->count; shape++) {
        size_t width = shape->row->field_count, alike = 0;
        for (size_t i = 0; width > 1 && i < shapes->count; i++)
            alike += shapes->at[i].row->field_count == width;
        best = size_max(best, alike << 32 | width);
        narrow_count = (shape->follows_gap && !wide_count ? 0 : narrow_count) +
                       (width == 1 && !shape->is_comment);
        wide_count += width > 1;
        is_doubtful =
            is_doubtful && has_only_decimal_commas(splitter_row_text(&table->splitter, shape->row));
    }
    if (wide_count <= narrow_count || (is_doubtful && narrow_count))
        return 0;
    return is_doubtful ? best >> 32 << 32 : best;
}

static char find_delimiter(CsvTable *table, Text text, Shapes *shapes) {
    char found = '\n';
    size_t best = 0;
    for (const char *each = CSV_SEPARATORS; *each; each++) {
        if (!memchr(text.bytes, *each, text.length))
            continue;
        split_at(table, text, *each, shapes);
        size_t rating = rate_delimiter(table, shapes);
        if (rating > best) {
            best = rating;
            found = *each;
        }
    }
    return found;
}

/* "Unit Price (€)" gives unit_price, and "Größe" grosse. It may be empty. */
static const char *name_of(Text cell, Arena *arena) {
    size_t length = 0;
    uint8_t *folded = bytes_are_ascii(cell.bytes, cell.length)
                          ? NULL
                          : memory_check(u8_casefold((const uint8_t *)cell.bytes, cell.length, NULL,
                                                     UNINORM_NFKD, NULL, &length));
    if (folded)
        cell = (Text){(const char *)folded, length};
    char *name = arena_alloc(arena, cell.length + 1), *out = name;
    for (const char *at = cell.bytes; at < text_end(cell); at++) {
        if (is_letter(*at) || is_digit(*at))
            *out++ = (char)(is_letter(*at) ? *at | 0x20 : *at);
        else if (!(*at & 0x80) && out > name && out[-1] != '_')
            *out++ = '_';
    }
    out[-(out > name && out[-1] == '_')] = '\0';
    free(folded);
    return name;
}

/* In lower case and, if it `is_loose`, without "_" and ":". */
static Text key_of(const char *name, bool is_loose, Buffer *key) {
    key->length = 0;
    for (; *name; name++)
        if (!is_loose || (*name != '_' && *name != ':'))
            buffer_add_char(key, (char)(is_letter(*name) ? *name | 0x20 : *name));
    return buffer_text(key);
}

/* With no `header`, they are all made up. */
static void set_names(CsvTable *table, const Row *header, size_t width) {
    Arena *arena = &table->arena;
    Buffer key = {0};
    size_t *copy_counts = ARENA_ARRAY(arena, size_t, width);
    table->names = ARENA_ARRAY(arena, const char *, width);
    table->by_name = table->by_loose_name = (Map){0};
    table->width = width;
    for (size_t i = 0; i < width; i++) {
        const char *stem = header ? name_of(cell_at(table, header, i), arena) : "";
        if (!is_letter(stem[0]))
            stem = stem[0] ? arena_printf(arena, "column_%s", stem)
                           : arena_printf(arena, "column_%zu", i + 1);
        const char *name = stem, **first = map_get(&table->by_name, text_of(stem));
        while (first && map_get(&table->by_name, text_of(name)))
            name = arena_printf(arena, "%s_%zu", stem, 1 + ++copy_counts[first - table->names]);
        table->names[i] = name;
        map_put(&table->by_name, text_of(name), &table->names[i], arena);
        if (!map_get(&table->by_loose_name, key_of(name, true, &key)))
            map_put(&table->by_loose_name, buffer_text(&key), &table->names[i], arena);
    }
    buffer_free(&key);
}

size_t csv_table_column(const CsvTable *table, const char *name) {
    Buffer key = {0};
    const char **found = name ? map_get(&table->by_name, key_of(name, false, &key)) : NULL;
    if (name && !found)
        found = map_get(&table->by_loose_name, key_of(name, true, &key));
    buffer_free(&key);
    return found ? (size_t)(found - table->names) : SIZE_MAX;
}

/* Made-up names do not count, or any row would have them. */
static size_t find_named_header(CsvTable *table, const Shapes *shapes, const Schema *wanted) {
    for (size_t i = 0; wanted && i < size_min(shapes->count, TITLE_ROWS_MAX); i++) {
        const Row *row = shapes->at[i].row;
        size_t found = 0, real = 0;
        set_names(table, row, row->field_count);
        for (size_t column;
             found < wanted->count &&
             (column = csv_table_column(table, wanted->fields[found].name)) != SIZE_MAX;
             found++)
            real += is_letter(name_of(cell_at(table, row, column), &table->arena)[0]);
        if (found == wanted->count && real)
            return i;
    }
    return SIZE_MAX;
}

static void measure(CsvTable *table, Shape *shape, bool finds_values) {
    for (size_t i = 0; i < shape->row->field_count; i++) {
        if (!cell_at(table, shape->row, i).length)
            continue;
        shape->filled++;
        shape->extent = i + 1;
        shape->has_values =
            shape->has_values || (finds_values && is_value(type_at(table, shape->row, i)));
    }
}

/* Whether a row with numbers or dates in it is a header all the same: it has text above the next
 * row's values, or dates above its numbers, or years in a run. */
static bool heads_values(CsvTable *table, const Row *row, const Row *next) {
    size_t named = 0, dated = 0;
    int64_t year, last_year = 0;
    for (size_t i = 0; i < row->field_count; i++) {
        Type type = type_at(table, row, i), below = type_at(table, next, i);
        named += type == TYPE_CHARARRAY && is_value(below) &&
                 !memchr(" 0+", cell_at(table, row, i).bytes[0], 3);
        dated += type == TYPE_DATETIME && type_is_number(below);
        year = number_parse_integer(cell_at(table, row, i), &year) && year > 1800 && year < 2200
                   ? year
                   : 0;
        dated += 2 * (size_t)(llabs(year - last_year) == 1);
        last_year = year;
    }
    return named || dated > 1;
}

/* The fullest row of text above the values; where all is text, the first that is nearly full. Notes
 * above a gap may have values too. Gives SIZE_MAX for a table that starts with its data. */
static size_t find_likely_header(CsvTable *table, const Shapes *shapes) {
    const Shape *at = shapes->at;
    size_t most = 0, start = 0, found = SIZE_MAX, top = SIZE_MAX;
    for (size_t i = 0; i < shapes->count; i++) {
        most = size_max(most, at[i].filled);
        if (!start && i + 1 < size_min(shapes->count, TITLE_ROWS_MAX) && at[i].follows_gap &&
            !at[i].has_values && at[i + 1].has_values && at[i].filled >= most &&
            at[i].filled >= at[i + 1].filled && (at[i].filled > 1 || i == 1))
            start = i;
    }
    for (size_t i = start; i < shapes->count; i++) {
        bool is_wide = 2 * at[i].filled > most;
        if (at[i].has_values && is_wide && !at[i].is_comment) {
            top = i;
            break;
        }
        bool is_better = found == SIZE_MAX || at[i].filled > at[found].filled ||
                         (at[i].filled == at[found].filled && at[found].is_comment);
        if (!at[i].has_values && is_better &&
            (found == SIZE_MAX || 2 * at[found].filled <= most || at[found].is_comment ||
             (i + 1 < shapes->count && i == found + 1 && at[i + 1].has_values)))
            found = i;
    }
    if (top == SIZE_MAX || (found != SIZE_MAX && 2 * at[found].filled > at[top].filled))
        return found;
    bool is_header = table->options->header != HEADER_GUESS ||
                     (top + 1 < shapes->count && heads_values(table, at[top].row, at[top + 1].row));
    return is_header ? top : SIZE_MAX;
}

/* Short words, each above a number. */
static bool holds_units(CsvTable *table, const Row *row, const Row *next) {
    bool has_unit = false;
    for (size_t i = 0; i < row->field_count; i++) {
        Text cell = cell_at(table, row, i);
        Type type = type_at(table, row, i);
        if (type != TYPE_NULL &&
            (type != TYPE_CHARARRAY || cell.length > UNIT_LENGTH_MAX || is_digit(cell.bytes[0]) ||
             !type_is_number(type_at(table, next, i))))
            return false;
        has_unit |= type == TYPE_CHARARRAY;
    }
    return has_unit && row->field_count > 1;
}

static bool quotes_every_cell(const CsvTable *table, const Row *row) {
    Text line = splitter_row_text(&table->splitter, row);
    return text_starts_with(line, "\"") && text_ends_with(line, "\"");
}

/* Above data with no header: comments, or lines of one cell before a gap. */
static size_t count_titles(const Shapes *shapes) {
    size_t count = 0;
    for (size_t i = 0;
         i + 1 < shapes->count && !(shapes->at[i].filled > 1 && !shapes->at[i].is_comment); i++) {
        const Shape *next = &shapes->at[i + 1];
        if (next->filled > shapes->at[i].filled && (next->follows_gap || shapes->at[i].is_comment))
            count = i + 1;
    }
    return count;
}

/* Gives the first of the shapes that is data. */
static size_t find_data(CsvTable *table, const Shapes *shapes, size_t header) {
    const Shape *at = shapes->at;
    size_t first = header + 1;
    if (!table->has_header) {
        first = table->options->header == HEADER_GUESS ? count_titles(shapes) : 0;
        table->doubt = first ? "looks like a title" : NULL;
    } else if (first + 1 < shapes->count && holds_units(table, at[first].row, at[first + 1].row)) {
        table->doubt = "looks like the units of a header";
        first++;
    }
    if (table->doubt)
        table->doubtful_line = splitter_row_text(&table->splitter, at[first - 1].row);
    return first;
}

static void settle(CsvTable *table, const Shapes *shapes, size_t header) {
    const Splitter *splitter = &table->splitter;
    table->has_header = header != SIZE_MAX;
    size_t first = find_data(table, shapes, header), width = 0;
    const Row *names = table->has_header ? shapes->at[header].row : NULL;
    for (size_t i = names ? header : first; i < shapes->count; i++)
        width =
            size_max(width, size_min(shapes->at[i].extent, names ? names->field_count : SIZE_MAX));
    set_names(table, table->options->header == HEADER_IGNORE ? NULL : names, width);
    table->rules.keeps_quoted_empty = !names || !quotes_every_cell(table, names);
    if (first)
        table->first_row =
            (size_t)(line_after(text_end(splitter_row_text(splitter, shapes->at[first - 1].row))) -
                     splitter->text.bytes);
}

/* Drops the lines that an option names, and the "sep=;" line that Excel reads. */
static Text skip_preface(Text text, int64_t line_count, char *delimiter) {
    for (; line_count && text.length; line_count--)
        text = text_between(line_after(line_end(text.bytes)), text_end(text));
    size_t length = strlen("sep=");
    if (text.length > length + 1 && text_starts_with(text, "sep=") &&
        line_end(text.bytes) == text.bytes + length + 1) {
        *delimiter = (char)(*delimiter ? *delimiter : text.bytes[length]);
        text = text_between(line_after(line_end(text.bytes)), text_end(text));
    }
    return text;
}

static size_t find_header(CsvTable *table, Text text, char given, const Schema *wanted,
                          Shapes *shapes) {
    HeaderOption option = table->options->header;
    const char likely = (char)(given ? given : find_delimiter(table, text, shapes));
    const char *others = given || !wanted || option > HEADER_YES ? "" : CSV_SEPARATORS;
    size_t header = SIZE_MAX;
    for (char each = likely; option <= HEADER_YES && each && header == SIZE_MAX; each = *others++) {
        split_at(table, text, each, shapes);
        header = find_named_header(table, shapes, wanted);
        if (!*others && header == SIZE_MAX)
            break;
    }
    if (header == SIZE_MAX)
        split_at(table, text, likely, shapes);
    else if (!given && shapes->at[header].row->field_count == 1 && likely != '\n')
        return find_header(table, text, '\n', wanted, shapes);
    for (size_t i = 0; i < shapes->count; i++)
        measure(table, &shapes->at[i], header == SIZE_MAX);
    return header != SIZE_MAX || option == HEADER_NO ? header : find_likely_header(table, shapes);
}

bool csv_table_find(CsvTable *table, const FileHead *head, const CsvOptions *options,
                    const Schema *wanted, Error *err) {
    table->options = options;
    table->file_name = head->name;
    table->rules = (FieldRules){
        {'\n', QUOTING_ACROSS_LINES}, .trims = true, .unguards = !options->keeps_formulas};
    if (!lines_refuse_utf16(head->bytes, head->name, "load it USING CSV('encoding=UTF-16')", err))
        return false;
    Text whole = {head->bytes.bytes, scanner_whole_records(head->bytes, (Dialect){'\n'})};
    if (head->is_whole) {
        buffer_add_text(&table->ended_head, head->bytes);
        buffer_add_char(&table->ended_head, '\n');
        whole = (Text){buffer_string(&table->ended_head), table->ended_head.length};
    }
    char given = options->delimiter;
    Text text = skip_preface(whole, options->skipped_lines, &given);
    Shapes shapes;
    size_t header = find_header(table, text, given, wanted, &shapes);
    if (!shapes.count && (!head->is_whole || table->splitter.next_start < text.length)) {
        error_set(err, ERROR_DATA, NO_SPAN, "the first row of \"%s\" does not end", head->name);
        return error_hint(err, "it has a quote that is left open, or is over %d KB long",
                          FILE_HEAD_SIZE >> 10);
    }
    settle(table, &shapes, header);
    text = text_from(text, table->first_row);
    if (head->is_whole && options->totals != TOTALS_KEEP)
        text.length = csv_totals_start(text, table->rules.dialect);
    table->first_row = size_min((size_t)(text.bytes - whole.bytes), head->bytes.length);
    splitter_start(&table->splitter, &table->rules, text, &table->arena);
    return true;
}

void csv_table_free(CsvTable *table) {
    splitter_free(&table->splitter);
    arena_free(&table->arena);
    buffer_free(&table->ended_head);
    buffer_free(&table->scratch);
}
