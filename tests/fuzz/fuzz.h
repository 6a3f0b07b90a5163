/* fuzz.h: what the fuzz targets share. A target takes any bytes, and ends the process only where it
 * finds a fault. It runs in a scratch folder, beyond which sandbox.c lets it reach nothing. */
#pragma once

#include "data/context.h"
#include "data/schema.h"

#include <assert.h>

/* One input's run. */
typedef struct Trial {
    Text input; /* What has not been taken yet. */
    Arena arena;
    Environment env;
    Context context;
} Trial;

typedef void FuzzTarget(Trial *trial);
FuzzTarget fuzz_pig, fuzz_parameters, fuzz_hive, fuzz_catalog, fuzz_bson, fuzz_archive, fuzz_json,
    fuzz_csv, fuzz_text, fuzz_avro, fuzz_bin_storage, fuzz_dates, fuzz_regex, fuzz_packed;

/* NULL if there is none. */
FuzzTarget *target_named(const char *name);
void target_run(FuzzTarget *target, Text input);

/* Each takes from the input what is left, if that is less than it asks for. A byte is then 0. */
uint8_t take_byte(Trial *trial);
Text take_bytes(Trial *trial, size_t count);

/* Up to `end`, which is dropped. It is a copy with nothing after it, so that overruns are seen. */
Text take_until(Trial *trial, char end);

void write_file(const char *name, Text contents);

/* Each aborts unless the rest of mpig could rely on it. */
void check_value(Value value, Arena *arena);
void check_error(const Error *err);

/* Between these the working folder is the scratch folder. */
void sandbox_enter(void);
void sandbox_leave(void);
