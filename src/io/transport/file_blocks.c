#include "io/transport/file_blocks.h"

#include "base/turnstile.h"
#include "io/transport/file_splits.h"
#include "io/transport/file_system.h"
#include "io/transport/input_file.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    PIECE_SIZE = 256 << 10, /* Stays in a core's cache between being read and being decoded. */
    HEADROOM = 32 << 10,    /* Before a piece, for the start of its first record. */
    REMOTE_FILES_AHEAD = 16,
};

typedef struct SharedFile {
    const char *path;
    Extent extent;
    InputFile *input; /* Open by its first piece's claim, and until its last piece's turn. */
    uint64_t piece_count;

    Turnstile turnstile; /* Guards the rest. */
    Buffer unfinished;
    size_t framed_length;   /* How much of `unfinished` is known to hold no whole record. */
    uint64_t offset;        /* Of `unfinished` in the file. */
    const Framing *framing; /* NULL until the file's head has been seen. */
    Arena arena;
} SharedFile;

typedef struct FileBlocks {
    BlockSource source;
    const Framing *framing;
    Arena arena;
    SharedFile *files;
    size_t file_count;
    int64_t size;           /* As the listing has it. */
    atomic_bool has_failed; /* No later piece may be framed, since it would follow a gap. */

    pthread_mutex_t lock; /* Guards the claiming of pieces. */
    size_t current_file, opened_count;
    uint64_t block_count, claimed_size;
} FileBlocks;

/* Its bytes go in the block's storage, after the headroom. */
typedef struct Piece {
    SharedFile *file;
    uint64_t ticket;
    size_t unread_length; /* What is left to read once the lock is released. */
    bool is_last;
} Piece;

const Framing *framing_for_file(const Framing *framing, const Extent *file, FileHead *head,
                                uint64_t *first_record, Context *context) {
    const char *preamble = framing->preamble ? framing->preamble : "";
    Extent start = *file;
    start.start = 0;
    start.end = size_min((uint64_t)file->size, strlen(preamble) + FILE_HEAD_SIZE + 1);
    Buffer read = {0};
    bool ok = input_file_read_extent(&start, &read, context);
    size_t length = read.length;
    buffer_repeat(&read, 0, BLOCK_PADDING);
    Text bytes = {buffer_finish(&read, head->arena), length};
    *first_record = text_starts_with(bytes, preamble) ? strlen(preamble) : 0;
    bytes = text_from(bytes, *first_record);
    *head = (FileHead){file->path,
                       {bytes.bytes, size_min(bytes.length, FILE_HEAD_SIZE)},
                       bytes.length <= FILE_HEAD_SIZE,
                       head->arena};
    const Framing *own = !ok ? NULL : framing->fit ? framing->fit(framing, head, context) : framing;
    *first_record += head->first_record;
    return own;
}

/* What the head gives cause to warn of is for the file's first split to tell. */
static bool fit_cut_file(const Framing *framing, SharedFile *file, Context *context) {
    Extent *extent = &file->extent;
    uint64_t first_record = 0;
    Context own = {context->env, .cancelled = context->cancelled, .split = context->split};
    file->framing = framing->fit
                        ? framing_for_file(framing, extent, &(FileHead){.arena = &file->arena},
                                           &first_record, &own)
                        : framing;
    if (!extent->start)
        warnings_merge(&context->warnings, &own.warnings);
    warnings_free(&own.warnings);
    file->offset = extent->start = size_max(extent->start, first_record);
    if (!file->framing)
        context->err = own.err;
    return file->framing != NULL;
}

/* Opens the current file, and the remote ones that follow it, so that their waits overlap. Those
 * grow in number with the files read, since a LIMIT may want no more than the first. */
static bool open_files(FileBlocks *blocks, Context *context) {
    size_t current = blocks->current_file;
    size_t end =
        size_min(current + 1 + size_min(4 * current, REMOTE_FILES_AHEAD), blocks->file_count);
    for (; blocks->opened_count < end; blocks->opened_count++) {
        SharedFile *file = &blocks->files[blocks->opened_count];
        if (blocks->opened_count > current && !path_is_remote(file->path))
            break;
        if ((extent_is_cut(&file->extent) && !fit_cut_file(blocks->framing, file, context)) ||
            !(file->input = input_file_open_extent(&file->extent, &context->err)))
            return false;
    }
    return true;
}

