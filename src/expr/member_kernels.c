/* The kernels that take tuples, bags and maps apart. */
#include "data/cast.h"
#include "expr/step.h"

static void run_field(Step *step, Rows rows) {
    const Value *in = step_run(step->args[0], rows);
    Evaluator *evaluator = step->evaluator;
    size_t index = step->expr->index;
    FOR_EACH_ROW (row, rows) {
        step->results[row] = in[row].is_encoded ? member_indexes_field(&evaluator->members, in[row],
                                                                       index, evaluator->arena)
                                                : tuple_field(in[row], index, NULL);
    }
}

/* The maps that a loader makes of just the used keys share those keys, address and all. */
static void run_lookup(Step *step, Rows rows) {
    Evaluator *evaluator = step->evaluator;
    const Value *in = step_run(step->args[0], rows);
    Text key = value_text(step->expr->constant);
    size_t place = 0;
    FOR_EACH_ROW (row, rows) {
        Value map = in[row];
        if (map.is_encoded || map_is_wide(map)) {
            step->results[row] =
                member_indexes_lookup(&evaluator->members, map, key, evaluator->arena);
            continue;
        }
        Items entries = value_items(map, NULL);
        const Value *entry = place < entries.count ? &entries.at[place] : NULL;
        if (!entry || entry->bytes != key.bytes || entry->length != key.length) {
            if (!(entry = map_find_key(entries, key))) {
                step->results[row] = value_null();
                continue;
            }
            key = value_text(*entry);
            place = (size_t)(entry - entries.at);
        }
        step->results[row] = entry[1];
    }
}

/* Gives the fields as a tuple, for its parent to splice in. */
static void run_spread(Step *step, Rows rows) {
    Evaluator *evaluator = step->evaluator;
    const Value *in = step_run(step->args[0], rows);
    const Field *type = &step->expr->field;
    FOR_EACH_ROW (row, rows) {
        Items fields = value_items(in[row], evaluator->arena);
        size_t count = fields.count - size_min(step->expr->index, fields.count);
        const Value *rest = count ? fields.at + step->expr->index : NULL;
        if (type->type != TYPE_BYTEARRAY) {
            Cast cast = {evaluator->arena, &evaluator->scratch, evaluator->context->env->zone};
            Value *typed = values_alloc(evaluator->arena, count);
            for (size_t i = 0; i < count; i++)
                typed[i] = value_cast(rest[i], type, &cast);
            cast_warn(&cast, type->type, in[row], (Cause){step->expr->span, "a field"},
                      evaluator->context, evaluator->input, row);
            rest = typed;
        }
        step->results[row] = value_tuple(rest, count);
    }
}

static Value flatten(Value value, Arena *arena) {
    if (value.type == TYPE_BAG)
        return value;
    if (value.type == TYPE_MAP) {
        Items entries = value_items(value, arena);
        Value *pairs = values_alloc(arena, entries.count / 2);
        for (size_t i = 0; i < entries.count; i += 2)
            pairs[i / 2] = value_tuple(&entries.at[i], 2);
        return value_bag(pairs, entries.count / 2);
    }
    if (value.type != TYPE_TUPLE)
        value = value_tuple(arena_copy(arena, &value, sizeof value), 1);
    return value_bag(arena_copy(arena, &value, sizeof value), 1);
}

/* For an untyped value, which the schema gives one field: whatever is wider stays whole in it. */
static Value flatten_narrowly(Value value, Arena *arena) {
    Items members = value.type == TYPE_BAG ? value_items(value, arena)
                                           : (Items){arena_copy(arena, &value, sizeof value), 1};
    Value *tuples = NULL; /* Until a member does not fit. */
    for (size_t i = 0; i < members.count; i++) {
        if (members.at[i].type == TYPE_TUPLE && value_items(members.at[i], arena).count == 1)
            continue;
        tuples = tuples ? tuples : arena_copy(arena, members.at, members.count * sizeof(Value));
        tuples[i] = value_tuple(&members.at[i], 1);
    }
    return value_bag(tuples ? tuples : members.at, members.count);
}

static void run_flatten(Step *step, Rows rows) {
    const Value *in = step_run(step->args[0], rows);
    FOR_EACH_ROW (row, rows) {
        step->results[row] =
            (step->expr->op ? flatten_narrowly : flatten)(in[row], step->evaluator->arena);
    }
}

const Kernel field_kernel = {run_field};
const Kernel lookup_kernel = {run_lookup};
const Kernel spread_kernel = {run_spread};
const Kernel flatten_kernel = {run_flatten};
