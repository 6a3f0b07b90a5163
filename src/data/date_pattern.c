#include "data/date_pattern.h"

#include "data/calendar.h"

static const char day_letters[] = "GCYxweEyDMd", hour_letters[] = "aKhHk",
                  finer_letters[] = "msSzZ";

/* Takes all up to the next letter that is outside quotes. Two quotes stand for one. */
static Text read_literal(Text *rest, Arena *arena) {
    char *literal = arena_alloc(arena, rest->length);
    size_t length = 0;
    for (bool is_quoted = false; rest->length && (is_quoted || !is_letter(rest->bytes[0]));) {
        bool is_doubled = text_starts_with(*rest, "''");
        if (rest->bytes[0] == '\'' && !is_doubled)
            is_quoted = !is_quoted;
        else
            literal[length++] = rest->bytes[0];
        *rest = text_from(*rest, is_doubled ? 2 : 1);
    }
    return (Text){literal, length};
}

static bool is_number(const DateToken *token) {
    if (token->letter == 'M')
        return token->repeats <= 2;
    return token->letter && !strchr("GEazZ", token->letter);
}

static bool lay_out_part(DateLayout *layout, const DateToken *token) {
    static const struct {
        char letter;
        size_t width;
    } parts[] = {
        [LAYOUT_YEAR] = {'y', 4},        [LAYOUT_MONTH] = {'M', 2},      [LAYOUT_DAY] = {'d', 2},
        [LAYOUT_HOUR] = {'H', 2},        [LAYOUT_MINUTE] = {'m', 2},     [LAYOUT_SECOND] = {'s', 2},
        [LAYOUT_MILLISECOND] = {'S', 3}, [LAYOUT_MONTH_NAME] = {'M', 3},
    };
    for (LayoutPart part = 0; part < LAYOUT_PART_COUNT; part++) {
        if (parts[part].letter != (token->letter == 'Y' ? 'y' : token->letter) ||
            parts[part].width != token->repeats || layout->ends[part])
            continue;
        memset(layout->form + layout->length, part == LAYOUT_MONTH_NAME ? LAYOUT_LETTER : '0',
               token->repeats);
        layout->ends[part] = (uint8_t)(layout->length += token->repeats);
        return !layout->ends[LAYOUT_MONTH] || !layout->ends[LAYOUT_MONTH_NAME];
    }
    return false;
}

/* Not if it could be read as more of a number, or of a month's name. */
static bool lay_out_literal(DateLayout *layout, Text literal) {
    for (size_t i = 0; i < literal.length; i++) {
        char c = literal.bytes[i];
        if (is_digit(c) || c == LAYOUT_LETTER ||
            (is_letter(c) && layout->ends[LAYOUT_MONTH_NAME] == layout->length))
            return false;
        layout->form[layout->length++] = c;
    }
    return literal.length > 0;
}

static void lay_out(DatePattern *pattern) {
    DateLayout layout = {0};
    size_t count = pattern->count;
    if (count && pattern->tokens[count - 1].letter == 'Z' && pattern->tokens[count - 1].repeats < 3)
        count--;
    for (const DateToken *token = pattern->tokens; token != pattern->tokens + count; token++)
        if (layout.length + token->repeats + token->literal.length > LAYOUT_LENGTH_MAX ||
            !(token->letter ? lay_out_part(&layout, token)
                            : lay_out_literal(&layout, token->literal)))
            return;
    pattern->layout = layout;
    pattern->laid_out_count = count;
}

const DatePattern *date_pattern_compile(Text text, Arena *arena, Error *err) {
    DatePattern *pattern = ARENA_NEW(arena, DatePattern);
    for (Text rest = text; rest.length;) {
        DateToken token = {0};
        char c = rest.bytes[0];
        if (!is_letter(c)) {
            token.literal = read_literal(&rest, arena);
        } else if (strchr(day_letters, c) || strchr(hour_letters, c) || strchr(finer_letters, c)) {
            for (token.letter = c; rest.length && rest.bytes[0] == c; rest = text_from(rest, 1))
                token.repeats++;
        } else {
            error_set(err, ERROR_DATA, NO_SPAN, "\"%c\" means nothing in the date pattern \"%.*s\"",
                      c, TEXT_ARGS(text));
            error_hint(err, "put letters that stand for themselves in quotes, as in \\'T\\'");
            return NULL;
        }
        token.is_number = is_number(&token);
        ARENA_APPEND(arena, pattern->tokens, pattern->count, token);
    }
    if (pattern->count)
        lay_out(pattern);
    return pattern;
}

int64_t date_pattern_resolution(const DatePattern *pattern) {
    int64_t resolution = DAY_MS;
    for (size_t i = 0; i < pattern->count; i++) {
        char letter = pattern->tokens[i].letter;
        int64_t unit = !letter || strchr(day_letters, letter) ? DAY_MS
                       : strchr(hour_letters, letter)         ? HOUR_MS
                       : letter == 'm'                        ? MINUTE_MS
                                                              : 0;
        resolution = unit < resolution ? unit : resolution;
    }
    return resolution;
}
