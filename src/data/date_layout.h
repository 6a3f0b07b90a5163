/* date_layout.h: wall times as text in which every part has a fixed place.
 * Most dates look like that. A layout is only a shortcut: it gives what the general printers and
 * parsers give, and leaves them whatever it refuses. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

typedef enum LayoutPart {
    LAYOUT_YEAR, /* Four digits. */
    LAYOUT_MONTH,
    LAYOUT_DAY,
    LAYOUT_HOUR,
    LAYOUT_MINUTE,
    LAYOUT_SECOND,
    LAYOUT_MILLISECOND, /* Three digits. */
    LAYOUT_MONTH_NAME,  /* Three letters. */
    LAYOUT_PART_COUNT
} LayoutPart;

enum { LAYOUT_LENGTH_MAX = 32, LAYOUT_LETTER = 1 };

typedef struct DateLayout {
    char form[LAYOUT_LENGTH_MAX];    /* '0' for a digit, LAYOUT_LETTER, or a byte that is itself. */
    size_t length;                   /* 0 if there is no layout. */
    uint8_t ends[LAYOUT_PART_COUNT]; /* The offset after each part, or 0 if it is absent. */
} DateLayout;

/* "2021-03-04", and "2021-03-04 05:06:07". */
extern const DateLayout layout_to_day, layout_to_second;

/* False, having added nothing, unless the year is from 1 to 9999. */
bool date_layout_print(Buffer *out, const DateLayout *layout, int64_t wall);

/* For a layout that starts with the year, which may then have a sign and more digits. */
void date_layout_print_any_year(Buffer *out, const DateLayout *layout, int64_t wall);

/* Reads the first `layout->length` bytes of `text`. The layout must have a year. */
bool date_layout_parse(const DateLayout *layout, Text text, int64_t *wall);
