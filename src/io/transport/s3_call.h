/* s3_call.h: one signed request to S3, and the XML of its reply. */
#pragma once

#include "io/transport/http.h"

#include <libxml/tree.h>

typedef struct S3Call {
    HttpRequest request; /* Its `name` is the s3:// path. The caller may use the first header. */
    const char *query;   /* Escaped, and sorted by name, as the signature needs. May be NULL. */
    bool is_for_bucket;  /* Rather than for the path's key. */

    HttpReply reply;
    xmlDoc *document;
    Arena arena;
    bool is_anonymous;
} S3Call;

/* Succeeds if there was a reply, whatever its status. */
bool s3_send(S3Call *call, Error *err);

/* Fails with the server's reason unless the reply tells of success. */
bool s3_check(S3Call *call, Error *err);

/* The reply's top element, if it has that name. */
xmlNode *s3_reply_element(S3Call *call, const char *name);

/* Frees the call's memory, and returns `ok`. */
bool s3_finish(S3Call *call, bool ok);

/* Sends, checks and finishes. */
bool s3_perform(S3Call *call, Error *err);

static inline bool xml_is(const xmlNode *node, const char *name) {
    return node && strcmp((const char *)node->name, name) == 0;
}

/* The text in the first child of that name, or "". It lasts as long as the call. */
const char *xml_child_text(xmlNode *parent, const char *name);
