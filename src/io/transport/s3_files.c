/* S3 has no folders. One exists here if any key starts with its name and a "/". */
#include "io/transport/s3_files.h"

#include "data/iso8601.h"
#include "data/number.h"
#include "io/transport/errand.h"
#include "io/transport/location.h"
#include "io/transport/s3_call.h"

/* Hadoop's s3n and Amazon's EMR mark a folder with an empty object that is named so. */
static const char folder_marker[] = "_$folder$";

typedef struct KeyListing {
    const char *folder;
    Text prefix; /* Of the names in the folder. */
    bool is_deep, is_cleanup, keeps_markers, wants_one;
    Entries *entries;
    Arena *arena;
    const char *next_page; /* NULL after the last. */
    bool is_denied;
} KeyListing;

static const char *decode_key(const char *key, bool is_escaped, Arena *arena) {
    char *copy = arena_string(arena, text_of(key));
    for (char *plus = copy; is_escaped && (plus = strchr(plus, '+'));)
        *plus = ' ';
    return is_escaped ? url_unescape(text_of(copy), arena) : copy;
}

static void add_item(KeyListing *listing, xmlNode *item, bool is_escaped) {
    bool is_folder = xml_is(item, "CommonPrefixes");
    Arena *arena = listing->arena;
    Text key =
        text_of(decode_key(xml_child_text(item, is_folder ? "Prefix" : "Key"), is_escaped, arena));
    Entry entry = {.kind = is_folder ? ENTRY_FOLDER : ENTRY_FILE};
    Value modified;
    number_parse_integer(text_of(xml_child_text(item, "Size")), &entry.size);
    if (iso8601_parse(text_of(xml_child_text(item, "LastModified")), ZONE_UTC, &modified))
        entry.modified = modified.integer;
    bool is_marker = !is_folder && entry.size == 0 &&
                     (text_ends_with(key, "/") || text_ends_with(key, folder_marker));
    if (!key.length || (is_marker && !listing->keeps_markers))
        return;
    key.length -= is_folder;
    Text bucket = text_between(listing->folder, url_split(listing->folder).path);
    entry.path = arena_printf(arena, "%.*s/%.*s", TEXT_ARGS(bucket), TEXT_ARGS(key));
    ARENA_APPEND(arena, listing->entries->at, listing->entries->count, entry);
}

static bool read_page(KeyListing *listing, S3Call *call, Error *err) {
    xmlNode *page = s3_reply_element(call, "ListBucketResult");
    bool is_last = strcmp(xml_child_text(page, "IsTruncated"), "true") != 0;
    const char *token = xml_child_text(page, "NextContinuationToken");
    if (!page || (!is_last && (!*token || strcmp(token, listing->next_page) == 0)))
        return http_fail(&call->request, &call->reply, "the reply is not a listing of S3's", err);
    bool is_escaped = strcmp(xml_child_text(page, "EncodingType"), "url") == 0;
    for (xmlNode *item = xmlFirstElementChild(page); item; item = xmlNextElementSibling(item))
        if (xml_is(item, "Contents") || xml_is(item, "CommonPrefixes"))
            add_item(listing, item, is_escaped);
    listing->next_page = is_last ? NULL : arena_string(listing->arena, text_of(token));
    return true;
}

static bool list_page(KeyListing *listing, Error *err) {
    S3Call call = {{listing->wants_one ? "look for" : "list", listing->folder,
                    .must_finish = listing->is_cleanup},
                   .is_for_bucket = true};
    Arena *arena = &call.arena;
    const char *path = url_split(listing->folder).path, *token = listing->next_page;
    const char *prefix = arena_printf(arena, "%s/%.*s", path, TEXT_ARGS(listing->prefix)) + 1;
    call.query = arena_printf(arena, "%s%sencoding-type=url&list-type=2%s&prefix=%s",
                              *token ? arena_printf(arena, "continuation-token=%s&",
                                                    url_escape(text_of(token), "", arena))
                                     : "",
                              listing->is_deep ? "" : "delimiter=%2F&",
                              listing->wants_one ? "&max-keys=1" : "",
                              url_escape(text_of(prefix), "", arena));
    bool ok = s3_send(&call, err) && s3_check(&call, err) && read_page(listing, &call, err);
    listing->is_denied = call.reply.status == 403;
    return s3_finish(&call, ok);
}

/* A page may be empty without being the last. */
static bool list_keys(KeyListing *listing, Error *err) {
    listing->next_page = "";
    while (listing->next_page && !(listing->wants_one && listing->entries->count))
        if (!list_page(listing, err))
            return false;
    return true;
}

static bool list(const char *folder, Text prefix, Entries *entries, Arena *arena, Error *err) {
    return list_keys(&(KeyListing){folder, prefix, .entries = entries, .arena = arena}, err);
}

static bool list_deep(const char *folder, Entries *entries, Arena *arena, Error *err) {
    return list_keys(
        &(KeyListing){folder, text_of(""), .is_deep = true, .entries = entries, .arena = arena},
        err);
}

