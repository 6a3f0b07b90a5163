#include "shell/profile/profiling.h"

#include "base/file.h"
#include "base/redact.h"
#include "io/registry.h"
#include "io/transport/location.h"
#include "planner/bind.h"
#include "profile/load_statement.h"
#include "shell/figures.h"
#include "shell/profile/profile_views.h"
#include "shell/segment.h"

#include <inttypes.h>
#include <unistd.h>

static const char *redacted(const char *text, Arena *arena) {
    Buffer out = {0};
    redact(&out, text_of(text), NULL, 0);
    return buffer_finish(&out, arena);
}

static const char *summary_of(const Options *options, Profile *profile) {
    Arena *arena = &profile->arena;
    uint64_t count = profile->root->count;
    const char *sample = "";
    if (options->sample_share)
        sample = arena_printf(arena, "A random %g%%: ", 100 * options->sample_share);
    else if (options->sample_count && count == (uint64_t)options->sample_count)
        sample = "The first ";
    return arena_printf(arena, "%s%s, %s", sample,
                        figure_of(count, profile->has_documents ? "document" : "row", arena),
                        figure_of(profile->entry_count, "path", arena));
}

static bool write_page(Session *session, Profile *profile, const char *title) {
    Buffer page = {0};
    profile_add_page(&page, profile, redacted(title, &profile->arena),
                     summary_of(session->options, profile), session->env.zone);
    bool ok = file_overwrite(session->options->html_path, buffer_text(&page), &session->err);
    buffer_free(&page);
    return ok;
}

static bool show_rows(Session *session, Profile *profile, Format format) {
    const Schema *schema;
    Items rows = profile_rows(profile, &schema, &profile->arena);
    Context context = {&session->env, .cancelled = session->cancelled};
    bool ok = display_rows(schema, rows, format, session->is_interactive, &context);
    if (!ok)
        session->err = context.err;
    warnings_free(&context.warnings);
    return ok;
}

static bool show(Session *session, Profile *profile, const char *title) {
    Format format = format_chosen(&session->env, FORMAT_BOX);
    if (session->options->html_path && !session->env.is_rehearsal)
        return write_page(session, profile, title);
    if (format != FORMAT_BOX)
        return show_rows(session, profile, format);
    Buffer text = {0};
    profile_add_table(&text, profile, terminal_of(STDOUT_FILENO));
    buffer_printf(&text, "%s\n", summary_of(session->options, profile));
    return pager_show(&text, session->is_interactive, session->cancelled, &session->err);
}

/* If this succeeds, the profile must be freed. */
static bool compute(Session *session, const Statement *statement, Profile *profile) {
    const Relation *relation = bind_relation(&session->binder, statement->relation, NULL);
    if (!relation || !segment_end(session))
        return false;
    profile_plan(profile, relation, statement->span);
    bool ok = segment_compute(session, &profile->store, 1);
    (ok ? profile_finish : profile_free)(profile);
    return ok;
}

bool profile_statement(Session *session, const Statement *statement) {
    Profile profile;
    if (!compute(session, statement, &profile))
        return false;
    const char *alias = statement->relation->alias.text;
    Fact effect = {.err = &session->err};
    bool ok = fact_end(&effect,
                       fact_begin(&effect) && show(session, &profile, alias ? alias : "Profile"));
    profile_free(&profile);
    return ok;
}

/* NULL where a LOAD needs no USING. ExtendedJson reads dumps too, whatever they are called. */
static const char *loader_for(const char *location, Arena *arena) {
    static const char *const by_ending[][2] = {
        {".csv", "CSV()"}, {".tsv", "CSV()"}, {".avro", "AvroStorage()"}};
    if (registry_implies_loader(location))
        return NULL;
    const char *name = path_name(path_without_query(location, arena), arena);
    for (size_t i = 0; i < COUNT_OF(by_ending); i++)
        if (strcasestr(name, by_ending[i][0]))
            return by_ending[i][1];
    return "ExtendedJson()";
}

/* With `stand_in`, that takes the place of each secret. */
static const char *load_of(const Options *options, const char *stand_in, Arena *arena) {
    const char *loader = options->loader ? options->loader : loader_for(options->location, arena);
    const char *shown = stand_in ? redacted(options->location, arena) : options->location;
    bool has_secret = strcmp(shown, options->location) != 0;
    Buffer literal = {0}, text = {0};
    load_statement_add_string(&literal, text_of(shown));
    buffer_add(&text, "LOAD ");
    const char *at = buffer_string(&literal);
    for (const char *secret; has_secret && (secret = strstr(at, "***"));
         at = secret + strlen("***"))
        buffer_printf(&text, "%.*s%s", TEXT_ARGS(text_between(at, secret)), stand_in);
    buffer_add(&text, at);
    buffer_free(&literal);
    if (loader)
        buffer_printf(&text, " USING %s", loader);
    return buffer_finish(&text, arena);
}

static bool show_load_statement(Session *session, Profile *profile) {
    const Options *options = session->options;
    const char *load = load_of(options, "${PASSWORD}", &profile->arena);
    Buffer text = {0};
    buffer_printf(&text, "-- %s.%s\n", summary_of(options, profile),
                  options->sample_count || options->sample_share
                      ? " A sample can miss rare fields and types."
                      : "");
    if (strstr(load, "${"))
        buffer_add(&text, "-- Give the password with -p PASSWORD=..., or in a file with -m.\n");
    load_statement_add(&text, profile, options->location, load);
    return pager_show(&text, false, session->cancelled, &session->err);
}

static const Statement *parse_request(Session *session) {
    const Options *options = session->options;
    Arena *arena = session->arena;
    const char *relation = load_of(options, NULL, arena);
    if (options->sample_count)
        relation = arena_printf(arena, "LIMIT (%s) %" PRId64 "L", relation, options->sample_count);
    else if (options->sample_share)
        relation = arena_printf(arena, "SAMPLE (%s) %.15g", relation, options->sample_share);
    const Source *source =
        source_new(options->action == ACTION_SCHEMA ? "--schema" : "--profile",
                   text_of(arena_printf(arena, "PROFILE (%s);", relation)), arena, &session->err);
    Script script;
    return session_parse(session, source, &script) ? script.statements : NULL;
}

bool profile_location(Session *session) {
    const Options *options = session->options;
    const Statement *statement = parse_request(session);
    Profile profile;
    if (!statement || !compute(session, statement, &profile)) {
        if (session->err.kind == ERROR_DATA && !options->loader &&
            loader_for(options->location, session->arena))
            error_hint(&session->err,
                       "for another format, name its loader, as in --using PigStorage");
        return false;
    }
    session->is_interactive = isatty(STDIN_FILENO);
    bool ok = options->action == ACTION_SCHEMA ? show_load_statement(session, &profile)
                                               : show(session, &profile, options->location);
    profile_free(&profile);
    return ok;
}
