#include "shell/rehearsal.h"

#include "base/aftermath.h"
#include "base/file.h"
#include "io/registry.h"
#include "io/sink.h"
#include "io/targets.h"
#include "io/transport/location.h"
#include "io/transport/remap.h"
#include "shell/commands/commands.h"
#include "shell/figures.h"
#include "shell/report.h"
#include "shell/secrets.h"
#include "shell/terminal.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { SAMPLE_WIDTH_MAX = 400 };

typedef struct Change {
    const char *path; /* From the root. It may be a glob or a collection. */
    Span span;
    bool is_removal;
    const PlanNode *store; /* NULL for a command. */
    const char *copy;      /* Of what the STORE writes, once a LOAD has needed it. */
} Change;

typedef struct StandIn {
    Sink sink;
    const Rehearsal *rehearsal;
    const PlanNode *store;
    Buffer effect, samples;
    atomic_uint_fast64_t row_count;
    size_t sample_count;
    bool is_in_the_way; /* Its target exists, unless `sh` would have removed it. */
} StandIn;

static const char *full_path(const char *location, Arena *arena) {
    if (location_is_mongo(location) || location_is_standard(location))
        return location;
    const char *path = location_normalize(location, arena, &(Error){0});
    char *full = arena_string(arena, text_of(path ? path_resolve(path, arena) : location));
    for (size_t length = strlen(full); length > 1 && full[length - 1] == '/'; length--)
        full[length - 1] = '\0';
    return full;
}

/* What follows `folder` in `path`, or NULL if that is not in it. */
static const char *path_below(const char *folder, const char *path) {
    const char *rest = text_starts_with(text_of(path), folder) ? path + strlen(folder) : NULL;
    return rest && (!*rest || *rest == '/') ? rest : NULL;
}

static bool removes(const Change *change, const char *path) {
    return change->is_removal && (path_below(change->path, path) ||
                                  fnmatch(change->path, path, FNM_PATHNAME | FNM_LEADING_DIR) == 0);
}

/* The last change that bears on `path`, or NULL. */
static Change *last_change(const Rehearsal *rehearsal, const char *path) {
    for (size_t i = rehearsal->change_count; i-- > 0;) {
        Change *change = &rehearsal->changes[i];
        if (removes(change, path) || locations_overlap(path, change->path, rehearsal->env))
            return change;
    }
    return NULL;
}

static TargetState state_of(const Rehearsal *rehearsal, const char *target) {
    for (size_t i = rehearsal->change_count; i-- > 0;) {
        const Change *change = &rehearsal->changes[i];
        if (removes(change, target))
            return TARGET_REMOVED;
        if (!change->is_removal && path_below(target, change->path))
            return TARGET_WRITTEN;
    }
    return TARGET_AS_FOUND;
}

static bool encode(const Output *output, const Batch *batch, Buffer *out, Context *context) {
    StandIn *self = sink_owner(output);
    self->row_count += batch->count;
    return self->store->storer->rehearse(self->store->storer, batch, out, context);
}

static bool keep_samples(Output *output, Text lines, Context *context) {
    StandIn *self = sink_owner(output);
    for (; lines.length && self->sample_count < REHEARSED_WRITES_MAX; self->sample_count++) {
        const char *end = memchr(lines.bytes, '\n', lines.length);
        Text line = end ? text_between(lines.bytes, end) : lines;
        Buffer shown = {0};
        terminal_add_escaped(&shown, line);
        Text start = terminal_fit(buffer_text(&shown), SAMPLE_WIDTH_MAX, &(size_t){0});
        buffer_printf(&self->samples, "  %.*s%s\n", TEXT_ARGS(start),
                      start.length < shown.length ? "…" : "");
        buffer_free(&shown);
        lines = text_from(lines, line.length + (end != NULL));
    }
    return true;
}

static Output *open_stand_in(const Storer *storer, Context *context) {
    StandIn *self = (StandIn *)storer;
    const Storer *real = self->store->storer;
    const Rehearsal *rehearsal = self->rehearsal;
    TargetState state = state_of(rehearsal, full_path(real->spec.location, rehearsal->arena));
    if (real->check(real, state, &self->effect, context))
        return &self->sink.output;
    if (!rehearsal->has_passed_shell)
        return NULL;
    context->err = (Error){0};
    self->effect.length = 0;
    self->is_in_the_way = true;
    return real->check(real, TARGET_REMOVED, &self->effect, context) ? &self->sink.output : NULL;
}

PlanNode **rehearsal_begin(Rehearsal *rehearsal, PlanNode *const *stores, size_t count) {
    PlanNode **nodes = ARENA_ARRAY(rehearsal->arena, PlanNode *, count);
    for (size_t i = 0; i < count; i++) {
        StandIn *self = ARENA_NEW(rehearsal->arena, StandIn);
        *self = (StandIn){sink_new(&stores[i]->storer->spec, (Output){encode, keep_samples}),
                          rehearsal, stores[i]};
        self->sink.storer.open = open_stand_in;
        nodes[i] = arena_copy(rehearsal->arena, stores[i], sizeof(PlanNode));
        nodes[i]->storer = &self->sink.storer;
    }
    return nodes;
}

static void report_stand_in(StandIn *self, Arena *arena) {
    Span span = self->store->span;
    report_note(span, "rehearsal",
                arena_printf(arena, "%s would be %s", figure_of(self->row_count, "row", arena),
                             buffer_string(&self->effect)));
    report_text(&self->samples);
    if (self->is_in_the_way)
        report_note(span, "warning",
                    "that output exists, so this STORE fails unless an earlier sh removes it");
}

