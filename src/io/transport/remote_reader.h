/* remote_reader.h: a remote file from start to end, fetched as several ranges at once.
 * Each range tells which version of the file it is from, and a change is an error. The ranges
 * under way grow in number with what has been read, so to look at a header costs one request. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "io/transport/extent.h"

typedef struct RemoteReader RemoteReader;

/* Asks for the first range, and does not wait for it. The extent's path must outlive the reader. */
RemoteReader *remote_reader_open(const Extent *extent, Error *err);

/* Appends up to `most` of the next bytes, and none only at the end. */
bool remote_reader_read(RemoteReader *reader, Buffer *out, size_t most, Error *err);

void remote_reader_close(RemoteReader *reader);
