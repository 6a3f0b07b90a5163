#include "shell/terminal.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unictype.h>
#include <unistr.h>
#include <uniwidth.h>

/* For a terminal that does not know its size, as on a serial line. */
enum { USUAL_COLUMNS = 80, USUAL_ROWS = 24 };

static ColourChoice colour_choice;

void terminal_choose_colour(ColourChoice choice) {
    colour_choice = choice;
}

Terminal terminal_of(int fd) {
    Terminal terminal = {.has_colour = colour_choice == COLOUR_ALWAYS};
    struct winsize size;
    if (ioctl(fd, TIOCGWINSZ, &size) != 0)
        return terminal;
    terminal.columns = size.ws_col ? size.ws_col : USUAL_COLUMNS;
    terminal.rows = size.ws_row ? size.ws_row : USUAL_ROWS;
    const char *refusal = getenv("NO_COLOR"), *kind = getenv("TERM");
    if (colour_choice == COLOUR_AUTO)
        terminal.has_colour = !(refusal && *refusal) && kind && strcmp(kind, "dumb") != 0;
    return terminal;
}

void terminal_set_style(Buffer *out, const Terminal *terminal, Style style) {
    static const char *const codes[] = {[STYLE_PLAIN] = "\033[0m",
                                        [STYLE_BOLD] = "\033[0;1m",
                                        [STYLE_DIM] = "\033[0;2m",
                                        [STYLE_ERROR] = "\033[0;1;31m",
                                        [STYLE_WARNING] = "\033[0;1;35m"};
    if (terminal->has_colour)
        buffer_add(out, codes[style]);
}

void terminal_add_styled(Buffer *out, const Terminal *terminal, Style style, Text text) {
    if (style != STYLE_PLAIN)
        terminal_set_style(out, terminal, style);
    buffer_add_text(out, text);
    if (style != STYLE_PLAIN)
        terminal_set_style(out, terminal, STYLE_PLAIN);
}

static bool is_printable_ascii(char c) {
    return c >= ' ' && c <= '~';
}

static bool is_harmless(ucs4_t code_point) {
    return !uc_is_cntrl(code_point) && !uc_is_property_bidi_control(code_point);
}

void terminal_add_escaped(Buffer *out, Text text) {
    while (text.length) {
        char first = text.bytes[0];
        size_t length = 0;
        while (length < text.length && is_printable_ascii(text.bytes[length]))
            length++;
        ucs4_t code_point = ' ';
        int size = length ? 0 : u8_mbtoucr(&code_point, (const uint8_t *)text.bytes, text.length);
        length = length ? length : size > 0 ? (size_t)size : 1;
        if (size == 0 || (size > 1 && is_harmless(code_point)))
            buffer_add_bytes(out, text.bytes, length);
        else if (size > 1)
            buffer_printf(out, "\\u%04x", code_point);
        else if (first == '\n' || first == '\t' || first == '\r')
            buffer_add(out, first == '\n' ? "\\n" : first == '\t' ? "\\t" : "\\r");
        else
            buffer_printf(out, "\\x%02x", (unsigned char)first);
        text = text_from(text, length);
    }
}

Text terminal_fit(Text text, size_t room, size_t *width) {
    size_t at = 0, used = 0;
    while (at < text.length) {
        int size = 1, columns = 1;
        if (!is_printable_ascii(text.bytes[at])) {
            ucs4_t code_point;
            size = u8_mbtouc(&code_point, (const uint8_t *)text.bytes + at, text.length - at);
            columns = uc_width(code_point, "UTF-8");
            columns = columns < 0 ? 1 : columns;
        }
        if (used + (size_t)columns > room)
            break;
        used += (size_t)columns;
        at += (size_t)size;
    }
    *width = used;
    return (Text){text.bytes, at};
}

size_t terminal_width(Text text) {
    size_t width;
    terminal_fit(text, SIZE_MAX, &width);
    return width;
}
