#include "io/codec/charset.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    GROWTH_MAX = 16, /* One byte of input never makes more than this many of output. */
    CHUNK = 64 << 10
};

struct Charset {
    iconv_t converter;
    size_t unit_size;
    Buffer pending; /* Between calls, the start of a character. */
    Buffer converted;
    Text unread; /* Of `converted`. */
    bool has_ended;
};

/* The bytes of a letter: 2 in UTF-16. The first letter may come after a mark, so it writes two. */
static size_t unit_size_of(const char *encoding) {
    iconv_t writer = iconv_open(encoding, "UTF-8");
    if ((intptr_t)writer == -1)
        return 1;
    char bytes[GROWTH_MAX], *end;
    for (int i = 0; i < 2; i++) {
        end = bytes;
        iconv(writer, &(char *){"a"}, &(size_t){1}, &end, &(size_t){sizeof bytes});
    }
    iconv_close(writer);
    return size_max((size_t)(end - bytes), 1);
}

Charset *charset_open(const char *encoding, Error *err) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        if (errno == ENOMEM)
            memory_ran_out();
        error_set(err, ERROR_SCRIPT, NO_SPAN, "the encoding \"%s\" is not known", encoding);
        error_hint(err, "common ones are windows-1252, latin1 and UTF-16; `iconv -l` lists all");
        return NULL;
    }
    Charset *charset = NEW(Charset);
    charset->converter = converter;
    charset->unit_size = unit_size_of(encoding);
    return charset;
}

/* With no `in`, gives up a letter that was kept back in case an accent should follow it. */
static bool convert(Charset *charset, char **in, size_t *left, Buffer *out) {
    size_t room = (*left + 1) * GROWTH_MAX;
    char *at = buffer_reserve(out, room);
    bool ok = iconv(charset->converter, in, left, &at, &room) != (size_t)-1;
    out->length = (size_t)(at - out->bytes);
    return ok;
}

static void convert_pending(Charset *charset) {
    Buffer *out = &charset->converted;
    char *in = charset->pending.bytes;
    size_t left = charset->pending.length;
    out->length = 0;
    while (left && !convert(charset, &in, &left, out) && (errno != EINVAL || charset->has_ended)) {
        buffer_add_char(out, '\xFF');
        size_t skipped = size_min(charset->unit_size, left); /* Less would misalign all the rest. */
        in += skipped;
        left -= skipped;
    }
    memmove(charset->pending.bytes, in, left);
    charset->pending.length = left;
    if (charset->has_ended)
        convert(charset, NULL, &left, out);
    charset->unread = buffer_text(out);
}

bool charset_read(Charset *charset, ReadBytes read, void *source, Buffer *out, size_t most,
                  Context *context) {
    while (!charset->unread.length && !charset->has_ended) {
        size_t kept = charset->pending.length;
        buffer_reserve(&charset->pending, CHUNK);
        if (!read(source, &charset->pending, CHUNK, context))
            return false;
        charset->has_ended = charset->pending.length == kept;
        convert_pending(charset);
    }
    size_t length = size_min(most, charset->unread.length);
    buffer_add_bytes(out, charset->unread.bytes, length);
    charset->unread = text_from(charset->unread, length);
    return true;
}

void charset_close(Charset *charset) {
    if (!charset)
        return;
    iconv_close(charset->converter);
    buffer_free(&charset->pending);
    buffer_free(&charset->converted);
    free(charset);
}
