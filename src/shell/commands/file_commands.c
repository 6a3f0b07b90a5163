/* file_commands.c: the operands of a command, and the commands that change nothing. */
#include "shell/commands/file_commands.h"

#include "base/file.h"
#include "io/transport/byte_ranges.h"
#include "io/transport/glob.h"
#include "io/transport/input_file.h"
#include "io/transport/location.h"
#include "io/transport/remap.h"

#include <inttypes.h>
#include <unistd.h>

enum { HEAD_OR_TAIL_SIZE = 1024 };

static bool print_bytes(void *unused, Text bytes, Error *err) {
    return file_write_all(STDOUT_FILENO, "standard output", bytes, err);
}

bool invocation_has(const Invocation *call, const char *option) {
    return strstr(call->options, arena_printf(call->arena, "%s ", option)) != NULL;
}

bool invocation_print(const Invocation *call, const char *text) {
    return print_bytes(NULL, text_of(text), call->err);
}

bool path_contains(const char *folder, const char *path, Arena *arena) {
    Url outer = url_split(path_resolve(folder, arena)),
        inner = url_split(path_resolve(path, arena));
    return file_system_of(folder) == file_system_of(path) && text_equal(outer.host, inner.host) &&
           text_starts_with(text_of(path_join(inner.path, "", arena)),
                            path_join(outer.path, "", arena));
}

/* A final "/" is dropped, since with it a link to a folder would stand for the folder. */
static bool drop_final_slashes(Entry *entry, Arena *arena, Error *err) {
    Text path = text_of(entry->path);
    while (path.length > 1 && text_ends_with(path, "/") && !path_is_remote(entry->path))
        path.length--;
    return !path.bytes[path.length] || entry_find(arena_string(arena, path), entry, err);
}

const char *invocation_path(const Invocation *call, size_t index) {
    const char *location = remap_one(call->operands[index], call->env, call->arena);
    return location_normalize(location_is_standard(location) ? "./-" : location, call->arena,
                              call->err);
}

bool invocation_entries(const Invocation *call, size_t first, size_t end, bool may_be_absent,
                        Entries *entries) {
    for (size_t i = first; i < end; i++) {
        const char *path = invocation_path(call, i);
        Entries matches = {0};
        if (!path || !glob_find(path, &matches, call->arena, call->err))
            return false;
        if (!matches.count && !may_be_absent)
            return error_set(call->err, ERROR_IO, NO_SPAN, "\"%s\" does not exist", path);
        for (size_t j = 0; j < matches.count; j++) {
            if (!drop_final_slashes(&matches.at[j], call->arena, call->err))
                return false;
            ARENA_APPEND(call->arena, entries->at, entries->count, matches.at[j]);
        }
    }
    return true;
}

bool invocation_data_files(const Invocation *call, size_t count, Listing *files) {
    Entries entries = {0};
    *files = (Listing){0};
    bool ok = invocation_entries(call, 0, count, false, &entries);
    for (size_t i = 0; ok && i < entries.count; i++)
        ok = listing_add_path(files, entries.at[i].path, call->arena, call->err);
    return ok;
}

bool run_cat(const Invocation *call) {
    Listing files;
    bool ok = invocation_data_files(call, call->operand_count, &files);
    for (size_t i = 0; ok && i < files.count; i++) {
        const Codec *codec = NULL;
        ok = (!invocation_has(call, "-text") ||
              codec_for_path(path_without_query(files.paths[i], call->arena), &codec, call->err)) &&
             input_file_pour(files.paths[i], codec, print_bytes, NULL, call->err);
    }
    return ok;
}

typedef bool (*Visit)(const Invocation *call, const Entry *entry);

/* With no operand, the working folder. */
static bool visit_operands(const Invocation *call, Visit visit) {
    Entries entries = {0};
    if (!call->operand_count)
        return visit(call, &(Entry){".", ENTRY_FOLDER});
    bool ok = invocation_entries(call, 0, call->operand_count, false, &entries);
    for (size_t i = 0; ok && i < entries.count; i++)
        ok = visit(call, &entries.at[i]);
    return ok;
}

static bool visit_contents(const Invocation *call, const Entry *folder, Visit visit) {
    Entries entries = {0};
    bool ok = entries_list(folder->path, text_of(""), &entries, call->arena, call->err);
    for (size_t i = 0; ok && i < entries.count; i++)
        ok = visit(call, &entries.at[i]);
    return ok;
}

static bool print_piece(const Invocation *call, const Entry *file, int64_t offset) {
    char bytes[HEAD_OR_TAIL_SIZE];
    ByteRange range = {offset > 0 ? (uint64_t)offset : 0, sizeof bytes, bytes};
    if (file->kind != ENTRY_FILE)
        return error_set(call->err, ERROR_IO, NO_SPAN, "\"%s\" is not a file", file->path);
    return byte_ranges_read(file->path, &range, 1, call->err) &&
           print_bytes(NULL, (Text){bytes, range.length}, call->err);
}

