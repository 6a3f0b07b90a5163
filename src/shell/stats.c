#include "shell/stats.h"

#include "io/transport/location.h"
#include "planner/step.h"
#include "shell/figures.h"
#include "shell/report.h"
#include "shell/terminal.h"

#include <unistd.h>

/* Adjoining nodes of one step. A step has several pieces if a rule split it or copied it. */
typedef struct Piece {
    const PlanNode *first, *last;
    bool may_change_count, has_aggregate, is_shown;
    const PlanNode **inputs; /* From outside it. */
    size_t input_count;
    int64_t time;
    const char *note;
} Piece;

enum { ALIAS, STEP, LINE, ROWS_IN, ROWS_OUT, TIME, NOTE, COLUMN_COUNT };

typedef struct Line {
    const char *cells[COLUMN_COUNT];
} Line;

typedef struct Sheet {
    Arena *arena;
    const Meter *meter;
    const Plan *plan, *written;
    Piece **pieces;  /* By node. */
    bool *is_blamed; /* Likewise. */
    Line *lines;
    size_t line_count;
} Sheet;

static uint64_t rows_of(const Sheet *sheet, const PlanNode *node) {
    bool is_sink = node->kind == PLAN_STORE || node->kind == PLAN_SCALAR;
    return meter_read(sheet->meter, is_sink ? node->inputs->node->id : node->id).rows;
}

/* The step's first node in `plan`, or NULL. */
static const PlanNode *find_step(const Plan *plan, const PlanNode *like) {
    for (size_t i = 0; i < plan->node_count; i++)
        if (nodes_share_step(plan->nodes[i], like))
            return plan->nodes[i];
    return NULL;
}

static const char *keyword_of(const Sheet *sheet, const PlanNode *node) {
    Buffer keyword = {0};
    step_add_keyword(&keyword, node);
    return buffer_finish(&keyword, sheet->arena);
}

static const char *name_of(const Sheet *sheet, const PlanNode *node) {
    return node->alias && node->kind != PLAN_SCALAR
               ? node->alias
               : arena_printf(sheet->arena, "the %s on line %zu", keyword_of(sheet, node),
                              span_position(node->span).line);
}

/* A nested DISTINCT reads its GROUP's input once more, which gives the step no more rows. */
static void add_input(Piece *piece, const PlanNode *input, Arena *arena) {
    for (size_t i = 0; piece->has_aggregate && i < piece->input_count; i++)
        if (piece->inputs[i] == input)
            return;
    ARENA_APPEND(arena, piece->inputs, piece->input_count, input);
}

static void find_pieces(Sheet *sheet) {
    const Plan *plan = sheet->plan;
    for (size_t id = plan->node_count; id-- > 0;) {
        const PlanNode *node = plan->nodes[id];
        if (!sheet->pieces[id]) {
            sheet->pieces[id] = ARENA_NEW(sheet->arena, Piece);
            sheet->pieces[id]->last = node;
        }
        Piece *piece = sheet->pieces[id];
        piece->first = node;
        piece->time += sheet->meter->times[id];
        piece->has_aggregate |= node->kind == PLAN_AGGREGATE;
        piece->may_change_count |=
            node->kind != PLAN_PROJECT && (node->kind != PLAN_SORT || node->limit >= 0);
        if (node->limit >= 0)
            piece->note = arena_printf(sheet->arena, "kept only the first %s, for a LIMIT",
                                       figure_count((uint64_t)node->limit, sheet->arena));
        for (size_t i = 0; i < node->input_count; i++)
            if (nodes_share_step(node->inputs[i].node, node))
                sheet->pieces[node->inputs[i].node->id] = piece;
    }
    for (size_t id = 0; id < plan->node_count; id++)
        for (size_t i = 0; i < plan->nodes[id]->input_count; i++)
            if (sheet->pieces[plan->nodes[id]->inputs[i].node->id] != sheet->pieces[id])
                add_input(sheet->pieces[id], plan->nodes[id]->inputs[i].node, sheet->arena);
}

/* The rest of a step that a FILTER was moved into needs no line of its own. */
static void choose_pieces(Sheet *sheet) {
    for (size_t id = 0; id < sheet->plan->node_count; id++) {
        Piece *piece = sheet->pieces[id];
        if (piece->last->id != id)
            continue;
        Piece *earliest = sheet->pieces[find_step(sheet->plan, piece->last)->id];
        piece->is_shown = piece->may_change_count || earliest == piece;
        earliest->time += piece->is_shown ? 0 : piece->time;
    }
}

/* Whether the script has the rows of one node's step go on to the other's. */
static bool is_written_before(const Sheet *sheet, const PlanNode *earlier, const PlanNode *later) {
    const Plan *written = sheet->written;
    bool *is_fed = ARENA_ARRAY(sheet->arena, bool, written->node_count);
    for (size_t id = 0; id < written->node_count; id++) {
        const PlanNode *node = written->nodes[id];
        if (is_fed[id] && nodes_share_step(node, later))
            return !nodes_share_step(earlier, later);
        for (size_t i = 0; i < node->consumer_count; i++)
            is_fed[node->consumers[i].node->id] |= is_fed[id] || nodes_share_step(node, earlier);
    }
    return false;
}

