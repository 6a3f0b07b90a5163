/* staged_folder.h: an output folder that appears whole or not at all.
 * It is filled under a hidden name on the same file system, and renamed once it is on disk. Its
 * parents are made only then, so a failure leaves nothing. One for S3 is filled among the
 * temporary files, and sent as s3_folder.h tells. */
#pragma once

#include "io/transport/file_system.h"
#include "io/transport/s3_upload.h"

typedef struct StagedFolder {
    const char *target;
    const char *path;    /* Where to put files. Their writer syncs them. */
    const char *wrapper; /* Hidden and private. It holds `path`, which has the usual permissions. */
    bool overwrites;

    Upload *
        *uploads; /* On S3, the files that are sent as they are written, and are not in `path`. */
    size_t upload_count;

    bool is_shared; /* These two are for staged_parts.h. */
    const char *ledger;
} StagedFolder;

/* These give the reasons for which a target is refused: one that can never be written, and one that
 * exists. */
bool staged_folder_check_path(const char *target, Error *err);
bool staged_folder_fail_existing(const char *target, Error *err);

/* Refuses a `target` that exists, unless it `overwrites`. */
bool staged_folder_open(StagedFolder *folder, const char *target, bool overwrites, Arena *arena,
                        Error *err);

/* For a caller that moves the files itself. They are staged inside `target`, if that exists. */
bool staged_folder_open_inside(StagedFolder *folder, const char *target, Arena *arena, Error *err);

/* The last step of that: makes the wrapper, in `parent`. */
bool staged_folder_make(StagedFolder *folder, const char *parent, Arena *arena, Error *err);

/* Makes the folders on the way to a file in it. It fails once the owner has removed the folder. */
bool staged_folder_make_parents(const StagedFolder *folder, const char *name, Arena *arena,
                                Error *err);

Upload *staged_folder_add_upload(StagedFolder *folder, const char *name, Arena *arena);

/* Finds what is at the target now, and refuses that unless the folder `overwrites`. */
bool staged_folder_check_target(const StagedFolder *folder, Entry *existing, Error *err);

/* Adds _SUCCESS, and makes the folder visible. */
bool staged_folder_commit(const StagedFolder *folder, Arena *arena, Error *err);

/* Removes whatever is not visible. A zeroed folder, or one that failed to open, may be closed. */
void staged_folder_close(const StagedFolder *folder);
