#include "io/transport/byte_ranges.h"

#include "io/transport/errand.h"
#include "io/transport/file_system.h"

#include <fcntl.h>
#include <unistd.h>

/* A request costs about as much as fetching the first of these. */
enum { GAP_MAX = 16 << 10, REQUEST_MAX = 4 << 20 };

typedef struct Run {
    ByteRange *first, *end;
    RangeRead read;
} Run;

static bool read_local(const char *path, ByteRange *ranges, size_t count, Error *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_errno(err, "open", path);
    posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
    bool ok = true;
    for (ByteRange *range = ranges; ok && range < ranges + count; range++) {
        ssize_t length = pread(fd, range->bytes, range->length, (off_t)range->offset);
        ok = length >= 0 || error_errno(err, "read", path);
        range->length = (size_t)length;
    }
    close(fd);
    return ok;
}

static bool read_run(void *runs, size_t index, Error *err) {
    Run *run = (Run *)runs + index;
    RangeRead *read = &run->read;
    bool ok =
        file_system_of(read->path)->read(read, err) &&
        (!read->is_cut_short ||
         error_set(err, ERROR_IO, NO_SPAN,
                   "cannot read part of \"%s\": its server does not serve ranges", read->path));
    Text bytes = buffer_text(&read->bytes);
    for (ByteRange *range = run->first; ok && range < run->end; range++) {
        uint64_t start = range->offset - (read->is_whole ? 0 : read->offset);
        Text rest = text_from(bytes, size_min(start, bytes.length));
        range->length = size_min(range->length, rest.length);
        memcpy(range->bytes, rest.bytes, range->length);
    }
    buffer_free(&read->bytes);
    return ok;
}

static bool can_extend(const RangeRead *read, const ByteRange *range) {
    return range->offset >= read->offset &&
           range->offset <= read->offset + read->length + GAP_MAX && read->length < REQUEST_MAX;
}

bool byte_ranges_read(const char *path, ByteRange *ranges, size_t count, Error *err) {
    if (!path_is_remote(path))
        return read_local(path, ranges, count, err);
    Arena arena = {0};
    Run *runs = NULL;
    size_t run_count = 0;
    for (ByteRange *range = ranges; range < ranges + count; range++) {
        if (!run_count || !can_extend(&runs[run_count - 1].read, range))
            ARENA_APPEND(&arena, runs, run_count, (Run){range, .read = {path, range->offset}});
        Run *run = &runs[run_count - 1];
        run->end = range + 1;
        run->read.length =
            size_max(run->read.length, range->offset + range->length - run->read.offset);
    }
    bool ok = errands_for_each(run_count, read_run, runs, err);
    arena_free(&arena);
    return ok;
}
