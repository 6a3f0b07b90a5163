/* s3_files.h: S3's objects as they are, for those who write them. */
#pragma once

#include "io/transport/file_system.h"

/* Adds every object below a folder, with the empty ones that mark folders. `is_cleanup`
 * goes on after Ctrl-C. */
bool s3_list_objects(const char *folder, bool is_cleanup, Entries *objects, Arena *arena,
                     Error *err);

/* An object that is absent counts as removed. */
bool s3_remove_object(const char *path, bool is_cleanup, Error *err);
bool s3_remove_objects(Entries objects, bool is_cleanup, Error *err);

/* Once it is sent, Ctrl-C waits for it, so that what it made can be removed. */
bool s3_put_object(const char *path, Text contents, Error *err);