static bool print_head(const Invocation *call, const Entry *file) {
    return print_piece(call, file, 0);
}

static bool print_tail(const Invocation *call, const Entry *file) {
    return print_piece(call, file, file->size - HEAD_OR_TAIL_SIZE);
}

bool run_head(const Invocation *call) {
    return visit_operands(call, print_head);
}

bool run_tail(const Invocation *call) {
    return visit_operands(call, print_tail);
}

static const char *shown_path(const Entry *entry, Arena *arena) {
    return path_url(entry->is_link ? entry->path : path_resolve(entry->path, arena), arena);
}

/* As Pig prints it, with the one replica that a local file has. */
static bool print_entry(const Invocation *call, const Entry *entry) {
    const char *url = shown_path(entry, call->arena);
    if (entry->kind != ENTRY_FOLDER)
        return invocation_print(
            call, arena_printf(call->arena, "%s<r 1>\t%" PRId64 "\n", url, entry->size));
    return invocation_print(call, arena_printf(call->arena, "%s\t<dir>\n", url)) &&
           (!invocation_has(call, "-R") || invocation_has(call, "-d") || entry->is_link ||
            visit_contents(call, entry, print_entry));
}

static bool list_operand(const Invocation *call, const Entry *entry) {
    bool is_opened = entry->kind == ENTRY_FOLDER && !invocation_has(call, "-d");
    return is_opened ? visit_contents(call, entry, print_entry) : print_entry(call, entry);
}

bool run_list(const Invocation *call) {
    return visit_operands(call, list_operand);
}

typedef struct Tally {
    int64_t folders, files, bytes;
} Tally;

static bool add_to_tally(const Invocation *call, const Entry *entry, Tally *tally) {
    if (entry->kind != ENTRY_FOLDER) {
        tally->files++;
        tally->bytes += entry->size;
        return true;
    }
    tally->folders++;
    Entries entries = {0};
    bool ok = entries_list(entry->path, text_of(""), &entries, call->arena, call->err);
    for (const Entry *inner = entries.at; ok && inner < entries.at + entries.count; inner++)
        ok = (inner->is_link && inner->kind == ENTRY_FOLDER) || add_to_tally(call, inner, tally);
    return ok;
}

static const char *size_text(const Invocation *call, int64_t bytes) {
    static const char units[] = "KMGTPE";
    if (!invocation_has(call, "-h") || bytes < 1024)
        return arena_printf(call->arena, "%" PRId64, bytes);
    const char *unit = units;
    double size = (double)bytes / 1024;
    for (; size >= 1024; unit++)
        size /= 1024;
    return arena_printf(call->arena, "%.1f %c", size, *unit);
}

/* Hadoop's second column counts the replicas too. */
static bool print_usage(const Invocation *call, const Entry *entry) {
    Tally tally = {0};
    if (!add_to_tally(call, entry, &tally))
        return false;
    const char *size = size_text(call, tally.bytes);
    return invocation_print(call, arena_printf(call->arena, "%s  %s  %s\n", size, size,
                                               shown_path(entry, call->arena)));
}

static bool print_operand_usage(const Invocation *call, const Entry *entry) {
    bool is_opened = entry->kind == ENTRY_FOLDER && !invocation_has(call, "-s");
    return is_opened ? visit_contents(call, entry, print_usage) : print_usage(call, entry);
}

bool run_disk_usage(const Invocation *call) {
    return visit_operands(call, print_operand_usage);
}

static bool print_count(const Invocation *call, const Entry *entry) {
    Tally tally = {0};
    return add_to_tally(call, entry, &tally) &&
           invocation_print(call,
                            arena_printf(call->arena, "%12" PRId64 " %12" PRId64 " %18s %s\n",
                                         tally.folders, tally.files, size_text(call, tally.bytes),
                                         shown_path(entry, call->arena)));
}

bool run_count(const Invocation *call) {
    return visit_operands(call, print_count);
}

static bool test_entry(const Invocation *call, const Entry *entry) {
    const char *failure = entry->kind == ENTRY_ABSENT ? "a link to nothing"
                          : invocation_has(call, "-d") && entry->kind != ENTRY_FOLDER
                              ? "not a folder"
                          : invocation_has(call, "-f") && entry->kind != ENTRY_FILE ? "not a file"
                          : invocation_has(call, "-s") && !entry->size              ? "empty"
                          : invocation_has(call, "-z") && entry->size               ? "not empty"
                                                                                    : NULL;
    return !failure ||
           error_set(call->err, ERROR_IO, NO_SPAN, "\"%s\" is %s", entry->path, failure);
}

bool run_test(const Invocation *call) {
    return visit_operands(call, test_entry);
}
