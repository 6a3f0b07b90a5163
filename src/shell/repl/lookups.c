#include "shell/repl/lookups.h"

#include "base/file.h"
#include "base/waiting.h"
#include "io/mongo/catalog.h"
#include "io/mongo/dump.h"
#include "io/registry.h"
#include "io/transport/file_system.h"
#include "io/transport/location.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { WAIT_MILLISECONDS = 100, SAMPLED_DOCUMENTS = 100, KEYS_MAX = 5000, KEY_DEPTH_MAX = 6 };

/* One asking. It owns all that it touches, as it may outlive the shell. */
typedef struct Lookup {
    void (*find)(struct Lookup *lookup);
    Environment env;
    StorageSpec spec;
    bool wants_databases;
    Arena arena;
    Map found;
    atomic_bool is_done, is_cancelled;
} Lookup;

typedef struct Question {
    Lookup *answered, *pending; /* Either may be NULL. */
    uint64_t age;
} Question;

static void add_name(Lookup *lookup, Text name) {
    if (name.length)
        map_put(&lookup->found, name, lookup, &lookup->arena);
}

/* Reading a pipe would take from the query, and remote files share the shell's settings. */
static bool is_plain_local(Lookup *lookup, const char *location) {
    const char *path = location_is_standard(location) ? NULL : location_path(location, &(Error){0});
    if (path && path[0] != '/' && lookup->spec.folder)
        path = path_join(lookup->spec.folder, path, &lookup->arena);
    struct stat status;
    return path && (stat(path, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

static bool is_safe_to_read(Lookup *lookup) {
    const char *location = lookup->spec.location, *target = lookup->env.mongo_target;
    if (location_is_mongo(location))
        return !target || location_is_mongo(target) || is_plain_local(lookup, target);
    for (const char *item; (item = location_next_item(&location, &lookup->arena));)
        if (!is_plain_local(lookup, item))
            return false;
    return true;
}

static void find_in_dump(Lookup *lookup, const MongoLocation *location) {
    Entries entries = {0};
    const char *folder = lookup->wants_databases
                             ? location->folder
                             : path_join(location->folder, location->database, &lookup->arena);
    if (!entries_list(folder, text_of(""), &entries, &lookup->arena, &(Error){0}))
        return;
    for (const Entry *entry = entries.at; entry < entries.at + entries.count; entry++)
        if (!lookup->wants_databases)
            add_name(lookup, dump_file_stem(entry->path));
        else if (entry->kind == ENTRY_FOLDER)
            add_name(lookup, text_of(entry_name(entry)));
}

static void find_collections(Lookup *lookup) {
    MongoLocation location;
    Error err = {0};
    if (!mongo_location_parse(lookup->spec.location, &lookup->env, &lookup->arena, &location, &err))
        return;
    if (location.folder) {
        find_in_dump(lookup, &location);
        return;
    }
    Connection *connection = connection_open(&location, TO_READ, NULL, &err);
    if (!connection)
        return;
    char **names = (lookup->wants_databases ? catalog_databases : catalog_collections)(connection);
    for (char **name = names; name && *name; name++)
        add_name(lookup, text_of(*name));
    bson_strfreev(names);
    connection->is_broken = !names;
    connection_close(connection);
}

static void add_keys(Lookup *lookup, Value document, Buffer *path, size_t depth) {
    if (document.type != TYPE_MAP || depth == KEY_DEPTH_MAX)
        return;
    Arena scratch = {0};
    Items entries = value_items(document, &scratch);
    size_t start = path->length;
    for (size_t i = 0; i < entries.count && lookup->found.count < KEYS_MAX; i += 2) {
        buffer_add_text(path, value_text(entries.at[i]));
        add_name(lookup, buffer_text(path));
        buffer_add(path, KEY_SEPARATOR);
        add_keys(lookup, entries.at[i + 1], path, depth + 1);
        path->length = start;
    }
    arena_free(&scratch);
}

static void sample(Lookup *lookup, BlockSource *source, Decoder *decoder, Context *context) {
    Block block = {0};
    Buffer path = {0};
    size_t seen = 0;
    while (seen < SAMPLED_DOCUMENTS && !context_failed(context) &&
           source->read(source, &block, context) == READ_OK) {
        decoder->start(decoder, &block);
        for (const Batch *batch;
             seen < SAMPLED_DOCUMENTS && decoder->next(decoder, &batch) == READ_OK;)
            for (size_t row = 0; row < batch->count && seen < SAMPLED_DOCUMENTS; row++, seen++)
                add_keys(lookup, batch->columns[0][row], &path, 0);
    }
    buffer_free(&path);
    buffer_free(&block.storage);
}

static void find_keys(Lookup *lookup) {
    const Environment *env = &lookup->env;
    Context context = {env, .cancelled = &lookup->is_cancelled,
                       .budget = budget_new(env->memory_budget, env->temporary_folder)};
    ScanRequest request = {&usage_whole, .limit = SAMPLED_DOCUMENTS};
    const Loader *loader = registry_remake_loader(&lookup->spec, env, &lookup->arena, &context.err);
    BlockSource *source = loader ? loader->open(loader, &request, &context) : NULL;
    Decoder *decoder = source ? loader->new_decoder(loader, &request, &context) : NULL;
    if (decoder) {
        sample(lookup, source, decoder, &context);
        decoder->free(decoder);
    }
    if (source)
        source->close(source);
    warnings_free(&context.warnings);
    budget_free(context.budget);
}

static void run_lookup(void *data) {
    Lookup *lookup = data;
    if (is_safe_to_read(lookup))
        lookup->find(lookup);
    lookup->is_done = true;
}

static const char *copy_of(const char *string, Arena *arena) {
    return string ? arena_string(arena, text_of(string)) : NULL;
}

static Lookup *lookup_new(const Lookup *model, const Environment *env) {
    Lookup *lookup = NEW(Lookup);
    Arena *arena = &lookup->arena;
    const char *target =
        env->mongo_target ? env->mongo_target : environment_setting(env, "mongo.auth.uri");
    lookup->find = model->find;
    lookup->wants_databases = model->wants_databases;
    lookup->env = (Environment){.zone = env->zone,
                                .thread_count = 1,
                                .memory_budget = env->memory_budget,
                                .temporary_folder = copy_of(env->temporary_folder, arena),
                                .mongo_target = copy_of(target, arena)};
    const StorageSpec *spec = &model->spec;
    const char **options = ARENA_ARRAY(arena, const char *, spec->option_count);
    for (size_t i = 0; i < spec->option_count; i++)
        options[i] = copy_of(spec->options[i], arena);
    lookup->spec = (StorageSpec){copy_of(spec->location, arena), copy_of(spec->folder, arena),
                                 copy_of(spec->function, arena), options, spec->option_count};
    return lookup;
}

static void lookup_free(Lookup *lookup) {
    if (lookup)
        arena_free(&lookup->arena);
    free(lookup);
}

static void take_answer(Question *question) {
    if (question->pending && question->pending->is_done) {
        lookup_free(question->answered);
        question->answered = question->pending;
        question->pending = NULL;
    }
}

static const Map *ask(Lookups *lookups, Text key, const Lookup *model) {
    static const Map nothing;
    Question *question = map_get(&lookups->questions, key);
    bool is_due = !question || question->age != lookups->age;
    if (!question) {
        question = ARENA_NEW(&lookups->arena, Question);
        map_put(&lookups->questions, key, question, &lookups->arena);
    }
    take_answer(question);
    if (is_due && !question->pending) {
        question->pending = lookup_new(model, lookups->env);
        question->age = lookups->age;
        blocking_call_briefly((BlockingCall){run_lookup, NULL, question->pending},
                              (int)((lookups->deadline - monotonic_microseconds()) / 1000));
        take_answer(question);
    }
    return question->answered ? &question->answered->found : &nothing;
}

void lookups_begin(Lookups *lookups) {
    lookups->deadline = monotonic_microseconds() + (int64_t)WAIT_MILLISECONDS * 1000;
}

const Map *lookups_collections(Lookups *lookups, Text server, const char *database, Text options) {
    Buffer location = {0};
    buffer_printf(&location, "%.*s/%s.%s%.*s", TEXT_ARGS(server), database ? database : "admin",
                  database ? "collections" : "databases", TEXT_ARGS(options));
    Lookup model = {find_collections, .spec = {buffer_string(&location)},
                    .wants_databases = !database};
    const Map *names = ask(lookups, buffer_text(&location), &model);
    buffer_free(&location);
    return names;
}

const Map *lookups_keys(Lookups *lookups, const Loader *loader) {
    uintptr_t identity = (uintptr_t)loader;
    return ask(lookups, (Text){(const char *)&identity, sizeof identity},
               &(Lookup){find_keys, .spec = loader->spec});
}

void lookups_free(Lookups *lookups) {
    for (size_t i = 0; i < lookups->questions.count; i++) {
        Question *question = lookups->questions.entries[i].value;
        take_answer(question);
        lookup_free(question->answered);
        if (question->pending)
            question->pending->is_cancelled = true;
    }
    arena_free(&lookups->arena);
}
