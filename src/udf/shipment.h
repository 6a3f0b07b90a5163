/* shipment.h: the files that Python functions and commands need, on their way to a worker.
 * They are the registered Python files with the user's own modules that those import, the local
 * files of SHIP and CACHE, and a program or script in the current folder that a command starts
 * with. A worker that has them all, unchanged, uses its own. Any other gets copies in a private
 * folder, laid out as they were from the root. */
#pragma once

#include "base/wire.h"
#include "udf/python/python.h"
#include "udf/stream_command.h"

typedef struct Shipment {
    StreamCommand **commands;
    size_t command_count;
    PythonFiles *python;
    Arena *arena;
    const char *root; /* Of the copies, or NULL. */
} Shipment;

bool shipment_pack(const Shipment *shipment, Buffer *out, Error *err);

/* Points the commands and functions at their files, and moves the process to the sender's current
 * folder, or to the copy of it if this machine has none. Even a failure must be removed. */
bool shipment_unpack(Shipment *shipment, Wire *wire, const char *temporary_folder, Error *err);
void shipment_remove(const Shipment *shipment);
