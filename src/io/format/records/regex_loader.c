/* MyRegExLoader: each group of a pattern's first match in a line is a field. */
#include "data/regex.h"
#include "io/format/options.h"
#include "io/format/records/record_formats.h"
#include "io/format/records/record_loader.h"

typedef struct RegexLoader {
    RecordLoader records;
    Text pattern;
} RegexLoader;

typedef struct RegexDecoder {
    RecordDecoder records;
    Regex *regex;
} RegexDecoder;

static bool read_match(RecordDecoder *decoder) {
    LineDecoder *lines = &decoder->lines;
    Regex *regex = ((RegexDecoder *)decoder)->regex;
    Text line = record_take_line(decoder);
    RegexResult result = regex_match(regex, line);
    if (result == REGEX_NO_MATCH)
        return record_skip_line(decoder, line, "does not match the pattern");
    if (result == REGEX_FAILED) {
        error_set(&lines->context->err, ERROR_DATA, lines->loader->spec.function_span, "%s",
                  regex_failure(regex));
        return context_blame_row(lines->context, &lines->store.batch, decoder->row);
    }
    for (size_t i = 0; i < decoder->format->field_count; i++)
        decoder->fields[i] = regex_group(regex, i + 1);
    return true;
}

static void free_decoder(Decoder *decoder) {
    regex_release(((RegexDecoder *)decoder)->regex);
    line_decoder_free(decoder);
}

static Decoder *new_decoder(const Loader *loader, const ScanRequest *request, Context *context) {
    RegexDecoder *decoder = NEW(RegexDecoder);
    LineDecoder *lines = &decoder->records.lines;
    record_decoder_init(&decoder->records, loader, request, context);
    decoder->regex = regex_compile(((const RegexLoader *)loader)->pattern, REGEX_ANYWHERE,
                                   &lines->lasting, &context->err);
    lines->decoder.free = free_decoder;
    return &lines->decoder;
}

/* Piggybank halves the backslashes once more, so scripts write a digit as \\d or as \\\\d. */
static Text halve_backslashes(const char *written, Arena *arena) {
    Buffer pattern = {0};
    for (const char *at = written; *at; at += 1 + (at[0] == '\\' && at[1] == '\\'))
        buffer_add_char(&pattern, *at);
    return text_of(buffer_finish(&pattern, arena));
}

const Loader *regex_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                               Error *err) {
    if (!options_check_range(spec, 1, 1, "MyRegExLoader('PATTERN')", err))
        return NULL;
    RegexLoader *format = ARENA_NEW(arena, RegexLoader);
    format->pattern = halve_backslashes(spec->options[0], arena);
    Regex *regex = regex_compile(format->pattern, REGEX_ANYWHERE, arena, err);
    if (!regex) {
        error_locate(err, spec->function_span);
        return NULL;
    }
    format->records = (RecordLoader){.field_count = regex_group_count(regex), .read = read_match};
    regex_release(regex);
    record_loader_init(&format->records, spec, NULL, arena);
    format->records.loader.new_decoder = new_decoder;
    return &format->records.loader;
}
