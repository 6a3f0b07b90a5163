#include "cluster/spark.h"

#include "base/aftermath.h"
#include "base/file.h"
#include "base/redact.h"
#include "base/version.h"
#include "base/waiting.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum { CONNECTING_MICROSECONDS = 10000, STOPPING_MICROSECONDS = 30000000 };

/* As many as on a cluster. A local master makes only one unless it is told. */
enum { LOCAL_ATTEMPTS = 4 };

__asm__(".pushsection .rodata\n"
        "spark_driver: .incbin \"" SPARK_DRIVER "\"\n"
        ".byte 0\n"
        ".popsection");
extern const char spark_driver[] __attribute__((visibility("hidden")));

/* No row passes through Java code, so its optimising compiler costs more than it saves. */
static const char quick_jvm[] = "-XX:TieredStopAtLevel=1";

typedef struct Launch {
    Arena *arena;
    const char **arguments;
    size_t argument_count;
    Text *fields; /* Of the "start" message, which takes the settings that are secret. */
    size_t field_count;
} Launch;

static void add_argument(Launch *launch, const char *argument) {
    ARENA_APPEND(launch->arena, launch->arguments, launch->argument_count, argument);
}

static void add_field(Launch *launch, const char *field) {
    ARENA_APPEND(launch->arena, launch->fields, launch->field_count, text_of(field));
}

static bool is_secret(const char *setting) {
    static const char *const words[] = {"secret",    "password", "token", "credential",
                                        "accesskey", ".key.",    ".key="};
    Buffer redacted = {0};
    redact(&redacted, text_of(setting), NULL, 0);
    bool found = !text_is(buffer_text(&redacted), setting);
    buffer_free(&redacted);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        const char *word = strcasestr(setting, words[i]);
        found |= word && word < strchr(setting, '=');
    }
    return found;
}

/* Of two with one key, the later wins. */
static void add_setting(Launch *launch, const char *key, const char *value) {
    const char *setting = arena_printf(launch->arena, "%s=%s", key, value);
    if (is_secret(setting)) {
        add_field(launch, setting);
    } else {
        add_argument(launch, "--conf");
        add_argument(launch, setting);
    }
}

static void add_settings(Launch *launch, const Spark *spark, const Environment *env) {
    const SparkOptions *options = spark->options;
    const char *name = environment_setting(env, "job.name"), *script = options->script_name;
    add_setting(launch, "spark.app.name",
                name     ? name
                : script ? arena_printf(launch->arena, "mpig %s", path_name(script, launch->arena))
                         : "mpig");
    if (options->is_local) {
        add_setting(launch, "spark.driver.host", "127.0.0.1");
        add_setting(launch, "spark.driver.bindAddress", "127.0.0.1");
        add_setting(launch, "spark.local.dir", spark->folder);
        add_setting(launch, "spark.ui.enabled", "false");
    }
    const Map *settings = &env->settings;
    for (const MapEntry *entry = settings->entries; entry < settings->entries + settings->count;
         entry++)
        if (text_starts_with(entry->key, "spark."))
            add_setting(launch, entry->key.bytes, entry->value);
    if (options->is_local)
        add_setting(
            launch, "spark.master",
            arena_printf(launch->arena, "local[%zu,%d]", env->thread_count, LOCAL_ATTEMPTS));
}

static bool make_folder(Spark *spark, const Environment *env, Error *err) {
    char *folder = arena_printf(&spark->arena, "%s/mpig-spark-XXXXXX", env->temporary_folder);
    if (!scratch_folder_create(folder))
        return error_errno(err, "make a folder in", env->temporary_folder);
    spark->folder = folder;
    const char *log = environment_setting(env, SPARK_LOG_KEY), *socket = spark->options->socket;
    spark->log = log ? log : arena_printf(&spark->arena, "%s/log", folder);
    if (socket && file_exists(socket))
        return error_set(err, ERROR_USAGE, NO_SPAN, "\"%s\" already exists", socket);
    spark->socket = socket ? socket : arena_printf(&spark->arena, "%s/socket", folder);
    return true;
}

