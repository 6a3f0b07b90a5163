#include "io/transport/http.h"

#include "data/number.h"
#include "io/transport/curl_library.h"
#include "io/transport/surroundings.h"

#include <inttypes.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    ATTEMPTS_MAX = 5,
    FIRST_PAUSE_MS = 100,
    PAUSE_MAX_MS = 30000,
    CANCEL_POLL_MS = 20,
    CONNECT_SECONDS = 10,
    SILENCE_SECONDS = 60,
    REDIRECTS_MAX = 10,
    RECEIVE_SIZE = 256 << 10,
    OVERFLOW_SIZE = 1 << 20,
    RESERVED_MAX = 8 << 20,
    BODY_MAX = 256 << 20,
    REASON_MAX = 300,
};

typedef struct Attempt {
    const HttpRequest *request;
    HttpReply *reply;
    CURL *handle;
    bool has_overflowed; /* Part of the body is gone, so there can be no other attempt. */
    bool has_enough, is_forbidden;
    char failure[CURL_ERROR_SIZE];
} Attempt;

static bool is_called_off(const HttpRequest *request) {
    return (request->abandoned && *request->abandoned) ||
           (!request->must_finish && *surroundings.cancelled);
}

static int on_progress(void *data, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent) {
    return is_called_off(((Attempt *)data)->request);
}

static size_t on_bytes(char *bytes, size_t size, size_t count, void *data) {
    Attempt *attempt = data;
    Buffer *body = &attempt->reply->body;
    RangeRead *read = attempt->request->overflows_into;
    curl_off_t announced = 0;
    if (!body->length &&
        !libcurl.easy_getinfo(attempt->handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced) &&
        announced > 0)
        buffer_reserve(body, size_min((size_t)announced, RESERVED_MAX));
    buffer_add_bytes(body, bytes, count);
    if (read && body->length > size_max(read->length, OVERFLOW_SIZE)) {
        long status = 0;
        libcurl.easy_getinfo(attempt->handle, CURLINFO_RESPONSE_CODE, &status);
        attempt->has_overflowed = status == 200;
        attempt->has_enough = status != 200 || !read->overflow || !read->overflow(read, body);
        read->is_cut_short = attempt->has_overflowed && attempt->has_enough;
    }
    return attempt->has_enough || body->length > BODY_MAX ? 0 : count;
}

static void copy_header(Text line, const char *name, char *out, size_t size) {
    size_t length = strlen(name);
    if (text_starts_with(line, "HTTP/")) /* Another reply begins, as after a redirect. */
        *out = '\0';
    else if (line.length > length && text_is_word((Text){line.bytes, length}, name))
        snprintf(out, size, "%.*s", TEXT_ARGS(text_trim(text_from(line, length))));
}

static size_t on_header(char *bytes, size_t size, size_t count, void *data) {
    HttpReply *reply = data;
    Text line = {bytes, count};
    copy_header(line, "ETag:", reply->etag, sizeof reply->etag);
    copy_header(line, "Content-Range:", reply->range, sizeof reply->range);
    copy_header(line, "x-amz-bucket-region:", reply->bucket_region, sizeof reply->bucket_region);
    return count;
}

bool address_is_metadata(const struct sockaddr *address) {
    static const uint8_t link_local[] = {169, 254}, amazon[] = {0xfd, 0x00, 0x0e, 0xc2};
    if (address->sa_family == AF_INET)
        return !memcmp(&((const struct sockaddr_in *)address)->sin_addr, link_local,
                       sizeof link_local);
    if (address->sa_family != AF_INET6)
        return false;
    const struct in6_addr *wide = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return IN6_IS_ADDR_V4MAPPED(wide) ? !memcmp(wide->s6_addr + 12, link_local, sizeof link_local)
                                      : !memcmp(wide->s6_addr, amazon, sizeof amazon);
}

