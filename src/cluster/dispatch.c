#include "cluster/dispatch.h"

#include "base/file.h"
#include "cluster/spark.h"
#include "planner/step.h"

#include <stdlib.h>

typedef struct TaskRun {
    bool has_reported;
    uint64_t read_digest;
} TaskRun;

typedef struct StageRun {
    const ClusterStage *stage;
    TaskRun *tasks;
    size_t reported_count;
    size_t first_unreported, first_failed;
} StageRun;

static void add_to_meter(Dispatch *dispatch, const StageRun *run, const TaskReport *report) {
    Gauge *gauges = dispatch->meter->gauges[0];
    for (const NodeReport *node = report->nodes; node < report->nodes + report->node_count;
         node++) {
        gauge_add(&gauges[node->id].rows, node->rows);
        gauge_add(&gauges[node->id].bytes, node->bytes);
        gauges[node->id].busy += node->time;
        gauges[node->id].was_stopped |= node->was_stopped;
    }
    dispatch->meter->spilled_size += report->spilled_size;
    gauge_set_share(&gauges[run->stage->head.node->id],
                    (double)run->reported_count / (double)run->stage->task_count);
}

/* Of several errors, the one first in the input is told, as on one machine. So a failure stops the
 * stage only once the tasks before it have ended. */
static bool take_report(Dispatch *dispatch, const Message *message) {
    StageRun *run = &dispatch->runs[strtoull(message->fields[2].bytes, NULL, 10)];
    size_t index = strtoull(message->fields[3].bytes, NULL, 10);
    TaskRun *task = &run->tasks[index];
    TaskReport report;
    task_report_read(dispatch->reader, message->fields[1], &report);
    if (report.err.kind && index < run->first_failed) {
        run->first_failed = index;
        dispatch->context->err = report.err;
    }
    for (size_t i = 0; i < report.shipment_count; i++)
        run->stage->links[i]->shipments[index] = report.shipments[i];
    task->read_digest = report.read_digest;
    if (!task->has_reported) {
        task->has_reported = true;
        run->reported_count++;
        add_to_meter(dispatch, run, &report);
        warnings_merge(&dispatch->context->warnings, &report.warnings);
    }
    warnings_free(&report.warnings);
    while (run->first_unreported < run->stage->task_count &&
           run->tasks[run->first_unreported].has_reported)
        run->first_unreported++;
    return run->first_unreported < run->first_failed;
}

static bool take_failure(Dispatch *dispatch, const Message *message) {
    Error *err = &dispatch->context->err;
    Text kind = message->fields[0], detail = message->fields[1];
    if (text_is(kind, "gave up")) {
        TaskReport report;
        task_report_read(dispatch->reader, detail, &report);
        *err = report.err;
        return false;
    }
    if (!text_is(kind, "unfit"))
        return error_set(err, ERROR_IO, NO_SPAN, "Spark gave up: %s", detail.bytes);
    error_set(err, ERROR_IO, NO_SPAN, "%s", detail.bytes);
    return error_hint(err, "install this version on every worker; " SPARK_PROGRAM_KEY
                           " says where it is there");
}

static bool take_block(Text block, int file, Context *context) {
    const char *folder = context->env->temporary_folder;
    uint64_t length = block.length;
    return file_write_all(file, folder, (Text){(const char *)&length, sizeof length},
                          &context->err) &&
           file_write_all(file, folder, block, &context->err);
}

/* `file` is for any blocks. */
static bool await_answer(Dispatch *dispatch, int file) {
    Context *context = dispatch->context;
    for (bool ok = true; ok;) {
        Message message;
        if (!channel_receive(&dispatch->channel, &message, context->cancelled, &context->err)) {
            dispatch->is_lost = context->err.kind != ERROR_CANCELLED;
            return false;
        }
        Text kind = message.fields[0];
        if (text_is(kind, "done")) {
            dispatch->core_count = strtoull(message.fields[1].bytes, NULL, 10);
            return !context_failed(context);
        }
        if (text_is(kind, "stalled"))
            dispatch->tell("Spark has given this job no executor yet; check that the cluster has "
                           "workers with the cores and memory that are asked for");
        else
            ok = text_is(kind, "report")  ? take_report(dispatch, &message)
                 : text_is(kind, "block") ? take_block(message.fields[1], file, context)
                                          : take_failure(dispatch, &message);
    }
    return false;
}

bool dispatch_begin(Dispatch *dispatch) {
    return await_answer(dispatch, -1);
}

