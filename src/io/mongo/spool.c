#include "io/mongo/spool.h"

#include "base/bytes.h"
#include "base/file.h"

#include <unistd.h>

enum { PIECE_BYTES = 4 << 20 };

static const char name[] = "a temporary file";

bool spool_open(Spool *spool, const char *folder, Error *err) {
    *spool = (Spool){.fd = file_open_temporary(folder, err)};
    return spool->fd >= 0;
}

void spool_close(Spool *spool) {
    if (spool->fd >= 0)
        close(spool->fd);
    arena_free(&spool->arena);
}

bool spool_add(Spool *spool, Text documents, Error *err) {
    for (size_t at = 0; at < documents.length; at += load_u32(documents.bytes + at)) {
        uint64_t offset = spool->size + at;
        if (!offset || offset - spool->piece_starts[spool->piece_count - 1] >= PIECE_BYTES)
            ARENA_APPEND(&spool->arena, spool->piece_starts, spool->piece_count, offset);
        spool->document_count++;
    }
    spool->size += documents.length;
    return file_write_all(spool->fd, name, documents, err);
}

bool spool_read_piece(const Spool *spool, size_t index, Buffer *out, Error *err) {
    uint64_t start = spool->piece_starts[index];
    size_t size =
        (index + 1 < spool->piece_count ? spool->piece_starts[index + 1] : spool->size) - start;
    for (out->length = 0; out->length < size;) {
        size_t left = size - out->length;
        ssize_t count =
            pread(spool->fd, buffer_reserve(out, left), left, (off_t)(start + out->length));
        if (count <= 0)
            return error_errno(err, "read", name);
        out->length += (size_t)count;
    }
    return true;
}
