#include "shell/help.h"

#include "shell/commands/commands.h"
#include "stdlib/library.h"
#include "stdlib/manual.h"

const Topic help_topics[] = {
    {TOPIC_OPERATOR, "LOAD", "b = LOAD 'location' [USING Loader('option')] [AS (x:int, y)];",
     "Reads files, or 'mongodb://host/database.collection'."},
    {TOPIC_OPERATOR, "FILTER", "b = FILTER a BY x > 1 AND y MATCHES 'p.*';",
     "Keeps the rows for which the condition is true."},
    {TOPIC_OPERATOR, "FOREACH",
     "b = FOREACH a GENERATE x + 1 AS z, FLATTEN(y);\n"
     "    b = FOREACH g { s = ORDER a BY x; t = LIMIT s 3; GENERATE group, t; }",
     "Computes fields from each row. FLATTEN spreads a tuple or a bag."},
    {TOPIC_OPERATOR, "GROUP", "g = GROUP a BY x;\n    g = GROUP a BY (x, y);\n    g = GROUP a ALL;",
     "Gives a row for each key: the field \"group\", and a bag named as the input is."},
    {TOPIC_OPERATOR, "COGROUP", "g = COGROUP a BY x [INNER], b BY y;",
     "Groups several inputs at once, with a bag for each."},
    {TOPIC_OPERATOR, "CUBE", "g = CUBE a BY CUBE(x, y), ROLLUP(z);",
     "Groups by each combination or prefix of the keys. Null marks a total."},
    {TOPIC_OPERATOR, "JOIN", "c = JOIN a BY x [LEFT | RIGHT | FULL], b BY y;",
     "Pairs the rows whose keys are equal. Their fields become a::x, b::y and so on."},
    {TOPIC_OPERATOR, "CROSS", "c = CROSS a, b;", "Gives every combination of rows."},
    {TOPIC_OPERATOR, "UNION", "c = UNION [ONSCHEMA] a, b;",
     "Gives all rows, with fields matched by position, or by name."},
    {TOPIC_OPERATOR, "DISTINCT", "b = DISTINCT a;", "Gives each row once."},
    {TOPIC_OPERATOR, "ORDER", "b = ORDER a BY x DESC, y;", "Sorts the rows. Null is lowest."},
    {TOPIC_OPERATOR, "RANK", "b = RANK a [BY x [DESC] [DENSE]];",
     "Puts each row's number or rank first."},
    {TOPIC_OPERATOR, "LIMIT", "b = LIMIT a 10;", "Keeps the first rows."},
    {TOPIC_OPERATOR, "SAMPLE", "b = SAMPLE a 0.01;", "Keeps a random share of the rows."},
    {TOPIC_OPERATOR, "STREAM", "b = STREAM a THROUGH `command` [AS (x:int, y)];",
     "Passes the rows through a program, as lines of text."},

    {TOPIC_STATEMENT, "DUMP", "DUMP [a]\n    \\d [a]",
     "Prints the rows of a relation, or of the last one."},
    {TOPIC_STATEMENT, "DESCRIBE", "DESCRIBE [a]\n    \\de [a]", "Prints a relation's schema."},
    {TOPIC_STATEMENT, "PROFILE", "PROFILE [a]\n    \\p [a]",
     "Shows the fields, types and values that a relation holds."},
    {TOPIC_STATEMENT, "EXPLAIN",
     "EXPLAIN [-brief] [-dot] [-out FILE] [-script FILE] [a]\n    \\e [a]",
     "Prints how a relation is computed."},
    {TOPIC_STATEMENT, "ILLUSTRATE", "ILLUSTRATE [a]\n    \\i [a]",
     "Follows a few rows through each step."},
    {TOPIC_STATEMENT, "STORE", "STORE a INTO 'location' [USING Storer('option')];",
     "Writes a relation to a new folder, or to a collection."},
    {TOPIC_STATEMENT, "SPLIT", "SPLIT a INTO b IF x > 1, c OTHERWISE;",
     "Sends each row to every branch whose condition holds."},
    {TOPIC_STATEMENT, "ASSERT", "ASSERT a BY x > 0, 'message';",
     "Stops the run at a row that breaks the condition."},
    {TOPIC_STATEMENT, "DEFINE",
     "DEFINE name Function('option');\n"
     "    DEFINE name(a, n) RETURNS b { $b = LIMIT $a $n; };",
     "Names a function with its options, or makes a macro."},
    {TOPIC_STATEMENT, "IMPORT", "IMPORT 'macros.pig';", "Reads the macros in a file."},
    {TOPIC_STATEMENT, "REGISTER", "REGISTER 'functions.py' USING jython AS name;",
     "Makes a file's functions known. A jar is accepted, but never read."},
    {TOPIC_STATEMENT, "SET", "SET [key [value]]", "Changes a setting, or shows it."},
    {0},
};

