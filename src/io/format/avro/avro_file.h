/* avro_file.h: Avro's object container file, which is a header and then blocks of records.
 * Each block is compressed by itself, and ends with the marker that the header gives. */
#pragma once

#include "io/format/avro/avro_codec.h"
#include "io/format/avro/avro_type.h"
#include "io/format/container.h"

enum { AVRO_MARKER_SIZE = 16 };

typedef struct AvroHeader {
    Text schema; /* JSON, borrowed from the file's bytes. */
    const AvroCodec *codec;
    char marker[AVRO_MARKER_SIZE];
    size_t size;
} AvroHeader;

typedef struct AvroBlock {
    int64_t record_count;
    Text data, marker;
} AvroBlock;

typedef enum AvroExtent { AVRO_WHOLE, AVRO_CUT_OFF, AVRO_DAMAGED } AvroExtent;

extern const Framing avro_framing;

bool avro_header_is_cut_off(Text start);
bool avro_header_parse(const char *path, Text start, AvroHeader *header, Error *err);
const AvroType *avro_header_type(const char *path, const AvroHeader *header, Arena *arena,
                                 Error *err);
void avro_header_add(Buffer *out, const AvroHeader *header);

AvroExtent avro_take_block(Wire *wire, AvroBlock *block);

/* The count of the next run of an array's or a map's items, and 0 at the end. `*size` is that of
 * the run in bytes if the writer gave it, and otherwise negative. */
static inline uint64_t avro_take_run(Wire *wire, int64_t *size) {
    int64_t count = wire_take_long(wire);
    *size = count < 0 ? wire_take_long(wire) : -1;
    return count < 0 ? -(uint64_t)count : (uint64_t)count;
}

/* As listing_add_location, but there must be a file, and no pipe. */
bool avro_list_files(Listing *listing, const char *location, Arena *arena, Error *err);

const AvroType *avro_read_file_type(const char *path, Arena *arena, bool *is_empty, Error *err);
