#include "io/format/formula_guard.h"

#include "base/memory.h"
#include "data/number.h"

bool formula_needs_guard(Text text) {
    static const char *const starts[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
    while (text_starts_with(text, "'"))
        text = text_from(text, 1);
    text = text_trim(text); /* Spreadsheets may do the same. */
    double number;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(text, starts[i]))
            return text.length > strlen(starts[i]) &&
                   !(is_digit(text_end(text)[-1]) && number_parse_double(text, &number));
    return false;
}
