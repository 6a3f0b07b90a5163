#include "io/transport/input_file.h"

#include "base/journal.h"
#include "io/codec/charset.h"
#include "io/transport/file_system.h"
#include "io/transport/location.h"
#include "io/transport/remote_reader.h"
#include "io/transport/surroundings.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COMPRESSED_CHUNK = 64 << 10, POURED_CHUNK = 256 << 10, CANCEL_POLL_MS = 50 };

struct InputFile {
    const char *path;
    int fd;
    RemoteReader *remote; /* In place of `fd`. */
    Feed *feed;           /* Likewise. */
    Journal *journal;     /* If one was in use when it was opened, each read is a fact. */
    int64_t size;
    uint64_t start, position; /* The first is in the file on disk, and the second counts from it. */
    bool is_cut;
    const Codec *codec;
    void *frame; /* The decompressor's state. NULL between frames. */
    Buffer compressed;
    Text unread; /* The part of `compressed` that the decompressor has yet to take. */
    bool is_in_padding;
    Charset *charset;
};

InputFile *input_file_open(const char *path, Error *err) {
    Arena arena = {0};
    const Codec *codec;
    bool ok = codec_for_path(path_without_query(path, &arena), &codec, err);
    arena_free(&arena);
    return ok ? input_file_open_as(path, codec, err) : NULL;
}

static bool open_local(InputFile *file, Error *err) {
    bool is_standard = location_is_standard(file->path);
    /* Opening a named pipe would wait for its writer, where Ctrl-C could not be seen. */
    file->fd = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                           : open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->fd < 0)
        return error_errno(err, "open", file->path);
    if (file->is_cut)
        return true;
    struct stat status;
    if (!file->codec && !is_standard && fstat(file->fd, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_blocks)
        file->size = status.st_size; /* Files without blocks, as in /proc, misstate their size. */
    return true;
}

static bool open_stored(InputFile *file, const Extent *extent, Error *err) {
    if (path_is_remote(file->path))
        return (file->remote = remote_reader_open(extent, err)) != NULL;
    if ((file->is_cut = extent_is_cut(extent)))
        file->size = (int64_t)(extent->end - extent->start);
    return open_local(file, err);
}

static InputFile *open_file(const Extent *extent, const Codec *codec, Error *err) {
    InputFile *file = NEW(InputFile);
    *file = (InputFile){extent->path,  -1, .journal = journal_in_use(), .size = -1, extent->start,
                        .codec = codec};
    Fact fact = {"the opening of", file->path, .err = err};
    if (!fact_end(&fact, fact_begin(&fact) && open_stored(file, extent, err))) {
        free(file);
        return NULL;
    }
    if (codec)
        file->frame = codec->decompressor.start();
    return file;
}

InputFile *input_file_open_as(const char *path, const Codec *codec, Error *err) {
    return open_file(&(Extent){path}, codec, err);
}

InputFile *input_file_open_extent(const Extent *extent, Error *err) {
    return extent_is_cut(extent) ? open_file(extent, NULL, err)
                                 : input_file_open(extent->path, err);
}

InputFile *input_file_open_feed(Feed *feed) {
    InputFile *file = NEW(InputFile);
    *file = (InputFile){.path = feed->name, .fd = -1, .feed = feed, .size = -1};
    return file;
}

bool input_file_set_encoding(InputFile *file, const char *encoding, Error *err) {
    return !encoding || (file->charset = charset_open(encoding, err));
}

int64_t input_file_size(const InputFile *file) {
    return file->charset || file->journal ? -1 : file->size;
}

uint64_t input_file_position(const InputFile *file) {
    return file->position;
}

bool input_file_read_at(const InputFile *file, uint64_t offset, char *out, size_t length,
                        Error *err) {
    for (size_t done = 0; done < length;) {
        ssize_t count =
            pread(file->fd, out + done, length - done, (off_t)(file->start + offset + done));
        if (count < 0)
            return error_errno(err, "read", file->path);
        if (count == 0)
            return error_set(err, ERROR_IO, NO_SPAN, "\"%s\" shrank while it was being read",
                             file->path);
        done += (size_t)count;
    }
    return true;
}

static bool read_stretch(InputFile *file, Buffer *out, size_t most, Error *err) {
    size_t length = size_min(most, (uint64_t)file->size - file->position);
    bool ok = input_file_read_at(file, file->position, buffer_reserve(out, length), length, err);
    out->length += ok ? length : 0;
    return ok;
}

