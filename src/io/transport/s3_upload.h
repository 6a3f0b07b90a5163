/* s3_upload.h: an object that is sent as it is written, and appears whole or not at all.
 * A long one goes in parts, several at a time. One thread owns an upload at a time. */
#pragma once

#include "base/error.h"
#include "base/wire.h"

typedef struct Upload Upload;

/* Nothing is sent yet. `path` must outlive the upload. */
Upload *upload_new(const char *path);

/* With a ledger (s3_ledger.h), it is one that another process is to publish. */
Upload *upload_new_in_ledger(const char *path, const char *ledger);

const char *upload_path(const Upload *upload);

/* What names it to the server, once it has been begun in parts. */
const char *upload_query(const Upload *upload);

bool upload_write(Upload *upload, Text bytes, Error *err);

/* The same, as a TakeBytes. */
static inline bool upload_take(void *upload, Text bytes, Error *err) {
    return upload_write(upload, bytes, err);
}

/* Waits for all that can be sent before the object appears. Nothing may be written after this. */
bool upload_flush(Upload *upload, Error *err);

/* Flushes, and makes it appear. After a failure, it is not known whether it did. */
bool upload_publish(Upload *upload, Error *err);

/* Pass on one with a ledger that has been flushed. The first then no longer discards it. */
void upload_hand_over(Upload *upload, Buffer *out);
Upload *upload_take_over(Wire *wire);

void upload_abort(const char *path, const char *query);

/* Has the server discard the parts of one that was not published. `upload` may be NULL. */
void upload_free(Upload *upload);
