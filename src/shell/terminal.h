/* terminal.h: the size and colours of the terminal, and text as it takes up room there. */
#pragma once

#include "base/buffer.h"

typedef struct Terminal {
    size_t columns, rows; /* 0 if it is not a terminal. */
    bool has_colour;
} Terminal;

/* As it is now. */
Terminal terminal_of(int fd);

/* Left to itself, a terminal has colour unless NO_COLOR is set or TERM is "dumb". */
typedef enum ColourChoice { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER } ColourChoice;
void terminal_choose_colour(ColourChoice choice);

typedef enum Style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_ERROR, STYLE_WARNING } Style;

/* What follows is in this style alone. Appends nothing if the terminal has no colour. */
void terminal_set_style(Buffer *out, const Terminal *terminal, Style style);
void terminal_add_styled(Buffer *out, const Terminal *terminal, Style style, Text text);

/* Appends data as UTF-8 that cannot move the cursor or reorder the line: control characters and
 * invalid bytes become \n, \x1b, \u202e and the like. */
void terminal_add_escaped(Buffer *out, Text text);

/* These take escaped text. The second gives its longest start that fits in `room` columns. */
size_t terminal_width(Text text);
Text terminal_fit(Text text, size_t room, size_t *width);
