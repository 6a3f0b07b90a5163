/* sieve_keys.h: the keys of a small input, by which the rows of a later one are sifted.
 * It is only a shortcut, and gives up on a large input.
 * Threads: any may add, until it is sealed. Then any may look.
 * Nulls:   a key with a null part is in no set. */
#pragma once

#include "exec/group_table.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct SieveKeys {
    pthread_mutex_t lock;
    GroupTable table;
    size_t row_count;
    atomic_bool has_given_up;
    bool is_whole; /* It has been sealed, and holds every key. */
} SieveKeys;

void sieve_keys_init(SieveKeys *set, size_t key_count, Budget *budget);
void sieve_keys_add(SieveKeys *set, const Batch *keys);
void sieve_keys_seal(SieveKeys *set);
void sieve_keys_free(SieveKeys *set);

/* Lists the rows whose keys are in a whole set, or those whose keys are not, and gives how many. */
size_t sieve_keys_sift(const SieveKeys *set, const Batch *keys, bool keeps_members, RowIndex *rows,
                       Arena *arena);
