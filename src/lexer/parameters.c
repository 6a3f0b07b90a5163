#include "lexer/parameters.h"

#include "base/bash.h"
#include "base/journal.h"
#include "base/suggest.h"
#include "base/utf8.h"
#include "io/transport/file_system.h"
#include "io/transport/location.h"
#include "io/transport/remap.h"
#include "lexer/lexer.h"

/* What a command gives under -c. It passes for a number, a string and a path. */
static const char stand_in[] = "0";

/* One pass over a stretch of `source`, from left to right. */
typedef struct Substitution {
    Parameters *parameters;
    Map *declared;        /* The parameters' values, or a macro's own. */
    const Map *arguments; /* Of a macro, or NULL. */
    const Source *source;
    const char *done; /* What comes before this has been dealt with. */
    Buffer out;
    SourcePiece *pieces;
    size_t piece_count;
    Error *err;
} Substitution;

/* The pieces of a value that were empty parameters. They are passed on to wherever the value is
 * used, so that rm can tell when a name is missing from its path. */
typedef struct Gaps {
    SourcePiece *at;
    size_t count;
} Gaps;

static void add_piece(Substitution *pass, Text text, Span origin, bool is_copy) {
    SourcePiece piece = {(uint32_t)pass->out.length, origin, is_copy};
    ARENA_APPEND(pass->parameters->arena, pass->pieces, pass->piece_count, piece);
    buffer_add_text(&pass->out, text);
}

static void add_copy(Substitution *pass, Span origin) {
    add_piece(pass, span_text(origin), origin, true);
}

static void copy_until(Substitution *pass, const char *end) {
    if (end > pass->done)
        add_copy(pass, span_between(pass->source, pass->done, end));
    pass->done = end;
}

/* A quoted argument loses its quotes, and the backslashes of the quotes inside it. */
static void add_argument(Substitution *pass, Span argument, Span reference) {
    Text text = span_text(argument);
    bool is_quoted = text.bytes[0] == '\'';
    const char *start = text.bytes + is_quoted, *end = text_end(text) - is_quoted;
    if (start == end)
        add_piece(pass, text_of(""), reference, false);
    for (const char *at = start; at < end; at += *at == '\\' ? 2 : 1) {
        if (at[0] == '\\' && at[1] == '\'') {
            add_copy(pass, span_between(argument.source, start, at));
            start = at + 1;
        }
    }
    add_copy(pass, span_between(argument.source, start, end));
}

/* name = "_"* letter (letter | digit | "_")*. Empty if there is none. */
static Text name_at(const char *start) {
    const char *end = start + strspn(start, "_");
    if (!is_letter(*end))
        return (Text){start, 0};
    while (is_word_char(*end))
        end++;
    return text_between(start, end);
}

static void offer_names(Suggestion *suggestion, const Map *names) {
    for (size_t i = 0; names && i < names->count; i++)
        suggestion_offer(suggestion, names->entries[i].key.bytes);
}

static bool fail_undefined(Substitution *pass, Text name, Span reference) {
    /* A reference in the middle of a password is more likely a piece of the password. */
    Text text = span_text(reference);
    bool is_whole_secret = reference.offset && (text.bytes[-1] == '=' ||
                                                (text.bytes[-1] == ':' && *text_end(text) == '@'));
    if (!is_whole_secret && !text_equal(span_text_to_show(reference), text)) {
        error_set(pass->err, ERROR_SCRIPT, reference,
                  "a \"$\" in this password starts a parameter, which is not defined");
        return error_hint(pass->err, "in a URI, write a dollar sign as %%24");
    }
    error_set(pass->err, ERROR_SCRIPT, reference, "parameter \"%.*s\" is not defined",
              TEXT_ARGS(name));
    Suggestion suggestion = {.wanted = name};
    offer_names(&suggestion, pass->arguments);
    offer_names(&suggestion, &pass->parameters->values);
    suggestion_hint(&suggestion, pass->err);
    return error_hint(pass->err,
                      "give it a value with -p %.*s=VALUE, or write \\$ for a dollar sign",
                      TEXT_ARGS(name));
}

static void note_gaps(const Substitution *pass, const char *value) {
    Arena *arena = pass->parameters->arena;
    Gaps *gaps = ARENA_NEW(arena, Gaps);
    for (size_t i = 0; i < pass->piece_count; i++) {
        size_t end = i + 1 < pass->piece_count ? pass->pieces[i + 1].start : strlen(value);
        bool is_new = !gaps->count || gaps->at[gaps->count - 1].start != end;
        if (!pass->pieces[i].is_copy && pass->pieces[i].start == end && is_new)
            ARENA_APPEND(arena, gaps->at, gaps->count, pass->pieces[i]);
    }
    map_put_by_address(&pass->parameters->gaps, value, gaps, arena);
}

