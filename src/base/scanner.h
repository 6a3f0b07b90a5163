/* scanner.h: finds delimiters in a block of text, 64 bytes at a time. */
#pragma once

#include "base/text.h"

#include <stdint.h>

enum { SCANNER_NEEDLES = 3, SCANNER_SLACK = 8 };

/* Writes the offset of every byte of `text` that is one of `needles`, and returns how many there
 * were. `offsets` needs room for text.length + SCANNER_SLACK entries. */
size_t scanner_find_all(Text text, const char needles[SCANNER_NEEDLES], uint32_t *offsets);
