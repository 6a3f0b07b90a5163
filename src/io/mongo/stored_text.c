#include "io/mongo/stored_text.h"

static const char replacement_character[] = "\xEF\xBF\xBD";

static Cut before(Text text) {
    return (Cut){.text = text};
}

/* The first place after all that starts with `prefix`. It is valid UTF-8, as EXPLAIN prints it. */
static Cut past(Text prefix, Arena *arena) {
    char *bytes = arena_string(arena, prefix);
    size_t length = prefix.length;
    while (length && (bytes[length - 1] == '\x7F' || bytes[length - 1] == '\xBF'))
        while ((bytes[--length] & 0xC0) == 0x80)
            ;
    if (!length)
        return CUT_LAST;
    bytes[length - 1]++;
    return before((Text){bytes, length});
}

/* U+FFFD may have been stored as any bad bytes. */
static Text literal_part(Text text) {
    const char *end =
        text.length ? memmem(text.bytes, text.length, replacement_character, 3) : NULL;
    return end ? text_between(text.bytes, end) : text;
}

Range stored_text_starting(Text prefix, Arena *arena) {
    prefix = literal_part(prefix);
    return (Range){prefix.length ? before(prefix) : CUT_FIRST, past(prefix, arena)};
}

/* Beyond ASCII, Pig's order of UTF-16 units and repaired bytes is not the server's. */
static Range around(Cut cut, Arena *arena) {
    size_t ascii = 0;
    while (ascii < cut.text.length && !(cut.text.bytes[ascii] & 0x80))
        ascii++;
    return ascii == cut.text.length ? (Range){cut, cut}
                                    : stored_text_starting((Text){cut.text.bytes, ascii}, arena);
}

Ranges stored_text_ranges(Ranges wanted, Arena *arena) {
    Ranges stored = {0};
    for (size_t i = 0; i < wanted.count; i++) {
        Range range = wanted.at[i];
        if (!range_is_point(range) || !utf8_is_valid(range.from.text) ||
            literal_part(range.from.text).length < range.from.text.length)
            range = (Range){around(range.from, arena).from, around(range.to, arena).to};
        ranges_add(&stored, range.from, range.to, arena);
    }
    return stored;
}

/* The lowest ObjectId from `cut` up, or the highest from it down, found a digit at a time. */
static bool nearest_object_id(Cut cut, bool upward, Arena *arena, Cut *nearest) {
    enum { DIGIT_COUNT = 2 * BSON_OID_SIZE };
    const char *digits = upward ? "0123456789abcdef" : "fedcba9876543210";
    char *hex = arena_zeroed(arena, DIGIT_COUNT + 1);
    memset(hex, digits[15], DIGIT_COUNT);
    *nearest = (Cut){.text = {hex, DIGIT_COUNT}, .is_after = !upward};
    for (size_t i = 0; i < DIGIT_COUNT; i++) {
        const char *digit = digits;
        do
            hex[i] = *digit;
        while (cut_compare(upward ? *nearest : cut, upward ? cut : *nearest) < 0 && *++digit);
        if (!*digit)
            return false;
    }
    return true;
}

static Kinds kinds_printed_among(Ranges strings, Arena *arena) {
    static const struct {
        Kinds kinds;
        const char *starts[12];
    } printed[] = {
        {ANY_NUMBER | ANY_DATE | ANY_TIMESTAMP,
         {"-", "0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}},
        {ANY_NUMBER, {"Infinity"}},
        {ANY_NAN, {"NaN"}},
        {ANY_DATE, {"Mon ", "Tue ", "Wed ", "Thu ", "Fri ", "Sat ", "Sun "}},
        {ANY_BOOLEAN, {"true", "false"}},
        {ANY_DOCUMENT | ANY_ARRAY, {"(", "[", "{"}},
        {ANY_MIN_KEY | ANY_MAX_KEY, {"MinKey", "MaxKey"}},
        {ANY_BINARY | ANY_REGEX | ANY_CODE | ANY_SCOPED_CODE | ANY_DB_POINTER, {""}},
    };
    Kinds kinds = 0;
    for (size_t i = 0; i < COUNT_OF(printed); i++) {
        for (const char *const *start = printed[i].starts; *start; start++) {
            Range range = stored_text_starting(text_of(*start), arena);
            kinds |= ranges_overlap(strings, range.from, range.to) ? printed[i].kinds : 0;
        }
    }
    return kinds;
}

Selection stored_text_selection(Ranges strings, Arena *arena) {
    Selection selection = {.ranges[STRINGS] = strings};
    for (size_t i = 0; i < strings.count; i++) {
        Cut from, to;
        if (nearest_object_id(strings.at[i].from, true, arena, &from) &&
            nearest_object_id(strings.at[i].to, false, arena, &to))
            ranges_add(&selection.ranges[OBJECT_IDS], from, to, arena);
    }
    selection_add_kinds(&selection, kinds_printed_among(strings, arena), arena);
    return selection;
}