static void add_parameter(Substitution *pass, const char *value, Span reference) {
    const Gaps *gaps = map_get_by_address(&pass->parameters->gaps, value);
    const char *rest = value;
    for (size_t i = 0; gaps && i < gaps->count; i++) {
        const char *gap = value + gaps->at[i].start;
        if (gap > rest)
            add_piece(pass, text_between(rest, gap), reference, false);
        add_piece(pass, text_of(""), reference, false);
        rest = gap;
    }
    add_piece(pass, text_of(rest), reference, false);
}

static size_t size_so_far(const Substitution *pass) {
    return pass->out.length + pass->piece_count * sizeof(SourcePiece);
}

/* Values built from values can double at every line, so all that references add is counted. */
static bool add_value(Substitution *pass, Text name, Span reference) {
    size_t size_before = size_so_far(pass);
    const char *value = map_get(pass->declared, name);
    const Span *argument = !value && pass->arguments ? map_get(pass->arguments, name) : NULL;
    if (argument)
        add_argument(pass, *argument, reference);
    else if (value || (value = map_get(&pass->parameters->values, name)))
        add_parameter(pass, value, reference);
    else
        return fail_undefined(pass, name, reference);
    pass->parameters->added_size += size_so_far(pass) - size_before;
    return pass->parameters->added_size <= SCRIPT_SIZE_MAX ||
           error_set(pass->err, ERROR_SCRIPT, reference, "parameters expand to more than %d MB",
                     SCRIPT_SIZE_MAX >> 20);
}

/* reference = "$" name | "${" name "}". A backslash is dropped before "$", and before `quote`. */
static bool substitute_until(Substitution *pass, const char *end, char quote) {
    for (const char *at = pass->done; at < end;) {
        if (at[0] == '\\' && (at[1] == '$' || (quote && at[1] == quote)) && at + 1 < end) {
            copy_until(pass, at);
            pass->done = at + 1;
            at += 2;
            continue;
        }
        bool has_braces = at[0] == '$' && at[1] == '{';
        Text name = *at == '$' ? name_at(at + 1 + has_braces) : (Text){at, 0};
        if (!name.length || (has_braces && *text_end(name) != '}')) {
            at++;
            continue;
        }
        copy_until(pass, at);
        pass->done = text_end(name) + has_braces;
        if (!add_value(pass, name, span_between(pass->source, at, pass->done)))
            return false;
        at = pass->done;
    }
    copy_until(pass, end);
    return true;
}

static const char *command_output(Parameters *parameters, const char *command, Span span,
                                  Error *err) {
    if (parameters->skips_commands) {
        ARENA_APPEND(parameters->arena, parameters->skipped, parameters->skipped_count, span);
        return stand_in;
    }
    Buffer output = {0};
    const char *value = NULL;
    if (bash_run(command, &output, err))
        value = arena_string(parameters->arena, text_trim(buffer_text(&output)));
    else
        error_locate(err, span);
    buffer_free(&output);
    return value;
}

static bool is_quote(char c) {
    return c == '\'' || c == '"' || c == '`';
}

/* `written` is bare, or all of it is in quotes or backticks. */
static bool define(Substitution *pass, Text name, Text written) {
    Arena *arena = pass->parameters->arena;
    bool is_quoted = written.length && is_quote(written.bytes[0]) &&
                     lexer_skip_quoted(written.bytes) == text_end(written);
    char quote = is_quoted ? written.bytes[0] : '\0';
    Substitution inner = {pass->parameters,          pass->declared,  pass->arguments, pass->source,
                          written.bytes + is_quoted, .err = pass->err};
    bool ok = substitute_until(&inner, text_end(written) - is_quoted, quote);
    const char *value = buffer_finish(&inner.out, arena);
    note_gaps(&inner, value);
    Span span = span_between(pass->source, written.bytes, text_end(written));
    if (!ok ||
        (quote == '`' && !(value = command_output(pass->parameters, value, span, pass->err))))
        return false;
    if (!utf8_is_valid(text_of(value)))
        return error_set(pass->err, ERROR_SCRIPT, span, "the command's output is not UTF-8");
    map_put(pass->declared, name, value, arena);
    return true;
}

