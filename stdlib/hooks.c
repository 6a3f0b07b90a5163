#include "stdlib/hooks.h"

#include "data/number.h"

#include <assert.h>

bool binding_expect_options(Binding *binding, size_t least, size_t most) {
    if (binding->option_count < least)
        return binding_fail(binding, "it needs arguments in DEFINE, as in %s(%s)",
                            binding->function->name, binding->function->define);
    if (binding->option_count <= most)
        return true;
    if (most == 0)
        return binding_fail(binding, "it takes no arguments in DEFINE");
    return binding_fail(binding, "it takes at most %zu argument%s in DEFINE", most,
                        most > 1 ? "s" : "");
}

bool binding_integer_option(Binding *binding, size_t index, int64_t least, int64_t *number) {
    const char *option = binding->options[index];
    if (number_parse_integer(text_of(option), number) && *number >= least && *number <= INT32_MAX)
        return true;
    return binding_fail(binding, "\"%s\" in DEFINE is not a whole number from %lld to %d", option,
                        (long long)least, INT32_MAX);
}

bool binding_fraction_option(Binding *binding, size_t index, double *fraction) {
    const char *option = binding->options[index];
    return (number_parse_double(text_of(option), fraction) && *fraction >= 0 && *fraction <= 1) ||
           binding_fail(binding, "\"%s\" is not a fraction from 0 to 1", option);
}

const Expr *expr_call(const Function *function, ExprList args, const Expr *place, Arena *arena) {
    Error err;
    const Expr *call = function_bind(&(Binding){function, .args = args.at, .arg_count = args.count,
                                                .span = place->span, .arena = arena, .err = &err});
    assert(call);
    return expr_with_field(arena, call, field_named(call->field, place->field.name));
}
