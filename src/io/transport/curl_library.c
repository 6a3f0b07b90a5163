#include "io/transport/curl_library.h"

#include "base/memory.h"

#include <dlfcn.h>
#include <pthread.h>

enum { IDLE_MAX = 64 };

CurlLibrary libcurl;

static Error load_error;
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static CURL *idle[IDLE_MAX];
static size_t idle_count;

static void load(void) {
    const struct {
        const char *name;
        void *pointer;
    } functions[] = {
        {"curl_global_init", &libcurl.global_init},
        {"curl_version_info", &libcurl.version_info},
        {"curl_easy_init", &libcurl.easy_init},
        {"curl_easy_reset", &libcurl.easy_reset},
        {"curl_easy_cleanup", &libcurl.easy_cleanup},
        {"curl_easy_setopt", &libcurl.easy_setopt},
        {"curl_easy_perform", &libcurl.easy_perform},
        {"curl_easy_getinfo", &libcurl.easy_getinfo},
        {"curl_easy_strerror", &libcurl.easy_strerror},
        {"curl_slist_append", &libcurl.slist_append},
        {"curl_slist_free_all", &libcurl.slist_free_all},
    };
    void *address = dlopen("libcurl.so.4", RTLD_LAZY), *library = address;
    for (size_t i = 0; address && i < COUNT_OF(functions); i++) {
        address = dlsym(library, functions[i].name);
        memcpy(functions[i].pointer, &address, sizeof address);
    }
    if (!address || libcurl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        error_set(&load_error, ERROR_IO, NO_SPAN, "remote locations need libcurl: %s",
                  address ? "it failed to start" : dlerror());
}

CURL *curl_handle_take(Error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (load_error.kind != ERROR_NONE) {
        *err = load_error;
        return NULL;
    }
    pthread_mutex_lock(&idle_lock);
    CURL *handle = idle_count ? idle[--idle_count] : libcurl.easy_init();
    pthread_mutex_unlock(&idle_lock);
    if (!handle)
        error_set(err, ERROR_IO, NO_SPAN, "libcurl cannot make a request");
    return handle;
}

void curl_handle_return(CURL *handle) {
    libcurl.easy_reset(handle);
    pthread_mutex_lock(&idle_lock);
    bool has_room = idle_count < IDLE_MAX;
    if (has_room)
        idle[idle_count++] = handle;
    pthread_mutex_unlock(&idle_lock);
    if (!has_room)
        libcurl.easy_cleanup(handle);
}
