/* journal.h: what a process learned from outside, so that another can plan the same script.
 * While a thread has a journal in use, each function that asks the outside world something either
 * records the answer there, or replays the recorded one and asks nothing. An effect, such as a
 * command or the run of a segment, is a question whose only answer is whether it worked, so a
 * replay never repeats one. What a fact or an effect asks in turn is not recorded.
 * An answer is found by its question and the number of effects before it, so a replay need not ask
 * all that was asked. A journal may hold passwords. */
#pragma once

#include "base/error.h"
#include "base/wire.h"

typedef struct Journal Journal;

Journal *journal_new(void);
void journal_free(Journal *journal);

/* Appends all that has been recorded, for journal_load. */
void journal_save(const Journal *journal, Buffer *out);

/* One to replay. It borrows the wire's bytes. */
Journal *journal_load(Wire *wire);

/* For this thread alone. NULL is none. Returns the one that was in use. */
Journal *journal_use(Journal *journal);
Journal *journal_in_use(void);
bool journal_is_replaying(void);

/* Whether a replay has passed every effect that had ended when the journal was saved. */
bool journal_is_at_end(const Journal *journal);

/* The first question that a replay had no answer for, or NULL. */
const char *journal_gap(const Journal *journal);

/* One question. It is asked as: fact_end(&fact, fact_begin(&fact) && really_ask(...)). */
typedef struct Fact {
    const char *topic, *subject; /* No topic makes it an effect. The subject may be NULL. */
    Buffer *answer;              /* What is appended between the two calls. May be NULL. */
    Error *err;                  /* NULL if failing is only an answer of "no". */

    Journal *journal;
    size_t answer_start;
} Fact;

/* False in a replay. */
bool fact_begin(Fact *fact);

/* Returns `ok`, or in a replay what that was, and errno too. */
bool fact_end(Fact *fact, bool ok);

bool journal_effect(bool (*run)(void *data, Error *err), void *data, Error *err);

/* Records a number that came from the clock or the like, or replays it. */
void journal_fix_number(const char *topic, int64_t *number);

/* As getenv. */
const char *variable_get(const char *name);

/* A span as bytes that mean the same in a replay of the journal. One in a Source that was made
 * with no journal in use comes back as NO_SPAN. Whoever makes a Source numbers it. */
void journal_number_source(Source *source);
void journal_add_span(Buffer *out, Span span);
Span journal_take_span(const Journal *journal, Wire *wire);
