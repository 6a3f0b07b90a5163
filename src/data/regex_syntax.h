/* regex_syntax.h: rewrites a pattern of Java 17 as one that means the same to PCRE2.
 * The two look alike but differ in many details, so nothing is passed through unread. Java's flags
 * are applied here, and the result is for PCRE2_UTF | PCRE2_DOTALL. Groups keep their numbers.
 * Each \G is followed by a callout, and there is no other. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Of groups and classes. Each may become three of PCRE2's, which allows 250. */
enum { REGEX_DEPTH_MAX = 80 };

typedef enum Translation { TRANSLATED, NOT_A_PATTERN, TOO_DEEP } Translation;

/* Sets the error only for NOT_A_PATTERN, which is what Java would refuse. */
Translation regex_translate(Text pattern, Buffer *out, Error *err);

/* Takes `prefix` from the start of a pattern, if it is there. */
static inline bool regex_skip(Text *text, const char *prefix) {
    bool is_there = text_starts_with(*text, prefix);
    *text = text_from(*text, is_there ? strlen(prefix) : 0);
    return is_there;
}

/* Takes one digit, and then more for as long as they name a group. */
size_t regex_read_group_number(Text *digits, size_t group_count);

/* Appends what stands for \p{name} between PCRE2's brackets. False if there is no such class. */
bool regex_add_property(Buffer *out, Text name, bool is_unicode, bool ignores_case);
