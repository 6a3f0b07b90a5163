/* backup.h: documents from the files that MongoDB's tools write, in any of their forms.
 * Whatever the form, a block is one for the BSON decoder, so the rows are those of the live
 * collection. */
#pragma once

#include "io/loader.h"
#include "io/transport/listing.h"

typedef enum BackupForm {
    BACKUP_UNKNOWN,
    BACKUP_BSON, /* From mongodump. */
    BACKUP_JSON, /* From mongoexport. */
    BACKUP_ARCHIVE,
    BACKUP_GZIPPED_ARCHIVE, /* Whose name does not say so. */
} BackupForm;

static inline bool backup_is_archive(BackupForm form) {
    return form == BACKUP_ARCHIVE || form == BACKUP_GZIPPED_ARCHIVE;
}

/* A file's name, less its folder, a URL's query and any extension of a compression.
 * `path` must be the start of a string. */
Text backup_plain_name(Text path);

BackupForm backup_form_of_name(Text path);

/* Whether mongodump describes a collection or the dump in a file of this name. */
bool backup_is_metadata(Text path);

/* Of all the files, by their names or else by their first bytes, which a pipe keeps to itself.
 * Leaves `*form` alone if none tells. Fails if they differ. */
bool backup_find_form(const Listing *listing, BackupForm *form, Error *err);

typedef struct Backup {
    Listing listing;
    BackupForm form;

    /* For an archive. */
    const char *collection; /* "database.collection", or NULL for the only one that there is. */
    bool allows_missing;
} Backup;

/* The backup is copied. Its splits are listed too, if the request asks for that. An archive is not
 * cut, since only the whole has a checksum. */
BlockSource *backup_open(const Backup *backup, const ScanRequest *request, Context *context);

/* One of those splits. */
BlockSource *backup_open_split(Text split, Context *context);
