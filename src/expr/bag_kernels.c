/* The kernels for nested blocks. Bags are usually tiny, so the tuples of all the bags in a batch
 * are put in one list, each bag's after the last, and a body runs over that list in full batches.
 */
#include "data/sort.h"
#include "expr/function.h"
#include "expr/step.h"

typedef struct Members {
    const Value *bags;
    Value *tuples;
    RowIndex *owners; /* For each tuple, the row that its bag is in. */
    size_t count;
    Batch arguments;   /* The step's, of which the body sees all but the bag. */
    size_t start, end; /* The tuples that the body last ran on. */
} Members;

/* The body's input needs no room for its first column, which is the list itself. */
static void start_body(Step *step) {
    Arena *lasting = &step->evaluator->lasting;
    Usage others = {0};
    for (size_t i = 1; i < step->expr->arg_count; i++)
        usage_add_position(&others, i, lasting);
    step->state = ARENA_NEW(lasting, BatchStore);
    batch_store_init_fitted(step->state, step->expr->arg_count, &others, lasting);
}

static Members list_members(Step *step, Rows rows) {
    Arena *arena = step->evaluator->arena;
    Members members = {.arguments = *step->evaluator->input};
    members.arguments.width = step->expr->arg_count;
    members.arguments.columns = ARENA_ARRAY(arena, const Value *, step->expr->arg_count);
    for (size_t i = 0; i < step->expr->arg_count; i++)
        members.arguments.columns[i] = step_run(step->args[i], rows);
    members.bags = members.arguments.columns[0];
    FOR_EACH_ROW (row, rows) {
        members.count += members.bags[row].length;
    }
    members.tuples = values_alloc(arena, members.count);
    members.owners = arena_alloc(arena, members.count * sizeof(RowIndex));
    size_t at = 0;
    FOR_EACH_ROW (row, rows) {
        Items tuples = value_items(members.bags[row], arena);
        for (size_t i = 0; i < tuples.count; i++, at++) {
            members.tuples[at] = tuples.at[i];
            members.owners[at] = (RowIndex)row;
        }
    }
    return members;
}

/* One bag may take long, so the kernels look at this as they go. */
static bool is_cancelled(const Step *step) {
    Context *context = step->evaluator->context;
    return context->cancelled && *context->cancelled && !context_give_up(context);
}

/* The body's results for the next tuples, or NULL after the last. */
static const Batch *run_body(Step *step, Members *members) {
    BatchStore *input = step->state;
    size_t capacity = size_min(input->capacity, step->body->batch_rows);
    members->start = members->end;
    members->end = size_min(members->start + capacity, members->count);
    if (members->start == members->end || is_cancelled(step))
        return NULL;
    batch_store_gather(input, 0, &members->arguments, members->owners + members->start,
                       members->end - members->start);
    input->batch.columns[0] = members->tuples + members->start;
    step->body->arena = step->evaluator->arena;
    evaluator_run(step->body, &input->batch);
    return &step->body->output;
}

static void run_aggregate(Step *step, Rows rows) {
    const Aggregate *aggregate = step->expr->callee->overload->aggregate;
    Arena *arena = step->evaluator->arena;
    Members members = list_members(step, rows);
    size_t width = aggregate->state_width;
    Value *states = ARENA_ARRAY(arena, Value, step->evaluator->input->count * width);
    Value **owner_states =
        arena_alloc(arena, size_min(members.count, BATCH_ROWS) * sizeof(Value *));
    for (const Batch *inputs; (inputs = run_body(step, &members));) {
        for (size_t i = 0; i < inputs->count; i++)
            owner_states[i] = states + members.owners[members.start + i] * width;
        aggregate->add(
            &(AggregateInput){owner_states, 0, inputs->columns[0], inputs->count, arena});
    }
    FOR_EACH_ROW (row, rows) {
        step->results[row] = value_is_null(members.bags[row])
                                 ? value_null()
                                 : aggregate->finish(states + row * width, arena);
    }
}

/* Gives each row the next `results[row].length` of `tuples`. */
static void share_out(Step *step, Rows rows, const Value *tuples) {
    FOR_EACH_ROW (row, rows) {
        step->results[row] = value_bag(tuples, step->results[row].length);
        tuples += step->results[row].length;
    }
}

static void empty_results(Step *step, Rows rows) {
    FOR_EACH_ROW (row, rows) {
        step->results[row].length = 0;
    }
}

static void run_filter(Step *step, Rows rows) {
    Members members = list_members(step, rows);
    empty_results(step, rows);
    size_t kept = 0;
    for (const Batch *conditions; (conditions = run_body(step, &members));) {
        for (size_t i = members.start; i < members.end; i++) {
            bool is_kept = value_is_true(conditions->columns[0][i - members.start]);
            members.tuples[kept] = members.tuples[i];
            kept += is_kept;
            step->results[members.owners[i]].length += is_kept;
        }
    }
    share_out(step, rows, members.tuples);
}

