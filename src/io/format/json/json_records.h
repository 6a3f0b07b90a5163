/* json_records.h: finds the records of a JSON file, however it was laid out.
 * They may be one on each line, spread over lines, or the elements of an array. A block says by
 * its first and last bytes where it lies: inside an array it starts with a comma, and unless the
 * file is cut off it ends with an element's last byte or with the closing bracket. */
#pragma once

#include "data/json.h"
#include "io/transport/file_blocks.h"

extern const Framing json_framing;

typedef struct JsonRecords {
    const char *at; /* The caller moves this past each record that it reads. */
    const char *end;
    bool is_in_array;
    const char *damage; /* Why nothing from `at` on can be read, or NULL. */
} JsonRecords;

/* For a block of that framing, after which it puts the NUL that a JSON walk needs. */
JsonRecords json_records(const Block *block);

bool json_records_find(JsonRecords *records);

/* Moves to the first character of the next record, which may be malformed. False at the end of the
 * block, and at damage. */
static inline bool json_records_next(JsonRecords *records) {
    if (records->is_in_array || records->at[0] != '\n' || records->at[1] != '{')
        return json_records_find(records);
    records->at++;
    return true;
}

/* Whether a malformed record at `at` spoils only its own line. If not, nothing after it can be
 * trusted to be a record. */
bool json_records_can_skip_line(const JsonRecords *records);

/* Moves to the end of the line, and gives what it passed. */
Text json_records_skip_line(JsonRecords *records);

/* Reports the damage. Returns false. */
bool json_records_fail(const JsonRecords *records, const Block *block, Error *err);
