/* A call of a Python function: its schema when the script is planned, and its rows when it runs. */
#include "data/format.h"
#include "data/schema_parser.h"
#include "udf/python/python_file.h"
#include "udf/python/result.h"

/* A batch of wide rows or large bags goes in several requests, to keep the processes small. */
enum { REQUEST_BYTES = 1 << 20 };

static const PythonFunction *python_of(const Function *function) {
    return (const PythonFunction *)function;
}

/* As (name, type, the fields inside it). */
static void add_field(Pickler *request, const Field *field) {
    pickle_open_tuple(request);
    pickle_add(request, field->name ? value_chararray(text_of(field->name)) : value_null());
    pickle_add(request, value_chararray(text_of(
                            type_name(field->type == TYPE_NULL ? TYPE_BYTEARRAY : field->type))));
    pickle_open_tuple(request);
    for (size_t i = 0; field->inner && i < field->inner->count; i++)
        add_field(request, &field->inner->fields[i]);
    pickle_close_tuple(request);
    pickle_close_tuple(request);
}

static bool ask_schema(const Binding *binding, Reply *reply, Error *err) {
    const PythonFunction *function = python_of(binding->function);
    Interpreter *interpreter = python_file_borrow(function->file, reply->cancelled, err);
    if (!interpreter)
        return false;
    Pickler *request = interpreter_request(interpreter, "schema");
    pickle_add(request, function->name);
    for (size_t i = 0; i < binding->arg_count; i++)
        add_field(request, &binding->args[i]->field);
    bool ok = interpreter_ask(interpreter, reply, err);
    python_file_give_back(function->file, interpreter);
    return ok;
}

/* Several fields are those of a tuple. */
static bool read_schema(Binding *binding, Items answer, Error *err) {
    const Schema *schema;
    if (answer.count != 1 || answer.at->type != TYPE_CHARARRAY)
        return true;
    if (!schema_parse_text(arena_string(binding->arena, value_text(*answer.at)), binding->arena,
                           &schema, err))
        return false;
    binding->result = schema->count == 1 ? schema->fields[0] : (Field){NULL, TYPE_TUPLE, schema};
    return true;
}

static bool bind_python(Binding *binding) {
    if (binding->option_count)
        return binding_fail(binding, "it takes no arguments in DEFINE");
    Reply reply = {binding->arena,
                   .cancelled = python_file_cancelled(python_of(binding->function)->file)};
    Error cause;
    if (ask_schema(binding, &reply, &cause) && read_schema(binding, reply.results, &cause)) {
        binding->data = arena_copy(binding->arena, &binding->result, sizeof(Field));
        return true;
    }
    if (cause.kind == ERROR_CANCELLED) {
        *binding->err = cause;
        return false;
    }
    binding_fail(binding, "%s", cause.message);
    return cause.hint[0] && error_hint(binding->err, "%s", cause.hint);
}

/* `row` counts among `rows`, and is negative if no one row is at fault. */
static bool blame(Call *call, CallRows rows, int64_t row, const Error *cause) {
    Error *err = &call->context->err;
    if (cause->kind == ERROR_CANCELLED)
        return context_give_up(call->context);
    error_set(err, cause->kind, call->expr->span, "%s: %s", call->function->name, cause->message);
    if (cause->hint[0])
        error_hint(err, "%s", cause->hint);
    if (row < 0 || (size_t)row >= rows.count)
        return false;
    Items args = rows.args[row];
    error_hint(err, "it was given %s", call_quote(call, value_tuple(args.at, args.count)));
    return context_blame_row(call->context, call->batch, rows.numbers[row]);
}

/* How many arguments every row has, or 0 if they differ. */
static size_t common_width(CallRows rows) {
    for (size_t row = 1; row < rows.count; row++)
        if (rows.args[row].count != rows.args[0].count)
            return 0;
    return rows.args[0].count;
}

/* Rows of one width go as one run of values, and others as a tuple each. Gives how many went. */
static size_t add_rows(Pickler *request, CallRows rows) {
    size_t width = common_width(rows), count = 0;
    pickle_add(request, value_int((int32_t)width));
    pickle_open_tuple(request);
    for (; count < rows.count && (count == 0 || request->out->length < REQUEST_BYTES); count++) {
        Items args = rows.args[count];
        if (width == 0)
            pickle_add(request, value_tuple(args.at, args.count));
        for (size_t i = 0; i < width; i++)
            pickle_add(request, args.at[i]);
    }
    pickle_close_tuple(request);
    return count;
}

static bool keep_results(Call *call, CallRows rows, Items results) {
    const Field *declared = call->data;
    Fitting fitting = {{call->arena, call->text, call->context->env->zone}};
    Error cause;
    if (results.count != rows.count) {
        error_set(&cause, ERROR_IO, NO_SPAN, "Python gave %zu results for %zu rows", results.count,
                  rows.count);
        return blame(call, rows, -1, &cause);
    }
    for (size_t row = 0; row < rows.count; row++) {
        Value *result = &rows.results[rows.numbers[row]];
        *result = results.at[row];
        if (result_fit(result, declared, &fitting))
            continue;
        error_set(&cause, ERROR_DATA, NO_SPAN, "its result does not fit its schema: it gave %s",
                  fitting.problem);
        return blame(call, rows, (int64_t)row, &cause);
    }
    return true;
}

/* Does the first of `rows`, as many as make one request, and leaves the rest. */
static bool call_some(Call *call, Interpreter *interpreter, CallRows *rest) {
    Type type = ((const Field *)call->data)->type;
    bool is_scalar = type != TYPE_BYTEARRAY && !type_is_nested(type);
    Pickler *request = interpreter_request(interpreter, "call");
    pickle_add(request, python_of(call->function)->name);
    pickle_add(request, value_boolean(is_scalar));
    CallRows rows = *rest;
    rows.count = add_rows(request, rows);
    *rest = (CallRows){rest->count - rows.count, rows.args + rows.count, rows.numbers + rows.count,
                       rows.results};

    Reply reply = {call->arena, call->context->env->zone, call->context->cancelled};
    Error cause;
    if (!interpreter_ask(interpreter, &reply, &cause))
        return blame(call, rows, reply.failed_row, &cause);
    bool is_one_tuple =
        is_scalar && reply.results.count == 1 && reply.results.at->type == TYPE_TUPLE;
    return keep_results(call, rows,
                        is_one_tuple ? value_items(*reply.results.at, call->arena) : reply.results);
}

static bool call_python(Call *call, CallRows rows) {
    PythonFile *file = python_of(call->function)->file;
    Error cause;
    Interpreter *interpreter = python_file_borrow(file, call->context->cancelled, &cause);
    if (!interpreter)
        return blame(call, rows, -1, &cause);
    bool ok = true;
    while (ok && rows.count)
        ok = call_some(call, interpreter, &rows);
    python_file_give_back(file, interpreter);
    return ok;
}

/* Volatile, as it may count, or draw random numbers. */
const Function python_function = {.overloads = OVERLOADS({"(any...) -> any"}),
                                  .takes_nulls = true,
                                  .is_volatile = true,
                                  .bind = bind_python,
                                  .call_rows = call_python};
