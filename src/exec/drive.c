#include "exec/drive.h"

#include <stdlib.h>

typedef struct Drive {
    const Route *route;
    Worker *workers;
    bool is_timed;
} Drive;

static Stage *stage_new(const Route *route, Worker *worker, bool is_source) {
    Operator *op = route->op;
    Stage *stage = NEW(Stage);
    *stage = (Stage){op, route->input, worker, &worker->context, .next_count = route->next_count};
    stage->gauge = &worker->gauges[op->node->id];
    stage->batch_arena.budget = stage->scratch.budget = op->budget;
    stage->state = arena_zeroed(&stage->arena, op->class->stage_size);
    stage->next = ARENA_ARRAY(&stage->arena, Stage *, route->next_count);
    for (size_t i = 0; i < route->next_count; i++)
        stage->next[i] = stage_new(&route->next[i], worker, false);
    if (!is_source)
        stage->evaluator = evaluator_new(op->node->inputs[route->input].exprs, stage->context);
    if (op->class->start)
        op->class->start(stage);
    return stage;
}

/* Returns whether it would have taken more rows. */
static bool stage_free(Stage *stage) {
    bool is_wanted = stage->next_count == 0;
    for (size_t i = 0; i < stage->next_count; i++)
        is_wanted |= stage_free(stage->next[i]);
    stage->gauge->was_stopped |= !is_wanted;
    is_wanted &= !stage->op->is_satisfied;
    if (stage->op->class->stop)
        stage->op->class->stop(stage);
    evaluator_free(stage->evaluator);
    buffer_free(&stage->scratch);
    arena_free(&stage->batch_arena);
    arena_free(&stage->arena);
    free(stage);
    return is_wanted;
}

static bool flush_after(Stage *stage) {
    for (size_t i = 0; i < stage->next_count; i++) {
        Stage *next = stage->next[i];
        stage_take_clock(next);
        if ((next->op->class->flush && !next->op->class->flush(next)) || !flush_after(next))
            return false;
    }
    return true;
}

static void work(void *argument, size_t index) {
    const Drive *drive = argument;
    Worker *worker = &drive->workers[index];
    Stage *source = stage_new(drive->route, worker, true);
    if (drive->is_timed)
        stopwatch_switch(&worker->watch, source->gauge);
    if (!source->op->class->produce(source) || !flush_after(source)) {
        error_locate(&worker->context.err, source->op->node->span);
        *worker->context.cancelled = true;
    }
    if (drive->is_timed)
        stopwatch_switch(&worker->watch, NULL);
    stage_free(source);
}

static void reset_turns(const Route *route) {
    route->op->turns = (Turnstile){0};
    for (size_t i = 0; i < route->next_count; i++)
        reset_turns(&route->next[i]);
}

bool drive(const Route *route, Worker *workers, Meter *meter) {
    Pool *pool = route->op->pool;
    reset_turns(route);
    meter_begin_phase(meter, route->op->node->id);
    pool_run(pool, work, &(Drive){route, workers, meter->is_timed});
    meter_end_phase(meter);
    uint64_t last_split = 0;
    for (size_t i = 0; i < pool_size(pool); i++)
        last_split = size_max(last_split, workers[i].context.split);
    for (size_t i = 0; i < pool_size(pool); i++)
        workers[i].context.first_split = last_split + 1;
    return !*workers->context.cancelled;
}
