/* tagged.h: a pointer with sixteen bits of a hash above it, which Linux leaves unused. */
#pragma once

#include <stdint.h>

typedef uint64_t Tagged;

enum { TAG_SHIFT = 48 };

static inline Tagged tagged_tag(uint64_t bits) {
    return bits >> TAG_SHIFT << TAG_SHIFT;
}

static inline void *tagged_pointer(Tagged tagged) {
    return (void *)(uintptr_t)(tagged ^ tagged_tag(tagged)); /* NOLINT(performance-no-int-to-ptr) */
}
