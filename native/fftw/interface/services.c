/* The rest of FFTW's interface for C: execution, queries, memory, wisdom and threads. */
#include <stdlib.h>

#include "../wisdom.h"
#include "precision.h"

/* A program holds copies of these, sized for the FFTW that it was linked with, so they may be no longer than any. */
const char FFTW(version)[] = "fftw-3.3.10";
const char FFTW(cc)[] = "kestrelfft";
const char FFTW(codelet_optim)[] = "";

/* A cache line for memory, and the SIMD alignment that FFTW reports on. The layer itself needs neither. */
enum { ALLOCATION_ALIGNMENT = 64, REPORTED_ALIGNMENT = 16 };

void FFTW(execute)(struct plan *plan) { plan_execute(plan, NULL); }
void FFTW(execute_dft)(struct plan *plan, pair *in, pair *out) { execute_on(plan, in, NULL, out, NULL); }
void FFTW(execute_dft_r2c)(struct plan *plan, real *in, pair *out) { execute_on(plan, in, NULL, out, NULL); }
void FFTW(execute_dft_c2r)(struct plan *plan, pair *in, real *out) { execute_on(plan, in, NULL, out, NULL); }
void FFTW(execute_r2r)(struct plan *plan, real *in, real *out) { execute_on(plan, in, NULL, out, NULL); }

void FFTW(execute_split_dft)(struct plan *plan, real *ri, real *ii, real *ro, real *io) {
    execute_on(plan, ri, ii, ro, io);
}

void FFTW(execute_split_dft_r2c)(struct plan *plan, real *in, real *ro, real *io) {
    execute_on(plan, in, NULL, ro, io);
}

void FFTW(execute_split_dft_c2r)(struct plan *plan, real *ri, real *ii, real *out) {
    execute_on(plan, ri, ii, out, NULL);
}

struct plan *FFTW(copy_plan)(struct plan *plan) { return plan_retain(plan); }
void FFTW(destroy_plan)(struct plan *plan) { plan_release(plan); }

void FFTW(print_plan)(const struct plan *plan) { plan_print(plan, stdout); }
void FFTW(fprint_plan)(const struct plan *plan, FILE *file) { plan_print(plan, file); }
char *FFTW(sprint_plan)(const struct plan *plan) { return plan_text(plan); }
double FFTW(cost)(const struct plan *plan) { return plan_cost(plan); }
double FFTW(estimate_cost)(const struct plan *plan) { return plan_cost(plan); }

void FFTW(flops)(const struct plan *plan, double *additions, double *multiplications, double *fused) {
    plan_flops(plan, additions, multiplications, fused);
}

/* Planning never searches, so there is nothing to limit. */
void FFTW(set_timelimit)(double seconds) { (void)seconds; }

/* The device stays open: the other precision may have plans, and some programs clean up after every transform. */
void FFTW(cleanup)(void) {
    wisdom_forget(REAL_BYTES);
    lanes_trim();
}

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

void FFTW(forget_wisdom)(void) { wisdom_forget(REAL_BYTES); }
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

/* Only reported back: the device does the work. */
static atomic_int planner_threads = 1;

int FFTW(init_threads)(void) { return 1; }
void FFTW(plan_with_nthreads)(int threads) { planner_threads = threads > 1 ? threads : 1; }
int FFTW(planner_nthreads)(void) { return planner_threads; }

void FFTW(cleanup_threads)(void) {
    planner_threads = 1;
    FFTW(cleanup)();
}

/* It always is. */
void FFTW(make_planner_thread_safe)(void) {}

/* The layer has no parallel loops to hand over. */
void FFTW(threads_set_callback)(void (*parallel_loop)(void *(*)(char *), char *, size_t, int, void *), void *data) {
    (void)parallel_loop;
    (void)data;
}
