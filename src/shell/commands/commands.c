#include "shell/commands/commands.h"

#include "base/bash.h"
#include "base/suggest.h"
#include "io/transport/location.h"
#include "shell/commands/file_commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MANY SIZE_MAX

typedef struct Command {
    const char *name; /* Those of `fs` start with "-". */
    bool (*run)(const Invocation *call);
    size_t least, most;       /* Operands. */
    const char *usage, *help; /* A second name for a command has no help of its own. */
    const char *options; /* That may be given, each followed by a space. NULL if none is read. */
    const char *implied; /* Options that are always on. */
} Command;

/* Pig drops the quotes, so a command that is all in one pair of them is still a command line. */
static bool run_shell(const Invocation *call) {
    return bash_run(call->operand_count == 1 ? call->operands[0] : call->line, NULL, call->err);
}

static bool run_change_folder(const Invocation *call) {
    const char *location = call->operand_count ? invocation_path(call, 0) : getenv("HOME");
    if (!location)
        return !call->operand_count &&
               error_set(call->err, ERROR_IO, NO_SPAN, "cd needs a folder, as HOME is not set");
    const char *path = location_path(location, call->err);
    return path && (chdir(path) == 0 || error_errno(call->err, "change to the folder", path));
}

static bool run_print_folder(const Invocation *call) {
    return invocation_print(call,
                            arena_printf(call->arena, "file:%s\n", path_resolve(".", call->arena)));
}

static bool run_clear(const Invocation *call) {
    return !isatty(STDOUT_FILENO) || invocation_print(call, "\033[H\033[2J");
}

/* For what only a Hadoop cluster has: jobs, replicas and a trash folder. */
static bool run_nothing(const Invocation *call) {
    return true;
}

static bool run_sql(const Invocation *call) {
    return error_set(call->err, ERROR_SCRIPT, NO_SPAN,
                     "sql sends a statement to HCatalog, which mpig does not support");
}

/* chmod, chown and chgrp are the system's own. */
static bool run_system_tool(const Invocation *call) {
    Entries entries = {0};
    if (!invocation_entries(call, 1, call->operand_count, false, &entries))
        return false;
    for (size_t i = 0; i < entries.count; i++)
        if (!location_path(entries.at[i].path, call->err))
            return false;
    Buffer line = {0};
    buffer_printf(&line, "%s --preserve-root %s--", strchr(call->name, '-') + 1, call->options);
    bash_add_word(&line, call->operands[0]);
    for (size_t i = 0; i < entries.count; i++)
        bash_add_word(&line, entries.at[i].path);
    return bash_run(buffer_finish(&line, call->arena), NULL, call->err);
}

static const char copy_usage[] = "[-f] FROM... TO", copy_options[] = "-f -p -d ";

