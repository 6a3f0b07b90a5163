#include "io/transport/remote_reader.h"

#include "io/transport/errand.h"
#include "io/transport/file_system.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    FIRST_RANGE = 1 << 20,
    RANGE_SIZE = 4000000, /* Below the size from which malloc gets fresh pages each time. */
    RANGES_AT_ONCE = 8,
    READ_PER_RANGE = 256 << 10
};

typedef struct Fetch {
    Errand errand;
    RangeRead read;
    RemoteReader *reader;
} Fetch;

struct RemoteReader {
    const char *path;
    Fetch *fetches[RANGES_AT_ONCE]; /* A ring, of those from `taken_count` to `started_count`. */
    size_t started_count, taken_count;
    uint64_t asked_size, given_size;
    uint64_t end;    /* Of the extent, if that is cut; or else 0. */
    RangeRead first; /* Without its bytes. For a cut extent, what every range must say. */
    Buffer at_hand;
    size_t position; /* In `at_hand`. */
    atomic_bool abandoned;

    /* For a server that sends the whole file in answer to the first range. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Buffer overflow;
    bool is_first_done;
};

static bool hand_over(RangeRead *read, Buffer *piece) {
    RemoteReader *reader = ((Fetch *)((char *)read - offsetof(Fetch, read)))->reader;
    pthread_mutex_lock(&reader->lock);
    while (reader->overflow.length && !reader->abandoned)
        pthread_cond_wait(&reader->changed, &reader->lock);
    buffer_add_text(&reader->overflow, buffer_text(piece));
    piece->length = 0;
    pthread_cond_broadcast(&reader->changed);
    pthread_mutex_unlock(&reader->lock);
    return !reader->abandoned;
}

static bool run_fetch(Errand *errand, Error *err) {
    Fetch *fetch = (Fetch *)errand;
    RemoteReader *reader = fetch->reader;
    bool ok = file_system_of(reader->path)->read(&fetch->read, err);
    pthread_mutex_lock(&reader->lock);
    reader->is_first_done = true;
    pthread_cond_broadcast(&reader->changed);
    pthread_mutex_unlock(&reader->lock);
    return ok;
}

static bool start_fetch(RemoteReader *reader, size_t length, Error *err) {
    Fetch *fetch = NEW(Fetch);
    fetch->reader = reader;
    length = reader->end ? size_min(length, reader->end - reader->asked_size) : length;
    fetch->read = (RangeRead){reader->path, reader->asked_size, length, &reader->abandoned,
                              reader->started_count || reader->end ? NULL : hand_over};
    reader->fetches[reader->started_count++ % RANGES_AT_ONCE] = fetch;
    reader->asked_size += length;
    return errand_start(&fetch->errand, run_fetch, err);
}

RemoteReader *remote_reader_open(const Extent *extent, Error *err) {
    RemoteReader *reader = NEW(RemoteReader);
    reader->path = extent->path;
    if (extent_is_cut(extent)) {
        reader->asked_size = extent->start;
        reader->end = extent->end;
        reader->first.file_size = extent->size;
        snprintf(reader->first.version, sizeof reader->first.version, "%s", extent->version);
    }
    pthread_mutex_init(&reader->lock, NULL);
    pthread_cond_init(&reader->changed, NULL);
    if (start_fetch(reader, FIRST_RANGE, err))
        return reader;
    remote_reader_close(reader);
    return NULL;
}

static bool read_ahead(RemoteReader *reader, Error *err) {
    size_t wanted = size_min(reader->given_size / READ_PER_RANGE, RANGES_AT_ONCE);
    uint64_t end = reader->end ? reader->end : (uint64_t)reader->first.file_size;
    while (reader->taken_count && !reader->first.is_whole && reader->asked_size < end &&
           reader->started_count - reader->taken_count < wanted)
        if (!start_fetch(reader, RANGE_SIZE, err))
            return false;
    return true;
}

/* Waits for the first range. False once all that is left of it is in its own reply. */
static bool take_overflow(RemoteReader *reader) {
    pthread_mutex_lock(&reader->lock);
    while (!reader->overflow.length && !reader->is_first_done)
        pthread_cond_wait(&reader->changed, &reader->lock);
    reader->at_hand = reader->overflow;
    reader->overflow = (Buffer){0};
    pthread_cond_broadcast(&reader->changed);
    pthread_mutex_unlock(&reader->lock);
    return reader->at_hand.length > 0;
}

static bool check_range(const RangeRead *read, const RangeRead *first, Error *err) {
    if (read->offset == 0 && first->is_whole)
        return true;
    if (read->file_size != first->file_size || strcmp(read->version, first->version) != 0)
        return fail_file_changed(read->path, err);
    size_t expected = size_min(read->length, (uint64_t)read->file_size - read->offset);
    return (!read->is_whole && read->bytes.length == expected) ||
           error_set(err, ERROR_IO, NO_SPAN,
                     "cannot read \"%s\": the server sent %zu bytes of a range of %zu", read->path,
                     read->bytes.length, expected);
}

static bool take_next(RemoteReader *reader, Error *err) {
    buffer_free(&reader->at_hand);
    reader->position = 0;
    if (reader->taken_count == 0 && take_overflow(reader))
        return true;
    Fetch *fetch = reader->fetches[reader->taken_count++ % RANGES_AT_ONCE];
    bool ok = errand_wait(&fetch->errand, err);
    reader->at_hand = fetch->read.bytes;
    if (reader->taken_count == 1 && !reader->end)
        reader->first = fetch->read;
    ok = ok && check_range(&fetch->read, &reader->first, err);
    free(fetch);
    return ok;
}

bool remote_reader_read(RemoteReader *reader, Buffer *out, size_t most, Error *err) {
    if (reader->position == reader->at_hand.length && reader->taken_count < reader->started_count &&
        !take_next(reader, err))
        return false;
    Text rest = text_from(buffer_text(&reader->at_hand), reader->position);
    rest.length = size_min(rest.length, most);
    buffer_add_text(out, rest);
    reader->position += rest.length;
    reader->given_size += rest.length;
    return read_ahead(reader, err);
}

void remote_reader_close(RemoteReader *reader) {
    pthread_mutex_lock(&reader->lock);
    reader->abandoned = true;
    pthread_cond_broadcast(&reader->changed);
    pthread_mutex_unlock(&reader->lock);
    for (size_t i = reader->taken_count; i < reader->started_count; i++) {
        Fetch *fetch = reader->fetches[i % RANGES_AT_ONCE];
        errand_wait(&fetch->errand, &(Error){0});
        buffer_free(&fetch->read.bytes);
        free(fetch);
    }
    buffer_free(&reader->at_hand);
    buffer_free(&reader->overflow);
    pthread_cond_destroy(&reader->changed);
    pthread_mutex_destroy(&reader->lock);
    free(reader);
}
