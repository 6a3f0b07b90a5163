/* XMLLoader: each outermost element of one name is a row, whose one field is the element's text.
 * This is no parser. It only counts that name's tags, outside comments, CDATA and instructions. */
#include "base/lanes.h"
#include "io/format/options.h"
#include "io/format/records/record_formats.h"
#include "io/format/records/record_loader.h"

/* Two bytes of the name, by which nearly all other tags are passed over. */
typedef struct Sieve {
    size_t probe;        /* The offset of a late byte. */
    Lanes first, probed; /* Each of the two bytes, in every lane. */
} Sieve;

typedef struct XmlLoader {
    RecordLoader records;
    Text name;
} XmlLoader;

typedef enum Markup { MARKUP_OTHER, MARKUP_START, MARKUP_END, MARKUP_EMPTY } Markup;

/* Each of these gives the place after what it skips, or NULL if that does not end before `end`. */

static const char *skip_past(const char *closer, const char *at, const char *end) {
    at = memmem(at, (size_t)(end - at), closer, strlen(closer));
    return at ? at + strlen(closer) : NULL;
}

/* An attribute's value may hold ">". */
static const char *skip_attributes(const char *at, const char *end) {
    for (char previous = 0; at < end; at++) {
        if (*at == '>')
            return at + 1;
        if (previous == '=' && (*at == '"' || *at == '\'') &&
            !(at = memchr(at + 1, *at, (size_t)(end - at - 1))))
            return NULL;
        if (!is_space(*at))
            previous = *at;
    }
    return NULL;
}

/* `at` is a "<". Of a tag with another name, only that is skipped. */
static inline const char *skip_markup(const char *at, const char *end, Text name, Markup *kind) {
    *kind = MARKUP_OTHER;
    if (at + 1 == end)
        return NULL;
    if (at[1] == '!' || at[1] == '?') {
        Text rest = text_between(at, end);
        return skip_past(at[1] == '?'                          ? "?>"
                         : text_starts_with(rest, "<!--")      ? "-->"
                         : text_starts_with(rest, "<![CDATA[") ? "]]>"
                                                               : ">",
                         at + 2, end);
    }
    const char *word = at + 1 + (at[1] == '/');
    while (word < end && is_space(*word))
        word++;
    const char *after = word + name.length;
    if (after >= end)
        return memchr(at, '>', (size_t)(end - at)) ? at + 1 : NULL;
    if (*word != name.bytes[0] || !(*after == '>' || *after == '/' || is_space(*after)) ||
        !bytes_equal(word, name.bytes, name.length))
        return at + 1;
    after = skip_attributes(after, end);
    if (after)
        *kind = at[1] == '/' ? MARKUP_END : after[-2] == '/' ? MARKUP_EMPTY : MARKUP_START;
    return after;
}

/* The next "<" that may start something other than another name's tag, or NULL. */
static inline const char *find_markup(const char *at, const char *end, const Sieve *sieve) {
    for (; (size_t)(end - at) >= sizeof(Lanes) + 2 + sieve->probe; at += sizeof(Lanes)) {
        Lanes second = lanes_load(at + 1), third = lanes_load(at + 2);
        Lanes opens =
            (second == sieve->first) & (lanes_load(at + 1 + sieve->probe) == sieve->probed);
        Lanes closes =
            (third == sieve->first) & (lanes_load(at + 2 + sieve->probe) == sieve->probed);
        Lanes is_special = (second < '"') | (second == '?') | ((second == '/') & (third < '!'));
        uint32_t found = lanes_bits((lanes_load(at) == '<') & (opens | closes | is_special));
        if (found)
            return at + __builtin_ctz(found);
    }
    return memchr(at, '<', (size_t)(end - at));
}

/* The first whole element in `text`. If there is none, the result is empty, and lies at the start
 * of whatever is unfinished, or else at the end. */
