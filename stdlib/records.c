/* Functions that fetch single records of a file, by the offsets that PigStorage's -tagOffset gives.
 */
#include "base/utf8.h"
#include "data/number.h"
#include "io/codec/codec.h"
#include "io/transport/byte_ranges.h"
#include "io/transport/file_system.h"
#include "io/transport/location.h"
#include "io/transport/remap.h"
#include "stdlib/library.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FIRST_GUESS = 512, GUESS_GROWTH = 8, RECORD_MAX = 1 << 30 };

/* Enough of what precedes a record to see a line break or the mark. */
enum { LEAD = sizeof BYTE_ORDER_MARK - 1 };

static const char *path_of(Call *call, Value location, Error *err) {
    Arena *arena = call->arena;
    const char *path =
        remap_one(arena_string(arena, value_text(location)), call->context->env, arena);
    const Codec *codec;
    if (!(path = location_normalize(path, arena, err)) ||
        !codec_for_path(path_without_query(path, arena), &codec, err))
        return NULL;
    if (codec)
        error_set(err, ERROR_DATA, NO_SPAN,
                  "\"%s\" is compressed, so it cannot be read from an offset", path);
    return codec ? NULL : path;
}

static bool find_file(const char *path, Entry *file, Error *err) {
    return entry_find(path, file, err) &&
           (file->kind == ENTRY_FILE ||
            error_set(err, ERROR_DATA, NO_SPAN, "there is no file \"%s\"", path));
}

static void *make_stamp(Text path, Arena *arena, Error *err) {
    Entry file;
    return find_file(path.bytes, &file, err)
               ? arena_printf(arena, "%" PRId64 "@%" PRId64, file.size, file.modified)
               : NULL;
}

/* Rows that follow each other with one path cost one look at the file. */
static Value file_stamp(Call *call, const Value *args) {
    static const Preparer stamper = {make_stamp};
    Error err;
    const char *path = path_of(call, args[0], &err);
    if (!path)
        return call_fail(call, "%s", err.message);
    const char *stamp = call_prepare(call, (Value[]){value_chararray(text_of(path))}, 0, &stamper);
    return stamp ? value_copy(value_chararray(text_of(stamp)), call->arena) : value_null();
}

/* A web server tells a file's time only to the second. */
static bool is_same_time(int64_t a, int64_t b) {
    return a == b || (a / 1000 == b / 1000 && (a % 1000 == 0 || b % 1000 == 0));
}

static bool check_stamp(const char *path, Text stamp, Error *err) {
    const char *mark = memchr(stamp.bytes, '@', stamp.length);
    int64_t size, modified;
    if (!mark || !number_parse_integer(text_between(stamp.bytes, mark), &size) ||
        !number_parse_integer(text_between(mark + 1, text_end(stamp)), &modified))
        return error_set(err, ERROR_DATA, NO_SPAN, "its second argument is not from FileStamp");
    Entry file;
    return find_file(path, &file, err) &&
           ((file.size == size && is_same_time(file.modified, modified)) ||
            error_set(err, ERROR_DATA, NO_SPAN, "\"%s\" has changed since it was indexed", path));
}

typedef struct Wanted {
    uint64_t offset;
    Value *record;
} Wanted;

typedef struct Lookup {
    const char *path;
    Wanted *wanted; /* Those whose ends have yet to be found, by offset. */
    size_t count;
    bool is_astray; /* No record starts at one of them. */
    Arena *arena;
} Lookup;

static int compare_wanted(const void *first, const void *second) {
    uint64_t a = ((const Wanted *)first)->offset, b = ((const Wanted *)second)->offset;
    return (a > b) - (a < b);
}

static bool starts_record(const ByteRange *range, size_t lead) {
    if (range->length <= lead)
        return false;
    const char *start = range->bytes + lead;
    return !lead || start[-1] == '\n' || (start[-1] == '\r' && *start != '\n') ||
           (range->offset == 0 && text_is((Text){range->bytes, lead}, BYTE_ORDER_MARK));
}

