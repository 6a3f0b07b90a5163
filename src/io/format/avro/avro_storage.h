/* avro_storage.h: AvroStorage, which is two classes with other arguments and other names for what
 * they nest: Pig's built-in one, and Piggybank's. */
#pragma once

#include "io/format/avro/avro_type.h"
#include "io/storage_class.h"

#define PIGGYBANK_AVRO PIGGYBANK_STORAGE ".avro"

/* Piggybank's "fieldN". */
typedef struct AvroFieldOption {
    size_t index;
    const AvroType *type; /* NULL for NOTNULL. */
} AvroFieldOption;

typedef struct AvroOptions {
    bool is_piggybank;
    const AvroType *schema; /* NULL if none is given. */
    bool is_unchecked;      /* Under -c: a file that it names was not read. */

    bool merges_schemas, ignores_bad_files;

    const char *record_name, *namespace;
    bool forbids_nulls;
    AvroFieldOption *fields;
    size_t field_count;
} AvroOptions;

bool avro_options_parse(const StorageSpec *spec, const Environment *env, Arena *arena,
                        AvroOptions *options, Error *err);

/* NULL if there is none for that field. */
const AvroFieldOption *avro_field_option(const AvroOptions *options, size_t index);

const Loader *avro_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                              Error *err);
const Storer *avro_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                              Error *err);
