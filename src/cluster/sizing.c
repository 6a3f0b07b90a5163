#include "cluster/sizing.h"

#include <stdlib.h>

enum { TASK_SIZE = 128 << 20, BROADCAST_SIZE = 32 << 20, TASK_COUNT_MAX = 999 /* Pig's. */ };
enum { SMALLEST_TASK_SHARE = 16, PARALLEL_MAX = 100000 };

/* The later are the stronger. */
static const char *const parallel_keys[] = {"mapred.reduce.tasks", "mapreduce.job.reduces",
                                            "default_parallel"};

bool sizing_read(Sizing *sizing, const Environment *env, Error *err) {
    *sizing = (Sizing){TASK_SIZE, TASK_COUNT_MAX, .broadcast_size = BROADCAST_SIZE};
    if (!environment_count(env, "pig.exec.reducers.bytes.per.reducer", &sizing->task_size, err) ||
        !environment_count(env, "pig.exec.reducers.max", &sizing->task_count_max, err) ||
        !environment_count(env, BROADCAST_SIZE_KEY, &sizing->broadcast_size, err))
        return false;
    sizing->task_size += !sizing->task_size;
    sizing->task_count_max += !sizing->task_count_max;
    for (size_t i = 0; i < COUNT_OF(parallel_keys); i++) {
        const char *value = environment_setting(env, parallel_keys[i]);
        if (value && strcmp(value, "-1") != 0 /* That leaves it open. */ &&
            !environment_count(env, parallel_keys[i], &sizing->default_parallel, err))
            return false;
    }
    return true;
}

static bool has_one_group(const PlanNode *node) {
    if (node->kind != PLAN_GROUP && node->kind != PLAN_AGGREGATE)
        return false;
    for (const PlanInput *input = node->inputs; input < node->inputs + node->input_count; input++)
        for (size_t i = 0; i < node->key_count; i++)
            if (input->exprs.at[i]->reads_input || input->exprs.at[i]->is_volatile)
                return false;
    return true;
}

size_t sizing_parallel(const Sizing *sizing, const PlanNode *node) {
    if (node->kind == PLAN_LIMIT || has_one_group(node))
        return 1;
    if (node->limit >= 0) /* Few rows are left, and a LIMIT will gather them. */
        return 0;
    return size_min(node->parallel ? node->parallel : (size_t)sizing->default_parallel,
                    PARALLEL_MAX);
}

size_t sizing_tasks(const Sizing *sizing, uint64_t size, size_t core_count) {
    uint64_t task_size = (uint64_t)sizing->task_size;
    size_t needed = (size + task_size - 1) / task_size;
    size_t worthwhile = size_min(size * SMALLEST_TASK_SHARE / task_size, core_count);
    return size_max(size_min(size_max(needed, worthwhile), (size_t)sizing->task_count_max), 1);
}

static int compare_samples(const void *a, const void *b) {
    return key_compare(((const Sample *)a)->key, ((const Sample *)b)->key);
}

Text *sizing_cuts(const Exchange *exchange, size_t count, Arena *arena) {
    Buffer all = {0};
    for (size_t i = 0; i < exchange->link_count; i++) {
        const Link *link = exchange->links[i];
        for (const Shipment *at = link->shipments; at < link->shipments + link->stage->task_count;
             at++)
            buffer_add_bytes(&all, at->samples, at->sample_count * sizeof(Sample));
    }
    Sample *samples = (Sample *)all.bytes;
    size_t sample_count = all.length / sizeof(Sample), next = 0;
    double total = 0, passed = 0;
    for (size_t i = 0; i < sample_count; i++)
        total += (double)samples[i].weight;
    if (sample_count)
        qsort(samples, sample_count, sizeof *samples, compare_samples);
    Text *cuts = ARENA_ARRAY(arena, Text, count - 1);
    for (size_t i = 0; i + 1 < count; i++) {
        while (next + 1 < sample_count && passed < total * (double)(i + 1) / (double)count)
            passed += (double)samples[next++].weight;
        cuts[i] = sample_count ? samples[next].key : text_of("");
    }
    buffer_free(&all);
    return cuts;
}
