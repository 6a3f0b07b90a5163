/* Apache's access logs. The combined format adds the last two fields to the common one:
 *   HOST IDENTITY USER [TIME ZONE] "METHOD URI PROTOCOL" STATUS SIZE "REFERER" "AGENT" */
#include "io/format/options.h"
#include "io/format/record_formats.h"
#include "io/format/record_loader.h"

enum { HOST, IDENTITY, USER, TIME, METHOD, URI, PROTOCOL, STATUS, SIZE, REFERER, AGENT };
enum { COMMON_FIELD_COUNT = SIZE + 1, COMBINED_FIELD_COUNT = AGENT + 1 };

static inline bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static inline void skip_blanks(Text *rest) {
    while (rest->length && is_blank(rest->bytes[0]))
        *rest = text_from(*rest, 1);
}

/* Also moves past the blanks after it. */
static inline Text take_word(Text *rest) {
    Text word = {rest->bytes, 0};
    while (word.length < rest->length && !is_blank(word.bytes[word.length]))
        word.length++;
    *rest = text_from(*rest, word.length);
    skip_blanks(rest);
    return word;
}

static inline bool take_quote(Text *rest) {
    bool is_there = rest->length && rest->bytes[0] == '"';
    *rest = text_from(*rest, is_there);
    return is_there;
}

/* Up to the next quote that could end a field. Not every server escapes those inside one. */
static bool take_quoted(Text *rest, Text *field) {
    const char *end = text_end(*rest);
    for (const char *at = rest->bytes; (at = memchr(at, '"', (size_t)(end - at))); at++)
        if (at + 1 < end && is_blank(at[1]) && (at[-1] != '\\' || at[-2] == '\\')) {
            *field = text_between(rest->bytes, at);
            *rest = text_between(at + 1, end);
            skip_blanks(rest);
            return true;
        }
    return false;
}

/* The URI may hold spaces. */
static bool split_request(Text request, Text *fields) {
    fields[METHOD] = take_word(&request);
    const char *last = text_end(request);
    while (last > request.bytes && !is_blank(last[-1]))
        last--;
    fields[URI] = text_trim(text_between(request.bytes, last));
    fields[PROTOCOL] = text_between(last, text_end(request));
    return fields[METHOD].length && fields[URI].length && fields[PROTOCOL].length;
}

/* A quote and a blank that come before "HTTP" are part of the URI. */
static bool take_request(Text *rest, Text *fields) {
    Text request, more;
    if (!take_quote(rest) || !take_quoted(rest, &request))
        return false;
    Text after = *rest;
    for (Text longer = request;; longer = text_between(request.bytes, text_end(more))) {
        if (split_request(longer, fields) && text_starts_with(fields[PROTOCOL], "HTTP")) {
            *rest = after;
            return true;
        }
        if (!take_quoted(&after, &more))
            return split_request(request, fields);
    }
}

static bool split_common(Text *rest, Text *fields) {
    for (size_t i = HOST; i <= USER; i++)
        fields[i] = take_word(rest);
    Text time = take_word(rest), zone = take_word(rest);
    if (!zone.length || time.bytes[0] != '[' || text_end(zone)[-1] != ']')
        return false;
    fields[TIME] = text_between(time.bytes + 1, text_end(zone) - 1);
    if (!take_request(rest, fields))
        return false;
    fields[STATUS] = take_word(rest);
    fields[SIZE] = take_word(rest);
    return fields[SIZE].length;
}

static bool read_common(RecordDecoder *decoder) {
    Text line = record_take_line(decoder), rest = text_trim(line);
    return (split_common(&rest, decoder->fields) && !rest.length) ||
           record_skip_line(decoder, line, "is not in the common log format");
}

static bool split_combined(Text rest, Text *fields) {
    if (!split_common(&rest, fields) || !text_starts_with(fields[PROTOCOL], "HTTP") ||
        !take_quote(&rest) || !take_quoted(&rest, &fields[REFERER]) || !take_quote(&rest) ||
        !text_ends_with(rest, "\""))
        return false;
    fields[AGENT] = (Text){rest.bytes, rest.length - 1};
    return true;
}

static bool read_combined(RecordDecoder *decoder) {
    Text line = record_take_line(decoder);
    return split_combined(text_trim(line), decoder->fields) ||
           record_skip_line(decoder, line, "is not in the combined log format");
}

static const Loader *new_loader(RecordLoader format, const StorageSpec *spec, const char *usage,
                                Arena *arena, Error *err) {
    if (!options_check_count(spec, 0, usage, err))
        return NULL;
    record_loader_init(&format, spec, NULL, arena);
    return arena_copy(arena, &format, sizeof format);
}

const Loader *common_log_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                                    Error *err) {
    RecordLoader format = {.field_count = COMMON_FIELD_COUNT, .read = read_common};
    return new_loader(format, spec, "CommonLogLoader()", arena, err);
}

const Loader *combined_log_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                                      Error *err) {
    RecordLoader format = {.field_count = COMBINED_FIELD_COUNT, .read = read_combined};
    return new_loader(format, spec, "CombinedLogLoader()", arena, err);
}
