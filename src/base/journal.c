#include "base/journal.h"

#include "base/map.h"

#include <errno.h>
#include <stdlib.h>

/* To one question, in the order in which they were given. */
typedef struct Answers {
    Text *at;
    size_t count, replayed_count;
} Answers;

struct Journal {
    bool is_replay;
    int64_t effect_count, saved_effect_count;
    Buffer entries;  /* Recorded: pairs of a question and its answer. */
    Map by_question; /* To replay: of Answers. */
    const char *gap;
    Map sources;          /* By number. */
    int64_t source_count; /* Since the last effect. */
    Arena arena;
};

static _Thread_local Journal *in_use;

Journal *journal_new(void) {
    return NEW(Journal);
}

void journal_free(Journal *journal) {
    if (in_use == journal)
        in_use = NULL;
    buffer_free(&journal->entries);
    arena_free(&journal->arena);
    free(journal);
}

void journal_save(const Journal *journal, Buffer *out) {
    wire_add_long(out, journal->effect_count);
    wire_add_text(out, buffer_text(&journal->entries));
}

Journal *journal_load(Wire *wire) {
    Journal *journal = NEW(Journal);
    Arena *arena = &journal->arena;
    journal->is_replay = true;
    journal->saved_effect_count = wire_take_long(wire);
    for (Wire entries = wire_of(wire_take_text(wire)); wire_left(&entries);) {
        Text question = wire_take_text(&entries), answer = wire_take_text(&entries);
        Answers *answers = map_get(&journal->by_question, question);
        if (!answers)
            map_put(&journal->by_question, question, answers = ARENA_NEW(arena, Answers), arena);
        ARENA_APPEND(arena, answers->at, answers->count, answer);
    }
    return journal;
}

Journal *journal_use(Journal *journal) {
    Journal *earlier = in_use;
    in_use = journal;
    return earlier;
}

Journal *journal_in_use(void) {
    return in_use;
}

bool journal_is_replaying(void) {
    return in_use && in_use->is_replay;
}

bool journal_is_at_end(const Journal *journal) {
    return journal->is_replay && journal->effect_count >= journal->saved_effect_count;
}

const char *journal_gap(const Journal *journal) {
    return journal->gap;
}

bool fact_begin(Fact *fact) {
    fact->journal = journal_use(NULL);
    fact->answer_start = fact->answer ? fact->answer->length : 0;
    return !fact->journal || !fact->journal->is_replay;
}

static void record(const Fact *fact, Text question, bool ok, int reason) {
    Buffer answer = {0};
    buffer_add_char(&answer, (char)ok);
    wire_add_long(&answer, reason);
    wire_add_text(&answer, fact->answer ? text_from(buffer_text(fact->answer), fact->answer_start)
                                        : text_of(""));
    if (!ok && fact->err) {
        wire_add_long(&answer, fact->err->kind);
        wire_add_string(&answer, fact->err->message);
    }
    wire_add_text(&fact->journal->entries, question);
    wire_add_text(&fact->journal->entries, buffer_text(&answer));
    buffer_free(&answer);
}

static bool fail_unrecorded(const Fact *fact) {
    Journal *journal = fact->journal;
    if (!journal->gap)
        journal->gap = arena_printf(&journal->arena, "%s \"%s\"", fact->topic ? fact->topic : "",
                                    fact->subject ? fact->subject : "");
    return fact->err &&
           error_set(fact->err, ERROR_IO, NO_SPAN, "nothing was recorded of %s", journal->gap);
}

static bool replay(const Fact *fact, Text question, int *reason) {
    *reason = ENOENT;
    Answers *answers = map_get(&fact->journal->by_question, question);
    if (!answers || answers->replayed_count == answers->count)
        return fail_unrecorded(fact);
    Wire wire = wire_of(answers->at[answers->replayed_count++]);
    bool ok = wire_take_byte(&wire);
    *reason = wire_take_int(&wire);
    Text answer = wire_take_text(&wire);
    if (fact->answer)
        buffer_add_text(fact->answer, answer);
    if (ok || !fact->err)
        return ok;
    ErrorKind kind = (ErrorKind)wire_take_int(&wire);
    Text message = wire_take_text(&wire);
    return error_set(fact->err, kind, NO_SPAN, "%.*s", TEXT_ARGS(message));
}

bool fact_end(Fact *fact, bool ok) {
    Journal *journal = in_use = fact->journal;
    if (!journal)
        return ok;
    int reason = errno;
    Buffer question = {0};
    wire_add_long(&question, journal->effect_count);
    wire_add_string(&question, fact->topic);
    wire_add_string(&question, fact->subject);
    if (journal->is_replay)
        ok = replay(fact, buffer_text(&question), &reason);
    else
        record(fact, buffer_text(&question), ok, reason);
    buffer_free(&question);
    if (!fact->topic) {
        journal->effect_count++;
        journal->source_count = 0;
    }
    errno = reason;
    return ok;
}

bool journal_effect(bool (*run)(void *data, Error *err), void *data, Error *err) {
    Fact effect = {.err = err};
    return fact_end(&effect, fact_begin(&effect) && run(data, err));
}

void journal_fix_number(const char *topic, int64_t *number) {
    Buffer answer = {0};
    Fact fact = {topic, .answer = &answer};
    if (fact_begin(&fact))
        wire_add_long(&answer, *number);
    fact_end(&fact, true);
    Wire wire = wire_of(buffer_text(&answer));
    *number = wire_take_long(&wire);
    buffer_free(&answer);
}

const char *variable_get(const char *name) {
    const char *value = getenv(name);
    if (!in_use)
        return value;
    Buffer answer = {0};
    Fact fact = {"the variable", name, &answer};
    if (fact_begin(&fact) && value)
        buffer_add(&answer, value);
    bool is_set = fact_end(&fact, value != NULL);
    if (in_use->is_replay)
        value = is_set ? arena_string(&in_use->arena, buffer_text(&answer)) : NULL;
    buffer_free(&answer);
    return value;
}

static Text key_of(const int64_t *number) {
    return (Text){(const char *)number, sizeof *number};
}

void journal_number_source(Source *source) {
    if (!in_use)
        return;
    source->number = in_use->effect_count << 32 | ++in_use->source_count;
    map_put(&in_use->sources, key_of(&source->number), source, &in_use->arena);
}

void journal_add_span(Buffer *out, Span span) {
    wire_add_long(out, span.source ? span.source->number : 0);
    wire_add_long(out, span.offset);
    wire_add_long(out, span.length);
}

Span journal_take_span(const Journal *journal, Wire *wire) {
    int64_t number = wire_take_long(wire);
    Span span = {map_get(&journal->sources, key_of(&number))};
    span.offset = (uint32_t)wire_take_long(wire);
    span.length = (uint32_t)wire_take_long(wire);
    bool fits = span.source && (size_t)span.offset + span.length <= span.source->text.length;
    return fits ? span : NO_SPAN;
}
