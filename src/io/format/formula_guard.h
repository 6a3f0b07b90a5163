/* formula_guard.h: keeps a spreadsheet from running stored text as a formula.
 * Such text gets an apostrophe in front. So does text that looks as if it had got one, which lets a
 * loader take exactly one off again. Numbers such as -5 need none. */
#pragma once

#include "base/text.h"

/* Text that needs a guard starts with one of these, a space or a control character. */
#define FORMULA_FIRST_BYTES "'=+-@\xEF"

bool formula_needs_guard(Text text);

static inline Text formula_unguard(Text text) {
    return text_from(text, text_starts_with(text, "'") && formula_needs_guard(text));
}
