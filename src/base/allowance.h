/* allowance.h: how much of the machine this process may really use. */
#pragma once

#include <stddef.h>

/* The least of the machine's memory, the limits of its control groups, and its resource limits. */
size_t allowed_memory(void);

/* The least of its affinity and the quotas of its control groups. */
size_t allowed_cores(void);