static ReadResult claim_piece(FileBlocks *blocks, Block *block, Piece *piece, Context *context) {
    if (blocks->current_file == blocks->file_count || blocks->has_failed)
        return READ_END;
    SharedFile *file = &blocks->files[blocks->current_file];
    if (file->piece_count == 0 && !open_files(blocks, context))
        return READ_FAILED;
    if (file->piece_count == 0 &&
        !input_file_set_encoding(file->input, blocks->framing->encoding, &context->err))
        return READ_FAILED;
    *piece = (Piece){.file = file, .ticket = file->piece_count++};
    int64_t size = input_file_size(file->input);
    uint64_t position = input_file_position(file->input);
    if (size >= 0) {
        uint64_t left = (uint64_t)size - piece->ticket * PIECE_SIZE;
        piece->unread_length = size_min(left, PIECE_SIZE);
        piece->is_last = left <= PIECE_SIZE;
    } else if (input_file_read(file->input, &block->storage, PIECE_SIZE, context)) {
        piece->is_last = block->storage.length == HEADROOM;
    } else {
        return READ_FAILED;
    }
    blocks->current_file += piece->is_last;
    block->index = blocks->block_count++;
    block->name = file->path;
    blocks->claimed_size += piece->unread_length + input_file_position(file->input) - position;
    block->share = blocks->size > 0 ? (double)blocks->claimed_size / (double)blocks->size : 0;
    return READ_OK;
}

/* Puts the unfinished record in front of the piece, and gives where the two start in `storage`.
 * A long record collects in the file's buffer, and is looked at again only when it has doubled, so
 * that it costs linear time. Until then nothing is left in `storage`. */
static size_t join_unfinished(SharedFile *file, Buffer *storage, bool is_last) {
    Buffer *unfinished = &file->unfinished;
    if (unfinished->length <= HEADROOM) {
        size_t start = HEADROOM - unfinished->length;
        memcpy(storage->bytes + start, buffer_text(unfinished).bytes, unfinished->length);
        unfinished->length = 0;
        return start;
    }
    buffer_add_text(unfinished, text_from(buffer_text(storage), HEADROOM));
    storage->length = 0;
    if (is_last || unfinished->length >= size_min(2 * file->framed_length, RECORD_MAX)) {
        Buffer joined = *unfinished;
        *unfinished = *storage;
        *storage = joined;
    }
    return 0;
}

static bool fail_at(const SharedFile *file, const char *state, const char *reason, Error *err) {
    return error_set(err, ERROR_DATA, NO_SPAN, "\"%s\" is %s at byte %" PRIu64 ": %s", file->path,
                     state, file->offset, reason);
}

/* Moves `bytes` on to the file's first record. The framing stays unknown if they are too few. */
static bool fit_framing(const Framing *framing, const Piece *piece, Text *bytes, Context *context) {
    SharedFile *file = piece->file;
    bool is_long = bytes->length > FILE_HEAD_SIZE;
    if (!framing->fit) {
        file->framing = framing;
    } else if (is_long || (piece->is_last && (bytes->length || framing->fits_empty_files))) {
        FileHead head = {file->path,
                         {bytes->bytes, size_min(bytes->length, FILE_HEAD_SIZE)},
                         .is_whole = !is_long,
                         .arena = &file->arena};
        if (!(file->framing = framing->fit(framing, &head, context)))
            return false;
        file->offset += head.first_record;
        *bytes = text_from(*bytes, head.first_record);
    }
    return true;
}

/* Makes the block's bytes the whole records at hand, and keeps the rest for the next piece. */
static bool frame_piece(const Framing *framing, const Piece *piece, Block *block,
                        Context *context) {
    Error *err = &context->err;
    SharedFile *file = piece->file;
    Buffer *storage = &block->storage;
    size_t start = join_unfinished(file, storage, piece->is_last);
    buffer_reserve(storage, (framing->ending ? strlen(framing->ending) : 0) + BLOCK_PADDING);
    Text bytes = text_from(buffer_text(storage), start);
    if (file->offset == 0 && framing->preamble && text_starts_with(bytes, framing->preamble)) {
        file->offset = strlen(framing->preamble);
        bytes = text_from(bytes, file->offset);
    }
    if (!file->framing && !fit_framing(framing, piece, &bytes, context))
        return false;
    block->framing = file->framing;
    block->bytes = bytes;
    block->offset = file->offset;
    bool ends_at_cut = piece->is_last && extent_is_cut(&file->extent) &&
                       file->extent.end < (uint64_t)file->extent.size;
    if (bytes.length == 0 || ends_at_cut)
        return true;

    const char *damage = NULL;
    block->bytes.length = file->framing ? file->framing->frame(file->framing, bytes, &damage) : 0;
    file->offset += block->bytes.length;
    Text rest = text_from(bytes, block->bytes.length);
    if (damage)
        return fail_at(file, "damaged", damage, err);
    if (rest.length >= RECORD_MAX)
        return fail_at(file, "unreadable", "a record is longer than 1 GB", err);
    if (!piece->is_last) {
        buffer_add_text(&file->unfinished, rest);
        file->framed_length = rest.length;
    } else if (rest.length) {
        if (!framing->ending)
            return fail_at(file, "cut off", "its last record does not end", err);
        buffer_add(storage, framing->ending);
        block->bytes.length = bytes.length + strlen(framing->ending);
    }
    return true;
}

