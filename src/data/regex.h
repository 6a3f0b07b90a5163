/* regex.h: regular expressions with the syntax and meaning of java.util.regex, run by PCRE2.
 * Threads: a Regex holds its last match, so each thread compiles its own.
 * Text:    patterns and subjects are valid UTF-8, and positions count bytes.
 * Limits:  a pattern or a match that is beyond PCRE2 is REGEX_FAILED, never REGEX_NO_MATCH. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct Regex Regex;

typedef enum RegexScope { REGEX_ANYWHERE, REGEX_WHOLE } RegexScope;
typedef enum RegexResult { REGEX_NO_MATCH, REGEX_MATCH, REGEX_FAILED } RegexResult;

/* NULL if Java would refuse the pattern. The pattern is borrowed. */
Regex *regex_compile(Text pattern, RegexScope scope, Arena *arena, Error *err);
void regex_release(Regex *regex);

/* Finds the first match, and then each one after it. The subject is borrowed. */
RegexResult regex_match(Regex *regex, Text subject);
RegexResult regex_match_next(Regex *regex);

/* Why the result was REGEX_FAILED. */
const char *regex_failure(const Regex *regex);

/* Not counting group 0, which is the whole match. */
size_t regex_group_count(const Regex *regex);

/* The number of the group with that name, if there is one. */
bool regex_find_group(const Regex *regex, const char *name, size_t *group);

/* Of the last match. `bytes` is NULL for a group that took no part in it. */
Text regex_group(const Regex *regex, size_t group);

/* Appends `replacement` with $1 and ${name} filled in from the last match. False if it is bad. */
bool regex_expand(const Regex *regex, Text replacement, Buffer *out);
