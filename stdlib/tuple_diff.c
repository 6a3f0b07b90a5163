/* TupleDiff, which tells in words how two tuples differ. */
#include "data/compare.h"
#include "stdlib/collections.h"

enum { ADDED, MISSING, CHANGED, SEPARATOR, RENAMED, OPENER, CLOSER, WORD_COUNT };

typedef struct Side {
    Value value;
    Field field;
} Side;

static Side side_field(Side tuple, size_t index, Arena *arena) {
    return (Side){tuple_field(tuple.value, index, arena), schema_field(tuple.field.inner, index)};
}

static const char *name_of(Call *call, const char *before, const char *after, size_t index) {
    const char *const *words = call->data;
    if (!before && !after)
        return arena_printf(call->arena, "%zu", index);
    if (before && after && strcmp(before, after) == 0)
        return before;
    return arena_printf(call->arena, "%s%s%s", before ? before : "null", words[RENAMED],
                        after ? after : "null");
}

static bool is_among(const char *name, Items names) {
    for (size_t i = 0; i < names.count; i++)
        if (text_is(value_text(names.at[i]), name))
            return true;
    return false;
}

/* `path` leads to the two tuples, and `closer` follows what is said of each of their fields. */
static void add_changes(Call *call, Side before, Side after, const char *path, const char *closer,
                        Items ignored) {
    const char *const *words = call->data;
    Buffer *out = call->text;
    size_t count = size_max(value_items(before.value, call->arena).count,
                            value_items(after.value, call->arena).count);
    for (size_t i = 0; i < count; i++) {
        Side a = side_field(before, i, call->arena), b = side_field(after, i, call->arena);
        if (value_equal(a.value, b.value))
            continue;
        const char *name = name_of(call, a.field.name, b.field.name, i);
        size_t length = out->length;
        if (is_among(name, ignored))
            continue;
        if (a.field.type == TYPE_TUPLE && a.value.type == TYPE_TUPLE && b.value.type == TYPE_TUPLE)
            add_changes(call, a, b, arena_printf(call->arena, "%s%s%s", path, name, words[OPENER]),
                        words[CLOSER], (Items){0});
        else
            buffer_printf(out, "%s%s%s", words[SEPARATOR], path, name);
        buffer_add(out, out->length > length ? closer : "");
    }
}

static Value tuple_diff(Call *call, const Value *args) {
    const char *const *words = call->data;
    if (value_is_null(args[0]) != value_is_null(args[1]))
        return value_chararray(text_of(words[value_is_null(args[0]) ? ADDED : MISSING]));
    buffer_add(call_text(call), words[CHANGED]);
    add_changes(call, (Side){args[0], call->expr->args[0]->field},
                (Side){args[1], call->expr->args[1]->field}, "", "",
                (Items){args + 2, call->arg_count - 2});
    return call->text->length > strlen(words[CHANGED]) ? call_text_result(call) : value_null();
}

static bool bind_words(Binding *binding) {
    static const char *const usual[WORD_COUNT] = {"added", "missing", "changed", " ",
                                                  "/",     "(",       ")"};
    binding->data = binding->option_count ? binding->options : usual;
    if (exprs_have_spread(binding->args, binding->arg_count))
        return binding_fail(binding, "it needs a schema");
    return !binding->option_count || binding->option_count == WORD_COUNT ||
           binding_fail(binding, "it takes %d arguments in DEFINE, or none", WORD_COUNT);
}

static const Function functions[] = {
    {.name = "TupleDiff",
     .package = DATAFU_UTIL,
     .overloads =
         OVERLOADS({"(old:(), new:(), ignored:chararray...) -> tuplediff:chararray", tuple_diff}),
     .takes_nulls = true,
     .bind = bind_words,
     .doc = "`added`, `missing`, or `changed` and the fields that differ, by name or position; or "
            "null if none does. DEFINE may replace those three words, then the space, the `/` "
            "between an old and a new name, and the two parentheses.",
     .example = "TupleDiff((1, 'sow', 4), (1, 'boar', 5), '2')",
     .result = "changed 1"},
};

const Family tuple_diff_family = FAMILY("Differences", functions);
