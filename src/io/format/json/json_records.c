#include "io/format/json/json_records.h"

#include "base/utf8.h"
#include "io/format/lines.h"

#include <inttypes.h>
#include <stdio.h>

enum { STRIDE = 64, SHOWN_LENGTH = 60 };

_Static_assert((int)JSON_PADDING < (int)BLOCK_PADDING && (int)STRIDE <= (int)BLOCK_PADDING,
               "a block is walked in place");

static const char *skip_blanks_until(const char *at, const char *end) {
    while (at < end && json_is_blank(*at))
        at++;
    return at;
}

static const char *back_over_blanks(const char *at, const char *start) {
    while (at > start && json_is_blank(at[-1]))
        at--;
    return at;
}

static bool is_line_break(char c) {
    return c == '\n' || c == '\r';
}

/* A line such as "[INFO] started" or "[1,2]" is a bad record, not an array of them. */
static bool starts_array(const char *at, const char *end, char mark) {
    if (at == end || *at != mark)
        return false;
    at = skip_blanks_until(at + 1, end);
    return at == end || *at == '{' || *at == ']';
}

/* No string holds a line break, and only between records does "{" follow "}" with no comma. So this
 * need not know what comes before. */
static const char *last_record_on_new_line(Text bytes) {
    for (const char *at = text_end(bytes);
         (at = memrchr(bytes.bytes, '{', (size_t)(at - bytes.bytes)));) {
        const char *gap = back_over_blanks(at, bytes.bytes), *line = at;
        while (line > gap && !is_line_break(line[-1]))
            line--;
        if (line > gap && gap > bytes.bytes && gap[-1] == '}')
            return line;
    }
    return NULL;
}

typedef struct StringScan {
    uint64_t inside;  /* All ones if the stride before ended in a string. */
    uint64_t escaped; /* 1 if it ended in a backslash that escapes. */
} StringScan;

/* Which of the next STRIDE bytes lie in strings. */
static uint64_t scan_strings(StringScan *scan, const char *at) {
    uint64_t escaping = json_escaping_bits(lanes_match_stride(at, '\\') & ~scan->escaped);
    uint64_t escaped = escaping << 1 | scan->escaped;
    scan->escaped = escaping >> (STRIDE - 1);
    uint64_t inside = bits_running_parity(lanes_match_stride(at, '"') & ~escaped) ^ scan->inside;
    scan->inside = -(inside >> (STRIDE - 1));
    return inside;
}

/* The last "{" that is in no other object, or the start of `bytes`. */
static const char *last_outer_brace(Text bytes) {
    StringScan scan = {0};
    int64_t depth = 0;
    size_t last = 0;
    for (size_t offset = 0; offset < bytes.length; offset += STRIDE) {
        const char *at = bytes.bytes + offset;
        uint64_t braces =
            (lanes_match_stride(at, '{') | lanes_match_stride(at, '}')) & ~scan_strings(&scan, at);
        if (bytes.length - offset < STRIDE)
            braces &= (UINT64_C(1) << (bytes.length - offset)) - 1;
        for (; braces; braces &= braces - 1) {
            size_t index = (size_t)__builtin_ctzll(braces);
            bool opens = at[index] == '{';
            last = opens && depth == 0 ? offset + index : last;
            depth += opens ? 1 : -(depth > 0);
        }
    }
    return bytes.bytes + last;
}

/* Before the comma or bracket that leads to the last element. */
static const char *cut_array(Text bytes) {
    const char *cut = back_over_blanks(last_outer_brace(bytes), bytes.bytes);
    if (cut > bytes.bytes && (cut[-1] == ',' || cut[-1] == '['))
        cut = back_over_blanks(cut - 1, bytes.bytes);
    return cut;
}

static const char *cut_after_last_line(Text bytes) {
    const char *cut = text_end(bytes);
    while (cut > bytes.bytes && !is_line_break(cut[-1]))
        cut--;
    return cut;
}

