/* command.h: between the driver's documents and mpig's, which are plain bytes: building a command,
 * and reading its reply. */
#pragma once

#include "data/bson.h"

#include <bson/bson.h>

static inline Text command_bytes(const bson_t *document) {
    return (Text){(const char *)bson_get_data(document), document->len};
}

/* Points `view` at a document. False for empty text. */
static inline bool command_view(bson_t *view, Text document) {
    return document.length &&
           bson_init_static(view, (const uint8_t *)document.bytes, document.length);
}

/* Moves a document into the arena. NULL becomes empty text. */
Text command_keep(bson_t *document, Arena *arena);

/* Does nothing if `document` is empty text. */
void command_add(bson_t *command, const char *key, Text document);

/* Adds the values of `list`, whatever their keys, as an array. */
void command_add_list(bson_t *command, const char *key, const bson_t *list);

/* The element at a dotted path in a reply. It has no type, and is empty, if there is none. */
BsonElement reply_element(Text reply, const char *path);

/* The same for a string. */
Text reply_text(Text reply, const char *path);

/* The same for an integer of either width. */
bool reply_integer(Text reply, const char *path, int64_t *number);

bool reply_uuid(Text reply, const char *path, uint8_t uuid[BSON_UUID_SIZE]);

/* False unless it is the boolean true. */
bool reply_is_true(Text reply, const char *path);
