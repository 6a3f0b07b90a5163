/* update_template.h: MongoUpdateStorage's query and change, filled in from each row.
 * A string that is wholly "$name" stands for that field, or member of a tuple, bag or map.
 * Data stays data. Where a server would read a value as an operator or a pattern, the value is
 * wrapped in $eq, $each or $literal. Where nothing can wrap it, the template or row is refused. */
#pragma once

#include "io/loader.h"

typedef struct TemplateSpec {
    Text query, change;     /* As BSON. */
    bool is_replacement;    /* The change is a document, and not operators. */
    const Schema *given;    /* The relation's. May be NULL. */
    const Schema *declared; /* Renames and casts those fields by position. May be NULL. */
    const char *unwrapped;  /* As for bson_shapes_of. */
    Span span;
} TemplateSpec;

typedef struct UpdateTemplate UpdateTemplate;

const UpdateTemplate *update_template_new(const TemplateSpec *spec, Arena *arena, Error *err);

/* Appends the record of an update for each row. Any thread may call this at any time. */
bool update_template_fill(const UpdateTemplate *template, const Batch *batch, Buffer *out,
                          Context *context);

/* What is said of a null that a row's query asks for. */
Cause update_null_key(Text name, Span span, Arena *arena);

/* Whether a query or an operator takes this key for the name of one top-level field. */
static inline bool update_is_plain_key(Text key) {
    return key.length && key.bytes[0] != '$' && !memchr(key.bytes, '.', key.length);
}
