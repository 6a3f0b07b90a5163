/* Finds the bodies of HiveQL's functions, and holds those of CAST and of the conditions. */
#include "stdlib/hive.h"

#include "data/compare.h"

static void *make_type(Text text, Arena *arena, Error *err) {
    return (void *)hive_type_parse(text.bytes, arena, err);
}

const HiveType *call_hive_type(Call *call, const Value *args, size_t index) {
    static const Preparer preparer = {make_type};
    const HiveType *type = call_prepare(call, args, index, &preparer);
    return type ? type : hive_type_of(HIVE_VOID);
}

bool call_check_length(Call *call, uint64_t length) {
    if (length > UINT32_MAX)
        call_fail(call, "the result would be longer than 4 GB");
    return length <= UINT32_MAX;
}

static Value cast(Call *call, const Value *args) {
    static const char *const problems[HIVE_KIND_COUNT] = {
        [HIVE_TINYINT] = "got a value that is not a tinyint",
        [HIVE_SMALLINT] = "got a value that is not a smallint",
        [HIVE_INT] = "got a value that is not an int",
        [HIVE_BIGINT] = "got a value that is not a bigint",
        [HIVE_FLOAT] = "got a value that is not a float",
        [HIVE_DOUBLE] = "got a value that is not a double",
        [HIVE_DATE] = "got a value that is not a date",
        [HIVE_TIMESTAMP] = "got a value that is not a timestamp",
    };
    const HiveType *from = call_hive_type(call, args, 1), *to = call_hive_type(call, args, 2);
    if (context_failed(call->context))
        return value_null();
    Cast conversion = call_hive_cast(call);
    Value result = hive_value_cast(args[0], from, to, &conversion);
    if (conversion.lost_value)
        call_warn(call, problems[to->kind] ? problems[to->kind] : "got a value that does not fit",
                  args[0]);
    if (conversion.lost_digits)
        hive_report_cut_timestamp(call->context, (Cause){call->expr->span, call->function->name},
                                  args[0], call->batch, call->row);
    return result;
}

static Value printed(Call *call, const Value *args) {
    const HiveType *type = call_hive_type(call, args, 1);
    if (args[0].type == TYPE_CHARARRAY && type->kind == HIVE_STRING)
        return args[0];
    hive_value_format(call_text(call), args[0], type);
    if (!call_check_length(call, call->text->length))
        return value_null();
    return value_of_text(call->expr->field.type, value_text(call_text_result(call)));
}

static Value null_safe_equal(Call *call, const Value *args) {
    return value_boolean(value_equal(args[0], args[1]));
}

static Value coalesce(Call *call, const Value *args) {
    size_t i = 0;
    while (i + 1 < call->arg_count && value_is_null(args[i]))
        i++;
    return args[i];
}

/* `variant` is 1 for the greatest and -1 for the least. */
static Value extreme(Call *call, const Value *args) {
    Value best = args[0];
    for (size_t i = 1; i < call->arg_count; i++)
        if (value_compare(args[i], best) * call->function->variant > 0)
            best = args[i];
    return best;
}

/* These two look at their first argument just once, which matters if that is random. */
static Value between(Call *call, const Value *args) {
    bool has_low = !value_is_null(args[1]), has_high = !value_is_null(args[2]);
    if (value_is_null(args[0]))
        return value_null();
    if ((has_low && value_compare(args[0], args[1]) < 0) ||
        (has_high && value_compare(args[0], args[2]) > 0))
        return value_boolean(false);
    return has_low && has_high ? value_boolean(true) : value_null();
}

static Value choose_case(Call *call, const Value *args) {
    for (size_t i = 1; !value_is_null(args[0]) && i + 1 < call->arg_count; i += 2)
        if (value_equal(args[0], args[i]))
            return args[i + 1];
    return args[call->arg_count - 1];
}

static Value element_at(Call *call, const Value *args) {
    bool is_there = args[0].integer >= 1 && (size_t)args[0].integer < call->arg_count;
    return is_there ? args[args[0].integer] : value_null();
}

static Value position_among(Call *call, const Value *args) {
    for (size_t i = 1; !value_is_null(args[0]) && i < call->arg_count; i++)
        if (value_equal(args[0], args[i]))
            return value_int((int32_t)i);
    return value_int(0);
}

static const Function functions[] = {
    HIVE_BODY("cast", cast, .shortens_text = true),
    HIVE_BODY("printed", printed, .takes_nulls = true),
    HIVE_BODY("null_safe_equal", null_safe_equal, .takes_nulls = true),
    HIVE_BODY("coalesce", coalesce, .takes_nulls = true),
    HIVE_BODY("greatest", extreme, .variant = 1),
    HIVE_BODY("least", extreme, .variant = -1),
    HIVE_BODY("between", between, .takes_nulls = true),
    HIVE_BODY("case", choose_case, .takes_nulls = true),
    HIVE_BODY("elt", element_at, .takes_nulls = true),
    HIVE_BODY("field", position_among, .takes_nulls = true),
};

static const Family general_family = FAMILY(NULL, functions);
extern const Family hive_number_family, hive_string_family, hive_pattern_family,
    hive_encoding_family, hive_date_family, hive_collection_family, hive_json_family,
    hive_aggregate_family;

const Function *hive_body_find(const char *name) {
    static const Family *const families[] = {
        &general_family,         &hive_number_family,   &hive_string_family,
        &hive_pattern_family,    &hive_encoding_family, &hive_date_family,
        &hive_collection_family, &hive_json_family,     &hive_aggregate_family};
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (size_t j = 0; j < families[i]->count; j++)
            if (strcmp(families[i]->functions[j].name, name) == 0)
                return &families[i]->functions[j];
    return library_find(name);
}
