#include "io/splits.h"

#include "base/wire.h"

/* The one split of a loader that cannot divide its input. */
static const char whole[] = "whole";

void splits_add(Splits *splits, Text bytes, int64_t size) {
    Split split = {{arena_string(splits->arena, bytes), bytes.length}, size};
    ARENA_APPEND(splits->arena, splits->at, splits->count, split);
}

void splits_prefix(Splits *splits, Text prefix) {
    for (Split *split = splits->at; split < splits->at + splits->count; split++) {
        Buffer bytes = {0};
        wire_add_text(&bytes, prefix);
        buffer_add_text(&bytes, split->bytes);
        split->bytes.length = bytes.length;
        split->bytes.bytes = buffer_finish(&bytes, splits->arena);
    }
}

Text split_take_prefix(Text *split) {
    Wire wire = wire_of(*split);
    Text prefix = wire_take_text(&wire);
    *split = wire_take(&wire, wire_left(&wire));
    return prefix;
}

bool splits_list(const Loader *loader, const ScanRequest *request, Splits *splits,
                 Context *context) {
    ScanRequest listing = *request;
    listing.splits = splits;
    listing.filters = (ExprList){0};
    for (size_t i = 0; i < request->filters.count; i++)
        if (!request->filters.at[i]->reads_scalar)
            expr_list_add(&listing.filters, request->filters.at[i], splits->arena);
    splits->has_later_filters = listing.filters.count < request->filters.count;
    BlockSource *source = loader->open(loader, &listing, context);
    if (!source)
        return error_locate(&context->err, loader->spec.span);
    source->close(source);
    if (!splits->count)
        splits_add(splits, text_of(whole), -1);
    return true;
}

BlockSource *split_open(const Loader *loader, ScanRequest *request, Context *context) {
    if (text_is(request->split, whole))
        request->split = (Text){0};
    Warnings earlier = context->warnings;
    context->warnings = (Warnings){0};
    BlockSource *source = loader->open(loader, request, context);
    warnings_free(&context->warnings);
    context->warnings = earlier;
    return source;
}
