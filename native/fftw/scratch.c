#include "scratch.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

static _Thread_local struct scratch kept;
static pthread_key_t thread_end;
static bool thread_end_exists;

static void free_block(void *block) {
    free(((struct scratch *)block)->memory);
    *(struct scratch *)block = (struct scratch){0};
}

__attribute__((constructor)) static void watch_for_thread_ends(void) {
    thread_end_exists = pthread_key_create(&thread_end, free_block) == 0;
}

struct scratch scratch_borrow(size_t bytes) {
    struct scratch scratch = kept;
    kept = (struct scratch){0};
    if (scratch.bytes >= bytes) return scratch;
    free(scratch.memory);
    if (thread_end_exists) pthread_setspecific(thread_end, &kept);
    void *memory;
    return posix_memalign(&memory, SCRATCH_ALIGNMENT, bytes) == 0 ? (struct scratch){memory, bytes} : kept;
}

void scratch_return(struct scratch scratch) {
    struct scratch other = kept;
    kept = scratch;
    if (other.memory) free(other.memory);
}

void scratch_trim(void) { free_block(&kept); }
