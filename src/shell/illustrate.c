#include "shell/illustrate.h"

#include "base/redact.h"
#include "io/row_loader.h"
#include "io/transport/location.h"
#include "planner/step.h"
#include "shell/figures.h"
#include "shell/kept_rows.h"
#include "shell/report.h"
#include "shell/segment.h"

enum {
    SAMPLE_MIN = 10,
    SAMPLE_GROWTH = 10,
    SAMPLE_MAX = 100000,
    SAMPLE_BYTES_MAX = 32 << 20, /* A larger sample grows no more. */
    DROPPED_SEARCH = 100,        /* Rows in which to look for one that a FILTER drops. */
    RESULTS_WANTED = 2,
    LEADING_ROWS = 3, /* These are always in the example, so that groups have company. */
    PICKED_MAX = 6,
    SHOWN_MAX = 8,
    STATEMENT_WIDTH_MAX = 100,
};

/* The example from one LOAD is a dropped row, the first rows of the sample, and the picked ones. */
typedef struct Input {
    const PlanNode *load;
    ExprList filters; /* That a row must meet to be of any use. */
    KeptRows kept_sample, kept_dropped;
    Items sample, dropped;
    bool is_whole;
    size_t first_count;
    size_t picked[PICKED_MAX], picked_count; /* Last first. */
} Input;

typedef struct Search {
    Session *session;
    const Plan *plan;
    Arena *arena;
    Input *inputs;
    size_t input_count;
    size_t *wanted; /* By store: how many rows the example must bring there. */
} Search;

static PlanNode *limit_to(size_t count, PlanNode *input, Arena *arena) {
    const Expr *constant = expr_constant(arena, input->span, value_long((int64_t)count));
    return plan_node_on(PLAN_LIMIT, input, input, expr_list_of(constant, arena), arena);
}

static bool run(const Search *search, Plan *plan, bool tells_warnings) {
    JobResult result;
    bool ok = segment_run_plan(search->session, plan, &result);
    if (ok && tells_warnings)
        report_warnings(&result.warnings);
    warnings_free(&result.warnings);
    return ok;
}

/* The rules find the filters, as they do for a loader. */
static void find_inputs(Search *search) {
    const Plan *plan = search->plan;
    Plan *ruled = plan_copy(plan, search->arena);
    optimize(ruled, (RuleSet){0});
    search->inputs = ARENA_ARRAY(search->arena, Input, plan->node_count);
    for (size_t id = 0; id < plan->node_count; id++) {
        if (plan->nodes[id]->kind != PLAN_LOAD)
            continue;
        Input *input = &search->inputs[search->input_count++];
        input->load = plan->nodes[id];
        for (size_t other = 0; other < ruled->node_count; other++) {
            const PlanNode *load = ruled->nodes[other];
            for (size_t i = 0; load->loader == input->load->loader && i < load->scan.filters.count;
                 i++)
                if (!load->scan.filters.at[i]->reads_scalar)
                    expr_list_add(&input->filters, load->scan.filters.at[i], search->arena);
        }
    }
}

static bool fetch(Search *search, PlanNode *rows, size_t count, KeptRows *kept, Items *fetched) {
    Arena *arena = search->arena;
    kept_rows_free(kept);
    PlanNode *store = kept_rows_store(kept, limit_to(count, rows, arena), arena);
    if (!run(search, plan_new(&store, 1, NULL, 0, search->plan->env, arena), false))
        return false;
    *fetched = kept_rows_read(kept, arena);
    return true;
}

/* Standard input can be read only once, so all that may be needed is taken then. */
static bool is_read_once(const Input *input) {
    return location_is_standard(input->load->loader->spec.location);
}

static bool fetch_sample(Search *search, Input *input, size_t count) {
    PlanNode *rows = (PlanNode *)input->load;
    for (size_t i = 0; i < input->filters.count; i++)
        rows = plan_filter(input->load, rows, input->filters.at[i], search->arena);
    count = is_read_once(input) ? SAMPLE_MAX : count;
    if (!fetch(search, rows, count, &input->kept_sample, &input->sample))
        return false;
    input->first_count = input->sample.count;
    input->is_whole = input->sample.count < count;
    return true;
}

static bool fetch_dropped(Search *search, Input *input) {
    Arena *arena = search->arena;
    if (!input->filters.count || is_read_once(input))
        return true;
    const Expr *all = expr_junction(arena, EXPR_AND, input->filters);
    const Expr *either[] = {expr_logic(arena, EXPR_IS_NULL, all), expr_logic(arena, EXPR_NOT, all)};
    PlanNode *rows =
        plan_filter(input->load, limit_to(DROPPED_SEARCH, (PlanNode *)input->load, arena),
                    expr_junction(arena, EXPR_OR, (ExprList){either, 2}), arena);
    return fetch(search, rows, input->sample.count ? 1 : LEADING_ROWS, &input->kept_dropped,
                 &input->dropped);
}

