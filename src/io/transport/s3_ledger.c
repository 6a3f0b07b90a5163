#include "io/transport/s3_ledger.h"

#include "base/hash.h"
#include "io/transport/errand.h"
#include "io/transport/location.h"
#include "io/transport/s3_call.h"
#include "io/transport/s3_files.h"
#include "io/transport/surroundings.h"

#include <inttypes.h>
#include <sys/random.h>

static const char open_mark[] = "open";

const char *s3_ledger_open(const char *target, Arena *arena) {
    uint64_t unique;
    if (getrandom(&unique, sizeof unique, 0) < 0)
        return NULL;
    const char *ledger = arena_printf(arena, "%.*s/.mpig-%016" PRIx64,
                                      (int)(strrchr(target, '/') - target), target, unique);
    return s3_put_object(path_join(ledger, open_mark, arena), text_of(""), &(Error){0}) ? ledger
                                                                                        : NULL;
}

static const char *entry_for(const char *ledger, const char *query, Arena *arena) {
    return arena_printf(arena, "%s/%016" PRIx64, ledger, hash_bytes(query, strlen(query)));
}

/* An entry holds the query, a line break, and the path without the keys that may lead it. */
bool s3_ledger_enter(const char *ledger, const char *path, const char *query, Error *err) {
    Arena arena = {0};
    const char *entry = entry_for(ledger, query, &arena);
    Text contents = text_of(arena_printf(&arena, "%s\n%s", query, url_split(path).path));
    Entry mark;
    bool ok = s3_put_object(entry, contents, err) &&
              entry_find(path_join(ledger, open_mark, &arena), &mark, err) &&
              (mark.kind == ENTRY_FILE ||
               error_set(err, ERROR_IO, NO_SPAN, "the job that writes \"%s\" has ended", path));
    if (!ok)
        s3_remove_object(entry, true, &(Error){0});
    arena_free(&arena);
    return ok;
}

static bool abort_entry(void *entries, size_t index, Error *err) {
    const char *entry = ((const Entries *)entries)->at[index].path;
    S3Call call = {{"read", entry, "GET", .must_finish = true}};
    Error ignored;
    char *path = NULL, *query = NULL;
    if (s3_send(&call, &ignored) && s3_check(&call, &ignored)) {
        path = arena_string(&call.arena, buffer_text(&call.reply.body));
        query = strsep(&path, "\n");
    }
    if (path)
        upload_abort(
            arena_printf(&call.arena, "%.*s%s", (int)(url_split(entry).path - entry), entry, path),
            query);
    return s3_finish(&call, true);
}

void s3_ledger_close(const char *ledger, Upload *const *adopted, size_t count) {
    Arena arena = {0};
    Error ignored;
    Entries all = {0}, left = {0};
    Map known = {0};
    for (size_t i = 0; i < count; i++)
        map_put(&known, text_of(entry_for(ledger, upload_query(adopted[i]), &arena)), ledger,
                &arena);
    s3_remove_object(path_join(ledger, open_mark, &arena), true, &ignored);
    s3_list_objects(ledger, true, &all, &arena, &ignored);
    for (size_t i = 0; i < all.count; i++)
        if (!map_get(&known, text_of(all.at[i].path)))
            ARENA_APPEND(&arena, left.at, left.count, all.at[i]);
    errands_for_each(left.count, abort_entry, &left, &ignored);
    s3_remove_objects(all, true, &ignored);
    arena_free(&arena);
}
