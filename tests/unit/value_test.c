/* Comparing, hashing, sorting and packing, on values made at random from few parts, so that many
 * are equal or nearly so. */
#include "seeded.h"

#include "data/bignum.h"
#include "data/compare.h"
#include "data/packed.h"
#include "data/sort.h"

#include <stdlib.h>

static Arena arena;

static Text random_text(bool is_ascii) {
    static const char *const pieces[] = {"",  "\1",     "a", "b", "a long shared start",
                                         "é", "\uFFFD", "😀"};
    Buffer text = {0};
    for (size_t count = next_below(4); count; count--) {
        const char *piece = pieces[next_below(is_ascii ? 5 : COUNT_OF(pieces))];
        buffer_add_bytes(&text, piece, size_max(strlen(piece), 1)); /* The first is a NUL. */
    }
    buffer_repeat(&text, 'z', next_below(20) ? 0 : 250 + next_below(10));
    size_t length = text.length;
    return (Text){buffer_finish(&text, &arena), length};
}

static Value random_value(int depth);

static Value random_nested(Type type, int depth) {
    size_t count = next_below(3);
    Value *items = values_alloc(&arena, 2 * count);
    for (size_t i = 0; i < 2 * count; i++)
        items[i] = type == TYPE_BAG                 ? random_nested(TYPE_TUPLE, depth + 1)
                   : type == TYPE_MAP && i % 2 == 0 ? value_chararray(random_text(false))
                                                    : random_value(depth + 1);
    return type == TYPE_MAP ? value_map(items, count) : value_of_items(type, items, count);
}

static Value random_value(int depth) {
    static const double reals[] = {-INFINITY, -1.5, -0.0, 0, 1e-40, 1.5, INFINITY, NAN};
    static const char *const bigs[] = {"-10", "-9", "0", "1", "10", "1.0", "1E+1", "0.00", "-0.05"};
    Type type = (Type)next_below(depth < 2 ? TYPE_COUNT : TYPE_MAP);
    int64_t integer = (int64_t)next_bits() >> (next_below(2) ? 62 : next_below(64));
    switch (type) {
    case TYPE_NULL:
        return value_null();
    case TYPE_BOOLEAN:
        return value_boolean(integer & 1);
    case TYPE_INT:
        return value_int((int32_t)integer);
    case TYPE_LONG:
        return value_long(integer);
    case TYPE_FLOAT:
        return value_float((float)reals[next_below(COUNT_OF(reals))]);
    case TYPE_DOUBLE:
        return value_double(reals[next_below(COUNT_OF(reals))]);
    case TYPE_BIGINTEGER:
    case TYPE_BIGDECIMAL:
        return value_of_text(
            type, text_of(bigs[next_below(type == TYPE_BIGINTEGER ? 5 : COUNT_OF(bigs))]));
    case TYPE_DATETIME:
        return value_datetime(integer, (Zone)next_below(3) * -3600000);
    case TYPE_BYTEARRAY:
    case TYPE_CHARARRAY:
        return value_of_text(type, random_text(type == TYPE_BYTEARRAY));
    default:
        return random_nested(type, depth);
    }
}

static Text key_of(Value value, KeyOrder order) {
    Buffer key = {0};
    key_add(&key, value, order);
    size_t length = key.length;
    return (Text){buffer_finish(&key, &arena), length};
}

static int sign(int order) {
    return (order > 0) - (order < 0);
}

static void keys_agree_with_comparing_and_hashing(void **state) {
    for (int i = 0; i < 100000; i++, arena_reset(&arena)) {
        Value a = random_value(0), b = random_value(0);
        int order = sign(value_compare(a, b));
        Text x = key_of(a, KEY_ASCENDING), y = key_of(b, KEY_ASCENDING);
        assert_int_equal(sign(key_compare(x, y)), order);
        assert_int_equal(sign(key_compare(key_of(b, KEY_DESCENDING), key_of(a, KEY_DESCENDING))),
                         order);
        assert_int_equal(value_equal(a, b), order == 0);
        if (order == 0)
            assert_int_equal(value_hash(a, 0), value_hash(b, 0));
        else /* Neither is a prefix of the other. */
            assert_memory_not_equal(x.bytes, y.bytes, size_min(x.length, y.length));
    }
}

static Value text(const char *string) {
    return value_chararray(text_of(string));
}

static Value decimal(const char *string) {
    return value_of_text(TYPE_BIGDECIMAL, text_of(string));
}

