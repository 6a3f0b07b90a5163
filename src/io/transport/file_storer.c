#include "io/transport/file_storer.h"

#include "base/file.h"
#include "data/format.h"
#include "io/transport/compression.h"
#include "io/transport/file_set.h"
#include "io/transport/location.h"
#include "io/transport/staged_parts.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { WRITE_BEHIND = 8 << 20 };

/* Its path follows, and then its bytes. */
typedef struct SectionHead {
    size_t path_length, length;
} SectionHead;

typedef struct FileOutput {
    Output output;
    const FileStorer *storer;
    Arena arena;
    StagedFolder folder;
    const char *part_name; /* As it will be known, for messages. */
    int fd;
    Upload *upload; /* In place of that. */
    size_t unflushed_size;
    const Codec *codec;
    void *frame;
    Buffer compressed;
    bool has_started; /* On standard output. */
    FileSet files;    /* In place of the part file. */
} FileOutput;

static bool encode(const Output *base, const Batch *batch, Buffer *out, Context *context) {
    const FileStorer *storer = ((const FileOutput *)base)->storer;
    return storer->encode(storer, batch, out, context);
}

static bool write_raw(FileOutput *output, Text bytes, Error *err) {
    if (output->upload)
        return upload_write(output->upload, bytes, err);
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
    output->compressed.length = 0;
    if (!output->frame)
        output->frame = output->codec->compressor.start();
    return compress_into(&output->compressed, output->codec, output->frame, bytes, is_last,
                         output->part_name, err) &&
           write_raw(output, buffer_text(&output->compressed), err);
}

static bool end_frame(FileOutput *output, Error *err) {
    if (!output->frame)
        return true;
    bool ok = write_compressed(output, text_of(""), true, err);
    output->codec->compressor.end(output->frame);
    output->frame = NULL;
    return ok;
}

static bool make_frame(const Output *base, Text bytes, Buffer *out, Context *context) {
    const FileOutput *output = (const FileOutput *)base;
    return compress_frame(out, output->codec, bytes, output->part_name, &context->err);
}

static bool write_frame(Output *base, Text frame, Context *context) {
    FileOutput *output = (FileOutput *)base;
    return end_frame(output, &context->err) && write_raw(output, frame, &context->err);
}

static bool write_part(Output *base, Text bytes, Context *context) {
    FileOutput *output = (FileOutput *)base;
    return output->codec ? write_compressed(output, bytes, false, &context->err)
                         : write_raw(output, bytes, &context->err);
}

size_t file_section_begin(Buffer *out, Text path) {
    size_t section = out->length;
    buffer_add_bytes(out, &(SectionHead){path.length}, sizeof(SectionHead));
    buffer_add_text(out, path);
    return section;
}

void file_section_end(Buffer *out, size_t section) {
    SectionHead head;
    memcpy(&head, out->bytes + section, sizeof head);
    head.length = out->length - section - sizeof head - head.path_length;
    memcpy(out->bytes + section, &head, sizeof head);
}

static bool write_sections(Output *base, Text bytes, Context *context) {
    while (bytes.length) {
        SectionHead head;
        memcpy(&head, bytes.bytes, sizeof head);
        Text path = {bytes.bytes + sizeof head, head.path_length};
        Text contents = {text_end(path), head.length};
        if (!file_set_append(&((FileOutput *)base)->files, path, contents, &context->err))
            return false;
        bytes = text_between(text_end(contents), text_end(bytes));
    }
    return true;
}

static bool write_edge(FileOutput *output, bool (*add)(const FileStorer *, Buffer *, Context *),
                       Context *context) {
    if (add && output->storer->has_sections)
        return add(output->storer, &output->files.header, context);
    Buffer edge = {0};
    bool ok = !add || (add(output->storer, &edge, context) &&
                       output->output.write(&output->output, buffer_text(&edge), context));
    buffer_free(&edge);
    return ok;
}

static const char *staged_path(FileOutput *output, const char *name) {
    return arena_printf(&output->arena, "%s/%s", output->folder.path, name);
}

static bool finish_part(FileOutput *output, Context *context) {
    if (!write_edge(output, output->storer->add_trailer, context) ||
        !end_frame(output, &context->err))
        return false;
    int fd = output->fd;
    output->fd = -1;
    return output->upload || file_sync_and_close(fd, output->part_name, &context->err);
}

