#include "lexer/script_text.h"

#include "base/file.h"
#include "base/journal.h"
#include "base/utf8.h"
#include "io/transport/file_system.h"
#include "io/transport/input_file.h"
#include "io/transport/location.h"
#include "lexer/lexer.h"

#include <sys/stat.h>
#include <unistr.h>

static const Source *fail_too_large(const char *name, Error *err) {
    error_set(err, ERROR_SCRIPT, NO_SPAN, "\"%s\" is not a script: it is larger than %d MB", name,
              SCRIPT_SIZE_MAX >> 20);
    return NULL;
}

/* HiveQL has this comment too. In Pig, "//" can only be inside an unquoted location. */
static bool opens_slash_comment(const Source *source, const char *at) {
    return strncmp(at, "//", 2) == 0 &&
           (at == source->text.bytes || is_space(at[-1]) || at[-1] == ';');
}

/* Old scripts have stray Latin-1 in their comments, where it does no harm. */
static const char *first_invalid_outside_comments(const Source *source) {
    Token token = token_at(source, source->text.bytes);
    while (token.kind != TOKEN_END) {
        const char *at = token_text(token).bytes;
        if (opens_slash_comment(source, at)) {
            token = token_at(source, at + strcspn(at, "\r\n"));
            continue;
        }
        const uint8_t *invalid = u8_check((const uint8_t *)at, token.span.length);
        if (invalid)
            return (const char *)invalid;
        token = token_after(token);
    }
    return NULL;
}

const Source *source_new(const char *name, Text text, Arena *arena, Error *err) {
    text = utf8_without_mark(text);
    if (text.length > SCRIPT_SIZE_MAX)
        return fail_too_large(name, err);
    if (memchr(text.bytes, '\0', text.length)) {
        error_set(err, ERROR_SCRIPT, NO_SPAN, "\"%s\" is not a script: it holds a NUL byte", name);
        error_hint(err, "if it is UTF-16, save it as UTF-8");
        return NULL;
    }
    Source *source = ARENA_NEW(arena, Source);
    source->name = arena_string(arena, text_of(name));
    source->text = text = (Text){arena_string(arena, text), text.length};
    journal_number_source(source);
    if (utf8_is_valid(text))
        return source;
    const char *invalid = first_invalid_outside_comments(source);
    Text repaired = utf8_repair(text, arena);
    source->text = (Text){arena_string(arena, repaired), repaired.length};
    if (!invalid)
        return source;
    Span span = {source, (uint32_t)utf8_repair(text_between(text.bytes, invalid), arena).length,
                 (uint32_t)strlen("\uFFFD")};
    error_set(err, ERROR_SCRIPT, span, "the byte 0x%02X is not UTF-8", (unsigned char)*invalid);
    error_hint(err, "convert the file, as with: iconv -f latin1 -t utf-8");
    return NULL;
}

/* Stops just past the limit, which source_new then names. */
static bool take_script(void *contents, Text bytes, Error *err) {
    buffer_add_text(contents, bytes);
    return ((const Buffer *)contents)->length <= SCRIPT_SIZE_MAX;
}

const Source *source_read(const char *path, Arena *arena, Error *err) {
    struct stat status;
    if (path_is_remote(path) && !(path = location_normalize(path, arena, err)))
        return NULL;
    if (stat(path, &status) == 0 && status.st_size > SCRIPT_SIZE_MAX)
        return fail_too_large(path, err);
    Buffer contents = {0};
    bool is_read = path_is_remote(path) ? input_file_pour(path, NULL, take_script, &contents, err)
                                        : file_read(path, &contents, err);
    const Source *source = is_read ? source_new(path, buffer_text(&contents), arena, err) : NULL;
    buffer_free(&contents);
    return source;
}
