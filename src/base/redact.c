#include "base/redact.h"

#include <assert.h>
#include <regex.h>

enum { MARKS_MAX = 2 };

static const char mask[] = "***";
/* All but the first also catch a mistyped one. */
static const char *const uri_starts[] = {"://", "mongodb:/", "mongodb//", "+srv:/", "+srv//"};
static const char *const secret_options[] = {
    "password=", "token:", "token=",  "secret=", "signature=",
    "?sig=",     "&sig=",  "apikey=", "api_key="};
static const char *const secret_settings[] = {".secret.key", ".session.token", "SecretAccessKey"};

/* People paste passwords without escaping them, so one may hold "@", "/", quotes or spaces. It is
 * taken to run to the last "@" before the next URI or the end of the line. */
static Text password_after_scheme(Text rest) {
    const char *next_uri = memmem(rest.bytes, rest.length, "://", 3);
    const char *newline = memchr(rest.bytes, '\n', rest.length);
    Text uri = text_between(rest.bytes, newline ? newline : text_end(rest));
    const char *last_at = NULL, *colon = memchr(uri.bytes, ':', uri.length);
    for (const char *at = colon; at && at < text_end(uri); at++) {
        if (last_at && next_uri && at >= next_uri)
            break;
        if (*at == '@')
            last_at = at;
    }
    return last_at && colon != next_uri ? text_between(colon + 1, last_at) : (Text){0};
}

static Text option_value(Text rest) {
    size_t length = 0;
    while (length < rest.length && !strchr("&,'\" \n", rest.bytes[length]))
        length++;
    return (Text){rest.bytes, length};
}

/* What follows a setting's name, as in SET name 'value' and name=value. */
static Text setting_value(Text rest) {
    while (rest.length && strchr("=:'\" \t", rest.bytes[0]))
        rest = text_from(rest, 1);
    return option_value(rest);
}

/* The length of the one of `words` that `text` starts with, in any case; or 0. */
static size_t length_of_word(Text text, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(words[i]);
        if (text.length > length && text_is_word((Text){text.bytes, length}, words[i]))
            return length;
    }
    return 0;
}

static Text next_secret(Text text, bool *in_uri) {
    for (; text.length; text = text_from(text, 1)) {
        size_t length = length_of_word(text, uri_starts, COUNT_OF(uri_starts));
        if (length) {
            *in_uri = true;
            Text password = password_after_scheme(text_from(text, length));
            if (password.length)
                return password;
        }
        length = length_of_word(text, secret_options, COUNT_OF(secret_options));
        if (length && *in_uri)
            return option_value(text_from(text, length));
        if ((length = length_of_word(text, secret_settings, COUNT_OF(secret_settings))))
            return setting_value(text_from(text, length));
    }
    return (Text){0};
}

void redact(Buffer *out, Text text, size_t *marks, size_t mark_count) {
    assert(mark_count <= MARKS_MAX);
    const char *marked[MARKS_MAX];
    for (size_t i = 0; i < mark_count; i++)
        marked[i] = text.bytes + marks[i];
    size_t base = out->length;
    for (bool in_uri = false;;) {
        Text secret = next_secret(text, &in_uri);
        Text plain = secret.bytes ? text_between(text.bytes, secret.bytes) : text;
        for (size_t i = 0; i < mark_count; i++)
            if (marked[i] >= plain.bytes)
                marks[i] =
                    out->length - base + size_min((size_t)(marked[i] - plain.bytes), plain.length);
        buffer_add_text(out, plain);
        if (!secret.bytes)
            return;
        buffer_add(out, mask);
        text = text_between(text_end(secret), text_end(text));
    }
}

bool name_is_of_secret(const char *name) {
    static const char ending[] =
        "(passw(or)?d|(^|[_.:])(pass|pwd|token)|secret|(api|access|secret)[_.]?key)$";
    regex_t pattern;
    if (regcomp(&pattern, ending, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        memory_give_up("out of memory");
    bool is_secret = regexec(&pattern, name, 0, NULL, 0) != REG_NOMATCH;
    regfree(&pattern);
    return is_secret;
}
