#include "io/codec/charset.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>

struct Charset {
    iconv_t converter;
    Buffer pending; /* Between calls, the start of a character. */
};

Charset *charset_open(const char *encoding, Error *err) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        error_set(err, ERROR_SCRIPT, NO_SPAN, "the encoding \"%s\" is not known", encoding);
        error_hint(err, "common ones are windows-1252, latin1 and UTF-16; `iconv -l` lists all");
        return NULL;
    }
    Charset *charset = NEW(Charset);
    charset->converter = converter;
    return charset;
}

/* With no `in`, gives up a letter that was kept back in case an accent should follow it. */
static bool convert(Charset *charset, char **in, size_t *left, Buffer *out) {
    size_t room = (*left + 1) * CHARSET_GROWTH_MAX;
    char *at = buffer_reserve(out, room);
    bool ok = iconv(charset->converter, in, left, &at, &room) != (size_t)-1;
    out->length = (size_t)(at - out->bytes);
    return ok;
}

void charset_convert(Charset *charset, Text bytes, Buffer *out) {
    buffer_add_text(&charset->pending, bytes);
    char *in = charset->pending.bytes;
    size_t left = charset->pending.length;
    while (left && !convert(charset, &in, &left, out) && (errno != EINVAL || !bytes.length)) {
        buffer_add_char(out, '\xFF');
        in++;
        left--;
    }
    memmove(charset->pending.bytes, in, left);
    charset->pending.length = left;
    if (!bytes.length)
        convert(charset, NULL, &left, out);
}

void charset_close(Charset *charset) {
    if (!charset)
        return;
    iconv_close(charset->converter);
    buffer_free(&charset->pending);
    free(charset);
}
