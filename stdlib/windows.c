/* Piggybank's Over, which gives SQL's window functions on a bag that is already in order. */
#include "data/compare.h"
#include "data/schema_parser.h"
#include "stdlib/collections.h"

enum { BEFORE_ARG = 2, AFTER_ARG = 3, FIRST_EXTRA_ARG = 4, UNBOUNDED = -1 };

typedef struct Window {
    Call *call;
    const struct WindowFunction *function;
    Items tuples;
    int64_t before, after;
    Items extras;   /* The arguments after the bounds. */
    Value *results; /* One for each tuple. They start as nulls. */
} Window;

typedef struct WindowFunction {
    const char *name;
    void (*run)(const Window *window);
    Type result; /* TYPE_NULL for the type of the first field. */
    const Aggregate *aggregate;
    Type input; /* What an aggregate's values are cast to. */
} WindowFunction;

static int64_t window_start(const Window *window, size_t row) {
    return window->before == UNBOUNDED ? 0 : (int64_t)row - window->before;
}

static int64_t window_end(const Window *window, size_t row) {
    return window->after == UNBOUNDED ? (int64_t)window->tuples.count
                                      : (int64_t)row + window->after + 1;
}

static size_t clamp(const Window *window, int64_t row) {
    return row < 0 ? 0 : size_min((size_t)row, window->tuples.count);
}

static Value first_field(const Window *window, int64_t row, Value absent) {
    bool is_inside = (uint64_t)row < window->tuples.count;
    return is_inside ? tuple_field(window->tuples.at[row], 0, window->call->arena) : absent;
}

static int64_t integer_argument(Call *call, Items args, size_t index, int64_t absent) {
    if (index >= args.count)
        return absent;
    if (type_is_integer(args.at[index].type) &&
        args.at[index].integer == (int32_t)args.at[index].integer)
        return args.at[index].integer;
    call_fail(call, "%s is not an int", call_quote(call, args.at[index]));
    return absent;
}

static void fold_row(const Window *window, Value *state, size_t row) {
    Value value = first_field(window, (int64_t)row, value_null());
    value = call_cast(window->call, value, window->function->input);
    window->function->aggregate->add(&(AggregateInput){&state, 0, &value, 1, window->call->arena});
}

/* With text of its own, since an aggregate may write over that of its state. */
static void copy_state(Value *into, const Value *from, size_t width, Arena *arena) {
    for (size_t i = 0; i < width; i++)
        into[i] = value_copy(from[i], arena);
}

/* A window is the rows before `pivot`, for which every suffix has been folded, and those from it
 * on, which are folded as they come. So each row is folded twice at most, however wide the window.
 */
static void run_aggregate(const Window *window) {
    const Aggregate *aggregate = window->function->aggregate;
    Arena *arena = window->call->arena;
    size_t width = aggregate->state_width, size = width * sizeof(Value), pivot = 0, end = 0;
    Value *suffixes = arena_zeroed(arena, (window->tuples.count + 1) * size);
    Value *tail = arena_zeroed(arena, size), *whole = arena_zeroed(arena, size);
    for (size_t row = 0; row < window->tuples.count; row++) {
        size_t start = clamp(window, window_start(window, row));
        while (end < size_max(start, clamp(window, window_end(window, row))))
            fold_row(window, tail, end++);
        if (start > pivot) {
            memset(tail, 0, size);
            for (size_t i = pivot = end; i-- > start;) {
                copy_state(&suffixes[i * width], &suffixes[(i + 1) * width], width, arena);
                fold_row(window, &suffixes[i * width], i);
            }
        }
        copy_state(whole, &suffixes[start * width], width, arena);
        aggregate->merge(whole, tail, arena);
        window->results[row] = aggregate->finish(whole, arena);
    }
}

static void run_first_value(const Window *window) {
    for (size_t row = 0; row < window->tuples.count; row++)
        window->results[row] = first_field(window, window_start(window, row), value_null());
}

static void run_last_value(const Window *window) {
    for (size_t row = 0; row < window->tuples.count; row++) {
        int64_t end = (int64_t)clamp(window, window_end(window, row));
        window->results[row] = first_field(window, end - 1, value_null());
    }
}