static const Command commands[] = {
    {"sh", run_shell, 1, MANY, "COMMAND", "Runs a command line with bash"},
    {"ls", run_list, 0, MANY, "[PATH...]", "Lists files"},
    {"cat", run_cat, 1, MANY, "PATH...", "Prints files, or the data in folders"},
    {"cd", run_change_folder, 0, 1, "[FOLDER]", "Changes the working folder"},
    {"pwd", run_print_folder, 0, 0, "", "Prints the working folder"},
    {"mkdir", run_make_folder, 1, MANY, "FOLDER...", "Makes folders, and their parents", "-p "},
    {"cp", run_copy, 2, MANY, "FROM... TO", "Copies files or folders", .implied = "-f "},
    {"copyFromLocal", run_copy, 2, MANY, "FROM... TO", .implied = "-f "},
    {"copyToLocal", run_copy, 2, MANY, "FROM... TO", .implied = "-f "},
    {"mv", run_move, 2, MANY, "FROM... TO", "Moves files or folders, but replaces none"},
    {"rm", run_remove, 1, MANY, "PATH...", "Removes files or folders", "-r -f ", "-r "},
    {"rmf", run_remove, 1, MANY, "PATH...", "Likewise, if they exist", .implied = "-r -f "},
    {"clear", run_clear, 0, 0, "", "Clears the screen"},
    {"kill", run_nothing, 1, 1, "JOB"},
    {"sql", run_sql, 0, MANY, "STATEMENT"},

    {"-ls", run_list, 0, MANY, "[-R] [-d] [PATH...]", "Lists files", "-R -d -h "},
    {"-lsr", run_list, 0, MANY, "[PATH...]", .implied = "-R "},
    {"-cat", run_cat, 1, MANY, "PATH...", "Prints files"},
    {"-text", run_cat, 1, MANY, "PATH...", "Prints files, decompressed", .implied = "-text "},
    {"-head", run_head, 1, 1, "FILE", "Prints the first kilobyte"},
    {"-tail", run_tail, 1, 1, "FILE", "Prints the last kilobyte"},
    {"-du", run_disk_usage, 0, MANY, "[-s] [-h] [PATH...]", "Prints sizes", "-s -h "},
    {"-dus", run_disk_usage, 0, MANY, "[PATH...]", .implied = "-s "},
    {"-count", run_count, 1, MANY, "[-h] PATH...", "Counts folders, files and bytes", "-h "},
    {"-mkdir", run_make_folder, 1, MANY, "[-p] FOLDER...", "Makes folders", "-p "},
    {"-touchz", run_touch, 1, MANY, "PATH...", "Makes empty files"},
    {"-touch", run_touch, 1, MANY, "PATH..."},
    {"-test", run_test, 1, 1, "-e|-d|-f|-s|-z PATH", "Fails unless the path is as stated",
     "-e -d -f -s -z "},
    {"-cp", run_copy, 2, MANY, copy_usage, "Copies, as -put and -get do; -f replaces",
     copy_options},
    {"-put", run_copy, 2, MANY, copy_usage, .options = copy_options},
    {"-get", run_copy, 2, MANY, copy_usage, .options = copy_options},
    {"-copyFromLocal", run_copy, 2, MANY, copy_usage, .options = copy_options},
    {"-copyToLocal", run_copy, 2, MANY, copy_usage, .options = copy_options},
    {"-getmerge", run_merge, 2, MANY, "[-nl] FROM... FILE", "Joins part files into one", "-nl "},
    {"-appendToFile", run_append, 2, MANY, "FROM... FILE", "Adds files to the end of one"},
    {"-mv", run_move, 2, MANY, "FROM... TO", "Moves files or folders"},
    {"-moveFromLocal", run_move, 2, MANY, "FROM... TO"},
    {"-moveToLocal", run_move, 2, MANY, "FROM... TO"},
    {"-rm", run_remove, 1, MANY, "[-r] [-f] PATH...", "Removes files, and folders with -r",
     "-r -R -f -skipTrash ", "-v "},
    {"-rmr", run_remove, 1, MANY, "PATH...", NULL, "-f -skipTrash ", "-r -v "},
    {"-rmdir", run_remove_empty_folder, 1, MANY, "FOLDER...", "Removes empty folders"},
    {"-chmod", run_system_tool, 2, MANY, "[-R] MODE PATH...", "Sets permissions", "-R "},
    {"-chown", run_system_tool, 2, MANY, "[-R] OWNER PATH...", "Sets the owner", "-R "},
    {"-chgrp", run_system_tool, 2, MANY, "[-R] GROUP PATH...", "Sets the group", "-R "},
    {"-setrep", run_nothing, 2, MANY, "COUNT PATH...", .options = "-R -w "},
    {"-expunge", run_nothing, 0, 0, ""},
};

static bool is_of_fs(const char *name) {
    return name[0] == '-';
}

static const Command *find_command(const char *name) {
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcasecmp(name, commands[i].name) == 0)
            return &commands[i];
    return NULL;
}

bool command_is_known(const char *word) {
    return strcmp(word, "fs") == 0 || (!is_of_fs(word) && find_command(word));
}

void command_add_help(Buffer *out, const char *name, const char *usage, const char *help) {
    enum { USAGE_WIDTH = 36 };
    size_t start = out->length;
    buffer_printf(out, "  %s%s %s", is_of_fs(name) ? "fs " : "", name, usage);
    buffer_repeat(out, ' ', USAGE_WIDTH - size_min(out->length - start, USAGE_WIDTH));
    buffer_printf(out, " %s\n", help);
}

void commands_describe(Buffer *out, const char *name) {
    const char *help = NULL;
    for (const Command *command = commands; command < commands + COUNT_OF(commands); command++) {
        bool is_named = name && strcasecmp(name, command->name) == 0;
        bool is_listed = !name || (is_of_fs(command->name) && strcasecmp(name, "fs") == 0);
        bool is_second_name = command > commands && command->run == command[-1].run;
        help = command->help || !is_second_name ? command->help : help;
        if (is_named ? help != NULL : is_listed && command->help)
            command_add_help(out, command->name, command->usage, help);
    }
}

static bool fail_unknown_fs(const char *name, Error *err) {
    Buffer known = {0};
    Suggestion suggestion = {.wanted = text_of(name)};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (is_of_fs(commands[i].name))
            suggestion_offer(&suggestion, commands[i].name);
        if (is_of_fs(commands[i].name) && commands[i].help)
            buffer_printf(&known, " %s", commands[i].name);
    }
    if (*name)
        error_set(err, ERROR_SCRIPT, NO_SPAN, "fs has no command \"%s\"", name);
    else
        error_set(err, ERROR_SCRIPT, NO_SPAN, "fs needs a command");
    suggestion_hint(&suggestion, err);
    error_hint(err, "it has%s", buffer_string(&known));
    buffer_free(&known);
    return false;
}

