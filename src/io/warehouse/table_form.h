/* table_form.h: what a table's properties say of how its rows are stored. */
#pragma once

#include "expr/expr.h"
#include "io/format/delimited/hive_text.h"
#include "io/warehouse/table.h"

/* For a table of text. NULL if a property is wrong. */
const HiveText *table_text_form(const Table *table, Arena *arena, Error *err);

/* The type that the loader gives a column, or that the storer wants. Documents have fewer types
 * than Hive, so the plan casts between this and the declared one. */
const HiveType *table_stored_type(const Table *table, const HiveType *declared, bool is_read,
                                  Arena *arena);

/* For a table of documents: how its columns lie in them, under the keys that it maps them to. */
typedef struct DocumentForm DocumentForm;
const DocumentForm *table_document_form(const Table *table, bool is_read, Arena *arena, Error *err);

/* For the loader or storer. Its fields are the documents' own. */
const Schema *document_form_schema(const DocumentForm *form);

/* From those fields to the table's columns, and back. */
ExprList document_form_unpack(const DocumentForm *form, Span span, Arena *arena);
ExprList document_form_pack(const DocumentForm *form, ExprList columns, Span span, Arena *arena);

/* For a table in MongoDB: its "mongo." properties, over those in any file that it names. */
bool table_mongo_settings(const Table *table, const Environment *env, Map *settings, Arena *arena,
                          Error *err);

/* Whether all of that makes sense. It reads no rows. */
bool table_check_form(const Table *table, const Environment *env, Arena *arena, Error *err);
