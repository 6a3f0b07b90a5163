/* The kernels that take tuples and maps apart, and that gather values for a tuple or a call. */
#include "data/cast.h"
#include "expr/function.h"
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
            Cause cause = {step->expr->span, "a field", cast_problem(type->type)};
            if (cast.lost_value)
                context_warn(evaluator->context, &cause, in[row], evaluator->input, row);
            rest = typed;
        }
        step->results[row] = value_tuple(rest, count);
    }
}

typedef struct Arguments {
    const Value **columns;
    Value *row; /* Room for one row of them, if there is no spread. */
    size_t count;
    bool has_spread;
    Call call;
    uint64_t row_count; /* So far, for a sort key. */
} Arguments;

static void start_arguments(Step *step) {
    Arena *lasting = &step->evaluator->lasting;
    size_t count = step->expr->arg_count;
    Arguments *arguments = step->state = ARENA_NEW(lasting, Arguments);
    *arguments = (Arguments){ARENA_ARRAY(lasting, const Value *, count),
                             values_alloc(lasting, count), count, step->expr->has_spread};
}

static Arguments *run_arguments(Step *step, Rows rows) {
    Arguments *arguments = step->state;
    for (size_t i = 0; i < arguments->count; i++)
        arguments->columns[i] = step_run(step->args[i], rows);
    return arguments;
}

static Items argument_items(const Step *step, size_t index, size_t row) {
    const Value *value = &((const Arguments *)step->state)->columns[index][row];
    return step->expr->args[index]->kind == EXPR_SPREAD
               ? value_items(*value, step->evaluator->arena)
               : (Items){value, 1};
}

static Items splice_row(const Step *step, size_t row) {
    size_t count = 0;
    for (size_t i = 0; i < step->expr->arg_count; i++)
        count += argument_items(step, i, row).count;
    Value *values = values_alloc(step->evaluator->arena, count), *out = values;
    for (size_t i = 0; i < step->expr->arg_count; i++) {
        Items items = argument_items(step, i, row);
        for (size_t j = 0; j < items.count; j++)
            *out++ = items.at[j];
    }
    return (Items){values, count};
}

static inline Items gather_row(const Arguments *arguments, size_t row, Value *into) {
    for (size_t i = 0; i < arguments->count; i++)
        into[i] = arguments->columns[i][row];
    return (Items){into, arguments->count};
}

static void run_tuple(Step *step, Rows rows) {
    const Arguments *arguments = run_arguments(step, rows);
    Arena *arena = step->evaluator->arena;
    FOR_EACH_ROW (row, rows) {
        Items fields = arguments->has_spread
                           ? splice_row(step, row)
                           : gather_row(arguments, row, values_alloc(arena, arguments->count));
        step->results[row] = value_tuple(fields.at, fields.count);
    }
}

static inline bool has_null(Items items) {
    for (size_t i = 0; i < items.count; i++)
        if (value_is_null(items.at[i]))
            return true;
    return false;
}

static void call_all_rows(Step *step, Arguments *arguments, Rows rows) {
    Call *call = &arguments->call;
    Items *args = arena_alloc(call->arena, rows.count * sizeof(Items));
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = rows.at[i];
        args[i] = arguments->has_spread ? splice_row(step, row)
                  : arguments->count == 1
                      ? (Items){&arguments->columns[0][row], 1}
                      : gather_row(arguments, row, values_alloc(call->arena, arguments->count));
    }
    if (context_failed(call->context) ||
        !call->function->call_rows(call, (CallRows){rows.count, args, rows.at, step->results}))
        FOR_EACH_ROW (row, rows)
            step->results[row] = value_null();
}

static void run_call(Step *step, Rows rows) {
    Evaluator *evaluator = step->evaluator;
    Arguments *arguments = run_arguments(step, rows);
    const Callee *callee = step->expr->callee;
    Call *call = &arguments->call;
    call->expr = step->expr;
    call->function = callee->function;
    call->data = callee->data;
    call->arena = evaluator->arena;
    call->text = &evaluator->scratch;
    call->members = &evaluator->members;
    call->context = evaluator->context;
    call->batch = evaluator->input;
    if (callee->function->call_rows) {
        call_all_rows(step, arguments, rows);
        return;
    }

    FunctionBody body = callee->overload->body;
    bool takes_nulls = callee->function->takes_nulls;
    const Value *only =
        arguments->count == 1 && !arguments->has_spread ? arguments->columns[0] : NULL;
    Value *out = step->results;
    FOR_EACH_ROW (row, rows) {
        Items args = only                    ? (Items){&only[row], 1}
                     : arguments->has_spread ? splice_row(step, row)
                                             : gather_row(arguments, row, arguments->row);
        call->row = row;
        call->arg_count = args.count;
        out[row] = !takes_nulls && has_null(args) ? value_null() : body(call, args.at);
    }
}

static void end_call(Step *step) {
    call_release(&((Arguments *)step->state)->call);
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

static void run_sort_key(Step *step, Rows rows) {
    Arguments *arguments = run_arguments(step, rows);
    Evaluator *evaluator = step->evaluator;
    Buffer *key = &evaluator->scratch;
    FOR_EACH_ROW (row, rows) {
        key->length = 0;
        for (size_t i = 0; i < arguments->count; i++)
            key_add(key, arguments->columns[i][row], step->expr->orders[i]);
        if (step->expr->op)
            key_add_arrival(key, evaluator->context->split, arguments->row_count++);
        step->results[row] = value_copy(value_bytearray(buffer_text(key)), evaluator->arena);
    }
}

const Kernel sort_key_kernel = {run_sort_key, start_arguments};
const Kernel field_kernel = {run_field};
const Kernel lookup_kernel = {run_lookup};
const Kernel spread_kernel = {run_spread};
const Kernel tuple_kernel = {run_tuple, start_arguments};
const Kernel call_kernel = {run_call, start_arguments, end_call};
const Kernel flatten_kernel = {run_flatten};