static const char *skip_spaces(const char *at) {
    return at + strspn(at, " \t");
}

static bool is_defined(const Substitution *pass, Text name) {
    return map_get(pass->declared, name) || map_get(&pass->parameters->values, name) ||
           (pass->arguments && map_get(pass->arguments, name));
}

/* directive = ("%declare" | "%default") name (quoted | backticks | word+) ";"? */
static bool run_directive(Substitution *pass, Token keyword) {
    Token first = token_after(keyword);
    Text name = name_at(token_text(first).bytes);
    if (!name.length)
        return token_unexpected(first, "a parameter's name", pass->err);
    Token last = {TOKEN_WORD, span_between(pass->source, name.bytes, text_end(name))};
    const char *start = token_text(command_word_after(keyword, last)).bytes, *end = start;
    if (is_quote(*start) && !(end = lexer_skip_quoted(start)))
        return error_set(pass->err, ERROR_SCRIPT, span_between(pass->source, start, start + 1),
                         "this quote is never closed");
    while (!is_quote(*start) && (last = command_word_after(keyword, last)).kind != TOKEN_END)
        end = text_end(token_text(last));
    if (start == end)
        return error_set(pass->err, ERROR_SCRIPT, first.span, "parameter \"%.*s\" needs a value",
                         TEXT_ARGS(name));
    if (*start == '=' && is_space(start[1]))
        return error_set(pass->err, ERROR_SCRIPT, span_between(pass->source, start, start + 1),
                         "the value follows the name, with no \"=\"");
    pass->done = *skip_spaces(end) == ';' ? skip_spaces(end) + 1 : end;
    if (token_is(keyword, "default") && is_defined(pass, name))
        return true;
    return define(pass, name, text_between(start, end));
}

static bool is_directive(Token percent) {
    const char *word = text_end(token_text(percent));
    return token_is(percent, "%") &&
           (strncasecmp(word, "declare", 7) == 0 || strncasecmp(word, "default", 7) == 0) &&
           is_space(word[7]);
}

/* The "}" that ends the definition of a macro, if one starts at `first`; or else `first`. */
static Token skip_macro(Token first) {
    if (!token_is(first, "DEFINE"))
        return first;
    Token token = token_after(first);
    if (token.kind != TOKEN_WORD || !token_is(token_after(token), "("))
        return first;
    while (!token_is(token, "{"))
        if ((token = token_after(token)).kind == TOKEN_END || token_is(token, ";"))
            return first;
    return token_closing_brace(token);
}

/* Outside strings and commands, a reference is several tokens, of which `token` is the first. */
static bool substitute_token(Substitution *pass, Token token, const char *end) {
    Text text = token_text(token);
    if (!memchr(text.bytes, '$', text.length) && !token_is(token, "\\"))
        return true;
    copy_until(pass, text.bytes);
    const char *stop = text_end(text);
    if (token.kind == TOKEN_SYMBOL && *text.bytes == '$')
        stop = text_end(name_at(stop + (*stop == '{'))) + (*stop == '{');
    else if (token.kind == TOKEN_SYMBOL)
        stop += *stop == '$';
    return substitute_until(pass, stop < end ? stop : end, '\0');
}

static bool substitute_command(Substitution *pass, Token *token, const char *end) {
    Token first = *token, word;
    while ((word = command_word_after(first, *token)).kind != TOKEN_END &&
           token_text(word).bytes < end) {
        *token = word;
        if (!substitute_token(pass, word, end))
            return false;
    }
    return true;
}

/* Goes by tokens, since comments and macros are left alone, and only tokens tell where those are.
 */
static bool substitute_script(Substitution *pass, const char *end) {
    bool starts_statement = true;
    for (Token token = token_at(pass->source, pass->done); token_text(token).bytes < end;) {
        bool ok = true;
        Token last = token;
        if (is_directive(token)) {
            copy_until(pass, token_text(token).bytes);
            ok = run_directive(pass, token_after(token));
        } else if (starts_statement && token_starts_command(token)) {
            ok = substitute_command(pass, &last, end);
        } else {
            last = skip_macro(token);
            ok = substitute_token(pass, token, end);
            starts_statement = token_is(last, ";") || token_is(last, "}") ||
                               !tokens_are_on_one_line(last, token_after(last));
        }
        if (!ok)
            return false;
        const char *next = text_end(token_text(last));
        token = token_at(pass->source, next > pass->done ? next : pass->done);
    }
    copy_until(pass, end);
    return true;
}

