#include "seeded.h"

#include "data/bson.h"
#include "data/compare.h"
#include "data/format.h"

#include <stdlib.h>

static const char every_type[] =
    "{\"double\": 1.5, \"text\": \"é\", \"map\": {\"a\": [1, {\"b\": null}]}, \"flag\": true,"
    " \"binary\": {\"$binary\": {\"base64\": \"AAECAwQFBgcICQoLDA0ODw==\", \"subType\": \"04\"}},"
    " \"id\": {\"$oid\": \"0123456789abcdef01234567\"}, \"long\": {\"$numberLong\": \"-7\"},"
    " \"date\": {\"$date\": {\"$numberLong\": \"86400000\"}}, \"big\": {\"$numberDecimal\": "
    "\"1.10\"},"
    " \"regex\": {\"$regularExpression\": {\"pattern\": \"a+\", \"options\": \"i\"}},"
    " \"code\": {\"$code\": \"f()\"}, \"stamp\": {\"$timestamp\": {\"t\": 0, \"i\": 9}},"
    " \"least\": {\"$minKey\": 1}, \"\": {\"$undefined\": true}}";

static int make_document(void **state) {
    *state = bson_new_from_json((const uint8_t *)every_type, -1, NULL);
    return *state == NULL;
}

static int free_document(void **state) {
    bson_destroy(*state);
    return 0;
}

static Text bytes_of(const bson_t *document) {
    return (Text){(const char *)bson_get_data(document), document->len};
}

/* Reads every element of a sound document, from a copy of just its size, so that a sanitizer sees
 * any step outside it. */
static bool read_if_sound(Text bytes, Buffer *printed) {
    char *copy = memcpy(memory_alloc(bytes.length), bytes.bytes, bytes.length);
    Text document = {copy, bson_document_size((Text){copy, bytes.length})};
    bool is_sound = document.length && bson_is_sound(document);
    printed->length = 0;
    if (is_sound)
        value_format(printed, bson_encoded(TYPE_MAP, document));
    free(copy);
    return is_sound;
}

static void every_type_has_a_value(void **state) {
    Buffer printed = {0};
    assert_true(read_if_sound(bytes_of(*state), &printed));
    assert_string_equal(
        buffer_string(&printed),
        "[double#1.5,text#é,map#[a#(1,[b#])],flag#true,"
        "binary#00010203-0405-0607-0809-0a0b0c0d0e0f,id#0123456789abcdef01234567,"
        "long#-7,date#86400000,big#1.10,regex#/a+/i,code#f(),stamp#9,least#MinKey,#]");
    buffer_free(&printed);
}

static void an_encoded_value_equals_its_decoded_form(void **state) {
    Arena arena = {0};
    Value encoded = bson_encoded(TYPE_MAP, bytes_of(*state));
    Items entries = value_items(encoded, &arena);
    Value decoded = value_of_items(TYPE_MAP, entries.at, entries.count);
    assert_true(value_equal(encoded, decoded));
    assert_int_equal(value_hash(encoded, 0), value_hash(decoded, 0));
    for (size_t i = 0; i < entries.count; i += 2)
        assert_true(
            value_equal(map_lookup(encoded, value_text(entries.at[i]), &arena), entries.at[i + 1]));
    arena_free(&arena);
}

/* Given a new length and a closing NUL, it is sound only if it was cut between two elements. */
static void a_cut_document_is_refused(void **state) {
    Text whole = bytes_of(*state);
    Buffer cut = {0}, printed = {0};
    size_t sound_count = 0;
    for (size_t length = 4; length < whole.length; length++, cut.length = 0) {
        buffer_add_bytes(&cut, whole.bytes, length);
        assert_false(read_if_sound(buffer_text(&cut), &printed));
        buffer_add_char(&cut, '\0');
        store_u32(cut.bytes, (uint32_t)cut.length);
        sound_count += read_if_sound(buffer_text(&cut), &printed);
    }
    assert_int_equal(sound_count, bson_count_keys(*state) + 1);
    buffer_free(&cut);
    buffer_free(&printed);
}

static void damage_is_refused_or_read_in_bounds(void **state) {
    static const uint8_t bytes[] = {0, 1, 2, 3, 4, 5, 11, 12, 15, 19, 0x7F, 0x80, 0xFF};
    Buffer damaged = {0}, printed = {0};
    size_t counts[2] = {0};
    for (int i = 0; i < 50000; i++, damaged.length = 0) {
        buffer_add_text(&damaged, bytes_of(*state));
        for (size_t hits = 1 + next_below(3); hits; hits--)
            damaged.bytes[next_below(damaged.length)] = (char)bytes[next_below(COUNT_OF(bytes))];
        counts[read_if_sound(buffer_text(&damaged), &printed)]++;
    }
    assert_true(counts[false] > 1000 && counts[true] > 1000);
    buffer_free(&damaged);
    buffer_free(&printed);
}

static void nesting_is_bounded(void **state) {
    Buffer printed = {0};
    bson_t *document = bson_new();
    for (int depth = 1; depth <= NESTING_MAX + 1; depth++) {
        assert_int_equal(read_if_sound(bytes_of(document), &printed), depth <= NESTING_MAX);
        bson_t *outer = bson_new();
        BSON_APPEND_DOCUMENT(outer, "a", document);
        bson_destroy(document);
        document = outer;
    }
    bson_destroy(document);
    buffer_free(&printed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_has_a_value),
        cmocka_unit_test(an_encoded_value_equals_its_decoded_form),
        cmocka_unit_test(a_cut_document_is_refused),
        cmocka_unit_test(damage_is_refused_or_read_in_bounds),
        cmocka_unit_test(nesting_is_bounded),
    };
    return cmocka_run_group_tests(tests, make_document, free_document);
}
