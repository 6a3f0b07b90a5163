#include "io/mongo/live_blocks.h"

#include "io/mongo/fetchers.h"
#include "io/mongo/pushdown.h"

#include <inttypes.h>

static void explain_limit(const ScanRequest *request, Buffer *out) {
    if (request->limit < 0 && !request->filtered_limit)
        return;
    buffer_printf(out, "line %zu: LIMIT ", span_position(request->limit_span).line);
    if (request->filtered_limit)
        buffer_printf(out,
                      "%" PRId64 " runs only in mpig, because a FILTER there may drop rows; it "
                      "asks for small batches and stops early\n",
                      request->filtered_limit);
    else
        buffer_printf(out, "%" PRId64 " %s\n", request->limit,
                      request->limit ? "runs on the server" : "needs no query");
}

static void explain_connections(const Query *query, bool has_filters, const Environment *env,
                                Buffer *out) {
    if (query->documents_per_second)
        buffer_printf(out, "reads at most %" PRId64 " documents a second%s\n",
                      query->documents_per_second,
                      has_filters ? ", and so sends a filter only if an index serves it" : "");
    else if (query->may_split)
        buffer_printf(out, "a large collection is read in parts, over up to %zu connections%s\n",
                      size_min(env->thread_count, FETCHERS_MAX),
                      has_filters ? ", if no filter is sent but a long range of indexed dates; one "
                                    "that keeps most of a sample is not"
                                  : "");
}

void live_explain(const StorageSpec *spec, const BsonMapping *mapping, const ScanRequest *request,
                  const Environment *env, Buffer *out) {
    Arena arena = {0};
    Buffer steps = {0};
    Error err = {0};
    Query query;
    MongoLocation location;
    if (live_location(spec, env, &arena, &location, &err) &&
        query_plan(mapping, request, env, &arena, &query, &err)) {
        buffer_printf(out, "sends to %s:\n", location.hosts);
        const char *obstacle = query.setting_in_the_way ? arena_printf(&arena, "%s must act first",
                                                                       query.setting_in_the_way)
                                                        : NULL;
        query.pushed = command_keep(
            pushdown_explain(mapping, request->filters, obstacle, env, &steps), &arena);
        query_format(out, &query, &location);
        buffer_printf(out, "\n%s", buffer_string(&steps));
        explain_limit(request, out);
        buffer_add(out, "every other step runs in mpig\n");
        explain_connections(&query, request->filters.count > 0, env, out);
    } else {
        buffer_printf(out, "%s\n", err.message);
    }
    buffer_free(&steps);
    arena_free(&arena);
}
