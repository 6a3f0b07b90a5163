#include "data/regex_pace.h"

#include "base/memory.h"
#include "base/waiting.h"

#include <time.h>

enum {
    STRETCH_WORK = 500 * 1000 * 1000, /* The positions of a stretch times the length of the text. */
    QUICK_STRETCH = 256,              /* With fewer, the calls would cost more than the search. */
    QUICK_MICROSECONDS = 20,
    GROWTH = 8,
    SECONDS_MAX = 3,
    BYTES_PER_EXTRA_SECOND = 100 * 1000 * 1000, /* To read a long run a few times. */
};

static int64_t processor_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static size_t safe_span(size_t length) {
    return STRETCH_WORK / (length + 1) + 1;
}

void regex_pace_start(RegexPace *pace, size_t length) {
    *pace = (RegexPace){.end = SIZE_MAX, .length = length};
    if (length > REGEX_SHORT_TEXT) {
        pace->end = safe_span(length);
        pace->started_at = monotonic_microseconds();
    }
}

void regex_pace_take_care(RegexPace *pace, size_t position) {
    pace->start = position;
    pace->end = position + 1;
    pace->is_careful = true;
    pace->started_at = monotonic_microseconds();
    pace->cost_to_halve = 0;
}

int regex_pace_seconds(const RegexPace *pace) {
    return SECONDS_MAX + (int)(pace->length / BYTES_PER_EXTRA_SECOND);
}

static bool is_too_long(const RegexPace *pace, int64_t microseconds) {
    return microseconds > regex_pace_seconds(pace) * INT64_C(1000000);
}

static bool is_in_time(RegexPace *pace, size_t position) {
    int64_t now = processor_microseconds();
    if (!pace->marked_at || position - pace->mark >= REGEX_PACE_BYTES) {
        pace->mark = position;
        pace->marked_at = now;
    }
    return !is_too_long(pace, now - pace->marked_at);
}

bool regex_pace_advance(RegexPace *pace, size_t position) {
    int64_t now = monotonic_microseconds(), taken = now - pace->started_at;
    size_t span = pace->end - pace->start;
    size_t usual = pace->is_careful ? GROWTH : size_max(safe_span(pace->length), QUICK_STRETCH);
    double cost = (double)taken / (double)span;
    bool is_quick = taken < QUICK_MICROSECONDS;
    bool grows = !is_quick && !is_too_long(pace, taken * GROWTH) &&
                 (!pace->cost_to_halve || 2 * cost < pace->cost_to_halve);
    span = is_quick ? usual : grows ? span * GROWTH : size_min(span / GROWTH + 1, usual);
    pace->start = position;
    pace->end = position + span;
    pace->started_at = now;
    pace->cost_to_halve = grows ? cost : 0;
    return is_quick || is_in_time(pace, position);
}