static bool finish_files(FileOutput *output, Context *context) {
    return output->storer->has_sections ? file_set_finish(&output->files, &context->err)
                                        : output->folder.is_shared || finish_part(output, context);
}

static bool finish_staged_part(Output *base, Buffer *receipt, Context *context) {
    FileOutput *output = (FileOutput *)base;
    return finish_files(output, context) &&
           staged_part_finish(&output->folder, receipt, &output->arena, &context->err);
}

static bool adopt_part(Output *base, Text receipt, Context *context) {
    FileOutput *output = (FileOutput *)base;
    return staged_folder_adopt(&output->folder, receipt, &output->arena, &context->err);
}

static bool commit_folder(Output *base, Context *context) {
    FileOutput *output = (FileOutput *)base;
    Error *err = &context->err;
    bool ok = finish_files(output, context);
    for (size_t i = 0; ok && i < output->storer->side_file_count; i++) {
        const SideFile *side = &output->storer->side_files[i];
        ok = file_create(staged_path(output, side->name), side->contents, err);
    }
    if (ok && output->storer->publish)
        return output->storer->publish(output->storer, &output->folder, context);
    return ok && staged_folder_commit(&output->folder, &output->arena, err);
}

static void close_output(Output *base) {
    FileOutput *output = (FileOutput *)base;
    if (output->fd >= 0)
        close(output->fd);
    if (output->frame)
        output->codec->compressor.end(output->frame);
    buffer_free(&output->compressed);
    file_set_free(&output->files);
    staged_folder_close(&output->folder);
    arena_free(&output->arena);
    free(output);
}