void rehearsal_end(Rehearsal *rehearsal, PlanNode *const *stand_ins, size_t count, bool ok) {
    Arena *arena = rehearsal->arena;
    for (size_t i = 0; i < count; i++) {
        StandIn *self = (StandIn *)stand_ins[i]->storer;
        const char *location = self->sink.storer.spec.location;
        if (ok)
            report_stand_in(self, arena);
        if (ok && !location_is_standard(location))
            ARENA_APPEND(
                arena, rehearsal->changes, rehearsal->change_count,
                (Change){full_path(location, arena), self->store->span, .store = self->store});
        buffer_free(&self->effect);
        buffer_free(&self->samples);
    }
}

static void report_passed_over(const Statement *statement, const char *reason) {
    Buffer message = {0}, redacted = {0};
    secrets_mask(&redacted, text_trim(span_text(statement->span)));
    buffer_printf(&message, "not run%s: ", reason);
    terminal_add_escaped(&message, buffer_text(&redacted));
    report_note(statement->span, "rehearsal", buffer_string(&message));
    buffer_free(&message);
    buffer_free(&redacted);
}

bool rehearsal_command(Rehearsal *rehearsal, const Statement *statement, Error *err) {
    Arena *arena = rehearsal->arena;
    CommandEffect effect;
    if (!command_foresee(statement, rehearsal->env, &effect, arena, err))
        return false;
    bool reads_change = false;
    for (size_t i = 0; i < effect.path_count; i++) {
        const char *path = full_path(effect.paths[i], arena);
        if (!effect.only_reads)
            ARENA_APPEND(arena, rehearsal->changes, rehearsal->change_count,
                         (Change){path, statement->span, i < effect.removed_count});
        else if (strcmp(statement->words[0], "cd") != 0) /* Later paths depend on it. */
            reads_change |= last_change(rehearsal, path) != NULL;
    }
    if (effect.only_reads && !reads_change)
        return command_run(statement, rehearsal->env, err);
    rehearsal->has_passed_shell |= effect.is_unknown;
    report_passed_over(statement, reads_change ? ", as it reads what would have changed" : "");
    return true;
}

/* It is remapped to itself, so that no --remap of a shorter prefix moves it. */
static bool make_folder(Rehearsal *rehearsal, Error *err) {
    Environment *env = rehearsal->env;
    rehearsal->folder = scratch_folder_create(
        arena_printf(rehearsal->arena, "%s/mpig-XXXXXX", env->temporary_folder));
    if (!rehearsal->folder)
        return error_errno(err, "create a folder in", env->temporary_folder);
    map_put(&env->remaps, text_of(rehearsal->folder), rehearsal->folder, rehearsal->arena);
    return true;
}

const char *rehearsal_folder(Rehearsal *rehearsal, Error *err) {
    return rehearsal->folder || make_folder(rehearsal, err) ? rehearsal->folder : NULL;
}

/* The copy keeps the target's name, whose extension says how it is compressed. */
static bool make_copy(Rehearsal *rehearsal, Change *change, RunStore run_store, void *data,
                      Error *err) {
    Arena *arena = rehearsal->arena;
    if (!rehearsal_folder(rehearsal, err))
        return false;
    StorageSpec *spec = arena_copy(arena, &change->store->storer->spec, sizeof *spec);
    spec->location = arena_printf(arena, "%s/%td/%s", rehearsal->folder,
                                  change - rehearsal->changes, path_name(change->path, arena));
    PlanNode store = *change->store;
    if (!(store.storer = registry_new_storer(spec, rehearsal->env, arena, err)) ||
        !run_store(data, &store))
        return false;
    change->copy = spec->location;
    return true;
}

bool rehearsal_before_load(Rehearsal *rehearsal, const char **location, Span span,
                           RunStore run_store, void *data, Error *err) {
    Arena *arena = rehearsal->arena;
    const char *rest = *location, *list = NULL;
    bool has_copy = false;
    while (rest) {
        const char *item = location_is_mongo(rest) ? rest : location_next_item(&rest, arena);
        rest = item == rest ? NULL : rest;
        const char *path = full_path(remap_one(item, rehearsal->env, arena), arena);
        Change *change = last_change(rehearsal, path);
        const char *below = change && change->store && !location_is_mongo(change->path)
                                ? path_below(change->path, path)
                                : NULL;
        if (below && !change->copy && !make_copy(rehearsal, change, run_store, data, err))
            return false;
        if (below)
            item = arena_printf(arena, "%s%s", change->copy, below);
        else if (change)
            report_note(span, "warning",
                        arena_printf(arena,
                                     "this LOAD reads what is there now, which line %zu would "
                                     "have changed",
                                     span_position(change->span).line));
        has_copy |= below != NULL;
        list = list ? arena_printf(arena, "%s,%s", list, item) : item;
    }
    *location = has_copy ? list : *location;
    return true;
}

void rehearsal_report_doubt(const Rehearsal *rehearsal) {
    if (rehearsal->has_passed_shell)
        report_note(NO_SPAN, "rehearsal", "an earlier sh was not run, which may be the cause");
}

void rehearsal_close(Rehearsal *rehearsal) {
    if (rehearsal->folder)
        scratch_remove(rehearsal->folder);
}
