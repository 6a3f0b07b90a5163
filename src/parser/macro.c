/* macro.c: macros and IMPORT. Both put the statements of another Source in their own place.
 * A call copies the macro's body with the arguments in place of the parameters, and parses the
 * copy. Each piece of that copy remembers where it came from, which says whose name a word is: one
 * that was copied from an argument belongs to the caller, and any other to the macro. */
#include "parser/grammar.h"

#include "base/file.h"
#include "base/suggest.h"
#include "io/transport/file_system.h"
#include "stdlib/macros.h"

#include <limits.h>
#include <stdlib.h>

enum {
    SOURCE_DEPTH_MAX = 100,       /* Of calls in calls, and imports in imports. */
    EXPANDED_SIZE_MAX = 16 << 20, /* Macros that call each other twice grow without bound. */
    EXPANSION_COST = 64,          /* Counted for each call, so that empty ones add up too. */
};

typedef struct Names {
    AstName *at;
    size_t count;
} Names;

typedef struct Macro {
    const char *name;
    Names parameters, outputs;
    Span body;
    size_t call_count;
} Macro;

struct Expansion {
    const Macro *macro;
    size_t number;
    const Source *source;
    Expansion *caller;
    Map own;      /* The macro's own aliases so far, to their masked names. */
    Map passed;   /* The text of each argument, to its Span. */
    Map assigned; /* The caller's aliases that were assigned. */
};

/* The place in the call that `word` was copied from, or NO_SPAN. */
static Span origin_in_call(const Expansion *expansion, Span word) {
    const SourcePiece *piece = source_piece_at(expansion->source, word.offset);
    Span call = expansion->source->call, origin = piece->origin;
    uint32_t skipped = word.offset - piece->start;
    bool is_argument = piece->is_copy && origin.source == call.source &&
                       origin.offset >= call.offset && origin.offset < call.offset + call.length;
    if (!is_argument || skipped + word.length > origin.length)
        return NO_SPAN;
    return (Span){origin.source, origin.offset + skipped, word.length};
}

static const char *masked_name(const Expansion *expansion, Text alias, Arena *arena) {
    return arena_printf(arena, "macro_%s_%.*s_%zu", expansion->macro->name, TEXT_ARGS(alias),
                        expansion->number);
}

static void set_mask(Parser *parser, AstName *name, const char *masked) {
    name->masked = masked;
    if (masked)
        map_put_by_address(&parser->parse->script.masks, span_text(name->span).bytes, masked,
                           parser->arena);
}

void macro_mask_target(Parser *parser, AstName *name) {
    Span word = name->span;
    for (Expansion *owner = parser->expansion; owner && !parser->has_failed;
         owner = owner->caller) {
        Text alias = text_of(name->text);
        if (!(word = origin_in_call(owner, word)).source) {
            set_mask(parser, name, masked_name(owner, alias, parser->arena));
            map_put(&owner->own, alias, name->masked, parser->arena);
            return;
        }
        map_put(&owner->assigned, alias, name->text, parser->arena);
    }
}

/* The masked form of `word`, or NULL. A relation that the macro neither made nor was given is
 * masked all the same, and so is not found. */
static const char *find_mask(const Parser *parser, Span word, bool is_relation) {
    Text alias = span_text(word);
    for (const Expansion *owner = parser->expansion; owner; owner = owner->caller) {
        Span origin = origin_in_call(owner, word);
        if (!origin.source) {
            const char *masked = map_get(&owner->own, alias);
            const Span *argument = map_get(&owner->passed, alias);
            if (masked || !argument)
                return masked || !is_relation ? masked : masked_name(owner, alias, parser->arena);
            origin = *argument; /* As in Pig, an argument may be named by its own text. */
        }
        word = origin;
    }
    return NULL;
}

