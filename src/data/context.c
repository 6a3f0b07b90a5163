#include "data/context.h"

#include "base/hash.h"
#include "data/format.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

bool context_give_up(Context *context) {
    return error_interrupted(&context->err);
}

static Warning *find_or_add(Warnings *warnings, const Cause *cause) {
    uint64_t identity[] = {(uintptr_t)cause->problem, (uintptr_t)cause->span.source,
                           cause->span.offset, hash_bytes(cause->subject, strlen(cause->subject))};
    Text key = {(const char *)identity, sizeof identity};
    const size_t *number = map_get(&warnings->numbers, key);
    if (number && *number < warnings->count)
        return &warnings->at[*number];
    map_put(&warnings->numbers, key, arena_copy(&warnings->arena, &warnings->count, sizeof(size_t)),
            &warnings->arena);
    warnings->at = memory_resize(warnings->at, (warnings->count + 1) * sizeof(Warning));
    warnings->at[warnings->count] = (Warning){.cause = *cause};
    warnings->at[warnings->count].cause.subject =
        arena_string(&warnings->arena, text_of(cause->subject));
    return &warnings->at[warnings->count++];
}

static Place place_of(const Batch *batch, size_t row) {
    Place place = {0};
    if (batch && batch->origin)
        batch->origin->locate(batch->origin, batch_origin_row(batch, row), &place);
    return place;
}

bool context_blame_row(Context *context, const Batch *batch, size_t row) {
    Place place = place_of(batch, row);
    if (place.format) {
        Buffer text = {0};
        place.format(&text, &place);
        error_hint(&context->err, "the row is at %s", buffer_string(&text));
        buffer_free(&text);
    }
    return false;
}

static void keep_offender(Warning *warning, Value offender) {
    Buffer quoted = {0};
    value_format_quoted(&quoted, offender);
    snprintf(warning->first_value, sizeof warning->first_value, "%s", buffer_string(&quoted));
    buffer_free(&quoted);
}

bool context_warn(Context *context, const Cause *cause, Value offender, const Batch *batch,
                  size_t row) {
    if (context_failed(context))
        return false;
    Warning *warning = find_or_add(&context->warnings, cause);
    if (warning->count++)
        return true;
    warning->first_split = context->split;
    warning->first_place = place_of(batch, row);
    if (!value_is_null(offender))
        keep_offender(warning, offender);
    if (!context->env->is_strict)
        return true;
    error_set(&context->err, ERROR_DATA, cause->span, "%s %s%s%s", cause->subject, cause->problem,
              warning->first_value[0] ? ": " : "", warning->first_value);
    context->warnings.count--;
    return context_blame_row(context, batch, row);
}

void warnings_merge(Warnings *into, Warnings *from) {
    for (size_t i = 0; i < from->count; i++) {
        Warning *merged = find_or_add(into, &from->at[i].cause);
        Warning known = *merged;
        if (known.count == 0 || from->at[i].first_split < known.first_split)
            *merged = from->at[i];
        merged->cause = known.cause;
        merged->count = known.count + from->at[i].count;
    }
    warnings_free(from);
}

void warnings_free(Warnings *warnings) {
    free(warnings->at);
    arena_free(&warnings->arena);
    *warnings = (Warnings){0};
}

void warning_format(Buffer *out, const Warning *warning) {
    const Cause *cause = &warning->cause;
    if (cause->is_general) {
        buffer_printf(out, "%s %s", cause->subject, cause->problem);
        return;
    }
    buffer_printf(out, "%s %s in %" PRIu64 " row%s, and %s", cause->subject, cause->problem,
                  warning->count, warning->count == 1 ? "" : "s",
                  cause->outcome ? cause->outcome : "became null");
    if (warning->first_value[0] || warning->first_place.format)
        buffer_add(out, "; first");
    if (warning->first_value[0])
        buffer_printf(out, " %s", warning->first_value);
    if (warning->first_place.format) {
        buffer_add(out, " at ");
        warning->first_place.format(out, &warning->first_place);
    }
}
