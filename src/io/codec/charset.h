/* charset.h: turns a stream of text in any encoding that iconv knows into UTF-8. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* One byte of input never makes more than this many of output. */
enum { CHARSET_GROWTH_MAX = 16 };

typedef struct Charset Charset;

/* NULL for an unknown encoding. */
Charset *charset_open(const char *encoding, Error *err);

/* Takes the stream's next bytes, which are empty at its end. A byte that is not valid gives one
 * that is not UTF-8 either, and so is counted like any other. */
void charset_convert(Charset *charset, Text bytes, Buffer *out);

void charset_close(Charset *charset); /* It may be NULL. */