static void mask_parts(Parser *parser, AstName *name) {
    Buffer masked = {0};
    Text rest = span_text(name->span);
    bool has_mask = false;
    for (;;) {
        const char *colon = memchr(rest.bytes, ':', rest.length);
        Text part = colon ? text_between(rest.bytes, colon) : rest;
        const char *mask =
            find_mask(parser, span_between(name->span.source, part.bytes, text_end(part)), false);
        has_mask |= mask != NULL;
        buffer_add_text(&masked, mask ? text_of(mask) : part);
        if (!colon)
            break;
        buffer_add(&masked, "::");
        rest = text_from(rest, part.length + 2);
    }
    set_mask(parser, name, has_mask ? arena_string(parser->arena, buffer_text(&masked)) : NULL);
    buffer_free(&masked);
}

void macro_mask_field(Parser *parser, AstName *name) {
    if (!parser->expansion || parser->has_failed)
        return;
    if (!parser->nested_aliases || !map_get(parser->nested_aliases, text_of(name->text)))
        mask_parts(parser, name);
}

void macro_mask_relation(Parser *parser, AstName *name) {
    if (strstr(name->text, "::"))
        macro_mask_field(parser, name);
    else if (!parser->has_failed)
        set_mask(parser, name, find_mask(parser, name->span, true));
}

bool macro_exists(const Parser *parser, Token name) {
    return map_get(&parser->parse->state->macros, token_text(name)) != NULL;
}

/* names = name ("," name)* */
static Names parse_names(Parser *parser, const char *what) {
    Names names = {0};
    Map seen = {0};
    do {
        AstName name = parse_word(parser, what);
        if (map_get(&seen, text_of(name.text)))
            parser_fail(parser, name.span, "\"%s\" is listed twice", name.text);
        map_put(&seen, text_of(name.text), name.text, parser->arena);
        ARENA_APPEND(parser->arena, names.at, names.count, name);
    } while (parser_accept(parser, ","));
    return names;
}

/* macro = "DEFINE" name "(" names? ")" "RETURNS" (names | "VOID") "{" body "}" */
void parse_macro_definition(Parser *parser, AstName name) {
    if (parser->expansion)
        parser_fail(parser, name.span, "a macro cannot be defined inside a macro");
    Macro *macro = ARENA_NEW(parser->arena, Macro);
    macro->name = name.text;
    Token opener = parser_advance(parser);
    if (!token_is(parser->token, ")"))
        macro->parameters = parse_names(parser, "the name of a macro's parameter");
    parser_close(parser, opener);
    parser_expect(parser, "RETURNS");
    if (!parser_accept(parser, "VOID"))
        macro->outputs = parse_names(parser, "an alias or VOID");
    opener = parser->token;
    parser_expect(parser, "{");
    if (parser->has_failed)
        return;
    parser->token = token_closing_brace(opener);
    macro->body = span_between(opener.span.source, text_end(token_text(opener)),
                               token_text(parser->token).bytes);
    parser_close(parser, opener);
    if (parser->has_failed)
        return;
    /* A new definition goes on counting, as the aliases of earlier calls are still there. */
    Map *macros = &parser->parse->state->macros;
    const Macro *earlier = map_get(macros, text_of(name.text));
    macro->call_count = earlier ? earlier->call_count : 0;
    map_put(macros, text_of(name.text), macro, parser->arena);
}

static bool parse_inner_source(Parser *parser, const Source *source, Expansion *expansion,
                               Span at) {
    Parse *parse = parser->parse;
    if (parse->source_depth == SOURCE_DEPTH_MAX)
        return error_set(parser->err, ERROR_SCRIPT, at,
                         "macros and imports are nested more than %d deep", SOURCE_DEPTH_MAX);
    parse->source_depth++;
    bool ok = parse_statements(parse, source, expansion, parser->err);
    parse->source_depth--;
    return ok;
}

/* One call of a macro, as it was written. */
typedef struct Call {
    Macro *macro;
    Span span;
    Span *arguments;
    size_t argument_count;
    const AstName *outputs;
    size_t output_count;
} Call;

