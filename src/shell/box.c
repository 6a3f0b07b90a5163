#include "shell/box.h"

#include "data/format.h"

enum {
    PAGE_BYTES = 256 << 10,
    KEYS_ACROSS_MAX = 200, /* Documents may use ids as keys. */
    TEXT_WIDTH_MIN = 10,   /* Text that is cut shorter than this tells little. */
    FRAME_LINES = 7, /* The heading, the rules, and a line each for the summary and the prompt. */
    GAP = 3,         /* " │ " */
};

/* An encoded row is cells and then a line break. A cell is its kind, escaped text, and a NUL.
 * A document has three cells for each of its fields: name, type and value. */
typedef enum CellKind {
    CELL_TEXT = 't',
    CELL_NUMBER = 'n',
    CELL_WORD = 'w', /* A date or a truth value. */
    CELL_NULL = '0',
    CELL_NAME = 'h',
    CELL_TYPE = 'y',
} CellKind;

typedef struct Cell {
    CellKind kind;
    Text text;
    bool is_flush_right;
} Cell;

typedef struct BoxColumn {
    Cell name, type;
    size_t index;
    bool holds_numbers;
    size_t widest, widest_uncut; /* Of its values so far. */
} BoxColumn;

/* The widths that a drawn column would like, could do with, and gets. */
typedef struct Widths {
    size_t *wanted, *least, *given;
    size_t count;
} Widths;

static bool shows_documents(const Box *box) {
    return box->schema && box->schema->count == 1 && field_is_document(box->schema->fields);
}

static void encode_text(Buffer *rows, CellKind kind, Text text) {
    buffer_add_char(rows, (char)kind);
    terminal_add_escaped(rows, text);
    buffer_add_char(rows, '\0');
}

static void encode_value(Buffer *rows, Value value) {
    if (value_is_null(value)) {
        encode_text(rows, CELL_NULL, text_of("null"));
    } else if (type_is_text(value.type)) {
        encode_text(rows, CELL_TEXT, value_text(value));
    } else if (type_is_nested(value.type)) {
        Buffer formatted = {0};
        value_format(&formatted, value);
        encode_text(rows, CELL_TEXT, buffer_text(&formatted));
        buffer_free(&formatted);
    } else {
        buffer_add_char(rows, type_is_number(value.type) ? CELL_NUMBER : CELL_WORD);
        value_format(rows, value);
        buffer_add_char(rows, '\0');
    }
}

/* Each key is written as a script reads it, so no two paths look alike. */
static void add_step(Buffer *path, Value key) {
    Text name = value_text(key);
    bool is_plain = name.length && !is_digit(name.bytes[0]);
    for (size_t i = 0; i < name.length; i++)
        is_plain &= is_word_char(name.bytes[i]) || name.bytes[i] & 0x80;
    if (path->length)
        buffer_add_char(path, is_plain ? '.' : '#');
    is_plain ? buffer_add_text(path, name) : value_format_literal(path, key);
}

static void encode_members(Buffer *rows, Items entries, Buffer *path, Arena *scratch) {
    size_t start = path->length;
    for (size_t i = 0; i < entries.count; i += 2, path->length = start) {
        Value value = entries.at[i + 1];
        Items inner = value.type == TYPE_MAP ? value_items(value, scratch) : (Items){0};
        add_step(path, entries.at[i]);
        encode_members(rows, inner, path, scratch);
        if (inner.count)
            continue;
        encode_text(rows, CELL_NAME, buffer_text(path));
        encode_text(rows, CELL_TYPE, text_of(value_is_null(value) ? "" : type_name(value.type)));
        encode_value(rows, value);
    }
}

void box_encode_row(const Box *box, Items fields, Buffer *rows) {
    if (shows_documents(box)) {
        Arena scratch = {0};
        Buffer path = {0};
        encode_members(rows, value_items(fields.at[0], &scratch), &path, &scratch);
        buffer_free(&path);
        arena_free(&scratch);
    } else {
        for (size_t i = 0; i < fields.count; i++)
            encode_value(rows, fields.at[i]);
    }
    buffer_add_char(rows, '\n');
}

