/* s3_upload.h: an object that is sent as it is written, and appears whole or not at all.
 * A long one goes in parts, several at a time. One thread owns an upload at a time. */
#pragma once

#include "base/error.h"

typedef struct Upload Upload;

/* Nothing is sent yet. `path` must outlive the upload. */
Upload *upload_new(const char *path);

bool upload_write(Upload *upload, Text bytes, Error *err);

/* The same, as a TakeBytes. */
static inline bool upload_take(void *upload, Text bytes, Error *err) {
    return upload_write(upload, bytes, err);
}

/* Waits for all that can be sent before the object appears. Nothing may be written after this. */
bool upload_flush(Upload *upload, Error *err);

/* Flushes, and makes it appear. After a failure, it is not known whether it did. */
bool upload_publish(Upload *upload, Error *err);

/* Has the server discard the parts of one that was not published. `upload` may be NULL. */
void upload_free(Upload *upload);
