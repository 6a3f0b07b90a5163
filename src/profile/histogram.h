/* histogram.h: exact counts in equal bins, made in one pass with no range known beforehand.
 * A bin's width is the least power of two that lets the numbers fit, and it starts at a multiple of
 * that. So bins merge whole as the range grows, and the order of the numbers makes no difference.
 * A zeroed Histogram is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BIN_COUNT = 48 };

typedef struct Histogram {
    uint64_t total;
    double low, high;
    int exponent; /* Of the bins' width. */
    uint64_t bins[BIN_COUNT];
} Histogram;

/* Whole numbers get bins no narrower than 1. NaN and the infinities are left out. */
void histogram_add(Histogram *histogram, double number, bool is_whole, uint64_t count);
void histogram_merge(Histogram *into, const Histogram *from);

size_t histogram_bins_used(const Histogram *histogram);
double histogram_bin_start(const Histogram *histogram, size_t bin);
