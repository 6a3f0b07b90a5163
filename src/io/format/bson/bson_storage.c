/* Files of documents: the connector's BSONLoader and BSONStorage, and mpig's ExtendedJson. */
#include "io/format/bson/bson_storage.h"

#include "io/format/bson/bson_encoder.h"
#include "io/format/json/json_storage.h"
#include "io/format/options.h"
#include "io/mongo/backup.h"
#include "io/storage_class.h"
#include "io/transport/file_storer.h"
#include "io/transport/file_system.h"
#include "io/transport/location.h"

typedef struct BackupLoader {
    Loader loader;
    BsonMapping mapping;
    BackupForm form; /* Of a pipe, or of files that do not tell. */
} BackupLoader;

typedef struct BsonStorer {
    FileStorer file;
    const BsonEncoder *encoder;
} BsonStorer;

static bool wants_only_bson(const Environment *env, bool *only_bson, Error *err) {
    const char *filter = environment_setting(env, "bson.pathfilter.class");
    *only_bson = filter && *filter;
    if (!*only_bson || strcmp(filter, "com.mongodb.hadoop.BSONPathFilter") == 0)
        return true;
    error_set(err, ERROR_SCRIPT, NO_SPAN, "the bson.pathfilter.class \"%s\" does not exist",
              filter);
    return error_hint(err,
                      "mpig has com.mongodb.hadoop.BSONPathFilter; for other files, use a glob");
}

/* Drops what a dump folder has besides documents, unless the location names that very file. */
static bool keep_documents(Listing *listing, const char *location, bool only_bson, Error *err) {
    size_t kept = 0;
    for (size_t i = 0; i < listing->count; i++) {
        Text path = text_of(listing->paths[i]);
        if (text_starts_with(backup_plain_name(path), "system.buckets.")) {
            error_set(err, ERROR_IO, NO_SPAN, "\"%s\" is a packed time series", path.bytes);
            return error_hint(err, "a time series must be restored to a server first");
        }
        if (only_bson ? backup_form_of_name(path) == BACKUP_BSON
                      : !backup_is_metadata(path) || text_ends_with(path, location))
            listing->paths[kept++] = path.bytes;
    }
    if (listing->count && !kept)
        return error_set(err, ERROR_IO, NO_SPAN, "\"%s\" has no .bson file", location);
    listing->count = kept;
    return true;
}

/* The "#" of "FILES#database.collection", or NULL. A name of a file or folder may hold one too. */
static const char *find_member_mark(const StorageSpec *spec, Arena *arena) {
    const char *mark = strchr(spec->location, '#');
    Listing as_written = {spec->folder};
    bool is_file = mark && !path_is_remote(spec->location) &&
                   listing_add_location(&as_written, spec->location, arena, &(Error){0});
    return mark && strchr(mark, '.') && !is_file ? mark : NULL;
}

static bool find_archives(const char *location, Backup *backup, Arena *arena, Error *err) {
    backup->form = BACKUP_ARCHIVE;
    return listing_add_location(&backup->listing, location, arena, err) &&
           backup_find_form(&backup->listing, &backup->form, err) &&
           (backup_is_archive(backup->form) ||
            error_set(err, ERROR_IO, NO_SPAN, "\"%s\" is not an archive from mongodump",
                      backup->listing.paths[0]));
}

static bool find_backup(const BackupLoader *self, const Environment *env, Backup *backup,
                        Arena *arena, Error *err) {
    const StorageSpec *spec = &self->loader.spec;
    const char *mark = find_member_mark(spec, arena);
    *backup = (Backup){{spec->folder, .test = spec->folder_test, .feed = spec->feed},
                       self->form,
                       mark ? mark + 1 : NULL};
    if (mark)
        return find_archives(arena_string(arena, text_between(spec->location, mark)), backup, arena,
                             err);
    bool only_bson = false;
    return (self->form != BACKUP_BSON || wants_only_bson(env, &only_bson, err)) &&
           listing_add_location(&backup->listing, spec->location, arena, err) &&
           keep_documents(&backup->listing, spec->location, only_bson, err) &&
           backup_find_form(&backup->listing, &backup->form, err);
}

static BlockSource *open_source(const Loader *loader, const ScanRequest *request,
                                Context *context) {
    Arena arena = {0};
    Backup backup;
    BlockSource *source = NULL;
    if (request->split.length)
        source = backup_open_split(request->split, context);
    else if (find_backup((const BackupLoader *)loader, context->env, &backup, &arena,
                         &context->err))
        source = backup_open(&backup, request, context);
    if (!source)
        error_locate(&context->err, loader->spec.location_span);
    arena_free(&arena);
    return source;
}

