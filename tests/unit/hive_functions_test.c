#include "seeded.h"

#include "base/file.h"
#include "data/bignum.h"
#include "data/compare.h"
#include "data/fixed.h"
#include "hive/function_table.h"

static void read_source(const char *path, Buffer *out) {
    Buffer whole = {0};
    buffer_printf(&whole, "%s/%s", SOURCE_FOLDER, path);
    assert_true(file_read(buffer_string(&whole), out, &(Error){0}));
    buffer_free(&whole);
}

static Text next_name(const char **names) {
    Text name = {*names, strcspn(*names, " ")};
    *names = text_end(name) + (*text_end(name) == ' ');
    return name;
}

static void the_manual_lists_just_the_functions_of_the_table(void **state) {
    Buffer page = {0}, row = {0};
    read_source("docs/hive-functions.md", &page);
    const char *at = strstr(buffer_string(&page), "\n## Functions\n");
    assert_non_null(at);
    const char *end = strstr(at + 1, "\n## ");
    for (const HiveFunction *function = hive_functions; function->names; function++) {
        if (!function->result)
            continue;
        row.length = 0;
        for (const char *names = function->names; *names;) {
            Text name = next_name(&names);
            buffer_printf(&row, "%s`%.*s`", row.length ? ", " : "\n| ", TEXT_ARGS(name));
        }
        const char *quote = strchr(function->result, '<') ? "`" : "";
        buffer_printf(&row, " | %s%s| %s%s%s |", function->parameters,
                      *function->parameters ? " " : "", quote, function->result, quote);
        at = strstr(at + 1, "\n| `");
        if (!at || !text_starts_with(text_of(at), buffer_string(&row)))
            fail_msg("the next row should start with%s", row.bytes);
    }
    at = strstr(at + 1, "\n| `");
    assert_true(!at || at > end);
    buffer_free(&page);
    buffer_free(&row);
}

static bool calls(const char *script, const char *name) {
    for (const char *at = script; (at = strstr(at + 1, name));)
        if (!is_word_char(at[-1]) && at[strlen(name)] == '(')
            return true;
    return false;
}

static void some_case_calls_each_function(void **state) {
    Arena arena = {0};
    Buffer cases = {0};
    read_source("tests/cases/hive-spark.cases", &cases);
    read_source("tests/cases/hive-meanings.cases", &cases);
    for (const HiveFunction *function = hive_functions; function->names; function++) {
        for (const char *names = function->names; function->result && *names;) {
            const char *name = arena_string(&arena, next_name(&names));
            if (!calls(buffer_string(&cases), name))
                fail_msg("no case calls %s", name);
        }
    }
    buffer_free(&cases);
    arena_free(&arena);
}

static Value random_decimal(Arena *arena) {
    Buffer text = {0};
    size_t count = 1 + next_below(next_below(2) ? 6 : FIXED_DIGITS_MAX),
           whole = next_below(count + 1);
    buffer_add(&text, next_below(2) ? "-" : "");
    for (size_t i = 0; i < count; i++)
        buffer_printf(&text, "%s%zu", i == whole ? "." : "", next_below(10));
    return value_of_text(TYPE_BIGDECIMAL, text_of(buffer_finish(&text, arena)));
}

/* Rounded to `scale` places by GMP. */
static Value by_gmp(char op, Value a, Value b, int scale, Arena *arena) {
    Decimal result, divisor;
    decimal_of(&result, op == '/' ? a : bignum_arithmetic(op, a, b, arena));
    decimal_of(&divisor, op == '/' ? b : value_int(1));
    decimal_divide(&result, &divisor, scale, ROUND_HALF_UP);
    Value value = decimal_to_value(&result, TYPE_BIGDECIMAL, arena);
    decimal_clear(&result);
    decimal_clear(&divisor);
    return value;
}

static void fixed_arithmetic_agrees_with_gmp(void **state) {
    Arena arena = {0};
    size_t checked = 0;
    for (int round = 0; round < 20000; round++, arena_reset(&arena)) {
        Value a = random_decimal(&arena), b = random_decimal(&arena);
        char op = "+-*/%"[next_below(5)];
        int scale = (int)next_below(12);
        Fixed x = {0}, y = {0};
        assert_true(fixed_of(a, FIXED_DIGITS_MAX, &x) && fixed_of(b, FIXED_DIGITS_MAX, &y));
        if (y.digits == 0 || !fixed_arithmetic(op, &x, &y, scale))
            continue;
        Value got = fixed_value(x, FIXED_DIGITS_MAX, scale, &arena);
        Decimal wanted;
        decimal_of(&wanted, by_gmp(op, a, b, scale, &arena));
        assert_int_equal(value_is_null(got), decimal_precision(&wanted) > FIXED_DIGITS_MAX);
        if (!value_is_null(got)) {
            Decimal found;
            decimal_of(&found, got);
            assert_int_equal(found.scale, scale);
            assert_int_equal(mpz_cmp(found.unscaled, wanted.unscaled), 0);
            decimal_clear(&found);
            checked++;
        }
        decimal_clear(&wanted);
    }
    assert_true(checked > 10000);
    arena_free(&arena);
}

static int sign_of(int order) {
    return (order > 0) - (order < 0);
}

/* Multiplying gives the forms with an exponent, and equal numbers with different scales. */
static void decimals_and_their_keys_are_ordered_as_by_gmp(void **state) {
    static const char *const factors[] = {"1", "1.000", "1E+3", "1E-9", "0.0", "0.1"};
    Arena arena = {0};
    for (int round = 0; round < 20000; round++, arena_reset(&arena)) {
        Value pair[2] = {random_decimal(&arena)};
        pair[1] = next_below(2) ? pair[0] : random_decimal(&arena);
        for (size_t i = 0; i < 2; i++) {
            Text factor = text_of(factors[next_below(COUNT_OF(factors))]);
            pair[i] =
                bignum_arithmetic('*', pair[i], value_of_text(TYPE_BIGDECIMAL, factor), &arena);
        }
        Decimal difference;
        decimal_of(&difference, bignum_arithmetic('-', pair[0], pair[1], &arena));
        int order = mpz_sgn(difference.unscaled);
        decimal_clear(&difference);
        assert_int_equal(sign_of(value_compare(pair[0], pair[1])), order);
        assert_int_equal(sign_of(value_compare_by_key(pair[0], pair[1], KEY_DESCENDING)), -order);
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_manual_lists_just_the_functions_of_the_table),
        cmocka_unit_test(some_case_calls_each_function),
        cmocka_unit_test(decimals_and_their_keys_are_ordered_as_by_gmp),
        cmocka_unit_test(fixed_arithmetic_agrees_with_gmp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
