#include "base/file.h"
#include "base/utf8.h"
#include "io/transport/surroundings.h"
#include "tests/fuzz/fuzz.h"

FuzzTarget *target_named(const char *name) {
    static const struct {
        const char *name;
        FuzzTarget *run;
    } targets[] = {
        {"pig", fuzz_pig},     {"parameters", fuzz_parameters},
        {"hive", fuzz_hive},   {"catalog", fuzz_catalog},
        {"bson", fuzz_bson},   {"archive", fuzz_archive},
        {"json", fuzz_json},   {"csv", fuzz_csv},
        {"text", fuzz_text},   {"avro", fuzz_avro},
        {"dates", fuzz_dates}, {"bin-storage", fuzz_bin_storage},
        {"regex", fuzz_regex}, {"packed", fuzz_packed},
    };
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (strcmp(name, targets[i].name) == 0)
            return targets[i].run;
    return NULL;
}

void target_run(FuzzTarget *target, Text input) {
    static atomic_bool never;
    Trial trial = {input, .env = {.now = 1700000000000,
                                  .thread_count = 1,
                                  .memory_budget = 1 << 30,
                                  .temporary_folder = ".",
                                  .mongo_target = "dump"}};
    trial.context = (Context){&trial.env, .cancelled = &never};
    surroundings = (Surroundings){&trial.env, &never};
    sandbox_enter();
    target(&trial);
    sandbox_leave();
    warnings_free(&trial.context.warnings);
    arena_free(&trial.arena);
}

Text take_bytes(Trial *trial, size_t count) {
    Text taken = {trial->input.bytes, size_min(count, trial->input.length)};
    trial->input = text_from(trial->input, taken.length);
    return taken;
}

uint8_t take_byte(Trial *trial) {
    Text taken = take_bytes(trial, 1);
    return taken.length ? (uint8_t)taken.bytes[0] : 0;
}

Text take_until(Trial *trial, char end) {
    const char *found = memchr(trial->input.bytes, end, trial->input.length);
    Text taken = take_bytes(trial, found ? (size_t)(found - trial->input.bytes) : SIZE_MAX);
    take_byte(trial);
    taken.bytes = arena_copy(&trial->arena, taken.bytes, taken.length);
    arena_alloc(&trial->arena, 1);
    ASAN_POISON_MEMORY_REGION(text_end(taken), 8 + -taken.length % 8);
    return taken;
}

void write_file(const char *name, Text contents) {
    bool ok = file_overwrite(name, contents, &(Error){0});
    assert(ok);
}

void check_value(Value value, Arena *arena) {
    assert(value.type < TYPE_COUNT);
    assert(value.type != TYPE_CHARARRAY || utf8_is_valid(value_text(value)));
    assert(value.type != TYPE_INT || value.integer == (int32_t)value.integer);
    assert(value.type != TYPE_BOOLEAN || value.integer == 0 || value.integer == 1);
    if (!type_is_nested(value.type))
        return;
    Items items = value_items(value, arena);
    assert(value.type != TYPE_MAP || items.count % 2 == 0);
    for (size_t i = 0; i < items.count; i++) {
        assert(value.type != TYPE_MAP || i % 2 || items.at[i].type == TYPE_CHARARRAY);
        assert(value.type != TYPE_BAG || items.at[i].type == TYPE_TUPLE ||
               value_is_null(items.at[i]));
        check_value(items.at[i], arena);
    }
}

void check_error(const Error *err) {
    assert(err->kind != ERROR_NONE && err->message[0]);
    const Source *source = err->span.source;
    if (!source)
        return;
    assert((size_t)err->span.offset + err->span.length <= source->text.length);
    Position position = span_position(err->span);
    assert(text_end(position.marked) <= text_end(position.line_text));
}
