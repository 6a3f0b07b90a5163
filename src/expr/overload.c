/* Chooses among a function's signatures, and casts the arguments to the one chosen. */
#include "data/schema_parser.h"
#include "expr/function.h"

#include <assert.h>
#include <limits.h>

enum { PARAMETERS_MAX = 8, NO_FIT = INT_MAX / 2, ANY_COST = 20, UNTYPED_COST = 30 };

typedef struct Signature {
    Field parameters[PARAMETERS_MAX]; /* TYPE_NULL stands for "any". */
    size_t count;
    bool last_repeats;
    Field result;
} Signature;

static bool skip(TypeReader *reader, const char *word) {
    const char *at = source_skip_blanks(reader->at);
    bool is_there = strncmp(at, word, strlen(word)) == 0;
    reader->at = is_there ? at + strlen(word) : at;
    return is_there;
}

static bool parse_parameter(TypeReader *reader, Field *field) {
    const char *label_end = reader->at = source_skip_blanks(reader->at);
    while (is_word_char(*label_end))
        label_end++;
    const char *name = NULL;
    if (*label_end == ':') {
        name = arena_string(reader->arena, text_between(reader->at, label_end));
        reader->at = label_end + 1;
    }
    *field = (Field){.name = name};
    return skip(reader, "any") || schema_parse_type(reader, field);
}

static Signature parse_signature(const char *text, Arena *arena) {
    Error err;
    TypeReader reader = {.at = text, .arena = arena, .err = &err};
    Signature signature = {0};
    bool ok = skip(&reader, "(");
    while (ok && !skip(&reader, ")")) {
        ok = signature.count < PARAMETERS_MAX &&
             parse_parameter(&reader, &signature.parameters[signature.count++]);
        signature.last_repeats = skip(&reader, "...");
        skip(&reader, ",");
    }
    ok = ok && skip(&reader, "->") && parse_parameter(&reader, &signature.result);
    assert(ok && "a function's signature is malformed");
    if (signature.result.type == TYPE_NULL)
        signature.result.type = TYPE_BYTEARRAY;
    signature.result.is_bare = true;
    return signature;
}

static int fit_cost(const Field *arg, const Field *parameter) {
    if (parameter->type == TYPE_NULL)
        return ANY_COST;
    if (arg->type == parameter->type && parameter->inner) {
        if (arg->inner && arg->inner->count != parameter->inner->count)
            return NO_FIT;
        int cost = 0;
        for (size_t i = 0; cost < NO_FIT && i < parameter->inner->count; i++) {
            Field member = schema_field(arg->inner, i);
            cost += fit_cost(&member, &parameter->inner->fields[i]);
        }
        return cost < NO_FIT ? cost : NO_FIT;
    }
    if (arg->type == parameter->type)
        return 0;
    if (arg->type == TYPE_BYTEARRAY || arg->type == TYPE_NULL)
        return UNTYPED_COST;
    bool widens = (type_is_number(arg->type) || arg->type == TYPE_BOOLEAN) &&
                  type_is_number(parameter->type) && arg->type < parameter->type;
    return widens ? (int)(parameter->type - arg->type) : NO_FIT;
}

static const Field *parameter_for(const Signature *signature, size_t index) {
    return &signature->parameters[size_min(index, signature->count - 1)];
}

/* A spread can only stand for a parameter that repeats. */
static int signature_cost(const Signature *signature, const Binding *binding) {
    size_t required = signature->count - signature->last_repeats;
    if (binding->arg_count < required ||
        (binding->arg_count > required && !signature->last_repeats))
        return NO_FIT;
    int cost = 0;
    for (size_t i = 0; cost < NO_FIT && i < binding->arg_count; i++)
        cost += binding->args[i]->kind == EXPR_SPREAD && i < required
                    ? NO_FIT
                    : fit_cost(&binding->args[i]->field, parameter_for(signature, i));
    return cost < NO_FIT ? cost : NO_FIT;
}

