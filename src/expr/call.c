#include "data/cast.h"
#include "data/format.h"
#include "expr/function.h"

#include <stdlib.h>

typedef struct Prepared {
    const Preparer *preparer;
    Arena arena;
    Text text;
    const char *constant; /* Where that text is, if it never changes there. */
    void *made;
    Error err;
} Prepared;

static void forget(Prepared *prepared) {
    if (prepared->made && prepared->preparer->release)
        prepared->preparer->release(prepared->made);
    prepared->made = NULL;
    arena_reset(&prepared->arena);
}

static void blame_call(Call *call, const Error *cause) {
    if (context_failed(call->context))
        return;
    Error *err = &call->context->err;
    error_set(err, ERROR_DATA, call->expr->span, "%s: %s", call->function->name, cause->message);
    if (cause->hint[0])
        error_hint(err, "%s", cause->hint);
    context_blame_row(call->context, call->batch, call->row);
}

static const char *constant_place(const Expr *call, Text text) {
    for (size_t i = 0; i < call->arg_count; i++) {
        const Expr *arg = call->args[i];
        if (arg->kind == EXPR_CONSTANT && type_is_text(arg->constant.type) &&
            arg->constant.bytes == text.bytes)
            return text.bytes;
    }
    return NULL;
}

static __attribute__((noinline)) void *prepare(Call *call, const Value *args, size_t index,
                                               const Preparer *preparer) {
    Text text = value_text(args[index]);
    Prepared *prepared = call->prepared[index];
    if (!prepared || prepared->text.length != text.length ||
        !bytes_equal(prepared->text.bytes, text.bytes, text.length)) {
        if (!prepared)
            prepared = call->prepared[index] = NEW(Prepared);
        forget(prepared);
        prepared->preparer = preparer;
        prepared->text = (Text){arena_string(&prepared->arena, text), text.length};
        prepared->constant = constant_place(call->expr, text);
        prepared->made = preparer->make(prepared->text, &prepared->arena, &prepared->err);
    }
    if (!prepared->made && preparer->failure_is_null)
        call_warn(call, "got a bad pattern", args[index]);
    else if (!prepared->made)
        blame_call(call, &prepared->err);
    return prepared->made;
}

void *call_prepare(Call *call, const Value *args, size_t index, const Preparer *preparer) {
    const Prepared *prepared = call->prepared[index];
    bool is_ready = prepared && prepared->made && prepared->constant == args[index].bytes &&
                    prepared->text.length == args[index].length;
    return is_ready ? prepared->made : prepare(call, args, index, preparer);
}

Value call_fail(Call *call, const char *format, ...) {
    Error cause;
    va_list args;
    va_start(args, format);
    error_vset(&cause, ERROR_DATA, NO_SPAN, format, args);
    va_end(args);
    blame_call(call, &cause);
    return value_null();
}

Value call_warn(Call *call, const char *problem, Value offender) {
    Cause cause = {call->expr->span, call->function->name, problem, "gave null"};
    context_warn(call->context, &cause, offender, call->batch, call->row);
    return value_null();
}

const char *call_quote(Call *call, Value value) {
    Buffer quoted = {0};
    value_format_quoted(&quoted, value);
    return buffer_finish(&quoted, call->arena);
}

Value call_cast(Call *call, Value value, Type to) {
    Buffer scratch = {0};
    Cast cast = {call->arena, &scratch, call->context->env->zone};
    Field field = field_of_type(to);
    Value result = value_cast(value, &field, &cast);
    buffer_free(&scratch);
    cast_warn(&cast, to, value, (Cause){call->expr->span, "an argument"}, call->context,
              call->batch, call->row);
    return result;
}

void call_release(Call *call) {
    for (size_t i = 0; i < PREPARED_ARGS_MAX; i++) {
        if (!call->prepared[i])
            continue;
        forget(call->prepared[i]);
        arena_free(&call->prepared[i]->arena);
        free(call->prepared[i]);
    }
}
