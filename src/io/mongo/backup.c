#include "io/mongo/backup.h"

#include "io/codec/codec.h"
#include "io/format/bson/bson_decoder.h"
#include "io/format/json/json_records.h"
#include "io/mongo/archive.h"
#include "io/transport/file_splits.h"
#include "io/transport/file_system.h"
#include "io/transport/input_file.h"

static const Codec *const codecs[] = {&codec_gzip, &codec_bzip2, &codec_zstd};

static const struct {
    const char *extension;
    BackupForm form;
} extensions[] = {
    {".bson", BACKUP_BSON},   {".json", BACKUP_JSON},       {".jsonl", BACKUP_JSON},
    {".ndjson", BACKUP_JSON}, {".archive", BACKUP_ARCHIVE}, {".agz", BACKUP_GZIPPED_ARCHIVE},
};

Text backup_plain_name(Text path) {
    if (file_system_of(path.bytes) == &web_files)
        path.length = size_min(path.length, strcspn(path.bytes, "?"));
    const char *slash = memrchr(path.bytes, '/', path.length);
    Text name = slash ? text_between(slash + 1, text_end(path)) : path;
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (text_ends_with(name, codecs[i]->extension))
            return (Text){name.bytes, name.length - strlen(codecs[i]->extension)};
    return name;
}

BackupForm backup_form_of_name(Text path) {
    Text name = backup_plain_name(path);
    const char *dot = memrchr(name.bytes, '.', name.length);
    for (size_t i = 0; dot && i < COUNT_OF(extensions); i++)
        if (text_is_word(text_between(dot, text_end(name)), extensions[i].extension))
            return extensions[i].form;
    return BACKUP_UNKNOWN;
}

bool backup_is_metadata(Text path) {
    Text name = backup_plain_name(path);
    return text_ends_with(name, ".metadata.json") || text_is(name, "prelude.json");
}

/* The fourth byte of BSON is the top of a length, so it is lower than any in JSON. */
static BackupForm form_of_start(Text start) {
    if (text_starts_with(start, ARCHIVE_MAGIC))
        return BACKUP_ARCHIVE;
    if (text_starts_with(start, GZIP_MAGIC))
        return BACKUP_GZIPPED_ARCHIVE;
    if (!start.length)
        return BACKUP_UNKNOWN;
    return start.length >= 4 && (unsigned char)start.bytes[3] < '\t' ? BACKUP_BSON : BACKUP_JSON;
}

static bool read_form(const char *path, BackupForm *form, Error *err) {
    atomic_bool never = false;
    Context context = {.cancelled = &never};
    Buffer start = {0};
    InputFile *file = input_file_open(path, &context.err);
    bool ok = file && input_file_read(file, &start, strlen(ARCHIVE_MAGIC), &context);
    *form = form_of_start(buffer_text(&start));
    input_file_close(file);
    buffer_free(&start);
    if (!ok)
        *err = context.err;
    return ok;
}

bool backup_find_form(const Listing *listing, BackupForm *form, Error *err) {
    const char *witness = NULL;
    for (size_t i = 0; i < listing->count; i++) {
        const char *path = listing->paths[i];
        BackupForm own = backup_form_of_name(text_of(path));
        /* mongodump's --gzip leaves the name of an archive as it was given. */
        bool must_look = own == BACKUP_ARCHIVE || (own == BACKUP_UNKNOWN && !witness);
        BackupForm seen = BACKUP_UNKNOWN;
        if (must_look && listing->size >= 0 && !read_form(path, &seen, err))
            return false;
        own = own == BACKUP_UNKNOWN || seen == BACKUP_GZIPPED_ARCHIVE ? seen : own;
        if (own == BACKUP_UNKNOWN)
            continue;
        if (witness && own != *form) {
            error_set(err, ERROR_IO, NO_SPAN, "\"%s\" and \"%s\" are different kinds of backup",
                      witness, path);
            return error_hint(err, "choose the files with a glob, such as *.bson");
        }
        witness = path;
        *form = own;
    }
    return true;
}

static const Framing *framing_of(BackupForm form) {
    return backup_is_archive(form) ? NULL
           : form == BACKUP_JSON   ? &json_framing
                                   : &bson_file_framing;
}

static bool list_splits(const Backup *backup, Splits *splits, Context *context) {
    if (!file_splits_list(&backup->listing, framing_of(backup->form), splits, context))
        return false;
    Buffer prefix = {0};
    wire_add_long(&prefix, backup->form);
    wire_add_string(&prefix, backup->collection);
    wire_add_long(&prefix, backup->allows_missing);
    splits_prefix(splits, buffer_text(&prefix));
    buffer_free(&prefix);
    return true;
}

BlockSource *backup_open(const Backup *backup, const ScanRequest *request, Context *context) {
    if (request->splits && !list_splits(backup, request->splits, context))
        return NULL;
    const Framing *framing = framing_of(backup->form);
    return framing ? file_blocks_open(&backup->listing, framing) : archive_open(backup);
}

BlockSource *backup_open_split(Text split, Context *context) {
    Arena arena = {0};
    Wire prefix = wire_of(split_take_prefix(&split));
    Backup backup = {.form = (BackupForm)wire_take_int(&prefix)};
    backup.collection = wire_take_string(&prefix, &arena);
    backup.allows_missing = wire_take_long(&prefix);
    BlockSource *source = listing_add_split(&backup.listing, split, &arena, &context->err)
                              ? backup_open(&backup, &(ScanRequest){0}, context)
                              : NULL;
    arena_free(&arena);
    return source;
}