static curl_socket_t open_socket(void *data, curlsocktype purpose, struct curl_sockaddr *address) {
    if (address_is_metadata(&address->addr)) {
        ((Attempt *)data)->is_forbidden = true;
        return CURL_SOCKET_BAD;
    }
    /* The commands that a script runs must not inherit a connection. */
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

static void set_policy(CURL *handle, Attempt *attempt) {
    libcurl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    libcurl.easy_setopt(handle, CURLOPT_USERAGENT, "mpig");
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    libcurl.easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    libcurl.easy_setopt(handle, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    libcurl.easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
    libcurl.easy_setopt(handle, CURLOPT_HEADERDATA, attempt->reply);
    libcurl.easy_setopt(handle, CURLOPT_MAXREDIRS, (long)REDIRECTS_MAX);
    libcurl.easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
    libcurl.easy_setopt(handle, CURLOPT_FILETIME, 1L);
    libcurl.easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_SIZE);
    libcurl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    libcurl.easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    libcurl.easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)SILENCE_SECONDS);
    libcurl.easy_setopt(handle, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    libcurl.easy_setopt(handle, CURLOPT_OPENSOCKETDATA, attempt);
    libcurl.easy_setopt(handle, CURLOPT_ERRORBUFFER, attempt->failure);
    libcurl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_bytes);
    libcurl.easy_setopt(handle, CURLOPT_WRITEDATA, attempt);
    libcurl.easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    libcurl.easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, on_progress);
    libcurl.easy_setopt(handle, CURLOPT_XFERINFODATA, attempt);
}

/* Returns the list of headers, to be freed after the request. */
static struct curl_slist *set_request(CURL *handle, const HttpRequest *request) {
    struct curl_slist *headers = NULL;
    for (size_t i = 0; i < HTTP_HEADERS_MAX; i++)
        if (request->headers[i])
            headers = libcurl.slist_append(headers, request->headers[i]);
    libcurl.easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    libcurl.easy_setopt(handle, CURLOPT_URL, request->url);
    libcurl.easy_setopt(handle, CURLOPT_FOLLOWLOCATION, (long)request->follows_redirects);
    libcurl.easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->method && strcmp(request->method, "HEAD") == 0)
        libcurl.easy_setopt(handle, CURLOPT_NOBODY, 1L);
    if (request->body.bytes) {
        libcurl.easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.length);
        libcurl.easy_setopt(handle, CURLOPT_POSTFIELDS, request->body.bytes);
    }
    if (request->aws_key) {
        libcurl.easy_setopt(handle, CURLOPT_AWS_SIGV4, request->aws_scope);
        libcurl.easy_setopt(handle, CURLOPT_USERNAME, request->aws_key);
        libcurl.easy_setopt(handle, CURLOPT_PASSWORD, request->aws_secret);
    }
    if (request->ca_bundle)
        libcurl.easy_setopt(handle, CURLOPT_CAINFO, request->ca_bundle);
    return headers;
}

static void read_headers(CURL *handle, HttpReply *reply) {
    curl_off_t length = -1, seconds = -1;
    libcurl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &reply->status);
    libcurl.easy_getinfo(handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    libcurl.easy_getinfo(handle, CURLINFO_FILETIME_T, &seconds);
    reply->length = length;
    reply->modified = seconds * 1000;
}

static bool may_pass(const Attempt *attempt, CURLcode code) {
    long status = attempt->reply->status;
    switch (code) {
    case CURLE_OK:
        return status == 408 || status == 429 || status == 500 ||
               (status >= 502 && status <= 504) ||
               (attempt->request->is_passing && attempt->request->is_passing(attempt->reply));
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return !attempt->has_overflowed && !attempt->is_forbidden;
    default:
        return false;
    }
}

/* Twice as long each time, or as the server asks. Chance keeps many clients from coming in step. */
static void pause_before_retry(const Attempt *attempt, int failure_count) {
    curl_off_t asked_seconds = 0;
    libcurl.easy_getinfo(attempt->handle, CURLINFO_RETRY_AFTER, &asked_seconds);
    uint16_t chance = 0;
    if (getrandom(&chance, sizeof chance, 0) < 0)
        chance = 0;
    size_t half = (size_t)FIRST_PAUSE_MS << failure_count >> 2;
    size_t pause = size_max(half + chance % half, size_min(asked_seconds, PAUSE_MAX_MS) * 1000);
    for (size_t waited = 0;
         waited < size_min(pause, PAUSE_MAX_MS) && !is_called_off(attempt->request);
         waited += CANCEL_POLL_MS)
        usleep(CANCEL_POLL_MS * 1000);
}

