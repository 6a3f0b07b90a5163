/* The files in macros/ have DataFu's names for themselves, their macros and the fields they give.
 */
#include "stdlib/macros.h"

#include "base/memory.h"

#include <string.h>

static const char *const files[][2] = {
#include <macro_files.inc> /* The build writes a path and a text for each. */
};

const char *library_macros(const char *path) {
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (strcmp(path, files[i][0]) == 0)
            return files[i][1];
    return NULL;
}
