/* stream_command.h: the command of a STREAM, and one run of it, as bytes in and bytes out.
 * The script's text goes to bash as it was written. Rows reach the command only on its standard
 * input, or in the file that INPUT names.
 * Threads: one at a time. */
#pragma once

#include "io/transport/file_storer.h"

/* From SHIP or CACHE: the command finds `location` as `name` in its folder. */
typedef struct ShippedFile {
    const char *location, *name;
    Span span;
} ShippedFile;

typedef struct StreamCommand {
    const char *text;
    const char *name; /* From DEFINE, or else the program's. `text` may hold a secret. */
    Span span;
    const FileStorer *storer;
    const Loader *loader;                 /* Its spec has a feed. */
    const char *input_file, *output_file; /* NULL for standard input and output. */
    ShippedFile *shipped;
    size_t shipped_count;
    const char *log_folder; /* From STDERR, or NULL. */
} StreamCommand;

/* The command's first word, without quotes. */
const char *stream_program(const char *text, Arena *arena);

typedef struct CommandRun CommandRun;

/* Prepares its folder. The command starts with its first input, so never if there is none. */
CommandRun *command_run_new(const StreamCommand *command, Context *context);

/* Takes some bytes off the front of `unsent`, or appends some output to `received`, or both. */
bool command_run_send(CommandRun *run, Text *unsent, Buffer *received, Context *context);

/* False once the command has closed its input, as `head` does. What is then sent is dropped. */
bool command_run_is_listening(const CommandRun *run);

/* Ends the input, and appends output until there are `wanted` bytes. If there are fewer, they are
 * the last, and the command has succeeded. */
bool command_run_receive(CommandRun *run, Buffer *received, size_t wanted, Context *context);

/* Kills the command if it is still running. `run` may be NULL. */
void command_run_free(CommandRun *run);