static Text find_element(Text text, Text name) {
    const char *end = text_end(text), *start = NULL;
    size_t depth = 0, probe = size_min(name.length, sizeof(Lanes)) - 1;
    const Sieve sieve = {probe, (Lanes){0} + (signed char)name.bytes[0],
                         (Lanes){0} + (signed char)name.bytes[probe]};
    for (const char *at = text.bytes; (at = find_markup(at, end, &sieve));) {
        Markup kind;
        start = depth ? start : at;
        if (!(at = skip_markup(at, end, name, &kind)))
            return (Text){start, 0};
        if (kind == MARKUP_START)
            depth++;
        else if (kind == MARKUP_EMPTY ? depth == 0 : kind == MARKUP_END && depth && --depth == 0)
            return text_between(start, at);
    }
    return (Text){depth ? start : end, 0};
}

static size_t frame_elements(const Framing *framing, Text bytes, const char **damage) {
    const XmlLoader *format = CONTAINER_OF(framing, XmlLoader, records.framing);
    Text element = {bytes.bytes, 0};
    do
        element = find_element(text_between(text_end(element), text_end(bytes)), format->name);
    while (element.length);
    return (size_t)(element.bytes - bytes.bytes);
}

/* Piggybank drops line breaks, and patterns in scripts rely on that. A space takes the place of one
 * that was all that kept two words apart. */
static Text join_lines(Text element, Arena *arena) {
    if (!memchr(element.bytes, '\n', element.length) &&
        !memchr(element.bytes, '\r', element.length))
        return element;
    char *joined = arena_alloc(arena, element.length + sizeof(Lanes)), *out = joined;
    for (const char *at = element.bytes, *end = text_end(element); at < end;) {
        Lanes lanes = lanes_copy(out, at);
        uint32_t stops = lanes_bits((lanes == '\n') | (lanes == '\r')) | 1U << sizeof(Lanes);
        size_t length = size_min((size_t)__builtin_ctz(stops), (size_t)(end - at));
        out += length;
        at += length;
        if (length == sizeof(Lanes) || at == end)
            continue;
        at++;
        if (!is_space(out[-1]) && out[-1] != '>' && !is_space(*at) && *at != '<')
            *out++ = ' ';
    }
    return text_between(joined, out);
}

static bool read_element(RecordDecoder *decoder) {
    LineDecoder *lines = &decoder->lines;
    const char *end = text_end(lines->block.bytes);
    Text name = ((const XmlLoader *)decoder->format)->name;
    Text element = find_element(text_between(lines->at, end), name);
    lines->row_starts[decoder->row] = element.bytes;
    lines->at = text_end(element);
    if (element.length == 0 && lines->at < end) {
        error_set(&lines->context->err, ERROR_DATA, lines->loader->spec.location_span,
                  "\"%s\" is cut off or malformed: a tag or element is never closed",
                  lines->block.name);
        return context_blame_row(lines->context, &lines->store.batch, decoder->row);
    }
    decoder->fields[0] = record_as_utf8(decoder, join_lines(element, &lines->batch_arena));
    return element.length > 0;
}

const Loader *xml_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                             Error *err) {
    if (!options_check_range(spec, 1, 1, "XMLLoader('ELEMENT')", err))
        return NULL;
    const char *name = spec->options[0];
    if (!name[0] || strpbrk(name, "<>/!?=&\"' \t\r\n")) {
        error_set(err, ERROR_SCRIPT, spec->function_span, "'%s' is not an element's name", name);
        error_hint(err, "for <item>, write XMLLoader('item')");
        return NULL;
    }
    XmlLoader *format = ARENA_NEW(arena, XmlLoader);
    format->name = text_of(name);
    format->records = (RecordLoader){.field_count = 1, .read = read_element};
    record_loader_init(&format->records, spec, NULL, arena);
    /* With an ending, what is unfinished reaches the decoder, which can name its line. */
    format->records.framing = (Framing){.frame = frame_elements, .ending = "\n"};
    return &format->records.loader;
}
