/* Functions on the fields of a web server's log. */
#include "data/date_pattern.h"
#include "stdlib/hooks.h"
#include "stdlib/packages.h"

typedef struct DateConversion {
    const DatePattern *from, *to;
    Zone zone;
} DateConversion;

static bool bind_date(Binding *binding) {
    if (!binding_expect_options(binding, 0, 3))
        return false;
    const char *const *options = binding->options;
    size_t count = binding->option_count;
    const char *from = count > 1 ? options[0] : "dd/MMM/yyyy:HH:mm:ss Z";
    const char *to = count ? options[count > 1] : "yyyy-MM-dd";
    DateConversion *conversion = ARENA_NEW(binding->arena, DateConversion);
    binding->data = conversion;
    if (count > 2 && !zone_find(text_of(options[2]), &conversion->zone))
        return binding_fail(binding, "there is no time zone \"%s\"", options[2]);
    Error err;
    conversion->from = date_pattern_compile(text_of(from), binding->arena, &err);
    conversion->to = date_pattern_compile(text_of(to), binding->arena, &err);
    return (conversion->from && conversion->to) || binding_fail(binding, "%s", err.message);
}

static Value extract_date(Call *call, const Value *args) {
    const DateConversion *conversion = call->data;
    DateDefaults defaults = {conversion->zone, call->context->env->now};
    Value datetime;
    if (!date_pattern_parse(conversion->from, value_text(args[0]), defaults, &datetime))
        return call_warn(call, "got text that does not fit its pattern", args[0]);
    date_pattern_print(call_text(call), conversion->to,
                       value_datetime(datetime.integer, conversion->zone));
    return call_text_result(call);
}

static const Function functions[] = {
    {.name = "DateExtractor",
     .package = PIGGYBANK_LOGS,
     .overloads = OVERLOADS({"(chararray) -> chararray", extract_date}),
     .bind = bind_date,
     .doc = "The day in UTC of a time from Apache's log, or null. DEFINE may give the pattern to "
            "write; or those to read and to write, and then perhaps a zone.",
     .example = "DateExtractor('31/Dec/2020:22:00:00 -0500')",
     .result = "2021-01-01"},
};

const Family log_family = FAMILY("Web logs", functions);
