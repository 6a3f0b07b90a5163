/* A receipt is its part's number, its attempt's, its own among those, its kind, and a body. */
#include "io/parts.h"

#include "data/packed.h"
#include "data/zone_table.h"

#include <stdlib.h>
#include <sys/random.h>

typedef enum ReceiptKind {
    RECEIPT_ROWS, /* The body is a table of zones, and then batches. */
    RECEIPT_LAST_ROWS,
    RECEIPT_STAGED, /* It is what the Output's `finish` gave. */
} ReceiptKind;

enum { RECEIPT_SIZE = 1 << 20 };

typedef struct PartStorer {
    Storer storer;
    const Storer *whole;
    Text ticket;
    size_t number;
    ReceiptSink *sink;
} PartStorer;

typedef struct PartOutput {
    Output output;
    const PartStorer *part;
    Output *staged; /* NULL if the rows go to the driver. */
    int64_t attempt, receipt_count;
    Buffer held;
} PartOutput;

static Output *staged_of(const Output *output) {
    return ((const PartOutput *)output)->staged;
}

static bool give_receipt(PartOutput *self, ReceiptKind kind, Error *err) {
    Buffer receipt = {0};
    wire_add_long(&receipt, (int64_t)self->part->number);
    wire_add_long(&receipt, self->attempt);
    wire_add_long(&receipt, self->receipt_count++);
    wire_add_long(&receipt, kind);
    if (kind != RECEIPT_STAGED)
        zone_table_add(&receipt);
    wire_add_text(&receipt, buffer_text(&self->held));
    buffer_repeat(&receipt, 0, PACKED_PADDING);
    self->held.length = 0;
    bool ok = self->part->sink->take(self->part->sink, buffer_text(&receipt), err);
    buffer_free(&receipt);
    return ok;
}

/* A batch is its size in 8 bytes, its count and width, and then its columns. */
static bool pack_rows(const Output *output, const Batch *batch, Buffer *out, Context *context) {
    size_t start = out->length;
    buffer_repeat(out, 0, sizeof(uint64_t));
    wire_add_long(out, (int64_t)batch->count);
    wire_add_long(out, (int64_t)batch->width);
    for (size_t i = 0; i < batch->width; i++)
        for (size_t row = 0; row < batch->count; row++)
            packed_add(out, batch->columns[i][row]);
    store_u64(out->bytes + start, out->length - start);
    return true;
}

static Text take_batch(Text *batches) {
    Text batch = {batches->bytes, load_u64(batches->bytes)};
    *batches = text_from(*batches, batch.length);
    return batch;
}

static bool send_rows(Output *output, Text batches, Context *context) {
    PartOutput *self = (PartOutput *)output;
    while (batches.length) {
        buffer_add_text(&self->held, take_batch(&batches));
        if (self->held.length >= RECEIPT_SIZE && !give_receipt(self, RECEIPT_ROWS, &context->err))
            return false;
    }
    return true;
}

static bool encode_staged(const Output *output, const Batch *batch, Buffer *out, Context *context) {
    return staged_of(output)->encode(staged_of(output), batch, out, context);
}

static bool write_staged(Output *output, Text bytes, Context *context) {
    return staged_of(output)->write(staged_of(output), bytes, context);
}

static bool end_part(Output *output, Context *context) {
    PartOutput *self = (PartOutput *)output;
    return (!self->staged || self->staged->finish(self->staged, &self->held, context)) &&
           give_receipt(self, self->staged ? RECEIPT_STAGED : RECEIPT_LAST_ROWS, &context->err);
}

static void close_part(Output *output) {
    PartOutput *self = (PartOutput *)output;
    if (self->staged)
        self->staged->close(self->staged);
    buffer_free(&self->held);
    free(self);
}

static Output *open_part(const Storer *storer, Context *context) {
    const PartStorer *part = (const PartStorer *)storer;
    int64_t attempt;
    if (getrandom(&attempt, sizeof attempt, 0) < 0) {
        error_errno(&context->err, "read", "the random number source");
        return NULL;
    }
    Output *staged = part->ticket.length
                         ? part->whole->open_part(part->whole, part->ticket, part->number, context)
                         : NULL;
    if (context_failed(context))
        return NULL;
    PartOutput *self = NEW(PartOutput);
    *self = (PartOutput){{staged ? encode_staged : pack_rows, staged ? write_staged : send_rows,
                          end_part, close_part},
                         part,
                         staged,
                         attempt};
    return &self->output;
}

const Storer *part_storer_new(const Storer *whole, Text ticket, size_t number, ReceiptSink *sink,
                              Arena *arena) {
    PartStorer *self = ARENA_NEW(arena, PartStorer);
    *self = (PartStorer){{whole->spec, .open = open_part}, whole, ticket, number, sink};
    return &self->storer;
}

struct Collector {
    const Storer *storer;
    Output *output;
    Buffer ticket;                  /* Empty unless the output is shared. */
    size_t part_count;              /* Of those that are whole. */
    int64_t attempt, receipt_count; /* Of the next. */
    Output *own_part; /* Of a shared output, for the rows of a task that could not reach it. */
    Buffer encoded;
    Arena arena;
};

