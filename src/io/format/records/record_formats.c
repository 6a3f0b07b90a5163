#include "io/format/records/record_formats.h"

#include "io/format/delimited/pig_storage.h"
#include "io/format/options.h"
#include "io/format/printer.h"
#include "io/storage_class.h"

/* PigStorageSchema is PigStorage with "-schema". */
static const StorageSpec *with_schema_option(const StorageSpec *spec, Arena *arena, Error *err) {
    if (!options_check_count(spec, 1, "PigStorageSchema('DELIMITER')", err))
        return NULL;
    const char *options[] = {option_at(spec, 0, "\t"), "-schema"};
    StorageSpec *changed = arena_copy(arena, spec, sizeof *spec);
    changed->options = arena_copy(arena, options, sizeof options);
    changed->option_count = COUNT_OF(options);
    return changed;
}

static const Loader *schema_loader_new(const StorageSpec *spec, const Environment *env,
                                       Arena *arena, Error *err) {
    spec = with_schema_option(spec, arena, err);
    return spec ? pig_storage_new_loader(spec, env, arena, err) : NULL;
}

static const Storer *schema_storer_new(const StorageSpec *spec, const Environment *env,
                                       Arena *arena, Error *err) {
    spec = with_schema_option(spec, arena, err);
    return spec ? pig_storage_new_storer(spec, env, arena, err) : NULL;
}

static const Storer *pig_dump_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                                  Error *err) {
    return options_check_count(spec, 0, "PigDump()", err) ? printer_new(spec, arena) : NULL;
}

const StorageClass record_classes[] = {
    {PIGGYBANK_STORAGE ".apachelog", "CommonLogLoader", .new_loader = common_log_loader_new},
    {PIGGYBANK_STORAGE ".apachelog", "CombinedLogLoader", .new_loader = combined_log_loader_new},
    {PIGGYBANK_STORAGE, "MyRegExLoader", .new_loader = regex_loader_new, .purpose = "regex"},
    {PIGGYBANK_STORAGE, "XMLLoader", .new_loader = xml_loader_new, .purpose = "xml"},
    {PIGGYBANK_STORAGE, "FixedWidthLoader", .new_loader = fixed_width_loader_new,
     .purpose = "fixed"},
    {PIGGYBANK_STORAGE, "FixedWidthStorer", .new_storer = fixed_width_storer_new,
     .purpose = "fixed"},
    {PIGGYBANK_STORAGE, "MultiStorage", .new_storer = multi_storer_new, .purpose = "multi"},
    {PIGGYBANK_STORAGE, "PigStorageSchema", schema_loader_new, schema_storer_new},
    {PIG_BUILTIN, "PigDump", .new_storer = pig_dump_new},
    {0},
};
