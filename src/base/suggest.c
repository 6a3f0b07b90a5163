#include "base/suggest.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdio.h>

enum { NAME_MAX_LENGTH = 100 };

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits from `a` to `b`, where case is free and swapping two neighbours is one edit. */
static size_t edit_distance(Text a, Text b) {
    size_t rows[3][NAME_MAX_LENGTH + 1];
    for (size_t i = 0; i <= a.length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b.length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            size_t replaced = above[j - 1] + !same_letter(a.bytes[i - 1], b.bytes[j - 1]);
            row[j] = size_min(replaced, size_min(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a.bytes[i - 1], b.bytes[j - 2]) &&
                same_letter(a.bytes[i - 2], b.bytes[j - 1]))
                row[j] = size_min(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.length % 3][b.length];
}

void suggestion_offer(Suggestion *suggestion, const char *name) {
    Text wanted = suggestion->wanted;
    if (!name || wanted.length > NAME_MAX_LENGTH || strlen(name) > NAME_MAX_LENGTH)
        return;
    size_t distance = edit_distance(wanted, text_of(name));
    bool is_near = distance <= size_min(wanted.length / 3, 3);
    if (is_near && (!suggestion->best[0] || distance < suggestion->distance)) {
        snprintf(suggestion->best, sizeof suggestion->best, "%s", name);
        suggestion->distance = distance;
    }
}

bool suggestion_hint(const Suggestion *suggestion, Error *err) {
    return suggestion->best[0] && error_hint(err, "did you mean \"%s\"?", suggestion->best);
}
