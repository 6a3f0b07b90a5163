/* top_rows.h: the aggregate that a nested ORDER and LIMIT become.
 * It is given tuples of (how many to keep, a sort key, a row), and gives a bag of the first rows.
 */
#pragma once

#include "expr/function.h"

enum { TOP_COUNT, TOP_KEY, TOP_ROW };

extern const Aggregate top_rows;
