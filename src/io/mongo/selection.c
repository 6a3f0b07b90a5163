#include "io/mongo/selection.h"

#include <stdlib.h>

static int compare_values(Cut a, Cut b) {
    if (a.number != b.number)
        return a.number < b.number ? -1 : 1;
    size_t shared = size_min(a.text.length, b.text.length);
    int order = shared ? memcmp(a.text.bytes, b.text.bytes, shared) : 0;
    return order ? order : (a.text.length > b.text.length) - (a.text.length < b.text.length);
}

int cut_compare(Cut a, Cut b) {
    int order = compare_values(a, b);
    return order ? order : a.is_after - b.is_after;
}

bool range_is_point(Range range) {
    return compare_values(range.from, range.to) == 0;
}

void ranges_add(Ranges *ranges, Cut from, Cut to, Arena *arena) {
    if (cut_compare(from, to) < 0)
        ARENA_APPEND(arena, ranges->at, ranges->count, (Range){from, to});
}

bool ranges_overlap(Ranges ranges, Cut from, Cut to) {
    for (size_t i = 0; i < ranges.count; i++)
        if (cut_compare(ranges.at[i].from, to) < 0 && cut_compare(from, ranges.at[i].to) < 0)
            return true;
    return false;
}

static int compare_starts(const void *a, const void *b) {
    return cut_compare(((const Range *)a)->from, ((const Range *)b)->from);
}

/* Sorts the ranges, and joins those that touch. */
static void tidy(Ranges *ranges) {
    if (ranges->count == 0)
        return;
    qsort(ranges->at, ranges->count, sizeof(Range), compare_starts);
    Range *last = ranges->at;
    for (const Range *next = last + 1; next < ranges->at + ranges->count; next++) {
        if (cut_compare(next->from, last->to) > 0)
            *++last = *next;
        else if (cut_compare(next->to, last->to) > 0)
            last->to = next->to;
    }
    ranges->count = (size_t)(last + 1 - ranges->at);
}

Ranges ranges_complement(Ranges ranges, Arena *arena) {
    tidy(&ranges);
    Ranges gaps = {0};
    for (size_t i = 0; i <= ranges.count; i++)
        ranges_add(&gaps, i ? ranges.at[i - 1].to : CUT_FIRST,
                   i < ranges.count ? ranges.at[i].from : CUT_LAST, arena);
    return gaps;
}

void selection_add_kinds(Selection *selection, Kinds kinds, Arena *arena) {
    for (Bracket bracket = 0; bracket < BRACKET_COUNT; bracket++)
        if (kinds >> bracket & 1)
            ranges_add(&selection->ranges[bracket], CUT_FIRST, CUT_LAST, arena);
    selection->others |= kinds >> BRACKET_COUNT << BRACKET_COUNT;
}

void selection_remove_kinds(Selection *selection, Kinds kinds) {
    for (Bracket bracket = 0; bracket < BRACKET_COUNT; bracket++)
        if (kinds >> bracket & 1)
            selection->ranges[bracket] = (Ranges){0};
    selection->others &= ~kinds;
}

void selection_add(Selection *selection, const Selection *more, Arena *arena) {
    for (Bracket bracket = 0; bracket < BRACKET_COUNT; bracket++)
        for (size_t i = 0; i < more->ranges[bracket].count; i++)
            ranges_add(&selection->ranges[bracket], more->ranges[bracket].at[i].from,
                       more->ranges[bracket].at[i].to, arena);
    selection->others |= more->others;
}

static Ranges intersection(Ranges *a, Ranges *b, Arena *arena) {
    tidy(a);
    tidy(b);
    Ranges both = {0};
    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        Range x = a->at[i], y = b->at[j];
        bool x_ends_first = cut_compare(x.to, y.to) < 0;
        ranges_add(&both, cut_compare(x.from, y.from) > 0 ? x.from : y.from,
                   x_ends_first ? x.to : y.to, arena);
        i += x_ends_first;
        j += !x_ends_first;
    }
    return both;
}

