#include "exec/run.h"

#include "base/file.h"
#include "data/key.h"

#include <errno.h>
#include <unistd.h>

enum {
    MARKS_WANTED = 1024,
    MARK_GAP_MIN = 2 << 10,
    MARK_GAP_MAX = 16 << 10,
    WRITE_SIZE = 256 << 10
};

/* Long keys get fewer marks, so that marks stay a small part of the whole. */
enum { MARK_GAP_PER_KEY_BYTE = 256 };

int mark_compare(Mark a, Mark b) {
    int order = key_compare(record_key(&a.row->record), record_key(&b.row->record));
    if (order || a.row->split != b.row->split)
        return order ? order : a.row->split < b.row->split ? -1 : 1;
    return (a.position > b.position) - (a.position < b.position);
}

static bool write_bytes(SpillFile *file, Text bytes, Error *err) {
    if (file->fd < 0 && (file->fd = file_open_temporary(file->folder, err)) < 0)
        return error_hint(err,
                          "rows that do not fit in memory go there; --tmp names another folder");
    if (file_write_all(file->fd, file->folder, bytes, &(Error){0}))
        return true;
    error_errno(err, "spill rows to", file->folder);
    return error_hint(err, "make room there, name another folder with --tmp, or raise --memory");
}

static bool read_bytes(const Run *run, uint64_t position, char *out, size_t length, Error *err) {
    return file_read_at(run->file->fd, position, out, length) ||
           error_errno(err, "read the rows that were spilled to", run->file->folder);
}

bool run_fill(Run *run, const RowList *sorted, SpillFile *file, Arena *arena, Error *err) {
    size_t gap = size_min(size_max(run->size / MARKS_WANTED, MARK_GAP_MIN), MARK_GAP_MAX);
    run->marks = arena_alloc(arena, (run->size / gap + 1) * sizeof(Mark));
    run->file = file;
    Buffer out = {.capacity = (file ? 2 * (size_t)WRITE_SIZE : run->size) + PACKED_PADDING,
                  .budget = sorted->budget};
    out.bytes = budget_alloc(out.budget, out.capacity);
    bool ok = true;
    for (size_t i = 0, done = 0, next_mark = 0; ok && i < sorted->count; i++) {
        row_list_prefetch(sorted, i);
        const StoredRow *row = stored_row_of(sorted->at[i]);
        if (done >= next_mark) {
            size_t kept = sizeof *row + row->record.key_length + 2 * (size_t)PACKED_PADDING;
            char *copy = memcpy(arena_alloc(arena, kept), row, size_min(kept, row->size));
            run->marks[run->mark_count++] = (Mark){(const StoredRow *)copy, run->position + done};
            next_mark =
                done + size_max(gap, row->record.key_length * (size_t)MARK_GAP_PER_KEY_BYTE);
        }
        buffer_add_text(&out, stored_row_bytes(row));
        done += row->size;
        if (file && (out.length >= WRITE_SIZE || i + 1 == sorted->count)) {
            ok = write_bytes(file, buffer_text(&out), err);
            out.length = 0;
        }
    }
    if (file) {
        budget_count_spill(sorted->budget, run->size);
        buffer_free(&out);
    }
    run->bytes = out.bytes;
    return ok;
}

bool run_spill(Run *run, SpillFile *file, Budget *budget, Error *err) {
    if (!write_bytes(file, (Text){run->bytes, run->size}, err))
        return false;
    budget_count_spill(budget, run->size);
    budget_release(budget, run->bytes);
    run->bytes = NULL;
    run->file = file;
    return true;
}

static size_t count_marks_up_to(const Run *run, Mark bound) {
    size_t low = 0;
    for (size_t high = run->mark_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (mark_compare(run->marks[middle], bound) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A stretch of a run that has been brought into memory. */
typedef struct Stretch {
    const char *bytes;
    uint64_t start, end;
} Stretch;

/* The position of the first row from `position` on that is after `bound`. */
static uint64_t skip_up_to(Stretch stretch, uint64_t position, Mark bound) {
    while (position < stretch.end) {
        const StoredRow *row = (const StoredRow *)(stretch.bytes + (position - stretch.start));
        if (mark_compare((Mark){row, position}, bound) > 0)
            break;
        position += row->size;
    }
    return position;
}

bool run_read(const Run *run, const Mark *after, const Mark *last, RowList *list, Arena *arena,
              Error *err) {
    size_t first_mark = after ? size_max(count_marks_up_to(run, *after), 1) - 1 : 0;
    size_t end_mark = last ? count_marks_up_to(run, *last) : run->mark_count;
    if (end_mark == 0)
        return true;
    Stretch stretch = {.start = run->marks[first_mark].position,
                       .end = end_mark < run->mark_count ? run->marks[end_mark].position
                                                         : run->position + run->size};
    if (run->bytes) {
        stretch.bytes = run->bytes + (stretch.start - run->position);
    } else {
        char *bytes = arena_alloc(arena, stretch.end - stretch.start + PACKED_PADDING);
        if (!read_bytes(run, stretch.start, bytes, stretch.end - stretch.start, err))
            return false;
        stretch.bytes = bytes;
    }
    uint64_t start = after ? skip_up_to(stretch, stretch.start, *after) : stretch.start;
    uint64_t end =
        last ? skip_up_to(stretch, size_max(start, run->marks[end_mark - 1].position), *last)
             : stretch.end;
    row_list_add(list, (Text){stretch.bytes + (start - stretch.start), end - start});
    return true;
}
