/* input_file.h: the bytes of one listed file, decompressed if its name asks for that. */
#pragma once

#include "base/buffer.h"
#include "data/context.h"
#include "io/codec/codec.h"
#include "io/transport/extent.h"

typedef struct InputFile InputFile;

/* `path` must outlive the file. NULL on failure. A remote file starts to arrive at once. */
InputFile *input_file_open(const char *path, Error *err);

/* With this codec, or with none, whatever the extension. */
InputFile *input_file_open_as(const char *path, const Codec *codec, Error *err);

/* A cut extent is read as if it were all of the file. Its path must outlive the file. */
InputFile *input_file_open_extent(const Extent *extent, Error *err);

/* Appends all of one. */
bool input_file_read_extent(const Extent *extent, Buffer *out, Context *context);

/* Bytes that the reader's own caller hands in. A read takes all that is there, however much that
 * is, and finding nothing means the end. */
typedef struct Feed {
    const char *name; /* For messages. */
    Text unread;
} Feed;

InputFile *input_file_open_feed(Feed *feed);

/* Before the first read: has the bytes converted to UTF-8, unless `encoding` is NULL. */
bool input_file_set_encoding(InputFile *file, const char *encoding, Error *err);

/* The size when it was opened. Negative if the file can only be read from start to end. */
int64_t input_file_size(const InputFile *file);

/* How many bytes `input_file_read` has taken from the file as it is stored. */
uint64_t input_file_position(const InputFile *file);

/* Fills `out` from a file that has a size. Any thread may call this at any time. */
bool input_file_read_at(const InputFile *file, uint64_t offset, char *out, size_t length,
                        Error *err);

/* Appends up to `most` of the next bytes, and none only at the end. A compressed file that is cut
 * off is an error. Waiting for a pipe ends when the context is cancelled. */
bool input_file_read(InputFile *file, Buffer *out, size_t most, Context *context);

void input_file_close(InputFile *file);

/* Hands all of a file to `take`, piece by piece. `codec` may be NULL. */
typedef bool (*TakeBytes)(void *taker, Text bytes, Error *err);
bool input_file_pour(const char *path, const Codec *codec, TakeBytes take, void *taker, Error *err);
bool input_file_read_whole(const char *path, const Codec *codec, Buffer *out, Error *err);
