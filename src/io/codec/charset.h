/* charset.h: turns a stream of text in any encoding that iconv knows into UTF-8. */
#pragma once

#include "data/context.h"

typedef struct Charset Charset;

/* NULL for an unknown encoding. */
Charset *charset_open(const char *encoding, Error *err);

/* Appends up to `most` of a stream's next bytes, and none only at its end. */
typedef bool (*ReadBytes)(void *source, Buffer *out, size_t most, Context *context);

/* Does that for the converted stream. A byte that is not valid gives one that is not UTF-8 either,
 * and so is counted like any other. */
bool charset_read(Charset *charset, ReadBytes read, void *source, Buffer *out, size_t most,
                  Context *context);

void charset_close(Charset *charset); /* It may be NULL. */
