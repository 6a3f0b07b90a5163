/* stored_values.h: works back from a condition in a script to the stored values that could meet it.
 * Pig compares converted values, and a server compares stored ones. So each conversion on the way,
 * in bson_convert.c and data/cast.c, is undone here: an int that is 5 may be stored as 5.7 or "5".
 * The result may hold values that fail the condition, but never lacks one that meets it. */
#pragma once

#include "io/format/bson/bson_decoder.h"
#include "io/mongo/selection.h"

typedef struct FieldTest {
    const char *path;
    Selection values;
} FieldTest;

typedef struct Translator {
    const BsonMapping *mapping;
    Arena *arena;
    const char *obstacle; /* Why a function below returned false. */
} Translator;

/* Each of these takes an `operand` on the loader's columns. */
bool stored_values_comparing(Translator *translator, const Expr *operand, Comparison comparison,
                             Value constant, FieldTest *test);
bool stored_values_among(Translator *translator, const Expr *operand, Items constants,
                         bool is_negated, FieldTest *test);
bool stored_values_starting(Translator *translator, const Expr *operand, Text prefix,
                            FieldTest *test);
bool stored_values_null(Translator *translator, const Expr *operand, bool is_negated,
                        FieldTest *test);
