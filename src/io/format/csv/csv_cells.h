/* csv_cells.h: numbers, dates and truth values as people and spreadsheets spell them. */
#pragma once

#include "data/cast.h"

typedef enum DateOrder {
    DATES_UNKNOWN,
    DATES_DMY,
    DATES_MDY,
    DATES_YMD,
    DATES_AMERICAN, /* As MDY, but never with points, which is not how they are written there. */
} DateOrder;

/* A spreadsheet keeps a date as a serial number of days, from one of two starts. */
typedef enum Serials { SERIALS_UNKNOWN, SERIALS_1900, SERIALS_1904, SERIALS_NONE } Serials;

static inline bool serials_are_dates(Serials serials) {
    return serials == SERIALS_1900 || serials == SERIALS_1904;
}

typedef struct Spelling {
    char decimal_mark; /* 0 if it is not known. */
    DateOrder dates;
    bool leans_to_point; /* With no known mark, 1.234 is taken at its word. 1,234 never is. */
    Serials serials;
} Spelling;

/* Between them, these read all that can be read with no option. */
extern const Spelling spelling_american, spelling_european;

typedef enum CellReading { CELL_UNFIT, CELL_READ, CELL_AMBIGUOUS } CellReading;

/* As a boolean, a number or a datetime. A bytearray gets a number's text as Pig would spell it.
 * Where the spelling is not known, both are tried. */
CellReading cell_read(Text cell, Type type, Spelling spelling, Cast *cast, Value *value);

/* The type that a cell suggests for its column: boolean, long, double, datetime or chararray. Codes
 * such as 007 are text. It is TYPE_NULL for "n/a" and the like. */
Type cell_type(Text cell, Spelling spelling, Cast *cast);

/* For cell_read: the order is known. */
bool cell_read_date(Text cell, DateOrder order, Zone zone, Value *datetime);

/* Likewise. A fraction is the time of day, to the nearest second. */
bool cell_read_serial(double days, Serials serials, Zone zone, Value *datetime);

/* Only these are handed to the ISO parser, to which 45355 or 3-4-5 would be a date in an odd year.
 */
static inline bool cell_starts_with_year(Text cell) {
    return cell.length > 4 && cell.bytes[4] == '-' && is_digit(cell.bytes[1]) &&
           is_digit(cell.bytes[2]);
}
