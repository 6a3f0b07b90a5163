#include "profile/histogram.h"

#include <math.h>

/* A bin's number must be exact in a double. */
enum { EXPONENT_MIN = -80, NUMBER_BITS = 50 };

static double bin_number(double number, int exponent) {
    return floor(ldexp(number, -exponent));
}

/* Clamped, since a number that is tiny beside the width underflows. */
static size_t bin_of(const Histogram *histogram, double number) {
    double bin =
        bin_number(number, histogram->exponent) - bin_number(histogram->low, histogram->exponent);
    return bin < 0 ? 0 : bin < BIN_COUNT ? (size_t)bin : BIN_COUNT - 1;
}

size_t histogram_bins_used(const Histogram *histogram) {
    return histogram->total ? bin_of(histogram, histogram->high) + 1 : 0;
}

double histogram_bin_start(const Histogram *histogram, size_t bin) {
    return ldexp(bin_number(histogram->low, histogram->exponent) + (double)bin,
                 histogram->exponent);
}

static void pour(Histogram *into, const Histogram *from) {
    for (size_t bin = 0, used = histogram_bins_used(from); bin < used; bin++)
        into->bins[bin_of(into, fmax(histogram_bin_start(from, bin), from->low))] +=
            from->bins[bin];
    into->total += from->total;
}

static void widen(Histogram *histogram, double low, double high, int exponent) {
    Histogram old = *histogram;
    if (old.total) {
        low = fmin(low, old.low);
        high = fmax(high, old.high);
        exponent = exponent > old.exponent ? exponent : old.exponent;
    }
    while (ldexp(fmax(fabs(low), fabs(high)), -exponent - NUMBER_BITS) >= 1 ||
           bin_number(high, exponent) - bin_number(low, exponent) >= BIN_COUNT)
        exponent++;
    *histogram = (Histogram){0, low, high, exponent};
    pour(histogram, &old);
}

void histogram_add(Histogram *histogram, double number, bool is_whole, uint64_t count) {
    if (!isfinite(number))
        return;
    if (!histogram->total || number < histogram->low || number > histogram->high)
        widen(histogram, number, number, is_whole ? 0 : EXPONENT_MIN);
    histogram->bins[bin_of(histogram, number)] += count;
    histogram->total += count;
}

void histogram_merge(Histogram *into, const Histogram *from) {
    if (!from->total)
        return;
    widen(into, from->low, from->high, from->exponent);
    pour(into, from);
}
