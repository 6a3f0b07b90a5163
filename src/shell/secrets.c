#include "shell/secrets.h"

#include "base/redact.h"
#include "lexer/lexer.h"

#include <regex.h>

enum {
    VALUE_GROUP = 5,
    SOUGHT_LENGTH_MIN = 4, /* A shorter value would be found all over a script. */
};

static const char named_secret[] =
    "((%declare|%default|\\<set|\\<sh|\\<export|-param|-p)[[:space:]]+|--)['\"]?"
    "[[:alnum:]_.:-]*(pass|pwd|secret|token|credential|(api|access)[_.-]?key)[[:alnum:]_.-]*['\"]?"
    "[ \t=]+('(\\\\.|[^'\\])*'|\"[^\"]*\"|[^ \t\n;]+)";

static bool holds_whole_uri(Token token) {
    const char *scheme_end = text_find(token_text(token), text_of("://"));
    const char *end = text_end(token_text(token));
    return token.kind == TOKEN_STRING && scheme_end && strchr(" \t\r\n;,)", *end) &&
           text_find(text_between(scheme_end + strlen("://"), end), text_of("/"));
}

/* redact takes a password to run to the line's last "@", which may be in a later string. */
static void redact_each_uri(Buffer *out, Text script) {
    Buffer copy = {0};
    buffer_add_text(&copy, script);
    const Source source = {.text = {buffer_string(&copy), script.length}};
    const char *done = source.text.bytes;
    for (Token token = token_at(&source, done);
         token.kind != TOKEN_END && token.kind != TOKEN_UNCLOSED; token = token_after(token)) {
        if (!holds_whole_uri(token))
            continue;
        redact(out, text_between(done, text_end(token_text(token))), NULL, 0);
        done = text_end(token_text(token));
    }
    redact(out, text_between(done, text_end(source.text)), NULL, 0);
    buffer_free(&copy);
}

void secrets_mask(Buffer *out, Text script) {
    Buffer redacted = {0};
    redact_each_uri(&redacted, script);
    const char *rest = buffer_string(&redacted);
    regex_t pattern;
    if (regcomp(&pattern, named_secret, REG_EXTENDED | REG_ICASE) != 0)
        memory_give_up("out of memory");
    for (regmatch_t groups[VALUE_GROUP + 1];
         regexec(&pattern, rest, COUNT_OF(groups), groups, 0) == 0; rest += groups->rm_eo) {
        const char *value = rest + groups[VALUE_GROUP].rm_so;
        buffer_add_text(out, text_between(rest, value));
        buffer_add(out, *value == '\'' ? "'***'" : "***");
    }
    regfree(&pattern);
    buffer_add(out, rest);
    buffer_free(&redacted);
}

static void mask_value(Buffer *text, Text value) {
    Buffer masked = {0};
    Text rest = buffer_text(text);
    for (const char *at; (at = text_find(rest, value));
         rest = text_between(at + value.length, text_end(rest)))
        buffer_printf(&masked, "%.*s***", TEXT_ARGS(text_between(rest.bytes, at)));
    buffer_add_text(&masked, rest);
    buffer_free(text);
    *text = masked;
}

void secrets_mask_substituted(Buffer *out, Text script, const Map *parameters) {
    Buffer text = {0};
    buffer_add_text(&text, script);
    for (size_t i = 0; i < parameters->count; i++) {
        const MapEntry *parameter = &parameters->entries[i];
        if (parameter->value && strlen(parameter->value) >= SOUGHT_LENGTH_MIN &&
            name_is_of_secret(parameter->key.bytes))
            mask_value(&text, text_of(parameter->value));
    }
    secrets_mask(out, buffer_text(&text));
    buffer_free(&text);
}
