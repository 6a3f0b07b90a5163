#include "shell/exhaustion.h"

#include "base/aftermath.h"
#include "base/memory.h"
#include "io/transport/surroundings.h"
#include "shell/session.h"

#include <bson/bson.h>
#include <gmp.h>
#include <libdeflate.h>
#include <libxml/xmlmemory.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Not with stdio, which would allocate. */
static void say(const char *text) {
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        return;
}

static void give_up(const char *reason) {
    static pthread_mutex_t first_only = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&first_only);
    say("mpig: error: ");
    say(reason);
    say("\n");
    bool has_commit = aftermath_has_commit() && !surroundings.env->is_rehearsal;
    if (has_commit)
        say("  hint: at least one STORE was committed\n");
    aftermath_exit(has_commit ? EXIT_PARTLY_FAILED : EXIT_FAILED);
}

static void *resize_number(void *memory, size_t old_size, size_t size) {
    return memory_resize(memory, size);
}

static char *copy_string(const char *string) {
    return memory_check(strdup(string));
}

#if BSON_CHECK_VERSION(1, 23, 0)
static void *allocate_aligned(size_t alignment, size_t size) {
    return memory_check(aligned_alloc(alignment, size));
}
#endif

/* Left to themselves, these libraries abort, or go on and take good data for bad. What they have
 * allocated by now came from malloc too. */
static void lend_allocator(void) {
    bson_mem_vtable_t table = {memory_alloc, memory_zeroed, memory_resize, free};
#if BSON_CHECK_VERSION(1, 23, 0)
    table.aligned_alloc = allocate_aligned;
#endif
    bson_mem_set_vtable(&table);
    mp_set_memory_functions(memory_alloc, resize_number, NULL);
    xmlMemSetup(free, memory_alloc, memory_resize, copy_string);
    libdeflate_set_memory_allocator(memory_alloc, free);
}

void exhaustion_prepare(void) {
    memory_on_exhaustion(give_up);
    lend_allocator();
}
