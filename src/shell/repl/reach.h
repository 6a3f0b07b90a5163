/* reach.h: the fields that an unfinished statement can name at its end.
 * The parser has nothing to say of half a statement, so this goes by the keywords in it. */
#pragma once

#include "lexer/lexer.h"
#include "planner/binder.h"
#include "shell/repl/lookups.h"

/* Whether a relation or a bag is to follow `token`. */
bool reach_takes_input(Token token);

/* A Map from each to its Type, with KEY_SEPARATOR between the steps of a path. `tokens` are the
 * statement so far. */
Map reach_paths(const Token *tokens, size_t count, const Binder *binder, Lookups *lookups,
                Arena *arena);
