/* statement.c: a script, and the statements that end with ";". */
#include "parser/grammar.h"

static void emit(Parser *parser, Statement statement) {
    Script *script = &parser->parse->script;
    statement.span = parser_span_from(parser, statement.span);
    ARENA_APPEND(parser->arena, script->statements, script->count, statement);
}

/* A statement may also end with the script, or with the "}" of a block. */
static void parse_end(Parser *parser, bool ends_with_block) {
    Token next = parser->token, last = parser->previous;
    if (parser_accept(parser, ";") || next.kind == TOKEN_END || ends_with_block)
        return;
    bool starts_statement = token_is(token_after(next), "=") || token_starts_command(next) ||
                            token_is(next, "STORE") || token_is(next, "DUMP") ||
                            token_is(next, "DESCRIBE") || token_is(next, "DEFINE");
    if (starts_statement && !tokens_are_on_one_line(last, next))
        parser_fail(parser, last.span, "expected \";\" after this, to end the statement");
    else
        parser_expected(parser, "\";\"");
}

static AstName parse_target(Parser *parser) {
    AstName alias = parse_word(parser, "an alias");
    if (strstr(alias.text, "::"))
        parser_fail(parser, alias.span, "an alias cannot hold \"::\"");
    return alias;
}

/* split = "SPLIT" relation "INTO" (alias "IF" expression ",")* last
 * last = alias ("IF" expression | "OTHERWISE" "ALL"?) */
static void parse_split(Parser *parser, Statement *split) {
    split->kind = STATEMENT_SPLIT;
    split->relation = parse_relation(parser);
    parser_expect(parser, "INTO");
    AstBranch branch;
    do {
        branch = (AstBranch){.alias = parse_target(parser)};
        if (split->branch_count && parser_accept(parser, "OTHERWISE")) {
            branch.takes_nulls = parser_accept(parser, "ALL");
        } else {
            parser_expect(parser, "IF");
            branch.condition = parse_condition(parser);
        }
        ARENA_APPEND(parser->arena, split->branches, split->branch_count, branch);
    } while (branch.condition && parser_accept(parser, ","));
    if (token_is(parser->token, ","))
        parser_fail(parser, branch.alias.span, "the branch with OTHERWISE must be the last");
    for (size_t i = 0; i < split->branch_count; i++)
        macro_mask_target(parser, &split->branches[i].alias);
}

/* assert = "ASSERT" relation "BY" expression ("," string)? */
static void parse_assert(Parser *parser, Statement *assertion) {
    assertion->kind = STATEMENT_ASSERT;
    assertion->relation = parse_relation(parser);
    parser_expect(parser, "BY");
    assertion->condition = parse_condition(parser);
    if (parser_accept(parser, ","))
        assertion->text = parse_string(parser, "a message", &assertion->text_span);
}

/* channels = "(" channel ("," channel)* ")"
 * channel = ("STDIN" | "STDOUT" | string) ("USING" function)? */
static void parse_channels(Parser *parser, Statement *define, bool is_output) {
    Token opener = parser->token;
    parser_expect(parser, "(");
    do {
        AstChannel channel = {.is_output = is_output, .span = parser->token.span};
        if (!parser_accept(parser, is_output ? "STDOUT" : "STDIN"))
            channel.path =
                parse_string(parser, is_output ? "stdout, or a path" : "stdin, or a path", NULL);
        if (parser_accept(parser, "USING"))
            channel.function = parse_function(parser);
        ARENA_APPEND(parser->arena, define->channels, define->channel_count, channel);
    } while (parser_accept(parser, ","));
    parser_close(parser, opener);
}

/* log = "(" (string ("LIMIT" number)?)? ")" */
static void parse_log(Parser *parser, Statement *define) {
    Token opener = parser->token;
    parser_expect(parser, "(");
    if (parser->token.kind == TOKEN_STRING)
        define->log_folder = parse_string(parser, "a folder", NULL);
    if (parser_accept(parser, "LIMIT"))
        parse_operand(parser);
    parser_close(parser, opener);
}

/* define = "DEFINE" name (function | backticks clause*)
 * clause = ("SHIP" | "CACHE") paths | ("INPUT" | "OUTPUT") channels | "STDERR" log */
static void parse_define(Parser *parser, Statement *define) {
    define->kind = STATEMENT_DEFINE;
    define->alias = parse_word(parser, "a name");
    /* A macro may return what it defines, but the name is the same for everyone. */
    macro_mask_target(parser, &(AstName){define->alias.text, NULL, define->alias.span});
    if (parser->token.kind != TOKEN_BACKTICKS) {
        define->function = parse_function(parser);
        return;
    }
    define->text_span = parser->token.span;
    define->text = parse_quoted(parser);
    for (;;) {
        if (parser_accept(parser, "SHIP") || parser_accept(parser, "CACHE"))
            parse_paths(parser, define, token_is(parser->previous, "CACHE"));
        else if (parser_accept(parser, "INPUT") || parser_accept(parser, "OUTPUT"))
            parse_channels(parser, define, token_is(parser->previous, "OUTPUT"));
        else if (parser_accept(parser, "STDERR"))
            parse_log(parser, define);
        else
            return;
    }
}