static void shift(const Window *window, int sign) {
    int64_t distance = sign * integer_argument(window->call, window->extras, 0, 1);
    Value absent = window->extras.count > 1 ? window->extras.at[1] : value_null();
    for (size_t row = 0; row < window->tuples.count; row++)
        window->results[row] = first_field(window, (int64_t)row + distance, absent);
}

static void run_lead(const Window *window) {
    shift(window, 1);
}

static void run_lag(const Window *window) {
    shift(window, -1);
}

static void run_row_number(const Window *window) {
    for (size_t row = 0; row < window->tuples.count; row++)
        window->results[row] = value_int((int32_t)row + 1);
}

static bool ties_with_previous(const Window *window, size_t row) {
    Arena *arena = window->call->arena;
    for (size_t i = 0; i < window->extras.count; i++) {
        size_t column = (size_t)integer_argument(window->call, window->extras, i, 0);
        if (!value_equal(tuple_field(window->tuples.at[row - 1], column, arena),
                         tuple_field(window->tuples.at[row], column, arena)))
            return false;
    }
    return true;
}

static void assign_ranks(const Window *window, bool is_dense) {
    if (window->extras.count == 0)
        call_fail(window->call, "a rank needs, after the bounds, the columns that give the order");
    for (size_t row = 0, rank = 0; row < window->tuples.count; row++) {
        if (row == 0 || !ties_with_previous(window, row))
            rank = (is_dense ? rank : row) + 1;
        window->results[row] = value_int((int32_t)rank);
    }
}

static void run_rank(const Window *window) {
    assign_ranks(window, false);
}

static void run_dense_rank(const Window *window) {
    assign_ranks(window, true);
}

static void run_percent_rank(const Window *window) {
    assign_ranks(window, false);
    for (size_t row = 0; row < window->tuples.count; row++)
        window->results[row] = value_double((double)(window->results[row].integer - 1) /
                                            (double)(window->tuples.count - 1));
}

static void run_cume_dist(const Window *window) {
    for (size_t row = 0; row < window->tuples.count; row++)
        window->results[row] = value_double((double)(row + 1) / (double)window->tuples.count);
}

static void run_ntile(const Window *window) {
    int64_t tiles = integer_argument(window->call, window->extras, 0, 0);
    if (tiles < 1)
        call_fail(window->call, "ntile needs, after the bounds, a number of tiles above 0");
    for (size_t row = 0; row < window->tuples.count; row++)
        window->results[row] =
            value_int((int32_t)(row * clamp(window, tiles) / window->tuples.count + 1));
}

static Value over(Call *call, const Value *args) {
    if (value_is_null(args[0]))
        return value_null();
    Items given = {args, call->arg_count}, tuples = value_items(args[0], call->arena);
    size_t first_extra = size_min(FIRST_EXTRA_ARG, given.count);
    Window window = {call,
                     call->data,
                     tuples,
                     integer_argument(call, given, BEFORE_ARG, UNBOUNDED),
                     integer_argument(call, given, AFTER_ARG, 0),
                     {args + first_extra, given.count - first_extra},
                     ARENA_ARRAY(call->arena, Value, tuples.count)};
    window.function->run(&window);
    Type type = call->expr->field.inner->fields[0].type;
    Value *wrapped = values_alloc(call->arena, tuples.count);
    for (size_t row = 0; row < tuples.count; row++) {
        window.results[row] = call_cast(call, window.results[row], type);
        wrapped[row] = value_tuple(&window.results[row], 1);
    }
    return value_bag(wrapped, tuples.count);
}

