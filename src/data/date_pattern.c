#include "data/date_pattern.h"

#include "data/calendar.h"

const char *const month_names[12] = {"January",   "February", "March",    "April",
                                     "May",       "June",     "July",     "August",
                                     "September", "October",  "November", "December"};
const char *const weekday_names[7] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                      "Friday", "Saturday", "Sunday"};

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
        ARENA_APPEND(arena, pattern->tokens, pattern->count, token);
    }
    return pattern;
}

bool date_token_is_number(const DateToken *token) {
    if (token->letter == 'M')
        return token->repeats <= 2;
    return token->letter && !strchr("GEazZ", token->letter);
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