/* The step that a FILTER now feeds, if the script has that before the FILTER. */
static const PlanNode *overtaken_by(const Sheet *sheet, const PlanNode *filter) {
    if (filter->kind != PLAN_FILTER)
        return NULL;
    for (const PlanNode *node = filter; node->consumer_count == 1;) {
        node = node->consumers->node;
        if (sheet->pieces[node->id]->is_shown && node->kind != PLAN_FILTER)
            return is_written_before(sheet, node, filter) ? node : NULL;
    }
    return NULL;
}

/* The first line whose FILTER may have kept rows from ever being loaded, or 0. Only a loader that
 * has something to explain does anything with filters. */
static size_t line_filtering_source(const PlanNode *load) {
    bool may_skip = load->kind == PLAN_LOAD && load->loader->explain && load->scan.filters.count;
    return may_skip ? span_position(load->scan.filters.at[0]->span).line : 0;
}

static const char *note_of(const Sheet *sheet, const Piece *piece) {
    const PlanNode *overtaken = overtaken_by(sheet, piece->last);
    size_t filter_line = line_filtering_source(piece->first);
    const char *note = piece->note;
    if (overtaken)
        note = arena_printf(sheet->arena, "ran before %s", name_of(sheet, overtaken));
    if (filter_line)
        note = arena_printf(sheet->arena, "the source may have applied the FILTER on line %zu",
                            filter_line);
    if (!meter_was_stopped(sheet->meter, piece->last->id))
        return note ? note : "";
    return arena_printf(sheet->arena, "%s%sstopped once no more was needed", note ? note : "",
                        note ? "; " : "");
}

static const char *rows_in_of(const Sheet *sheet, const Piece *piece) {
    Buffer counts = {0};
    for (size_t i = 0; i < piece->input_count; i++)
        buffer_printf(&counts, "%s%s", i ? " + " : "",
                      figure_count(rows_of(sheet, piece->inputs[i]), sheet->arena));
    return buffer_finish(&counts, sheet->arena);
}

static void add_line(Sheet *sheet, const PlanNode *node, Line line) {
    line.cells[ALIAS] = node->alias ? node->alias : "";
    line.cells[STEP] = keyword_of(sheet, node);
    line.cells[LINE] = arena_printf(sheet->arena, "%zu", span_position(node->span).line);
    ARENA_APPEND(sheet->arena, sheet->lines, sheet->line_count, line);
}

/* For a step with no node left, the node that took over its expressions. Any FILTER between the
 * two was moved out of the way. */
static const PlanNode *host_of(const Sheet *sheet, const PlanNode *written) {
    if (!node_ends_step(written) || find_step(sheet->plan, written))
        return NULL;
    while (written->consumer_count) {
        written = written->consumers->node;
        const PlanNode *host = find_step(sheet->plan, written);
        if (host && written->kind != PLAN_FILTER)
            return host;
    }
    return NULL;
}

static void add_lines(Sheet *sheet) {
    Arena *arena = sheet->arena;
    const PlanNode **hosts = ARENA_ARRAY(arena, const PlanNode *, sheet->written->node_count);
    for (size_t i = 0; i < sheet->written->node_count; i++)
        hosts[i] = host_of(sheet, sheet->written->nodes[i]);
    for (size_t id = 0; id < sheet->plan->node_count; id++) {
        const Piece *piece = sheet->pieces[id];
        if (!piece->is_shown || piece->last->id != id)
            continue;
        const char *in = rows_in_of(sheet, piece), *passed = piece->input_count == 1 ? in : "";
        for (size_t i = 0; i < sheet->written->node_count; i++)
            if (hosts[i] && sheet->pieces[hosts[i]->id] == piece)
                add_line(sheet, sheet->written->nodes[i],
                         (Line){{[ROWS_IN] = passed,
                                 passed,
                                 "",
                                 arena_printf(arena, "merged into %s", name_of(sheet, hosts[i]))}});
        add_line(sheet, piece->last,
                 (Line){{[ROWS_IN] = in,
                         figure_count(rows_of(sheet, piece->last), arena),
                         figure_time(piece->time, arena),
                         note_of(sheet, piece)}});
    }
}

