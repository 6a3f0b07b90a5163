#include "io/format/printer.h"

#include "io/format/delimited.h"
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
