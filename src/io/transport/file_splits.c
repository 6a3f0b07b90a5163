#include "io/transport/file_splits.h"

#include "io/transport/errand.h"
#include "io/transport/file_system.h"
#include "io/transport/input_file.h"
#include "io/transport/location.h"

#include <stdlib.h>

enum {
    DEFAULT_SPLIT_SIZE = 128 << 20,
    SMALL_FILE_COST = 1000, /* A file counts as this fraction of a split at least, to be opened. */
    FIRST_WINDOW = 16 << 10,
    WINDOW_MAX = 4 << 20,
    FRAMED_STEP = 256 << 10,
    FRAMED_FILES_MAX = 4, /* One process frames no quicker than this many tasks read whole files. */
};

static const char size_key[] = "pig.maxCombinedSplitSize";

/* The cutting of one large file. */
typedef struct Cutting {
    Extent file;
    const Framing *framing;
    FileHead head;
    uint64_t first_record;
    uint64_t stride; /* The size that its splits should have. */
    uint64_t *cuts;  /* One for each multiple of that: at or after it, or else 0. */
    size_t cut_count;
    atomic_bool *cancelled;
} Cutting;

typedef struct Division {
    const Framing *framing;
    Splits *splits;
    Context *context;
    int64_t split_size, total_size;
    bool combines;
    Buffer combined; /* The extents of the small files that are waiting for more. */
    int64_t combined_size, combined_cost;
} Division;

static uint64_t target_of(const Cutting *cutting, size_t index) {
    return (index + 1) * cutting->stride;
}

static bool probe(void *data, size_t index, Error *err) {
    Cutting *cutting = data;
    Extent extent = cutting->file;
    extent.start = size_max(target_of(cutting, index) - 1, cutting->first_record);
    Context context = {.cancelled = cutting->cancelled};
    Buffer window = {0};
    size_t found = 0;
    for (size_t size = FIRST_WINDOW;
         !found && size <= WINDOW_MAX && extent.start < (uint64_t)extent.size; size *= 16) {
        extent.end = size_min(extent.start + size, (uint64_t)extent.size);
        window.length = 0;
        if (!input_file_read_extent(&extent, &window, &context))
            break;
        found = cutting->framing->find_start(cutting->framing, cutting->head.bytes,
                                             buffer_text(&window));
        if (extent.end == (uint64_t)extent.size)
            break;
    }
    cutting->cuts[index] = found ? extent.start + found : 0;
    buffer_free(&window);
    *err = context.err;
    return !context_failed(&context);
}

static bool has_cuts(const Cutting *cutting) {
    for (size_t i = 0; i < cutting->cut_count; i++)
        if (cutting->cuts[i])
            return true;
    return false;
}

/* Damage ends the cutting, and is left for the last split's reader to report. */
static bool frame_all(Cutting *cutting, Context *context) {
    Extent rest = cutting->file;
    rest.start = cutting->first_record;
    rest.end = (uint64_t)rest.size;
    InputFile *input = input_file_open_extent(&rest, &context->err);
    Buffer held = {0};
    const char *damage = NULL;
    for (size_t next = 0; input && !damage && next < cutting->cut_count;) {
        size_t before = held.length;
        size_t wanted = size_max(size_min(cutting->stride, FRAMED_STEP), before);
        if (!input_file_read(input, &held, wanted, context) || held.length == before ||
            held.length >= RECORD_MAX)
            break;
        buffer_reserve(&held, BLOCK_PADDING);
        size_t whole = cutting->framing->frame(cutting->framing, buffer_text(&held), &damage);
        memmove(held.bytes, held.bytes + whole, held.length -= whole);
        rest.start += whole;
        while (whole && next < cutting->cut_count && rest.start >= target_of(cutting, next))
            cutting->cuts[next++] = rest.start;
    }
    buffer_free(&held);
    input_file_close(input);
    return !context_failed(context);
}

static bool find_cuts(const Division *division, Cutting *cutting, Arena *arena) {
    Context *context = division->context;
    Context quiet = {context->env, .cancelled = context->cancelled}; /* The first split warns. */
    bool has_ranges;
    bool ok = extent_pin(&cutting->file, &has_ranges, arena, &quiet.err);
    if (ok && has_ranges) {
        cutting->head.arena = arena;
        cutting->framing = framing_for_file(division->framing, &cutting->file, &cutting->head,
                                            &cutting->first_record, &quiet);
        ok = cutting->framing &&
             (!cutting->framing->find_start ||
              errands_for_each(cutting->cut_count, probe, cutting, &quiet.err)) &&
             (has_cuts(cutting) || cutting->file.size < division->total_size / FRAMED_FILES_MAX ||
              cutting->first_record >= (uint64_t)cutting->file.size || frame_all(cutting, &quiet));
    }
    warnings_free(&quiet.warnings);
    if (!ok)
        context->err = quiet.err;
    return ok;
}

