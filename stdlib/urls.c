/* Functions that take URLs apart. */
#include "stdlib/urls.h"

#include "base/utf8.h"
#include "data/number.h"
#include "stdlib/collections.h"
#include "stdlib/unicode.h"

#include <ctype.h>

enum { SEARCH_LENGTH_MAX = 80 };

static Text text_before(Text text, const char *stops) {
    size_t length = 0;
    while (length < text.length && !memchr(stops, text.bytes[length], strlen(stops)))
        length++;
    return (Text){text.bytes, length};
}

static bool parse_server(Text server, Url *url) {
    const char *user_end = memrchr(server.bytes, '@', server.length);
    server = user_end ? text_between(user_end + 1, text_end(server)) : server;
    bool is_bracketed = text_starts_with(server, "[");
    url->host = text_before(server, is_bracketed ? "]" : ":");
    if (is_bracketed && url->host.length++ == server.length)
        return false;
    Text port = text_from(server, url->host.length);
    return !port.length || text_is(port, ":") ||
           (port.bytes[0] == ':' && number_parse_integer(text_from(port, 1), &url->port) &&
            url->port >= -1 && url->port <= INT32_MAX);
}

bool parse_url(Text text, Url *url) {
    static const char *const schemes[] = {"http", "https", "ftp", "file", "mailto"};
    *url = (Url){.host = text_of(""), .port = -1};
    text = text_before(text_trim(text), "#");
    Text scheme = text_before(text, ":");
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        url->scheme = text_is_word(scheme, schemes[i]) ? schemes[i] : url->scheme;
    if (!url->scheme || scheme.length == text.length)
        return false;
    Text rest = text_from(text, scheme.length + 1);
    if (text_starts_with(rest, "//")) {
        url->server = text_before(text_from(rest, 2), "/?");
        if (!parse_server(url->server, url))
            return false;
        rest = text_from(rest, 2 + url->server.length);
    }
    url->path = text_before(rest, "?");
    if (url->path.length < rest.length)
        url->query = text_from(rest, url->path.length + 1);
    return true;
}

static Value warn_not_url(Call *call, Value text) {
    return call_warn(call, "got text that is not a URL", text);
}

static Value extract_host(Call *call, const Value *args) {
    Url url;
    if (!parse_url(value_text(args[0]), &url))
        return warn_not_url(call, args[0]);
    return value_chararray(unicode_to_case(url.host, CASE_LOWER, call->arena));
}

/* The last two labels. */
static Value domain_of(Text host) {
    const char *dot = memrchr(host.bytes, '.', host.length);
    if (!dot || dot == host.bytes || dot[-1] == '.' || dot + 1 == text_end(host))
        return value_null();
    const char *before = memrchr(host.bytes, '.', (size_t)(dot - host.bytes));
    return value_chararray(text_between(before ? before + 1 : host.bytes, text_end(host)));
}

/* Only pairs with one "=" and a value count, and the first of each name. */
static Value query_as_map(Text rest, Arena *arena) {
    Map seen = {0};
    ValueList entries = {0};
    while (rest.length) {
        Text pair = text_before(rest, "&");
        rest = text_from(rest, size_min(pair.length + 1, rest.length));
        while (text_ends_with(pair, "="))
            pair.length--;
        Text name = text_before(pair, "=");
        Text value = text_from(pair, size_min(name.length + 1, pair.length));
        if (!value.length || memchr(value.bytes, '=', value.length) || map_get(&seen, name))
            continue;
        map_put(&seen, name, &seen, arena);
        value_list_add(&entries, value_chararray(name), arena);
        value_list_add(&entries, value_chararray(value), arena);
    }
    return value_of_items(TYPE_MAP, entries.at, entries.count);
}

static Value url_parts(Call *call, const Value *args) {
    Url url;
    if (!parse_url(value_text(args[0]), &url))
        return warn_not_url(call, args[0]);
    return TUPLE_OF(call->arena, domain_of(url.host), value_chararray(url.host),
                    value_chararray(text_of(url.scheme)), value_chararray(url.path),
                    url.port < 0 ? value_null() : value_int((int32_t)url.port),
                    url.query.bytes ? query_as_map(url.query, call->arena) : value_null());
}

