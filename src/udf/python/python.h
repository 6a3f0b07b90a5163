/* python.h: the functions in files that REGISTER ... USING jython, streaming_python or python
 * names. Each file has a pool of processes. A thread borrows one for a batch, and starts one if
 * none is idle, so there are never more than threads. They last until the session ends.
 *
 * Threads: functions may be called on any; all else is for the thread that plans. */
#pragma once

#include "base/suggest.h"
#include "expr/function.h"

#define PYTHON_KEY "mpig.python"

typedef struct PythonFile PythonFile;

/* All of a session's. */
typedef struct PythonFiles {
    const atomic_bool *cancelled;
    PythonFile *latest;
} PythonFiles;

typedef struct PythonSpec {
    const char *location;
    const char *engine;    /* From python_engine. */
    const char *namespace; /* Or NULL. */
    bool is_only_checked;  /* The file is then run only if reading it leaves a question open. */
} PythonSpec;

/* The short name of an engine or its Java class. NULL if that is not one for Python. */
const char *python_engine(const char *name);

/* Adds the file's functions to `functions`, a map of Function by the name that a script calls. */
bool python_register(PythonFiles *files, const PythonSpec *spec, const Environment *env,
                     Map *functions, Arena *arena, Error *err);

/* What the files need on another machine: folders that must exist, and files and whole folders. */
typedef struct PythonNeeds {
    const char **folders, **paths;
    size_t folder_count, path_count;
} PythonNeeds;

bool python_list_needs(PythonFiles *files, PythonNeeds *needs, Arena *arena, Error *err);

/* From now on, processes find those in a copy of the file system under `root`. */
void python_move_under(PythonFiles *files, const char *root, Arena *arena);

/* Ends every process. */
void python_close(PythonFiles *files);