static void end_combined(Division *division) {
    splits_add(division->splits, buffer_text(&division->combined), division->combined_size);
    buffer_free(&division->combined);
    division->combined_size = division->combined_cost = 0;
}

static void add_extent(Division *division, const Extent *extent) {
    bool is_cut = extent_is_cut(extent);
    int64_t size = is_cut ? (int64_t)(extent->end - extent->start) : extent->size;
    int64_t least = division->split_size / SMALL_FILE_COST, cost = size > least ? size : least;
    if (division->combined.length &&
        (is_cut || !division->combines || cost > division->split_size - division->combined_cost))
        end_combined(division);
    extent_add(&division->combined, extent);
    division->combined_size += size;
    division->combined_cost += cost;
    if (is_cut)
        end_combined(division);
}

static bool add_large_file(Division *division, const Extent *file) {
    Arena arena = {0};
    uint64_t size = (uint64_t)file->size, count = (size - 1) / (uint64_t)division->split_size + 1;
    Cutting cutting = {*file, .stride = (size - 1) / count + 1,
                       .cuts = ARENA_ARRAY(&arena, uint64_t, count), .cut_count = count - 1,
                       .cancelled = division->context->cancelled};
    bool ok = find_cuts(division, &cutting, &arena);
    Extent extent = cutting.file;
    for (size_t i = 0; ok && i < cutting.cut_count; i++) {
        if (cutting.cuts[i] <= extent.start || cutting.cuts[i] >= size)
            continue;
        extent.end = cutting.cuts[i];
        add_extent(division, &extent);
        extent.start = extent.end;
    }
    extent.end = extent.start ? size : 0;
    add_extent(division, &extent);
    arena_free(&arena);
    return ok;
}

static bool add_file(Division *division, const Extent *file, Arena *arena) {
    Error *err = &division->context->err;
    if (file->size < 0) {
        error_set(err, ERROR_IO, NO_SPAN, "workers cannot read \"%s\", which is a pipe here",
                  file->path);
        return error_hint(err, "save it to a file first, or run with -x local");
    }
    const Codec *codec;
    if (!codec_for_path(path_without_query(file->path, arena), &codec, err))
        return false;
    if (file->size > division->split_size && !codec && !division->framing->encoding)
        return add_large_file(division, file);
    add_extent(division, file);
    return true;
}

bool file_split_size(const Environment *env, int64_t *size, Error *err) {
    *size = DEFAULT_SPLIT_SIZE;
    return environment_count(env, size_key, size, err) &&
           (*size > 0 || error_set(err, ERROR_SCRIPT, NO_SPAN, "%s must be at least 1", size_key));
}

static bool read_settings(Division *division, const Environment *env, Error *err) {
    return file_split_size(env, &division->split_size, err) &&
           environment_flag(env, "pig.splitCombination", &division->combines, err);
}

bool file_splits_list(const Listing *listing, const Framing *framing, Splits *splits,
                      Context *context) {
    Division division = {framing, splits, context, INT64_MAX, listing->size, .combines = true};
    Arena arena = {0};
    bool ok = !framing || read_settings(&division, context->env, &context->err);
    for (size_t i = 0; ok && i < listing->count; i++)
        ok = add_file(&division, listing_extent(listing, i), &arena);
    if (!listing->count)
        extent_add(&division.combined, &(Extent){0});
    if (division.combined.length)
        end_combined(&division);
    arena_free(&arena);
    return ok;
}

bool listing_add_split(Listing *listing, Text split, Arena *arena, Error *err) {
    for (Wire wire = wire_of(split); wire_left(&wire);) {
        Extent extent = extent_take(&wire, arena);
        if (wire.is_damaged)
            return error_set(err, ERROR_IO, NO_SPAN, "a split is damaged");
        if (!extent.path)
            continue;
        if (!extent_check(&extent, err))
            return false;
        listing_add_extent(listing, &extent, arena);
    }
    return true;
}
