#include "lookup.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "locks.h"

/* Four precisions, each with threads, OpenMP and MPI, twice over. */
enum { MAX_CANDIDATES = 32 };

struct candidates {
    /* The loader's count of the libraries that it has added. */
    unsigned long long loads;
    int count;
    struct candidate {
        char *path;
        uintptr_t begin, end;
    } list[MAX_CANDIDATES];
};

static struct found {
    _Atomic(struct fftw *) fftw;
    _Atomic(struct fftw_threads *) threads;
    atomic_ullong loads;
} of_precision[2];

static struct found *found_of(int real_bytes) { return &of_precision[real_bytes == sizeof(double)]; }

const struct fftw *lookup_fftw(int real_bytes) { return found_of(real_bytes)->fftw; }
const struct fftw_threads *lookup_threads(int real_bytes) { return found_of(real_bytes)->threads; }

/* Only libraries with FFTW's name are opened: opening another might run its constructors before their turn. */
static int note_library(struct dl_phdr_info *library, size_t size, void *data) {
    (void)size;
    struct candidates *candidates = data;
    const char *slash = strrchr(library->dlpi_name, '/'), *name = slash ? slash + 1 : library->dlpi_name;
    if (strncmp(name, "libfftw3", strlen("libfftw3")) != 0) return 0;

    struct candidate candidate = {strdup(library->dlpi_name), UINTPTR_MAX, 0};
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD) continue;
        uintptr_t begin = library->dlpi_addr + segment->p_vaddr;
        if (begin < candidate.begin) candidate.begin = begin;
        if (begin + segment->p_memsz > candidate.end) candidate.end = begin + segment->p_memsz;
    }
    if (candidate.path) candidates->list[candidates->count++] = candidate;
    return candidates->count == MAX_CANDIDATES;
}

static int note_loads(struct dl_phdr_info *library, size_t size, void *loads) {
    (void)size;
    *(unsigned long long *)loads = library->dlpi_adds;
    return 1;
}

static void *symbol(void *handle, int real_bytes, const char *name) {
    char full_name[64];
    snprintf(full_name, sizeof full_name, "%s_%s", real_bytes == sizeof(double) ? "fftw" : "fftwf", name);
    return dlsym(handle, full_name);
}

#define RESOLVE(required, result, name, parameters) \
    table->name = __extension__(result(*) parameters) symbol(handle, real_bytes, #name); \
    complete &= table->name || !required;

static bool adopt_fftw(void *handle, const struct candidate *candidate, int real_bytes) {
    /* An internal function tells FFTW from what only has its interface, such as this layer under FFTW's name. */
    uintptr_t internal = (uintptr_t)symbol(handle, real_bytes, "mkapiplan");
    if (internal < candidate->begin || internal >= candidate->end) return false;
    struct fftw *table = malloc(sizeof *table), *none = NULL;
    if (!table) return false;
    table->begin = candidate->begin;
    table->end = candidate->end;
    bool complete = true;
    FFTW_FUNCTIONS(RESOLVE)
    if (complete && atomic_compare_exchange_strong(&found_of(real_bytes)->fftw, &none, table)) return true;
    free(table);
    return false;
}

static bool adopt_threads(void *handle, const struct candidate *candidate, int real_bytes) {
    (void)candidate;
    /* It must serve the copy of FFTW that we use. */
    if ((uintptr_t)symbol(handle, real_bytes, "execute") != (uintptr_t)lookup_fftw(real_bytes)->execute) return false;
    struct fftw_threads *table = malloc(sizeof *table), *none = NULL;
    if (!table) return false;
    bool complete = true;
    FFTW_THREADS_FUNCTIONS(RESOLVE)
    if (complete && atomic_compare_exchange_strong(&found_of(real_bytes)->threads, &none, table)) return true;
    free(table);
    return false;
}

static void adopt_first(bool (*adopt)(void *, const struct candidate *, int), const struct candidates *candidates,
                        int real_bytes) {
    bool adopted = false;
    for (int i = 0; i < candidates->count && !adopted; i++) {
        void *handle = dlopen(candidates->list[i].path, RTLD_LAZY | RTLD_NOLOAD);
        adopted = handle && adopt(handle, &candidates->list[i], real_bytes);
        if (handle && !adopted) dlclose(handle);
    }
    /* The symbols that we missed are not the program's errors. */
    if (candidates->count > 0) dlerror();
}

void lookup_refresh(int real_bytes) {
    struct found *found = found_of(real_bytes);
    if (found->threads) return;
    struct candidates candidates;
    candidates.count = 0;
    /* A child that was forked during an iteration could never begin another. */
    lock_take(LOOKUP_LOCK);
    dl_iterate_phdr(note_loads, &candidates.loads);
    bool changed = candidates.loads != found->loads;
    if (changed) dl_iterate_phdr(note_library, &candidates);
    lock_release(LOOKUP_LOCK);
    if (!changed) return;

    /* No lock is held here: the loader holds its own while it runs constructors, and they may plan. */
    if (!found->fftw) adopt_first(adopt_fftw, &candidates, real_bytes);
    if (found->fftw) adopt_first(adopt_threads, &candidates, real_bytes);
    found->loads = candidates.loads;
    for (int i = 0; i < candidates.count; i++) free(candidates.list[i].path);
}