static size_t frame_records(const Framing *framing, Text bytes, const char **damage) {
    const char *end = text_end(bytes), *first = skip_blanks_until(bytes.bytes, end);
    bool is_array = starts_array(first, end, '[') || starts_array(first, end, ',');
    const char *cut = is_array ? cut_array(bytes) : last_record_on_new_line(bytes);
    if (!cut)
        cut = first < end && *first == '{' ? last_outer_brace(bytes) : cut_after_last_line(bytes);
    return (size_t)(cut - bytes.bytes);
}

/* As in last_record_on_new_line. */
static size_t find_start(const Framing *framing, Text head, Text bytes) {
    const char *end = text_end(bytes);
    if (starts_array(skip_blanks_until(head.bytes, text_end(head)), text_end(head), '['))
        return 0;
    for (const char *at = bytes.bytes; (at = memchr(at, '}', (size_t)(end - at)));) {
        const char *next = skip_blanks_until(++at, end), *line = next;
        while (line > at && !is_line_break(line[-1]))
            line--;
        if (line > at && next < end && *next == '{')
            return (size_t)(line - bytes.bytes);
    }
    return 0;
}

const Framing json_framing = {
    .frame = frame_records, .ending = "\n", .preamble = BYTE_ORDER_MARK, .find_start = find_start};

JsonRecords json_records(const Block *block) {
    Text bytes = block->bytes.length ? block->bytes : text_of("");
    if (bytes.length)
        block->storage.bytes[text_end(bytes) - block->storage.bytes] = '\0';
    const char *first = skip_blanks_until(bytes.bytes, text_end(bytes));
    return (JsonRecords){first, text_end(bytes), starts_array(first, text_end(bytes), ',')};
}

static bool stop_at_damage(JsonRecords *records, const char *damage) {
    records->damage = damage;
    return false;
}

bool json_records_find(JsonRecords *records) {
    for (bool is_separated = false;; records->at++) {
        const char *at = records->at = skip_blanks_until(records->at, records->end);
        if (at == records->end)
            return records->is_in_array && (is_separated || json_is_blank(at[-1])) &&
                   stop_at_damage(records, "its array does not end");
        if (records->is_in_array && *at == ']') {
            records->is_in_array = is_separated = false;
        } else if (!records->is_in_array && starts_array(at, records->end, '[')) {
            records->is_in_array = is_separated = true;
        } else if (*at == ',' && !is_separated) {
            is_separated = true;
        } else {
            return is_separated || !records->is_in_array ||
                   stop_at_damage(records, "a comma is missing from its array");
        }
    }
}

bool json_records_can_skip_line(const JsonRecords *records) {
    if (records->is_in_array)
        return false;
    if (*records->at != '{')
        return true;
    const char *next = json_skip_blanks(records->at + 1);
    bool is_spread = *next == '"' && memchr(records->at, '\n', (size_t)(next - records->at));
    return !is_spread;
}

Text json_records_skip_line(JsonRecords *records) {
    const char *start = records->at;
    while (records->at < records->end && !is_line_break(*records->at))
        records->at++;
    return text_between(start, records->at);
}

bool json_records_fail(const JsonRecords *records, const Block *block, Error *err) {
    Text rest = text_trim(text_between(records->at, records->end));
    Place place = {.offset = block->offset + (uint64_t)(records->at - block->bytes.bytes)};
    snprintf(place.name, sizeof place.name, "%s", block->name);
    uint64_t line = rest.length ? line_place_number(&place) : 0;
    char on_line[32] = "";
    if (line)
        snprintf(on_line, sizeof on_line, "line %" PRIu64 ", ", line);
    error_set(err, ERROR_DATA, NO_SPAN, "\"%s\" is %s at %sbyte %" PRIu64 ": %s", block->name,
              rest.length ? "damaged or cut off" : "cut off", on_line, place.offset,
              records->damage);
    Buffer shown = {0};
    utf8_add_quoted(&shown, (Text){rest.bytes, size_min(rest.length, SHOWN_LENGTH)});
    if (rest.length)
        error_hint(err, "the text there starts with %s", buffer_string(&shown));
    buffer_free(&shown);
    return false;
}
