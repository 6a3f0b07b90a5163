#include "shell/replay.h"

#include "base/hash.h"
#include "io/transport/s3_account.h"
#include "io/transport/surroundings.h"
#include "planner/plan_hash.h"
#include "shell/repl/repl.h"
#include "udf/shipment.h"

#include <stdlib.h>

typedef struct Replay {
    const Replayer *replayer;
    Journal *journal;
    Wire rest; /* What follows the journal in the recording. */
    bool has_arrived, has_run;
    Error *err;
} Replay;

/* Records all that `note` holds, or fills it from a replay. */
static bool exchange(const char *topic, Buffer *note) {
    Fact fact = {topic, .answer = note};
    bool is_recorded = fact_begin(&fact);
    fact.answer_start = 0;
    return fact_end(&fact, is_recorded);
}

bool replay_parse_options(Options *options, int argc, char **argv, Arena *arena, Error *err) {
    journal_use(journal_new());
    Buffer line = {0};
    for (int i = 0; i < argc; i++)
        wire_add_string(&line, argv[i]);
    exchange("the command line", &line);
    buffer_free(&line);
    return options_parse(options, argc, argv, arena, err);
}

static bool recall_options(Options *options, Arena *arena, Error *err) {
    Buffer line = {0};
    exchange("the command line", &line);
    const char **words = NULL;
    size_t count = 0;
    for (Wire wire = wire_of(buffer_text(&line)); wire_left(&wire);)
        ARENA_APPEND(arena, words, count, wire_take_string(&wire, arena));
    ARENA_APPEND(arena, words, count, NULL);
    buffer_free(&line);
    return options_parse(options, (int)count - 1, (char **)words, arena, err);
}

/* To start it counts as an effect, so a replay is at its end only within the last one. */
void replay_note_source(const Session *session, const Source *source) {
    Buffer note = {0};
    if (journal_in_use() && !journal_is_replaying()) {
        wire_add_long(&note, session->is_interactive);
        wire_add_string(&note, source->name);
        wire_add_text(&note, source->text);
        exchange("the script", &note);
    }
    buffer_free(&note);
    exchange(NULL, NULL);
    journal_number_source((Source *)source);
}

static const Source *recall_source(Session *session, Error *err) {
    Arena *arena = session->arena;
    Buffer note = {0};
    bool exists = exchange("the script", &note);
    Wire wire = wire_of(buffer_text(&note));
    if (wire_take_long(&wire))
        repl_take_statements(session);
    const char *name = wire_take_string(&wire, arena);
    const Source *source = exists ? source_new(name, wire_take_text(&wire), arena, err) : NULL;
    buffer_free(&note);
    return source;
}

/* What a worker would otherwise take from its own surroundings. An empty value unsets one. */
static bool add_variables(Buffer *out, Arena *arena, Error *err) {
    Map variables = {0};
    const char *user = getenv("HADOOP_USER_NAME"), *zone = getenv("TZ");
    user = user ? user : getenv("USER");
    map_put(&variables, text_of("HADOOP_USER_NAME"), user ? user : "", arena);
    if (zone)
        map_put(&variables, text_of("TZ"), zone, arena);
    if (!s3_account_export(&variables, arena, err))
        return false;
    wire_add_long(out, (int64_t)variables.count);
    for (size_t i = 0; i < variables.count; i++) {
        wire_add_text(out, variables.entries[i].key);
        wire_add_string(out, variables.entries[i].value);
    }
    return true;
}

static void take_variables(Wire *wire, Arena *arena) {
    for (size_t count = wire_take_count(wire); count; count--) {
        const char *name = wire_take_string(wire, arena), *value = wire_take_string(wire, arena);
        if (*value)
            setenv(name, value, true);
        else
            unsetenv(name);
    }
}

static Shipment shipment_for(Session *session, const Plan *plan) {
    Shipment shipment = {.python = &session->python, .arena = plan->arena};
    for (size_t i = 0; i < plan->node_count; i++)
        if (plan->nodes[i]->command)
            ARENA_APPEND(plan->arena, shipment.commands, shipment.command_count,
                         (StreamCommand *)plan->nodes[i]->command);
    return shipment;
}

