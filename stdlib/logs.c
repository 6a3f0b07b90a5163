/* Functions on the fields of a web server's log. */
#include "data/date_pattern.h"
#include "data/number.h"
#include "stdlib/hooks.h"
#include "stdlib/packages.h"
#include "stdlib/unicode.h"

#define PIGGYBANK_LOGS PIGGYBANK_EVALUATION ".util.apachelogparser"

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

static Text text_before(Text text, const char *stops) {
    size_t length = 0;
    while (length < text.length && !memchr(stops, text.bytes[length], strlen(stops)))
        length++;
    return (Text){text.bytes, length};
}

/* As java.net.URL, which knows few schemes but takes almost anything after one. */
static bool find_host(Text url, Text *host) {
    static const char *const schemes[] = {"http", "https", "ftp", "file", "mailto"};
    Text scheme = text_before(url, ":");
    bool is_known = false;
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        is_known |= text_is_word(scheme, schemes[i]);
    if (!is_known || scheme.length == url.length)
        return false;
    Text rest = text_from(url, scheme.length);
    *host = text_of("");
    if (!text_starts_with(rest, "://"))
        return true;
    Text server = text_before(text_from(rest, strlen("://")), "/?#");
    const char *user_end = memrchr(server.bytes, '@', server.length);
    server = user_end ? text_between(user_end + 1, text_end(server)) : server;
    bool is_bracketed = text_starts_with(server, "[");
    *host = text_before(server, is_bracketed ? "]" : ":");
    if (is_bracketed && host->length++ == server.length)
        return false;
    Text port = text_from(server, host->length);
    int64_t number;
    return !port.length || text_is(port, ":") ||
           (port.bytes[0] == ':' && number_parse_integer(text_from(port, 1), &number) &&
            number >= -1 && number <= INT32_MAX);
}

static Value extract_host(Call *call, const Value *args) {
    Text host;
    if (!find_host(text_trim(value_text(args[0])), &host))
        return call_warn(call, "got text that is not a URL", args[0]);
    return value_chararray(unicode_to_case(host, CASE_LOWER, call->arena));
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
    {.name = "HostExtractor",
     .package = PIGGYBANK_LOGS,
     .overloads = OVERLOADS({"(url:chararray) -> chararray", extract_host}),
     .doc = "The host of a URL in lower case, or null.",
     .example = "HostExtractor('https://Example.org:8443/a')",
     .result = "example.org"},
};

const Family log_family = FAMILY("Web logs", functions);
