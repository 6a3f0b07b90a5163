/* Runs each file that is given through the target that its folder is named after. */
#include "base/file.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

static bool replay(const char *path, Arena *arena) {
    FuzzTarget *target = target_named(path_name(path_folder(path, arena), arena));
    Buffer contents = {0};
    Error err = {.message = "its folder is named after no target"};
    bool ok = target && file_read(path, &contents, &err);
    fprintf(stderr, "%s: %s\n", path, ok ? "running" : err.message);
    if (ok)
        target_run(target, buffer_text(&contents));
    buffer_free(&contents);
    return ok;
}

int main(int argc, char **argv) {
    Arena arena = {0};
    bool ok = argc > 1;
    for (int i = 1; i < argc; i++)
        ok &= replay(argv[i], &arena);
    arena_free(&arena);
    return !ok;
}
