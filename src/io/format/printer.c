#include "io/format/printer.h"

#include "io/format/delimited/delimited.h"
#include "io/transport/file_storer.h"

static bool encode(const FileStorer *printer, const Batch *batch, Buffer *out, Context *context) {
    RowLayout layout = {text_of("("), text_of(","), text_of(")\n")};
    delimited_add_rows(out, &layout, printer->storer.spec.schema, batch, 0, batch->count);
    return true;
}

const Storer *printer_new(const StorageSpec *spec, Arena *arena) {
    FileStorer *printer = ARENA_NEW(arena, FileStorer);
    file_storer_init(printer, spec);
    printer->encode = encode;
    return &printer->storer;
}

static bool encode_with_tabs(const FileStorer *printer, const Batch *batch, Buffer *out,
                             Context *context) {
    RowLayout layout = {text_of(""), text_of("\t"), text_of("\n")};
    delimited_add_rows(out, &layout, printer->storer.spec.schema, batch, 0, batch->count);
    return true;
}

static bool add_names(const FileStorer *printer, Buffer *out, Context *context) {
    const Schema *schema = printer->storer.spec.schema;
    for (size_t i = 0; i < schema->count; i++)
        buffer_printf(out, "%s%c", schema->fields[i].name, i + 1 < schema->count ? '\t' : '\n');
    return true;
}

const Storer *tab_printer_new(const StorageSpec *spec, Arena *arena) {
    FileStorer *printer = ARENA_NEW(arena, FileStorer);
    file_storer_init(printer, spec);
    printer->encode = encode_with_tabs;
    printer->add_header = spec->option_count ? add_names : NULL;
    return &printer->storer;
}
