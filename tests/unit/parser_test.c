/* What the parser says about bad scripts, what it makes of macros, and its limits. */
#include "parser/parser.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static Arena arena;
static Error err;
static Script script;

static int release(void **state) {
    arena_free(&arena);
    return 0;
}

static bool parse(const char *text) {
    Parameters parameters = {.arena = &arena};
    const Source *source = source_new("script.pig", text_of(text), &arena, &err);
    return source && (source = parameters_substitute(&parameters, source, &err)) &&
           parser_parse(&(ParserState){&parameters}, source, &script, &err);
}

/* As "line:column: message (hint)". */
static const char *diagnostic(const char *text) {
    assert_false(parse(text));
    Position at = span_position(err.span);
    return arena_printf(&arena, *err.hint ? "%zu:%zu: %s (%s)" : "%zu:%zu: %s%s", at.line,
                        at.column, err.message, err.hint);
}

static void errors_say_where_and_why(void **state) {
    static const char *const cases[][2] = {
        {"a = LAOD 'x';", "1:5: expected an operator, such as LOAD or FOREACH, but found \"LAOD\" "
                          "(did you mean \"LOAD\"?)"},
        {"a = FOREACH b GENRATE c;",
         "1:15: expected GENERATE, but found \"GENRATE\" (did you mean \"GENERATE\"?)"},
        {"STOER a INTO 'x';",
         "1:1: expected a statement, but found \"STOER\" (did you mean \"STORE\"?)"},
        {"a = FILTER b BY (c > 1\n  AND d;",
         "2:8: expected \")\" to close the \"(\" at line 1, column 17, but found \";\""},
        {"a = FILTER b BY c = 1;",
         "1:19: expected \";\", but found \"=\" (to compare, write \"==\")"},
        {"a = LOAD 'x'\nDUMP a;", "1:10: expected \";\" after this, to end the statement"},
        {"a = LOAD 'x;\nb = LOAD 'y';", "1:10: this string is not closed on its line"},
        {"a = LOAD \u2018x\u2019;",
         "1:10: expected a location in single quotes, but found U+2018 (LEFT SINGLE QUOTATION "
         "MARK) (strings take straight single quotes: 'text')"},
        {"a =\u00A0LOAD 'x';", "1:4: expected an alias, but found U+00A0 (NO-BREAK SPACE)"},
        {"a = LOAD 'x'; /* b", "1:15: this comment is never closed"},
        {"a = FOREACH b GENERATE (string)c;",
         "1:25: \"string\" is not a type (did you mean \"chararray\"?)"},
        {"a = FOREACH b GENERATE 9223372036854775808;",
         "1:24: this number is too large (the suffix BI makes a biginteger)"},
        {"a = JOIN b BY k, c BY k USING 'replicatd';",
         "1:31: this operator has no strategy \"replicatd\" (did you mean \"replicated\"?)"},
        {"a = FOREACH b { c = FOREACH d { GENERATE e; }; GENERATE c; }",
         "1:31: a FOREACH inside a block cannot have a block of its own"},
        {"a = ORDER b BY 1;", "1:16: a constant cannot be a sort key (the first field is $0)"},
        {"-- \x93\na = LOAD '\xE9';",
         "2:11: the byte 0xE9 is not UTF-8 (convert the file, as with: iconv -f latin1 -t utf-8)"},
        {"%declare LONG_NAME 'x'\na = LOAD '$LONG_NAME' 5;",
         "2:23: expected \";\", but found \"5\""},
        {"%declare TEST 'c >'\na = FILTER b BY $TEST * 2;",
         "2:23: expected an expression, but found \"*\""},
        {"DEFINE m(t) RETURNS o {\n $o = FILTER b BY $t; }\na = m('c >> 1');",
         "3:11: expected an expression, but found \">\""},
        {"DEFINE m() RETURNS void { DUMP a;", "1:34: expected \"}\" to close the \"{\" at line 1, "
                                              "column 25, but found the script's end"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(diagnostic(cases[i][0]), cases[i][1]);
}

static void errors_show_no_password(void **state) {
    static const char *const scripts[] = {
        "a = LOAD 'mongodb://user:pa'hidden@host/d.c';",
        "a = LOAD 'mongodb://user:pa$hidden@host/d.c';",
        "a = LOAD 'x' 'mongodb://user:hidden@host/d.c';",
        "%declare X `false hidden`",
    };
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        assert_null(strstr(diagnostic(scripts[i]), "hidden"));
    assert_false(parameters_assign(&(Parameters){.arena = &arena}, "PASS=pa$hidden", &err));
    assert_null(err.span.source);
    assert_null(strstr(arena_printf(&arena, "%s%s", err.message, err.hint), "hidden"));
    assert_non_null(strstr(diagnostic("a = LOAD 'mongodb://user:$PASS@host/d.c';"), "\"PASS\""));
}

static void checking_runs_no_command(void **state) {
    Parameters parameters = {.arena = &arena, .skips_commands = true};
    const Source *source = source_new("s", text_of("%declare X `false`\n$X"), &arena, &err);
    assert_non_null(parameters_substitute(&parameters, source, &err));
    assert_int_equal(parameters.skipped_count, 1);
    assert_true(text_is(span_text(parameters.skipped[0]), "`false`"));
}

static void a_macro_masks_only_its_own_names(void **state) {
    assert_true(parse("DEFINE m(rel, col) RETURNS out {\n"
                      "  t = DISTINCT $rel;\n"
                      "  $out = FOREACH t GENERATE t::x, $col, other;\n"
                      "  DUMP unpassed; }\n"
                      "b = m(t, t);"));
    const Statement *first = &script.statements[0], *second = first + 1;
    assert_string_equal(first->alias.masked, "macro_m_t_0");
    assert_null(first->relation->inputs[0].relation->alias.masked);
    assert_null(second->alias.masked);
    const AstItem *items = second->relation->generate.at;
    assert_string_equal(items[0].expr->name.masked, "macro_m_t_0::x");
    assert_null(items[1].expr->name.masked);
    assert_null(items[2].expr->name.masked);
    assert_string_equal(script.statements[2].relation->alias.masked, "macro_m_unpassed_0");
}

static const char *repeated(const char *start, const char *middle, size_t count, const char *end) {
    Buffer text = {0};
    buffer_add(&text, start);
    for (size_t i = 0; i < count; i++)
        buffer_add(&text, middle);
    buffer_add(&text, end);
    return buffer_finish(&text, &arena);
}

static void long_scripts_parse(void **state) {
    assert_true(parse(repeated("%declare N 1\n", "a = FILTER a BY x > $N;", 10000, "")));
    assert_int_equal(script.count, 10000);
    assert_true(parse(repeated("a = FILTER b BY x IN (0", ", 1", 100000, ");")));
    assert_int_equal(script.statements[0].relation->expr->arg_count, 100002);
    assert_true(parse(repeated("a = FILTER b BY x", " OR x", 100000, ";")));
    assert_int_equal(script.statements[0].relation->expr->arg_count, 100001);
}

static void deep_scripts_are_refused(void **state) {
    static const char *const steps[] = {"(", "- ", "NOT ", "(int)", "f(", "x + ", "x ? 1 : "};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        assert_non_null(
            strstr(diagnostic(repeated("a = FILTER b BY ", steps[i], 50000, "x;")), "1000 deep"));
    assert_non_null(
        strstr(diagnostic(repeated("a = FILTER b BY x", "#'k'", 50000, ";")), "1000 deep"));
    assert_non_null(strstr(diagnostic(repeated("a = ", "DISTINCT (", 50000, "b;")), "1000 deep"));

    const char *text = "DEFINE m0() RETURNS void {}";
    for (int i = 1; i <= 40; i++)
        text = arena_printf(&arena, "%s DEFINE m%d() RETURNS void { m%d(); m%d(); }", text, i,
                            i - 1, i - 1);
    assert_non_null(strstr(diagnostic(arena_printf(&arena, "%s m40();", text)), "more than 16 MB"));
}

static void the_repl_waits_for_the_end_of_a_statement(void **state) {
    static const char *const complete[] = {"",
                                           "-- remark",
                                           "a = LOAD 'x';",
                                           "dump a",
                                           "ls out/*",
                                           "%declare X 'y'",
                                           "a = LOAD 'x;",
                                           "b = FOREACH a { GENERATE x; }",
                                           "DEFINE m() RETURNS void { ls; }",
                                           "b = FILTER a BY (x;",
                                           NULL};
    static const char *const incomplete[] = {"a = LOAD 'x'",
                                             "a = LOAD ';' -- ;",
                                             "/* remark",
                                             "b = FOREACH a { x = 1;",
                                             "b = FOREACH a GENERATE {(1)}",
                                             "cat = LOAD 'x'",
                                             "DUMP (FILTER a",
                                             "a = LOAD 'x' USING f('k:int,",
                                             "b = FOREACH (FOREACH a GENERATE x) { y = 1;",
                                             "b = FOREACH (FOREACH a GENERATE {(x)}) GENERATE y",
                                             "ls; a = b",
                                             NULL};
    for (const char *const *text = complete; *text; text++)
        if (!parser_is_complete(*text))
            fail_msg("should be complete: %s", *text);
    for (const char *const *text = incomplete; *text; text++)
        if (parser_is_complete(*text))
            fail_msg("should be incomplete: %s", *text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_say_where_and_why),
        cmocka_unit_test(errors_show_no_password),
        cmocka_unit_test(checking_runs_no_command),
        cmocka_unit_test(a_macro_masks_only_its_own_names),
        cmocka_unit_test(long_scripts_parse),
        cmocka_unit_test(deep_scripts_are_refused),
        cmocka_unit_test(the_repl_waits_for_the_end_of_a_statement),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
