#include "udf/python/python_file.h"

#include "base/file.h"
#include "base/journal.h"
#include "base/waiting.h"
#include "io/transport/file_system.h"
#include "io/transport/input_file.h"
#include "io/transport/location.h"
#include "io/transport/remap.h"

#include <pthread.h>

/* Threads share the first process until they have waited as long as another takes to start. */
enum { PATIENCE_MICROSECONDS = 30000 };

struct PythonFile {
    PythonSpec spec;
    const char *program, *folder;
    const char *place; /* Of the file, from the root. NULL if it is remote. */
    Text source;       /* Read once, so that every process runs the same code. */
    const atomic_bool *cancelled;
    pthread_mutex_t lock;
    pthread_cond_t is_given_back;
    bool has_started;
    int64_t patience; /* What is left of PATIENCE_MICROSECONDS. */
    Interpreter *idle;
    Interpreter *stand_in; /* In a replay, until that is over. */
    PythonFile *earlier;
};

const char *python_engine(const char *name) {
    static const char *const engines[][2] = {
        {"jython", "org.apache.pig.scripting.jython.JythonScriptEngine"},
        {"streaming_python", "org.apache.pig.scripting.streaming.python.PythonScriptEngine"},
        {"python", "python"},
    };
    for (size_t i = 0; i < COUNT_OF(engines); i++)
        if (strcasecmp(name, engines[i][0]) == 0 || strcmp(name, engines[i][1]) == 0)
            return engines[i][0];
    return NULL;
}

/* The reply's results are the names of the file's functions. */
static Interpreter *start(const PythonFile *file, Reply *reply, Error *err) {
    Interpreter *interpreter = interpreter_start(file->program, file->folder, err);
    if (!interpreter)
        return NULL;
    Pickler *request = interpreter_request(interpreter, "open");
    pickle_add(request, value_bytearray(text_of(file->spec.location)));
    pickle_add(request, value_bytearray(file->source));
    pickle_add(request, value_chararray(text_of(file->spec.engine)));
    pickle_add(request, value_boolean(file->spec.is_only_checked));
    if (interpreter_ask(interpreter, reply, err))
        return interpreter;
    interpreter_free(interpreter, reply->cancelled);
    return NULL;
}

Interpreter *python_file_borrow(PythonFile *file, const atomic_bool *cancelled, Error *err) {
    if (journal_is_replaying())
        return file->stand_in;
    pthread_mutex_lock(&file->lock);
    while (!file->idle && file->has_started && file->patience > 0) {
        int64_t before = monotonic_microseconds();
        wait_briefly(&file->is_given_back, &file->lock);
        file->patience -= monotonic_microseconds() - before;
    }
    Interpreter *interpreter = file->idle;
    if (interpreter)
        file->idle = interpreter->next;
    file->has_started = true;
    pthread_mutex_unlock(&file->lock);
    if (interpreter)
        return interpreter;
    Arena arena = {0};
    interpreter = start(file, &(Reply){&arena, .cancelled = cancelled}, err);
    arena_free(&arena);
    return interpreter;
}

void python_file_give_back(PythonFile *file, Interpreter *interpreter) {
    if (interpreter->is_stand_in)
        return;
    if (!interpreter->child.pid) {
        interpreter_free(interpreter, file->cancelled);
        return;
    }
    pthread_mutex_lock(&file->lock);
    interpreter->next = file->idle;
    file->idle = interpreter;
    pthread_cond_signal(&file->is_given_back);
    pthread_mutex_unlock(&file->lock);
}

const atomic_bool *python_file_cancelled(const PythonFile *file) {
    return file->cancelled;
}

static bool read_source(PythonFile *file, const Environment *env, Arena *arena, Error *err) {
    const char *path = location_normalize(remap_one(file->spec.location, env, arena), arena, err);
    Buffer source = {0};
    bool ok = path && input_file_read_whole(path, NULL, &source, err);
    file->source.length = source.length;
    file->source.bytes = buffer_finish(&source, arena);
    file->spec.location = path;
    return ok;
}

