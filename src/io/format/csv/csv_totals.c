/* A row of totals is a word such as "Total", and then only numbers and empty cells. */
#include "io/format/csv/csv_table.h"

size_t csv_totals_start(Text records, Dialect dialect) {
    static const char *const words[] = {"total", "totals", "grand total", "sum"};
    Text text = records;
    while (text.length && (is_space(text_end(text)[-1]) || text_end(text)[-1] == dialect.delimiter))
        text.length--;
    size_t start = scanner_whole_records(text, dialect);
    const char *at = text.bytes + start, *end = text_end(text);
    while (at < end && (*at == dialect.delimiter || *at == ' ' || *at == '"'))
        at++;
    Text label = {at, 0};
    for (; at < end && *at != dialect.delimiter; at++)
        label.length = strchr(" :\"", *at) ? label.length : (size_t)(at + 1 - label.bytes);
    bool has_number = false;
    for (; at < end && (!is_letter(*at) || (*at == 'E' && is_digit(at[-1]))); at++)
        has_number |= is_digit(*at);
    for (size_t i = 0; at == end && has_number && i < COUNT_OF(words); i++)
        if (text_is_word(label, words[i]))
            return start;
    return records.length;
}
