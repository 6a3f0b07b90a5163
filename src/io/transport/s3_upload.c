#include "io/transport/s3_upload.h"

#include "io/transport/errand.h"
#include "io/transport/location.h"
#include "io/transport/s3_call.h"
#include "io/transport/s3_files.h"
#include "io/transport/s3_ledger.h"

#include <libxml/entities.h>
#include <openssl/evp.h>
#include <stdlib.h>

/* S3 takes 10,000 parts, each but the last of 5 MB to 5 GB. To double their size after every
 * thousand reaches its largest object, 5 TB, while a small one takes little memory. */
enum { FIRST_PART_SIZE = 8 << 20, PARTS_OF_A_SIZE = 1000, PARTS_AT_ONCE = 4 };

typedef struct Part {
    Errand errand;
    const struct Upload *upload;
    size_t number; /* From 1. Zero once it has been collected. */
    Buffer bytes;
    char etag[sizeof((HttpReply){0}).etag];
} Part;

struct Upload {
    const char *path, *ledger;
    const char *query; /* With the id of the multipart upload, once there is one. */
    bool is_settled;   /* It has been published, or handed over. */
    Buffer held;
    Part parts[PARTS_AT_ONCE];
    size_t part_count;
    Buffer manifest, digests; /* Of the parts that have been collected. */
    atomic_bool abandoned;
    Arena arena;
};

Upload *upload_new_in_ledger(const char *path, const char *ledger) {
    Upload *upload = NEW(Upload);
    upload->path = path;
    upload->ledger = ledger;
    return upload;
}

Upload *upload_new(const char *path) {
    return upload_new_in_ledger(path, NULL);
}

const char *upload_path(const Upload *upload) {
    return upload->path;
}

const char *upload_query(const Upload *upload) {
    return upload->query;
}

static bool begin_multipart(Upload *upload, Error *err) {
    S3Call call = {{"write to", upload->path, "POST", .body = text_of(""), .must_finish = true},
                   "uploads="};
    if (!s3_send(&call, err) || !s3_check(&call, err))
        return s3_finish(&call, false);
    const char *id =
        xml_child_text(s3_reply_element(&call, "InitiateMultipartUploadResult"), "UploadId");
    if (*id)
        upload->query =
            arena_printf(&upload->arena, "uploadId=%s", url_escape(text_of(id), "", &call.arena));
    buffer_add(&upload->manifest, "<CompleteMultipartUpload>");
    return s3_finish(&call, *id || http_fail(&call.request, &call.reply,
                                             "the server gave the upload no id", err)) &&
           (!upload->ledger || s3_ledger_enter(upload->ledger, upload->path, upload->query, err));
}

static bool send_part(Errand *errand, Error *err) {
    Part *part = (Part *)errand;
    S3Call call = {{"write to", part->upload->path, "PUT", .body = buffer_text(&part->bytes),
                    .abandoned = &part->upload->abandoned}};
    call.query = arena_printf(&call.arena, "partNumber=%zu&%s", part->number, part->upload->query);
    bool ok = s3_send(&call, err) && s3_check(&call, err);
    memcpy(part->etag, call.reply.etag, sizeof part->etag);
    return s3_finish(&call, ok);
}

static bool collect_part(Upload *upload, Part *part, Error *err) {
    if (!errand_wait(&part->errand, err))
        return false;
    if (part->number) {
        xmlChar *etag = xmlEncodeSpecialChars(NULL, (const xmlChar *)part->etag);
        buffer_printf(&upload->manifest, "<Part><PartNumber>%zu</PartNumber><ETag>%s</ETag></Part>",
                      part->number, (const char *)etag);
        xmlFree(etag);
        for (const char *at = part->etag + (part->etag[0] == '"');
             hex_digit(at[0]) >= 0 && hex_digit(at[1]) >= 0; at += 2)
            buffer_add_char(&upload->digests, (char)(hex_digit(at[0]) * 16 + hex_digit(at[1])));
    }
    part->number = 0;
    return true;
}