static bool open_part(FileOutput *output, Error *err) {
    const char *path = output->folder.target;
    const FileStorer *storer = output->storer;
    Arena *arena = &output->arena;
    if (!storer->publish && !codec_for_path(path_name(path, arena), &output->codec, err))
        return false;
    const char *name =
        arena_printf(arena, "part-%c-%05zu%s%s", storer->storer.spec.follows_shuffle ? 'r' : 'm',
                     output->files.part_number, storer->part_suffix ? storer->part_suffix : "",
                     output->codec ? output->codec->extension : "");
    output->part_name = arena_printf(arena, "%s/%s", path, name);
    if (output->codec) {
        output->frame = output->codec->compressor.start();
        output->output.compress = make_frame;
        output->output.write_compressed = write_frame;
    }
    if (path_is_remote(path) && !storer->publish) {
        output->upload = staged_folder_add_upload(&output->folder, name, arena);
        return true;
    }
    output->fd = open(staged_path(output, name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return output->fd >= 0 || error_errno(err, "create", output->part_name);
}

static bool open_folder(FileOutput *output, Error *err) {
    const FileStorer *storer = output->storer;
    const char *path = location_normalize(storer->storer.spec.location, &output->arena, err);
    return path &&
           (storer->publish ? staged_folder_open_inside(&output->folder, path, &output->arena, err)
                            : staged_folder_open(&output->folder, path, storer->overwrites,
                                                 &output->arena, err));
}

static bool begin_files(FileOutput *output, Context *context) {
    return (output->storer->has_sections || open_part(output, &context->err)) &&
           write_edge(output, output->storer->add_header, context);
}

/* The header waits for the first rows, so that a run which fails at once prints nothing. */
static bool write_standard(Output *base, Text bytes, Context *context) {
    FileOutput *output = (FileOutput *)base;
    bool is_first = !output->has_started;
    output->has_started = true;
    return (!is_first || write_edge(output, output->storer->add_header, context)) &&
           file_write_all(STDOUT_FILENO, "standard output", bytes, &context->err);
}

static bool commit_standard(Output *base, Context *context) {
    FileOutput *output = (FileOutput *)base;
    return write_standard(base, text_of(""), context) &&
           write_edge(output, output->storer->add_trailer, context);
}

static bool open_standard(FileOutput *output, Error *err) {
    output->output.write = write_standard;
    output->output.commit = commit_standard;
    return !output->storer->has_sections ||
           error_set(err, ERROR_SCRIPT, NO_SPAN, "several files cannot go to standard output");
}

static FileOutput *new_output(const Storer *base, const Environment *env) {
    const FileStorer *storer = (const FileStorer *)base;
    FileOutput *output = NEW(FileOutput);
    *output =
        (FileOutput){{encode, storer->has_sections ? write_sections : write_part, commit_folder,
                      close_output, .finish = finish_staged_part, .adopt = adopt_part},
                     storer,
                     .fd = -1,
                     .files = {&output->folder, env->thread_count}};
    return output;
}

static Output *keep_if_open(FileOutput *output, bool is_open, Context *context) {
    if (is_open)
        return &output->output;
    if (context_failed(context))
        error_locate(&context->err, output->storer->storer.spec.location_span);
    close_output(&output->output);
    return NULL;
}

static Output *open_output(const Storer *storer, Context *context) {
    FileOutput *output = new_output(storer, context->env);
    bool is_open = location_is_standard(storer->spec.location)
                       ? open_standard(output, &context->err)
                       : open_folder(output, &context->err) && begin_files(output, context);
    return keep_if_open(output, is_open, context);
}

static Output *open_shared(const Storer *storer, Buffer *ticket, Context *context) {
    FileOutput *output = new_output(storer, context->env);
    bool is_open = !location_is_standard(storer->spec.location) &&
                   open_folder(output, &context->err) &&
                   !(output->storer->publish && path_is_remote(output->folder.target)) &&
                   staged_folder_share(&output->folder, ticket, &output->arena);
    return keep_if_open(output, is_open, context);
}

static Output *open_staged_part(const Storer *storer, Text ticket, size_t number,
                                Context *context) {
    FileOutput *output = new_output(storer, context->env);
    output->files.part_number = number;
    bool is_open = staged_part_open(&output->folder, ticket, &output->arena, &context->err) &&
                   begin_files(output, context);
    return keep_if_open(output, is_open, context);
}

static bool check_folder(const FileStorer *storer, TargetState state, Buffer *effect, Arena *arena,
                         Error *err) {
    const char *path = location_normalize(storer->storer.spec.location, arena, err);
    const Codec *codec;
    Entry existing;
    if (!path || !staged_folder_check_path(path, err) || !entry_find(path, &existing, err) ||
        (!storer->has_sections && !codec_for_path(path_name(path, arena), &codec, err)))
        return false;
    bool exists = state == TARGET_AS_FOUND ? entry_exists(&existing) : state == TARGET_WRITTEN;
    buffer_printf(effect,
                  exists ? "written in place of \"%s\"" : "written to the new folder \"%s\"", path);
    return !exists || storer->overwrites || staged_folder_fail_existing(path, err);
}

static bool check_target(const Storer *base, TargetState state, Buffer *effect, Context *context) {
    const FileStorer *storer = (const FileStorer *)base;
    Arena arena = {0};
    Buffer header = {0};
    bool is_standard = location_is_standard(base->spec.location);
    buffer_add(effect, is_standard ? "written to standard output" : "");
    bool ok = (is_standard || check_folder(storer, state, effect, &arena, &context->err)) &&
              (!storer->add_header || storer->add_header(storer, &header, context));
    buffer_free(&header);
    arena_free(&arena);
    return ok || error_locate(&context->err, base->spec.location_span);
}

static void add_tuples(Buffer *out, const Batch *batch, bool has_schema) {
    for (size_t row = 0; row < size_min(batch->count, REHEARSED_WRITES_MAX); row++) {
        for (size_t i = 0; i < batch->width; i++) {
            buffer_add(out, i ? "," : has_schema ? "(" : "");
            value_format(out, batch->columns[i][row]);
        }
        buffer_add(out, has_schema ? ")\n" : "\n");
    }
}

/* Text is shown as it would be written, and anything else as DUMP shows it. */
static bool rehearse(const Storer *base, const Batch *batch, Buffer *out, Context *context) {
    const FileStorer *storer = (const FileStorer *)base;
    size_t kept = out->length;
    if (!storer->encode(storer, batch, out, context))
        return false;
    bool is_text = !storer->is_binary && !storer->has_sections;
    for (int lines = 0; is_text && lines < REHEARSED_WRITES_MAX && kept < out->length; kept++)
        lines += out->bytes[kept] == '\n';
    out->length = kept;
    if (!is_text)
        add_tuples(out, batch, base->spec.schema != NULL);
    return true;
}

void file_storer_init(FileStorer *storer, const StorageSpec *spec) {
    storer->storer = (Storer){.spec = *spec,
                              .open = open_output,
                              .check = check_target,
                              .rehearse = rehearse,
                              .open_shared = open_shared,
                              .open_part = open_staged_part};
}

const FileStorer *file_storer_of(const Storer *storer) {
    const FileStorer *file = (const FileStorer *)storer;
    return storer->open == open_output && !file->has_sections ? file : NULL;
}
