/* moves.h: carries out renames, durably, from wherever an earlier attempt stopped. */
#pragma once

#include "io/transport/file_system.h"
#include "io/warehouse/catalog.h"

/* The folders that the moves would make, each before its parent. */
Entries moves_new_folders(const Moves *moves, Arena *arena);

/* Waits until the staging folder, and the names of the files in it, are on disk. */
bool moves_prepare(const Moves *moves, Error *err);

bool moves_finish(const Moves *moves, Error *err);

/* Takes back those that were made. */
bool moves_undo(const Moves *moves, Error *err);

/* For a change that is one rename. It replaces a file only if it is told to. */
bool move_alone(Move move, bool replaces, Error *err);
