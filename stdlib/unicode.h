/* unicode.h: text as Java sees it, while it stays in UTF-8.
 * Positions count UTF-16 units, so a character beyond U+FFFF takes two. */
#pragma once

#include "base/utf8.h"

typedef enum LetterCase { CASE_LOWER, CASE_UPPER } LetterCase;

/* From `start` up to `end`, where start <= end <= the length. Half of a pair becomes "?". */
Text utf16_slice(Text text, size_t start, size_t end, Arena *arena);

/* Takes the first character of a text that is not empty. */
uint32_t unicode_take(Text *text);

/* By Unicode's full mappings, which may change the length. */
Text unicode_to_case(Text text, LetterCase to, Arena *arena);
