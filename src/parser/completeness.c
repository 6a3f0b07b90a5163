/* completeness.c: tells the REPL whether to ask for another line.
 * It only looks for the ends of statements, since parameters have not been replaced yet. Text that
 * no further line could mend counts as complete, so that its error is shown at once. */
#include "parser/grammar.h"

/* Moves `token` to the start of the next statement, if this one has an end. */
static bool skip_statement(Token *token, bool ends_with_line) {
    static const char *const before_block[] = {"FOREACH", "RETURNS", NULL};
    size_t depth = 0;
    bool expects_block = false;
    for (;;) {
        Token current = *token;
        if (current.kind == TOKEN_END)
            return false;
        if (current.kind == TOKEN_UNCLOSED) {
            *token = token_at(current.span.source, text_end(current.span.source->text));
            return token_text(current).bytes[0] == '\'' && depth == 0;
        }
        if (expects_block && token_is(current, "{")) {
            current = token_closing_brace(current);
            *token = token_after(current);
            if (current.kind == TOKEN_END || depth == 0)
                return current.kind != TOKEN_END;
        }
        *token = token_after(current);
        expects_block = token_is_any(current, before_block) ||
                        (expects_block && !(token_is(current, "GENERATE") && depth == 0) &&
                         !token_is(current, "AS"));
        depth += token_is(current, "(");
        depth -= depth && token_is(current, ")");
        bool ends_line = token->kind == TOKEN_END || !tokens_are_on_one_line(current, *token);
        if (token_is(current, ";") || (ends_with_line && depth == 0 && ends_line))
            return true;
    }
}

bool parser_is_complete(const char *text) {
    static const char *const line_starters[] = {
        "DUMP", "DESCRIBE", "EXPLAIN", "ILLUSTRATE", "PROFILE", "\\", "%", "#", NULL};
    Source source = {.text = text_of(text)};
    for (Token token = token_at(&source, text); token.kind != TOKEN_END;) {
        bool ends_with_line =
            token_is_any(token, line_starters) && !token_is(token_after(token), "=");
        if (token_starts_command(token))
            token = token_after(command_last_word(token));
        else if (!skip_statement(&token, ends_with_line))
            return false;
    }
    return true;
}
