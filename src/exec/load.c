/* LOAD: each block of the source is a split. */
#include "exec/operator.h"
#include "io/splits.h"

typedef struct Load {
    Operator base;
    BlockSource *source;
    ScanRequest scan;
} Load;

static bool open_load(Operator *op, Context *context) {
    const PlanNode *node = op->node;
    Load *load = (Load *)op;
    load->scan = node->scan;
    load->source =
        (node->scan.split.length ? split_open(node->loader, &load->scan, context)
                                 : node->loader->open(node->loader, &node->scan, context));
    return load->source != NULL;
}

bool stage_emit_block(Stage *stage, Decoder *decoder, const Block *block) {
    gauge_add(&stage->gauge->bytes, block->bytes.length);
    gauge_set_share(stage->gauge, block->share);
    decoder->start(decoder, block);
    ReadResult result = READ_END;
    for (const Batch *batch;
         stage_wants_rows(stage) && (result = decoder->next(decoder, &batch)) == READ_OK;)
        if (!stage_emit(stage, batch))
            return false;
    return result != READ_FAILED && !context_failed(stage->context);
}

static bool emit_block(Stage *stage, Decoder *decoder, const Block *block) {
    stage_begin_split(stage, block->index);
    return stage_emit_block(stage, decoder, block) && stage_end_split(stage);
}

static bool produce(Stage *stage) {
    const PlanNode *node = stage->op->node;
    BlockSource *source = ((Load *)stage->op)->source;
    Decoder *decoder = node->loader->new_decoder(node->loader, &node->scan, stage->context);
    if (!decoder)
        return false;
    Block block = {0};
    ReadResult result = READ_OK;
    while (result == READ_OK && stage_wants_rows(stage)) {
        result = source->read(source, &block, stage->context);
        if (result == READ_OK && !emit_block(stage, decoder, &block))
            result = READ_FAILED;
    }
    decoder->free(decoder);
    buffer_free(&block.storage);
    return result != READ_FAILED;
}

static void close_load(Operator *op) {
    BlockSource *source = ((Load *)op)->source;
    if (source)
        source->close(source);
}

const OperatorClass load_operator = {sizeof(Load), .open = open_load, .produce = produce,
                                     .close = close_load};