bool replay_save(Session *session, const Plan *plan, Buffer *recording) {
    Buffer body = {0}, files = {0};
    Shipment shipment = shipment_for(session, plan);
    journal_save(session->journal, &body);
    wire_add_long(&body, (int64_t)plan_hash(plan));
    bool ok = shipment_pack(&shipment, &files, &session->err) &&
              add_variables(&body, plan->arena, &session->err);
    buffer_add_text(&body, buffer_text(&files));
    wire_add_long(recording, (int64_t)hash_bytes(body.bytes, body.length));
    buffer_add_text(recording, buffer_text(&body));
    buffer_free(&body);
    buffer_free(&files);
    return ok;
}

static bool fail_astray(const Replay *replay, const char *reason) {
    const char *gap = journal_gap(replay->journal);
    error_set(replay->err, ERROR_SCRIPT, NO_SPAN, "a worker could not make the driver's plan: %s",
              reason);
    if (gap)
        error_hint(replay->err, "nothing was recorded of %s", gap);
    return error_hint(replay->err, "every machine needs the same build of mpig");
}

static bool run_plan(Replay *replay, Session *session, Plan *plan) {
    Wire *wire = &replay->rest;
    if ((uint64_t)wire_take_long(wire) != plan_hash(plan) || journal_gap(replay->journal))
        return fail_astray(replay, "it made another");
    take_variables(wire, plan->arena);
    Shipment shipment = shipment_for(session, plan);
    bool ok = shipment_unpack(&shipment, wire, session->env.temporary_folder, replay->err) &&
              replay->replayer->run(replay->replayer->data, plan, replay->journal, replay->err);
    python_close(&session->python);
    shipment_remove(&shipment);
    return ok;
}

bool replay_takes_plan(Session *session, Plan *plan) {
    Replay *replay = session->replay;
    if (!replay || !journal_is_at_end(replay->journal))
        return false;
    journal_use(NULL);
    replay->has_arrived = true;
    replay->has_run = run_plan(replay, session, plan);
    journal_use(replay->journal);
    return true;
}

/* An entry of the REPL may have failed there too, and the next is carried out all the same. */
static bool run_sources(Replay *replay, Session *session) {
    Error failure = {0};
    for (const Source *source; !replay->has_arrived && !journal_is_at_end(replay->journal) &&
                               (source = recall_source(session, &failure));) {
        session->err = (Error){0};
        session_run(session, source);
        failure = session->err;
    }
    return replay->has_arrived ? replay->has_run : fail_astray(replay, failure.message);
}

static bool run_session(Replay *replay, Arena *arena) {
    const Replayer *replayer = replay->replayer;
    Options options;
    Error failure;
    if (!recall_options(&options, arena, &failure))
        return fail_astray(replay, failure.message);
    options.env.thread_count = replayer->thread_count;
    options.env.memory_budget = replayer->memory_budget;
    options.env.temporary_folder = replayer->temporary_folder;
    Session session;
    Surroundings earlier = surroundings;
    surroundings = (Surroundings){&session.env, replayer->cancelled};
    bool is_open = session_open(&session, &options, replayer->cancelled, arena);
    session.replay = replay;
    bool ok = is_open ? run_sources(replay, &session) : fail_astray(replay, session.err.message);
    session_close(&session);
    surroundings = earlier;
    return ok;
}

bool replay_run(Text recording, const Replayer *replayer, Error *err) {
    Replay replay = {replayer, .rest = wire_of(recording), .err = err};
    uint64_t checksum = (uint64_t)wire_take_long(&replay.rest);
    if (checksum != hash_bytes(replay.rest.at, wire_left(&replay.rest)))
        return error_set(err, ERROR_IO, NO_SPAN, "the driver's recording is damaged");
    replay.journal = journal_load(&replay.rest);
    Journal *earlier = journal_use(replay.journal);
    Arena arena = {0};
    bool ok = run_session(&replay, &arena);
    err->span = NO_SPAN;
    arena_free(&arena);
    journal_free(replay.journal);
    journal_use(earlier);
    return ok;
}
