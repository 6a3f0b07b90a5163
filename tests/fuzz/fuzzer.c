/* The entry points for libFuzzer, which passes over an option with two dashes: --target=NAME. */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>

/* NOLINTBEGIN(readability-identifier-naming) */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
/* NOLINTEND(readability-identifier-naming) */

static FuzzTarget *target;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    for (char **argument = *argv; *argument; argument++)
        if (text_starts_with(text_of(*argument), "--target="))
            target = target_named(strchr(*argument, '=') + 1);
    if (!target) {
        fputs("give --target=NAME, with a name from tests/fuzz/trial.c\n", stderr);
        exit(2);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    target_run(target, (Text){(const char *)bytes, length});
    return 0;
}
