#include "io/transport/s3_call.h"

#include "base/map.h"
#include "io/transport/location.h"
#include "io/transport/s3_account.h"

#include <libxml/parser.h>
#include <openssl/sha.h>
#include <pthread.h>

/* The regions of the buckets that turned out not to be where we looked. */
static struct {
    pthread_mutex_t lock;
    Map by_bucket;
    Arena arena;
} regions = {PTHREAD_MUTEX_INITIALIZER};

/* Gives what is known, once it has learnt `region` if that is not NULL. */
static const char *region_of(Text bucket, const char *region) {
    pthread_mutex_lock(&regions.lock);
    if (region)
        map_put(&regions.by_bucket, bucket, arena_string(&regions.arena, text_of(region)),
                &regions.arena);
    region = map_get(&regions.by_bucket, bucket);
    pthread_mutex_unlock(&regions.lock);
    return region;
}

static bool has_code(const HttpReply *reply, const char *element) {
    Text body = buffer_text(&reply->body);
    return memmem(body.bytes, body.length, element, strlen(element));
}

/* An upload that went quiet is a bad request, and one that fails late still has the status 200. */
static bool write_may_pass(const HttpReply *reply) {
    return has_code(reply, "<Code>RequestTimeout</Code>") ||
           has_code(reply, "<Code>InternalError</Code>") ||
           has_code(reply, "<Code>SlowDown</Code>");
}

/* With this in the signature, the server refuses a body that was damaged on the way. */
static const char *digest_header(Text body, Arena *arena) {
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)(body.bytes ? body.bytes : ""), body.length, digest);
    Buffer header = {0};
    buffer_add(&header, "x-amz-content-sha256: ");
    buffer_add_hex(&header, (Text){(const char *)digest, sizeof digest});
    return buffer_finish(&header, arena);
}

static bool send_to_region(S3Call *call, Url url, const S3Account *account, Error *err) {
    Arena *arena = &call->arena;
    HttpRequest *request = &call->request;
    const char *key = call->is_for_bucket ? "/" : url_escape(text_of(url.path), "/", arena);
    request->url = arena_printf(arena, "%s%s%s%s", s3_bucket_url(account, url.host, arena), key,
                                call->query ? "?" : "", call->query ? call->query : "");
    request->aws_scope = arena_printf(arena, "aws:amz:%s:s3", account->region);
    return http_perform(request, &call->reply, err);
}

bool s3_send(S3Call *call, Error *err) {
    Arena *arena = &call->arena;
    HttpRequest *request = &call->request;
    Url url = url_split(request->name);
    S3Account account;
    if (!s3_account_find(url, &account, arena, err))
        return false;
    const char *known_region = region_of(url.host, NULL);
    account.region = known_region ? known_region : account.region;
    call->is_anonymous = !account.key;
    request->aws_key = account.key;
    request->aws_secret = account.secret;
    request->ca_bundle = account.ca_bundle;
    request->headers[1] = digest_header(request->body, arena);
    if (account.key && account.token)
        request->headers[2] = arena_printf(arena, "x-amz-security-token: %s", account.token);
    if (request->body.bytes) {
        request->headers[3] = "Content-Type: application/octet-stream";
        request->is_passing = write_may_pass;
    }
    if (!send_to_region(call, url, &account, err))
        return false;
    const char *region = call->reply.bucket_region;
    if (http_succeeded(&call->reply) || !s3_is_name(text_of(region)) ||
        strcmp(region, account.region) == 0)
        return true;
    account.region = region_of(url.host, region);
    return send_to_region(call, url, &account, err);
}

xmlNode *s3_reply_element(S3Call *call, const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    Text body = text_trim(buffer_text(&call->reply.body)); /* Blanks keep a slow reply alive. */
    if (!call->document && body.length)
        call->document = xmlReadMemory(body.bytes, (int)body.length, NULL, NULL,
                                       XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING |
                                           XML_PARSE_NOCDATA);
    xmlNode *root = xmlDocGetRootElement(call->document);
    return xml_is(root, name) ? root : NULL;
}

const char *xml_child_text(xmlNode *parent, const char *name) {
    xmlNode *child = xmlFirstElementChild(parent);
    while (child && !xml_is(child, name))
        child = xmlNextElementSibling(child);
    return child && xmlNodeIsText(child->children) ? (const char *)child->children->content : "";
}

bool s3_check(S3Call *call, Error *err) {
    xmlNode *error = s3_reply_element(call, "Error");
    if (!error && http_succeeded(&call->reply))
        return true;
    http_fail(&call->request, &call->reply,
              error ? arena_printf(&call->arena, "%s: %s", xml_child_text(error, "Code"),
                                   xml_child_text(error, "Message"))
                    : NULL,
              err);
    if (call->is_anonymous && call->reply.status == 403)
        error_hint(err, "no keys were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
                        "put them in ~/.aws/credentials");
    return false;
}

bool s3_finish(S3Call *call, bool ok) {
    if (call->document)
        xmlFreeDoc(call->document);
    buffer_free(&call->reply.body);
    arena_free(&call->arena);
    return ok;
}

bool s3_perform(S3Call *call, Error *err) {
    return s3_finish(call, s3_send(call, err) && s3_check(call, err));
}
