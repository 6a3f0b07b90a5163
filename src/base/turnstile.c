#include "base/turnstile.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A turn usually comes sooner than a sleeping thread could be woken. */
enum { YIELDS_BEFORE_SLEEP = 200 };

static const struct timespec cancel_poll = {.tv_nsec = 20000000};

bool turnstile_wait(Turnstile *turnstile, uint64_t ticket, const atomic_bool *cancelled) {
    for (int attempt = 0;; attempt++) {
        uint32_t turn = turnstile->turn;
        if (turn == (uint32_t)ticket)
            return true;
        if (*cancelled)
            return false;
        if (attempt < YIELDS_BEFORE_SLEEP) {
            sched_yield();
            continue;
        }
        turnstile->sleeper_count++;
        syscall(SYS_futex, &turnstile->turn, FUTEX_WAIT_PRIVATE, turn, &cancel_poll);
        turnstile->sleeper_count--;
    }
}

void turnstile_advance(Turnstile *turnstile) {
    turnstile->turn++;
    if (turnstile->sleeper_count)
        syscall(SYS_futex, &turnstile->turn, FUTEX_WAKE_PRIVATE, INT_MAX);
}
