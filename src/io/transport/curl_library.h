/* curl_library.h: libcurl, loaded when it is first needed.
 * To link it, with the two dozen libraries that it needs, would slow the start of every script. */
#pragma once

#include "base/error.h"

#include <curl/curl.h>

typedef struct CurlLibrary {
    __typeof__(curl_global_init) *global_init;
    __typeof__(curl_version_info) *version_info;
    __typeof__(curl_easy_init) *easy_init;
    __typeof__(curl_easy_reset) *easy_reset;
    __typeof__(curl_easy_cleanup) *easy_cleanup;
    __typeof__(curl_easy_setopt) *easy_setopt;
    __typeof__(curl_easy_perform) *easy_perform;
    __typeof__(curl_easy_getinfo) *easy_getinfo;
    __typeof__(curl_easy_strerror) *easy_strerror;
    __typeof__(curl_slist_append) *slist_append;
    __typeof__(curl_slist_free_all) *slist_free_all;
} CurlLibrary;

/* Filled in once a handle has been taken. */
extern CurlLibrary libcurl;

/* A handle with no options set, which may still have a connection open. NULL on failure. */
CURL *curl_handle_take(Error *err);
void curl_handle_return(CURL *handle);
