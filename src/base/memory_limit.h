/* memory_limit.h: how much memory this process may really use. */
#pragma once

#include <stddef.h>

/* The least of the machine's memory, the limits of its control groups, and its resource limits. */
size_t memory_limit(void);