static Items example_of(const Input *input, Arena *arena) {
    Value *rows = values_alloc(arena, input->dropped.count + input->first_count + PICKED_MAX);
    size_t count = 0;
    for (size_t i = 0; i < input->dropped.count; i++)
        rows[count++] = input->dropped.at[i];
    for (size_t i = 0; i < input->first_count; i++)
        rows[count++] = input->sample.at[i];
    for (size_t i = input->picked_count; i-- > 0;)
        rows[count++] = input->sample.at[input->picked[i]];
    return (Items){rows, count};
}

/* A copy whose LOADs give the example. Its nodes have the same ids. */
static Plan *plan_on_example(const Search *search, Arena *arena) {
    Plan *plan = plan_copy(search->plan, arena);
    for (const Input *input = search->inputs; input < search->inputs + search->input_count; input++)
        plan->nodes[input->load->id]->loader = row_loader_new(
            input->load->loader, input->load->schema->count, example_of(input, arena), arena);
    return plan;
}

/* Counts the rows that the example brings to each store, as far as RESULTS_WANTED. */
static bool count_results(const Search *search, size_t *counts) {
    Arena arena = {0};
    Plan *plan = plan_on_example(search, &arena);
    KeptRows *results = ARENA_ARRAY(&arena, KeptRows, plan->store_count);
    for (size_t i = 0; i < plan->store_count; i++)
        plan->stores[i] = kept_rows_store(
            &results[i], limit_to(RESULTS_WANTED, plan->stores[i]->inputs->node, &arena), &arena);
    plan_refresh(plan);
    bool ok = run(search, plan, false);
    for (size_t i = 0; i < plan->store_count; i++) {
        counts[i] = results[i].count;
        kept_rows_free(&results[i]);
    }
    arena_free(&arena);
    return ok;
}

static bool reaches_every_store(const Search *search) {
    for (size_t i = 0; i < search->plan->store_count; i++)
        if (!search->wanted[i])
            return false;
    return true;
}

static bool grow_samples(Search *search) {
    for (size_t count = SAMPLE_MIN; count <= SAMPLE_MAX; count *= SAMPLE_GROWTH) {
        bool has_grown = false;
        for (Input *input = search->inputs; input < search->inputs + search->input_count; input++) {
            if (input->is_whole || input->sample.count >= count ||
                input->kept_sample.packed.length > SAMPLE_BYTES_MAX)
                continue;
            if (!fetch_sample(search, input, count) ||
                (count == SAMPLE_MIN && !fetch_dropped(search, input)))
                return false;
            has_grown = true;
        }
        if (has_grown && !count_results(search, search->wanted))
            return false;
        if (reaches_every_store(search))
            break;
    }
    return true;
}

/* An example on which the script fails, as at an ASSERT of a count, is just not enough. */
static bool is_enough(const Search *search, Input *input, size_t first_count) {
    Session *session = search->session;
    size_t *counts = ARENA_ARRAY(search->arena, size_t, search->plan->store_count);
    input->first_count = first_count;
    if (*session->cancelled)
        return false;
    if (!count_results(search, counts)) {
        *session->cancelled = session->err.kind == ERROR_CANCELLED;
        session->err = (Error){0};
        return false;
    }
    for (size_t i = 0; i < search->plan->store_count; i++)
        if (counts[i] < search->wanted[i])
            return false;
    return true;
}

/* The last row of the shortest start that is enough is needed. It is picked, and the search goes on
 * among the rows before it. */
static void shrink(const Search *search, Input *input) {
    size_t enough = input->first_count;
    while (enough > LEADING_ROWS && input->picked_count < PICKED_MAX) {
        if (is_enough(search, input, LEADING_ROWS))
            return;
        for (size_t too_few = LEADING_ROWS; too_few + 1 < enough;) {
            size_t middle = (too_few + enough) / 2;
            *(is_enough(search, input, middle) ? &enough : &too_few) = middle;
        }
        input->picked[input->picked_count++] = --enough;
    }
    input->first_count = enough;
}

