/* avro_reading.h: turns records of a file's schema into values of the LOAD's schema.
 * The two are matched once for each file, by Avro's rules of resolution, into a plan that also
 * knows what is not used. A mismatch is an error only once a value meets it. */
#pragma once

#include "base/wire.h"
#include "data/batch.h"
#include "io/format/avro/avro_type.h"

typedef struct AvroPlan AvroPlan;

/* What a field of a row holds when it is a plain scalar, or such a scalar or null. */
typedef struct AvroUsual {
    AvroKind kind; /* An int, long, double or string, that is not converted. Or else AVRO_NULL. */
    bool is_in_union;
    char branch; /* The byte that chooses it there. */
} AvroUsual;

typedef struct AvroField {
    const AvroType *written;
    const AvroPlan *plan; /* NULL if it is skipped. */
    size_t position;      /* In the tuple or row. */
    AvroUsual usual;
} AvroField;

struct AvroPlan {
    AvroKind kind; /* As written. AVRO_KIND_COUNT for a mismatch. */
    const char *mismatch;
    Type converts_to; /* TYPE_NULL if it is read as it is. */
    size_t size;      /* Of a fixed. */

    AvroField *fields; /* A record's, a union's branches, or an array's or map's one. */
    size_t field_count;

    /* An enum's symbols, or the defaults of a record or of the rows of an array of records. */
    const Value *values;
    size_t value_count;

    bool has_gaps;            /* A record lacks a field that is used. */
    bool holds_rows;          /* An array's items are tuples already. */
    const char *dropped_name; /* Of a record's field that the LOAD's schema lacks. */
};

/* The plan gives a row: the fields of a record, or else one field. `usage` is that of the row. */
const AvroPlan *avro_plan_new(const AvroType *written, const AvroType *wanted, const Usage *usage,
                              bool prints_numbers, Arena *arena);

typedef struct AvroReader {
    Wire wire;
    Arena *arena;
    Buffer *scratch;
    const char *mismatch; /* Why the wire is damaged, if the bytes are not to blame. */
    bool lost_bytes;      /* Set when bytes that are not UTF-8 became U+FFFD. */
} AvroReader;

/* Fills a row of the store that the plan was made for. */
void avro_read_row(AvroReader *reader, const AvroPlan *plan, const BatchStore *store, size_t row);
