/* The rest of FFTW's interface for C: settings, cleanup, memory and wisdom. */
#include <stdlib.h>

#include "../peer.h"
#include "../scratch.h"
#include "../wisdom.h"
#include "precision.h"

/* A program holds copies of these, sized for the FFTW that it was linked with, so they may be no longer than any. */
const char FFTW(version)[] = "fftw-3.3.10";
const char FFTW(cc)[] = "kestrelfft";
const char FFTW(codelet_optim)[] = "";

/* A cache line for memory, and the SIMD alignment that FFTW reports on. */
enum { ALLOCATION_ALIGNMENT = 64, REPORTED_ALIGNMENT = 16 };

void FFTW(set_timelimit)(double seconds) { peer_set_time_limit(REAL_BYTES, seconds); }
void FFTW(plan_with_nthreads)(int threads) { peer_set_threads(REAL_BYTES, threads); }
int FFTW(planner_nthreads)(void) { return peer_threads_set(REAL_BYTES); }
void FFTW(make_planner_thread_safe)(void) { peer_make_thread_safe(REAL_BYTES); }
void FFTW(threads_set_callback)(parallel_loop *loop, void *data) { peer_set_parallel_loop(REAL_BYTES, loop, data); }

int FFTW(init_threads)(void) {
    peer_init_threads(REAL_BYTES);
    return 1;
}

/* The device stays open: the other precision may have plans, and some programs clean up after every transform. */
static void clean_up(bool threads_too) {
    peer_clean_up(REAL_BYTES, threads_too);
    wisdom_forget(REAL_BYTES);
    scratch_trim();
    device_trim();
}

void FFTW(cleanup)(void) { clean_up(false); }
void FFTW(cleanup_threads)(void) { clean_up(true); }

static void *allocate(size_t count, size_t element_bytes) {
    void *memory;
    size_t bytes;
    if (__builtin_mul_overflow(count, element_bytes, &bytes)) return NULL;
    return posix_memalign(&memory, ALLOCATION_ALIGNMENT, bytes ? bytes : 1) == 0 ? memory : NULL;
}

void *FFTW(malloc)(size_t bytes) { return allocate(bytes, 1); }
real *FFTW(alloc_real)(size_t count) { return allocate(count, sizeof(real)); }
pair *FFTW(alloc_complex)(size_t count) { return allocate(count, sizeof(pair)); }
void FFTW(free)(void *memory) { free(memory); }
int FFTW(alignment_of)(real *address) { return (int)((uintptr_t)address % REPORTED_ALIGNMENT); }

static void write_to_file(char c, void *file) { fputc(c, file); }

static int read_from_string(void *cursor) {
    const char **next = cursor;
    return **next ? (unsigned char)*(*next)++ : EOF;
}

void FFTW(forget_wisdom)(void) {
    wisdom_forget(REAL_BYTES);
    const struct fftw *fftw = peer_for_plans(REAL_BYTES);
    if (!fftw) return;
    peer_enter(REAL_BYTES);
    fftw->forget_wisdom();
    peer_leave(REAL_BYTES);
}

char *FFTW(export_wisdom_to_string)(void) { return wisdom_text(REAL_BYTES); }
void FFTW(export_wisdom)(void (*write_char)(char, void *), void *data) { wisdom_export(REAL_BYTES, write_char, data); }
void FFTW(export_wisdom_to_file)(FILE *file) { wisdom_export(REAL_BYTES, write_to_file, file); }

int FFTW(export_wisdom_to_filename)(const char *path) {
    FILE *file = path ? fopen(path, "w") : NULL;
    if (!file) return 0;
    bool written = wisdom_export(REAL_BYTES, write_to_file, file) && !ferror(file);
    return fclose(file) == 0 && written;
}

int FFTW(import_wisdom)(int (*read_char)(void *), void *data) { return wisdom_import(REAL_BYTES, read_char, data); }
int FFTW(import_wisdom_from_file)(FILE *file) { return wisdom_import_file(REAL_BYTES, file); }
int FFTW(import_wisdom_from_filename)(const char *path) { return wisdom_import_path(REAL_BYTES, path); }
int FFTW(import_system_wisdom)(void) { return wisdom_import_system(REAL_BYTES); }

int FFTW(import_wisdom_from_string)(const char *text) {
    return text && wisdom_import(REAL_BYTES, read_from_string, &text);
}
