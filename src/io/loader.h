/* loader.h: what LOAD needs from a format and a location.
 * Input comes in two steps. A BlockSource hands out blocks of whole records, to any thread, and
 * that thread's own Decoder turns a block into batches. So a dump file and a live cursor share a
 * decoder, and so do a plain file and a compressed one. A loader gives values as it finds them,
 * which for text is untyped bytes. The planner adds the casts that AS asks for. */
#pragma once

#include "data/context.h"
#include "expr/expr.h"

/* A LOAD or STORE as the script wrote it. It outlives the Loader or Storer made from it. */
typedef struct StorageSpec {
    const char *location; /* May hold a password. */
    const char *folder;   /* The current one when the statement was read, if that is known. */
    const char *function; /* The name after USING, or NULL. */
    const char *const *options;
    size_t option_count;
    const Schema *schema; /* A LOAD's AS, or the relation that a STORE is given. May be NULL. */
    Span span, location_span, function_span;
    bool follows_shuffle; /* Pig would write this STORE from a reducer, to part-r-00000. */
    bool is_only_checked; /* Under -c: no file or server may be touched. */
    struct FolderTest *folder_test; /* For the Listing that `open` makes. May be NULL. */
    struct Feed *feed; /* For a STREAM's output: what the location, which is "-", stands for. */
} StorageSpec;

typedef enum ReadResult { READ_FAILED, READ_END, READ_OK } ReadResult;

/* A thread keeps one Block, zeroed at first, and frees its storage at the end. */
typedef struct Block {
    uint64_t index; /* Counts from 0 in the order of the input, with no gaps. */
    Text bytes;     /* May be empty. */
    Buffer storage;
    const char *name;              /* Of the file or collection, for messages. */
    uint64_t offset;               /* Of `bytes` in the file. */
    const struct Framing *framing; /* What cut it from its file. May be NULL if it is empty. */
    double share; /* Of the whole input, how much has been read with this. 0 if that is unknown. */
} Block;

typedef struct BlockSource BlockSource;
struct BlockSource {
    /* Any thread may call this at any time. After READ_FAILED the context has the error. */
    ReadResult (*read)(BlockSource *source, Block *block, Context *context);

    /* Once no thread is reading, whether or not the end was reached. Frees the source. */
    void (*close)(BlockSource *source);
};

typedef struct Decoder Decoder;
struct Decoder {
    void (*start)(Decoder *decoder, const Block *block);
    ReadResult (*next)(Decoder *decoder, const Batch **batch); /* READ_END ends the block. */
    void (*free)(Decoder *decoder);
};

/* What the plan wants of a load. It outlives the BlockSource and the Decoders. */
typedef struct ScanRequest {
    const Usage *usage; /* Of the row; never NULL. Whatever is not used may be null or left out. */

    /* Conditions on the loader's columns that every wanted row meets. They are checked again
     * later, so a loader may ignore any of them. Their scalars are known when `open` is called. */
    ExprList filters;

    int64_t limit; /* No row after this many is wanted. Negative if there is no limit. */

    /* Unless it is 0, reading stops once this many rows have passed the script's filters. */
    int64_t filtered_limit;
    Span limit_span; /* Of either limit. */

    /* With no schema: the usage_tuple_width that the script implies, whichever rules are on. */
    size_t expected_width;

    /* For io/splits.h, and one at most is set. A loader heeds both or neither. With the first,
     * `open` adds the input's splits there, and what it returns is only closed. With the second it
     * reads that split alone. */
    struct Splits *splits;
    Text split;
} ScanRequest;

/* Keeps other processes from changing an input. A job takes it before it opens any loader. */
typedef struct InputLock InputLock;
struct InputLock {
    bool (*take)(InputLock *lock, Error *err);
    void (*release)(InputLock *lock); /* Whether or not it is held. */
};

typedef struct Loader Loader;
struct Loader {
    StorageSpec spec;

    /* The columns of its batches. NULL if rows vary in width: then a batch has one column, which
     * holds each row as a tuple. */
    const Schema *schema;
    ExprList fields;       /* If there are any, a LOAD gives these expressions on them instead. */
    bool hides_schema;     /* DESCRIBE says that the schema is unknown, as Pig does. */
    const char *unchecked; /* Under -c: what could not be found out without reading, or NULL. */
    InputLock *lock;       /* May be NULL. */

    BlockSource *(*open)(const Loader *loader, const ScanRequest *request, Context *context);
    Decoder *(*new_decoder)(const Loader *loader, const ScanRequest *request, Context *context);

    /* Optional. Lines for EXPLAIN, each ended by a newline. It contacts no server. */
    void (*explain)(const Loader *loader, const ScanRequest *request, const Environment *env,
                    Buffer *out);

    /* Optional. The input's size in bytes, or a negative number if that is not cheap to know. */
    int64_t (*size)(const Loader *loader, const Environment *env);
};

/* Checks the options, and allocates only from `arena`. Settings may still change before `open`. */
typedef const Loader *(*LoaderConstructor)(const StorageSpec *spec, const Environment *env,
                                           Arena *arena, Error *err);