static void add_function(PythonFile *file, Value name, Map *functions, Arena *arena) {
    const char *namespace = file->spec.namespace;
    PythonFunction *added = ARENA_NEW(arena, PythonFunction);
    *added = (PythonFunction){python_function, file, name};
    added->function.name = arena_printf(arena, "%s%s%.*s", namespace ? namespace : "",
                                        namespace ? "." : "", TEXT_ARGS(value_text(name)));
    map_put(functions, text_of(added->function.name), &added->function, arena);
}

bool python_register(PythonFiles *files, const PythonSpec *spec, const Environment *env,
                     Map *functions, Arena *arena, Error *err) {
    const char *program = environment_setting(env, PYTHON_KEY);
    PythonFile *file = ARENA_NEW(arena, PythonFile);
    *file = (PythonFile){*spec,
                         program ? program : "python3",
                         path_resolve(".", arena),
                         .cancelled = files->cancelled,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .is_given_back = PTHREAD_COND_INITIALIZER,
                         .patience = PATIENCE_MICROSECONDS,
                         .earlier = files->latest};
    Reply reply = {arena, .cancelled = files->cancelled};
    Interpreter *first = read_source(file, env, arena, err) ? start(file, &reply, err) : NULL;
    if (!first) {
        err->kind = err->kind == ERROR_DATA ? ERROR_SCRIPT : err->kind;
        return false;
    }
    *(first->is_stand_in ? &file->stand_in : &file->idle) = first;
    file->has_started = !first->is_stand_in;
    file->place = path_is_remote(file->spec.location)
                      ? NULL
                      : path_join(path_resolve(path_folder(file->spec.location, arena), arena),
                                  path_name(file->spec.location, arena), arena);
    files->latest = file;
    for (size_t i = 0; i < reply.results.count; i++)
        if (reply.results.at[i].type == TYPE_CHARARRAY)
            add_function(file, reply.results.at[i], functions, arena);
    return true;
}

static bool list_imports(PythonFile *file, PythonNeeds *needs, Arena *arena, Error *err) {
    Interpreter *interpreter = python_file_borrow(file, file->cancelled, err);
    if (!interpreter)
        return false;
    Reply reply = {arena, .cancelled = file->cancelled};
    interpreter_request(interpreter, "imports");
    bool ok = interpreter_ask(interpreter, &reply, err);
    python_file_give_back(file, interpreter);
    for (size_t i = 0; ok && i < reply.results.count; i++)
        if (type_is_text(reply.results.at[i].type))
            ARENA_APPEND(arena, needs->paths, needs->path_count,
                         arena_string(arena, value_text(reply.results.at[i])));
    return ok;
}

bool python_list_needs(PythonFiles *files, PythonNeeds *needs, Arena *arena, Error *err) {
    for (PythonFile *file = files->latest; file; file = file->earlier) {
        ARENA_APPEND(arena, needs->folders, needs->folder_count, file->folder);
        if (file->place)
            ARENA_APPEND(arena, needs->paths, needs->path_count, file->place);
        if (!list_imports(file, needs, arena, err))
            return false;
    }
    return true;
}

void python_move_under(PythonFiles *files, const char *root, Arena *arena) {
    for (PythonFile *file = files->latest; file; file = file->earlier) {
        file->folder = arena_printf(arena, "%s%s", root, file->folder);
        if (file->place && file->spec.location[0] == '/')
            file->spec.location = arena_printf(arena, "%s%s", root, file->place);
    }
}

void python_close(PythonFiles *files) {
    for (PythonFile *file = files->latest; file; file = file->earlier)
        for (Interpreter *idle = file->idle; idle; idle = idle->next)
            child_close_input(&idle->child); /* So that they all wind up at once. */
    for (PythonFile *file = files->latest; file; file = file->earlier) {
        for (Interpreter *idle = file->idle, *next; idle; idle = next) {
            next = idle->next;
            interpreter_free(idle, files->cancelled);
        }
        if (file->stand_in)
            interpreter_free(file->stand_in, files->cancelled);
        pthread_cond_destroy(&file->is_given_back);
        pthread_mutex_destroy(&file->lock);
    }
    files->latest = NULL;
}