static const char overview[] =
    "A statement names a relation and ends with \";\". DUMP or STORE runs it:\n"
    "    a = LOAD 'mongodb://localhost/shop.orders';\n"
    "    b = FOREACH (GROUP a BY city) GENERATE group, COUNT(a);\n"
    "    DUMP b\n\n"
    "  \\d, \\de, \\e, \\i [ALIAS]   DUMP, DESCRIBE, EXPLAIN, ILLUSTRATE\n"
    "  PROFILE ALIAS             Shows the fields, types and values that it holds\n"
    "  SET mpig.format FORMAT    Has DUMP print box, pig, csv, tsv or json\n"
    "  help NAME                 Describes an operator or function: JOIN, ToDate\n"
    "  help functions            Lists the functions\n"
    "  help commands             Lists aliases, history, run, ls, cat, sh and the rest\n\n"
    "  Tab                       Completes a name, field, path or collection\n"
    "  Up, Ctrl-R                Recall and search earlier statements\n"
    "  Ctrl-X Ctrl-E             Opens the statement in $EDITOR\n"
    "  Ctrl-C                    Stops a query, or drops what is typed\n"
    "  Ctrl-D, quit              Leaves\n";

static const struct {
    const char *name, *usage, *help;
} session_commands[] = {
    {"aliases", "", "Lists the relations"},
    {"history", "[-n]", "Lists the statements that made them"},
    {"run", "[-param NAME=VALUE] SCRIPT", "Runs a script, sharing these aliases"},
    {"exec", "[-param NAME=VALUE] SCRIPT", "Runs a script with aliases of its own"},
    {"help", "[NAME]", "Describes a keyword, function or command"},
    {"quit", "", "Leaves"},
};

/* All of them, if `name` is NULL. */
static void add_commands(Buffer *out, const char *name) {
    for (size_t i = 0; i < COUNT_OF(session_commands); i++)
        if (!name || strcasecmp(name, session_commands[i].name) == 0)
            command_add_help(out, session_commands[i].name, session_commands[i].usage,
                             session_commands[i].help);
    commands_describe(out, name);
}

static void add_family(Buffer *out, const Family *family) {
    Buffer names = {0};
    for (size_t i = 0; i < family->count; i++)
        buffer_printf(&names, " %s", family->functions[i].name);
    buffer_printf(out, "%s\n  ", family->title);
    manual_add_wrapped(out, buffer_string(&names) + 1, "  ");
    buffer_free(&names);
}

/* Names can differ in case alone, as ROUND and round do, so an exact one hides the others. */
static void add_functions(Buffer *out, const char *name) {
    const Function *exact = library_find(name);
    for (const Family *const *family = library_families; *family; family++) {
        for (size_t i = 0; i < (*family)->count; i++) {
            const Function *function = &(*family)->functions[i];
            if (exact ? function == exact : strcasecmp(function->name, name) == 0) {
                buffer_add(out, out->length ? "\n" : "");
                manual_add_function(out, function);
            }
        }
    }
}

static bool fail_unknown(const char *name, Error *err) {
    Suggestion suggestion = {.wanted = text_of(name)};
    for (const Topic *topic = help_topics; topic->keyword; topic++)
        suggestion_offer(&suggestion, topic->keyword);
    library_suggest(&suggestion);
    error_set(err, ERROR_SCRIPT, NO_SPAN, "there is no help on \"%s\"", name);
    suggestion_hint(&suggestion, err);
    return error_hint(err, "\"help functions\" and \"help commands\" list what there is");
}

bool help_add(Buffer *out, const char *name, Error *err) {
    if (!name) {
        buffer_add(out, overview);
    } else if (strcasecmp(name, "commands") == 0) {
        add_commands(out, NULL);
    } else if (strcasecmp(name, "functions") == 0) {
        for (const Family *const *family = library_families; *family; family++)
            add_family(out, *family);
    } else {
        for (const Topic *topic = help_topics; topic->keyword; topic++)
            if (strcasecmp(name, topic->keyword) == 0)
                buffer_printf(out, "    %s\n\n%s\n", topic->usage, topic->summary);
        add_commands(out, name);
        if (!out->length || library_find(name))
            add_functions(out, name);
    }
    return out->length || fail_unknown(name, err);
}