static bool submit(Spark *spark, Launch *launch, const Environment *env, Error *err) {
    const char *home = spark->options->home;
    const char *driver = arena_printf(&spark->arena, "%s/mpig_driver.py", spark->folder);
    add_field(launch, "start");
    add_field(launch, arena_printf(&spark->arena, "%zu", spark->options->task_memory));
    add_argument(launch,
                 home ? arena_printf(&spark->arena, "%s/bin/spark-submit", home) : "spark-submit");
    add_settings(launch, spark, env);
    const char *last[] = {"--deploy-mode", "client", driver, spark->socket, NULL};
    for (size_t i = 0; i < COUNT_OF(last); i++)
        add_argument(launch, last[i]);
    if (!file_overwrite(driver, text_of(spark_driver), err))
        return false;
    int log = open(spark->log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    if (log < 0)
        return error_errno(err, "write", spark->log);
    const char *java = getenv("SPARK_SUBMIT_OPTS");
    const char *variables[] = {
        arena_printf(&spark->arena, "SPARK_SUBMIT_OPTS=%s %s", quick_jvm, java ? java : ""), NULL};
    ChildSpec spec = {launch->arguments, .variables = variables, .errors = log,
                      .has_side_pipes = true};
    bool ok = child_start(&spark->submit, &spec, err);
    close(log);
    return ok || error_hint(err, "install Spark, and put spark-submit in PATH or set SPARK_HOME");
}

/* Spark's JVM inherits the pipe, and never writes to it. */
bool spark_is_running(const Spark *spark) {
    return spark->submit.pid && poll(&(struct pollfd){spark->submit.output, POLLIN}, 1, 0) <= 0;
}

/* Java puts the cause first, and Python last. */
bool spark_hint_log(const Spark *spark, Error *err) {
    static const char *const signs[] = {"ERROR ", "Error:", "Exception:", "JAVA_HOME", "No such"};
    Buffer log = {0};
    if (!spark->log || !file_read(spark->log, &log, &(Error){0}))
        return false;
    const char *first = NULL, *text = buffer_string(&log);
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        const char *found = strstr(text, signs[i]);
        first = found && (!first || found < first) ? found : first;
    }
    while (first && first > text && first[-1] != '\n')
        first--;
    if (first)
        error_hint(err, "Spark's log says: %.*s", (int)size_min(strcspn(first, "\n"), 500), first);
    buffer_free(&log);
    return text_starts_with(text_of(spark->log), spark->folder) &&
           error_hint(err, "-D" SPARK_LOG_KEY "=FILE keeps that log");
}

static bool await_start(Spark *spark, const Launch *launch, const atomic_bool *cancelled,
                        Error *err) {
    while (!channel_open(&spark->owner, spark->socket)) {
        if (!spark_is_running(spark))
            return error_set(err, ERROR_IO, NO_SPAN,
                             "spark-submit could not start the application");
        if (!pause_until(monotonic_microseconds() + CONNECTING_MICROSECONDS, cancelled))
            return error_interrupted(err);
    }
    Message answer;
    return channel_send(&spark->owner, launch->fields, launch->field_count, err) &&
           channel_receive(&spark->owner, &answer, cancelled, err) &&
           (text_is(answer.fields[0], "done") ||
            error_set(err, ERROR_IO, NO_SPAN, "Spark could not start: %s", answer.fields[1].bytes));
}

bool spark_start(Spark *spark, const Environment *env, const atomic_bool *cancelled, Error *err) {
    if (spark->options->is_attached || spark_is_running(spark))
        return true;
    spark_stop(spark);
    spark->owner.fd = -1;
    Launch launch = {&spark->arena};
    if (make_folder(spark, env, err) && submit(spark, &launch, env, err) &&
        await_start(spark, &launch, cancelled, err))
        return true;
    if (spark->submit.pid && err->kind != ERROR_CANCELLED)
        spark_hint_log(spark, err);
    child_stop(&spark->submit);
    spark_stop(spark);
    return false;
}

/* A worker looks for the program where the driver has it, and then in its PATH. */
bool spark_begin_job(Spark *spark, Channel *channel, Text recording, const Environment *env,
                     const atomic_bool *cancelled, Error *err) {
    if (!spark_start(spark, env, cancelled, err))
        return false;
    const char *socket = spark->options->is_attached ? spark->options->socket : spark->socket;
    if (!channel_open(channel, socket))
        return error_errno(err, "reach a Spark application at", socket);
    Arena arena = {0};
    const char *named = environment_setting(env, SPARK_PROGRAM_KEY);
    const char *own = path_real("/proc/self/exe", &arena);
    Text fields[] = {text_of("job"),
                     recording,
                     text_of(mpig_version),
                     text_of(arena_printf(&arena, "%zu", spark->options->task_memory)),
                     text_of(named ? named
                             : own ? own
                                   : "mpig"),
                     text_of("mpig")};
    bool ok = channel_send(channel, fields, COUNT_OF(fields) - (named || !own), err);
    arena_free(&arena);
    return ok;
}

void spark_stop(Spark *spark) {
    if (spark->folder) {
        channel_close(&spark->owner);
        for (int64_t until = monotonic_microseconds() + STOPPING_MICROSECONDS;
             spark_is_running(spark) && monotonic_microseconds() < until;)
            usleep(CONNECTING_MICROSECONDS);
        child_stop(&spark->submit);
        if (spark->socket)
            unlink(spark->socket);
        scratch_remove(spark->folder);
    }
    arena_free(&spark->arena);
    *spark = (Spark){spark->options};
}
