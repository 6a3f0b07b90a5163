/* storage_class.h: a name that may follow USING. Each family of formats keeps its own table. */
#pragma once

#include "io/storer.h"

#define PIG_BUILTIN "org.apache.pig.builtin"
#define PIGGYBANK_STORAGE "org.apache.pig.piggybank.storage"
#define MONGO_CONNECTOR "com.mongodb.hadoop.pig"

/* A table of these ends with a row that has no name. */
typedef struct StorageClass {
    const char *package, *name;
    LoaderConstructor new_loader;
    StorerConstructor new_storer;
    const char *purpose; /* A word that the names of classes which do its job tend to hold. */

    /* Optional. Whether it serves this location when the statement has no USING. */
    bool (*is_default_for)(const char *location);
} StorageClass;
