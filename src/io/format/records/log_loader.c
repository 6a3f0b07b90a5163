/* Apache's access logs. The combined format adds the last two fields to the common one:
 *   HOST IDENTITY USER [TIME ZONE] "METHOD URI PROTOCOL" STATUS SIZE "REFERER" "AGENT" */
#include "base/lanes.h"
#include "io/format/options.h"
#include "io/format/records/record_formats.h"
#include "io/format/records/record_loader.h"

enum { HOST, IDENTITY, USER, TIME, METHOD, URI, PROTOCOL, STATUS, SIZE, REFERER, AGENT };
enum { COMMON_FIELD_COUNT = SIZE + 1, COMBINED_FIELD_COUNT = AGENT + 1 };

enum { WINDOW = 64 };

/* The words of a line, between spaces and tabs. They are found for a window of bytes at a time. */
typedef struct Words {
    Text line;
    size_t window_end;
    uint64_t edges; /* A bit for each start or end of a word that is yet to be taken. */
    bool ends_in_word;
} Words;

static void move_window(Words *words) {
    uint64_t blanks = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < WINDOW; at += sizeof(Lanes)) {
        Lanes lanes = lanes_load(words->line.bytes + words->window_end + at);
        blanks |= (uint64_t)lanes_bits((lanes == ' ') | (lanes == '\t')) << at;
    }
    size_t left = words->line.length - words->window_end;
    uint64_t filled = left < WINDOW ? ~blanks & ((1ULL << left) - 1) : ~blanks;
    words->edges = filled ^ (filled << 1 | words->ends_in_word);
    words->ends_in_word = filled >> (WINDOW - 1);
    words->window_end += WINDOW;
}

static const char *take_edge(Words *words) {
    while (!words->edges) {
        if (words->window_end > words->line.length)
            return text_end(words->line);
        move_window(words);
    }
    size_t offset = words->window_end - WINDOW + (size_t)__builtin_ctzll(words->edges);
    words->edges &= words->edges - 1;
    return words->line.bytes + offset;
}

/* Empty at the end of the line. */
static Text take_word(Words *words) {
    const char *start = take_edge(words);
    return text_between(start, take_edge(words));
}

static bool opens_quote(Text word) {
    return word.length && word.bytes[0] == '"';
}

static bool closes_quote(Text word) {
    return word.length && text_end(word)[-1] == '"';
}

/* Not every server escapes spaces and quotes in the URI, so only a protocol ends it. */
static bool take_request(Words *words, bool needs_http, Text *fields) {
    Text method = take_word(words), uri = take_word(words), last = take_word(words);
    for (; !closes_quote(last) || (needs_http && !text_starts_with(last, "HTTP"));
         needs_http = true) {
        if (!last.length)
            return false;
        uri = text_between(uri.bytes, text_end(last));
        last = take_word(words);
    }
    fields[METHOD] = text_from(method, 1);
    fields[URI] = uri;
    fields[PROTOCOL] = (Text){last.bytes, last.length - 1};
    return opens_quote(method) && method.length > 1 && last.length > 1;
}

static bool take_common(Words *words, bool needs_http, Text *fields) {
    fields[HOST] = take_word(words);
    fields[IDENTITY] = take_word(words);
    fields[USER] = take_word(words);
    Text time = take_word(words), zone = take_word(words);
    if (!zone.length || time.bytes[0] != '[' || text_end(zone)[-1] != ']' ||
        !take_request(words, needs_http, fields))
        return false;
    fields[TIME] = text_between(time.bytes + 1, text_end(zone) - 1);
    fields[STATUS] = take_word(words);
    fields[SIZE] = take_word(words);
    return fields[SIZE].length;
}

/* The referer ends at the first quote that another follows, and the agent is all the rest. */
static bool take_referer_and_agent(Words *words, Text *fields) {
    Text referer = take_word(words), next = take_word(words);
    for (; referer.length < 2 || !closes_quote(referer) || !opens_quote(next);
         next = take_word(words)) {
        if (!next.length)
            return false;
        referer = text_between(referer.bytes, text_end(next));
    }
    Text agent = text_trim(text_between(next.bytes, text_end(words->line)));
    fields[REFERER] = (Text){referer.bytes + 1, referer.length - 2};
    fields[AGENT] = (Text){agent.bytes + 1, agent.length - 2};
    return opens_quote(referer) && agent.length > 1 && closes_quote(agent);
}

__attribute__((flatten)) static bool read_common(RecordDecoder *decoder) {
    Words words = {record_take_line(decoder)};
    return (take_common(&words, false, decoder->fields) && !take_word(&words).length) ||
           record_skip_line(decoder, words.line, "is not in the common log format");
}

__attribute__((flatten)) static bool read_combined(RecordDecoder *decoder) {
    Words words = {record_take_line(decoder)};
    return (take_common(&words, true, decoder->fields) &&
            take_referer_and_agent(&words, decoder->fields)) ||
           record_skip_line(decoder, words.line, "is not in the combined log format");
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
