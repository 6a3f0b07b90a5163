/* figures.h: counts, sizes and times as people read them. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

/* "1,234,567", and "1 row" or "1,024 rows". */
const char *figure_count(uint64_t count, Arena *arena);
const char *figure_of(uint64_t count, const char *noun, Arena *arena);

/* "512 B" or "1.5 MB". Units count in 1024s, as those of --memory do. */
const char *figure_size(double bytes, Arena *arena);

/* "0.4 ms", "85 ms" or "2.31 s". */
const char *figure_time(int64_t microseconds, Arena *arena);