static bool receive(InputFile *file, Buffer *out, size_t most, Context *context) {
    if (file->feed) {
        buffer_add_text(out, file->feed->unread);
        file->feed->unread = text_of("");
        return true;
    }
    while (!*context->cancelled) {
        if (file->remote)
            return remote_reader_read(file->remote, out, most, &context->err);
        if (file->is_cut)
            return read_stretch(file, out, most, &context->err);
        struct pollfd wanted = {.fd = file->fd, .events = POLLIN};
        if (poll(&wanted, 1, CANCEL_POLL_MS) <= 0)
            continue;
        ssize_t count = read(file->fd, buffer_reserve(out, most), most);
        if (count >= 0) {
            out->length += (size_t)count;
            return true;
        }
        if (errno != EAGAIN && errno != EINTR)
            return error_errno(&context->err, "read", file->path);
    }
    return context_give_up(context);
}

static bool read_raw(InputFile *file, Buffer *out, size_t most, Context *context) {
    size_t before = out->length;
    Fact fact = {"the next bytes of", file->path, out, &context->err};
    bool ok = fact_end(&fact, fact_begin(&fact) && receive(file, out, most, context));
    file->position += out->length - before;
    return ok;
}

/* Between frames. False if data follows the zeros, which may then stand where data was lost. */
static bool skip_padding(InputFile *file, Text *in) {
    while (file->codec->may_be_padded && text_skip(in, '\0'))
        file->is_in_padding = true;
    return !file->is_in_padding || !in->length;
}

static bool fail_damaged(const InputFile *file, Error *err) {
    return error_set(err, ERROR_DATA, NO_SPAN, "\"%s\" is damaged, or is not %s data", file->path,
                     file->codec->name);
}

static bool read_compressed(InputFile *file, Buffer *out, size_t most, Context *context) {
    const Coder *coder = &file->codec->decompressor;
    CodecFlow flow = {.in = file->unread, .out = buffer_reserve(out, most), .room = most};
    while (flow.room) {
        if (!flow.in.length) {
            file->compressed.length = 0;
            if (!read_raw(file, &file->compressed, COMPRESSED_CHUNK, context))
                return false;
            flow.in = buffer_text(&file->compressed);
        }
        bool is_drained = flow.in.length == 0;
        if (is_drained && !file->frame)
            break;
        if (!file->frame) {
            if (!skip_padding(file, &flow.in))
                return fail_damaged(file, &context->err);
            if (!flow.in.length)
                continue;
            file->frame = coder->start();
        }
        size_t room_before = flow.room;
        CodecResult result = coder->step(file->frame, &flow);
        if (result == CODEC_FAILED)
            return fail_damaged(file, &context->err);
        if (result == CODEC_FRAME_END) {
            coder->end(file->frame);
            file->frame = NULL;
        } else if (is_drained && flow.room == room_before) {
            return error_set(&context->err, ERROR_DATA, NO_SPAN,
                             "\"%s\" is cut off: its %s data does not end", file->path,
                             file->codec->name);
        }
    }
    file->unread = flow.in;
    out->length += most - flow.room;
    return true;
}

static bool read_plain(void *source, Buffer *out, size_t most, Context *context) {
    InputFile *file = source;
    return (file->codec ? read_compressed : read_raw)(file, out, most, context);
}

bool input_file_read(InputFile *file, Buffer *out, size_t most, Context *context) {
    return file->charset ? charset_read(file->charset, read_plain, file, out, most, context)
                         : read_plain(file, out, most, context);
}

void input_file_close(InputFile *file) {
    if (!file)
        return;
    if (file->frame)
        file->codec->decompressor.end(file->frame);
    charset_close(file->charset);
    buffer_free(&file->compressed);
    if (file->remote)
        remote_reader_close(file->remote);
    else if (file->fd >= 0)
        close(file->fd);
    free(file);
}

bool input_file_read_extent(const Extent *extent, Buffer *out, Context *context) {
    InputFile *file = input_file_open_extent(extent, &context->err);
    for (size_t known = out->length;
         file && input_file_read(file, out, POURED_CHUNK, context) && out->length > known;)
        known = out->length;
    input_file_close(file);
    return !context_failed(context);
}

bool input_file_pour(const char *path, const Codec *codec, TakeBytes take, void *taker,
                     Error *err) {
    Context context = {.cancelled = surroundings.cancelled};
    InputFile *file = input_file_open_as(path, codec, &context.err);
    Buffer chunk = {0};
    while (file && input_file_read(file, &chunk, POURED_CHUNK, &context) && chunk.length &&
           take(taker, buffer_text(&chunk), &context.err))
        chunk.length = 0;
    buffer_free(&chunk);
    input_file_close(file);
    if (context_failed(&context))
        *err = context.err;
    return !context_failed(&context);
}

static bool pour_into_buffer(void *buffer, Text bytes, Error *err) {
    buffer_add_text(buffer, bytes);
    return true;
}

bool input_file_read_whole(const char *path, const Codec *codec, Buffer *out, Error *err) {
    return input_file_pour(path, codec, pour_into_buffer, out, err);
}
