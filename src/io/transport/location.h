/* location.h: the text of a location of files, local or remote. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Standard input in a LOAD, and standard output in a STORE. */
static inline bool location_is_standard(const char *location) {
    return strcmp(location, "-") == 0;
}

/* The "s3" of "s3://bucket/key". Empty for a plain path. */
Text location_scheme(const char *location);

static inline bool location_is_mongo(const char *location) {
    return text_starts_with(location_scheme(location), "mongodb");
}

/* A plain path is all `path`. No part is unescaped. */
typedef struct Url {
    Text scheme, user, password, host; /* `host` includes any port. */
    const char *path;                  /* From its first "/", and with any query. */
} Url;

Url url_split(const char *location);

/* With %XX for every byte but letters, digits, "-._~" and those in `kept`. */
const char *url_escape(Text text, const char *kept, Arena *arena);

/* "%00" stays as it is, since it would end the string. */
char *url_unescape(Text text, Arena *arena);

/* The path in a plain or "file:" location. NULL for any other. */
const char *location_path(const char *location, Error *err);

/* What file_system.h calls a path: that, or a URL of a scheme that it knows. Otherwise NULL. */
const char *location_normalize(const char *location, Arena *arena, Error *err);

/* How Pig names a file, as in "file:/data/in.tsv". It holds no user or password. */
const char *path_url(const char *path, Arena *arena);

/* Without the query of a web address, so that it ends as the file's name does. */
const char *path_without_query(const char *path, Arena *arena);

/* Takes the next item from a comma list, and gives NULL after the last. */
const char *location_next_item(const char **list, Arena *arena);

/* From the root, with ".", ".." and the links that exist resolved. A URL stays as it is. */
const char *path_resolve(const char *path, Arena *arena);
