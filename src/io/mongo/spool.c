#include "io/mongo/spool.h"

#include "base/file.h"

#include <unistd.h>

enum { PIECE_BYTES = 4 << 20 };

static const char name[] = "a temporary file";

bool spool_open(Spool *spool, const char *folder, uint64_t piece_records_max, Error *err) {
    *spool = (Spool){.fd = file_open_temporary(folder, err),
                     .piece_records_max = piece_records_max,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .has_grown = PTHREAD_COND_INITIALIZER};
    return spool->fd >= 0;
}

void spool_close(Spool *spool) {
    if (spool->fd >= 0)
        close(spool->fd);
    arena_free(&spool->arena);
}

static uint64_t piece_start(const Spool *spool, size_t index) {
    return index ? spool->piece_ends[index - 1] : 0;
}

static void end_piece(Spool *spool, bool is_last) {
    pthread_mutex_lock(&spool->lock);
    if (spool->piece_records)
        ARENA_APPEND(&spool->arena, spool->piece_ends, spool->piece_count, spool->size);
    spool->piece_records = 0;
    spool->is_complete = is_last;
    pthread_cond_broadcast(&spool->has_grown);
    pthread_mutex_unlock(&spool->lock);
}

bool spool_add(Spool *spool, Text records, Error *err) {
    if (!file_write_all(spool->fd, name, records, err))
        return false;
    while (records.length) {
        spool->size += take_record(&records).length;
        spool->record_count++;
        if (++spool->piece_records == spool->piece_records_max ||
            spool->size - piece_start(spool, spool->piece_count) >= PIECE_BYTES)
            end_piece(spool, false);
    }
    return true;
}

void spool_complete(Spool *spool) {
    end_piece(spool, true);
}

ReadResult spool_read_piece(Spool *spool, size_t index, Buffer *out, Error *err) {
    pthread_mutex_lock(&spool->lock);
    while (index >= spool->piece_count && !spool->is_complete)
        pthread_cond_wait(&spool->has_grown, &spool->lock);
    bool exists = index < spool->piece_count;
    uint64_t start = exists ? piece_start(spool, index) : 0;
    size_t size = exists ? spool->piece_ends[index] - start : 0;
    pthread_mutex_unlock(&spool->lock);

    out->length = 0;
    if (!file_read_at(spool->fd, start, buffer_reserve(out, size), size)) {
        error_errno(err, "read", name);
        return READ_FAILED;
    }
    out->length = size;
    return exists ? READ_OK : READ_END;
}
