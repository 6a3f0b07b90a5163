#include "io/mongo/command.h"

Text command_keep(bson_t *document, Arena *arena) {
    Text bytes = document ? command_bytes(document) : (Text){0};
    if (document)
        bytes.bytes = arena_copy(arena, bytes.bytes, bytes.length);
    bson_destroy(document);
    return bytes;
}

void command_add(bson_t *command, const char *key, Text document) {
    bson_t view;
    if (command_view(&view, document))
        BSON_APPEND_DOCUMENT(command, key, &view);
}

void command_add_list(bson_t *command, const char *key, const bson_t *list) {
    bson_t array;
    bson_iter_t element;
    BSON_APPEND_ARRAY_BEGIN(command, key, &array);
    bson_iter_init(&element, list);
    for (uint32_t i = 0; bson_iter_next(&element); i++) {
        char digits[16];
        const char *index;
        bson_uint32_to_string(i, &index, digits, sizeof digits);
        bson_append_iter(&array, index, -1, &element);
    }
    bson_append_array_end(command, &array);
}

BsonElement reply_element(Text reply, const char *path) {
    BsonElement element = {.type = reply.length ? BSON_TYPE_DOCUMENT : 0, .value = reply};
    while (*path) {
        Text key = {path, strcspn(path, ".")};
        if (!bson_is_nested(element.type) || !bson_find(element.value, key, &element))
            return (BsonElement){0};
        path = text_end(key) + (*text_end(key) == '.');
    }
    return element;
}

Text reply_text(Text reply, const char *path) {
    BsonElement element = reply_element(reply, path);
    return element.type == BSON_TYPE_UTF8 ? bson_string(element.value) : text_of("");
}

bool reply_uuid(Text reply, const char *path, uint8_t uuid[BSON_UUID_SIZE]) {
    BsonElement element = reply_element(reply, path);
    if (element.type != BSON_TYPE_BINARY || element.value.length != 5 + BSON_UUID_SIZE)
        return false;
    memcpy(uuid, element.value.bytes + 5, BSON_UUID_SIZE);
    return true;
}

bool reply_integer(Text reply, const char *path, int64_t *number) {
    BsonElement element = reply_element(reply, path);
    if (element.type != BSON_TYPE_INT32 && element.type != BSON_TYPE_INT64)
        return false;
    *number = bson_element_value(&element, NULL).integer;
    return true;
}

bool reply_is_true(Text reply, const char *path) {
    BsonElement flag = reply_element(reply, path);
    return flag.type == BSON_TYPE_BOOL && flag.value.bytes[0];
}
