/* webhdfs:// and swebhdfs://, by Hadoop's WebHDFS REST API, with its simple authentication. */
#include "data/json.h"
#include "data/number.h"
#include "io/transport/http.h"
#include "io/transport/location.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Exchange {
    HttpRequest request;
    HttpReply reply;
    Arena arena;
} Exchange;

/* The name node is starting, or is busy. */
static bool is_passing(const HttpReply *reply) {
    static const char retriable[] = "RetriableException";
    Text body = buffer_text(&reply->body);
    return reply->status == 403 && memmem(body.bytes, body.length, retriable, strlen(retriable));
}

static const char *user_of(Url url, Arena *arena) {
    const char *user = url.user.length ? url_unescape(url.user, arena) : getenv("HADOOP_USER_NAME");
    return user ? user : getenv("USER");
}

static bool call(Exchange *exchange, const char *path, const char *operation, Error *err) {
    Arena *arena = &exchange->arena;
    Url url = url_split(path);
    bool is_secure = text_is_word(url.scheme, "swebhdfs");
    bool has_port = memchr(url.host.bytes, ':', url.host.length) && !text_ends_with(url.host, "]");
    const char *user = user_of(url, arena);
    HttpRequest *request = &exchange->request;
    request->name = path;
    request->follows_redirects = true; /* To a data node. */
    request->is_passing = is_passing;
    request->url =
        arena_printf(arena, "%s://%.*s%s/webhdfs/v1%s?op=%s%s%s", is_secure ? "https" : "http",
                     TEXT_ARGS(url.host), has_port ? "" : (is_secure ? ":9871" : ":9870"),
                     *url.path ? url_escape(text_of(url.path), "/", arena) : "/", operation,
                     user ? "&user.name=" : "", user ? url_escape(text_of(user), "", arena) : "");
    return http_perform(request, &exchange->reply, err);
}

static bool finish(Exchange *exchange, bool ok) {
    buffer_free(&exchange->reply.body);
    arena_free(&exchange->arena);
    return ok;
}

/* A member of the reply's object; JSON_NULL if there is none. Only once for each reply. */
static Json reply_member(Exchange *exchange, const char *name) {
    Buffer *body = &exchange->reply.body;
    for (size_t i = 0; i < body->length; i++)
        if (is_space(body->bytes[i]))
            body->bytes[i] = ' ';
    buffer_repeat(body, '\0', 1 + JSON_PADDING);
    Json json;
    return json_read(json_skip_blanks(body->bytes), &json, 0) ? json_member(json, name) : (Json){0};
}

static bool fail(Exchange *exchange, Error *err) {
    Arena *arena = &exchange->arena;
    const char *reason = "the reply is not that of a WebHDFS server";
    if (!http_succeeded(&exchange->reply)) {
        Json message = json_member(reply_member(exchange, "RemoteException"), "message");
        reason =
            message.kind == JSON_STRING ? arena_string(arena, json_text(message, arena)) : NULL;
    }
    return http_fail(&exchange->request, &exchange->reply, reason, err);
}

static int64_t number_in(Json object, const char *name) {
    int64_t number;
    Json member = json_member(object, name);
    return member.kind == JSON_NUMBER && number_parse_integer(member.text, &number) ? number : -1;
}

static bool read_status(Json status, Entry *entry) {
    entry->kind =
        text_is(json_member(status, "type").text, "DIRECTORY") ? ENTRY_FOLDER : ENTRY_FILE;
    entry->size = number_in(status, "length");
    entry->modified = number_in(status, "modificationTime");
    return entry->size >= 0;
}

static bool find_status_and_id(Entry *entry, int64_t *id, Error *err) {
    Exchange exchange = {{"read"}};
    bool ok = call(&exchange, entry->path, "GETFILESTATUS", err);
    if (ok && http_succeeded(&exchange.reply)) {
        Json status = reply_member(&exchange, "FileStatus");
        *id = number_in(status, "fileId");
        ok = read_status(status, entry) || fail(&exchange, err);
    } else if (ok && exchange.reply.status != HTTP_NOT_FOUND) {
        entry->kind = exchange.reply.status == 403 ? ENTRY_DENIED : ENTRY_ABSENT;
        ok = fail(&exchange, err);
    }
    return finish(&exchange, ok);
}

