/* parser.h: HiveQL text to statements, one at a time, since a SET may define a variable that the
 * next one uses. What mpig does not support, or a function that it lacks, is refused here: so a
 * caller that reads all of a script before it runs any does no work for one that cannot finish. */
#pragma once

#include "hive/ast.h"

/* Just past the string, backquoted name or comment that starts at `at`; `at` itself if none does;
 * NULL if it is never closed. */
const char *hive_skip_enclosed(const char *at);

/* The same, within the statement whose first word is at `statement`. What follows SET and ADD is
 * plain text, such as a URI or a glob: there a comment must follow a blank, and quotes must pair.
 */
const char *hive_skip_enclosed_in(const char *statement, const char *at);

/* The ";" that ends the statement which starts at `at`, or NULL if the text ends first. */
const char *hive_statement_end(const char *at);

/* Parses the statement at `offset`, up to its ";" or the end of `source`. */
bool hive_parse_statement(const Source *source, size_t offset, Arena *arena,
                          HiveStatement *statement, Error *err);

/* For Tab. In upper case, and ended by NULL. */
extern const char *const hive_keywords[];
