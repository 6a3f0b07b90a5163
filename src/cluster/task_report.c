#include "cluster/task_report.h"

#include "base/redact.h"
#include "io/format/lines.h"

#include <stdio.h>

/* A line's number is costly, so the driver finds it, and only for the first of all tasks. */
typedef enum PlaceForm { PLACE_UNKNOWN, PLACE_IN_LINES, PLACE_AS_TEXT } PlaceForm;

static void add_redacted(Buffer *out, const char *text) {
    Buffer redacted = {0};
    redact(&redacted, text_of(text), NULL, 0);
    wire_add_text(out, buffer_text(&redacted));
    buffer_free(&redacted);
}

static void take_into(Wire *wire, char *out, size_t size) {
    Text text = wire_take_text(wire);
    snprintf(out, size, "%.*s", TEXT_ARGS(text));
}

static void add_place(Buffer *out, const Place *place) {
    PlaceForm form = !place->format                       ? PLACE_UNKNOWN
                     : place->format == line_place_format ? PLACE_IN_LINES
                                                          : PLACE_AS_TEXT;
    Buffer text = {0};
    if (form == PLACE_AS_TEXT)
        place->format(&text, place);
    wire_add_size(out, form);
    add_redacted(out, form == PLACE_AS_TEXT ? buffer_string(&text) : place->name);
    wire_add_text(out, text_of(place->id));
    wire_add_size(out, place->offset);
    buffer_free(&text);
}

static void format_as_text(Buffer *out, const Place *place) {
    buffer_add(out, place->name);
}

static void take_place(Wire *wire, Place *place) {
    PlaceForm form = (PlaceForm)wire_take_size(wire);
    if (form != PLACE_UNKNOWN)
        place->format = form == PLACE_IN_LINES ? line_place_format : format_as_text;
    take_into(wire, place->name, sizeof place->name);
    take_into(wire, place->id, sizeof place->id);
    place->offset = wire_take_size(wire);
}

static void add_warning(Buffer *out, const Warning *warning) {
    journal_add_span(out, warning->cause.span);
    wire_add_string(out, warning->cause.subject);
    wire_add_string(out, warning->cause.problem);
    wire_add_string(out, warning->cause.outcome);
    wire_add_size(out, warning->cause.is_general);
    wire_add_size(out, warning->count);
    wire_add_size(out, warning->first_split);
    wire_add_text(out, text_of(warning->first_value));
    add_place(out, &warning->first_place);
}

static const char *take_phrase(ReportReader *reader, Wire *wire) {
    const char *phrase = wire_take_string(wire, reader->arena);
    if (phrase && !map_get(&reader->phrases, text_of(phrase)))
        map_put(&reader->phrases, text_of(phrase), phrase, reader->arena);
    return phrase ? map_get(&reader->phrases, text_of(phrase)) : NULL;
}

static void take_warning(ReportReader *reader, Wire *wire, Warning *warning) {
    warning->cause.span = journal_take_span(reader->journal, wire);
    warning->cause.subject = take_phrase(reader, wire);
    warning->cause.problem = take_phrase(reader, wire);
    warning->cause.outcome = take_phrase(reader, wire);
    warning->cause.is_general = wire_take_size(wire);
    warning->count = wire_take_size(wire);
    warning->first_split = wire_take_size(wire);
    take_into(wire, warning->first_value, sizeof warning->first_value);
    take_place(wire, &warning->first_place);
}

static void add_shipment(Buffer *out, const Shipment *shipment) {
    wire_add_size(out, shipment->size);
    wire_add_size(out, shipment->row_count);
    wire_add_size(out, shipment->digest);
    wire_add_size(out, shipment->sample_count);
    for (size_t i = 0; i < shipment->sample_count; i++) {
        wire_add_text(out, shipment->samples[i].key);
        wire_add_size(out, shipment->samples[i].weight);
    }
}

static void take_shipment(Wire *wire, Shipment *shipment, Arena *arena) {
    shipment->size = wire_take_size(wire);
    shipment->row_count = wire_take_size(wire);
    shipment->digest = wire_take_size(wire);
    shipment->sample_count = wire_take_count(wire);
    shipment->samples = ARENA_ARRAY(arena, Sample, shipment->sample_count);
    for (size_t i = 0; i < shipment->sample_count; i++) {
        Text key = wire_take_text(wire);
        shipment->samples[i].key = (Text){arena_string(arena, key), key.length};
        shipment->samples[i].weight = wire_take_size(wire);
    }
}

void task_report_write(Buffer *out, const TaskReport *report) {
    wire_add_size(out, report->err.kind);
    if (report->err.kind) {
        journal_add_span(out, report->err.span);
        add_redacted(out, report->err.message);
        add_redacted(out, report->err.hint);
        return;
    }
    wire_add_size(out, report->read_digest);
    wire_add_size(out, report->spilled_size);
    wire_add_size(out, report->shipment_count);
    for (size_t i = 0; i < report->shipment_count; i++)
        add_shipment(out, &report->shipments[i]);
    wire_add_size(out, report->node_count);
    buffer_add_bytes(out, report->nodes, report->node_count * sizeof(NodeReport));
    wire_add_size(out, report->warnings.count);
    for (size_t i = 0; i < report->warnings.count; i++)
        add_warning(out, &report->warnings.at[i]);
}

void task_report_read(ReportReader *reader, Text bytes, TaskReport *report) {
    Wire *wire = &(Wire){bytes.bytes, text_end(bytes)};
    *report = (TaskReport){.err.kind = (ErrorKind)wire_take_size(wire)};
    if (report->err.kind) {
        report->err.span = journal_take_span(reader->journal, wire);
        take_into(wire, report->err.message, sizeof report->err.message);
        take_into(wire, report->err.hint, sizeof report->err.hint);
        return;
    }
    report->read_digest = wire_take_size(wire);
    report->spilled_size = wire_take_size(wire);
    report->shipment_count = wire_take_count(wire);
    report->shipments = ARENA_ARRAY(reader->arena, Shipment, report->shipment_count);
    for (size_t i = 0; i < report->shipment_count; i++)
        take_shipment(wire, &report->shipments[i], reader->arena);
    report->node_count = wire_take_count(wire);
    report->nodes = ARENA_ARRAY(reader->arena, NodeReport, report->node_count);
    wire_take_into(wire, report->nodes, report->node_count * sizeof(NodeReport));
    Warnings *warnings = &report->warnings;
    warnings->count = wire_take_count(wire);
    warnings->at = NEW_ARRAY(Warning, warnings->count);
    for (size_t i = 0; i < warnings->count; i++)
        take_warning(reader, wire, &warnings->at[i]);
}
