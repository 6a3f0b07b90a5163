/* keyed_update.h: MongoStorage's 'update [keys]'. A row's document selects by its keys, and sets
 * its other fields. Its "_id", unless that is a key, goes only to a document that is inserted. */
#pragma once

#include "io/format/bson/bson_encoder.h"

typedef struct KeyedUpdate KeyedUpdate;

/* `keys` are names with commas between. `encoder` must make no "_id". */
const KeyedUpdate *keyed_update_new(Text keys, const BsonEncoder *encoder, const StorageSpec *spec,
                                    Arena *arena, Error *err);

/* Appends the record of an update for each row. Any thread may call this at any time. */
bool keyed_update_fill(const KeyedUpdate *update, const Batch *batch, Buffer *out,
                       Context *context);
