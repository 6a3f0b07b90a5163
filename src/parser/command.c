/* command.c: Grunt's statements, which end at ";" or at the end of their line. */
#include "parser/grammar.h"

static const struct {
    const char *keyword, *short_form; /* The latter follows a backslash. */
    StatementKind kind;
} inspections[] = {
    {"DUMP", "d", STATEMENT_DUMP},       {"DESCRIBE", "de", STATEMENT_DESCRIBE},
    {"EXPLAIN", "e", STATEMENT_EXPLAIN}, {"ILLUSTRATE", "i", STATEMENT_ILLUSTRATE},
    {"PROFILE", "p", STATEMENT_PROFILE},
};

static bool is_at_line_end(const Parser *parser) {
    return parser->token.kind == TOKEN_END || token_is(parser->token, ";") ||
           !tokens_are_on_one_line(parser->previous, parser->token);
}

static void parse_line_end(Parser *parser) {
    if (!is_at_line_end(parser))
        parser_expected(parser, "\";\" or the end of the line");
}

/* NULL at the end of the command that starts with `first`. */
static const char *parse_command_word(Parser *parser, Token first) {
    Token word = command_word_after(first, parser->previous);
    if (parser->has_failed || word.kind == TOKEN_END)
        return NULL;
    if (word.kind == TOKEN_UNCLOSED) {
        parser_fail(parser, word.span, "this quote is not closed on its line");
        return NULL;
    }
    parser_skip(parser, word.span);
    return command_word_value(word, parser->arena);
}

static void add_word(Parser *parser, Statement *statement, const char *word) {
    ARENA_APPEND(parser->arena, statement->words, statement->word_count, word);
}

/* option = "-brief" | "-dot" | "-xml" | ("-out" | "-script" | "-param" | "-param_file") word */
static void parse_option(Parser *parser, Statement *statement, Token first) {
    static const char *const flags[] = {"-brief", "-dot", "-xml", NULL};
    static const char *const with_value[] = {"-out", "-script", "-param", "-param_file", NULL};
    add_word(parser, statement, parse_command_word(parser, first));
    Token option = parser->previous;
    if (token_is_any(option, flags))
        return;
    const char *value = NULL;
    if (!token_is_any(option, with_value))
        parser_fail(parser, option.span, "there is no option \"%.*s\"",
                    TEXT_ARGS(span_text_to_show(option.span)));
    else if (!(value = parse_command_word(parser, first)))
        parser_fail(parser, option.span, "this option needs a value");
    add_word(parser, statement, value);
}

/* inspection = ("DUMP" | "DESCRIBE" | "PROFILE" | ("EXPLAIN" | "ILLUSTRATE") option*) relation? */
static void parse_inspection(Parser *parser, Statement *statement) {
    Token first = parser->previous;
    bool takes_options =
        statement->kind == STATEMENT_EXPLAIN || statement->kind == STATEMENT_ILLUSTRATE;
    while (takes_options && !is_at_line_end(parser) && token_is(parser->token, "-"))
        parse_option(parser, statement, first);
    statement->relation =
        is_at_line_end(parser) ? ast_previous_relation(parser, first.span) : parse_relation(parser);
    parse_line_end(parser);
}

/* register = "REGISTER" word ("USING" function_name ("AS" name)?)? */
static void parse_register(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_REGISTER;
    statement->text = parse_command_word(parser, parser->previous);
    statement->text_span = parser->previous.span;
    if (!statement->text)
        parser_fail(parser, statement->span, "REGISTER needs a path");
    if (parser_accept(parser, "USING")) {
        statement->function = parse_function(parser);
        if (parser_accept(parser, "AS"))
            statement->alias = parse_word(parser, "a namespace");
    }
    parse_line_end(parser);
}

/* set = "SET" (word ("="? word)?)? */
static void parse_set(Parser *parser, Statement *statement) {
    Token first = parser->previous;
    statement->kind = STATEMENT_SET;
    const char *key = parse_command_word(parser, first);
    if (!key)
        return;
    statement->text_span = parser->previous.span;
    const char *value = parse_command_word(parser, first), *equals = strchr(key, '=');
    if (equals && (!value || !equals[1])) {
        value = value ? value : equals + 1;
        key = arena_string(parser->arena, text_between(key, equals));
    } else if (value && token_is(parser->previous, "=") && !is_at_line_end(parser)) {
        value = parse_command_word(parser, first);
    }
    add_word(parser, statement, key);
    if (value)
        add_word(parser, statement, value);
    if (value && strcmp(key, IMPORT_PATH_KEY) == 0) /* IMPORT is done before any SET is run. */
        parser->parse->state->import_path = value;
    if (parse_command_word(parser, first) &&
        parser_fail(parser, parser->previous.span, "SET takes one key and one value"))
        error_hint(parser->err, "a value with spaces goes in single quotes");
}

/* words = name word* */
static void parse_words(Parser *parser, Statement *statement, const char *name) {
    Token first = parser->previous;
    statement->kind = STATEMENT_COMMAND;
    add_word(parser, statement, name);
    Span rest = command_word_after(first, first).span;
    for (const char *word; (word = parse_command_word(parser, first));)
        add_word(parser, statement, word);
    statement->text_span = parser_span_from(parser, rest);
    statement->text = arena_string(parser->arena, span_text(statement->text_span));
}

/* command = inspection | register | set | words */
bool parse_command(Parser *parser, Statement *statement) {
    bool is_short = parser_accept(parser, "\\");
    for (size_t i = 0; i < COUNT_OF(inspections); i++) {
        if (parser_accept(parser, is_short ? inspections[i].short_form : inspections[i].keyword)) {
            statement->kind = inspections[i].kind;
            parse_inspection(parser, statement);
            return true;
        }
    }
    if (is_short) {
        if (!parser_accept(parser, "q"))
            parser_expected(parser, "d, de, e, i, p or q after the backslash");
        parse_words(parser, statement, "quit");
        return true;
    }
    const char *const *name = command_names;
    while (*name && !parser_accept(parser, *name))
        name++;
    if (!*name)
        return false;
    if (token_is(parser->previous, "REGISTER"))
        parse_register(parser, statement);
    else if (token_is(parser->previous, "SET"))
        parse_set(parser, statement);
    else
        parse_words(parser, statement, token_is(parser->previous, "exit") ? "quit" : *name);
    return true;
}