static Cell next_cell(const char **at) {
    Cell cell = {(CellKind)(*at)[0], text_of(*at + 1)};
    *at = text_end(cell.text) + 1;
    return cell;
}

static BoxColumn *add_column(Box *box, Text name, Text type) {
    BoxColumn *column = ARENA_NEW(&box->arena, BoxColumn);
    *column = (BoxColumn){{CELL_NAME, text_of(arena_string(&box->arena, name))},
                          {CELL_TYPE, text_of(arena_string(&box->arena, type))},
                          box->column_count};
    ARENA_APPEND(&box->arena, box->columns, box->column_count, column);
    return column;
}

static BoxColumn *column_at(Box *box, size_t index) {
    while (box->column_count <= index) {
        Field field = schema_field(box->schema, box->column_count);
        Buffer name = {0};
        if (field.name)
            terminal_add_escaped(&name, text_of(field.name));
        else
            buffer_printf(&name, "$%zu", box->column_count);
        BoxColumn *column = add_column(box, buffer_text(&name), text_of(type_name(field.type)));
        column->holds_numbers = type_is_number(field.type);
        buffer_free(&name);
    }
    return box->columns[index];
}

static BoxColumn *column_named(Box *box, Text name, Text type) {
    BoxColumn *column = map_get(&box->columns_by_name, name);
    if (!column) {
        column = add_column(box, name, type);
        map_put(&box->columns_by_name, name, column, &box->arena);
    } else if (type.length && !text_equal(type, column->type.text)) {
        column->type.text =
            text_of(column->type.text.length ? "(several)" : arena_string(&box->arena, type));
    }
    return column;
}

/* Gives its column, and sets its name, type and value. */
static BoxColumn *next_field(Box *box, const char **at, size_t position, Cell field[3]) {
    BoxColumn *column = shows_documents(box) ? NULL : column_at(box, position);
    field[0] = column ? column->name : next_cell(at);
    field[1] = column ? column->type : next_cell(at);
    field[2] = next_cell(at);
    return column ? column : column_named(box, field[0].text, field[1].text);
}

/* Gives the number of rows. */
static size_t measure(Box *box, Text rows) {
    size_t row_count = 0;
    for (const char *at = rows.bytes; at < text_end(rows); at++, row_count++) {
        for (size_t i = 0; *at != '\n'; i++) {
            Cell field[3];
            BoxColumn *column = next_field(box, &at, i, field);
            size_t width = terminal_width(field[2].text);
            column->widest = size_max(column->widest, width);
            if (field[2].kind != CELL_TEXT)
                column->widest_uncut = size_max(column->widest_uncut, width);
        }
    }
    if (!box->column_count)
        column_at(box, box->schema && box->schema->count ? box->schema->count - 1 : 0);
    return row_count;
}

static Widths widths_new(size_t count, Arena *arena) {
    return (Widths){ARENA_ARRAY(arena, size_t, count), ARENA_ARRAY(arena, size_t, count),
                    ARENA_ARRAY(arena, size_t, count), count};
}

static void widths_allow(Widths *widths, size_t index, size_t wanted, size_t uncut) {
    widths->wanted[index] = size_max(widths->wanted[index], wanted);
    widths->least[index] =
        size_max(widths->least[index], size_max(uncut, size_min(wanted, TEXT_WIDTH_MIN)));
}

/* Shares the room out evenly, from the narrowest column up. False if there is too little. */
static bool widths_fit(Widths *widths, size_t room) {
    memcpy(widths->given, room ? widths->least : widths->wanted, widths->count * sizeof(size_t));
    size_t used = 1;
    for (size_t i = 0; i < widths->count; i++)
        used += widths->given[i] + GAP;
    for (size_t level = 0; level < room; level++)
        for (size_t i = 0; i < widths->count && used < room; i++)
            if (widths->given[i] == level && level < widths->wanted[i]) {
                widths->given[i]++;
                used++;
            }
    return !room || used <= room;
}

