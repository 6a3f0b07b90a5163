/* bin_storage.h: BinStorage, mpig's own typed and checked files. docs/formats.md gives the layout.
 * Stored files outlive releases, so no number here may ever change its meaning, and none is taken
 * from how values lie in memory. */
#pragma once

#include "base/wire.h"
#include "io/storer.h"

#define BIN_MAGIC "\x89mpig\r\n\x1a"

enum { BIN_VERSION = 1, BIN_MAGIC_SIZE = 8, BIN_ROWS_MAX = 1024 };

_Static_assert((int)BIN_ROWS_MAX <= (int)BATCH_ROWS, "a chunk is read as one batch");

/* A chunk is a checksum of the rest, its kind, the size of its body, and the body. */
enum { BIN_CHECKSUM_SIZE = 8, BIN_CHUNK_START = BIN_CHECKSUM_SIZE + 1 + 4 };

typedef enum BinChunk { BIN_HEADER = 'H', BIN_ROWS = 'R', BIN_END = 'E' } BinChunk;

typedef enum BinTag {
    BIN_NULL = 0,
    BIN_BOOLEAN = 1,
    BIN_INT = 2,
    BIN_LONG = 3,
    BIN_FLOAT = 4,
    BIN_DOUBLE = 5,
    BIN_BIGINTEGER = 6,
    BIN_BIGDECIMAL = 7,
    BIN_DATETIME = 8,
    BIN_BYTEARRAY = 9,
    BIN_CHARARRAY = 10,
    BIN_MAP = 11,
    BIN_TUPLE = 12,
    BIN_BAG = 13,
    BIN_MIXED = 14,     /* Starts a column in which each value has its own tag. */
    BIN_FROM_BSON = 15, /* Goes before a value, with the BSON type and subtype it was read as. */
} BinTag;

/* The type of each tag up to BIN_BAG. */
extern const Type bin_types[BIN_MIXED];

/* These fail the wire if it is malformed. Eight bytes after its end may be read. */
void bin_take_numbers(Wire *wire, size_t count, int64_t *numbers);
void bin_take_column(Wire *wire, size_t count, Value *values, Arena *arena);

void bin_add_numbers(Buffer *out, const int64_t *numbers, size_t count);

/* False if a value is nested too deeply to be read again. */
bool bin_add_column(Buffer *out, const Value *values, size_t count, Arena *arena);

char bin_tag_of(Type type);

const Loader *bin_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                             Error *err);
const Storer *bin_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                             Error *err);
