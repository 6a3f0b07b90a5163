/* s3_ledger.h: the uploads that other processes have begun for one output.
 * The parts of an upload that nobody completes or aborts are kept, unseen and paid for, and not
 * every server can list them. So each is entered in a hidden folder beside the output, and whoever
 * owns that aborts what is left. A process that enters one after that finds the ledger closed. */
#pragma once

#include "io/transport/s3_upload.h"

/* Gives its path, or NULL if it cannot be written. */
const char *s3_ledger_open(const char *target, Arena *arena);

/* `query` names the upload to `path`. If this fails, the caller must abort that. */
bool s3_ledger_enter(const char *ledger, const char *path, const char *query, Error *err);

/* Aborts all but the given uploads, which look after themselves, and removes the ledger. */
void s3_ledger_close(const char *ledger, Upload *const *adopted, size_t count);
