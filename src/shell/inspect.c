#include "shell/inspect.h"

#include "base/file.h"
#include "cluster/explain_stages.h"
#include "io/transport/remap.h"
#include "planner/explain.h"
#include "shell/illustrate.h"
#include "shell/report.h"
#include "shell/segment.h"

#include <unistd.h>

typedef struct Request {
    ExplainStyle style;
    const char *path; /* From -out, or NULL. */
} Request;

static Request read_options(const Statement *statement) {
    Request request = {0};
    for (size_t i = 0; i < statement->word_count; i++) {
        const char *option = statement->words[i];
        if (strcasecmp(option, "-dot") == 0)
            request.style.is_dot = true;
        else if (strcasecmp(option, "-brief") == 0)
            request.style.is_brief = true;
        else if (strcasecmp(option, "-xml") == 0)
            report_note(statement->span, "warning",
                        "mpig has no XML form of a plan, and shows text");
        else if (strcasecmp(option, "-out") == 0)
            request.path = statement->words[++i];
        else
            i++; /* The session has read the other options, and each has a value. */
    }
    return request;
}

static bool save(const Request *request, Text text, const Environment *env, Arena *arena,
                 Error *err) {
    const char *path = remap_local(request->path, env, arena, err);
    if (!path)
        return false;
    if (file_is_folder(path))
        path = arena_printf(arena, "%s/plan.%s", path, request->style.is_dot ? "dot" : "txt");
    return file_overwrite(path, text, err);
}

static bool show(Session *session, const Statement *statement, PlanNode *const *stores,
                 size_t count) {
    Request request = read_options(statement);
    if (request.path && session->env.is_rehearsal) {
        report_note(statement->span, "rehearsal", "this is shown in place of being saved by -out");
        request.path = NULL;
    }
    Arena arena = {0};
    Buffer text = {0};
    Plan *plan = segment_plan(session, stores, count, &arena);
    bool ok = plan != NULL;
    if (ok && statement->kind == STATEMENT_EXPLAIN) {
        optimize(plan, session->options->rules);
        explain(&text, plan, request.style);
        ok = !session->options->is_cluster || request.style.is_dot ||
             explain_stages(&text, plan, &session->err);
    } else if (ok) {
        ok = illustrate(session, plan, request.path ? (Terminal){0} : terminal_of(STDOUT_FILENO),
                        &text);
    }
    ok =
        ok && (request.path
                   ? save(&request, buffer_text(&text), &session->env, &arena, &session->err)
                   : pager_show(&text, session->is_interactive, session->cancelled, &session->err));
    buffer_free(&text);
    arena_free(&arena);
    return ok;
}

bool inspect_stores(Session *session, const Statement *statement, PlanNode *const *stores,
                    size_t count) {
    Fact effect = {.err = &session->err};
    return session->binder.is_only_checked ||
           fact_end(&effect, fact_begin(&effect) && show(session, statement, stores, count));
}
