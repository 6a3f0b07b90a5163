#include "cluster/blocks.h"

#include "base/file.h"
#include "base/hash.h"
#include "data/packed.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* What the Python worker reads before each block. */
typedef struct Label {
    int64_t bucket;
    uint64_t length;
} Label;

enum { REPORT_BUCKET = -1 };

static const char reader_name[] = "Spark";

void block_begin(Buffer *block) {
    buffer_repeat(block, 0, sizeof(Label) + sizeof(BlockHead));
}

bool outlet_send(Outlet *outlet, size_t bucket, Buffer *block, size_t row_count, Error *err) {
    const Link *link = outlet->link;
    Label label = {(int64_t)(link->first_bucket + bucket), block->length - sizeof label};
    Text body = text_from(buffer_text(block), sizeof label + sizeof(BlockHead));
    BlockHead head = {(uint32_t)link->edge.node->id,
                      (uint32_t)link->edge.input,
                      (uint32_t)outlet->task,
                      outlet->block_count++,
                      row_count,
                      hash_pair(hash_bytes(body.bytes, body.length), row_count)};
    memcpy(block->bytes, &label, sizeof label);
    memcpy(block->bytes + sizeof label, &head, sizeof head);
    outlet->shipment.size += label.length;
    outlet->shipment.row_count += row_count;
    outlet->shipment.digest += head.digest;
    bool ok = file_write_all(outlet->fd, reader_name, buffer_text(block), err);
    block->length = 0;
    return ok;
}

bool block_send_report(int fd, Text report, Error *err) {
    Label label = {REPORT_BUCKET, report.length};
    return file_write_all(fd, reader_name, (Text){(const char *)&label, sizeof label}, err) &&
           file_write_all(fd, reader_name, report, err);
}

static bool read_at(const Inbox *inbox, uint64_t offset, void *out, size_t size, Error *err) {
    return file_read_at(inbox->fd, offset, out, size) ||
           error_errno(err, "read", "the blocks that Spark gave");
}

bool inbox_take(Inbox *inbox, Text *field, Arena *arena, Error *err) {
    uint64_t length;
    if (!read_at(inbox, inbox->offset, &length, sizeof length, err))
        return false;
    char *bytes = arena_zeroed(arena, length + 1);
    *field = (Text){bytes, length};
    inbox->offset += sizeof length + length;
    return read_at(inbox, inbox->offset - length, bytes, length, err);
}

static int compare_parcels(const void *left, const void *right) {
    const BlockHead *a = &((const Parcel *)left)->head, *b = &((const Parcel *)right)->head;
    uint32_t x[] = {a->node, a->input, a->task, a->sequence};
    uint32_t y[] = {b->node, b->input, b->task, b->sequence};
    for (size_t i = 0; i < COUNT_OF(x); i++)
        if (x[i] != y[i])
            return x[i] < y[i] ? -1 : 1;
    return 0;
}

bool inbox_sort(Inbox *inbox, Arena *arena, Error *err) {
    for (off_t end = lseek(inbox->fd, 0, SEEK_END); (off_t)inbox->offset < end;) {
        struct {
            uint64_t length;
            BlockHead head;
        } start;
        if (!read_at(inbox, inbox->offset, &start, sizeof start, err))
            return false;
        Parcel parcel = {start.head, inbox->offset + sizeof start,
                         start.length - sizeof start.head};
        ARENA_APPEND(arena, inbox->parcels, inbox->parcel_count, parcel);
        inbox->offset = parcel.offset + parcel.size;
        inbox->digest += start.head.digest;
    }
    if (inbox->parcel_count)
        qsort(inbox->parcels, inbox->parcel_count, sizeof(Parcel), compare_parcels);
    return true;
}

const Parcel *inbox_find(const Inbox *inbox, PlanEdge edge, size_t *count) {
    const Parcel *first = NULL;
    *count = 0;
    for (size_t i = 0; i < inbox->parcel_count; i++) {
        const Parcel *parcel = &inbox->parcels[i];
        if (parcel->head.node == edge.node->id && parcel->head.input == edge.input && !(*count)++)
            first = parcel;
    }
    return first;
}

bool inbox_read(const Inbox *inbox, const Parcel *parcel, Buffer *out, Error *err) {
    out->length = 0;
    buffer_reserve(out, parcel->size + PACKED_PADDING);
    out->length = parcel->size;
    return read_at(inbox, parcel->offset, out->bytes, parcel->size, err);
}
