/* hive.h: the bodies of those HiveQL functions whose meaning no Pig function has.
 * A Pig script cannot name them. src/hive checks and converts their arguments and types their
 * results, so their rows have no signature of their own. A body that needs to know a Hive type is
 * given its text as a constant argument, which EXPLAIN shows and expr_equal compares. */
#pragma once

#include "data/hive_value.h"
#include "stdlib/collections.h"

#define HIVE_BODY(function_name, body, ...)                                                        \
    { .name = (function_name), .overloads = OVERLOADS({"(any...) -> any", body}), __VA_ARGS__ }

#define HIVE_AGGREGATE(function_name, fold)                                                        \
    { .name = (function_name), .overloads = OVERLOADS({"({}) -> any", .aggregate = (fold)}) }

/* One of these, or else a function of Pig's by its name or class. */
const Function *hive_body_find(const char *name);

/* The type whose text is args[index]. */
const HiveType *call_hive_type(Call *call, const Value *args, size_t index);

static inline Cast call_hive_cast(Call *call) {
    return (Cast){call->arena, call->text, call->context->env->zone};
}

/* An ARRAY of `elements`, which it borrows. */
Value hive_array(Items elements, Arena *arena);

/* Fails the call unless a value can hold that many bytes. */
bool call_check_length(Call *call, uint64_t length);
