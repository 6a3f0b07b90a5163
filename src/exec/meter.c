#include "exec/meter.h"

#include "base/waiting.h"

enum { CACHE_LINE_MAX = 128 };

Meter *meter_new(const Plan *plan, size_t worker_count, bool is_timed, Arena *arena) {
    Meter *meter = ARENA_NEW(arena, Meter);
    *meter = (Meter){plan,
                     worker_count,
                     2 * plan->node_count,
                     is_timed,
                     ARENA_ARRAY(arena, Gauge *, worker_count),
                     ARENA_ARRAY(arena, int64_t, plan->node_count),
                     .phase_start = monotonic_microseconds()};
    for (size_t i = 0; i < worker_count; i++)
        meter->gauges[i] = arena_zeroed(arena, meter->slot_count * sizeof(Gauge) + CACHE_LINE_MAX);
    return meter;
}

void meter_begin_phase(Meter *meter, size_t slot) {
    meter->phase_start = monotonic_microseconds();
    meter->phase_slot = slot;
}

void meter_end_phase(Meter *meter) {
    if (!meter->is_timed)
        return;
    size_t node_count = meter->plan->node_count;
    int64_t passed = monotonic_microseconds() - meter->phase_start, busy = 0;
    for (size_t worker = 0; worker < meter->worker_count; worker++)
        for (size_t slot = 0; slot < meter->slot_count; slot++)
            busy += meter->gauges[worker][slot].busy;
    if (!busy) {
        meter->times[meter->phase_slot % node_count] += passed;
        return;
    }
    double scale = (double)passed / (double)busy;
    for (size_t worker = 0; worker < meter->worker_count; worker++) {
        for (size_t slot = 0; slot < meter->slot_count; slot++) {
            Gauge *gauge = &meter->gauges[worker][slot];
            meter->times[slot % node_count] += llround((double)gauge->busy * scale);
            gauge->busy = 0;
        }
    }
}

Reading meter_read(const Meter *meter, size_t slot) {
    Reading reading = {0};
    for (size_t worker = 0; worker < meter->worker_count; worker++) {
        const Gauge *gauge = &meter->gauges[worker][slot];
        reading.rows += gauge->rows;
        reading.bytes += gauge->bytes;
        reading.share = fmax(reading.share, gauge->share);
    }
    return reading;
}

bool meter_was_stopped(const Meter *meter, size_t slot) {
    for (size_t worker = 0; worker < meter->worker_count; worker++)
        if (meter->gauges[worker][slot].was_stopped)
            return true;
    return false;
}

void stopwatch_switch(Stopwatch *watch, Gauge *gauge) {
    int64_t now = monotonic_microseconds();
    if (watch->gauge)
        watch->gauge->busy += now - watch->since;
    *watch = (Stopwatch){gauge, now};
}