/* The statement on one line, with any password hidden. */
static void add_statement(Buffer *out, const PlanNode *node, const Terminal *terminal) {
    Buffer redacted = {0}, spaced = {0}, escaped = {0};
    if (node->alias)
        buffer_printf(&spaced, "%s = ", node->alias);
    redact(&redacted, span_text(node->span), NULL, 0);
    for (const char *at = buffer_string(&redacted); *at; at++)
        if (!strchr(" \t\r\n", *at))
            buffer_add_char(&spaced, *at);
        else if (at[1] && !strchr(" \t\r\n", at[1]))
            buffer_add_char(&spaced, ' ');
    terminal_add_escaped(&escaped, buffer_text(&spaced));
    Text shown = terminal_fit(buffer_text(&escaped), STATEMENT_WIDTH_MAX, &(size_t){0});
    terminal_add_styled(out, terminal, STYLE_BOLD, shown);
    buffer_add(out, shown.length < escaped.length ? "…" : "");
    buffer_free(&redacted);
    buffer_free(&spaced);
    buffer_free(&escaped);
}

static void add_step(Buffer *out, const PlanNode *node, Items rows, Terminal terminal,
                     Arena *arena) {
    const Field *only = node->schema->count == 1 ? node->schema->fields : NULL;
    bool has_schema = !only || only->type != TYPE_TUPLE || only->name || only->inner;
    buffer_printf(out, "line %zu: ", span_position(node->span).line);
    add_statement(out, node, &terminal);
    buffer_add(out, rows.count ? "\n" : "\nno rows\n");
    Box box = {has_schema ? node->schema : NULL, terminal};
    Buffer encoded = {0};
    for (size_t i = 0; i < size_min(rows.count, SHOWN_MAX); i++) {
        Items fields = value_items(rows.at[i], arena);
        box_encode_row(&box, has_schema ? fields : value_items(fields.at[0], arena), &encoded);
    }
    if (rows.count) {
        box_add(&box, buffer_text(&encoded), out);
        box_finish(&box, out);
    }
    if (rows.count > SHOWN_MAX)
        buffer_printf(out, "and %s\n", figure_of(rows.count - SHOWN_MAX, "more row", arena));
    buffer_free(&encoded);
}

static bool is_shown(const PlanNode *node) {
    return node->kind != PLAN_STORE && node->kind != PLAN_SCALAR && node_ends_step(node);
}

static bool add_steps(const Search *search, Terminal terminal, Buffer *out) {
    Arena *arena = search->arena;
    const Plan *written = search->plan;
    Plan *plan = plan_on_example(search, arena);
    KeptRows *results = ARENA_ARRAY(arena, KeptRows, written->node_count);
    plan->stores = NULL;
    plan->store_count = 0;
    for (size_t id = 0; id < written->node_count; id++)
        if (is_shown(written->nodes[id]))
            ARENA_APPEND(arena, plan->stores, plan->store_count,
                         kept_rows_store(&results[id], plan->nodes[id], arena));
    plan_refresh(plan);
    bool ok = run(search, plan, true);
    for (size_t id = 0; id < written->node_count; id++) {
        if (ok && is_shown(written->nodes[id])) {
            buffer_add(out, out->length ? "\n" : "");
            add_step(out, written->nodes[id], kept_rows_read(&results[id], arena), terminal, arena);
        }
        kept_rows_free(&results[id]);
    }
    return ok;
}

static void add_verdict(const Search *search, Buffer *out) {
    if (reaches_every_store(search))
        return;
    for (const Input *input = search->inputs; input < search->inputs + search->input_count;
         input++) {
        if (input->is_whole)
            continue;
        buffer_printf(out,
                      "\nNo example that reaches the end was found in the first %s of the LOAD on "
                      "line %zu. --stats counts all rows.\n",
                      figure_of(input->sample.count, "row", search->arena),
                      span_position(input->load->span).line);
        return;
    }
    buffer_add(out,
               "\nNo row of the whole input reaches the end. --stats shows where they stop.\n");
}

bool illustrate(Session *session, const Plan *plan, Terminal terminal, Buffer *out) {
    if (!plan->store_count)
        return true;
    Search search = {session, plan, plan->arena,
                     .wanted = ARENA_ARRAY(plan->arena, size_t, plan->store_count)};
    find_inputs(&search);
    bool ok = grow_samples(&search);
    for (size_t i = 0; ok && i < search.input_count; i++)
        shrink(&search, &search.inputs[i]);
    ok = ok && add_steps(&search, terminal, out);
    if (ok)
        add_verdict(&search, out);
    for (size_t i = 0; i < search.input_count; i++) {
        kept_rows_free(&search.inputs[i].kept_sample);
        kept_rows_free(&search.inputs[i].kept_dropped);
    }
    return ok;
}