Collector *collector_open(const Storer *storer, bool is_sorted, Context *context) {
    Buffer ticket = {0};
    Output *output = storer->open_shared ? storer->open_shared(storer, &ticket, context) : NULL;
    if (!output && !context_failed(context))
        output = storer->open(storer, context);
    if (!output) {
        buffer_free(&ticket);
        return NULL;
    }
    output->is_sorted = is_sorted;
    Collector *collector = NEW(Collector);
    *collector = (Collector){storer, output, ticket};
    return collector;
}

Text collector_ticket(const Collector *collector) {
    return buffer_text(&collector->ticket);
}

static Batch unpack_rows(Text packed, const ZoneTable *zones, Arena *arena) {
    Wire wire = wire_of(text_from(packed, sizeof(uint64_t)));
    Batch batch = {(size_t)wire_take_long(&wire)};
    batch.width = (size_t)wire_take_long(&wire);
    batch.columns = ARENA_ARRAY(arena, const Value *, batch.width);
    for (size_t i = 0; i < batch.width; i++) {
        Value *column = values_alloc(arena, batch.count);
        for (size_t row = 0; row < batch.count; row++)
            column[row] = packed_read(&wire.at, arena);
        zone_table_translate(zones, column, batch.count);
        batch.columns[i] = column;
    }
    return batch;
}

static bool fail_damaged(Context *context) {
    return error_set(&context->err, ERROR_IO, NO_SPAN, "a task's receipt is damaged");
}

static bool write_rows(Collector *collector, Output *output, Wire *body, Context *context) {
    ZoneTable zones;
    if (!zone_table_take(body, &zones, &collector->arena, &context->err))
        return false;
    Text batches = wire_take_text(body);
    if (wire_left(body) != PACKED_PADDING)
        return fail_damaged(context);
    Arena arena = {0};
    bool ok = true;
    for (collector->encoded.length = 0; ok && batches.length; arena_reset(&arena)) {
        Batch batch = unpack_rows(take_batch(&batches), &zones, &arena);
        ok = output->encode(output, &batch, &collector->encoded, context);
    }
    arena_free(&arena);
    return ok && (!collector->encoded.length ||
                  output->write(output, buffer_text(&collector->encoded), context));
}

static bool stage_rows(Collector *collector, Wire *body, bool is_last, Context *context) {
    const Storer *storer = collector->storer;
    if (!collector->own_part)
        collector->own_part =
            storer->open_part(storer, collector_ticket(collector), collector->part_count, context);
    if (!collector->own_part)
        return !context_failed(context) &&
               error_set(&context->err, ERROR_IO, NO_SPAN, "the staged output \"%s\" has gone",
                         storer->spec.location);
    if (!write_rows(collector, collector->own_part, body, context))
        return false;
    if (!is_last)
        return true;
    Buffer *receipt = &collector->encoded;
    receipt->length = 0;
    bool ok = collector->own_part->finish(collector->own_part, receipt, context) &&
              collector->output->adopt(collector->output, buffer_text(receipt), context);
    collector->own_part->close(collector->own_part);
    collector->own_part = NULL;
    return ok;
}

static bool take_body(Collector *collector, ReceiptKind kind, Wire *body, Context *context) {
    if (kind != RECEIPT_STAGED)
        return collector->ticket.length
                   ? stage_rows(collector, body, kind == RECEIPT_LAST_ROWS, context)
                   : write_rows(collector, collector->output, body, context);
    Text staged = wire_take_text(body);
    return body->is_damaged || !collector->ticket.length
               ? fail_damaged(context)
               : collector->output->adopt(collector->output, staged, context);
}

bool collector_take(Collector *collector, Text receipt, Context *context) {
    Wire wire = wire_of(receipt);
    int64_t number = wire_take_long(&wire), attempt = wire_take_long(&wire);
    int64_t place = wire_take_long(&wire);
    ReceiptKind kind = (ReceiptKind)wire_take_int(&wire);
    if (number != (int64_t)collector->part_count || place != collector->receipt_count ||
        (place && attempt != collector->attempt))
        return error_set(&context->err, ERROR_IO, collector->storer->spec.span,
                         "the receipts for part %zu are not those of one whole attempt",
                         collector->part_count);
    arena_reset(&collector->arena);
    if (!take_body(collector, kind, &wire, context))
        return error_locate(&context->err, collector->storer->spec.span);
    collector->attempt = attempt;
    collector->receipt_count = kind == RECEIPT_ROWS ? place + 1 : 0;
    collector->part_count += kind != RECEIPT_ROWS;
    return true;
}

bool collector_commit(Collector *collector, size_t part_count, Context *context) {
    if (collector->part_count != part_count || collector->receipt_count)
        return error_set(&context->err, ERROR_IO, collector->storer->spec.span,
                         "%zu of the output's %zu parts have come", collector->part_count,
                         part_count);
    return collector->output->commit(collector->output, context) ||
           error_locate(&context->err, collector->storer->spec.span);
}

void collector_close(Collector *collector) {
    if (collector->own_part)
        collector->own_part->close(collector->own_part);
    collector->output->close(collector->output);
    buffer_free(&collector->ticket);
    buffer_free(&collector->encoded);
    arena_free(&collector->arena);
    free(collector);
}