bool binding_fail(Binding *binding, const char *format, ...) {
    Error cause;
    va_list args;
    va_start(args, format);
    error_vset(&cause, ERROR_SCRIPT, NO_SPAN, format, args);
    va_end(args);
    return error_set(binding->err, ERROR_SCRIPT, binding->span, "%s: %s", binding->function->name,
                     cause.message);
}

static const Expr *fail_no_fit(Binding *binding) {
    const Function *function = binding->function;
    Buffer types = {0};
    for (size_t i = 0; i < binding->arg_count; i++) {
        buffer_add(&types, i ? ", " : "");
        field_format_type(&types, &binding->args[i]->field);
    }
    error_set(binding->err, ERROR_SCRIPT, binding->span, "%s cannot take (%s)", function->name,
              buffer_finish(&types, binding->arena));
    if (function->overloads->aggregate && binding->arg_count == 1 &&
        binding->args[0]->field.type != TYPE_BAG)
        error_hint(binding->err, "it works on a bag, such as GROUP makes");
    for (const Overload *overload = function->overloads; overload->signature; overload++)
        error_hint(binding->err, "it takes %s", overload->signature);
    return NULL;
}

static const Expr *cast_argument(const Expr *arg, const Field *parameter, Arena *arena) {
    bool fits =
        parameter->type == TYPE_NULL || (arg->field.type == parameter->type && !parameter->inner);
    return fits ? arg : expr_cast(arena, arg, *parameter);
}

/* The aggregate reads the first field of each tuple, so a projection need never be built. */
static void set_aggregate_input(Expr *model, const Field *parameter, Arena *arena) {
    const Expr *bag = model->args[0], *tuple = expr_bag_element(arena, bag);
    if (bag->kind == EXPR_BAG_MAP && bag->body->field.type == TYPE_TUPLE) {
        model->args = bag->args;
        model->arg_count = bag->arg_count;
        tuple = bag->body;
    }
    model->body = model->callee->overload->aggregate->counts_rows
                      ? expr_constant(arena, model->span, value_boolean(true))
                      : expr_field(arena, tuple, 0);
    if (parameter->inner)
        model->body = expr_cast(arena, model->body, parameter->inner->fields[0]);
}

const Expr *function_bind(Binding *binding) {
    const Function *function = binding->function;
    Arena *arena = binding->arena;
    Signature best = {0};
    int best_cost = NO_FIT;
    for (const Overload *overload = function->overloads; overload->signature; overload++) {
        Signature signature = parse_signature(overload->signature, arena);
        int cost = signature_cost(&signature, binding);
        if (cost < best_cost) {
            best = signature;
            best_cost = cost;
            binding->overload = overload;
        }
    }
    if (best_cost == NO_FIT)
        return fail_no_fit(binding);

    const Field any_bag = field_of_type(TYPE_BAG);
    const Aggregate *aggregate = binding->overload->aggregate;
    for (size_t i = 0; i < binding->arg_count; i++) {
        const Expr *arg = binding->args[i];
        const Field *parameter = aggregate ? &any_bag : parameter_for(&best, i);
        binding->args[i] = arg->kind == EXPR_SPREAD && parameter->type != TYPE_NULL
                               ? expr_with_field(arena, arg, *parameter)
                               : cast_argument(arg, parameter, arena);
    }
    binding->result = best.result;
    if (function->bind
            ? !function->bind(binding)
            : binding->option_count && !binding_fail(binding, "it takes no arguments in DEFINE"))
        return NULL;

    Callee *callee = ARENA_NEW(arena, Callee);
    *callee = (Callee){function, binding->overload, binding->data};
    Expr model = {aggregate ? EXPR_AGGREGATE : EXPR_CALL,
                  binding->span,
                  binding->result,
                  binding->args,
                  binding->arg_count,
                  .callee = callee};
    if (aggregate)
        set_aggregate_input(&model, &best.parameters[0], arena);
    return expr_new(arena, model);
}
