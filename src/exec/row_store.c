#include "exec/row_store.h"

#include "data/key.h"
#include "exec/run.h"

#include <stdlib.h>
#include <unistd.h>

/* A range grows with the number of runs, and both are sorted best in the cache. So runs grow with
 * the root of the input. Those in a file cost more to search. */
enum { RUN_SIZE_MIN = 1 << 20, SPILLED_RUN_SIZE_MIN = 32 << 20, RUN_SIZE_PER_ROOT = 256 };

/* Of the budget, for each worker's run or range. */
enum { WORKING_SHARE = 12 };

/* Reading a range costs a search in every run, so it should span several marks of each. */
enum { RANGE_SIZE_MIN = 256 << 10, MARKS_PER_RANGE = 2, SAMPLES_PER_RANGE = 16 };

/* A piece is more than an ordinary range takes, with the rows around it and its list. */
enum { PIECE_RANGES = 4 };

typedef struct Lane {
    Buffer pending;
    RowList list;
    Arena arena; /* For the runs and their marks. */
    Run *runs;
    size_t run_count, spilled_count;
    SpillFile file;
    Error err; /* Of sealing. */
} Lane;

/* Where one range ends and the next starts. */
typedef struct Cut {
    Mark last;
    bool is_inside_group;
} Cut;

struct RowStore {
    Arrangement arrangement;
    Pool *pool;
    Budget *budget;
    size_t working_size, range_size;
    atomic_size_t size; /* Of all runs. */
    atomic_bool is_spilling;
    Cut *cuts;
    size_t cut_count;
    size_t lane_count;
    Lane lanes[];
};

RowStore *row_store_new(Arrangement arrangement, Pool *pool, const Context *context) {
    Budget *budget = context->budget;
    size_t lane_count = pool_size(pool);
    RowStore *store = memory_zeroed(1, sizeof *store + lane_count * sizeof(Lane));
    *store =
        (RowStore){arrangement, pool, budget, budget_limit(budget) / WORKING_SHARE / lane_count,
                   .lane_count = lane_count};
    for (Lane *lane = store->lanes; lane < store->lanes + lane_count; lane++) {
        lane->pending.budget = lane->list.budget = lane->arena.budget = budget;
        lane->file = (SpillFile){context->env->temporary_folder, -1};
    }
    return store;
}

void row_store_free(RowStore *store) {
    if (!store)
        return;
    for (Lane *lane = store->lanes; lane < store->lanes + store->lane_count; lane++) {
        for (size_t i = 0; i < lane->run_count; i++)
            budget_release(store->budget, lane->runs[i].bytes);
        if (lane->file.fd >= 0)
            close(lane->file.fd);
        buffer_free(&lane->pending);
        row_list_free(&lane->list);
        arena_free(&lane->arena);
    }
    free(store);
}

Buffer *row_store_lane(RowStore *store, size_t worker) {
    return &store->lanes[worker].pending;
}

static bool spill_runs(RowStore *store, Lane *lane, Error *err) {
    for (; store->is_spilling && lane->spilled_count < lane->run_count; lane->spilled_count++) {
        Run *run = &lane->runs[lane->spilled_count];
        if (run->bytes && !run_spill(run, &lane->file, store->budget, err))
            return false;
    }
    return true;
}

static bool end_run(RowStore *store, Lane *lane, Error *err) {
    Text rows = buffer_text(&lane->pending);
    store->size += rows.length;
    if (!budget_allows(store->budget, store->size))
        store->is_spilling = true;
    bool goes_to_file = store->is_spilling;
    if (!spill_runs(store, lane, err))
        return false;
    if (!rows.length)
        return true;
    row_list_clear(&lane->list);
    row_list_add(&lane->list, rows);
    row_list_sort(&lane->list);
    const Run *last = lane->run_count ? &lane->runs[lane->run_count - 1] : NULL;
    Run run = {last ? last->position + last->size : 0, rows.length};
    bool ok = run_fill(&run, &lane->list, goes_to_file ? &lane->file : NULL, &lane->arena, err);
    ARENA_APPEND(&lane->arena, lane->runs, lane->run_count, run);
    lane->pending.length = 0;
    return ok;
}

bool row_store_settle(RowStore *store, size_t worker, Error *err) {
    Lane *lane = &store->lanes[worker];
    size_t length = lane->pending.length;
    size_t wanted = size_max(RUN_SIZE_PER_ROOT * (size_t)sqrt((double)store->size),
                             store->is_spilling ? SPILLED_RUN_SIZE_MIN : RUN_SIZE_MIN);
    bool has_room =
        length < size_min(wanted, store->working_size) && budget_allows(store->budget, length);
    return has_room || end_run(store, lane, err);
}

static void seal_lane(void *argument, size_t index) {
    RowStore *store = argument;
    Lane *lane = &store->lanes[index];
    end_run(store, lane, &lane->err);
    buffer_free(&lane->pending);
    row_list_free(&lane->list);
}

static int compare_marks(const void *a, const void *b) {
    return mark_compare(*(const Mark *)a, *(const Mark *)b);
}

static size_t range_size(const RowStore *store) {
    size_t gaps = 0;
    for (const Lane *lane = store->lanes; lane < store->lanes + store->lane_count; lane++)
        for (const Run *run = lane->runs; run < lane->runs + lane->run_count; run++)
            gaps += run->size / run->mark_count;
    return size_max(size_min(MARKS_PER_RANGE * gaps, store->working_size), RANGE_SIZE_MIN);
}