static void run_map(Step *step, Rows rows) {
    Arena *arena = step->evaluator->arena;
    bool gives_bags = step->expr->body->field.type == TYPE_BAG;
    Members members = list_members(step, rows);
    empty_results(step, rows);
    Value *tuples = gives_bags ? NULL : members.tuples;
    size_t count = 0;
    for (const Batch *made; (made = run_body(step, &members));) {
        for (size_t i = members.start; i < members.end; i++) {
            Value result = made->columns[0][i - members.start];
            Items items = gives_bags ? value_items(result, arena) : (Items){0};
            for (size_t j = 0; j < items.count; j++)
                ARENA_APPEND(arena, tuples, count, items.at[j]);
            if (!gives_bags)
                members.tuples[i] = result;
            step->results[members.owners[i]].length += gives_bags ? items.count : 1;
        }
    }
    share_out(step, rows, tuples ? tuples : members.tuples);
    FOR_EACH_ROW (row, rows) {
        if (value_is_null(members.bags[row]))
            step->results[row] = value_null();
    }
}

/* Each entry's record carries its tuple. DISTINCT has no body, and sorts on the whole tuple. */
static SortEntry *make_sort_entries(Step *step, Members *members) {
    Arena *arena = step->evaluator->arena;
    Buffer *key = &step->evaluator->scratch;
    SortEntry *entries = arena_alloc(arena, members->count * sizeof *entries);
    const Batch *keys = NULL;
    for (size_t i = 0; i < members->count; i++) {
        if (step->body && i == members->end)
            keys = run_body(step, members);
        if (i % BATCH_ROWS == 0 && is_cancelled(step))
            return NULL;
        key->length = 0;
        if (keys)
            buffer_add_text(key, value_text(keys->columns[0][i - members->start]));
        else
            key_add(key, members->tuples[i], KEY_GROUPED);
        size_t key_length = key->length;
        buffer_add_bytes(key, &members->tuples[i], sizeof(Value));
        entries[i] = sort_entry(buffer_text(key), key_length, arena);
    }
    return entries;
}

static void run_sort(Step *step, Rows rows) {
    Members members = list_members(step, rows);
    SortEntry *entries = make_sort_entries(step, &members);
    SortEntry *scratch = arena_alloc(step->evaluator->arena, members.count * sizeof *scratch);
    Value *out = members.tuples;
    if (!entries) {
        empty_results(step, rows);
        share_out(step, rows, out);
        return;
    }
    FOR_EACH_ROW (row, rows) {
        size_t count = members.bags[row].length, kept = 0;
        sort_entries(entries, scratch, count);
        for (size_t i = 0; i < count; i++)
            if (step->expr->kind == EXPR_BAG_SORT || entries[i].starts_run)
                memcpy(&out[kept++], record_payload(entries[i].record), sizeof(Value));
        step->results[row] = value_bag(out, kept);
        entries += count;
        out += kept;
    }
}

static void run_limit(Step *step, Rows rows) {
    const Value *bags = step_run(step->args[0], rows), *limits = step_run(step->args[1], rows);
    FOR_EACH_ROW (row, rows) {
        Items tuples = value_items(bags[row], step->evaluator->arena);
        size_t limit = limits[row].integer > 0 ? (size_t)limits[row].integer : 0;
        step->results[row] = value_bag(tuples.at, size_min(tuples.count, limit));
    }
}

/* A tuple's fields at the width that its schema promises, so that those after it stay in place. */
static size_t copy_fields(Value *out, Value tuple, const Schema *schema, Arena *arena) {
    Items fields = value_items(tuple, arena);
    size_t width = schema ? schema->count : fields.count;
    for (size_t i = 0; out && i < width; i++)
        out[i] = i < fields.count ? fields.at[i] : value_null();
    return width;
}

static Value cross_two(Step *step, Items left, const Schema *left_schema, Items right,
                       const Schema *right_schema) {
    Arena *arena = step->evaluator->arena;
    if (left.count * right.count > UINT32_MAX) {
        error_set(&step->evaluator->context->err, ERROR_DATA, step->expr->span,
                  "a bag would have more than %u tuples", UINT32_MAX);
        return value_null();
    }
    Value *tuples = values_alloc(arena, left.count * right.count), *out = tuples;
    for (size_t i = 0; i < left.count; i++) {
        for (size_t j = 0; j < right.count; j++) {
            size_t width = copy_fields(NULL, left.at[i], left_schema, arena) +
                           copy_fields(NULL, right.at[j], right_schema, arena);
            Value *fields = values_alloc(arena, width);
            copy_fields(fields + copy_fields(fields, left.at[i], left_schema, arena), right.at[j],
                        right_schema, arena);
            *out++ = value_tuple(fields, width);
        }
    }
    return value_bag(tuples, left.count * right.count);
}

static void run_cross(Step *step, Rows rows) {
    Arena *arena = step->evaluator->arena;
    const Value *so_far = step_run(step->args[0], rows);
    for (size_t i = 1; i < step->expr->arg_count; i++, so_far = step->results) {
        const Value *next = step_run(step->args[i], rows);
        const Schema *first = i == 1 ? step->expr->args[0]->field.inner : NULL;
        FOR_EACH_ROW (row, rows) {
            step->results[row] =
                cross_two(step, value_items(so_far[row], arena), first,
                          value_items(next[row], arena), step->expr->args[i]->field.inner);
        }
    }
}

const Kernel aggregate_kernel = {run_aggregate, start_body};
const Kernel bag_filter_kernel = {run_filter, start_body};
const Kernel bag_map_kernel = {run_map, start_body};
const Kernel bag_sort_kernel = {run_sort, start_body};
const Kernel bag_limit_kernel = {run_limit};
const Kernel bag_cross_kernel = {run_cross};