static bool find_status(Entry *entry, Error *err) {
    return find_status_and_id(entry, &(int64_t){0}, err);
}

static bool add_statuses(Json statuses, const char *folder, Entries *entries, Arena *arena) {
    Json list = json_member(statuses, "FileStatus"), key, status;
    if (list.kind != JSON_ARRAY)
        return false;
    for (JsonWalk walk = json_walk(list.text.bytes); json_next(&walk, &key, &status);) {
        Json suffix = json_member(status, "pathSuffix");
        if (suffix.kind != JSON_STRING)
            return false;
        const char *name = arena_string(arena, json_text(suffix, arena));
        Entry entry = {path_join(folder, name, arena)};
        if (!*name || strchr(name, '/') || !read_status(status, &entry))
            return false;
        ARENA_APPEND(arena, entries->at, entries->count, entry);
    }
    return true;
}

/* Hadoop before 2.8 has no pages, and refuses the operation as a bad request. */
static bool list_at_once(Exchange *exchange, const char *folder, Entries *entries, Arena *arena,
                         Error *err) {
    return call(exchange, folder, "LISTSTATUS", err) &&
           ((http_succeeded(&exchange->reply) &&
             add_statuses(reply_member(exchange, "FileStatuses"), folder, entries, arena)) ||
            fail(exchange, err));
}

static bool list_pages(Exchange *exchange, const char *folder, Entries *entries, Arena *arena,
                       Error *err) {
    for (const char *operation = "LISTSTATUS_BATCH"; call(exchange, folder, operation, err);) {
        size_t earlier_count = entries->count;
        if (exchange->reply.status == 400 && earlier_count == 0)
            return list_at_once(exchange, folder, entries, arena, err);
        if (!http_succeeded(&exchange->reply))
            return fail(exchange, err);
        Json page = reply_member(exchange, "DirectoryListing");
        int64_t remaining = number_in(page, "remainingEntries");
        if (!add_statuses(json_member(json_member(page, "partialListing"), "FileStatuses"), folder,
                          entries, arena) ||
            remaining < 0 || (remaining && entries->count == earlier_count))
            return fail(exchange, err);
        if (!remaining)
            return true;
        Text last = text_of(entry_name(&entries->at[entries->count - 1]));
        operation =
            arena_printf(arena, "LISTSTATUS_BATCH&startAfter=%s", url_escape(last, "", arena));
    }
    return false;
}

static bool list(const char *folder, Text prefix, Entries *entries, Arena *arena, Error *err) {
    Exchange exchange = {{"list"}};
    return finish(&exchange, list_pages(&exchange, folder, entries, arena, err));
}

static bool find_version(RangeRead *read, Error *err) {
    Entry entry = {read->path};
    int64_t id = 0;
    if (!find_status_and_id(&entry, &id, err))
        return false;
    read->file_size = entry.size;
    read->modified = entry.modified;
    snprintf(read->version, sizeof read->version, "%" PRId64 " %" PRId64, id, entry.modified);
    return entry.kind == ENTRY_FILE ||
           error_set(err, ERROR_IO, NO_SPAN, "cannot read \"%s\": there is no such file",
                     read->path);
}

static bool open_range(RangeRead *read, Error *err) {
    Exchange exchange = {{"read", .abandoned = read->abandoned}};
    const char *operation = arena_printf(&exchange.arena, "OPEN&offset=%" PRIu64 "&length=%zu",
                                         read->offset, read->length);
    bool ok = call(&exchange, read->path, operation, err) &&
              (http_succeeded(&exchange.reply) || fail(&exchange, err));
    read->bytes = exchange.reply.body;
    exchange.reply.body = (Buffer){0};
    return finish(&exchange, ok);
}

/* The bytes come with no mark of their version, so the file is looked at before and after. */
static bool read_range(RangeRead *read, Error *err) {
    if (!find_version(read, err))
        return false;
    RangeRead before = *read;
    if (read->offset >= (uint64_t)read->file_size)
        return true;
    if (!open_range(read, err) || !find_version(read, err))
        return false;
    return (before.file_size == read->file_size && strcmp(before.version, read->version) == 0) ||
           fail_file_changed(read->path, err);
}

const FileSystem webhdfs_files = {find_status, list, .read = read_range};
