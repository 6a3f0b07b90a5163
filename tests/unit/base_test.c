#include "seeded.h"

#include "base/map.h"
#include "base/pool.h"
#include "base/redact.h"
#include "base/turnstile.h"
#include "base/utf8.h"

static void every_byte_of_a_short_run_counts(void **state) {
    static const char zeros[40];
    for (size_t length = 0; length <= sizeof zeros; length++) {
        for (size_t at = 0; at < sizeof zeros; at++) {
            char changed[sizeof zeros] = {0};
            changed[at] = '\x80';
            assert_int_equal(bytes_equal(zeros, changed, length), at >= length);
            assert_int_equal(bytes_are_ascii(changed, length), at >= length);
            assert_int_equal(hash_bytes(zeros, length) == hash_bytes(changed, length),
                             at >= length);
        }
    }
}

static void secrets_are_masked(void **state) {
    static const char *const lines[][2] = {
        {"'s3n://KEY:se/cr+et@bucket/a'", "'s3n://KEY:***@bucket/a'"},
        {"https://h/a?X-Amz-Signature=f00&b=1", "https://h/a?X-Amz-Signature=***&b=1"},
        {"SET fs.s3a.secret.key 'se/cr+et'; a", "SET fs.s3a.secret.key '***'; a"},
        {"fs.s3n.awsSecretAccessKey=secret", "fs.s3n.awsSecretAccessKey=***"},
        {"mongodb://ann:pw@db/a.b", "mongodb://ann:***@db/a.b"},
        {"'mongodb://ann:p@s/s 'x@db:1/a.b'", "'mongodb://ann:***@db:1/a.b'"},
        {"mongodb://ann:a://b@db", "mongodb://ann:***@db"},
        {"mongodb://a:1@x/ to mongodb://b:2@y/", "mongodb://a:***@x/ to mongodb://b:***@y/"},
        {"mongodb://db/?tlsCertificateKeyFilePassword=pw&w=1",
         "mongodb://db/?tlsCertificateKeyFilePassword=***&w=1"},
        {"mongodb://db/?authMechanismProperties=AWS_SESSION_TOKEN:t",
         "mongodb://db/?authMechanismProperties=AWS_SESSION_TOKEN:***"},
        {"mongodb://db:27017/a.b\nann@db", "mongodb://db:27017/a.b\nann@db"},
        {"mongodb://ann@db/a.b", "mongodb://ann@db/a.b"},
        {"password=plain", "password=plain"},
    };
    Buffer out = {0};
    for (size_t i = 0; i < COUNT_OF(lines); i++, out.length = 0) {
        redact(&out, text_of(lines[i][0]), NULL, 0);
        assert_string_equal(buffer_string(&out), lines[i][1]);
    }
    size_t marks[] = {strlen("x://a"), strlen("x://a:long secret@")};
    redact(&out, text_of("x://a:long secret@host"), marks, COUNT_OF(marks));
    assert_int_equal(marks[0], strlen("x://a"));
    assert_int_equal(marks[1], strlen("x://a:***@"));
    buffer_free(&out);
}

enum { TICKET_COUNT = 2000 };

typedef struct Queue {
    Turnstile turnstile;
    atomic_bool cancelled;
    size_t served[TICKET_COUNT], count;
} Queue;

static void take_turn(void *argument, size_t ticket) {
    Queue *queue = argument;
    if (turnstile_wait(&queue->turnstile, ticket, &queue->cancelled))
        queue->served[queue->count++] = ticket;
    turnstile_advance(&queue->turnstile);
}

static void a_turnstile_keeps_threads_in_order(void **state) {
    static Queue queue;
    Pool *pool = pool_new(4);
    pool_for_each(pool, TICKET_COUNT, take_turn, &queue);
    pool_free(pool);
    assert_int_equal(queue.count, TICKET_COUNT);
    for (size_t i = 0; i < TICKET_COUNT; i++)
        assert_int_equal(queue.served[i], i);
    queue.cancelled = true;
    assert_false(turnstile_wait(&queue.turnstile, TICKET_COUNT + 1, &queue.cancelled));
}

static void a_map_keeps_the_order_of_insertion(void **state) {
    static int values[1000];
    Arena arena = {0};
    Map map = {0};
    for (size_t i = 0; i < 2 * COUNT_OF(values); i++)
        map_put_by_address(&map, &values[i % COUNT_OF(values)], &values[i / 2], &arena);
    assert_int_equal(map.count, COUNT_OF(values));
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        assert_ptr_equal(map_get_by_address(&map, &values[i]), &values[(COUNT_OF(values) + i) / 2]);
        assert_ptr_equal(map.entries[i].value, map_get_by_address(&map, &values[i]));
    }
    assert_null(map_get(&map, text_of("")));
    arena_free(&arena);
}

static void repaired_text_is_valid(void **state) {
    Arena arena = {0};
    assert_true(text_is(utf8_repair(text_of("a\xFFé\xE2\x82"), &arena), "a\uFFFDé\uFFFD"));
    for (int round = 0; round < 10000; round++) {
        uint64_t bits = next_bits();
        Text text = {(const char *)&bits, next_below(sizeof bits + 1)};
        Text repaired = utf8_repair(text, &arena);
        assert_true(utf8_is_valid(repaired));
        assert_int_equal(text_equal(text, repaired), utf8_is_valid(text));
    }
    arena_free(&arena);
}

static void a_bad_byte_is_found_anywhere_in_a_long_text(void **state) {
    static const char *const pieces[] = {"a", "some ASCII that fills a vector", "é", "果", "😀"};
    Arena arena = {0};
    Buffer text = {0};
    for (int round = 0; round < 10000; round++, text.length = 0, arena_reset(&arena)) {
        for (size_t count = 1 + next_below(20); count; count--)
            buffer_add(&text, pieces[next_below(COUNT_OF(pieces))]);
        assert_true(utf8_is_valid(buffer_text(&text)));
        text.bytes[next_below(text.length)] = (char)next_bits();
        Text changed = buffer_text(&text);
        assert_int_equal(utf8_is_valid(changed), text_equal(changed, utf8_repair(changed, &arena)));
    }
    buffer_free(&text);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_byte_of_a_short_run_counts),
        cmocka_unit_test(secrets_are_masked),
        cmocka_unit_test(a_turnstile_keeps_threads_in_order),
        cmocka_unit_test(a_map_keeps_the_order_of_insertion),
        cmocka_unit_test(repaired_text_is_valid),
        cmocka_unit_test(a_bad_byte_is_found_anywhere_in_a_long_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