static Source *derive(Substitution *pass, const char *end) {
    Arena *arena = pass->parameters->arena;
    if (!substitute_script(pass, end)) {
        buffer_free(&pass->out);
        return NULL;
    }
    add_copy(pass, span_between(pass->source, end, end)); /* The end has a position too. */
    Source *derived = ARENA_NEW(arena, Source);
    *derived =
        (Source){pass->source->name, {NULL, pass->out.length}, pass->pieces, pass->piece_count};
    derived->text.bytes = buffer_finish(&pass->out, arena);
    journal_number_source(derived);
    return derived;
}

static Substitution start_source(Parameters *parameters, const Source *source, Error *err) {
    parameters->added_size = 0;
    return (Substitution){parameters, &parameters->values, NULL,
                          source,     source->text.bytes,  .err = err};
}

const Source *parameters_substitute(Parameters *parameters, const Source *source, Error *err) {
    Substitution pass = start_source(parameters, source, err);
    if (text_starts_with(source->text, "#!"))
        pass.done += strcspn(pass.done, "\r\n");
    return derive(&pass, text_end(source->text));
}

Source *parameters_expand(Parameters *parameters, Span body, const Map *arguments, Error *err) {
    Map own = {0};
    Substitution pass = {parameters, &own, arguments, body.source, span_text(body).bytes,
                         .err = err};
    return derive(&pass, text_end(span_text(body)));
}

/* Where the value in a line of a file ends: at its closing quote, a remark, or the line's end. */
static const char *end_of_value(const char *start) {
    const char *end = is_quote(*start) ? lexer_skip_quoted(start) : NULL;
    if (end && strchr("#\r\n", *skip_spaces(end)))
        return end;
    for (end = start; !strchr("\r\n", *end); end++)
        if (is_space(end[0]) && end[1] == '#')
            break;
    return end;
}

/* assignment = name "=" value. A value may be a bare password, so no error shows any of it. */
static bool assign(Substitution *pass, bool is_in_file) {
    Text name = name_at(skip_spaces(pass->done));
    const char *equals = skip_spaces(text_end(name));
    if (!name.length || *equals != '=')
        return error_set(pass->err, ERROR_USAGE, NO_SPAN, "a parameter is given as NAME=VALUE");
    const char *start = skip_spaces(equals + 1);
    const char *end = is_in_file ? end_of_value(start) : text_end(pass->source->text);
    pass->done = end;
    while (end > start && is_space(end[-1]))
        end--;
    if (define(pass, name, text_between(start, end)))
        return true;
    if (pass->err->kind == ERROR_SCRIPT && span_text(pass->err->span).bytes[0] == '$' &&
        pass->parameters->added_size <= SCRIPT_SIZE_MAX) {
        error_set(pass->err, ERROR_SCRIPT, NO_SPAN, "a value uses a parameter that is not defined");
        error_hint(pass->err, "write \\$ for a dollar sign");
    }
    pass->err->span = NO_SPAN;
    return error_hint(pass->err, "in the value of \"%.*s\"", TEXT_ARGS(name));
}

bool parameters_assign(Parameters *parameters, const char *assignment, Error *err) {
    const Source *source = source_new("-p", text_of(assignment), parameters->arena, err);
    if (!source)
        return false;
    Substitution pass = start_source(parameters, source, err);
    return assign(&pass, false);
}

const char *parameters_locate_file(const Parameters *parameters, const char *location,
                                   const Environment *env, Error *err) {
    Arena *arena = parameters->arena;
    const char *path = location_normalize(remap_one(location, env, arena), arena, err);
    if (!path || !parameters->skips_commands || !path_is_remote(path))
        return path;
    error_set(err, ERROR_IO, NO_SPAN, "\"%s\" is remote, and -c asks no server", path);
    error_hint(err, "--remap can point it at a local copy");
    return NULL;
}

bool parameters_read_file(Parameters *parameters, const char *path, Error *err) {
    const Source *source = source_read(path, parameters->arena, err);
    if (!source)
        return false;
    Substitution pass = start_source(parameters, source, err);
    while (*(pass.done += strspn(pass.done, " \t\r\n"))) {
        Span line = span_between(source, pass.done, pass.done);
        if (*pass.done == '#')
            pass.done += strcspn(pass.done, "\r\n");
        else if (!assign(&pass, true))
            return error_hint(err, "at line %zu of \"%s\"", span_position(line).line, path);
    }
    return true;
}