static bool send_held(Upload *upload, Error *err) {
    Part *part = &upload->parts[upload->part_count % PARTS_AT_ONCE];
    if ((!upload->query && !begin_multipart(upload, err)) || !collect_part(upload, part, err))
        return false;
    Buffer spare = part->bytes;
    part->bytes = upload->held;
    part->upload = upload;
    part->number = ++upload->part_count;
    upload->held = spare;
    upload->held.length = 0;
    return errand_start(&part->errand, send_part, err);
}

bool upload_write(Upload *upload, Text bytes, Error *err) {
    while (bytes.length) {
        size_t part_size = (size_t)FIRST_PART_SIZE << upload->part_count / PARTS_OF_A_SIZE;
        size_t length = size_min(bytes.length, part_size - upload->held.length);
        buffer_add_bytes(&upload->held, bytes.bytes, length);
        bytes = text_from(bytes, length);
        if (upload->held.length == part_size && !send_held(upload, err))
            return false;
    }
    return true;
}

bool upload_flush(Upload *upload, Error *err) {
    bool must_send = upload->query ? upload->held.length > 0 : upload->ledger != NULL;
    bool ok = !must_send || send_held(upload, err);
    for (size_t i = 0; ok && i < PARTS_AT_ONCE; i++)
        ok = collect_part(upload, &upload->parts[(upload->part_count + i) % PARTS_AT_ONCE], err);
    return ok;
}

/* If the reply to a completion is lost, the next try finds no upload. The object's ETag, which is
 * the MD5 of those of its parts, then tells whether the first try made it. */
static bool has_appeared(const Upload *upload) {
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length;
    if (!EVP_Digest(upload->digests.bytes, upload->digests.length, digest, &length, EVP_md5(),
                    NULL))
        return false;
    S3Call call = {{"look for", upload->path, "HEAD", .must_finish = true}};
    Buffer hex = {0};
    buffer_add_hex(&hex, (Text){(const char *)digest, length});
    const char *etag = buffer_finish(&hex, &call.arena);
    return s3_finish(&call, s3_send(&call, &(Error){0}) && strstr(call.reply.etag, etag));
}

bool upload_publish(Upload *upload, Error *err) {
    if (!upload->query)
        return s3_put_object(upload->path, buffer_text(&upload->held), err);
    if (!upload_flush(upload, err))
        return false;
    buffer_add(&upload->manifest, "</CompleteMultipartUpload>");
    S3Call call = {{"write to", upload->path, "POST", .body = buffer_text(&upload->manifest),
                    .must_finish = true},
                   upload->query};
    bool ok = s3_send(&call, err);
    if (ok && !(call.reply.status == HTTP_NOT_FOUND && has_appeared(upload)))
        ok = s3_check(&call, err) &&
             (s3_reply_element(&call, "CompleteMultipartUploadResult") ||
              http_fail(&call.request, &call.reply, "the server did not confirm the upload", err));
    upload->is_settled = ok;
    return s3_finish(&call, ok);
}

void upload_hand_over(Upload *upload, Buffer *out) {
    wire_add_string(out, upload->path);
    wire_add_string(out, upload->query);
    wire_add_text(out, buffer_text(&upload->manifest));
    wire_add_text(out, buffer_text(&upload->digests));
    upload->is_settled = true;
}

Upload *upload_take_over(Wire *wire) {
    Upload *upload = NEW(Upload);
    upload->path = wire_take_string(wire, &upload->arena);
    upload->query = wire_take_string(wire, &upload->arena);
    buffer_add_text(&upload->manifest, wire_take_text(wire));
    buffer_add_text(&upload->digests, wire_take_text(wire));
    return upload;
}

void upload_abort(const char *path, const char *query) {
    s3_perform(&(S3Call){{"abort", path, "DELETE", .must_finish = true}, query}, &(Error){0});
}

void upload_free(Upload *upload) {
    if (!upload)
        return;
    Error ignored;
    upload->abandoned = true;
    for (Part *part = upload->parts; part < upload->parts + PARTS_AT_ONCE; part++) {
        errand_wait(&part->errand, &ignored);
        buffer_free(&part->bytes);
    }
    if (upload->query && !upload->is_settled)
        upload_abort(upload->path, upload->query);
    buffer_free(&upload->held);
    buffer_free(&upload->manifest);
    buffer_free(&upload->digests);
    arena_free(&upload->arena);
    free(upload);
}
