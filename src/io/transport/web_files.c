/* http:// and https://, where a URL is one file. */
#include "io/transport/http.h"

#include "io/transport/location.h"

static bool get_range(RangeRead *read, bool *is_absent, Error *err) {
    Arena arena = {0};
    HttpReply reply = {0};
    HttpRequest request = {"read", read->path, .follows_redirects = true};
    /* As a browser does, for what people type unescaped. */
    request.url = url_escape(text_of(read->path), "%:/?#[]@!$&'()*+,;=", &arena);
    http_ask_for_range(&request, read, &arena);
    bool ok = http_perform(&request, &reply, err);
    if (ok && is_absent && reply.status == HTTP_NOT_FOUND)
        *is_absent = true;
    else if (ok)
        ok = http_has_range(&reply) ? http_take_range(&request, &reply, read, err)
                                    : http_fail(&request, &reply, NULL, err);
    buffer_free(&reply.body);
    arena_free(&arena);
    return ok;
}

static bool read_range(RangeRead *read, Error *err) {
    return get_range(read, NULL, err);
}

/* Not by HEAD, for which a signed URL does not hold. */
static bool find_status(Entry *entry, Error *err) {
    RangeRead read = {entry->path, .length = 1};
    bool is_absent = false, ok = get_range(&read, &is_absent, err);
    entry->kind = is_absent ? ENTRY_ABSENT : ENTRY_FILE;
    entry->size = read.file_size < 0 ? (int64_t)read.bytes.length : read.file_size;
    entry->modified = read.modified < 0 ? 0 : read.modified;
    buffer_free(&read.bytes);
    return ok;
}

const FileSystem web_files = {find_status, .read = read_range};