void selection_intersect(Selection *selection, Selection *other, Arena *arena) {
    for (Bracket bracket = 0; bracket < BRACKET_COUNT; bracket++)
        selection->ranges[bracket] =
            intersection(&selection->ranges[bracket], &other->ranges[bracket], arena);
    selection->others &= other->others;
}

static size_t count_stretches(Ranges ranges) {
    size_t count = 0;
    for (size_t i = 0; i < ranges.count; i++)
        count += !range_is_point(ranges.at[i]);
    return count;
}

bool selection_exceeds(const Selection *selection, size_t most) {
    for (Bracket bracket = 0; bracket < BRACKET_COUNT; bracket++)
        if (count_stretches(selection->ranges[bracket]) > most)
            return true;
    return false;
}

/* The first and last ranges stay apart, as they are often the far ends that a cast wraps round. */
void selection_simplify(Selection *selection, size_t most) {
    for (Ranges *ranges = selection->ranges; ranges < selection->ranges + BRACKET_COUNT; ranges++) {
        tidy(ranges);
        if (count_stretches(*ranges) <= size_max(most, 3))
            continue;
        ranges->at[1].to = ranges->at[ranges->count - 2].to;
        ranges->at[2] = ranges->at[ranges->count - 1];
        ranges->count = 3;
    }
}

/* Strings that are the same are equal under every collation, so points can stay. */
void selection_ignore_string_order(Selection *selection, Arena *arena) {
    if (count_stretches(selection->ranges[STRINGS]))
        selection_add_kinds(selection, ANY_STRING, arena);
}

/* Counting the list's elements at each step would take quadratic time, so it uses one key for all,
 * and query_junction numbers them. */
void query_list_add(bson_t *list, bson_t *document) {
    BSON_APPEND_DOCUMENT(list, "", document);
    bson_destroy(document);
}

bson_t *query_junction(const char *operator, bson_t * list) {
    bson_t *query;
    BsonElement only;
    if (bson_count_keys(list) == 1 && bson_find(command_bytes(list), text_of(""), &only))
        query = bson_new_from_data((const uint8_t *)only.value.bytes, only.value.length);
    else
        command_add_list(query = bson_new(), operator, list);
    bson_destroy(list);
    return query;
}

static bool fits_long(long double number) {
    return number >= INT64_MIN && number <= INT64_MAX && number == truncl(number);
}

/* A number that must be rounded goes toward `outward`. */
static void append_number(bson_t *document, const char *key, long double number, double outward) {
    double real = (double)number;
    if (fits_long(number) && number == (int32_t)(int64_t)number)
        BSON_APPEND_INT32(document, key, (int32_t)number);
    else if (fits_long(number))
        BSON_APPEND_INT64(document, key, (int64_t)number);
    else if (real != number && (real < number) == (outward > 0))
        BSON_APPEND_DOUBLE(document, key, nextafter(real, outward));
    else
        BSON_APPEND_DOUBLE(document, key, real);
}

static void append_value(bson_t *document, const char *key, Bracket bracket, Cut cut,
                         double outward) {
    bson_oid_t id;
    switch (bracket) {
    case NUMBERS:
        append_number(document, key, cut.number, outward);
        break;
    case DATES:
        BSON_APPEND_DATE_TIME(document, key, (int64_t)cut.number);
        break;
    case STRINGS:
        bson_append_utf8(document, key, -1, cut.text.length ? cut.text.bytes : "",
                         (int)cut.text.length);
        break;
    case OBJECT_IDS:
        bson_oid_init_from_string(&id, cut.text.bytes);
        BSON_APPEND_OID(document, key, &id);
        break;
    default:
        BSON_APPEND_BOOL(document, key, cut.number != 0);
    }
}