/* Takes a mark for every `step` bytes, so that each sample stands for as many. */
static size_t sample_marks(const RowStore *store, size_t step, Mark *samples) {
    size_t count = 0, passed = 0;
    for (const Lane *lane = store->lanes; lane < store->lanes + store->lane_count; lane++)
        for (const Run *run = lane->runs; run < lane->runs + lane->run_count; passed += run++->size)
            for (; count * step < passed + run->size; count++)
                samples[count] = run->marks[(size_t)((double)(count * step - passed) /
                                                     (double)run->size * (double)run->mark_count)];
    return count;
}

static Text group_of(const RowStore *store, Mark mark) {
    Text key = record_key(&mark.row->record);
    const char *first_value = text_end(key);
    if (store->arrangement == ARRANGE_GROUPED)
        key.length = (size_t)packed_read(&first_value, NULL).integer;
    return key;
}

static void add_cut(RowStore *store, Cut cut) {
    if (!store->cut_count || mark_compare(store->cuts[store->cut_count - 1].last, cut.last) < 0)
        ARENA_APPEND(&store->lanes->arena, store->cuts, store->cut_count, cut);
}

static void cut_after_group(RowStore *store, Text group) {
    StoredRow *past = arena_zeroed(&store->lanes->arena, sizeof *past + group.length + 1);
    past->record.key_length = (uint32_t)group.length + 1;
    memcpy(past->record.bytes, group.bytes, group.length);
    past->record.bytes[group.length] = (char)0xFF;
    add_cut(store, (Cut){{past}});
}

static void choose_cuts(RowStore *store) {
    store->range_size = range_size(store);
    size_t step = store->range_size / SAMPLES_PER_RANGE;
    Mark *samples = budget_alloc(store->budget, (store->size / step + 1) * sizeof(Mark));
    size_t count = sample_marks(store, step, samples);
    qsort(samples, count, sizeof *samples, compare_marks);
    for (size_t i = SAMPLES_PER_RANGE; i < count; i += SAMPLES_PER_RANGE) {
        Text group = group_of(store, samples[i]);
        bool is_large = store->arrangement == ARRANGE_GROUPED && i + SAMPLES_PER_RANGE < count &&
                        text_equal(group, group_of(store, samples[i + SAMPLES_PER_RANGE]));
        if (store->arrangement == ARRANGE_SORTED || is_large)
            add_cut(store, (Cut){samples[i], is_large});
        else
            cut_after_group(store, group);
    }
    budget_release(store->budget, samples);
}

bool row_store_seal(RowStore *store, Error *err) {
    pool_for_each(store->pool, store->lane_count, seal_lane, store);
    for (const Lane *lane = store->lanes; lane < store->lanes + store->lane_count; lane++) {
        if (lane->err.kind) {
            *err = lane->err;
            return false;
        }
    }
    choose_cuts(store);
    return true;
}

size_t row_store_range_count(const RowStore *store) {
    return store->cut_count + 1;
}

bool row_store_range_continues(const RowStore *store, size_t number) {
    return number > 0 && number <= store->cut_count && store->cuts[number - 1].is_inside_group;
}

/* From the run numbered `*next` among all the lanes', until `most` bytes are in hand. */
static bool read_runs(const RowStore *store, size_t number, size_t *next, size_t most, Range *range,
                      Error *err) {
    const Mark *after = number ? &store->cuts[number - 1].last : NULL;
    const Mark *last = number < store->cut_count ? &store->cuts[number].last : NULL;
    RowList *rows = &range->rows;
    rows->budget = range->bytes.budget = store->budget;
    row_list_clear(rows);
    if (!row_store_range_continues(store, number))
        arena_reset(&range->bytes);
    size_t first = 0;
    for (const Lane *lane = store->lanes; lane < store->lanes + store->lane_count;
         first += lane++->run_count) {
        for (; *next < first + lane->run_count; ++*next) {
            if (rows->count && arena_used(&range->bytes) + rows->count * sizeof(SortEntry) > most)
                return true;
            if (!run_read(&lane->runs[*next - first], after, last, rows, &range->bytes, err))
                return false;
        }
    }
    *next = 0;
    return true;
}

bool row_store_read_piece(const RowStore *store, size_t number, size_t *next, Range *range,
                          Error *err) {
    return read_runs(store, number, next, PIECE_RANGES * store->range_size, range, err);
}

bool row_store_read(const RowStore *store, size_t number, Range *range, Error *err) {
    if (!read_runs(store, number, &(size_t){0}, SIZE_MAX, range, err))
        return false;
    RowList *rows = &range->rows;
    row_list_sort(rows);
    if (store->arrangement == ARRANGE_TOGETHER)
        return true;
    const Mark *after = number ? &store->cuts[number - 1].last : NULL;
    if (store->lane_count > 1)
        row_list_order_ties(rows);
    if (after && rows->count)
        rows->at->starts_run =
            !text_equal(record_key(rows->at->record), record_key(&after->row->record));
    return true;
}

void range_free(Range *range) {
    row_list_free(&range->rows);
    arena_free(&range->bytes);
}
