/* STREAM: one process sees all the rows, in order.
 * Workers encode their splits at the same time. In its turn each writes its bytes to the command,
 * and takes what the command has printed by then, which it decodes after its turn. So neither side
 * can block the other, and nothing piles up between them. What the command prints once its input
 * has ended comes out of `produce`. */
#include "exec/operator.h"

#include "io/transport/input_file.h"
#include "udf/stream_command.h"

enum {
    PENDING_MAX = 4 << 20,  /* A split that makes more input waits for its turn early. */
    RECEIVED_MAX = 1 << 20, /* More output is decoded during the turn. */

    /* Loaders judge a format by their first block, so that must not depend on timing. */
    FIRST_PIECE = 256 << 10,
    PIECE_MIN = 1 << 10, /* Half a character alone would look to a converter like the end. */
    LATE_PIECE = FIRST_PIECE,
};

/* Only the worker whose turn it is may touch this. */
typedef struct Stream {
    Operator base;
    CommandRun *run;
    BlockSource *source;
    Buffer received;
    bool has_sent, has_fed, has_ended_input, has_ended;
} Stream;

typedef struct StreamStage {
    Decoder *decoder;
    Block block;
    bool has_block;
} StreamStage;

static bool open_stream(Operator *op, Context *context) {
    Stream *stream = (Stream *)op;
    const Loader *loader = op->node->command->loader;
    return (stream->run = command_run_new(op->node->command, context)) &&
           (stream->source = loader->open(loader, &op->node->scan, context));
}

static size_t least_piece(const Stream *stream) {
    return stream->has_fed ? PIECE_MIN : FIRST_PIECE;
}

/* Hands what was received to the loader, for which nothing at all means the end. */
static bool take_block(Stage *stage) {
    Stream *stream = (Stream *)stage->op;
    StreamStage *state = stage->state;
    Buffer *received = &stream->received;
    size_t length = stream->has_fed ? received->length : size_min(received->length, FIRST_PIECE);
    Feed *feed = stage->op->node->command->loader->spec.feed;
    feed->unread = (Text){received->bytes, length};
    ReadResult result = stream->source->read(stream->source, &state->block, stage->context);
    length -= feed->unread.length;
    received->length -= length;
    if (received->length)
        memmove(received->bytes, received->bytes + length, received->length);
    stream->has_fed = true;
    stream->has_ended = result == READ_END;
    state->has_block = result == READ_OK;
    return result != READ_FAILED;
}

static bool emit_block(Stage *stage) {
    const PlanNode *node = stage->op->node;
    const Loader *loader = node->command->loader;
    StreamStage *state = stage->state;
    if (!state->has_block)
        return true;
    state->has_block = false;
    if (!state->decoder)
        state->decoder = loader->new_decoder(loader, &node->scan, stage->context);
    return state->decoder && stage_emit_block(stage, state->decoder, &state->block);
}

static bool send_bytes(Stage *stage, Text unsent) {
    Stream *stream = (Stream *)stage->op;
    while (unsent.length && stage_wants_rows(stage)) {
        if (!command_run_send(stream->run, &unsent, &stream->received, stage->context))
            return false;
        while (stream->received.length >= RECEIVED_MAX)
            if (!take_block(stage) || !emit_block(stage))
                return false;
    }
    stream->base.is_satisfied = !command_run_is_listening(stream->run) || !stage_wants_rows(stage);
    return true;
}

static bool send_edge(Stage *stage, bool (*add)(const FileStorer *, Buffer *, Context *)) {
    Buffer edge = {0};
    bool ok = !add || (add(stage->op->node->command->storer, &edge, stage->context) &&
                       send_bytes(stage, buffer_text(&edge)));
    buffer_free(&edge);
    return ok;
}

static bool send_pending(Stage *stage) {
    Stream *stream = (Stream *)stage->op;
    Text pending = buffer_text(&stage->scratch);
    stage->scratch.length = 0;
    if (!stage_wait_turn(stage))
        return false;
    if (pending.length && !stream->has_sent) {
        stream->has_sent = true;
        if (!send_edge(stage, stage->op->node->command->storer->add_header))
            return false;
    }
    return send_bytes(stage, pending);
}

static bool push(Stage *stage, const Batch *rows, const Batch *values) {
    const FileStorer *storer = stage->op->node->command->storer;
    return storer->encode(storer, rows, &stage->scratch, stage->context) &&
           (stage->scratch.length < PENDING_MAX || send_pending(stage));
}

static bool end_split(Stage *stage) {
    Stream *stream = (Stream *)stage->op;
    return send_pending(stage) &&
           (stream->received.length < least_piece(stream) || take_block(stage)) &&
           stage_pass_turn(stage) && emit_block(stage);
}

static bool take_late_block(Stage *stage) {
    Stream *stream = (Stream *)stage->op;
    bool needs_trailer = stream->has_sent && !stream->has_ended_input;
    stream->has_ended_input = true;
    return (!needs_trailer || send_edge(stage, stage->op->node->command->storer->add_trailer)) &&
           command_run_receive(stream->run, &stream->received, LATE_PIECE, stage->context) &&
           take_block(stage);
}

static bool produce(Stage *stage) {
    Stream *stream = (Stream *)stage->op;
    for (bool is_over = false; !is_over;) {
        stage_begin_split(stage, stage->op->next_split++);
        if (!stage_wait_turn(stage))
            return false;
        is_over = stream->has_ended || !stage_wants_rows(stage);
        if ((!is_over && !take_late_block(stage)) || !stage_pass_turn(stage) ||
            !emit_block(stage) || !stage_end_split(stage))
            return false;
    }
    return true;
}

static void stop(Stage *stage) {
    StreamStage *state = stage->state;
    if (state->decoder)
        state->decoder->free(state->decoder);
    buffer_free(&state->block.storage);
}

static void close_stream(Operator *op) {
    Stream *stream = (Stream *)op;
    command_run_free(stream->run);
    if (stream->source)
        stream->source->close(stream->source);
    buffer_free(&stream->received);
}

const OperatorClass stream_operator = {
    sizeof(Stream),         sizeof(StreamStage), .open = open_stream, .push = push,
    .end_split = end_split, .stop = stop,        .produce = produce,  .close = close_stream};
