/* bson_writer.h: appends Pig values, and the frames around them, to a buffer as BSON.
 * A value that was read from BSON and never converted is written as the type that it had. */
#pragma once

#include "data/bson.h"
#include "data/schema.h"

enum { BSON_DOCUMENT_MAX = 16 << 20 };

/* A Field with the keys of its members worked out. */
typedef struct BsonShape {
    Text key;
    const struct BsonShape *members; /* Of a tuple or of a bag's tuples; or a map's one value. */
    size_t member_count;
    bool is_unwrapped; /* Such a tuple is written as its one member. */
    const char *mark;  /* One of those in bson_convert.h, if it is a table's. */
} BsonShape;

extern const BsonShape bson_shapeless;

/* Names an unnamed field as Pig does when it hands a schema to a storer: val_0, val_1, bag_0...
 * A tuple is unwrapped if its only field is called `unwrapped`, which may be NULL. */
BsonShape *bson_shapes_of(const Schema *schema, const char *unwrapped, Arena *arena);

static inline const BsonShape *bson_shape_member(const BsonShape *shape, size_t index) {
    return index < shape->member_count ? &shape->members[index] : &bson_shapeless;
}

/* One thread's. Its owner frees the arena. */
typedef struct BsonWriter {
    Buffer *out;
    Error *err;
    bool unwraps_elements; /* In a bag with no schema, a tuple of one field is written as that. */
    Arena arena;
} BsonWriter;

bool bson_write_element(BsonWriter *writer, Text key, Value value, const BsonShape *shape);

/* A map's entries, as elements of the document that is open. */
bool bson_write_entries(BsonWriter *writer, Value map, const BsonShape *shape);

/* Each `begin` gives the position that bson_end_document wants. */
size_t bson_begin_document(Buffer *out);
size_t bson_begin_nested(Buffer *out, uint8_t type, Text key);
void bson_end_document(Buffer *out, size_t start);

static inline void bson_add_u32(Buffer *out, size_t number) {
    buffer_add_bytes(out, &(uint32_t){(uint32_t)number}, 4);
}

static inline void bson_add_cstring(Buffer *out, Text text) {
    buffer_add_text(out, text);
    buffer_add_char(out, '\0');
}

/* The start of an element, for the caller to add the value to. */
void bson_add_key(Buffer *out, uint8_t type, Text key);
void bson_add_element(Buffer *out, const BsonElement *element);

/* An "_id" that holds a new ObjectId. */
void bson_add_new_id(Buffer *out);

/* Whether the text is the hexadecimal digits of exactly `size` bytes. A UUID may hold dashes. */
bool bson_read_hex(Text text, char *bytes, size_t size);

bool bson_check_key(Text key, Error *err);

/* Fails if a server would refuse the document for its size or depth. */
bool bson_check_limits(Text document, Error *err);

/* The first key that starts with "$", those of a DBRef apart. Empty if there is none. */
Text bson_first_operator(Text document);