static void add_pieces(Buffer *out, const Exchange *exchange) {
    buffer_add_char(out, '[');
    for (size_t i = 0; i < exchange->link_count; i++) {
        const Link *link = exchange->links[i];
        buffer_printf(out, "%s[%zu, %zu, %zu]", i ? ", " : "", link->stage->number,
                      link->first_bucket, link->bucket_count);
    }
    buffer_add_char(out, ']');
}

static void add_layout(Buffer *out, const ClusterStage *stage) {
    buffer_printf(out, "{\"tasks\": %zu, \"buckets\": %zu, \"is_zipped\": %s, \"inputs\": ",
                  stage->task_count, stage->bucket_count, stage->is_zipped ? "true" : "false");
    add_pieces(out, &stage->inputs);
    buffer_add(out, ", \"broadcasts\": [");
    for (size_t i = 0; i < stage->broadcast_count; i++) {
        buffer_add(out, i ? ", " : "");
        add_pieces(out, stage->broadcasts[i]);
    }
    buffer_add(out, "]}");
}

/* For Spark's UI, so it has nothing of the script but a keyword and an alias. */
static void add_title(Buffer *out, const ClusterStage *stage) {
    const PlanNode *node = stage->head.node;
    buffer_printf(out, "stage %zu: ", stage->number + 1);
    step_add_keyword(out, node);
    buffer_printf(out, " (%s%sline %zu)", node->alias ? node->alias : "", node->alias ? ", " : "",
                  span_position(node->span).line);
}

static bool ask_for_stage(Dispatch *dispatch, const ClusterStage *stage) {
    Buffer title = {0}, layout = {0}, description = {0}, fields = {0};
    add_title(&title, stage);
    add_layout(&layout, stage);
    stage_write(&description, stage);
    Text first[] = {text_of("stage"), buffer_text(&title), buffer_text(&layout),
                    buffer_text(&description)};
    buffer_add_bytes(&fields, first, sizeof first);
    if (stage->assignments)
        buffer_add_bytes(&fields, stage->assignments, stage->task_count * sizeof(Text));
    dispatch->is_lost = !channel_send(&dispatch->channel, (const Text *)fields.bytes,
                                      fields.length / sizeof(Text), &dispatch->context->err);
    buffer_free(&title);
    buffer_free(&layout);
    buffer_free(&description);
    buffer_free(&fields);
    return !dispatch->is_lost;
}

bool dispatch_stage(Dispatch *dispatch, const ClusterStage *stage) {
    Arena *arena = dispatch->reader->arena;
    size_t slot = stage->head.node->id;
    ARENA_APPEND(arena, dispatch->runs, dispatch->run_count,
                 (StageRun){stage, ARENA_ARRAY(arena, TaskRun, stage->task_count),
                            .first_failed = SIZE_MAX});
    gauge_set_share(&dispatch->meter->gauges[0][slot], 0);
    meter_begin_phase(dispatch->meter, slot);
    bool ok = ask_for_stage(dispatch, stage) && await_answer(dispatch, -1);
    meter_end_phase(dispatch->meter);
    return ok && (dispatch->runs[stage->number].reported_count == stage->task_count ||
                  error_set(&dispatch->context->err, ERROR_IO, NO_SPAN,
                            "Spark ran a stage, but did not pass on the reports of all its tasks"));
}

bool dispatch_fetch(Dispatch *dispatch, const Link *link, size_t first, size_t count, int file) {
    uint64_t size = 0;
    for (size_t task = first; task < first + count; task++)
        size += link->shipments[task].size;
    Buffer layout = {0};
    buffer_printf(&layout, "{\"inputs\": [[%zu, %zu, %zu]], \"slices\": %zu}", link->stage->number,
                  link->first_bucket + first, count, (size_t)(size + FETCH_SIZE - 1) / FETCH_SIZE);
    Text fields[] = {text_of("fetch"), buffer_text(&layout)};
    bool ok = channel_send(&dispatch->channel, fields, COUNT_OF(fields), &dispatch->context->err) &&
              await_answer(dispatch, file);
    buffer_free(&layout);
    return ok;
}

bool dispatch_is_consistent(const Dispatch *dispatch) {
    for (const StageRun *run = dispatch->runs; run < dispatch->runs + dispatch->run_count; run++) {
        const ClusterStage *stage = run->stage;
        uint64_t sent = exchange_total(&stage->inputs).digest, read = 0;
        for (size_t i = 0; i < stage->broadcast_count; i++)
            sent += stage->task_count * exchange_total(stage->broadcasts[i]).digest;
        for (size_t task = 0; task < stage->task_count; task++)
            read += run->tasks[task].read_digest;
        if (read != sent)
            return false;
    }
    return true;
}
