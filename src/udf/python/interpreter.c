#include "udf/python/interpreter.h"

#include "base/bytes.h"
#include "base/file.h"
#include "base/journal.h"
#include "udf/python/python.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HEADER_SIZE = sizeof(uint64_t) };

/* The build zips worker/, and Python can run a zip file. */
__asm__(".pushsection .rodata\n"
        "worker_zip: .incbin \"" WORKER_ZIP "\"\n"
        "worker_zip_end:\n"
        ".popsection");
extern const char worker_zip[] __attribute__((visibility("hidden")));
extern const char worker_zip_end[] __attribute__((visibility("hidden")));

static char worker_path[32]; /* Of a file in memory, which children inherit. */
static Error worker_error;

static void publish_worker(void) {
    static const char name[] = "the Python worker";
    int file = memfd_create("mpig-worker.zip", MFD_CLOEXEC);
    int inherited = file < 0 ? -1 : fcntl(file, F_DUPFD, CHILD_SIDE_OUTPUT + 1);
    Text zip = {worker_zip, (uintptr_t)worker_zip_end - (uintptr_t)worker_zip};
    if (inherited < 0)
        error_errno(&worker_error, "make a file for", name);
    else if (file_write_all(inherited, name, zip, &worker_error))
        snprintf(worker_path, sizeof worker_path, "/proc/self/fd/%d", inherited);
    if (file >= 0)
        close(file);
}

static bool start_child(Child *child, const char *program, const char *folder, Error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, publish_worker);
    if (worker_error.kind) {
        *err = worker_error;
        return false;
    }
    /* With one seed, hash() and the order of a set are the same in every worker and every run. */
    ChildSpec spec = {(const char *[]){program, "-B", worker_path, NULL}, folder,
                      .variables =
                          (const char *[]){"PYTHONHASHSEED=0", "PYTHONIOENCODING=utf-8", NULL},
                      .has_side_pipes = true};
    return child_start(child, &spec, err) ||
           error_hint(err, "name the interpreter with SET " PYTHON_KEY " 'PATH';");
}

Interpreter *interpreter_start(const char *program, const char *folder, Error *err) {
    Child child = {0};
    bool is_stand_in = journal_is_replaying();
    if (!is_stand_in && !start_child(&child, program, folder, err))
        return NULL;
    Interpreter *interpreter = NEW(Interpreter);
    *interpreter = (Interpreter){child, program, .is_stand_in = is_stand_in};
    return interpreter;
}

Pickler *interpreter_request(Interpreter *interpreter, const char *method) {
    arena_reset(&interpreter->scratch);
    interpreter->method = method;
    interpreter->request.length = 0;
    buffer_repeat(&interpreter->request, 0, HEADER_SIZE);
    interpreter->pickler = (Pickler){&interpreter->request, &interpreter->scratch};
    pickle_open_tuple(&interpreter->pickler);
    pickle_add(&interpreter->pickler, value_chararray(text_of(method)));
    return &interpreter->pickler;
}

static bool fail_dead(Interpreter *interpreter, const atomic_bool *cancelled, Error *err) {
    int status;
    if (!child_wait(&interpreter->child, &status, cancelled, err))
        return false;
    Buffer how = {0};
    child_format_status(&how, status);
    error_set(err, ERROR_IO, NO_SPAN, "the Python process (%s) %s", interpreter->program,
              buffer_string(&how));
    buffer_free(&how);
    return false;
}

static bool exchange(Interpreter *interpreter, const atomic_bool *cancelled, Error *err) {
    pickle_close_tuple(&interpreter->pickler);
    pickle_end(&interpreter->pickler);
    uint64_t size = interpreter->request.length - HEADER_SIZE;
    memcpy(interpreter->request.bytes, &size, HEADER_SIZE);

    Text unsent = buffer_text(&interpreter->request);
    Buffer *reply = &interpreter->reply;
    while (reply->length < HEADER_SIZE || reply->length - HEADER_SIZE < load_u64(reply->bytes)) {
        if (interpreter->child.output < 0)
            return fail_dead(interpreter, cancelled, err);
        if (!child_exchange(&interpreter->child, &unsent, reply, cancelled, err))
            return false;
    }
    return true;
}

/* A failure is (row, message, hint). */
static bool is_failure(Value value) {
    return value.type == TYPE_TUPLE && value.length == 3 && value.items_[0].type == TYPE_INT &&
           type_is_text(value.items_[1].type) && type_is_text(value.items_[2].type);
}

static bool read_reply(Interpreter *interpreter, Reply *reply, Items *values, Error *err) {
    Text bytes = text_from(buffer_text(&interpreter->reply), HEADER_SIZE);
    bytes.bytes = arena_copy(reply->arena, bytes.bytes, bytes.length);
    return (unpickle(bytes, reply->zone, reply->arena, values) && values->count &&
            (value_is_null(values->at[0]) || is_failure(values->at[0]))) ||
           error_set(err, ERROR_DATA, NO_SPAN, "Python returned an object that is no Pig value");
}

bool interpreter_ask(Interpreter *interpreter, Reply *reply, Error *err) {
    Items values;
    reply->failed_row = -1;
    interpreter->reply.length = 0;
    Fact fact = {"Python's answer to", interpreter->method, &interpreter->reply, err};
    if (!fact_end(&fact, fact_begin(&fact) && exchange(interpreter, reply->cancelled, err)) ||
        !read_reply(interpreter, reply, &values, err)) {
        child_stop(&interpreter->child);
        return false;
    }
    reply->results = (Items){values.at + 1, values.count - 1};
    if (value_is_null(values.at[0]))
        return true;
    const Value *failure = values.at[0].items_;
    reply->failed_row = failure[0].integer;
    error_set(err, ERROR_DATA, NO_SPAN, "%.*s", TEXT_ARGS(value_text(failure[1])));
    return failure[2].length && error_hint(err, "%.*s", TEXT_ARGS(value_text(failure[2])));
}

void interpreter_free(Interpreter *interpreter, const atomic_bool *cancelled) {
    if (interpreter->child.pid)
        child_wait(&interpreter->child, &(int){0}, cancelled, &(Error){0});
    buffer_free(&interpreter->request);
    buffer_free(&interpreter->reply);
    arena_free(&interpreter->scratch);
    free(interpreter);
}
