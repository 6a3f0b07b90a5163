/* s3_folder.h: makes a staged folder appear on S3, which cannot rename.
 * Hidden files go first, then the data, then _SUCCESS, and a failure removes what was sent. One
 * data file appears whole by itself. Several cannot, so while they are sent, or while an old output
 * is replaced, the folder holds a mark that makes LOAD refuse it. */
#pragma once

#include "io/transport/staged_folder.h"

bool s3_folder_publish(const StagedFolder *folder, Arena *arena, Error *err);

/* Sends each local file to its target, several at a time. */
bool s3_upload_files(Entries sources, Entry *targets, Error *err);
