/* urls.h: the parts of a URL and the encoding of forms, as java.net has them, in UTF-8. */
#pragma once

#include "expr/function.h"

typedef struct Url {
    const char *scheme;
    Text host, path;
    Text server, query; /* Their `bytes` are NULL if there is no "//", or no "?". */
    int64_t port;       /* Or -1. */
} Url;

/* As java.net.URL, which knows few schemes but takes almost anything after one. */
bool parse_url(Text text, Url *url);

Value url_encode(Call *call, Text text);

/* Null, with a warning, if a "%" starts no escape. */
Value url_decode(Call *call, Text text);
