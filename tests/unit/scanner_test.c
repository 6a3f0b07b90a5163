#include "seeded.h"

#include "base/scanner.h"

typedef enum State { AT_START, IN_TEXT, IN_QUOTES, AFTER_QUOTE } State;

static void add_mark(Buffer *list, size_t mark) {
    buffer_add_bytes(list, &(uint32_t){(uint32_t)mark}, sizeof(uint32_t));
}

/* A byte at a time. Gives how many bytes are whole records. */
static size_t split_plainly(Text text, Dialect dialect, Marks *marks) {
    State state = AT_START;
    size_t whole = 0;
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.bytes[i];
        bool is_break = byte == '\n' || byte == '\r';
        if (state == IN_QUOTES && !(is_break && dialect.quoting == QUOTING_IN_LINE)) {
            state = byte == '"' ? AFTER_QUOTE : IN_QUOTES;
        } else if (is_break || byte == dialect.delimiter) {
            if (is_break)
                add_mark(&marks->record_ends, marks_count(&marks->field_ends));
            add_mark(&marks->field_ends, i);
            i += text_starts_with(text_from(text, i), "\r\n");
            whole = is_break && (text.bytes[i] == '\n' || i + 1 < text.length) ? i + 1 : whole;
            state = AT_START;
        } else if (byte == '"' && state != IN_TEXT && dialect.quoting != QUOTING_NONE) {
            state = IN_QUOTES;
        } else if (byte != ' ' || state != AT_START) {
            state = IN_TEXT;
        }
    }
    return whole;
}

static void every_processor_agrees_with_a_plain_loop(void **state) {
    static const char alphabet[] = ",\"\na \r\0\xFF\"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";
    Arena arena = {0};
    Marks found = {0};
    for (int round = 0; round < 20000; round++, arena_reset(&arena)) {
        size_t length = next_below(round % 1000 ? 300 : 100000),
               variety = 1 + next_below(sizeof alphabet);
        char *bytes = arena_alloc(&arena, length);
        size_t separator_count = 0;
        Dialect dialect = {",, \0\n"[next_below(5)], (Quoting)next_below(3)};
        for (size_t i = 0; i < length; i++) {
            bytes[i] = alphabet[next_below(variety)];
            separator_count +=
                bytes[i] == '\n' || bytes[i] == '\r' || bytes[i] == dialect.delimiter;
        }
        Text text = {bytes, length};
        Marks expected = {0};
        assert_int_equal(scanner_whole_records(text, dialect),
                         split_plainly(text, dialect, &expected));
        assert_int_equal(scanner_count(text, dialect.delimiter), separator_count);
        for (Vectors vectors = VECTORS_PORTABLE; vectors <= VECTORS_AVX512; vectors++) {
            scanner_split_with(vectors, text, dialect, &found);
            assert_true(
                text_equal(buffer_text(&found.field_ends), buffer_text(&expected.field_ends)));
            assert_true(
                text_equal(buffer_text(&found.record_ends), buffer_text(&expected.record_ends)));
        }
        marks_free(&expected);
    }
    marks_free(&found);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_processor_agrees_with_a_plain_loop)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