static const char *plural(size_t count, const char *ending) {
    return count == 1 ? "" : ending;
}

static bool check_call(const Parser *parser, const Call *call) {
    const Macro *macro = call->macro;
    size_t wanted = macro->parameters.count, returned = macro->outputs.count;
    if (call->argument_count != wanted)
        return error_set(parser->err, ERROR_SCRIPT, call->span,
                         "macro \"%s\" takes %zu argument%s, not %zu", macro->name, wanted,
                         plural(wanted, "s"), call->argument_count);
    if (call->output_count != returned)
        return error_set(parser->err, ERROR_SCRIPT, call->span,
                         "macro \"%s\" returns %zu alias%s, not %zu", macro->name, returned,
                         plural(returned, "es"), call->output_count);
    for (const Expansion *outer = parser->expansion; outer; outer = outer->caller)
        if (outer->macro == macro)
            return error_set(parser->err, ERROR_SCRIPT, call->span, "macro \"%s\" calls itself",
                             macro->name);
    if (parser->parse->expanded_size > EXPANDED_SIZE_MAX)
        return error_set(parser->err, ERROR_SCRIPT, call->span, "macros expand to more than %d MB",
                         EXPANDED_SIZE_MAX >> 20);
    return true;
}

static bool expand(Parser *parser, const Call *call) {
    Macro *macro = call->macro;
    Expansion expansion = {macro, macro->call_count++, .caller = parser->expansion};
    Map arguments = {0};
    for (size_t i = 0; i < call->argument_count + call->output_count; i++) {
        size_t output = i - call->argument_count;
        bool is_output = i >= call->argument_count;
        const AstName *name = is_output ? &macro->outputs.at[output] : &macro->parameters.at[i];
        const Span *value = is_output ? &call->outputs[output].span : &call->arguments[i];
        map_put(&arguments, text_of(name->text), value, parser->arena);
        map_put(&expansion.passed, span_text(*value), value, parser->arena);
    }
    Source *source =
        parameters_expand(parser->parse->state->parameters, macro->body, &arguments, parser->err);
    if (!source)
        return false;
    source->macro = macro->name;
    source->call = call->span;
    expansion.source = source;
    parser->parse->script.has_macro_calls = true;
    parser->parse->expanded_size +=
        size_max(source->text.length, macro->body.length) + EXPANSION_COST;
    if (!parse_inner_source(parser, source, &expansion, call->span))
        return false;
    for (size_t i = 0; i < call->output_count; i++)
        if (!map_get(&expansion.assigned, text_of(call->outputs[i].text)))
            return error_set(parser->err, ERROR_SCRIPT, macro->outputs.at[i].span,
                             "macro \"%s\" never assigns $%s, which it returns", macro->name,
                             macro->outputs.at[i].text);
    return true;
}

static void fail_unknown_macro(Parser *parser, Token name) {
    const Map *macros = &parser->parse->state->macros;
    Suggestion suggestion = {.wanted = token_text(name)};
    for (size_t i = 0; i < macros->count; i++)
        suggestion_offer(&suggestion, macros->entries[i].key.bytes);
    if (!parser_fail(parser, name.span, "macro \"%.*s\" is not defined",
                     TEXT_ARGS(token_text(name))))
        return;
    suggestion_hint(&suggestion, parser->err);
    if (!suggestion.best[0])
        error_hint(parser->err,
                   "a function is called in an expression, as in FOREACH ... GENERATE");
}

/* value = name | "@" | position | "-"? number | string */
static Span parse_macro_argument(Parser *parser) {
    Span first = parser->token.span;
    bool is_negative = parser_accept(parser, "-");
    TokenKind kind = parser->token.kind;
    bool is_other = kind == TOKEN_WORD || kind == TOKEN_POSITION || kind == TOKEN_STRING ||
                    token_is(parser->token, "@");
    if (kind != TOKEN_NUMBER && (is_negative || !is_other))
        parser_expected(parser, "a name, a number or a string");
    parser_advance(parser);
    return parser_span_from(parser, first);
}