/* Across, there is a column for each field. Upright, there are three: name, type and value. */
static Widths lay_out(Box *box, Arena *arena) {
    Widths across = widths_new(box->column_count, arena), upright = widths_new(3, arena);
    for (size_t i = 0; i < box->column_count; i++) {
        const BoxColumn *column = box->columns[i];
        size_t name = terminal_width(column->name.text), type = column->type.text.length;
        widths_allow(&across, i, size_max(name, type), 0);
        widths_allow(&across, i, column->widest, column->widest_uncut);
        widths_allow(&upright, 0, name, 0);
        widths_allow(&upright, 1, type, type);
        widths_allow(&upright, 2, column->widest, column->widest_uncut);
    }
    box->is_upright = !widths_fit(&across, box->terminal.columns) && box->column_count > 1;
    box->is_upright |= shows_documents(box) && box->column_count > KEYS_ACROSS_MAX;
    if (!box->is_upright)
        return across;
    widths_fit(&upright, box->terminal.columns);
    return upright;
}

static void draw_rule(const Box *box, const char *left, const char *middle, const char *right,
                      Buffer *out) {
    terminal_set_style(out, &box->terminal, STYLE_DIM);
    for (size_t i = 0; i < box->open_count; i++) {
        buffer_add(out, i ? middle : left);
        for (size_t drawn = 1; drawn < box->open_widths[i] + GAP; drawn++)
            buffer_add(out, "─");
    }
    buffer_add(out, right);
    terminal_set_style(out, &box->terminal, STYLE_PLAIN);
    buffer_add_char(out, '\n');
}

/* Takes what it draws off the cell. */
static void draw_cell(Box *box, Cell *cell, size_t room, bool is_last_line, Buffer *out) {
    size_t width;
    Text part = terminal_fit(cell->text, room, &width);
    bool is_cut = is_last_line && part.length < cell->text.length;
    if (is_cut) {
        part = terminal_fit(part, room - 1, &width);
        width++;
        box->has_cut |= cell->kind == CELL_TEXT;
    }
    size_t taken = part.length;
    if (!is_last_line && taken < cell->text.length && cell->kind == CELL_TEXT) {
        const char *blank = memrchr(part.bytes, ' ', taken + 1);
        if (blank && blank > part.bytes + taken / 2) { /* The line ends with a whole word. */
            part = text_between(part.bytes, blank);
            width = terminal_width(part);
            taken = part.length + 1;
        }
    }
    cell->text = text_from(cell->text, taken);
    size_t indent = cell->is_flush_right ? room - width : 0;
    Style style = cell->kind == CELL_NAME                              ? STYLE_BOLD
                  : cell->kind == CELL_TYPE || cell->kind == CELL_NULL ? STYLE_DIM
                                                                       : STYLE_PLAIN;
    buffer_repeat(out, ' ', 1 + indent);
    terminal_add_styled(out, &box->terminal, style, part);
    if (is_cut)
        terminal_add_styled(out, &box->terminal, STYLE_DIM, text_of("…"));
    buffer_repeat(out, ' ', 1 + room - width - indent);
}

static void draw_cells(Box *box, Cell *cells, size_t line_limit, Buffer *out) {
    bool has_more = true;
    for (size_t line = 1; has_more && line <= line_limit; line++) {
        has_more = false;
        for (size_t i = 0; i < box->open_count; i++) {
            terminal_add_styled(out, &box->terminal, STYLE_DIM, text_of("│"));
            draw_cell(box, &cells[i], box->open_widths[i], line == line_limit, out);
            has_more |= cells[i].text.length > 0;
        }
        terminal_add_styled(out, &box->terminal, STYLE_DIM, text_of("│"));
        buffer_add_char(out, '\n');
    }
}

