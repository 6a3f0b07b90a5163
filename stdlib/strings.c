/* Functions on text. */
#include "stdlib/library.h"

static Value concat(Call *call, const Value *args) {
    size_t length = 0;
    for (size_t i = 0; i < call->arg_count; i++)
        length += args[i].length;
    if (length > UINT32_MAX)
        return call_fail(call, "the result would be longer than 4 GB");
    char *joined = arena_alloc(call->arena, length), *out = joined;
    for (size_t i = 0; i < call->arg_count; i++)
        out = args[i].length ? mempcpy(out, args[i].bytes, args[i].length) : out;
    return value_of_text(call->expr->field.type, (Text){joined, length});
}

/* An untyped field from MongoDB may really hold a number. */
static Value concat_untyped(Call *call, const Value *args) {
    Value *texts = values_alloc(call->arena, call->arg_count);
    for (size_t i = 0; i < call->arg_count; i++)
        texts[i] = type_is_text(args[i].type) ? args[i] : call_cast(call, args[i], TYPE_CHARARRAY);
    return concat(call, texts);
}

static const Function functions[] = {
    {.name = "CONCAT",
     .overloads = OVERLOADS({"(chararray...) -> chararray", concat},
                            {"(bytearray...) -> bytearray", concat_untyped}),
     .glues_text = true,
     .doc = "Joins its arguments. Null if any of them is.",
     .example = "CONCAT('pig', '-', 'pen')",
     .result = "pig-pen"},
};

const Family string_family = FAMILY("Text", functions);
