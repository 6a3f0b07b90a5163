#include "exec/sieve_keys.h"

#include "data/compare.h"
#include "exec/stored_row.h"

/* One thread adds at a time, so that must not go on for long. */
enum { ROWS_MAX = 1 << 20, BUDGET_SHARE = 32 };

void sieve_keys_init(SieveKeys *set, size_t key_count, Budget *budget) {
    *set = (SieveKeys){.table = group_table_new(key_count, 0, budget)};
    pthread_mutex_init(&set->lock, NULL);
}

void sieve_keys_add(SieveKeys *set, const Batch *keys) {
    if (set->has_given_up)
        return;
    GroupTable *table = &set->table;
    uint64_t hashes[BATCH_ROWS];
    Value *groups[BATCH_ROWS];
    batch_hash(keys, table->key_count, hashes);
    pthread_mutex_lock(&set->lock);
    group_table_find(table, keys, hashes, 0, groups);
    set->row_count += keys->count;
    if (set->row_count > ROWS_MAX ||
        table->entry_bytes > budget_limit(table->arena.budget) / BUDGET_SHARE) {
        set->has_given_up = true;
        group_table_free(table);
    }
    pthread_mutex_unlock(&set->lock);
}

void sieve_keys_seal(SieveKeys *set) {
    set->is_whole = !set->has_given_up;
}

void sieve_keys_free(SieveKeys *set) {
    group_table_free(&set->table);
    set->is_whole = false;
}

size_t sieve_keys_sift(const SieveKeys *set, const Batch *keys, bool keeps_members, RowIndex *rows,
                       Arena *arena) {
    size_t key_count = set->table.key_count, count = 0;
    uint64_t hashes[BATCH_ROWS];
    bool is_found[BATCH_ROWS];
    batch_hash(keys, key_count, hashes);
    group_table_look_up(&set->table, keys, hashes, is_found);
    for (size_t row = 0; row < keys->count; row++) {
        rows[count] = (RowIndex)row;
        count += (is_found[row] & !key_has_null(keys, key_count, row, arena)) == keeps_members;
    }
    return count;
}
