#include "data/format.h"
#include "data/schema_parser.h"
#include "io/format/bson/bson_decoder.h"
#include "io/format/bson/bson_text.h"
#include "io/format/json/json_extended.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

static Arena arena;

static void add_document(Buffer *out, const char *json) {
    Text document;
    assert_true(bson_parse_legacy_json(json, "it", &arena, &document, &(Error){0}));
    buffer_add_text(out, document);
}

/* The rows as "a,b;a,b;", or "damaged". The block is an exact copy, so a sanitizer sees overruns.
 */
static const char *decode(Text bytes, const char *schema, const Usage *usage, BsonLayout layout) {
    Context context = {.env = &(Environment){.zone = ZONE_UTC}};
    BsonMapping mapping = {.id_alias = "id"};
    if (schema)
        assert_true(schema_parse_text(schema, &arena, &mapping.schema, &context.err));
    char *copy = memcpy(memory_alloc(bytes.length), bytes.bytes, bytes.length);
    Block block = {.bytes = {copy, bytes.length}, .name = "block"};
    Decoder *decoder = bson_decoder_new(&mapping, usage, layout, &context);
    decoder->start(decoder, &block);
    Buffer rows = {0};
    for (const Batch *batch; decoder->next(decoder, &batch) == READ_OK;)
        for (size_t i = 0; i < batch->count * batch->width; i++) {
            value_format(&rows, batch->columns[i % batch->width][i / batch->width]);
            buffer_add_char(&rows, (i + 1) % batch->width ? ',' : ';');
        }
    decoder->free(decoder);
    warnings_free(&context.warnings);
    free(copy);
    const char *text = buffer_finish(&rows, &arena);
    return context_failed(&context) ? "damaged" : text;
}

static const char *decode_json(const char *const *documents, const char *schema,
                               const Usage *usage) {
    Buffer bytes = {0};
    for (; *documents; documents++)
        add_document(&bytes, *documents);
    const char *rows = decode(buffer_text(&bytes), schema, usage, BSON_BACK_TO_BACK);
    buffer_free(&bytes);
    return rows;
}

static void fields_are_found_when_the_layout_changes(void **state) {
    const char *documents[] = {
        "{a:1, b:'x'}",       "{a:2, b:'y'}", "{b:'z', a:3}", "{a:'4', bb:5}",
        "{ab:0, a:5, b:6.5}", "{}",           "{a:7, b:'w'}", NULL};
    assert_string_equal(decode_json(documents, "a:int, b", &usage_whole),
                        "1,x;2,y;3,z;4,;5,6.5;,;7,w;");
}

static void long_keys_that_start_alike_differ(void **state) {
    const char *documents[] = {"{a_rather_long_key_1:1}", "{a_rather_long_key_2:2}",
                               "{a_rather_long_key_1:3}", NULL};
    assert_string_equal(decode_json(documents, "a_rather_long_key_1", &usage_whole), "1;;3;");
}

static void the_first_of_repeated_keys_counts(void **state) {
    const char json[128] = "{\"a\":1, \"a\":2, \"m\":{\"k\":3, \"k\":4, \"j\":5}}", *problem;
    Buffer bytes = {0};
    assert_non_null(json_to_bson(text_of(json), NULL, &bytes, &problem));
    add_document(&bytes, "{z:0, a:6, m:{}}");
    Text block = buffer_text(&bytes);
    assert_string_equal(decode(block, "a, m:map[int]", &usage_whole, BSON_BACK_TO_BACK),
                        "1,[k#3,j#5];6,[];");
    assert_string_equal(decode(block, "m:(j:int, k:int)", &usage_whole, BSON_BACK_TO_BACK),
                        "(5,3);(,);");
    buffer_free(&bytes);
}

static void two_fields_may_read_one_key(void **state) {
    const char *documents[] = {"{_id:'7'}", "{x:1}", NULL};
    assert_string_equal(decode_json(documents, "id:int, u__id", &usage_whole), "7,7;,;");
}

static void only_used_map_keys_are_decoded(void **state) {
    Usage usage = {0};
    usage_add_key(usage_add_position(&usage, 0, &arena), text_of("b"), &arena)->is_whole = true;
    const char *documents[] = {"{a:1, b:{c:2}}", "{a:3}", NULL};
    assert_string_equal(decode_json(documents, NULL, &usage), "[b#[c#2]];[b#];");
}

static void wide_documents_reuse_the_slots(void **state) {
    Buffer json = {0};
    buffer_add(&json, "{");
    for (int i = 0; i < 600; i++)
        buffer_printf(&json, "k%d:%d,", i, i);
    buffer_add(&json, "last:1}");
    const char *wide = buffer_finish(&json, &arena), *documents[] = {wide, wide, NULL};
    assert_string_equal(decode_json(documents, "k3, k259, k599", &usage_whole),
                        "3,259,599;3,259,599;");
}

static const char sample[] = "{_id:{$oid:'5f5e10000102030405060708'}, s:'text', n:{a:[1,{b:2.5}]},"
                             " r:{$regex:'x',$options:'i'}, t:{$date:5}, z:null}";

static void a_cut_document_is_damage(void **state) {
    Buffer bytes = {0};
    add_document(&bytes, sample);
    for (size_t length = 1; length < bytes.length; length++)
        assert_string_equal(
            decode((Text){bytes.bytes, length}, "s", &usage_whole, BSON_BACK_TO_BACK), "damaged");
    buffer_free(&bytes);
}

/* With a sound document in front, which the decoder learns the layout from. */
static void any_changed_byte_is_judged_as_the_plain_walker_judges_it(void **state) {
    static const uint8_t changes[] = {0, 1, 2, 3, 5, 0x0B, 0x7F, 0xFF};
    Buffer bytes = {0};
    add_document(&bytes, sample);
    size_t size = bytes.length;
    add_document(&bytes, sample);
    for (size_t at = size + 4; at < bytes.length - 1; at++)
        for (size_t i = 0; i < COUNT_OF(changes); i++) {
            bytes.bytes[at] = (char)changes[i];
            Text block = buffer_text(&bytes);
            const char *rows = decode(block, "id, s:int, n:chararray, r, t:datetime, absent",
                                      &usage_whole, BSON_BACK_TO_BACK);
            bool names_n = bson_find(text_from(block, size), text_of("n"), &(BsonElement){0});
            if (names_n)
                assert_int_equal(strcmp(rows, "damaged") != 0,
                                 bson_is_sound(text_from(block, size)));
            rows = decode(block, "id, s, n:(a:{(b:double, absent)}, absent), absent", &usage_whole,
                          BSON_BACK_TO_BACK);
            if (bson_is_sound(text_from(block, size)))
                assert_string_not_equal(rows, "damaged");
            assert_string_equal(decode(block, "s", &usage_whole, BSON_IN_ARRAY), "damaged");
            bytes.bytes[at] = bytes.bytes[at - size];
        }
    buffer_free(&bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_found_when_the_layout_changes),
        cmocka_unit_test(long_keys_that_start_alike_differ),
        cmocka_unit_test(the_first_of_repeated_keys_counts),
        cmocka_unit_test(two_fields_may_read_one_key),
        cmocka_unit_test(only_used_map_keys_are_decoded),
        cmocka_unit_test(wide_documents_reuse_the_slots),
        cmocka_unit_test(a_cut_document_is_damage),
        cmocka_unit_test(any_changed_byte_is_judged_as_the_plain_walker_judges_it),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failures;
}
