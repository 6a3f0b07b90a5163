/* box.h: rows as a table with rules, under their names and types.
 * A table is drawn as its rows come, a page at a time, so memory stays flat. If a later page needs
 * wider columns, the heading is drawn again.
 * On a terminal, text is cut to fit, or wrapped if the rows are few; numbers and dates never are.
 * Rows with too many fields for that are drawn a field to a line. Elsewhere nothing is cut.
 * A row that is one whole document is shown as its fields, with the types that they are found in.
 */
#pragma once

#include "base/map.h"
#include "data/schema.h"
#include "shell/terminal.h"

/* Set the first two members and zero the rest. */
typedef struct Box {
    const Schema *schema; /* NULL if rows vary in width. */
    Terminal terminal;
    bool hides_types; /* Optional. */
    bool has_cut;     /* Some value was not shown whole. */

    Arena arena;
    Buffer held; /* The rows of the next page. */
    struct BoxColumn **columns;
    size_t column_count;
    Map columns_by_name; /* Of documents. */
    size_t *open_widths; /* Of the table that is still to be closed. */
    size_t open_count;
    bool is_upright; /* A field to a line. */
} Box;

/* Appends a row in the form that box_add takes. Any thread may call this at any time. */
void box_encode_row(const Box *box, Items fields, Buffer *rows);

/* These append what can be drawn by now. The second also frees the box. */
void box_add(Box *box, Text rows, Buffer *out);
void box_finish(Box *box, Buffer *out);

/* Only for a box that is not finished. */
void box_free(Box *box);
