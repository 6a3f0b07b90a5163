#include "hive/variables.h"

#include "base/journal.h"
#include "base/suggest.h"
#include "base/utf8.h"
#include "hive/parser.h"

/* Each step has a cost, so that empty values add up too. */
enum { DEPTH_MAX = 40, EXPANDED_SIZE_MAX = 16 << 20, STEP_COST = 16 };

typedef struct Expansion {
    const HiveVariables *variables;
    Span reference; /* The outermost one. */
    size_t step_count;
    Arena *arena;
    Error *err;
} Expansion;

static const char *after(const char *name, const char *prefix) {
    return text_starts_with(text_of(name), prefix) ? name + strlen(prefix) : NULL;
}

const char *hive_variable(const HiveVariables *variables, const char *name) {
    const char *rest, *value;
    if ((rest = after(name, "env:")))
        return variable_get(rest);
    if ((rest = after(name, "hivevar:")))
        return map_get(variables->values, text_of(rest));
    if ((rest = after(name, "hiveconf:")))
        return environment_setting(variables->env, rest);
    if ((value = map_get(variables->values, text_of(name))) ||
        (value = environment_setting(variables->env, name)))
        return value;
    return strcmp(name, "system:user.name") == 0 ? variable_get("USER") : NULL;
}

/* Just past the reference at `at`, which may hold others. NULL if none starts there. */
static const char *reference_end(const char *at, const char *end) {
    if (!text_starts_with(text_between(at, end), "${") || at[2] == '}')
        return NULL;
    for (size_t depth = 0; at < end && !is_space(*at); at++) {
        depth += *at == '{';
        if (*at == '}' && --depth == 0)
            return at + 1;
    }
    return NULL;
}

static bool fail_undefined(const Expansion *self, const char *name) {
    const char *bare = strchr(name, ':') ? strchr(name, ':') + 1 : name;
    Suggestion near = {.wanted = text_of(bare)};
    for (size_t i = 0; i < self->variables->values->count; i++)
        suggestion_offer(&near, self->variables->values->entries[i].key.bytes);
    error_set(self->err, ERROR_SCRIPT, self->reference, "variable \"%s\" is not defined", name);
    if (after(name, "env:") || after(name, "system:"))
        return false;
    if (!after(name, "hiveconf:"))
        suggestion_hint(&near, self->err);
    return error_hint(self->err, "give it a value with --%s %s=VALUE",
                      after(name, "hiveconf:") ? "hiveconf" : "hivevar", bare);
}

static bool expand(Expansion *self, Text text, int depth, Buffer *out) {
    if (depth > DEPTH_MAX)
        return error_set(self->err, ERROR_SCRIPT, self->reference,
                         "this variable is defined by itself, or through more than %d others",
                         DEPTH_MAX);
    if (out->length + STEP_COST * ++self->step_count > EXPANDED_SIZE_MAX)
        return error_set(self->err, ERROR_SCRIPT, self->reference,
                         "variables expand to more than %d MB", EXPANDED_SIZE_MAX >> 20);
    for (const char *at = text.bytes, *end; at < text_end(text); at = end) {
        if (!(end = reference_end(at, text_end(text)))) {
            end = memchr(at + 1, '$', (size_t)(text_end(text) - at - 1));
            end = end ? end : text_end(text);
            buffer_add_text(out, text_between(at, end));
            continue;
        }
        Buffer spelled = {0};
        bool ok = expand(self, text_between(at + 2, end - 1), depth + 1, &spelled);
        const char *name = buffer_finish(&spelled, self->arena),
                   *value = hive_variable(self->variables, name);
        if (!ok ||
            !(value ? expand(self, text_of(value), depth + 1, out) : fail_undefined(self, name)))
            return false;
    }
    return true;
}

static void add_piece(Source *source, const Buffer *text, Span origin, bool is_copy, Arena *arena) {
    ARENA_APPEND(arena, source->pieces, source->piece_count,
                 (SourcePiece){(uint32_t)text->length, origin, is_copy});
}

static void add_copy(Source *source, Buffer *text, Span origin, Arena *arena) {
    add_piece(source, text, origin, true, arena);
    buffer_add_text(text, span_text(origin));
}

static Span part_of(Span whole, const char *start, const char *end) {
    return (Span){whole.source, (uint32_t)(start - whole.source->text.bytes),
                  (uint32_t)(end - start)};
}

static bool add_values(Expansion *self, Span statement, Source *source, Buffer *text,
                       const char **done) {
    const char *first = hive_skip_blanks(*done), *end = text_end(span_text(statement)),
               *quoted_until = first;
    for (const char *at = first, *next; at < end; at = next) {
        const char *enclosed = at < quoted_until ? at : hive_skip_enclosed_in(first, at);
        bool is_quote = strchr("'\"`", *at);
        if (enclosed != at && !is_quote) {
            next = enclosed ? enclosed : end;
            continue;
        }
        quoted_until = enclosed == at ? quoted_until : enclosed ? enclosed : end;
        if (!(next = reference_end(at, end))) {
            next = at + 1;
            continue;
        }
        add_copy(source, text, part_of(statement, *done, at), self->arena);
        add_piece(source, text, self->reference = part_of(statement, at, next), false, self->arena);
        if (!expand(self, text_between(at, next), 0, text))
            return false;
        if (!utf8_is_valid(
                text_from(buffer_text(text), source->pieces[source->piece_count - 1].start)))
            return error_set(self->err, ERROR_SCRIPT, self->reference,
                             "the value of this variable is not UTF-8");
        *done = next;
    }
    return true;
}

const Source *hive_substitute(const HiveVariables *variables, Span statement, Arena *arena,
                              Error *err) {
    Source *source = ARENA_NEW(arena, Source);
    Buffer text = {0};
    const char *done = span_text(statement).bytes;
    bool is_on = true;
    bool ok = environment_flag(variables->env, "hive.variable.substitute", &is_on, err) &&
              (!is_on || add_values(&(Expansion){variables, .arena = arena, .err = err}, statement,
                                    source, &text, &done));
    add_copy(source, &text, part_of(statement, done, text_end(span_text(statement))), arena);
    source->name = statement.source->name;
    source->text = text_of(buffer_finish(&text, arena));
    journal_number_source(source);
    const char *end = ok ? hive_statement_end(source->text.bytes) : NULL;
    if (end)
        error_set(err, ERROR_SCRIPT, (Span){source, (uint32_t)(end - source->text.bytes), 1},
                  "a variable cannot end a statement with \";\"");
    return ok && !end ? source : NULL;
}
