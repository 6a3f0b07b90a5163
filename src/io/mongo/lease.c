#include "io/mongo/lease.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/thread.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>

#define PREFIX "mpig.staging."
#define SUFFIX ".alive"

/* A short run never pays for the second collection. */
enum { FIRST_BEAT_SECONDS = 1, BEAT_SECONDS = 60, SILENCE_MS_MAX = 60 * 60 * 1000 };

struct Lease {
    const MongoLocation *location;
    const char *name, *beats;
    Arena arena;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t was_released;
    bool is_released, has_beaten;
};

/* Stands for the processes whose numbers this one can see. 0 if that cannot be found out. */
static uint64_t this_machine(void) {
    Buffer boot = {0};
    struct stat namespace;
    bool ok = file_read("/proc/sys/kernel/random/boot_id", &boot, &(Error){0}) &&
              stat("/proc/self/ns/pid", &namespace) == 0;
    uint64_t machine = ok ? hash_pair(hash_bytes(boot.bytes, boot.length), namespace.st_ino) : 0;
    buffer_free(&boot);
    return machine;
}

/* The clients' clocks may differ. */
static bool read_server_time(Primary *primary, int64_t *now, Error *err) {
    if (!primary_ask(primary, NULL, BCON_NEW("isMaster", BCON_INT32(1)), err))
        return false;
    BsonElement time = primary_answer(primary, "localTime");
    *now = time.type == BSON_TYPE_DATE_TIME ? (int64_t)load_u64(time.value.bytes) : 0;
    return true;
}

static bool wait_for_release(Lease *self, time_t seconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += seconds;
    pthread_mutex_lock(&self->lock);
    while (!self->is_released && pthread_cond_clockwait(&self->was_released, &self->lock,
                                                        CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    bool is_released = self->is_released;
    pthread_mutex_unlock(&self->lock);
    return is_released;
}

static void *keep_beating(void *argument) {
    Lease *self = argument;
    Primary primary = {self->location};
    while (!wait_for_release(self, self->has_beaten ? BEAT_SECONDS : FIRST_BEAT_SECONDS)) {
        bson_t *beat = BCON_NEW("update", BCON_UTF8(self->beats), "updates", "[", "{", "q", "{",
                                "_id", BCON_INT32(0), "}", "u", "{", "$currentDate", "{", "at",
                                BCON_BOOL(true), "}", "}", "upsert", BCON_BOOL(true), "}", "]");
        primary_change(&primary, NULL, beat, &(Error){0});
        self->has_beaten = true;
    }
    return NULL;
}

Lease *lease_take(Primary *primary, Error *err) {
    static atomic_uint serial;
    int64_t now;
    if (!read_server_time(primary, &now, err))
        return NULL;
    Lease *self = NEW(Lease);
    *self = (Lease){primary->location, .lock = PTHREAD_MUTEX_INITIALIZER,
                    .was_released = PTHREAD_COND_INITIALIZER};
    self->name = arena_printf(&self->arena, PREFIX "%" PRIx64 ".%" PRIx64 ".%x.%x", (uint64_t)now,
                              this_machine(), (unsigned)getpid(), serial++);
    self->beats = arena_printf(&self->arena, "%s" SUFFIX, self->name);
    if (thread_start(&self->thread, 0, keep_beating, self))
        return self;
    error_errno(err, "start a thread for", primary->location->name);
    arena_free(&self->arena);
    free(self);
    return NULL;
}

const char *lease_name(const Lease *self) {
    return self->name;
}

void lease_release(Lease *self, Primary *primary) {
    pthread_mutex_lock(&self->lock);
    self->is_released = true;
    pthread_cond_signal(&self->was_released);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->thread, NULL);
    if (self->has_beaten && primary)
        primary_drop(primary, self->beats, &(Error){0});
    arena_free(&self->arena);
    free(self);
}

/* `name` has matched the pattern in lease_clear_dead. In doubt, a run is alive. */
static bool is_dead(Primary *primary, const char *name, Arena *arena) {
    char *at;
    uint64_t born = strtoull(name + strlen(PREFIX), &at, 16);
    uint64_t machine = strtoull(at + 1, &at, 16);
    pid_t process = (pid_t)strtoul(at + 1, NULL, 16);
    if (machine && machine == this_machine())
        return kill(process, 0) != 0 && errno == ESRCH;

    int64_t now;
    if (!read_server_time(primary, &now, &(Error){0}) || (int64_t)born > now - SILENCE_MS_MAX)
        return false;
    const char *beats =
        text_ends_with(text_of(name), SUFFIX) ? name : arena_printf(arena, "%s" SUFFIX, name);
    bson_t *recent = BCON_NEW("find", BCON_UTF8(beats), "filter", "{", "at", "{", "$gt",
                              BCON_DATE_TIME(now - SILENCE_MS_MAX), "}", "}");
    return primary_ask(primary, NULL, recent, &(Error){0}) &&
           !primary_answer(primary, "cursor.firstBatch.0").type;
}

void lease_clear_dead(Primary *primary) {
    static const char pattern[] = "^mpig\\.staging(\\.[0-9a-f]{1,16}){4}(\\.alive)?$";
    bson_t *command = BCON_NEW("listCollections", BCON_INT32(1), "filter", "{", "name",
                               BCON_REGEX(pattern, ""), "}", "nameOnly", BCON_BOOL(true));
    if (!primary_ask(primary, NULL, command, &(Error){0}))
        return;
    Arena arena = {0};
    Text found = primary_answer(primary, "cursor.firstBatch").value;
    found.bytes = arena_copy(&arena, found.bytes, found.length);
    BsonElement entry;
    for (BsonWalk walk = bson_walk(found); bson_next(&walk, &entry);) {
        const char *name = bson_string(reply_element(entry.value, "name").value).bytes;
        if (is_dead(primary, name, &arena))
            primary_drop(primary, name, &(Error){0});
    }
    arena_free(&arena);
}