bool s3_list_objects(const char *folder, bool is_cleanup, Entries *objects, Arena *arena,
                     Error *err) {
    return list_keys(&(KeyListing){folder, text_of(""), .is_deep = true, .keeps_markers = true,
                                   .is_cleanup = is_cleanup, .entries = objects, .arena = arena},
                     err);
}

/* A reply to HEAD gives no reason for a refusal, so that is left for the listing to find. */
static bool find_object(Entry *entry, Error *err) {
    S3Call call = {{"look for", entry->path, "HEAD"}};
    bool ok = s3_send(&call, err) && (call.reply.status / 100 == 4 || s3_check(&call, err));
    if (ok && http_succeeded(&call.reply))
        *entry = (Entry){entry->path, ENTRY_FILE, .size = call.reply.length,
                         .modified = call.reply.modified};
    else if (ok && call.reply.status != HTTP_NOT_FOUND)
        entry->kind = ENTRY_DENIED;
    return s3_finish(&call, ok);
}

static bool find_status(Entry *entry, Error *err) {
    bool is_bucket = !*url_split(entry->path).path;
    if (!is_bucket && !find_object(entry, err))
        return false;
    bool is_object = entry->kind == ENTRY_FILE;
    if (is_object && entry->size) /* An empty one may be how some program marks a folder. */
        return true;
    Arena arena = {0};
    Entries below = {0};
    Error failure;
    KeyListing listing = {entry->path,           text_of(""),       .is_deep = true,
                          .keeps_markers = true, .wants_one = true, .entries = &below,
                          .arena = &arena};
    bool ok = list_keys(&listing, &failure) || (is_object && listing.is_denied);
    arena_free(&arena);
    if (!ok) {
        entry->kind = listing.is_denied ? ENTRY_DENIED : ENTRY_ABSENT;
        *err = failure;
        return false;
    }
    if (is_bucket || below.count)
        entry->kind = ENTRY_FOLDER;
    return entry->kind != ENTRY_DENIED ||
           error_set(err, ERROR_IO, NO_SPAN, "cannot look for \"%s\": the server refused",
                     entry->path);
}

static bool read_range(RangeRead *read, Error *err) {
    S3Call call = {{"read", read->path}};
    http_ask_for_range(&call.request, read, &call.arena);
    return s3_finish(&call, s3_send(&call, err) &&
                                (http_has_range(&call.reply) || s3_check(&call, err)) &&
                                http_take_range(&call.request, &call.reply, read, err));
}

bool s3_put_object(const char *path, Text contents, Error *err) {
    return s3_perform(&(S3Call){{"write to", path, "PUT", .body = contents, .must_finish = true}},
                      err);
}

static bool make_folder(const char *path, Error *err) {
    Entry entry;
    if (!entry_find(path, &entry, err))
        return false;
    if (entry.kind != ENTRY_ABSENT)
        return entry.kind == ENTRY_FOLDER ||
               error_set(err, ERROR_IO, NO_SPAN, "cannot create the folder \"%s\": it is a file",
                         path);
    Arena arena = {0};
    bool ok = s3_put_object(path_join(path, "", &arena), text_of(""), err);
    arena_free(&arena);
    return ok;
}

bool s3_remove_object(const char *path, bool is_cleanup, Error *err) {
    S3Call call = {{"remove", path, "DELETE", .must_finish = is_cleanup}};
    return s3_finish(&call, s3_send(&call, err) &&
                                (call.reply.status == HTTP_NOT_FOUND || s3_check(&call, err)));
}

typedef struct Removal {
    Entries objects;
    bool is_cleanup, takes_success_marks;
} Removal;

static bool remove_nth(void *data, size_t index, Error *err) {
    const Removal *removal = data;
    const Entry *object = &removal->objects.at[index];
    return (strcmp(entry_name(object), "_SUCCESS") == 0) != removal->takes_success_marks ||
           s3_remove_object(object->path, removal->is_cleanup, err);
}

/* _SUCCESS goes first, so that what a failure leaves does not look complete. */
bool s3_remove_objects(Entries objects, bool is_cleanup, Error *err) {
    return errands_for_each(objects.count, remove_nth, &(Removal){objects, is_cleanup, true},
                            err) &&
           errands_for_each(objects.count, remove_nth, &(Removal){objects, is_cleanup, false}, err);
}

static bool remove_tree(const Entry *entry, Error *err) {
    if (entry->kind == ENTRY_FILE)
        return s3_remove_object(entry->path, false, err);
    Arena arena = {0};
    Entries objects = {0};
    bool ok = s3_list_objects(entry->path, false, &objects, &arena, err) &&
              s3_remove_objects(objects, false, err) &&
              s3_remove_object(entry->path, false, err); /* Which may mark the folder. */
    arena_free(&arena);
    return ok;
}

const FileSystem s3_files = {find_status, list, list_deep, read_range, make_folder, remove_tree};
