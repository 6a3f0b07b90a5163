#include "io/format/csv/csv.h"

#include "base/suggest.h"
#include "data/number.h"
#include "io/codec/charset.h"
#include "io/format/delimited/pig_storage.h"

typedef enum OptionName {
    DELIMITER,
    HEADER,
    FORMULAS,
    ENCODING,
    DECIMAL,
    DATES,
    SERIALS,
    SKIP,
    TOTALS,
    BOM,
    OPTION_COUNT
} OptionName;

static const struct {
    const char *name;
    const char *choices; /* Between spaces, in the order of their enum. NULL if there are many. */
    bool loads, stores;
} known[OPTION_COUNT] = {
    [DELIMITER] = {"delimiter", NULL, true, true},
    [HEADER] = {"header", "true false ignore", true, true},
    [FORMULAS] = {"formulas", "guard keep", true, true},
    [ENCODING] = {"encoding", NULL, true},
    [DECIMAL] = {"decimal", ". ,", true},
    [DATES] = {"dates", "dmy mdy ymd", true},
    [SERIALS] = {"serials", "1900 1904 none", true},
    [SKIP] = {"skip", NULL, true},
    [TOTALS] = {"totals", "keep skip", true},
    [BOM] = {"bom", "true false", false, true},
};

bool csv_parse_delimiter(const char *written, Span span, Arena *arena, char *delimiter,
                         Error *err) {
    Text text;
    if (!pig_storage_parse_delimiter(written, span, arena, &text, err))
        return false;
    *delimiter = text.bytes[0];
    return (text.length == 1 && !strchr("\"\r\n", *delimiter)) ||
           error_set(err, ERROR_SCRIPT, span,
                     "the delimiter of a CSV file is one byte, and not a quote or a line break");
}

/* Counts from 1. Gives 0 if `value` is not among them. */
static int find_choice(const char *choices, const char *value) {
    for (int number = 1; *choices; number++) {
        size_t length = strcspn(choices, " ");
        if (text_is_word((Text){choices, length}, value))
            return number;
        choices += length + (choices[length] == ' ');
    }
    return 0;
}

static bool set_option(CsvOptions *options, OptionName name, const char *value, Span span,
                       Arena *arena, Error *err) {
    int choice = known[name].choices ? find_choice(known[name].choices, value) : -1;
    if (!choice) {
        error_set(err, ERROR_SCRIPT, span, "the option \"%s\" cannot be \"%s\"", known[name].name,
                  value);
        return error_hint(err, "it is one of: %s", known[name].choices);
    }
    switch (name) {
    case DELIMITER:
        return csv_parse_delimiter(value, span, arena, &options->delimiter, err);
    case SKIP:
        return (number_parse_integer(text_of(value), &options->skipped_lines) &&
                options->skipped_lines >= 0) ||
               error_set(err, ERROR_SCRIPT, span, "\"%s\" is not a number of lines", value);
    case ENCODING:
        options->encoding = value;
        charset_close(charset_open(value, err));
        return err->kind == ERROR_NONE || error_locate(err, span);
    case HEADER:
        options->header = (HeaderOption)choice;
        break;
    case FORMULAS:
        options->keeps_formulas = choice == 2;
        break;
    case DECIMAL:
        options->spelling.decimal_mark = value[0];
        break;
    case DATES:
        options->spelling.dates = (DateOrder)choice;
        break;
    case SERIALS:
        options->spelling.serials = (Serials)choice;
        break;
    case TOTALS:
        options->totals = (TotalsOption)choice;
        break;
    default:
        options->writes_mark = choice == 1;
    }
    return true;
}

static bool refuse_option(const char *written, Text name, bool is_storing, Span span, Error *err) {
    Suggestion near = {.wanted = name};
    Buffer names = {0};
    for (OptionName i = 0; i < OPTION_COUNT; i++) {
        if (is_storing ? known[i].stores : known[i].loads) {
            suggestion_offer(&near, known[i].name);
            buffer_printf(&names, "%s%s", names.length ? ", " : "", known[i].name);
        }
    }
    error_set(err, ERROR_SCRIPT, span, "CSV has no option '%s' for %s", written,
              is_storing ? "storing" : "loading");
    suggestion_hint(&near, err);
    error_hint(err, "write each as 'NAME=VALUE', of: %s", buffer_string(&names));
    buffer_free(&names);
    return false;
}

bool csv_options_parse(const StorageSpec *spec, bool is_storing, Arena *arena, CsvOptions *options,
                       Error *err) {
    *options = (CsvOptions){0};
    for (size_t i = 0; i < spec->option_count; i++) {
        const char *written = spec->options[i], *equals = strchrnul(written, '=');
        Text name = text_trim(text_between(written, equals));
        const char *value = *equals ? equals + 1 : written;
        value += value[strspn(value, " ")] ? strspn(value, " ") : 0;
        bool is_bare_delimiter = i == 0 && !*equals && !is_letter(written[0]);
        OptionName found = is_bare_delimiter ? DELIMITER : OPTION_COUNT;
        for (OptionName each = 0; *equals && each < OPTION_COUNT; each++)
            if (text_is_word(name, known[each].name) &&
                (is_storing ? known[each].stores : known[each].loads))
                found = each;
        if (found == OPTION_COUNT)
            return refuse_option(written, name, is_storing, spec->function_span, err);
        if (!set_option(options, found, value, spec->function_span, arena, err))
            return false;
    }
    return true;
}