/* Adds {`path`: `test`} to the alternatives, and frees the test. */
static void add_test(bson_t *alternatives, const char *path, bson_t *test) {
    query_list_add(alternatives, BCON_NEW(path, BCON_DOCUMENT(test)));
    bson_destroy(test);
}

/* Adds a test that takes a list, unless that is empty, and frees the list. */
static void add_list_test(bson_t *alternatives, const char *path, const char *operator,
                          bson_t * list) {
    if (!bson_empty(list)) {
        bson_t *test = bson_new();
        command_add_list(test, operator, list);
        add_test(alternatives, path, test);
    }
    bson_destroy(list);
}

static bool is_whole(Range range) {
    return cut_compare(range.from, CUT_FIRST) == 0 && cut_compare(range.to, CUT_LAST) == 0;
}

static void add_range(bson_t *alternatives, const char *path, Bracket bracket, Range range) {
    bson_t *test = bson_new();
    if (cut_compare(range.from, CUT_FIRST))
        append_value(test, range.from.is_after ? "$gt" : "$gte", bracket, range.from, -INFINITY);
    if (cut_compare(range.to, CUT_LAST))
        append_value(test, range.to.is_after ? "$lte" : "$lt", bracket, range.to, INFINITY);
    add_test(alternatives, path, test);
}

static void add_kinds(bson_t *alternatives, const char *path, Kinds kinds) {
    static const struct {
        Kinds kind;
        const char *name;
    } names[] = {
        {ANY_NUMBER, "number"},
        {ANY_DATE, "date"},
        {ANY_STRING, "string"},
        {ANY_OBJECT_ID, "objectId"},
        {ANY_BOOLEAN, "bool"},
        {ANY_DOCUMENT, "object"},
        {ANY_ARRAY, "array"},
        {ANY_BINARY, "binData"},
        {ANY_TIMESTAMP, "timestamp"},
        {ANY_REGEX, "regex"},
        {ANY_CODE, "javascript"},
        {ANY_STRING, "symbol"},
        {ANY_SCOPED_CODE, "javascriptWithScope"},
        {ANY_DB_POINTER, "dbPointer"},
        {ANY_MIN_KEY, "minKey"},
        {ANY_MAX_KEY, "maxKey"},
        {ANY_NULL, "undefined"},
    };
    if ((kinds & ANY_BUT_NULL) == ANY_BUT_NULL) {
        add_test(alternatives, path, BCON_NEW("$exists", BCON_BOOL(true)));
        return;
    }
    bson_t *types = bson_new();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (kinds & names[i].kind)
            BSON_APPEND_UTF8(types, "", names[i].name);
    add_list_test(alternatives, path, "$type", types);
}

/* A regular expression is never among the points, so $in takes each of them as it is. */
bson_t *selection_query(Selection *selection, const char *path) {
    bson_t *alternatives = bson_new(), *points = bson_new();
    Kinds kinds = selection->others;
    for (Bracket bracket = 0; bracket < BRACKET_COUNT; bracket++) {
        Ranges *ranges = &selection->ranges[bracket];
        tidy(ranges);
        for (size_t i = 0; i < ranges->count; i++) {
            if (is_whole(ranges->at[i]))
                kinds |= 1U << bracket;
            else if (range_is_point(ranges->at[i]))
                append_value(points, "", bracket, ranges->at[i].from, INFINITY);
            else
                add_range(alternatives, path, bracket, ranges->at[i]);
        }
    }
    if (kinds & ANY_NAN && !(kinds & ANY_NUMBER))
        BSON_APPEND_DOUBLE(points, "", NAN);
    if (kinds & ANY_NULL)
        BSON_APPEND_NULL(points, "");
    add_list_test(alternatives, path, "$in", points);
    add_kinds(alternatives, path, kinds);
    if (bson_empty(alternatives))
        add_test(alternatives, path, BCON_NEW("$in", "[", "]"));
    return query_junction("$or", alternatives);
}
