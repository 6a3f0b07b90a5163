/* archive.h: reads one collection from the files that `mongodump --archive` writes.
 * After a magic number come a header and a document for each collection, and then segments. Each is
 * a document that names a collection, and some of that collection's documents. Four bytes of 0xFF
 * end the first part and each segment. A collection's last segment holds only its CRC.
 * One thread at a time reads and checks; the whole file is checked, whichever part is wanted. */
#pragma once

#include "io/mongo/backup.h"

#define ARCHIVE_MAGIC "\x6D\xE2\x99\x81"
#define GZIP_MAGIC "\x1F\x8B\x08"

/* The backup's files are read in turn, and none is opened sooner. Its blocks have no offsets. */
BlockSource *archive_open(const Backup *backup);
