#include "shell/display.h"

#include "io/format/csv/csv.h"
#include "io/format/json/json_storage.h"
#include "io/format/printer.h"

#include <unistd.h>

bool format_parse(const char *name, Format *format, Error *err) {
    static const char *const names[] = {[FORMAT_PIG] = "pig",
                                        [FORMAT_BOX] = "box",
                                        [FORMAT_CSV] = "csv",
                                        [FORMAT_TSV] = "tsv",
                                        [FORMAT_JSON] = "json"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(name, names[i]) == 0) {
            *format = (Format)i;
            return true;
        }
    }
    return error_set(err, ERROR_USAGE, NO_SPAN,
                     "the format is pig, box, csv, tsv or json, not \"%s\"", name);
}

Format format_chosen(const Environment *env, Format otherwise) {
    const char *name = environment_setting(env, FORMAT_KEY);
    if (name) /* It was checked when it was set. */
        format_parse(name, &otherwise, &(Error){0});
    return otherwise;
}

static void encode_box(const Display *display, const Batch *batch, Buffer *out) {
    Arena scratch = {0};
    Value *fields = values_alloc(&scratch, batch->width);
    for (size_t row = 0; row < batch->count; row++) {
        for (size_t i = 0; i < batch->width; i++)
            fields[i] = batch->columns[i][row];
        Items items = display->sink.storer.spec.schema ? (Items){fields, batch->width}
                                                       : value_items(fields[0], &scratch);
        box_encode_row(&display->box, items, out);
    }
    arena_free(&scratch);
}

static bool encode(const Output *output, const Batch *batch, Buffer *out, Context *context) {
    Display *display = sink_owner(output);
    display->row_count += batch->count;
    if (display->text)
        return display->text->encode(display->text, batch, out, context);
    encode_box(display, batch, out);
    return true;
}

static bool write_and_free(Display *display, Buffer *text, Error *err) {
    bool ok = pager_write(&display->pager, buffer_text(text), err);
    buffer_free(text);
    return ok;
}

/* A header waits for the first rows, so that a run which fails at once prints nothing. */
static bool write_rows(Output *output, Text rows, Context *context) {
    Display *display = sink_owner(output);
    const FileStorer *text = display->text;
    Buffer before = {0};
    if (!text)
        box_add(&display->box, rows, &before);
    else if (!display->has_started && text->add_header)
        text->add_header(text, &before, context);
    display->has_started = true;
    return write_and_free(display, &before, &context->err) &&
           (!text || pager_write(&display->pager, rows, &context->err));
}

/* It waits for the pager, which the job's warnings would otherwise write over. */
static bool commit(Output *output, Context *context) {
    Display *display = sink_owner(output);
    Buffer drawn = {0};
    if (!display->text)
        box_finish(&display->box, &drawn);
    return write_and_free(display, &drawn, &context->err) &&
           write_rows(output, text_of(""), context) && pager_close(&display->pager, &context->err);
}

static const Storer *text_storer_new(const StorageSpec *spec, Format format, Arena *arena,
                                     Error *err) {
    if (format == FORMAT_PIG || format == FORMAT_HIVE)
        return (format == FORMAT_PIG ? printer_new : tab_printer_new)(spec, arena);
    if (format != FORMAT_JSON)
        return csv_printer_new(spec, format == FORMAT_CSV ? ',' : '\t', arena);
    static const char *const style[] = {"relaxed"};
    StorageSpec relaxed = *spec;
    relaxed.options = style;
    relaxed.option_count = COUNT_OF(style);
    return extended_json_storer_new(&relaxed, NULL, arena, err);
}

bool display_open(Display *display, const StorageSpec *spec, Format format, bool may_page,
                  atomic_bool *cancelled, Error *err) {
    *display = (Display){sink_new(spec, (Output){encode, write_rows, commit}),
                         .box = {spec->schema, terminal_of(STDOUT_FILENO)}};
    pager_open(&display->pager, may_page, cancelled);
    if (format == FORMAT_BOX)
        return true;
    display->text = (const FileStorer *)text_storer_new(spec, format, &display->arena, err);
    if (!display->text)
        arena_free(&display->arena);
    return display->text != NULL;
}

bool display_close(Display *display, bool ok, Shown *shown, Error *err) {
    Error failure = {0};
    bool is_closed = pager_close(&display->pager, &failure);
    bool was_left = !ok && display->pager.was_left && err->kind == ERROR_CANCELLED;
    *shown =
        (Shown){display->row_count, display->pager.reading_time, display->box.has_cut, was_left};
    box_free(&display->box);
    arena_free(&display->arena);
    if (!is_closed && (ok || was_left))
        *err = failure;
    return is_closed && (ok || was_left);
}

bool display_rows(const Schema *schema, Items rows, Format format, bool may_page,
                  Context *context) {
    Display display;
    if (!display_open(&display, &(StorageSpec){.location = "-", .schema = schema}, format, may_page,
                      context->cancelled, &context->err))
        return false;
    const Value **columns = ARENA_ARRAY(&display.arena, const Value *, schema->count);
    Buffer encoded = {0};
    bool ok = true;
    for (size_t row = 0; ok && row < rows.count; row++) {
        Items fields = value_items(rows.at[row], &display.arena);
        for (size_t i = 0; i < schema->count; i++)
            columns[i] = i < fields.count ? &fields.at[i] : null_column;
        ok = encode(&display.sink.output, &(Batch){1, schema->count, columns}, &encoded, context);
    }
    ok = ok && write_rows(&display.sink.output, buffer_text(&encoded), context) &&
         commit(&display.sink.output, context);
    buffer_free(&encoded);
    return display_close(&display, ok, &(Shown){0}, &context->err);
}
