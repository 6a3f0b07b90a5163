#include "io/transport/extent.h"

#include "io/transport/file_system.h"

void extent_add(Buffer *out, const Extent *extent) {
    wire_add_string(out, extent->path);
    wire_add_long(out, extent->size);
    wire_add_long(out, extent->modified);
    wire_add_long(out, (int64_t)extent->start);
    wire_add_long(out, (int64_t)extent->end);
    wire_add_string(out, extent->version);
}

Extent extent_take(Wire *wire, Arena *arena) {
    Extent extent = {wire_take_string(wire, arena)};
    extent.size = wire_take_long(wire);
    extent.modified = wire_take_long(wire);
    extent.start = (uint64_t)wire_take_long(wire);
    extent.end = (uint64_t)wire_take_long(wire);
    extent.version = wire_take_string(wire, arena);
    return extent;
}

bool extent_pin(Extent *extent, bool *has_ranges, Arena *arena, Error *err) {
    *has_ranges = true;
    if (!path_is_remote(extent->path))
        return true;
    RangeRead read = {extent->path, .length = 1};
    bool ok = file_system_of(extent->path)->read(&read, err);
    *has_ranges = !read.is_whole && read.file_size == extent->size;
    extent->version = arena_string(arena, text_of(read.version));
    buffer_free(&read.bytes);
    return ok;
}

bool extent_check(const Extent *extent, Error *err) {
    if (path_is_remote(extent->path))
        return true;
    Entry entry;
    if (!entry_find(extent->path, &entry, err))
        return false;
    if (entry.kind == ENTRY_FILE && entry.size == extent->size &&
        entry.modified == extent->modified)
        return true;
    error_set(err, ERROR_IO, NO_SPAN,
              entry.kind == ENTRY_FILE ? "\"%s\" is not the file that the driver found"
                                       : "a worker cannot see \"%s\"",
              extent->path);
    return error_hint(err, "workers must have the driver's files at the same paths, unchanged; or "
                           "else load from s3://, webhdfs:// or a server");
}
