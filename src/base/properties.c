#include "base/properties.h"

#include "base/buffer.h"
#include "base/utf8.h"

Text property_split(Text assignment, Text *key) {
    *key = (Text){assignment.bytes, 0};
    while (key->length < assignment.length && !strchr("=: \t", key->bytes[key->length]))
        key->length++;
    Text value = text_trim(text_from(assignment, key->length));
    return text_starts_with(value, "=") || text_starts_with(value, ":")
               ? text_trim(text_from(value, 1))
               : value;
}

/* Java writes a backslash before ":", "=" and the like. */
static void add_unescaped(Buffer *out, Text line) {
    for (size_t i = 0; i < line.length; i++) {
        i += line.bytes[i] == '\\' && i + 1 < line.length && strchr(":=#! \\", line.bytes[i + 1]);
        buffer_add_char(out, line.bytes[i]);
    }
}

/* With a backslash that is not itself escaped. */
static bool is_continued(Text line) {
    size_t count = 0;
    while (count < line.length && line.bytes[line.length - count - 1] == '\\')
        count++;
    return count % 2;
}

Map properties_parse(const char *text, Arena *arena) {
    Map properties = {0};
    Buffer entry = {0};
    for (const char *at = utf8_without_mark(text_of(text)).bytes; *at; at += *at != '\0') {
        Text line = text_trim((Text){at, strcspn(at, "\n")});
        at += strcspn(at, "\n");
        if (!entry.length && (!line.length || line.bytes[0] == '#' || line.bytes[0] == '!'))
            continue;
        bool continues = is_continued(line) && *at;
        line.length -= continues;
        add_unescaped(&entry, line);
        if (!continues || !at[1]) {
            Text key, value = property_split(buffer_text(&entry), &key);
            map_put(&properties, key, arena_string(arena, value), arena);
            entry.length = 0;
        }
    }
    buffer_free(&entry);
    return properties;
}
