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

    /* On S3, the writer may set these for one file that is sent as it is written. */
    Upload *upload;
    const char *upload_path;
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

/* Finds what is at the target now, and refuses that unless the folder `overwrites`. */
bool staged_folder_check_target(const StagedFolder *folder, Entry *existing, Error *err);

/* Adds _SUCCESS, and makes the folder visible. */
bool staged_folder_commit(const StagedFolder *folder, Arena *arena, Error *err);

/* Removes whatever is not visible. A zeroed folder, or one that failed to open, may be closed. */
void staged_folder_close(const StagedFolder *folder);
