/* json_export.h: the records in a block of JSON as BSON documents, a batch at a time.
 * Nothing is skipped: a malformed record is an error. One thread owns a JsonExport. */
#pragma once

#include "io/format/bson/bson_picks.h"
#include "io/format/json/json_records.h"

/* Starts zeroed. Its owner frees `documents`. */
typedef struct JsonExport {
    const Block *block;
    JsonRecords records;
    Buffer documents;               /* Of the batch in hand, back to back. */
    const char *starts[BATCH_ROWS]; /* Where each of them was in the block. */
} JsonExport;

/* The block must have been cut by json_framing. */
void json_export_start(JsonExport *export, const Block *block);

/* Replaces the documents by the next ones, up to `most`, and leaves none at the end of the block.
 * Unless `wanted` is NULL, they may lack whatever it does not pick, but never their "_id" or "id".
 */
bool json_export_next(JsonExport *export, const Picks *wanted, size_t most, Error *err);
