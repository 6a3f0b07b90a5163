/* turnstile.h: lets threads that hold tickets 0, 1, 2... do one step each in that order.
 * This is how parallel work keeps the order of its input. Every ticket must be used: the holder of
 * the lowest one never waits, so there is no deadlock. A zeroed Turnstile admits ticket 0. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Turnstile {
    _Atomic uint32_t turn;
    _Atomic uint32_t sleeper_count;
} Turnstile;

static inline bool turnstile_is_turn(const Turnstile *turnstile, uint64_t ticket) {
    return turnstile->turn == (uint32_t)ticket;
}

/* Returns at once for a thread whose turn it already is, and false if `cancelled` is set first. */
bool turnstile_wait(Turnstile *turnstile, uint64_t ticket, const atomic_bool *cancelled);

/* Ends the current turn. */
void turnstile_advance(Turnstile *turnstile);
