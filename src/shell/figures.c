#include "shell/figures.h"

#include "data/number.h"

const char *figure_count(uint64_t count, Arena *arena) {
    Buffer text = {0};
    number_add_grouped(&text, count);
    return buffer_finish(&text, arena);
}

const char *figure_of(uint64_t count, const char *noun, Arena *arena) {
    return arena_printf(arena, "%s %s%s", figure_count(count, arena), noun, count == 1 ? "" : "s");
}

const char *figure_size(double bytes, Arena *arena) {
    static const char *const units[] = {"B", "KB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    return arena_printf(arena, "%.*f %s", unit > 0, bytes, units[unit]);
}

const char *figure_time(int64_t microseconds, Arena *arena) {
    double milliseconds = (double)microseconds / 1000;
    return milliseconds < 1000 ? arena_printf(arena, "%.*f ms", milliseconds < 10, milliseconds)
                               : arena_printf(arena, "%.2f s", milliseconds / 1000);
}