/* macro_call = name "(" (value ("," value)*)? ")" */
void parse_macro_call(Parser *parser, const AstName *outputs, size_t output_count) {
    Token name = parser_advance(parser), opener = parser_advance(parser);
    Call call = {.macro = map_get(&parser->parse->state->macros, token_text(name)),
                 .outputs = outputs,
                 .output_count = output_count};
    if (!call.macro)
        fail_unknown_macro(parser, name);
    if (!token_is(parser->token, ")")) {
        do {
            Span argument = parse_macro_argument(parser);
            ARENA_APPEND(parser->arena, call.arguments, call.argument_count, argument);
        } while (parser_accept(parser, ","));
    }
    parser_close(parser, opener);
    call.span = parser_span_from(parser, output_count ? outputs[0].span : name.span);
    if (!parser->has_failed && !(check_call(parser, &call) && expand(parser, &call)))
        parser_stop(parser);
}

static const char *remapped(const Parser *parser, const char *location, Error *err) {
    static const Environment none;
    const Environment *env = parser->parse->state->env;
    return parameters_locate_file(parser->parse->state->parameters, location, env ? env : &none,
                                  err);
}

/* One that cannot be looked for counts, so that reading it tells why. */
static bool script_exists(const char *path) {
    Entry entry;
    return path_is_remote(path) ? !entry_find(path, &entry, &(Error){0}) || entry_exists(&entry)
                                : file_exists(path);
}

/* Looks in the working folder, along the search path, then beside the file that imports it. */
static const char *find_import(const Parser *parser, const char *location, Span span) {
    const char *path = remapped(parser, location, parser->err);
    if (!path || path[0] == '/' || path_is_remote(path) || file_exists(path))
        return path;
    for (const char *folders = parser->parse->state->import_path; folders && *folders;) {
        Text folder = {folders, strcspn(folders, ",")};
        folders = text_end(folder) + (*text_end(folder) == ',');
        folder = text_trim(folder);
        const char *found = arena_printf(parser->arena, "%.*s/%s", TEXT_ARGS(folder), path);
        if (folder.length && (found = remapped(parser, found, &(Error){0})) && script_exists(found))
            return found;
    }
    const char *beside =
        arena_printf(parser->arena, "%s/%s", path_folder(span.source->name, parser->arena), path);
    return script_exists(beside) ? beside : path;
}

/* A file is read once, however often and by whatever path it is named. */
static bool import(Parser *parser, const char *path, Span span) {
    ParserState *state = parser->parse->state;
    bool is_remote = path_is_remote(path);
    const char *built_in = is_remote || file_exists(path) ? NULL : library_macros(path);
    const char *real_path = built_in || is_remote ? path : path_real(path, parser->arena);
    if (!real_path)
        return error_errno(parser->err, "import", path);
    if (map_get(&state->imported, text_of(real_path)))
        return true;
    map_put(&state->imported, text_of(real_path), path, parser->arena);
    const Source *source = built_in
                               ? source_new(path, text_of(built_in), parser->arena, parser->err)
                               : source_read(path, parser->arena, parser->err);
    if (source && (source = parameters_substitute(state->parameters, source, parser->err)) &&
        parse_inner_source(parser, source, NULL, span))
        return true;
    map_put(&state->imported, text_of(real_path), NULL, parser->arena); /* It may be mended. */
    return false;
}

/* import = "IMPORT" string */
void parse_import(Parser *parser) {
    Span span;
    const char *path = parse_string(parser, "a path", &span);
    if (!parser->has_failed &&
        !((path = find_import(parser, path, span)) && import(parser, path, span))) {
        error_locate(parser->err, span);
        parser_stop(parser);
    }
}