static void close_table(const Box *box, Buffer *out) {
    if (box->open_count)
        draw_rule(box, "└", "┴", "┘", out);
}

static void open_table(Box *box, Widths widths, Cell *cells, Buffer *out) {
    close_table(box, out);
    box->open_widths = arena_copy(&box->arena, widths.given, widths.count * sizeof(size_t));
    box->open_count = widths.count;
    draw_rule(box, "┌", "┬", "┐", out);
    if (box->is_upright)
        return;
    for (size_t i = 0; i < widths.count; i++)
        cells[i] = box->columns[i]->name;
    draw_cells(box, cells, FRAME_LINES, out);
    if (box->hides_types)
        return;
    for (size_t i = 0; i < widths.count; i++)
        cells[i] = box->columns[i]->type;
    draw_cells(box, cells, 1, out);
}

/* A field that the row lacks is blank, or upright is left out. */
static const char *draw_row(Box *box, const char *at, Cell *cells, size_t line_limit, Buffer *out) {
    for (size_t i = 0; i < box->open_count; i++)
        cells[i] = (Cell){CELL_TEXT, text_of("")};
    bool is_empty = *at == '\n';
    for (size_t i = 0; *at != '\n'; i++) {
        Cell field[3];
        const BoxColumn *column = next_field(box, &at, i, field);
        if (box->is_upright) {
            draw_cells(box, field, line_limit, out);
        } else {
            field[2].is_flush_right = field[2].kind == CELL_NUMBER || column->holds_numbers;
            cells[column->index] = field[2];
        }
    }
    if (!box->is_upright || is_empty)
        draw_cells(box, cells, line_limit, out);
    return at + 1;
}

/* A row that is alone is shown whole. A few share the screen. */
static size_t lines_for_each(const Box *box, size_t row_count) {
    size_t room = box->terminal.rows - size_min(box->terminal.rows, FRAME_LINES);
    if (row_count <= 1)
        return SIZE_MAX;
    return size_max(room / (row_count * (box->is_upright ? box->column_count : 1)), 1);
}

static void draw_page(Box *box, bool is_all, Buffer *out) {
    Arena scratch = {0};
    Text rows = buffer_text(&box->held);
    size_t row_count = measure(box, rows);
    Widths widths = lay_out(box, &scratch);
    Cell *cells = ARENA_ARRAY(&scratch, Cell, widths.count);
    size_t line_limit = is_all ? lines_for_each(box, row_count) : 1;
    bool is_new = widths.count != box->open_count ||
                  memcmp(widths.given, box->open_widths, widths.count * sizeof(size_t)) != 0;
    if (is_new)
        open_table(box, widths, cells, out);
    for (const char *at = rows.bytes; at < text_end(rows); is_new = false) {
        if (is_new != box->is_upright) /* Under a heading, and between upright rows. */
            draw_rule(box, "├", "┼", "┤", out);
        at = draw_row(box, at, cells, line_limit, out);
    }
    for (size_t i = 0; box->is_upright && !row_count && i < box->column_count; i++)
        draw_cells(box,
                   (Cell[]){box->columns[i]->name, box->columns[i]->type, {CELL_TEXT, text_of("")}},
                   1, out);
    box->held.length = 0;
    arena_free(&scratch);
}

void box_add(Box *box, Text rows, Buffer *out) {
    if (rows.length && box->held.length >= PAGE_BYTES)
        draw_page(box, false, out);
    buffer_add_text(&box->held, rows);
}

void box_finish(Box *box, Buffer *out) {
    draw_page(box, box->open_count == 0, out);
    close_table(box, out);
    box_free(box);
}

void box_free(Box *box) {
    buffer_free(&box->held);
    arena_free(&box->arena);
}
