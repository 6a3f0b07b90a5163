#include "io/mongo/fetchers.h"

#include "base/thread.h"
#include "base/waiting.h"

#include <stdlib.h>

enum {
    ATTEMPTS_MAX = 4,
    RETRY_PAUSE_MICROSECONDS = 100000,
    /* For a batch that is about to arrive, which saves a login to clean up. */
    CLOSING_MICROSECONDS = 30000,
    /* A server that takes longer to log in drops the cursor by itself in ten minutes. */
    CLEANUP_PATIENCE_MS = 1000,
    BRIEF_PATIENCE_MS = 50, /* Where the cleaning up can go on behind the prompt. */
};

typedef struct Fetcher {
    struct Fetchers *all;
    pthread_t thread;
    Query query;
    Cursor cursor; /* These two are its thread's own. */
    RecordRange range;

    Block ready;
    bool is_ready, is_done;
    bool is_in_session, is_session_killed;
    uint8_t session_id[BSON_UUID_SIZE];
} Fetcher;

typedef struct Fetchers {
    BlockSource source;
    LiveRead *read;
    atomic_bool is_closing;
    atomic_size_t user_count; /* The threads and the source. The last one frees all this. */
    int64_t id_count;         /* Of the ranges, and how many of those have been passed. */
    _Atomic int64_t passed_id_count;

    pthread_mutex_t lock; /* For what follows, and for the read's ranges. */
    pthread_cond_t batch_left, batch_wanted;
    Fetcher fetchers[FETCHERS_MAX];
    size_t count, done_count, waiter_count;
    uint64_t block_count;
    Error failure; /* The first. Every reader gets it. */
} Fetchers;

void live_read_free(LiveRead *read) {
    arena_free(&read->arena);
    free(read);
}

static void release(Fetchers *all) {
    if (--all->user_count)
        return;
    for (size_t i = 0; i < all->count; i++)
        buffer_free(&all->fetchers[i].ready.storage);
    pthread_mutex_destroy(&all->lock);
    pthread_cond_destroy(&all->batch_left);
    pthread_cond_destroy(&all->batch_wanted);
    live_read_free(all->read);
    free(all);
}

static void take_connection(Fetcher *self, Connection *connection) {
    self->cursor = cursor_new(connection, &self->query);
    connection->patience = (Patience){0};
    pthread_mutex_lock(&self->all->lock);
    self->is_in_session = true;
    memcpy(self->session_id, connection->session_id, sizeof self->session_id);
    pthread_mutex_unlock(&self->all->lock);
}

static bool ensure_connection(Fetcher *self, Error *err) {
    const LiveRead *read = self->all->read;
    Connection *connection = self->cursor.connection;
    if (!connection &&
        (connection = connection_open_to_read(&read->location, read->member, (Patience){0}, err)))
        take_connection(self, connection);
    return connection != NULL;
}

/* A connection is not kept if its session is being killed, since the driver would reuse that. */
static void disconnect(Fetcher *self) {
    Connection *connection = self->cursor.connection;
    if (!connection)
        return;
    cursor_kill(&self->cursor);
    pthread_mutex_lock(&self->all->lock);
    self->is_in_session = false;
    connection->is_broken |= self->is_session_killed;
    pthread_mutex_unlock(&self->all->lock);
    connection_close(connection);
    self->cursor = (Cursor){0};
}

static bool claim_range(Fetcher *self) {
    LiveRead *read = self->all->read;
    pthread_mutex_lock(&self->all->lock);
    self->range = record_range_cut(&read->ranges, read->fetcher_count);
    pthread_mutex_unlock(&self->all->lock);
    return !record_range_is_empty(&self->range);
}

static ReadResult try_to_fetch(Fetcher *self, Block *block, Context *context) {
    const LiveRead *read = self->all->read;
    Error *err = &context->err;
    if (!read->is_in_ranges)
        return ensure_connection(self, err) ? cursor_next(&self->cursor, block, context)
                                            : READ_FAILED;
    ReadResult result = READ_END;
    while (result == READ_END && (!record_range_is_empty(&self->range) || claim_range(self))) {
        RecordRange before = self->range;
        result = ensure_connection(self, err)
                     ? record_range_next(&self->range, &self->cursor, &read->info, block, err)
                     : READ_FAILED;
        self->all->passed_id_count +=
            (record_range_is_empty(&self->range) ? before.last : self->range.after) - before.after;
    }
    return result;
}

/* A range can go on from any record, but a cursor can only start again. Of several failures the
 * first is reported, as it names the cause. */
static ReadResult fetch(Fetcher *self, Block *block, Context *context) {
    ReadResult result = try_to_fetch(self, block, context);
    for (int64_t retry = 0; result == READ_FAILED && retry < ATTEMPTS_MAX - 1; retry++) {
        const Connection *connection = self->cursor.connection;
        if (!connection || self->cursor.has_started || !connection_may_recover(connection))
            break;
        disconnect(self);
        if (pause_until(monotonic_microseconds() + retry * RETRY_PAUSE_MICROSECONDS,
                        context->cancelled))
            result = try_to_fetch(self, block, &(Context){.cancelled = context->cancelled});
    }
    return result;
}

/* Swaps `block` for a spent one. Where a LIMIT may end the read, no batch is asked for ahead.
 * False if no more are wanted. */
static bool leave_batch(Fetcher *self, Block *block) {
    Fetchers *all = self->all;
    pthread_mutex_lock(&all->lock);
    while (self->is_ready && !all->is_closing)
        pthread_cond_wait(&all->batch_wanted, &all->lock);
    Block spent = self->ready;
    self->ready = *block;
    *block = spent;
    self->is_ready = true;
    pthread_cond_signal(&all->batch_left);
    while (all->read->query.first_batch && (self->is_ready || !all->waiter_count) &&
           !all->is_closing)
        pthread_cond_wait(&all->batch_wanted, &all->lock);
    pthread_mutex_unlock(&all->lock);
    return !all->is_closing;
}

