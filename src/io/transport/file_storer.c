#include "io/transport/file_storer.h"

#include "base/file.h"
#include "io/codec/codec.h"
#include "io/transport/location.h"
#include "io/transport/staged_folder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { COMPRESSED_CHUNK = 64 << 10, COMPRESSOR_INPUT_MAX = 1 << 30, WRITE_BEHIND = 8 << 20 };

typedef struct FileOutput {
    Output output;
    const FileStorer *storer;
    Arena arena;
    StagedFolder folder;
    const char *part_name; /* As it will be known, for messages. */
    int fd;
    size_t unflushed_size;
    const Codec *codec;
    void *frame;
} FileOutput;

static bool encode(const Output *base, const Batch *batch, Buffer *out, Context *context) {
    const FileStorer *storer = ((const FileOutput *)base)->storer;
    return storer->encode(storer, batch, out, context);
}

static bool write_raw(FileOutput *output, Text bytes, Error *err) {
    if (!file_write_all(output->fd, output->part_name, bytes, err))
        return false;
    output->unflushed_size += bytes.length;
    if (output->unflushed_size >= WRITE_BEHIND) {
        /* The disk works while we do, so that little is left to wait for at the commit. */
        sync_file_range(output->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
        output->unflushed_size = 0;
    }
    return true;
}

static bool write_compressed(FileOutput *output, Text bytes, bool is_last, Error *err) {
    char chunk[COMPRESSED_CHUNK];
    for (CodecResult result = CODEC_MORE; is_last ? result == CODEC_MORE : bytes.length > 0;) {
        CodecFlow flow = {.in = {bytes.bytes, size_min(bytes.length, COMPRESSOR_INPUT_MAX)},
                          .out = chunk,
                          .room = sizeof chunk,
                          .is_last = is_last};
        result = output->codec->compressor.step(output->frame, &flow);
        if (result == CODEC_FAILED)
            return error_set(err, ERROR_IO, NO_SPAN, "cannot compress \"%s\"", output->part_name);
        if (!write_raw(output, text_between(chunk, flow.out), err))
            return false;
        bytes = text_between(flow.in.bytes, text_end(bytes));
    }
    return true;
}

static bool write_part(Output *base, Text bytes, Context *context) {
    FileOutput *output = (FileOutput *)base;
    return output->codec ? write_compressed(output, bytes, false, &context->err)
                         : write_raw(output, bytes, &context->err);
}

static const char *staged_path(FileOutput *output, const char *name) {
    return arena_printf(&output->arena, "%s/%s", output->folder.path, name);
}

static bool commit_folder(Output *base, Context *context) {
    FileOutput *output = (FileOutput *)base;
    Error *err = &context->err;
    if (output->codec && !write_compressed(output, text_of(""), true, err))
        return false;
    bool ok = file_sync_and_close(output->fd, output->part_name, err);
    output->fd = -1;
    for (size_t i = 0; ok && i < output->storer->side_file_count; i++) {
        const SideFile *side = &output->storer->side_files[i];
        ok = file_create(staged_path(output, side->name), side->contents, err);
    }
    return ok && staged_folder_commit(&output->folder, &output->arena, err);
}

static void close_output(Output *base) {
    FileOutput *output = (FileOutput *)base;
    if (output->fd >= 0)
        close(output->fd);
    if (output->frame)
        output->codec->compressor.end(output->frame);
    staged_folder_close(&output->folder);
    arena_free(&output->arena);
    free(output);
}

static bool open_folder(FileOutput *output, Error *err) {
    const FileStorer *storer = output->storer;
    Arena *arena = &output->arena;
    const char *path = location_path(storer->storer.spec.location, err);
    if (!path || !codec_for_path(path_name(path, arena), &output->codec, err) ||
        !staged_folder_open(&output->folder, path, storer->overwrites, arena, err))
        return false;
    const char *name =
        arena_printf(arena, "part-%c-00000%s", storer->storer.spec.follows_shuffle ? 'r' : 'm',
                     output->codec ? output->codec->extension : "");
    output->part_name = arena_printf(arena, "%s/%s", path, name);
    if (output->codec)
        output->frame = output->codec->compressor.start();
    output->fd = open(staged_path(output, name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return output->fd >= 0 || error_errno(err, "create", output->part_name);
}

static bool write_standard(Output *output, Text bytes, Context *context) {
    return file_write_all(STDOUT_FILENO, "standard output", bytes, &context->err);
}

static bool commit_standard(Output *output, Context *context) {
    return true;
}

static Output *open_output(const Storer *storer, Context *context) {
    bool is_standard = location_is_standard(storer->spec.location);
    FileOutput *output = NEW(FileOutput);
    output->output = (Output){.encode = encode,
                              .write = is_standard ? write_standard : write_part,
                              .commit = is_standard ? commit_standard : commit_folder,
                              .close = close_output};
    output->storer = (const FileStorer *)storer;
    output->fd = -1;
    if (is_standard || open_folder(output, &context->err))
        return &output->output;
    error_locate(&context->err, storer->spec.location_span);
    close_output(&output->output);
    return NULL;
}

void file_storer_init(FileStorer *storer, const StorageSpec *spec) {
    storer->storer = (Storer){.spec = *spec, .open = open_output};
}
