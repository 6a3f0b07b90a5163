#include "seeded.h"

#include "data/bignum.h"
#include "data/number.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static Buffer out;

static const char *real_text(double number, bool is_float) {
    out.length = 0;
    if (is_float)
        number_add_float(&out, (float)number);
    else
        number_add_double(&out, number);
    return buffer_string(&out);
}

static double c_library_reads(const char *text, bool is_float) {
    return is_float ? strtof(text, NULL) : strtod(text, NULL);
}

/* Whether a decimal of one digit less, just below or just above, is the same number. */
static bool has_shorter_form(double number, bool is_float) {
    ShortestDigits shortest = number_shortest_digits(number, is_float);
    for (uint64_t up = 0; up < 2 && shortest.digits >= 100; up++) {
        char text[48];
        snprintf(text, sizeof text, "%" PRIu64 "e%d", shortest.digits / 10 + up,
                 shortest.exponent + 1);
        if (c_library_reads(text, is_float) == fabs(number))
            return true;
    }
    return false;
}

static void check_shortest(double number, bool is_float) {
    number = is_float ? (float)number : number;
    if (!isfinite(number))
        return;
    const char *text = real_text(number, is_float);
    if (c_library_reads(text, is_float) != number || has_shorter_form(number, is_float))
        fail_msg("%a was printed as %s", number, text);
}

static void reals_print_the_shortest_text_that_reads_back(void **state) {
    for (int i = 0; i < 30000; i++) {
        double decimal = (double)(next_bits() >> next_below(64)) / pow(10, (double)next_below(24));
        check_shortest(decimal, false);
        check_shortest(decimal, true);
        check_shortest((Value){.integer = (int64_t)next_bits()}.real, false);
        check_shortest(ldexp((double)next_below(1 << 24), (int)next_below(254) - 150), true);
    }
    for (int exponent = -1074; exponent < 1024; exponent++) {
        check_shortest(ldexp(1, exponent), false);
        check_shortest(ldexp(1, exponent < 128 ? exponent : 0), true);
    }
}

static void reals_print_as_in_java(void **state) {
    static const struct {
        double number;
        const char *text;
    } forms[] = {{0, "0.0"},
                 {-0.0, "-0.0"},
                 {100, "100.0"},
                 {0.001, "0.001"},
                 {0.00099, "9.9E-4"},
                 {9999999, "9999999.0"},
                 {1e7, "1.0E7"},
                 {0.1 + 0.2, "0.30000000000000004"},
                 {DBL_MAX, "1.7976931348623157E308"},
                 {DBL_TRUE_MIN, "4.9E-324"},
                 {-INFINITY, "-Infinity"},
                 {-NAN, "NaN"}};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_string_equal(real_text(forms[i].number, false), forms[i].text);
    assert_string_equal(real_text(0.1, true), "0.1");
    assert_string_equal(real_text(FLT_TRUE_MIN, true), "1.4E-45");
}

static void decimals_read_as_the_c_library_reads_them(void **state) {
    for (int i = 0; i < 100000; i++) {
        char text[32] = "-";
        size_t sign = next_below(2), length = sign + 2 + next_below(21);
        for (size_t at = sign; at < length; at++)
            text[at] = (char)('0' + next_below(10));
        text[sign + next_below(length - sign)] = '.';
        if (next_below(2))
            snprintf(text + length, sizeof text - length, "E%d", (int)next_below(70) - 30);
        double wide;
        float narrow;
        assert_true(number_parse_double(text_of(text), &wide) && wide == strtod(text, NULL));
        assert_true(number_parse_float(text_of(text), &narrow) && narrow == strtof(text, NULL));
    }
}

static void midpoints_round_to_even(void **state) {
    static const char *const texts[] = {"9007199254740993",
                                        "9007199254740995",
                                        "4503599627370496.5",
                                        "4503599627370497.5",
                                        "4503599627370496.501",
                                        "16777217",
                                        "16777219",
                                        "16777217.00000001",
                                        "1e23",
                                        "0.000"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        double wide;
        float narrow;
        assert_true(number_parse_double(text_of(texts[i]), &wide) &&
                    wide == strtod(texts[i], NULL));
        assert_true(number_parse_float(text_of(texts[i]), &narrow) &&
                    narrow == strtof(texts[i], NULL));
    }
}

static void only_java_syntax_is_a_real(void **state) {
    static const char *const bad[] = {"",    " ", ".",   "-",   "1e", "1.2.3", "inf", "nan", "0x10",
                                      "1,5", "f", "1ff", "1 d", "-.", "..",    "1..", "1./", "1-"};
    static const char *const halves[] = {" .5 ", "+5e-1", "0.5F", "0.5d", "0x1p-1"};
    double number;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(number_parse_double(text_of(bad[i]), &number));
    for (size_t i = 0; i < COUNT_OF(halves); i++)
        assert_true(number_parse_double(text_of(halves[i]), &number) && number == 0.5);
}

static void integers_print_and_read_back(void **state) {
    for (int i = 0; i < 20000; i++) {
        int64_t number =
                    i < 2 ? (i ? INT64_MAX : INT64_MIN) : (int64_t)next_bits() >> next_below(64),
                read;
        char expected[24];
        snprintf(expected, sizeof expected, "%" PRId64, number);
        out.length = 0;
        number_add_integer(&out, number);
        assert_string_equal(buffer_string(&out), expected);
        assert_true(number_parse_integer(buffer_text(&out), &read) && read == number);
    }
    static const char *const bad[] = {"",
                                      "-",
                                      "9223372036854775808",
                                      "-9223372036854775809",
                                      "18446744073709551617",
                                      "1 ",
                                      "--1",
                                      "1:",
                                      "/1",
                                      "12345678x9",
                                      "1\xB1"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(number_parse_integer(text_of(bad[i]), &(int64_t){0}));
}

static void big_decimals_keep_their_scale(void **state) {
    static const char *const sums[][4] = {
        {"1.10", "+", "2.205", "3.305"}, {"1E+3", "*", "2", "2E+3"},
        {"1", "-", "1.00", "0.00"},      {"-2", "/", "3", "-0.666667"},
        {"-7.5", "%", "2", "-1.5"},      {"0.001", "*", "0.0001", "1E-7"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        Value a, b;
        assert_true(bignum_parse(text_of(sums[i][0]), TYPE_BIGDECIMAL, &arena, &a));
        assert_true(bignum_parse(text_of(sums[i][2]), TYPE_BIGDECIMAL, &arena, &b));
        Value result = bignum_arithmetic(sums[i][1][0], a, b, &arena);
        assert_string_equal(arena_string(&arena, value_text(result)), sums[i][3]);
    }
    assert_false(bignum_parse(text_of("1e999999999"), TYPE_BIGDECIMAL, &arena, &(Value){0}));
    assert_false(bignum_parse(text_of("1.0"), TYPE_BIGINTEGER, &arena, &(Value){0}));
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reals_print_the_shortest_text_that_reads_back),
        cmocka_unit_test(reals_print_as_in_java),
        cmocka_unit_test(decimals_read_as_the_c_library_reads_them),
        cmocka_unit_test(midpoints_round_to_even),
        cmocka_unit_test(only_java_syntax_is_a_real),
        cmocka_unit_test(integers_print_and_read_back),
        cmocka_unit_test(big_decimals_keep_their_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
