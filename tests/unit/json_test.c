#include "data/json.h"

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
        "{\"a\" : [-0.5e+3, 0, 12E2, true,false,null,{},[ ]],\t\"\\u00e9\\\"\":\"x\\\\\"}";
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
        "01",      "1.",       ".5",        "+1",      "-",          "1e",        "nul",   "True",
        "[1,]",    "[,1]",     "[1 2]",     "[1}",     "{\"a\"}",    "{\"a\":}",  "{a:1}", "'a'",
        "\"\\x\"", "\"a\tb\"", "\"\\u12\"", "[1,\n2]", "{\"a\":1,}", "{\"a\":1]",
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

static void every_byte_survives_at_every_place_in_a_word(void **state) {
    Arena arena = {0};
    for (int byte = 0; byte < 256; byte++) {
        for (size_t place = 0; place < 17; place++) {
            char bytes[] = "! #[]~\x7f\xc3\xa9 plain..";
            bytes[place] = (char)byte;
            Buffer out = {0};
            json_add_string(&out, (Text){bytes, sizeof bytes - 1});
            Json json;
            assert_true(read_whole(buffer_finish(&out, &arena), &arena, &json));
            assert_true(text_equal(json_text(json, &arena), (Text){bytes, sizeof bytes - 1}));
        }
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accepts_the_grammar_and_no_prefix_of_a_container),
        cmocka_unit_test(refuses_malformed_values),
        cmocka_unit_test(unescapes_surrogates),
        cmocka_unit_test(every_byte_survives_at_every_place_in_a_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