static void values_sort_as_in_pig(void **state) {
    Value ones[] = {value_int(1), value_int(1)}, nine = value_int(9);
    Value ascending[] = {
        value_null(),
        value_long(INT64_MIN),
        value_long(-257),
        value_long(-1),
        value_long(0),
        value_long(256),
        value_long(INT64_MAX),
        value_double(-INFINITY),
        value_double(-0.0),
        value_double(0),
        value_double(INFINITY),
        value_double(NAN),
        decimal("-1E+2"),
        decimal("-99.5"),
        decimal("-99"),
        decimal("0"),
        decimal("0.09"),
        decimal("0.1"),
        decimal("0.11"),
        text(""),
        text("Z"),
        text("a"),
        text("a\1"),
        text("😀"),
        text("\uFFFD"),
        value_tuple(&nine, 1),
        value_tuple(ones, 2),
    };
    for (size_t i = 1; i < COUNT_OF(ascending); i++) {
        assert_true(value_compare(ascending[i - 1], ascending[i]) < 0);
        assert_true(
            key_compare(key_of(ascending[i], KEY_GROUPED), key_of(value_null(), KEY_GROUPED)) < 0);
    }
    assert_true(value_equal(decimal("1.0"), decimal("1.00")));
}

static void maps_and_bags_are_equal_in_any_order(void **state) {
    Value forward[] = {text("a"), value_int(1), text("b"), value_int(2)};
    Value backward[] = {text("b"), value_int(2), text("a"), value_int(1)};
    assert_true(value_equal(value_map(forward, 2), value_map(backward, 2)));
    Value tuples[] = {value_tuple(forward, 2), value_tuple(backward, 2), value_tuple(forward, 2)};
    assert_true(value_equal(value_bag(tuples, 2), value_bag(tuples + 1, 2)));
    assert_false(value_equal(value_tuple(tuples, 2), value_tuple(tuples + 1, 2)));
}

static void assert_identical(Value a, Value b) {
    assert_true(a.type == b.type && a.length == b.length && value_equal(a, b));
    assert_true(a.bson_type == b.bson_type && a.bson_subtype == b.bson_subtype);
    for (size_t i = 0; type_is_nested(a.type) && i < a.length; i++)
        assert_identical(a.items_[i], b.items_[i]);
}

static void packed_rows_lose_nothing(void **state) {
    Buffer packed = {0};
    for (int i = 0; i < 10000; i++, packed.length = 0, arena_reset(&arena)) {
        Value row[] = {random_value(0), random_value(0), random_value(0)};
        row[1].bson_type = (uint8_t)(1 + next_below(255));
        row[1].bson_subtype = (uint8_t)next_below(256);
        for (size_t j = 0; j < COUNT_OF(row); j++)
            packed_add(&packed, row[j]);
        buffer_reserve(&packed, PACKED_PADDING);
        const char *start = arena_copy(&arena, packed.bytes, packed.length + PACKED_PADDING),
                   *at = start;
        for (size_t j = 0; j < COUNT_OF(row); j++)
            assert_identical(value_copy(packed_read(&at, &arena), &arena), row[j]);
        assert_ptr_equal(at, start + packed.length);
    }
    buffer_free(&packed);
}

static int compare_by_key_then_place(const void *a, const void *b) {
    const Record *x = ((const SortEntry *)a)->record, *y = ((const SortEntry *)b)->record;
    int order = key_compare(record_key(x), record_key(y));
    return order ? order : (int)load_u32(record_payload(x)) - (int)load_u32(record_payload(y));
}

static void check_sort(uint32_t count, bool is_text_only) {
    SortEntry *entries = ARENA_ARRAY(&arena, SortEntry, 2 * count);
    Buffer record = {0};
    for (uint32_t i = 0; i < count; i++, record.length = 0) {
        key_add(&record, is_text_only ? value_chararray(random_text(false)) : random_value(1),
                KEY_ASCENDING);
        buffer_add_bytes(&record, &i, sizeof i);
        entries[i] = sort_entry(buffer_text(&record), record.length - sizeof i, &arena);
    }
    SortEntry *expected = arena_copy(&arena, entries, count * sizeof *entries);
    qsort(expected, count, sizeof *expected, compare_by_key_then_place);
    sort_entries(entries, entries + count, count);
    for (size_t i = 0; i < count; i++) {
        assert_ptr_equal(entries[i].record, expected[i].record);
        bool repeats =
            i && text_equal(record_key(entries[i - 1].record), record_key(entries[i].record));
        assert_int_equal(entries[i].starts_run, !repeats);
    }
    buffer_free(&record);
}

static void sorting_is_stable_and_marks_runs(void **state) {
    static const uint32_t counts[] = {0, 1, 2, 47, 48, 49, 300, 30000};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        check_sort(counts[i], false);
        check_sort(counts[i], true);
    }
}

static int free_arena(void **state) {
    arena_free(&arena);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_agree_with_comparing_and_hashing),
        cmocka_unit_test(values_sort_as_in_pig),
        cmocka_unit_test(maps_and_bags_are_equal_in_any_order),
        cmocka_unit_test(packed_rows_lose_nothing),
        cmocka_unit_test(sorting_is_stable_and_marks_runs),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
