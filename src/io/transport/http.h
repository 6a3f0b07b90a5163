/* http.h: one request, tried again a few times if it fails in a way that tends to pass.
 * Any thread may make one. Ctrl-C ends it. */
#pragma once

#include "io/transport/file_system.h"

enum { HTTP_HEADERS_MAX = 4, HTTP_NOT_FOUND = 404 };

/* Starts zeroed. The caller frees `body`. */
typedef struct HttpReply {
    long status;
    Buffer body;
    int64_t length;   /* As announced. This and the next are negative if unknown. */
    int64_t modified; /* In milliseconds since 1970. */
    char etag[128], range[96], bucket_region[64];
} HttpReply;

typedef struct HttpRequest {
    const char *action, *name; /* A failure reads: cannot `action` "`name`". */
    const char *method;        /* NULL for GET. */
    const char *url;
    const char *headers[HTTP_HEADERS_MAX];        /* Any may be NULL. */
    Text body;                                    /* Sent if it has `bytes`. */
    const char *aws_scope, *aws_key, *aws_secret; /* Signs the request, if there is a key. */
    const char *ca_bundle;                        /* In place of the system's. */
    bool follows_redirects;
    bool must_finish; /* Even after Ctrl-C, as when cleaning up. */
    const atomic_bool *abandoned;

    /* Optional. Whether this reply is worth another try, beyond what HTTP says. */
    bool (*is_passing)(const HttpReply *reply);

    /* Optional. It is offered the body of a reply of status 200 that has grown too long. */
    RangeRead *overflows_into;
} HttpRequest;

/* Succeeds if there was a reply, whatever its status. */
bool http_perform(const HttpRequest *request, HttpReply *reply, Error *err);

static inline bool http_succeeded(const HttpReply *reply) {
    return reply->status / 100 == 2;
}

/* Reports a reply that is unwanted, with the server's own `reason` if there is one. */
bool http_fail(const HttpRequest *request, const HttpReply *reply, const char *reason, Error *err);

/* Makes `request` ask for the range. `arena` must outlive the request. */
void http_ask_for_range(HttpRequest *request, RangeRead *read, Arena *arena);

/* Whether the reply to such a request says something of the file, rather than of a failure. */
bool http_has_range(const HttpReply *reply);

/* Fills in `read`, and takes the body. */
bool http_take_range(const HttpRequest *request, HttpReply *reply, RangeRead *read, Error *err);

/* Whether it is where clouds hand out a machine's keys. No URL or redirect can lead there. */
struct sockaddr;
bool address_is_metadata(const struct sockaddr *address);
