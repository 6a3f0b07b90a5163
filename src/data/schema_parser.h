/* schema_parser.h: reads schemas as Pig writes them, as in "id:int, tags:{(tag:chararray)}".
 * Scripts, the arguments of loaders and the signatures of functions all use this one syntax. */
#pragma once

#include "data/schema.h"
#include "data/type_reader.h"

/* TYPE_NULL if `word` is not a type's name. */
Type type_named(Text word);

bool schema_parse_type(TypeReader *reader, Field *field);

/* A name, a type, or both. A field with no type has TYPE_BYTEARRAY. */
bool schema_parse_field(TypeReader *reader, Field *field);

/* Fields in parentheses. "()" gives NULL. */
bool schema_parse_tuple(TypeReader *reader, const Schema **schema);

/* The whole of `text`: fields separated by commas. */
bool schema_parse_text(const char *text, Arena *arena, const Schema **schema, Error *err);
