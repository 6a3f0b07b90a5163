/* delimited_fields.h: cuts a block of delimited text into rows, and gives their fields.
 * The scanner marks where every field ends, so those that nothing uses are never touched. */
#pragma once

#include "base/scanner.h"
#include "io/format/lines.h"

typedef struct FieldRules {
    Dialect dialect;
    Text long_delimiter; /* One of several bytes, of which the dialect has the first. Or empty. */
    char escape; /* Unless it is NUL, a delimiter after it is plain text. It stays in the field. */
    bool keeps_empty, keeps_quoted_empty; /* Otherwise such a field is null. */
    bool trims;                           /* Drops the spaces that are outside any quotes. */
    bool unguards;                        /* Undoes formula_guard.h. */
} FieldRules;

typedef struct Row {
    uint32_t start, first_field, field_count;
    uint32_t
        odd_fields; /* A bit for each that the scanner calls odd. The last is for all the rest. */
} Row;

typedef enum QuoteFlaw { FLAW_NONE, FLAW_UNCLOSED, FLAW_TEXT_AFTER } QuoteFlaw;

typedef struct FlawedField {
    QuoteFlaw flaw;
    size_t row;
    Text text;
} FlawedField;

/* Zero it at first. */
typedef struct Splitter {
    const FieldRules *rules;
    Text text;
    Arena *arena; /* For text that differs from the block's. */
    Marks marks;
    bool has_escapes; /* Somewhere in the text. */
    size_t next_record, next_oddity;
    uint32_t next_start;

    Row rows[BATCH_ROWS];
    size_t row_count;
    FlawedField *flaws; /* The first in each of those rows that has one. */
    size_t flaw_count;
} Splitter;

/* A record that `text` does not end is left out. The byte after `text` must be readable. */
void splitter_start(Splitter *splitter, const FieldRules *rules, Text text, Arena *arena);
void splitter_rewind(Splitter *splitter);
void splitter_free(Splitter *splitter);

/* Replaces the rows with the next ones. False if there are none. */
bool splitter_next_rows(Splitter *splitter);

/* Does that for a decoder's batch, and reports the flaws. */
void splitter_next_batch(Splitter *splitter, LineDecoder *lines);

/* These give bytearrays, and null past the end of a row. */
Value splitter_field(const Splitter *splitter, const Row *row, size_t index);
void splitter_fill_column(const Splitter *splitter, size_t index, Value *out);
void splitter_fill_row(const Splitter *splitter, const Row *row, size_t count, Value *out);

/* For QUOTING_ACROSS_LINES. Only drops the first and last byte of what starts with a quote, which
 * is enough for a plain number or date. */
void splitter_fill_column_roughly(const Splitter *splitter, size_t index, Value *out);

/* As it is in the block, less its line break. */
Text splitter_row_text(const Splitter *splitter, const Row *row);
