/* json_values.h: turns JSON records into Pig values in one pass, which checks all of the syntax and
 * converts only what the plan uses, at any depth. One thread owns a reader. */
#pragma once

#include "io/format/json/json_binding.h"
#include "io/format/lines.h"

typedef struct JsonReader JsonReader;

/* These live in the decoder's lasting arena, and make values in its batch arena. */

/* The members of each record fill the binding's fields. `usage` is that of the row. */
JsonReader *json_reader_of_fields(LineDecoder *lines, const JsonBinding *binding,
                                  const Usage *usage);

/* Each record fills one field, a map whose scalars are text as Java prints them. Objects and
 * arrays in it are maps and bags if it `is_nested`, and otherwise JSON text. */
JsonReader *json_reader_of_maps(LineDecoder *lines, bool is_nested, const Usage *usage);

/* Reads the object at `at` into `fields`, which start null, and gives its end. If that is NULL, the
 * object is malformed and some fields may have been set. `row` is for warnings. */
const char *json_reader_read(JsonReader *reader, const char *at, size_t row, Value *fields);
