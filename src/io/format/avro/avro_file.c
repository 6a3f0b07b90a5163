#include "io/format/avro/avro_file.h"

#define MAGIC "Obj\x01"

static bool starts_like_header(Text bytes) {
    return memcmp(bytes.bytes, MAGIC, size_min(bytes.length, strlen(MAGIC))) == 0;
}

/* The wire is damaged if the header is cut off. */
static void take_header(Wire *wire, AvroHeader *header, Text *codec) {
    *header = (AvroHeader){.schema = text_of("")};
    *codec = text_of("null");
    wire_take(wire, strlen(MAGIC));
    int64_t size;
    for (uint64_t count; (count = avro_take_run(wire, &size));)
        for (; count && !wire->is_damaged; count--) {
            Text key = wire_take_text(wire), value = wire_take_text(wire);
            if (text_is(key, "avro.schema"))
                header->schema = value;
            else if (text_is(key, "avro.codec"))
                *codec = value;
        }
    wire_take_into(wire, header->marker, AVRO_MARKER_SIZE);
}

AvroExtent avro_take_block(Wire *wire, AvroBlock *block) {
    bool has_both_numbers = wire_left(wire) >= 2 * WIRE_LONG_MAX;
    block->record_count = wire_take_long(wire);
    uint64_t size = (uint64_t)wire_take_long(wire);
    if (block->record_count < 0 || size >= CHUNK_MAX || (wire->is_damaged && has_both_numbers))
        return AVRO_DAMAGED;
    block->data = wire_take(wire, size);
    block->marker = wire_take(wire, AVRO_MARKER_SIZE);
    return wire->is_damaged ? AVRO_CUT_OFF : AVRO_WHOLE;
}

/* A header cannot be taken for a block, since its first byte would be a negative count. */
static size_t frame_blocks(const Framing *framing, Text bytes, const char **damage) {
    Wire wire = wire_of(bytes);
    if (starts_like_header(bytes))
        take_header(&wire, &(AvroHeader){0}, &(Text){0});
    if (wire.is_damaged)
        return 0;
    for (;;) {
        const char *start = wire.at;
        AvroExtent extent = avro_take_block(&wire, &(AvroBlock){0});
        if (extent != AVRO_WHOLE)
            return extent == AVRO_DAMAGED ? bytes.length : (size_t)(start - bytes.bytes);
    }
}

/* A block begins after each copy of the header's marker. */
static size_t find_start(const Framing *framing, Text head, Text bytes) {
    Wire wire = wire_of(head);
    AvroHeader header;
    take_header(&wire, &header, &(Text){0});
    const char *found = starts_like_header(head) && !wire.is_damaged
                            ? memmem(bytes.bytes, bytes.length, header.marker, AVRO_MARKER_SIZE)
                            : NULL;
    return found ? (size_t)(found + AVRO_MARKER_SIZE - bytes.bytes) : 0;
}

const Framing avro_framing = {.frame = frame_blocks, .ending = "", .find_start = find_start};

bool avro_header_is_cut_off(Text start) {
    Wire wire = wire_of(start);
    take_header(&wire, &(AvroHeader){0}, &(Text){0});
    return wire.is_damaged && starts_like_header(start);
}

bool avro_header_parse(const char *path, Text start, AvroHeader *header, Error *err) {
    if (!starts_like_header(start))
        return error_set(err, ERROR_DATA, NO_SPAN, "\"%s\" is not an Avro data file", path);
    Wire wire = wire_of(start);
    Text codec;
    take_header(&wire, header, &codec);
    if (wire.is_damaged)
        return error_set(err, ERROR_DATA, NO_SPAN, "\"%s\" is cut off or damaged in its header",
                         path);
    header->size = (size_t)(wire.at - start.bytes);
    return (header->codec = avro_codec_find(codec, err)) ||
           error_hint(err, "it is named in the header of \"%s\"", path);
}

const AvroType *avro_header_type(const char *path, const AvroHeader *header, Arena *arena,
                                 Error *err) {
    Error reason = {0};
    const AvroType *type = avro_type_parse(header->schema, arena, &reason);
    if (!type)
        error_set(err, ERROR_DATA, NO_SPAN, "the schema in \"%s\" is malformed: %s", path,
                  reason.message);
    return type;
}

void avro_header_add(Buffer *out, const AvroHeader *header) {
    buffer_add(out, MAGIC);
    wire_add_long(out, 2);
    wire_add_text(out, text_of("avro.schema"));
    wire_add_text(out, header->schema);
    wire_add_text(out, text_of("avro.codec"));
    wire_add_text(out, text_of(header->codec->name));
    wire_add_long(out, 0);
    buffer_add_bytes(out, header->marker, AVRO_MARKER_SIZE);
}

bool avro_list_files(Listing *listing, const char *location, Arena *arena, Error *err) {
    if (!listing_add_location(listing, location, arena, err))
        return false;
    if (listing->count == 0)
        return error_set(err, ERROR_DATA, NO_SPAN, "\"%s\" holds no file to take a schema from",
                         location);
    if (listing->size >= 0)
        return true;
    error_set(err, ERROR_DATA, NO_SPAN, "AvroStorage cannot take a schema from a pipe");
    return error_hint(err, "give it one, as in AvroStorage('', '-schemafile FILE')");
}

const AvroType *avro_read_file_type(const char *path, Arena *arena, bool *is_empty, Error *err) {
    Buffer start = {0};
    AvroHeader header = {0};
    const AvroType *type = NULL;
    bool is_read = container_read_start(path, &avro_framing, &start, err);
    *is_empty = is_read && start.length == 0;
    if (is_read && avro_header_parse(path, buffer_text(&start), &header, err))
        type = avro_header_type(path, &header, arena, err);
    buffer_free(&start);
    return type;
}