/* Reads `guess` bytes of each record, and keeps wanting those that are longer. */
static bool read_records(Lookup *lookup, size_t guess, Error *err) {
    Arena scratch = {0};
    ByteRange *ranges = ARENA_ARRAY(&scratch, ByteRange, lookup->count);
    for (size_t i = 0; i < lookup->count; i++) {
        uint64_t offset = lookup->wanted[i].offset;
        ranges[i] =
            (ByteRange){offset - size_min(offset, LEAD), guess, arena_alloc(&scratch, guess)};
    }
    bool ok = byte_ranges_read(lookup->path, ranges, lookup->count, err);
    size_t longer_count = 0;
    for (size_t i = 0; ok && i < lookup->count; i++) {
        Wanted wanted = lookup->wanted[i];
        size_t lead = wanted.offset - ranges[i].offset, end = lead;
        const char *bytes = ranges[i].bytes;
        while (end < ranges[i].length && bytes[end] != '\n' && bytes[end] != '\r')
            end++;
        if (!starts_record(&ranges[i], lead))
            lookup->is_astray = true;
        else if (end == guess)
            lookup->wanted[longer_count++] = wanted;
        else
            *wanted.record =
                value_copy(value_bytearray((Text){bytes + lead, end - lead}), lookup->arena);
    }
    lookup->count = longer_count;
    arena_free(&scratch);
    return ok;
}

static bool read_all_records(Lookup *lookup, Text stamp, Error *err) {
    qsort(lookup->wanted, lookup->count, sizeof(Wanted), compare_wanted);
    for (size_t guess = FIRST_GUESS; lookup->count && guess <= RECORD_MAX; guess *= GUESS_GROWTH)
        if (!read_records(lookup, guess, err))
            return false;
    /* Only now, so that a change during the reads is seen too. */
    return check_stamp(lookup->path, stamp, err) &&
           ((!lookup->is_astray && !lookup->count) ||
            error_set(err, ERROR_DATA, NO_SPAN,
                      "an offset is not that of a record in \"%s\", which may have changed since "
                      "it was indexed",
                      lookup->path));
}

static Value records_at(Call *call, const Value *args) {
    Arena *arena = call->arena;
    Items offsets = value_items(args[2], arena);
    Value *records = values_alloc(arena, offsets.count),
          *tuples = values_alloc(arena, offsets.count);
    Error err;
    Lookup lookup = {path_of(call, args[0], &err), ARENA_ARRAY(arena, Wanted, offsets.count),
                     .arena = arena};
    for (size_t i = 0; i < offsets.count; i++) {
        Value given = tuple_field(offsets.at[i], 0, arena),
              offset = call_cast(call, given, TYPE_LONG);
        if (value_is_null(offset) || offset.integer < 0)
            return call_fail(call, "%s is not an offset", call_quote(call, given));
        lookup.wanted[lookup.count++] = (Wanted){(uint64_t)offset.integer, &records[i]};
    }
    if (!lookup.path || !read_all_records(&lookup, value_text(args[1]), &err))
        return call_fail(call, "%s", err.message);
    for (size_t i = 0; i < offsets.count; i++) {
        records[i] = call_cast(call, records[i], TYPE_CHARARRAY);
        tuples[i] = value_tuple(&records[i], 1);
    }
    return value_bag(tuples, offsets.count);
}

static const Function functions[] = {
    {.name = "FileStamp",
     .overloads = OVERLOADS({"(path:chararray) -> chararray", file_stamp}),
     .is_volatile = true,
     .doc = "A file's size and the time of its last change, as SIZE@MILLISECONDS. An index keeps "
            "this beside its offsets, for RecordsAt.",
     .example = "STARTSWITH(FileStamp('one.tsv'), '2@')",
     .result = "true"},
    {.name = "RecordsAt",
     .overloads =
         OVERLOADS({"(path:chararray, stamp:chararray, offsets:bag{}) -> bag{(record:chararray)}",
                    records_at}),
     .is_volatile = true,
     .doc = "The lines that start at these byte offsets of a local or remote file, which are all "
            "that is read. It is an error if the file no longer has that FileStamp, or if no line "
            "starts at one of them.",
     .example = "RecordsAt('one.tsv', FileStamp('one.tsv'), {(0)})",
     .result = "{(1)}"},
};

const Family record_family = FAMILY("Records of files", functions);