static void *fetcher_main(void *argument) {
    Fetcher *self = argument;
    Fetchers *all = self->all;
    Context context = {.cancelled = &all->is_closing};
    Block block = {0};
    ReadResult result;
    do
        result = fetch(self, &block, &context);
    while (result == READ_OK && leave_batch(self, &block));
    buffer_free(&block.storage);
    disconnect(self);

    pthread_mutex_lock(&all->lock);
    if (result == READ_FAILED && !all->failure.kind)
        all->failure = context.err;
    self->is_done = true;
    all->done_count++;
    pthread_cond_broadcast(&all->batch_left);
    pthread_mutex_unlock(&all->lock);
    release(all);
    return NULL;
}

static bool take_batch(Fetchers *all, Block *block) {
    for (size_t i = 0; i < all->count; i++) {
        Fetcher *fetcher = &all->fetchers[(all->block_count + i) % all->count];
        if (!fetcher->is_ready)
            continue;
        *block = fetcher->ready;
        block->index = all->block_count++;
        block->share = all->id_count ? (double)all->passed_id_count / (double)all->id_count : 0;
        fetcher->ready = (Block){0};
        fetcher->is_ready = false;
        pthread_cond_broadcast(&all->batch_wanted);
        return true;
    }
    return false;
}

static ReadResult fetchers_read(BlockSource *source, Block *block, Context *context) {
    Fetchers *all = (Fetchers *)source;
    buffer_free(&block->storage);
    bool has_batch = false;
    pthread_mutex_lock(&all->lock);
    all->waiter_count++;
    if (all->read->query.first_batch)
        pthread_cond_broadcast(&all->batch_wanted);
    while (!all->failure.kind && !*context->cancelled && !(has_batch = take_batch(all, block)) &&
           all->done_count < all->count)
        wait_briefly(&all->batch_left, &all->lock);
    all->waiter_count--;
    if (all->failure.kind)
        context->err = all->failure;
    else if (*context->cancelled)
        context_give_up(context);
    pthread_mutex_unlock(&all->lock);
    return context_failed(context) ? READ_FAILED : has_batch ? READ_OK : READ_END;
}

/* A fetcher that is still waiting for the server is left behind. Only a cursor needs to be killed:
 * a range's batch ends by itself. */
static void part_with(Fetcher *fetcher) {
    Fetchers *all = fetcher->all;
    const LiveRead *read = all->read;
    uint8_t session_id[BSON_UUID_SIZE];
    pthread_mutex_lock(&all->lock);
    bool is_done = fetcher->is_done;
    bool must_kill = fetcher->is_session_killed = fetcher->is_in_session && !read->is_in_ranges;
    memcpy(session_id, fetcher->session_id, sizeof session_id);
    pthread_mutex_unlock(&all->lock);
    if (must_kill)
        cursor_kill_session(&read->location, read->member, session_id,
                            (Patience){&all->is_closing, CLEANUP_PATIENCE_MS});
    if (is_done)
        pthread_join(fetcher->thread, NULL);
    else
        abandon_thread(fetcher->thread);
}

static void part_with_all(void *data) {
    Fetchers *all = data;
    for (size_t i = 0; i < all->count; i++)
        part_with(&all->fetchers[i]);
    release(all);
}

static void fetchers_close(BlockSource *source) {
    Fetchers *all = (Fetchers *)source;
    int64_t deadline = monotonic_microseconds() + CLOSING_MICROSECONDS;
    pthread_mutex_lock(&all->lock);
    all->is_closing = true;
    pthread_cond_broadcast(&all->batch_wanted);
    while (all->done_count < all->count && monotonic_microseconds() < deadline)
        wait_briefly(&all->batch_left, &all->lock);
    bool is_left_running = all->read->cleans_up_later && all->done_count < all->count;
    pthread_mutex_unlock(&all->lock);
    if (is_left_running)
        blocking_call_briefly((BlockingCall){part_with_all, NULL, all}, BRIEF_PATIENCE_MS);
    else
        part_with_all(all);
}

BlockSource *fetchers_start(LiveRead *read, Connection *connection, Error *err) {
    Fetchers *all = NEW(Fetchers);
    *all = (Fetchers){{fetchers_read, fetchers_close},
                      read,
                      .user_count = 1,
                      .id_count = read->ranges.last - read->ranges.after,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .batch_left = PTHREAD_COND_INITIALIZER,
                      .batch_wanted = PTHREAD_COND_INITIALIZER};
    for (size_t i = 0; i < FETCHERS_MAX; i++) {
        all->fetchers[i] = (Fetcher){all, .query = read->query};
        if (!read->parts[i].length)
            continue;
        all->fetchers[i].query.pushed = read->parts[i];
        all->fetchers[i].query.uuid = read->info.uuid;
    }
    take_connection(all->fetchers, connection);
    for (; all->count < read->fetcher_count; all->count++) {
        Fetcher *fetcher = &all->fetchers[all->count];
        all->user_count++;
        if (!thread_start(&fetcher->thread, 0, fetcher_main, fetcher)) {
            all->user_count--;
            break;
        }
    }
    if (!all->count)
        disconnect(all->fetchers);
    if (all->count == read->fetcher_count || (all->count && read->is_in_ranges))
        return &all->source;
    error_set(err, ERROR_IO, NO_SPAN, "cannot start a thread to read \"%s\"", read->location.name);
    fetchers_close(&all->source);
    return NULL;
}
