/* The kernels for comparisons and for Pig's three-valued logic. */
#include "data/compare.h"
#include "expr/step.h"

/* With no branch that the data could mislead. */
static void compare_words(const Value *a, const Value *b, Rows rows, int op, bool is_real,
                          Value *out) {
    FOR_EACH_ROW (row, rows) {
        int64_t x = is_real ? key_real_bits(a[row]) : a[row].integer;
        int64_t y = is_real ? key_real_bits(b[row]) : b[row].integer;
        bool is_known = (a[row].type != TYPE_NULL) & (b[row].type != TYPE_NULL);
        value_store(&out[row], is_known ? TYPE_BOOLEAN : TYPE_NULL,
                    op >> ((x >= y) + (x > y)) & is_known, 0);
    }
}

static void run_compare(Step *step, Rows rows) {
    const Value *a = step_run(step->args[0], rows), *b = step_run(step->args[1], rows);
    Value *out = step->results;
    int op = step->expr->op;
    Type type = step->expr->args[0]->field.type;
    if (type == step->expr->args[1]->field.type && type_is_word(type)) {
        compare_words(a, b, rows, op, type_is_real(type), out);
        return;
    }
    FOR_EACH_ROW (row, rows) {
        if (value_is_null(a[row]) || value_is_null(b[row])) {
            out[row] = value_null();
        } else if (op == COMPARE_EQUAL || op == COMPARE_UNEQUAL) {
            out[row] = value_boolean(value_equal(a[row], b[row]) == (op == COMPARE_EQUAL));
        } else {
            int order = value_compare(a[row], b[row]);
            out[row] = value_boolean(op >> (1 + (order > 0) - (order < 0)) & 1);
        }
    }
}

static void run_junction(Step *step, Rows rows) {
    bool decisive = step->expr->kind == EXPR_OR;
    Value *out = step->results;
    RowIndex *undecided = step->row_lists;
    FOR_EACH_ROW (row, rows) {
        out[row] = value_boolean(!decisive);
    }
    for (size_t i = 0; i < step->expr->arg_count && rows.count; i++) {
        const Value *in = step_run(step->args[i], rows);
        size_t count = 0;
        FOR_EACH_ROW (row, rows) {
            bool is_null = value_is_null(in[row]);
            bool decides = !is_null & (in[row].integer == decisive);
            out[row] = *((decides | is_null) ? &in[row] : &out[row]);
            undecided[count] = (RowIndex)row;
            count += !decides;
        }
        rows = (Rows){undecided, count};
    }
}

static void run_not(Step *step, Rows rows) {
    const Value *in = step_run(step->args[0], rows);
    FOR_EACH_ROW (row, rows) {
        step->results[row] =
            value_is_null(in[row]) ? value_null() : value_boolean(!in[row].integer);
    }
}

static void run_is_null(Step *step, Rows rows) {
    const Value *in = step_run(step->args[0], rows);
    FOR_EACH_ROW (row, rows) {
        step->results[row] = value_boolean(value_is_null(in[row]));
    }
}

static void copy_branch(Step *step, size_t branch, Rows rows) {
    const Value *in = step_run(step->args[branch], rows);
    FOR_EACH_ROW (row, rows) {
        step->results[row] = in[row];
    }
}

static void run_if(Step *step, Rows rows) {
    RowIndex *undecided = step->row_lists, *chosen = undecided + step->evaluator->column_length;
    size_t otherwise = step->expr->arg_count - 1;
    bool null_is_false = step->expr->op;
    for (size_t i = 0; i < otherwise && rows.count; i += 2) {
        const Value *condition = step_run(step->args[i], rows);
        size_t undecided_count = 0, chosen_count = 0;
        FOR_EACH_ROW (row, rows) {
            bool is_true = value_is_true(condition[row]);
            step->results[row] = value_null();
            chosen[chosen_count] = undecided[undecided_count] = (RowIndex)row;
            chosen_count += is_true;
            undecided_count += (!is_true) & (null_is_false | !value_is_null(condition[row]));
        }
        copy_branch(step, i + 1, (Rows){chosen, chosen_count});
        rows = (Rows){undecided, undecided_count};
    }
    copy_branch(step, otherwise, rows);
}

/* An open hash table, in which a null is an empty slot. */
typedef struct ValueSet {
    size_t mask;
    Value slots[];
} ValueSet;

static Value *set_slot(ValueSet *set, Value value) {
    for (uint64_t at = value_hash(value, 0);; at++) {
        Value *slot = &set->slots[at & set->mask];
        if (value_is_null(*slot) || value_equal(*slot, value))
            return slot;
    }
}

static void start_in(Step *step) {
    Arena *lasting = &step->evaluator->lasting;
    Items members = value_items(step->expr->constant, lasting);
    size_t size = 64;
    while (size < 4 * members.count)
        size *= 2;
    ValueSet *set = step->state = arena_zeroed(lasting, sizeof *set + size * sizeof(Value));
    set->mask = size - 1;
    for (size_t i = 0; i < members.count; i++)
        *set_slot(set, members.at[i]) = members.at[i];
}

static void run_in(Step *step, Rows rows) {
    const Value *in = step_run(step->args[0], rows);
    FOR_EACH_ROW (row, rows) {
        step->results[row] = value_is_null(in[row])
                                 ? value_null()
                                 : value_boolean(!value_is_null(*set_slot(step->state, in[row])));
    }
}

const Kernel compare_kernel = {run_compare};
const Kernel junction_kernel = {run_junction, .splits_rows = true};
const Kernel not_kernel = {run_not};
const Kernel is_null_kernel = {run_is_null};
const Kernel if_kernel = {run_if, .splits_rows = true};
const Kernel in_kernel = {run_in, start_in};
