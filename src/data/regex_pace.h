/* regex_pace.h: bounds the work of searching one text, without slowing the search.
 * PCRE2 counts steps only from one starting position, and none for a plain loop such as "a*+". Nor
 * can it be interrupted, except by callouts, which turn off its shortcuts. So a long text is
 * searched a stretch of starting positions at a time, and the clock is read between stretches. A
 * stretch is short enough to end soon even if each try reads the rest of the text. But PCRE2 often
 * reads a long run once for all the tries in it, as for ".*x", and would do so again in each
 * stretch. So stretches grow for as long as that makes each position much cheaper. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A text no longer than this is one stretch, until it needs care. */
enum { REGEX_SHORT_TEXT = 64 << 10 };

/* A search must get this much further within `regex_pace_seconds`. */
enum { REGEX_PACE_BYTES = 100 * 1000 };

typedef struct RegexPace {
    size_t start, end; /* The stretch. */
    bool is_careful;   /* A try may take every step that is allowed, so stretches are shorter. */

    size_t length;        /* Of the text. */
    int64_t started_at;   /* By the wall, which is cheap to read. In microseconds. */
    double cost_to_halve; /* For each position of the last stretch, if this one is longer; or 0. */
    size_t mark;          /* How far the search was... */
    int64_t marked_at;    /* ...at this time of the processor; or 0. */
} RegexPace;

void regex_pace_start(RegexPace *pace, size_t length);

/* Begins again, with a stretch of just that position. */
void regex_pace_take_care(RegexPace *pace, size_t position);

/* Moves to a stretch that starts at `position`. False if the search is too slow. */
bool regex_pace_advance(RegexPace *pace, size_t position);

int regex_pace_seconds(const RegexPace *pace);