static bool starts_macro_call(const Parser *parser) {
    static const char *const take_relations[] = {
        "STORE", "SPLIT", "ASSERT", "DUMP", "DESCRIBE", "EXPLAIN", "ILLUSTRATE", "PROFILE", NULL};
    Token name = parser->token;
    return name.kind == TOKEN_WORD && token_is(token_after(name), "(") &&
           (macro_exists(parser, name) ||
            !(token_is_operator(name) || token_is_any(name, take_relations)));
}

static void emit_assignment(Parser *parser, Statement statement) {
    const AstRelation *relation = statement.relation;
    if (statement.alias.text)
        macro_mask_target(parser, &statement.alias);
    emit(parser, statement);
    parse_end(parser, relation->kind == AST_FOREACH && token_is(parser->previous, "}"));
}

/* assignment = alias "=" (operation | relation | store) | alias ("," alias)* "=" macro_call */
static void parse_assignment(Parser *parser, Statement statement) {
    AstName *aliases = NULL;
    size_t count = 0;
    do {
        statement.alias = parse_target(parser);
        ARENA_APPEND(parser->arena, aliases, count, statement.alias);
    } while (parser_accept(parser, ","));
    parser_expect(parser, "=");
    if (starts_macro_call(parser)) {
        parse_macro_call(parser, aliases, count);
    } else if (count > 1) {
        parser_expected(parser, "a call of a macro, as there are several aliases");
    } else if (token_is(parser->token, "STORE") && !token_is(token_after(parser->token), ";")) {
        parser_advance(parser);
        statement.alias = (AstName){0};
        parse_store(parser, &statement);
        emit(parser, statement);
    } else {
        statement.relation = parse_inline_or_alias(parser);
        emit_assignment(parser, statement);
        return;
    }
    parse_end(parser, false);
}

/* Returns false, having read nothing, if none of these comes next. */
static bool parse_clause(Parser *parser, Statement *statement) {
    if (parser_accept(parser, "STORE"))
        parse_store(parser, statement);
    else if (parser_accept(parser, "SPLIT"))
        parse_split(parser, statement);
    else if (parser_accept(parser, "ASSERT"))
        parse_assert(parser, statement);
    else if (parser_accept(parser, "DEFINE"))
        parse_define(parser, statement);
    else
        return false;
    return true;
}

/* statement = assignment | "=>"? operation | macro_call | macro | import | command
 *           | store | split | assert | define */
static void parse_statement(Parser *parser) {
    Token first = parser->token, second = token_after(first);
    Statement statement = {.kind = STATEMENT_ASSIGN, .span = first.span};
    if (first.kind == TOKEN_WORD && (token_is(second, "=") || token_is(second, ","))) {
        parse_assignment(parser, statement);
    } else if (starts_macro_call(parser)) {
        parse_macro_call(parser, NULL, 0);
        parse_end(parser, false);
    } else if (token_is(first, "DEFINE") && token_is(token_after(second), "(")) {
        parser_advance(parser);
        parse_macro_definition(parser, parse_word(parser, "a macro's name"));
    } else if (parser_accept(parser, "IMPORT")) {
        parse_import(parser);
        parse_end(parser, false);
    } else if (parse_clause(parser, &statement)) {
        emit(parser, statement);
        parse_end(parser, false);
    } else if (parse_command(parser, &statement)) {
        emit(parser, statement);
    } else if ((statement.relation = parser_accept(parser, "=>") ? parse_inline_or_alias(parser)
                                                                 : parse_operation(parser))) {
        emit_assignment(parser, statement);
    } else if (parser_expected(parser, "a statement") && token_is_operator(second)) {
        error_hint(parser->err, "an alias is followed by \"=\"");
    }
}

/* script = (statement | ";")* */
bool parse_statements(Parse *parse, const Source *source, Expansion *expansion, Error *err) {
    Parser parser = {parse, expansion, parse->state->parameters->arena, err};
    parser.token = parser.previous = token_at(source, source->text.bytes);
    while (parser.token.kind != TOKEN_END)
        if (!parser_accept(&parser, ";"))
            parse_statement(&parser);
    return !parser.has_failed;
}

bool parser_parse(ParserState *state, const Source *source, Script *script, Error *err) {
    Parse parse = {state};
    bool ok = parse_statements(&parse, source, NULL, err);
    *script = ok ? parse.script : (Script){0};
    return ok;
}

bool parser_parse_function(const char *key, const char *value, Arena *arena, AstFunction *function,
                           Error *err) {
    const Source *source = source_new(key, text_of(value), arena, err);
    if (!source)
        return false;
    Parser parser = {.arena = arena, .err = err};
    parser.token = parser.previous = token_at(source, source->text.bytes);
    *function = parse_function(&parser);
    if (parser.token.kind != TOKEN_END)
        parser_expected(&parser, "the end of the setting");
    return !parser.has_failed;
}