static CURLcode try_until_settled(Attempt *attempt) {
    for (int count = 1; !is_called_off(attempt->request); count++) {
        attempt->reply->body.length = 0;
        attempt->has_enough = false;
        CURLcode code = libcurl.easy_perform(attempt->handle);
        read_headers(attempt->handle, attempt->reply);
        if (attempt->has_enough)
            code = CURLE_OK;
        if (count == ATTEMPTS_MAX || !may_pass(attempt, code))
            return code;
        pause_before_retry(attempt, count);
    }
    return CURLE_ABORTED_BY_CALLBACK;
}

bool http_perform(const HttpRequest *request, HttpReply *reply, Error *err) {
    Attempt attempt = {request, reply, curl_handle_take(err)};
    if (!attempt.handle)
        return false;
    /* Older ones leave out of the signature headers that S3 wants in it. */
    if (request->aws_key &&
        libcurl.version_info(CURLVERSION_NOW)->version_num < CURL_VERSION_BITS(7, 86, 0)) {
        curl_handle_return(attempt.handle);
        return error_set(err, ERROR_IO, NO_SPAN,
                         "to use keys for S3, libcurl must be 7.86 or later");
    }
    set_policy(attempt.handle, &attempt);
    struct curl_slist *headers = set_request(attempt.handle, request);
    CURLcode code = try_until_settled(&attempt);
    curl_handle_return(attempt.handle);
    libcurl.slist_free_all(headers);
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return error_interrupted(err);
    return code == CURLE_OK ||
           error_set(err, ERROR_IO, NO_SPAN, "cannot %s \"%s\": %s", request->action, request->name,
                     attempt.is_forbidden ? "mpig does not contact a cloud's metadata address"
                     : attempt.failure[0] ? attempt.failure
                                          : libcurl.easy_strerror(code));
}

bool http_fail(const HttpRequest *request, const HttpReply *reply, const char *reason, Error *err) {
    int length = 0;
    while (reason && (unsigned char)reason[length] >= ' ' && length < REASON_MAX)
        length++;
    return error_set(err, ERROR_IO, NO_SPAN, "cannot %s \"%s\": %.*s (HTTP %ld)", request->action,
                     request->name, length ? length : REASON_MAX,
                     length                            ? reason
                     : reply->status == HTTP_NOT_FOUND ? "it does not exist"
                     : reply->status >= 500            ? "the server failed"
                                                       : "the server refused",
                     reply->status);
}

void http_ask_for_range(HttpRequest *request, RangeRead *read, Arena *arena) {
    request->headers[0] = arena_printf(arena, "Range: bytes=%" PRIu64 "-%" PRIu64, read->offset,
                                       read->offset + read->length - 1);
    request->abandoned = read->abandoned;
    request->overflows_into = read;
}

bool http_has_range(const HttpReply *reply) {
    return reply->status == 200 || reply->status == 206 || reply->status == 416;
}

/* The number between two marks in "bytes 0-99/1234", or -1. */
static int64_t range_number(const char *range, char before, char after) {
    const char *start = strchr(range, before), *end = start ? strchr(start + 1, after) : NULL;
    int64_t number;
    return end && number_parse_integer(text_between(start + 1, end), &number) ? number : -1;
}

bool http_take_range(const HttpRequest *request, HttpReply *reply, RangeRead *read, Error *err) {
    read->is_whole = reply->status == 200;
    read->modified = reply->modified;
    read->file_size = read->is_whole ? reply->length : range_number(reply->range, '/', '\0');
    snprintf(read->version, sizeof read->version, "%s %" PRId64, reply->etag, reply->modified);
    if (reply->status == 416) { /* The range starts at or after the end. */
        read->file_size = (int64_t)read->offset;
        return true;
    }
    if (!read->is_whole && (range_number(reply->range, ' ', '-') != (int64_t)read->offset ||
                            read->file_size < 0 || reply->body.length > read->length))
        return http_fail(request, reply, "the server sent another range than was asked for", err);
    read->bytes = reply->body;
    reply->body = (Buffer){0};
    return true;
}
