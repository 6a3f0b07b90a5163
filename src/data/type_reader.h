/* type_reader.h: the words and brackets that types are written in, for Pig's syntax and HiveQL's.
 * A function that returns false for what it needed has set the error. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct TypeReader {
    const char *at; /* In a NUL-terminated text. Each call moves it past what was read. */
    Arena *arena;
    Error *err;
    const Source *source; /* The text, if errors can point into it. */
    bool is_hive;         /* "//" starts a comment, and "::" is no part of a name. */
    int depth;
} TypeReader;

/* Skips white space and HiveQL's comments. Stops at a comment that is never closed. */
const char *hive_skip_blanks(const char *at);

Span type_reader_span(const TypeReader *reader, Text text);

/* What comes next, after any blanks. The word may be empty. */
char type_reader_peek(const TypeReader *reader);
Text type_reader_peek_word(const TypeReader *reader);

bool type_reader_accept(TypeReader *reader, char c);
bool type_reader_expect(TypeReader *reader, char c);
bool type_reader_fail(TypeReader *reader, const char *expected);

/* For a word that is no type. `other_names` pairs names from other languages with the types that
 * they stand for. It and `names` end with NULL. */
bool type_reader_fail_unknown(TypeReader *reader, const char *const *names,
                              const char *const other_names[][2]);
