#include "data/bson.h"

static size_t prefixed_size(Text rest, size_t uncounted) {
    return rest.length >= 4 ? load_u32(rest.bytes) + uncounted : SIZE_MAX;
}

static size_t regex_size(Text rest) {
    const char *pattern_end = memchr(rest.bytes, 0, rest.length);
    if (!pattern_end)
        return SIZE_MAX;
    const char *end = memchr(pattern_end + 1, 0, (size_t)(text_end(rest) - pattern_end - 1));
    return end ? (size_t)(end + 1 - rest.bytes) : SIZE_MAX;
}

size_t bson_rare_value_size(uint8_t type, Text rest) {
    size_t size;
    switch (type) {
    case BSON_TYPE_UNDEFINED:
    case BSON_TYPE_MINKEY:
    case BSON_TYPE_MAXKEY:
        return 0;
    case BSON_TYPE_CODEWSCOPE:
        size = bson_document_size(rest);
        return size ? size : SIZE_MAX;
    case BSON_TYPE_BINARY:
        return prefixed_size(rest, 5);
    case BSON_TYPE_REGEX:
        return regex_size(rest);
    case BSON_TYPE_CODE:
    case BSON_TYPE_SYMBOL:
        return bson_string_size(rest);
    case BSON_TYPE_DBPOINTER:
        size = bson_string_size(rest);
        return size == SIZE_MAX ? size : size + BSON_OID_SIZE;
    default:
        return SIZE_MAX;
    }
}

bool bson_find(Text document, Text key, BsonElement *element) {
    for (BsonWalk walk = bson_walk(document); bson_next(&walk, element);)
        if (element->key.length == key.length &&
            bytes_equal(element->key.bytes, key.bytes, key.length))
            return true;
    return false;
}

size_t bson_count_elements(Text document) {
    size_t count = 0;
    BsonElement element;
    for (BsonWalk walk = bson_walk(document); bson_next(&walk, &element);)
        count++;
    return count;
}

static bool is_sound(Text document, int depth) {
    BsonWalk walk = bson_walk(document);
    for (BsonElement element; bson_next(&walk, &element);)
        if (bson_is_nested(element.type) &&
            (depth == NESTING_MAX || !is_sound(element.value, depth + 1)))
            return false;
    return bson_walk_ended(&walk);
}

bool bson_is_sound(Text document) {
    return is_sound(document, 1);
}

bool bson_is_deeper_than(Text document, int depth) {
    enum { LEVEL_SIZE_MIN = 2 + BSON_EMPTY_SIZE };
    if (document.length <= (size_t)depth * LEVEL_SIZE_MIN)
        return false;
    BsonElement element;
    for (BsonWalk walk = bson_walk(document); depth && bson_next(&walk, &element);)
        if (bson_is_nested(element.type) && bson_is_deeper_than(element.value, depth - 1))
            return true;
    return depth == 0;
}
