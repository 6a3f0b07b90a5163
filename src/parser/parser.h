/* parser.h: script text to statements. Macros and IMPORT are expanded on the way. */
#pragma once

#include "data/environment.h"
#include "lexer/parameters.h"
#include "parser/ast.h"

#define IMPORT_PATH_KEY "pig.import.search.path"

/* What lasts from one piece of script to the next. Zero it, then set `parameters`, whose arena also
 * takes the statements. */
typedef struct ParserState {
    Parameters *parameters;
    const char *import_path; /* Folders to search, separated by commas, or NULL. */
    const Environment *env;  /* For --remap. May be NULL. */
    Map macros;
    Map imported;
} ParserState;

/* Parses all of `source`, whose parameters have been substituted. */
bool parser_parse(ParserState *state, const Source *source, Script *script, Error *err);

/* Reads a setting whose value is what could follow USING. */
bool parser_parse_function(const char *key, const char *value, Arena *arena, AstFunction *function,
                           Error *err);

/* For the REPL: whether `text` ends between statements, rather than needing another line. */
bool parser_is_complete(const char *text);
