#include "io/transport/location.h"

#include "base/file.h"
#include "io/transport/file_system.h"

#include <limits.h>
#include <stdlib.h>

Text location_scheme(const char *location) {
    const char *end = location;
    while (is_letter(*end) || is_digit(*end) || *end == '+')
        end++;
    return text_between(location, strncmp(end, "://", 3) == 0 ? end : location);
}

Url url_split(const char *location) {
    Text scheme = location_scheme(location), none = text_of("");
    Url url = {scheme, none, none, none, location};
    if (!scheme.length)
        return url;
    const char *start = text_end(scheme) + strlen("://");
    size_t length = strcspn(start, "/?#");
    const char *at_sign = memrchr(start, '@', length), *colon = memchr(start, ':', length);
    if (!at_sign && colon && file_system_of(location) == &s3_files) /* A secret key may hold "/". */
        at_sign = strchr(colon, '@');
    if (at_sign) {
        bool has_password = colon && colon < at_sign;
        url.user = text_between(start, has_password ? colon : at_sign);
        url.password = has_password ? text_between(colon + 1, at_sign) : none;
        start = at_sign + 1;
    }
    url.host = (Text){start, strcspn(start, "/")};
    url.path = text_end(url.host);
    return url;
}

const char *url_escape(Text text, const char *kept, Arena *arena) {
    Buffer out = {0};
    for (const char *at = text.bytes; at < text_end(text); at++) {
        if (is_word_char(*at) || strchr("-.~", *at) || strchr(kept, *at))
            buffer_add_char(&out, *at);
        else
            buffer_printf(&out, "%%%02X", (unsigned char)*at);
    }
    return buffer_finish(&out, arena);
}

char *url_unescape(Text text, Arena *arena) {
    char *plain = arena_string(arena, text), *out = plain;
    for (const char *at = plain; *at; at++) {
        bool is_escape = at[0] == '%' && hex_digit(at[1]) >= 0 && hex_digit(at[2]) >= 0 &&
                         strncmp(at, "%00", 3) != 0;
        *out++ = (char)(is_escape ? hex_digit(at[1]) * 16 + hex_digit(at[2]) : *at);
        at += is_escape ? 2 : 0;
    }
    *out = '\0';
    return plain;
}

static void refuse_scheme(const char *location, Error *err) {
    Url url = url_split(location);
    const char *port = memchr(url.host.bytes, ':', url.host.length);
    Text host = port ? text_between(url.host.bytes, port) : url.host;
    error_set(err, ERROR_IO, NO_SPAN, "files at %.*s:// locations are not supported",
              TEXT_ARGS(url.scheme));
    if (strncasecmp(location, "mongodb", strlen("mongodb")) == 0) {
        error_hint(err, "a collection takes mongodb://, with no USING or one such as MongoLoader");
        return;
    }
    if (text_is_word(url.scheme, "hdfs"))
        error_hint(err, "to read through WebHDFS, run with --remap hdfs://%.*s=webhdfs://%.*s:9870",
                   TEXT_ARGS(url.host), TEXT_ARGS(host.length ? host : text_of("NAMENODE")));
    error_hint(err, "to use a local copy, run with --remap %.*s://%.*s=FOLDER",
               TEXT_ARGS(url.scheme), TEXT_ARGS(url.host));
}

const char *location_path(const char *location, Error *err) {
    static const char *const local_prefixes[] = {"file://localhost/", "file:///", "file:/"};
    Text scheme = location_scheme(location);
    for (size_t i = 0; i < COUNT_OF(local_prefixes); i++) {
        const char *prefix = local_prefixes[i];
        if (text_starts_with(text_of(location), prefix) && location[strlen(prefix)] != '/')
            return location + strlen(prefix) - 1;
    }
    if (!location[0]) {
        error_set(err, ERROR_SCRIPT, NO_SPAN, "the location is empty");
    } else if (text_is(scheme, "file")) {
        error_set(err, ERROR_SCRIPT, NO_SPAN, "\"%s\" names a file on another host", location);
        error_hint(err, "a local path follows three slashes, as in file:///data/in.tsv");
    } else if (!file_system_of(location)) {
        refuse_scheme(location, err);
    } else if (scheme.length) {
        error_set(err, ERROR_IO, NO_SPAN, "\"%s\" is remote, and only a local path will do here",
                  location);
    } else {
        return location;
    }
    return NULL;
}

const char *location_normalize(const char *location, Arena *arena, Error *err) {
    const FileSystem *files = file_system_of(location);
    if (!files || files == &local_files)
        return location_path(location, err);
    Url url = url_split(location);
    if (!url.host.length) {
        error_set(err, ERROR_SCRIPT, NO_SPAN, "\"%s\" names no %s", location,
                  files == &s3_files ? "bucket" : "host");
        return NULL;
    }
    if (files == &web_files)
        return location;
    Buffer path = {0}; /* As Hadoop does, this drops empty names. */
    buffer_add_text(&path, text_between(location, url.path));
    for (const char *at = url.path; *at; at++)
        if (*at != '/' || (at[1] && at[1] != '/'))
            buffer_add_char(&path, *at);
    return buffer_finish(&path, arena);
}

const char *path_url(const char *path, Arena *arena) {
    Url url = url_split(path);
    if (url.scheme.length)
        return arena_printf(arena, "%.*s://%s", TEXT_ARGS(url.scheme), url.host.bytes);
    const char *folder = path_resolve(path_folder(path, arena), arena);
    return arena_printf(arena, "file:%s", path_join(folder, path_name(path, arena), arena));
}

const char *path_without_query(const char *path, Arena *arena) {
    bool is_web = file_system_of(path) == &web_files;
    return is_web ? arena_string(arena, (Text){path, strcspn(path, "?#")}) : path;
}

/* A web address may hold commas, so there one must be followed by the start of a location. */
static bool ends_item(const char *item, const char *at) {
    return *at == ',' &&
           (file_system_of(item) != &web_files || at[1] == '/' || location_scheme(at + 1).length);
}

const char *location_next_item(const char **list, Arena *arena) {
    const char *start = *list, *end = start;
    if (!start)
        return NULL;
    if (file_exists(start)) /* A file's name may hold a comma. */
        end += strlen(start);
    for (int depth = 0; *end && (!ends_item(start, end) || depth > 0); end++)
        depth += (*end == '{') - (*end == '}');
    *list = *end ? end + 1 : NULL;
    return arena_string(arena, text_between(start, end));
}

const char *path_resolve(const char *path, Arena *arena) {
    if (location_scheme(path).length)
        return path;
    const char *real = path_real(path, arena);
    if (real)
        return real;
    const char *folder = path_folder(path, arena), *name = path_name(path, arena);
    if (strcmp(folder, path) == 0)
        return path;
    folder = path_resolve(folder, arena);
    if (strcmp(name, ".") == 0)
        return folder;
    if (strcmp(name, "..") == 0)
        return path_folder(folder, arena);
    return arena_printf(arena, "%s/%s", strcmp(folder, "/") == 0 ? "" : folder, name);
}