/* Takes the options off the front of the operands, and checks what is left. */
static bool read_options(const Command *command, Invocation *call) {
    bool reads_options = command->run != run_shell && command->run != run_sql;
    Invocation allowed = {.options = command->options ? command->options : "",
                          .arena = call->arena};
    for (; reads_options && call->operand_count && call->operands[0][0] == '-';
         call->operands++, call->operand_count--) {
        if (!invocation_has(&allowed, call->operands[0]))
            return error_set(call->err, ERROR_SCRIPT, NO_SPAN, "%s has no option \"%s\"",
                             call->name, call->operands[0]);
        call->options = arena_printf(call->arena, "%s%s ", call->options, call->operands[0]);
    }
    if (call->operand_count >= command->least && call->operand_count <= command->most)
        return true;
    return error_set(call->err, ERROR_SCRIPT, NO_SPAN, "%s has too %s arguments", call->name,
                     call->operand_count < command->least ? "few" : "many");
}

/* The row for `statement`, with `call` made ready for it; or NULL. */
static const Command *prepare(const Statement *statement, Invocation *call) {
    bool is_fs = strcmp(statement->words[0], "fs") == 0;
    const char *name = statement->word_count > is_fs ? statement->words[is_fs] : "";
    const Command *command = is_fs == is_of_fs(name) ? find_command(name) : NULL;
    if (!command) {
        fail_unknown_fs(name, call->err);
        return NULL;
    }
    call->name = arena_printf(call->arena, "%s%s", is_fs ? "fs " : "", command->name);
    call->operands = statement->words + is_fs + 1;
    call->operand_count = statement->word_count - is_fs - 1;
    call->options = command->implied ? command->implied : "";
    call->line = statement->text;
    call->span = statement->span;
    if (read_options(command, call))
        return command;
    error_hint(call->err, "usage: %s %s", call->name, command->usage);
    return NULL;
}

bool command_check(const Statement *statement, Error *err) {
    Arena arena = {0};
    Invocation call = {.arena = &arena, .err = err};
    const Command *command = prepare(statement, &call);
    bool ok = command && (command->run != run_sql || run_sql(&call));
    arena_free(&arena);
    return ok || error_locate(err, statement->span);
}

/* A command that is not listed here is never run in a rehearsal. */
static bool only_reads(const Command *command) {
    static bool (*const readers[])(const Invocation *call) = {
        run_list, run_cat,           run_head,         run_tail,  run_disk_usage, run_count,
        run_test, run_change_folder, run_print_folder, run_clear, run_nothing,    run_sql};
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (command->run == readers[i])
            return true;
    return false;
}

static bool foresee_paths(const Command *command, const Invocation *call, CommandEffect *effect) {
    bool removes = command->run == run_remove || command->run == run_remove_empty_folder;
    size_t gone_count = removes                    ? call->operand_count
                        : command->run == run_move ? call->operand_count - 1
                                                   : 0;
    Entries gone = {0};
    if (!invocation_entries(call, 0, gone_count, true, &gone) ||
        (removes && !entries_check_removable(call, gone)))
        return false;
    for (size_t i = 0; i < gone.count; i++)
        ARENA_APPEND(call->arena, effect->paths, effect->path_count, gone.at[i].path);
    effect->removed_count = gone.count + gone_count;
    bool is_copy =
        command->run == run_copy || command->run == run_merge || command->run == run_append;
    for (size_t i = is_copy ? call->operand_count - 1 : 0; i < call->operand_count; i++) {
        const char *path = invocation_path(call, i);
        if (!path)
            return false;
        ARENA_APPEND(call->arena, effect->paths, effect->path_count, path);
    }
    return true;
}

bool command_foresee(const Statement *statement, const Environment *env, CommandEffect *effect,
                     Arena *arena, Error *err) {
    Invocation call = {.env = env, .arena = arena, .err = err};
    const Command *command = prepare(statement, &call);
    if (!command)
        return false;
    *effect = (CommandEffect){only_reads(command), command->run == run_shell};
    return effect->is_unknown || command->run == run_sql || command->run == run_nothing ||
           command->run == run_system_tool || foresee_paths(command, &call, effect);
}

bool command_run(const Statement *statement, const Environment *env, Error *err) {
    Arena arena = {0};
    Invocation call = {.env = env, .arena = &arena, .err = err};
    const Command *command = prepare(statement, &call);
    fflush(stdout);
    bool ok = command && command->run(&call);
    arena_free(&arena);
    return ok || error_locate(err, statement->span);
}
