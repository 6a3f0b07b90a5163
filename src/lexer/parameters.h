/* parameters.h: replaces $NAME in a script, and carries out %declare and %default.
 * The result is a derived Source, so a span in it still leads to what the user wrote. The bodies of
 * macros are left as they are until they are expanded. */
#pragma once

#include "base/map.h"
#include "data/environment.h"
#include "lexer/script_text.h"

typedef struct Parameters {
    Map values; /* Of strings. */
    Map gaps;   /* From the address of a value to where in it empty parameters went. */
    Arena *arena;

    /* Under -c no command is run: a backtick gives a stand-in, and its span is noted. */
    bool skips_commands;
    Span *skipped;
    size_t skipped_count;

    size_t added_size; /* By the references of the latest script, in its values and macros too. */
} Parameters;

/* The path of a script, or of a file of parameters, that a script names. NULL if it is remote and
 * commands are skipped, since no server may then be asked. */
const char *parameters_locate_file(const Parameters *parameters, const char *location,
                                   const Environment *env, Error *err);

/* "NAME=VALUE" as given to -p, and a file of such lines. A later value replaces an earlier one. */
bool parameters_assign(Parameters *parameters, const char *assignment, Error *err);
bool parameters_read_file(Parameters *parameters, const char *path, Error *err);

const Source *parameters_substitute(Parameters *parameters, const Source *source, Error *err);

/* The text of one call of a macro. `arguments` maps names to the Spans to copy in their place, and
 * hides parameters of the same names. What the body declares lasts only until its end. */
Source *parameters_expand(Parameters *parameters, Span body, const Map *arguments, Error *err);