Value url_encode(Call *call, Text text) {
    Buffer *out = call_text(call);
    for (size_t i = 0; i < text.length; i++) {
        uint8_t byte = (uint8_t)text.bytes[i];
        if (is_word_char((char)byte) || (byte && strchr(".-* ", byte)))
            buffer_add_char(out, byte == ' ' ? '+' : (char)byte);
        else
            buffer_printf(out, "%%%02X", byte);
    }
    return call_text_result(call);
}

Value url_decode(Call *call, Text text) {
    char *out = arena_alloc(call->arena, text.length);
    size_t length = 0;
    for (size_t i = 0; i < text.length; i++) {
        const char *at = text.bytes + i;
        if (*at != '%') {
            out[length++] = *at == '+' ? ' ' : *at;
            continue;
        }
        if ((i += 2) >= text.length || hex_digit(at[1]) < 0 || hex_digit(at[2]) < 0)
            return call_warn(call, "got a \"%\" that starts no escape", value_chararray(text));
        out[length++] = (char)(16 * hex_digit(at[1]) + hex_digit(at[2]));
    }
    text = (Text){out, length};
    return value_chararray(utf8_valid_text(text, call->arena));
}

/* The value of the first parameter called q, p, as_q or as_p. `bytes` is NULL if there is none. */
static Text find_search(Text rest) {
    while ((rest = text_from(rest, text_before(rest, "?&").length)).length) {
        rest = text_from(rest, 1);
        Text name = text_from(rest, text_starts_with(rest, "as_") ? strlen("as_") : 0);
        if (text_starts_with(name, "q=") || text_starts_with(name, "p="))
            return text_before(text_from(name, 2), "&\"");
    }
    return (Text){0};
}

static Value search_words(Call *call, const Value *args) {
    if (!args[0].length)
        return args[0];
    Text search =
        find_search(text_trim(unicode_to_case(value_text(args[0]), CASE_LOWER, call->arena)));
    Value decoded = search.bytes ? url_decode(call, search) : value_null();
    if (value_is_null(decoded))
        return decoded;
    Buffer *out = call_text(call);
    for (size_t i = 0; i < decoded.length; i++) {
        char c = is_space(decoded.bytes[i]) ? ' ' : decoded.bytes[i];
        if (!ispunct((unsigned char)c) && (c != ' ' || !text_ends_with(buffer_text(out), " ")))
            buffer_add_char(out, c);
    }
    Text words = text_trim(value_text(call_text_result(call)));
    size_t length = size_min(utf16_length(words), SEARCH_LENGTH_MAX);
    return value_chararray(utf16_slice(words, 0, length, call->arena));
}

static const Function functions[] = {
    {.name = "HostExtractor",
     .package = PIGGYBANK_LOGS,
     .overloads = OVERLOADS({"(url:chararray) -> chararray", extract_host}),
     .doc = "The host of a URL in lower case, or null.",
     .example = "HostExtractor('https://Example.org:8443/a')",
     .result = "example.org"},
    {.name = "URLInfo",
     .package = "datafu.pig.urls",
     .overloads = OVERLOADS({"(url:chararray) -> (domain:chararray, host:chararray, "
                             "protocol:chararray, path:chararray, port:int, queryParams:[])",
                             url_parts}),
     .doc = "The parts of a URL, or null. The domain is the last two labels of the host.",
     .example = "URLInfo('https://www.example.org:8443/a?b=c')",
     .result = "(example.org,www.example.org,https,/a,8443,[b#c])"},
    {.name = "SearchQuery",
     .package = PIGGYBANK_EVALUATION ".util",
     .overloads = OVERLOADS({"(url:chararray) -> query:chararray", search_words}),
     .doc = "The words of a search engine's `q` or `p` parameter, in lower case, without "
            "punctuation, and cut to 80 characters; or null.",
     .example = "SearchQuery('https://example.org/find?q=Pig+Latin%21')",
     .result = "pig latin"},
};

const Family url_family = FAMILY("URLs", functions);
