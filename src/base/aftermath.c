#include "base/aftermath.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct Scratch {
    struct Scratch *next;
    bool is_spared;
    char path[];
} Scratch;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Nothing is allocated under it. */
static Scratch *scratches;
static size_t scratch_count;
static atomic_size_t commit_count;

static Scratch *scratch_new(const char *path) {
    Scratch *scratch = memory_zeroed(1, sizeof *scratch + strlen(path) + 1);
    stpcpy(scratch->path, path);
    return scratch;
}

static void remember(Scratch *scratch) {
    scratch->next = scratches;
    scratches = scratch;
    scratch_count++;
}

char *scratch_folder_create(char *pattern) {
    Scratch *scratch = scratch_new(pattern);
    pthread_mutex_lock(&lock);
    bool is_made = mkdtemp(scratch->path) != NULL;
    if (is_made) {
        stpcpy(pattern, scratch->path);
        remember(scratch);
    }
    pthread_mutex_unlock(&lock);
    if (!is_made)
        free(scratch);
    return is_made ? pattern : NULL;
}

void scratch_file_announce(const char *path) {
    Scratch *scratch = scratch_new(path);
    pthread_mutex_lock(&lock);
    remember(scratch);
    pthread_mutex_unlock(&lock);
}

int scratch_open_unnamed(char *pattern) {
    pthread_mutex_lock(&lock);
    int fd = mkostemp(pattern, O_CLOEXEC);
    if (fd >= 0)
        unlink(pattern);
    pthread_mutex_unlock(&lock);
    return fd;
}

static Scratch **link_to(const char *path) {
    Scratch **link = &scratches;
    while (*link && strcmp((*link)->path, path) != 0)
        link = &(*link)->next;
    return link;
}

void scratch_spare(const char *path, bool is_spared) {
    pthread_mutex_lock(&lock);
    Scratch *found = *link_to(path);
    if (found)
        found->is_spared = is_spared;
    pthread_mutex_unlock(&lock);
}

void scratch_keep(const char *path) {
    pthread_mutex_lock(&lock);
    Scratch **link = link_to(path);
    Scratch *found = *link;
    if (found) {
        *link = found->next;
        scratch_count--;
    }
    pthread_mutex_unlock(&lock);
    free(found);
}

void scratch_remove(const char *path) {
    file_remove_tree(path, &(Error){0});
    scratch_keep(path);
}

void aftermath_note_commit(void) {
    commit_count++;
}

void aftermath_retract_commit(void) {
    commit_count--;
}

bool aftermath_has_commit(void) {
    return commit_count > 0;
}

/* Another thread might publish a folder that this one had half emptied. So folders are left to a
 * program that replaces the process, which also has memory again. Files go first, while the locks
 * that guard their names are still held. */
void aftermath_exit(int code) {
    enum { FIXED_COUNT = 4 };
    pthread_mutex_lock(&lock);
    char command[64];
    snprintf(command, sizeof command, "command -p rm -rf -- \"$@\"; exit %d", code);
    const char *arguments[FIXED_COUNT + scratch_count + 1];
    memcpy(arguments, (const char *[]){"sh", "-c", command, "mpig"}, FIXED_COUNT * sizeof(char *));
    size_t count = FIXED_COUNT;
    for (const Scratch *scratch = scratches; scratch; scratch = scratch->next)
        if (!scratch->is_spared && unlink(scratch->path) != 0 && errno != ENOENT)
            arguments[count++] = scratch->path;
    arguments[count] = NULL;
    if (count > FIXED_COUNT)
        execv("/bin/sh", (char *const *)arguments);
    _exit(code);
}