/* Reads "count", or a name such as "sum(int)". The result is what the aggregate itself gives. */
static bool find_aggregate(Binding *binding, Text name, WindowFunction *found) {
    static const char *const names[] = {"AVG", "COUNT", "MAX", "MIN", "SUM"};
    const char *open = memchr(name.bytes, '(', name.length);
    Type input = TYPE_BYTEARRAY;
    if (open && text_ends_with(name, ")")) {
        input = type_named(text_between(open + 1, text_end(name) - 1));
        name = text_between(name.bytes, open);
    }
    for (size_t i = 0; input != TYPE_NULL && i < COUNT_OF(names); i++) {
        if (!text_is_word(name, names[i]))
            continue;
        Arena *arena = binding->arena;
        const Expr *bag = expr_null(arena, field_of_bag(NULL, SCHEMA_OF(arena, {NULL, input})));
        Error ignored;
        const Expr *call = function_bind(&(Binding){
            library_find(names[i]), .args = &bag, .arg_count = 1, .arena = arena, .err = &ignored});
        if (call)
            *found = (WindowFunction){names[i], run_aggregate, call->field.type,
                                      call->callee->overload->aggregate, call->body->field.type};
        return call != NULL;
    }
    return false;
}

static bool find_function(Binding *binding, WindowFunction *found) {
    static const WindowFunction others[] = {
        {"row_number", run_row_number, TYPE_INT},
        {"first_value", run_first_value},
        {"last_value", run_last_value},
        {"lead", run_lead},
        {"lag", run_lag},
        {"rank", run_rank, TYPE_INT},
        {"dense_rank", run_dense_rank, TYPE_INT},
        {"percent_rank", run_percent_rank, TYPE_DOUBLE},
        {"cume_dist", run_cume_dist, TYPE_DOUBLE},
        {"ntile", run_ntile, TYPE_INT},
    };
    Text name = expr_constant_text(binding->args[1]);
    if (!name.bytes)
        return binding_fail(binding, "its second argument must be a name in quotes");
    Suggestion suggestion = {name};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        *found = others[i];
        if (text_is_word(name, found->name))
            return true;
        suggestion_offer(&suggestion, found->name);
    }
    if (find_aggregate(binding, name, found))
        return true;
    binding_fail(binding, "there is no window function \"%.*s\"", TEXT_ARGS(name));
    return suggestion_hint(&suggestion, binding->err);
}

/* DEFINE gives "type", "name:type", or "true" for a field like the bag's first. */
static Field declared_result(const Binding *binding, Field first) {
    if (binding->option_count == 0)
        return field_of_type(TYPE_BYTEARRAY);
    Text option = text_of(binding->options[0]);
    if (text_is_word(option, "true"))
        return (Field){first.name ? arena_printf(binding->arena, "%s_over", first.name) : NULL,
                       first.type};
    const char *colon = strchr(option.bytes, ':');
    Type type = type_named(text_trim(colon ? text_of(colon + 1) : option));
    return (Field){colon ? arena_string(binding->arena, text_between(option.bytes, colon))
                         : "result",
                   type == TYPE_NULL ? TYPE_BYTEARRAY : type};
}

static bool bind_over(Binding *binding) {
    WindowFunction *function = ARENA_NEW(binding->arena, WindowFunction);
    if (!binding_expect_options(binding, 0, 1) || !find_function(binding, function))
        return false;
    Field first = schema_field(binding->args[0]->field.inner, 0);
    Field result = declared_result(binding, first);
    /* Pig keeps the value whatever was declared, so a type that would cut it short gives way. */
    Type real = function->result == TYPE_NULL ? first.type : function->result;
    if (type_is_number(real) && type_is_number(result.type) && real > result.type)
        result.type = real;
    binding->result.inner = SCHEMA_OF(binding->arena, result);
    binding->data = function;
    return true;
}

static const Function functions[] = {
    {.name = "Over",
     .package = PIGGYBANK_EVALUATION,
     .overloads = OVERLOADS({"({}, function:chararray, any...) -> {}", over}),
     .takes_nulls = true,
     .bind = bind_over,
     .doc = "One result for each tuple, of count, sum(type), avg(type), min(type), max(type), "
            "row_number, first_value, last_value, lead, lag, rank, dense_rank, percent_rank, "
            "cume_dist or ntile. Next come the window's rows before and after, where -1 is all "
            "(by default -1 and 0), then the function's own arguments. DEFINE may give the "
            "result's `type` or `name:type`.",
     .example = "Over({(1), (2), (4)}, 'sum(int)')",
     .result = "{(1),(3),(7)}"},
};

const Family window_family = FAMILY("Windows", functions);
