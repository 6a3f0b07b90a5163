/* digits.h: decimal digits to and from numbers, eight at a time in one word. */
#pragma once

#include "base/bytes.h"

enum { EIGHT_DIGITS = 100000000, DIGITS_EXACT_MAX = 19 };

extern const uint64_t powers_of_ten[DIGITS_EXACT_MAX + 1];
extern const uint32_t digit_triples[1000]; /* Each number's three digits, a byte for each. */

/* From eight bytes in written order. False if one is more than 9. */
static inline bool digits_from_values(uint64_t values, uint64_t *number) {
    uint64_t twos = values * (1 + (10 << 8)) >> 8 & 0x00FF00FF00FF00FF;
    uint64_t fours = twos * (1 + (100 << 16)) >> 16 & 0x0000FFFF0000FFFF;
    *number = fours * (1 + (UINT64_C(10000) << 32)) >> 32;
    return (((values + EACH_BYTE(0x80 - 10)) | values) & EACH_BYTE(0x80)) == 0;
}

/* From the first `count` characters of `word`, which is 1 to 8. False if one is not a digit. */
static inline bool digits_from_word(uint64_t word, size_t count, uint64_t *number) {
    return digits_from_values((word ^ EACH_BYTE('0')) << (64 - 8 * count), number);
}

/* `count` is 1 to DIGITS_EXACT_MAX. */
__attribute__((always_inline)) static inline bool digits_parse(const char *at, size_t count,
                                                               uint64_t *number) {
    size_t done = (count - 1) % 8 + 1;
    bool ok = digits_from_word(load_short(at, count < 8 ? count : 8), done, number);
    for (uint64_t more; done < count; done += 8) {
        ok &= digits_from_word(load_u64(at + done), 8, &more);
        *number = *number * EIGHT_DIGITS + more;
    }
    return ok;
}

/* The eight digits of a number below EIGHT_DIGITS, each as a byte from 0 to 9, in written order. */
static inline uint64_t digits_spread(uint32_t number) {
    uint32_t millions = number / 1000000, thousands = number / 1000;
    return digit_triples[millions] >> 8 |
           (uint64_t)digit_triples[thousands - 1000 * millions] << 16 |
           (uint64_t)digit_triples[number - 1000 * thousands] << 40;
}

/* These give the end of what they wrote, and may write over the 8 bytes from there. */
static inline char *digits_put_eight(char *out, uint32_t number) {
    store_u64(out, digits_spread(number) | EACH_BYTE('0'));
    return out + 8;
}

static inline char *digits_put_short(char *out, uint32_t number) {
    uint64_t digits = digits_spread(number);
    size_t zeros = (size_t)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    store_u64(out, digits >> 8 * zeros | EACH_BYTE('0'));
    return out + 8 - zeros;
}

static inline char *digits_put_long(char *out, uint64_t number) {
    uint64_t high = number / EIGHT_DIGITS;
    out = high < EIGHT_DIGITS
              ? digits_put_short(out, (uint32_t)high)
              : digits_put_eight(digits_put_short(out, (uint32_t)(high / EIGHT_DIGITS)),
                                 high % EIGHT_DIGITS);
    return digits_put_eight(out, number % EIGHT_DIGITS);
}

__attribute__((always_inline)) static inline char *digits_put(char *out, uint64_t number) {
    return number < EIGHT_DIGITS ? digits_put_short(out, (uint32_t)number)
                                 : digits_put_long(out, number);
}
