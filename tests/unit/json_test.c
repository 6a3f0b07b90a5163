#include "data/json.h"
#include "data/json_string.h"

#include "base/utf8.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Whether all of `text` is one value. */
static bool read_whole(const char *text, Arena *arena, Json *json) {
    char *padded = arena_zeroed(arena, strlen(text) + 1 + JSON_PADDING);
    memcpy(padded, text, strlen(text) + 1);
    return json_read(padded, json, 0) == padded + strlen(text);
}

static void accepts_the_grammar_and_no_prefix_of_a_container(void **state) {
    const char *text =
        "{\"a\" : [-0.5e+3, 0, 12E2, true,false,null,{},[ ]],\r\n\t\"\\u00e9\\\"\":\"x\\\\\"}";
    Arena arena = {0};
    Json json;
    assert_true(read_whole(text, &arena, &json));
    assert_int_equal(json_member(json, "a").kind, JSON_ARRAY);
    assert_int_equal(json_member(json, "b").kind, JSON_NULL);
    for (size_t length = 0; length < strlen(text); length++)
        assert_false(read_whole(arena_string(&arena, (Text){text, length}), &arena, &json));
    arena_free(&arena);
}

static void refuses_malformed_values(void **state) {
    static const char *const texts[] = {
        "01",      "1.",       ".5",        "+1",       "-",          "1e",        "nul",   "True",
        "[1,]",    "[,1]",     "[1 2]",     "[1}",      "{\"a\"}",    "{\"a\":}",  "{a:1}", "'a'",
        "\"\\x\"", "\"a\tb\"", "\"\\u12\"", "\"a\nb\"", "{\"a\":1,}", "{\"a\":1]",
    };
    Arena arena = {0};
    Json json;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (read_whole(texts[i], &arena, &json))
            fail_msg("accepted %s", texts[i]);
    Buffer deep = {0};
    buffer_repeat(&deep, '[', 100000);
    buffer_repeat(&deep, ']', 100000);
    assert_false(read_whole(buffer_finish(&deep, &arena), &arena, &json));
    arena_free(&arena);
}

static void unescapes_surrogates(void **state) {
    Arena arena = {0};
    Json json;
    assert_true(read_whole("\"\\ud83d\\ude00 \\ud83d \\u00E9\\/\"", &arena, &json));
    assert_true(text_is(json_text(json, &arena), "😀 ? é/"));
    arena_free(&arena);
}

static void every_byte_is_written_at_every_place_in_every_length(void **state) {
    Arena arena = {0};
    for (size_t length = 1; length < 36; length++) {
        for (size_t case_number = 0; case_number < 256 * length; case_number++) {
            Text text = {arena_copy(&arena, "! #[]~\x7f plain, and a good deal longer..", length),
                         length};
            ((char *)text.bytes)[case_number / 256] = (char)case_number;
            Buffer out = {0};
            assert_int_equal(json_add_string(&out, text), utf8_is_valid(text));
            Json json;
            assert_true(read_whole(buffer_finish(&out, &arena), &arena, &json));
            assert_true(text_equal(json_text(json, &arena), utf8_repair(text, &arena)));
            arena_reset(&arena);
        }
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accepts_the_grammar_and_no_prefix_of_a_container),
        cmocka_unit_test(refuses_malformed_values),
        cmocka_unit_test(unescapes_surrogates),
        cmocka_unit_test(every_byte_is_written_at_every_place_in_every_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
