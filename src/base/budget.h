/* budget.h: the one allowance of memory for all that grows with the data.
 * It holds in two ways. Operators ask `budget_allows`, and spill rows when told no. What cannot be
 * spilled because it must be seen whole, such as one huge bag, is still given memory, but past the
 * limit that memory is a mapped temporary file, of which only a part is kept resident.
 * Threads: any thread may call these, but for the first two. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Budget Budget;

/* `limit` is for the whole process. `folder` must outlive the budget. */
Budget *budget_new(size_t limit, const char *folder);
void budget_free(Budget *budget);

size_t budget_limit(const Budget *budget);

/* Whether one that has `held` bytes may keep them and take more. It may have half of what the
 * others leave, so that there is always room for the operators after it. */
bool budget_allows(const Budget *budget, size_t held);

/* Drops the pages of mapped files if the process nears the limit. A thread does so too, but only a
 * caller is held back meanwhile, so call it between pieces of work. It costs next to nothing. */
void budget_trim(Budget *budget);

/* A tally of the bytes that went to disk for lack of memory. The budget may be NULL. */
void budget_count_spill(Budget *budget, size_t size);
size_t budget_spilled_size(const Budget *budget);

/* These are as in memory.h, and with a NULL budget they are just that. */
void *budget_alloc(Budget *budget, size_t size);
void *budget_zeroed(Budget *budget, size_t size);
void *budget_resize(Budget *budget, void *memory, size_t size);
void budget_release(Budget *budget, void *memory);
