#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "stdlib/aliases.h"
#include "stdlib/java_hashes.h"
#include "stdlib/library.h"
#include "stdlib/unicode.h"

#include <unicase.h>
#include <unistr.h>

static void for_each_row(void (*check)(const Function *function, Arena *arena)) {
    Arena arena = {0};
    for (const Family *const *family = library_families; *family; family++)
        for (size_t i = 0; i < (*family)->count; i++)
            check(&(*family)->functions[i], &arena);
    arena_free(&arena);
}

static void check_documented(const Function *function, Arena *arena) {
    if (!function->doc || !text_ends_with(text_of(function->doc), "."))
        fail_msg("%s needs a sentence as its doc", function->name);
    if (!function->example || !function->result || !strstr(function->example, function->name))
        fail_msg("%s needs an example that calls it, and a result", function->name);
}

/* Binding reads all of a row's signatures, and stops at one that is malformed. */
static void check_signatures(const Function *function, Arena *arena) {
    assert_non_null(function->overloads->signature);
    for (const Overload *overload = function->overloads; overload->signature; overload++)
        assert_true(!overload->body != !overload->aggregate);
    Error err = {0};
    const Expr *bound = function_bind(&(Binding){function, .arena = arena, .err = &err});
    assert_true(bound || strstr(err.message, function->name));
}

static void check_class(const Function *function, Arena *arena) {
    const char *package = function->package ? function->package : BUILTIN_PACKAGE;
    assert_ptr_equal(library_find(arena_printf(arena, "%s.%s", package, function->name)), function);
}

static void every_row_is_documented(void **state) {
    for_each_row(check_documented);
}

static void every_signature_parses(void **state) {
    for_each_row(check_signatures);
}

static void every_class_has_one_row(void **state) {
    for_each_row(check_class);
}

static void every_alias_has_a_target(void **state) {
    for (const Alias *alias = library_aliases; alias->name; alias++) {
        const Function *target = library_find(alias->target);
        assert_non_null(target);
        char class[256];
        snprintf(class, sizeof class, "%s.%s", alias->package, alias->name);
        assert_ptr_equal(library_find(class), target);
        assert_non_null(library_find(alias->name));
    }
}

/* Well-known values of lookup3 and MurmurHash3. */
static void hashes_match_their_references(void **state) {
    assert_int_equal(hash_jenkins(text_of(""), 0), 0xdeadbeef);
    assert_int_equal(hash_jenkins(text_of("Four score and seven years ago"), 0), 0x17770551);
    assert_int_equal(hash_jenkins(text_of("Four score and seven years ago"), 1), 0xcd628161);
    Text fox = text_of("The quick brown fox jumps over the lazy dog");
    assert_int_equal(hash_murmur3_32(fox, 0), 0x2e4ff723);
    uint64_t hash[2];
    hash_murmur3_128(fox, 0, hash);
    assert_true(hash[0] == 0xe34bbc7bbc071b6c && hash[1] == 0x7a433ca9c49a9347);
}

static void every_character_changes_case_as_the_library_says(void **state) {
    Arena arena = {0};
    for (uint32_t c = 1; c < 0x20000; c = c == 0xD7FF ? 0xE000 : c + 1) {
        uint8_t in[16] = "Word", want[64];
        Text text = {(char *)in, 4 + (size_t)u8_uctomb(in + 4, c, 4)};
        for (int is_upper = 0; is_upper < 2; is_upper++) {
            size_t length = sizeof want;
            (is_upper ? u8_toupper : u8_tolower)(in, text.length, NULL, NULL, want, &length);
            Text got = unicode_to_case(text, is_upper ? CASE_UPPER : CASE_LOWER, &arena);
            assert_true(text_equal(got, (Text){(char *)want, length}));
        }
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_is_documented),
        cmocka_unit_test(hashes_match_their_references),
        cmocka_unit_test(every_signature_parses),
        cmocka_unit_test(every_class_has_one_row),
        cmocka_unit_test(every_alias_has_a_target),
        cmocka_unit_test(every_character_changes_case_as_the_library_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