static Decoder *new_decoder(const Loader *loader, const ScanRequest *request, Context *context) {
    const BsonMapping *mapping = &((const BackupLoader *)loader)->mapping;
    return bson_decoder_new(mapping, request->usage, BSON_BACK_TO_BACK, context);
}

static const Loader *new_loader(const StorageSpec *spec, const BsonMapping *mapping,
                                BackupForm form, Arena *arena) {
    BackupLoader *self = ARENA_NEW(arena, BackupLoader);
    *self = (BackupLoader){bson_mapping_loader(mapping, spec, arena), *mapping, form};
    self->loader.open = open_source;
    self->loader.new_decoder = new_decoder;
    self->loader.size = file_blocks_size;
    return &self->loader;
}

const Loader *bson_file_loader_new(const StorageSpec *spec, const BsonMapping *mapping,
                                   Arena *arena) {
    return new_loader(spec, mapping, BACKUP_BSON, arena);
}

static bool read_loader_options(const StorageSpec *spec, Arena *arena, BsonMapping *mapping,
                                Error *err) {
    if (!spec->function)
        return bson_mapping_native(spec, mapping, err);
    if (spec->option_count == 0 || spec->option_count == 2)
        return bson_mapping_declared(spec, option_at(spec, 1, NULL), option_at(spec, 0, NULL),
                                     arena, mapping, err);
    error_set(err, ERROR_SCRIPT, spec->function_span,
              "BSONLoader takes no arguments, or else the name for _id and then a schema");
    return error_hint(err, "write it as BSONLoader('id', 'id, name:chararray')");
}

static const Loader *new_bson_loader(const StorageSpec *spec, const Environment *env, Arena *arena,
                                     Error *err) {
    BsonMapping mapping;
    return read_loader_options(spec, arena, &mapping, err)
               ? bson_file_loader_new(spec, &mapping, arena)
               : NULL;
}

/* It takes the storer's option too, so that one DEFINE serves both. */
static const Loader *new_json_loader(const StorageSpec *spec, const Environment *env, Arena *arena,
                                     Error *err) {
    BsonMapping mapping;
    return extended_json_style(spec, &(JsonStyle){0}, err) &&
                   bson_mapping_native(spec, &mapping, err)
               ? new_loader(spec, &mapping, BACKUP_JSON, arena)
               : NULL;
}

static bool encode(const FileStorer *file, const Batch *batch, Buffer *out, Context *context) {
    return bson_encode(((const BsonStorer *)file)->encoder, batch, out, context);
}

const Storer *bson_file_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                                   Error *err) {
    if (!options_check_count(spec, 1, "BSONStorage('NAME_FOR_ID')", err))
        return NULL;
    BsonStorer *storer = ARENA_NEW(arena, BsonStorer);
    file_storer_init(&storer->file, spec);
    storer->file.is_binary = true;
    storer->file.encode = encode;
    storer->file.part_suffix = ".bson";
    BsonForm form = {.id_alias = option_at(spec, 0, NULL),
                     .splices = spec->function ? SPLICE_ALL : SPLICE_NOTHING,
                     .is_for_file = true,
                     .unwraps_elements = !spec->function};
    storer->encoder = bson_encoder_new(spec->schema, &form, arena, err);
    return storer->encoder ? &storer->file.storer : NULL;
}

static bool names_bson(const char *location) {
    return !location_is_mongo(location) && backup_form_of_name(text_of(location)) == BACKUP_BSON;
}

static bool names_dump(const char *location) {
    Text file = {location, strcspn(location, "#")};
    bool is_member_of_gzip = *text_end(file) && text_ends_with(file, ".gz");
    return names_bson(location) ||
           (!location_is_mongo(location) &&
            (is_member_of_gzip || backup_is_archive(backup_form_of_name(file))));
}

const StorageClass bson_classes[] = {
    {MONGO_CONNECTOR, "BSONLoader", .new_loader = new_bson_loader, .purpose = "bson",
     .is_default_for = names_dump},
    {MONGO_CONNECTOR, "BSONStorage", .new_storer = bson_file_storer_new, .purpose = "bson",
     .is_default_for = names_bson},
    {PIG_BUILTIN, "ExtendedJson", new_json_loader, extended_json_storer_new},
    {0},
};