static void add_table(const Sheet *sheet, Buffer *out) {
    Terminal terminal = terminal_of(STDERR_FILENO);
    size_t widths[COLUMN_COUNT] = {0};
    for (const Line *line = sheet->lines; line < sheet->lines + sheet->line_count; line++)
        for (size_t i = 0; i < NOTE; i++)
            widths[i] = size_max(widths[i], strlen(line->cells[i]));
    for (const Line *line = sheet->lines; line < sheet->lines + sheet->line_count; line++) {
        terminal_set_style(out, &terminal, line == sheet->lines ? STYLE_BOLD : STYLE_PLAIN);
        for (size_t i = 0; i < NOTE; i++)
            buffer_printf(out, i < LINE ? "%s%-*s" : "%s%*s", i ? "  " : "", (int)widths[i],
                          line->cells[i]);
        terminal_set_style(out, &terminal, STYLE_DIM);
        buffer_printf(out, "%s%s", *line->cells[NOTE] ? "  " : "", line->cells[NOTE]);
        terminal_set_style(out, &terminal, STYLE_PLAIN);
        buffer_add_char(out, '\n');
    }
}

static void add_totals(const Sheet *sheet, Buffer *out) {
    Arena *arena = sheet->arena;
    int64_t time = 0;
    for (size_t id = 0; id < sheet->plan->node_count; id++) {
        const Loader *loader = sheet->plan->nodes[id]->loader;
        Reading reading = meter_read(sheet->meter, id);
        time += sheet->meter->times[id];
        if (loader)
            buffer_printf(out, "read %s, %s, from \"%s\"\n",
                          figure_of(reading.rows,
                                    location_is_mongo(loader->spec.location) ? "document" : "row",
                                    arena),
                          figure_size((double)reading.bytes, arena), loader->spec.location);
    }
    uint64_t spilled = sheet->meter->spilled_size;
    buffer_printf(out, "took %s, and spilled %s\n", figure_time(time, arena),
                  spilled ? figure_size((double)spilled, arena) : "nothing");
}

/* A FILTER below `node` that was moved there from above it, or NULL. */
static const PlanNode *filter_moved_below(const Sheet *sheet, const PlanNode *node) {
    for (size_t i = 0; i < node->input_count; i++) {
        const PlanNode *below = node->inputs[i].node;
        for (; below->consumer_count == 1 && below->input_count; below = below->inputs->node)
            if (below->kind == PLAN_FILTER && is_written_before(sheet, node, below))
                return below;
    }
    return NULL;
}

static void report_culprit(const Sheet *sheet, const PlanNode *node) {
    Buffer message = {0};
    const Piece *piece = sheet->pieces[node->id];
    const PlanNode *moved = filter_moved_below(sheet, node);
    size_t filter_line = line_filtering_source(node);
    buffer_printf(&message, "the rows ran out here: this %s ", keyword_of(sheet, node));
    if (node->kind == PLAN_LOAD)
        buffer_add(&message, "found none");
    else if (node->kind == PLAN_LIMIT)
        buffer_add(&message, "asks for none");
    else
        buffer_printf(&message, "was given %s and %s", rows_in_of(sheet, piece),
                      node->kind == PLAN_FILTER   ? "kept none"
                      : node->kind == PLAN_JOIN   ? "matched none"
                      : node->kind == PLAN_UNNEST ? "flattened only empty bags"
                                                  : "gave none");
    if (filter_line)
        buffer_printf(&message, ", or none for the FILTER on line %zu", filter_line);
    if (moved)
        buffer_printf(&message, ", after the FILTER on line %zu had run first",
                      span_position(moved->span).line);
    report_note(node->span, "note", buffer_string(&message));
    buffer_free(&message);
}

/* An input that was stopped is empty only because nobody asked for its rows. */
static void blame(Sheet *sheet, const PlanNode *empty) {
    if (sheet->is_blamed[empty->id])
        return;
    sheet->is_blamed[empty->id] = true;
    bool has_empty_input = false;
    for (size_t i = 0; i < empty->input_count; i++) {
        const PlanNode *input = empty->inputs[i].node;
        if (rows_of(sheet, input) || meter_was_stopped(sheet->meter, input->id))
            continue;
        has_empty_input = true;
        blame(sheet, input);
    }
    for (size_t i = 0; !has_empty_input && i < empty->scalar_count; i++)
        if (!rows_of(sheet, empty->scalars[i]))
            blame(sheet, empty->scalars[i]);
    if (!has_empty_input)
        report_culprit(sheet, empty);
}

void stats_report(Stats *stats) {
    Arena *arena = &stats->arena;
    const Plan *plan = stats->meter->plan;
    Sheet sheet = {arena,
                   stats->meter,
                   plan,
                   stats->written,
                   ARENA_ARRAY(arena, Piece *, plan->node_count),
                   ARENA_ARRAY(arena, bool, plan->node_count)};
    ARENA_APPEND(arena, sheet.lines, sheet.line_count,
                 (Line){{"alias", "step", "line", "rows in", "rows out", "time", ""}});
    find_pieces(&sheet);
    choose_pieces(&sheet);
    add_lines(&sheet);
    Buffer text = {0};
    add_table(&sheet, &text);
    add_totals(&sheet, &text);
    report_text(&text);
    for (size_t i = 0; i < plan->store_count; i++)
        if (!rows_of(&sheet, plan->stores[i]))
            blame(&sheet, plan->stores[i]);
}