static void release_file(SharedFile *file) {
    input_file_close(file->input);
    file->input = NULL;
    buffer_free(&file->unfinished);
}

static bool complete_piece(FileBlocks *blocks, const Piece *piece, Block *block, Context *context) {
    SharedFile *file = piece->file;
    bool ok =
        input_file_read_at(file->input, piece->ticket * PIECE_SIZE, block->storage.bytes + HEADROOM,
                           piece->unread_length, &context->err);
    block->storage.length += piece->unread_length;
    if (!turnstile_wait(&file->turnstile, piece->ticket, context->cancelled))
        return ok && context_give_up(context);
    block->bytes = text_of("");
    if (!ok || (!blocks->has_failed && !frame_piece(blocks->framing, piece, block, context))) {
        blocks->has_failed = true;
        ok = false;
    }
    if (piece->is_last)
        release_file(file);
    turnstile_advance(&file->turnstile);
    return ok;
}

static ReadResult read_block(BlockSource *source, Block *block, Context *context) {
    FileBlocks *blocks = (FileBlocks *)source;
    block->storage.length = 0;
    buffer_reserve(&block->storage, HEADROOM + PIECE_SIZE + 2 * BLOCK_PADDING);
    block->storage.length = HEADROOM;

    Piece piece;
    pthread_mutex_lock(&blocks->lock);
    ReadResult result = claim_piece(blocks, block, &piece, context);
    if (result == READ_FAILED)
        blocks->current_file = blocks->file_count;
    pthread_mutex_unlock(&blocks->lock);
    if (result != READ_OK)
        return result;
    /* Of the faults that several workers find here, the one to report is the first in the input. */
    uint64_t split_before = context->split;
    context->split = context->first_split + block->index;
    if (!complete_piece(blocks, &piece, block, context))
        return READ_FAILED;
    context->split = split_before;
    return READ_OK;
}

static void close_blocks(BlockSource *source) {
    FileBlocks *blocks = (FileBlocks *)source;
    for (size_t i = 0; i < blocks->file_count; i++) {
        release_file(&blocks->files[i]);
        arena_free(&blocks->files[i].arena);
    }
    pthread_mutex_destroy(&blocks->lock);
    arena_free(&blocks->arena);
    free(blocks);
}

BlockSource *file_blocks_open(const Listing *listing, const Framing *framing) {
    FileBlocks *blocks = NEW(FileBlocks);
    blocks->source = (BlockSource){.read = read_block, .close = close_blocks};
    blocks->framing = framing;
    blocks->files = ARENA_ARRAY(&blocks->arena, SharedFile, listing->count);
    blocks->file_count = listing->count;
    blocks->size = listing->size;
    for (size_t i = 0; i < listing->count; i++) {
        SharedFile *file = &blocks->files[i];
        const Extent *extent = listing_extent(listing, i);
        if (extent_is_cut(extent))
            file->extent = *extent;
        if (file->extent.version)
            file->extent.version = arena_string(&blocks->arena, text_of(extent->version));
        file->path = file->extent.path = arena_string(&blocks->arena, text_of(listing->paths[i]));
    }
    if (listing->feed) {
        blocks->files->path = listing->feed->name;
        blocks->files->input = input_file_open_feed(listing->feed);
        blocks->opened_count = 1;
    }
    pthread_mutex_init(&blocks->lock, NULL);
    return &blocks->source;
}

BlockSource *file_blocks_open_location(const StorageSpec *spec, const Framing *framing,
                                       const ScanRequest *request, Context *context) {
    Error *err = &context->err;
    Arena arena = {0};
    Listing listing = {spec->folder, .test = spec->folder_test, .feed = spec->feed};
    BlockSource *source = NULL;
    bool is_listed = request->split.length
                         ? listing_add_split(&listing, request->split, &arena, err)
                         : listing_add_location(&listing, spec->location, &arena, err);
    if (is_listed &&
        (!request->splits || file_splits_list(&listing, framing, request->splits, context)))
        source = file_blocks_open(&listing, framing);
    else
        error_locate(err, spec->location_span);
    arena_free(&arena);
    return source;
}

int64_t file_blocks_size(const Loader *loader, const Environment *env) {
    Arena arena = {0};
    Listing listing = {loader->spec.folder, .test = loader->spec.folder_test};
    Error ignored = {0};
    bool ok = listing_add_location(&listing, loader->spec.location, &arena, &ignored);
    arena_free(&arena);
    return ok ? listing.size : -1;
}
