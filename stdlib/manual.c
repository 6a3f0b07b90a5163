#include "stdlib/manual.h"

#include "stdlib/aliases.h"
#include "stdlib/library.h"

enum { LINE_WIDTH = 80 };

static const char introduction[] =
    "# Functions\n\n"
    "`mpig --functions` prints this page from the tables in `stdlib/`. Every example is a test.\n\n"
    "- Call a function by its name or by its Java class. Names are case-sensitive. REGISTER is\n"
    "  never needed, and DEFINE only to give options, or where an example shows it.\n"
    "- A number is widened to fit a parameter, and an untyped field is cast. `any` takes every\n"
    "  type, and `...` lets a parameter repeat.\n"
    "- Most functions give null if an argument is null.\n"
    "- Positions and lengths in text count UTF-16 units, and regular expressions are Java's.\n"
    "- After `-->` comes what DUMP prints for the example, with UTC as the default time zone.\n\n";

void manual_add_wrapped(Buffer *out, const char *text, const char *indent) {
    for (size_t column = 0; *text; text += strspn(text, " ")) {
        size_t length = strcspn(text, " ");
        bool is_full = column && column + 1 + length > LINE_WIDTH;
        buffer_add(out, is_full ? "\n" : column ? " " : "");
        buffer_add(out, is_full ? indent : "");
        buffer_add_bytes(out, text, length);
        column = length + (is_full ? strlen(indent) : column + (column > 0));
        text += length;
    }
    buffer_add_char(out, '\n');
}

static void add_classes(Buffer *out, const Function *function, const char *package) {
    if (strcmp(function->name, "MATCHES") == 0)
        return; /* It is an operator. */
    buffer_printf(out, "Class: `%s.%s`\n", package, function->name);
    for (const Alias *alias = library_aliases; alias->name; alias++)
        if (library_find(alias->target) == function)
            buffer_printf(out, "or `%s.%s`\n", alias->package, alias->name);
    buffer_add_char(out, '\n');
}

void manual_add_function(Buffer *out, const Function *function) {
    for (const Overload *overload = function->overloads; overload->signature; overload++)
        buffer_printf(out, "    %s%s\n", function->name, overload->signature);
    buffer_add_char(out, '\n');
    manual_add_wrapped(out, function->doc, "");
    buffer_add_char(out, '\n');

    const char *package = function->package ? function->package : BUILTIN_PACKAGE;
    add_classes(out, function, package);
    if (function->define || library_find(function->name) != function)
        buffer_printf(out, "    DEFINE %s %s.%s(%s);\n", function->name, package, function->name,
                      function->define ? function->define : "");
    buffer_printf(out, "    %s\n    -->%s%s\n", function->example, *function->result ? " " : "",
                  function->result);
}

static void add_index_entry(Buffer *out, const Family *family) {
    Buffer entry = {0};
    buffer_printf(&entry, "- **%s:**", family->title);
    for (size_t i = 0; i < family->count; i++)
        buffer_printf(&entry, "%s %s", i ? "," : "", family->functions[i].name);
    manual_add_wrapped(out, buffer_string(&entry), "  ");
    buffer_free(&entry);
}

void manual_add_all(Buffer *out) {
    buffer_add(out, introduction);
    buffer_add(out, "## Index\n\n");
    for (const Family *const *family = library_families; *family; family++)
        add_index_entry(out, *family);
    for (const Family *const *family = library_families; *family; family++) {
        buffer_printf(out, "\n## %s\n", (*family)->title);
        for (size_t i = 0; i < (*family)->count; i++) {
            buffer_printf(out, "\n### %s\n\n", (*family)->functions[i].name);
            manual_add_function(out, &(*family)->functions[i]);
        }
    }
}
