#include "base/budget.h"

#include "base/file.h"
#include "base/thread.h"
#include "base/waiting.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Smaller blocks are not worth a file. */
enum { MAPPED_SIZE_MIN = 256 << 10, WATCH_MICROSECONDS = 500, COPY_STEP = 1 << 20 };

enum { LARGE_HEAP = 8 << 20, LARGE_BLOCK = 16 << 10 };

/* Comes before each block. */
typedef struct Header {
    size_t size; /* With the header. */
    bool is_mapped;
    struct Header *older, *newer; /* Among the mapped ones. */
} Header;

struct Budget {
    size_t limit;
    const char *folder;
    atomic_size_t used;     /* Of the heap. */
    atomic_size_t released; /* Since the allocator was last made to give back what is free. */
    atomic_size_t spilled;

    pthread_mutex_t lock; /* For changing what follows. */
    Header *_Atomic mapped;
    _Atomic int64_t next_trim;
    int statm;
    pthread_t watcher;
    bool is_watched;
    atomic_bool is_ending;
};

/* The rest is for code, input blocks, batches and the resident part of mapped files. */
static size_t heap_limit(const Budget *budget) {
    return budget->limit / 3 * 2;
}

Budget *budget_new(size_t limit, const char *folder) {
    Budget *budget = NEW(Budget);
    budget->limit = limit;
    budget->folder = folder;
    budget->statm = -1;
    pthread_mutex_init(&budget->lock, NULL);
    return budget;
}

void budget_free(Budget *budget) {
    budget->is_ending = true;
    if (budget->is_watched)
        pthread_join(budget->watcher, NULL);
    if (budget->statm >= 0)
        close(budget->statm);
    pthread_mutex_destroy(&budget->lock);
    free(budget);
}

size_t budget_limit(const Budget *budget) {
    return budget->limit;
}

bool budget_allows(const Budget *budget, size_t held) {
    return budget->used + held <= heap_limit(budget) || held < budget->limit / 32;
}

void budget_count_spill(Budget *budget, size_t size) {
    if (budget)
        budget->spilled += size;
}

size_t budget_spilled_size(const Budget *budget) {
    return budget->spilled;
}

static size_t resident_size(int statm) {
    char line[64] = "";
    const char *second = pread(statm, line, sizeof line - 1, 0) > 0 ? strchr(line, ' ') : NULL;
    return second ? strtoul(second, NULL, 10) * (size_t)getpagesize() : 0;
}

/* Dropping the pages of a shared mapping loses nothing, so it is safe while others use them. */
void budget_trim(Budget *budget) {
    if (!budget || !budget->mapped || monotonic_microseconds() < budget->next_trim)
        return;
    pthread_mutex_lock(&budget->lock);
    if (resident_size(budget->statm) > budget->limit / 8 * 7)
        for (Header *block = budget->mapped; block; block = block->older)
            madvise(block, block->size, MADV_DONTNEED);
    budget->next_trim = monotonic_microseconds() + WATCH_MICROSECONDS;
    pthread_mutex_unlock(&budget->lock);
}

/* Trims for those in a long loop, such as a function that reads a whole bag. */
static void *watch(void *argument) {
    for (Budget *budget = argument; !budget->is_ending; usleep(WATCH_MICROSECONDS))
        budget_trim(budget);
    return NULL;
}

/* The space is claimed now, since a full disk found later would be a SIGBUS. */
static Header *map_file(Budget *budget, size_t size) {
    Error err = {0};
    int fd = file_open_temporary(budget->folder, &err);
    Header *block = MAP_FAILED;
    if (fd >= 0 && !(errno = posix_fallocate(fd, 0, (off_t)size)))
        block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (block == MAP_FAILED) {
        if (fd >= 0)
            error_errno(&err, "spill to", budget->folder);
        memory_give_up(err.message);
    }
    close(fd);
    budget_count_spill(budget, size);
    pthread_mutex_lock(&budget->lock);
    *block = (Header){size, true, .older = budget->mapped};
    if (block->older)
        block->older->newer = block;
    budget->mapped = block;
    if (budget->statm < 0)
        budget->statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (!budget->is_watched)
        budget->is_watched = thread_start(&budget->watcher, 0, watch, budget);
    pthread_mutex_unlock(&budget->lock);
    return block;
}

static void unmap_file(Budget *budget, Header *block) {
    pthread_mutex_lock(&budget->lock);
    if (block->older)
        block->older->newer = block->newer;
    if (block->newer)
        block->newer->older = block->older;
    else
        budget->mapped = block->older;
    pthread_mutex_unlock(&budget->lock);
    ASAN_UNPOISON_MEMORY_REGION(block, block->size);
    munmap(block, block->size);
}

static void *take(Budget *budget, size_t size, bool is_zeroed) {
    size += sizeof(Header);
    if (size >= MAPPED_SIZE_MIN && budget->used + budget->released + size > heap_limit(budget)) {
        if (atomic_exchange(&budget->released, 0))
            malloc_trim(0);
        if (budget->used + size > heap_limit(budget))
            return map_file(budget, size) + 1;
    }
    budget->used += size;
    Header *block = is_zeroed ? memory_zeroed(1, size) : memory_alloc(size);
    if (budget->used >= LARGE_HEAP && size >= LARGE_BLOCK)
        memory_prefer_huge_pages(block, size);
    *block = (Header){size};
    return block + 1;
}

void *budget_alloc(Budget *budget, size_t size) {
    return budget ? take(budget, size, false) : memory_alloc(size);
}

void *budget_zeroed(Budget *budget, size_t size) {
    return budget ? take(budget, size, true) : memory_zeroed(1, size);
}

void *budget_resize(Budget *budget, void *memory, size_t size) {
    if (!budget)
        return memory_resize(memory, size);
    char *resized = budget_alloc(budget, size);
    size_t kept = memory ? size_min(size, ((Header *)memory)[-1].size - sizeof(Header)) : 0;
    for (size_t at = 0; at < kept; at += COPY_STEP) {
        memcpy(resized + at, (char *)memory + at, size_min(COPY_STEP, kept - at));
        budget_trim(budget);
    }
    budget_release(budget, memory);
    return resized;
}

void budget_release(Budget *budget, void *memory) {
    if (!budget || !memory) {
        free(memory);
        return;
    }
    Header *block = (Header *)memory - 1;
    if (block->is_mapped) {
        unmap_file(budget, block);
    } else {
        budget->used -= block->size;
        budget->released += block->size;
        free(block);
    }
}
