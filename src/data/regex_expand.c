/* Fills in a replacement, as Java's Matcher.appendReplacement does. */
#include "data/regex.h"
#include "data/regex_syntax.h"

static bool read_group_name(const Regex *regex, Text *rest, size_t *group) {
    char name[256];
    const char *end = memchr(rest->bytes, '}', size_min(rest->length, sizeof name));
    if (!end)
        return false;
    size_t length = (size_t)(end - rest->bytes);
    *(char *)mempcpy(name, rest->bytes, length) = '\0';
    *rest = text_from(*rest, length + 1);
    return regex_find_group(regex, name, group);
}

static bool read_group_number(const Regex *regex, Text *rest, size_t *group) {
    if (!rest->length || !is_digit(rest->bytes[0]))
        return false;
    *group = regex_read_group_number(rest, regex_group_count(regex));
    return *group <= regex_group_count(regex);
}

bool regex_expand(const Regex *regex, Text replacement, Buffer *out) {
    for (Text rest = replacement; rest.length;) {
        char *at = buffer_reserve(out, rest.length);
        size_t group, plain = 0;
        for (; plain < rest.length && rest.bytes[plain] != '$' && rest.bytes[plain] != '\\';
             plain++)
            at[plain] = rest.bytes[plain];
        out->length += plain;
        if (!(rest = text_from(rest, plain)).length)
            break;
        if (text_skip(&rest, '$')) {
            if (!(text_skip(&rest, '{') ? read_group_name : read_group_number)(regex, &rest,
                                                                               &group))
                return false;
            buffer_add_text(out, regex_group(regex, group));
            continue;
        }
        if (text_skip(&rest, '\\') && !rest.length)
            return false;
        buffer_add_char(out, rest.bytes[0]);
        rest = text_from(rest, 1);
    }
    return true;
}
