/* Refusals, queries, memory and threads. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "compare.h"

enum { N = 30, THREADS = 9, ROUNDS = 20 };

#define DIM(...) &(const fftw_iodim){__VA_ARGS__}
#define WIDE_DIMS(...) (const fftw_iodim64[]){__VA_ARGS__}

static double input_array[2 * N], output_array[2 * N];
static void *const in = input_array, *const out = output_array;

#define BOTH_REFUSE(name, ...) \
    CHECK(!CALL(REFERENCE, name)(__VA_ARGS__, FFTW_ESTIMATE) && !CALL(LAYER, name)(__VA_ARGS__, FFTW_ESTIMATE))
#define LAYER_REFUSES(name, ...) CHECK(!CALL(LAYER, name)(__VA_ARGS__, FFTW_ESTIMATE))

static void check_does_nothing(fftw_plan plan) {
    double before[2 * N];
    fill_random(in, 2 * N);
    memcpy(before, out, sizeof before);
    if (CHECK(plan != NULL)) CALL(LAYER, execute)(plan);
    CHECK(memcmp(before, out, sizeof before) == 0);
    CALL(LAYER, destroy_plan)(plan);
}

void test_refusals(void) {
    const int n = N;
    const ptrdiff_t huge = PTRDIFF_MAX / 2;
    BOTH_REFUSE(plan_dft_1d, 0, in, out, FFTW_FORWARD);
    BOTH_REFUSE(plan_dft_r2c_2d, 4, -4, in, out);
    BOTH_REFUSE(plan_dft, -1, &n, in, out, FFTW_FORWARD);
    BOTH_REFUSE(plan_r2r_1d, 1, in, out, FFTW_REDFT00);
    BOTH_REFUSE(plan_many_dft, 1, &n, -1, in, NULL, 1, N, out, NULL, 1, N, FFTW_FORWARD);
    BOTH_REFUSE(plan_guru_dft_c2r, 1, DIM(0, 1, 1), 0, NULL, in, out);
    BOTH_REFUSE(plan_guru_dft, 1, DIM(N, 1, 1), 1, DIM(-1, N, N), in, out, FFTW_FORWARD);
    BOTH_REFUSE(plan_guru_dft, 1, DIM(N, 1, 1), -1, NULL, in, out, FFTW_FORWARD);
    LAYER_REFUSES(plan_r2r_1d, N, in, out, (fftw_r2r_kind)(FFTW_RODFT11 + 1));
    LAYER_REFUSES(plan_r2r, 1, &n, in, out, NULL);
    LAYER_REFUSES(plan_dft, 1, NULL, in, out, FFTW_FORWARD);
    LAYER_REFUSES(plan_guru_dft, 1, NULL, 0, NULL, in, out, FFTW_FORWARD);
    LAYER_REFUSES(plan_dft_3d, INT32_MAX, INT32_MAX, INT32_MAX, in, out, FFTW_FORWARD);
    LAYER_REFUSES(plan_guru64_dft, 1, WIDE_DIMS({4, huge, 1}), 0, NULL, in, out, FFTW_FORWARD);
    LAYER_REFUSES(plan_guru64_dft_r2c, 1, WIDE_DIMS({4, 1, PTRDIFF_MIN}), 0, NULL, in, out);
    LAYER_REFUSES(plan_guru64_dft, 0, NULL, 2, WIDE_DIMS({huge, 0, 0}, {huge, 0, 0}), in, out, FFTW_FORWARD);

    check_does_nothing(CALL(LAYER, plan_many_dft)(1, &n, 0, in, NULL, 1, N, out, NULL, 1, N, FFTW_FORWARD, 0));
    check_does_nothing(CALL(LAYER, plan_guru_dft_r2c)(0, NULL, 1, DIM(0, 1, 1), in, out, 0));
}

static void test_memory(void) {
    void *bytes = CALL(LAYER, malloc)(3), *reals = CALL(LAYER, alloc_real)(N), *pairs = CALL(LAYER, alloc_complex)(N);
    CHECK(bytes && reals && pairs && ((uintptr_t)bytes | (uintptr_t)reals | (uintptr_t)pairs) % 64 == 0);
    fill_random(reals, N);
    fill_random(pairs, 2 * N);
    for (int i = 0; i < 5; i++) {
        CHECK(CALL(LAYER, alignment_of)(real_at(pairs, i)) == CALL(REFERENCE, alignment_of)(real_at(pairs, i)));
    }
    CALL(LAYER, free)(bytes);
    CALL(LAYER, free)(reals);
    CALL(LAYER, free)(pairs);
    CHECK(!CALL(LAYER, alloc_complex)(SIZE_MAX / 8 + 2));
}

static void test_queries(void) {
    fftw_plan plan = CALL(LAYER, plan_dft_2d)(4, 4, in, out, FFTW_BACKWARD, FFTW_ESTIMATE);
    char *text = CALL(LAYER, sprint_plan)(plan), *printed = NULL;
    size_t length;
    FILE *file = open_memstream(&printed, &length);
    CALL(LAYER, fprint_plan)(plan, file);
    fclose(file);
    CHECK(strstr(text, "backward dft-4 dft-4") && strcmp(text, printed) == 0);
    free(text);
    free(printed);

    double counts[3], fortran_counts[3], cost = 0, estimate = 0;
    CALL(LAYER, flops)(plan, counts, counts + 1, counts + 2);
    FORTRAN(LAYER, flops)(&plan, fortran_counts, fortran_counts + 1, fortran_counts + 2);
    CHECK(counts[0] + counts[1] + 2 * counts[2] == 5 * 16 * 4 && memcmp(counts, fortran_counts, sizeof counts) == 0);
    FORTRAN(LAYER, cost)(&cost, &plan);
    FORTRAN(LAYER, estimate_cost)(&estimate, &plan);
    CHECK(cost > 0 && cost == CALL(LAYER, cost)(plan) && estimate == CALL(LAYER, estimate_cost)(plan));
    CALL(LAYER, destroy_plan)(plan);
}

static void test_thread_settings(enum library library) {
    int success = 0, threads = 0;
    CHECK(CALL(library, init_threads)() && CALL(library, planner_nthreads)() == 1);
    CALL(library, plan_with_nthreads)(3);
    CHECK(CALL(library, planner_nthreads)() == 3);
    FORTRAN(library, init_threads)(&success);
    FORTRAN(library, plan_with_nthreads)(&(int){5});
    FORTRAN(library, planner_nthreads)(&threads);
    CHECK(success && threads == 5);
    CALL(library, plan_with_nthreads)(-2);
    CHECK(CALL(library, planner_nthreads)() == 1);
    CALL(library, cleanup_threads)();
}

static void reference_transform(void *input, void *output) {
    fftw_plan plan = CALL(REFERENCE, plan_dft_1d)(N, input, output, FFTW_FORWARD, FFTW_ESTIMATE);
    CALL(REFERENCE, execute)(plan);
    CALL(REFERENCE, destroy_plan)(plan);
}

static bool agrees(const void *expected, void *re, void *im, int stride) {
    struct distance distance = {0};
    for (int i = 0; i < N; i++) {
        distance_add(&distance, get_real(expected, 2 * i), get_real(re, i * stride));
        distance_add(&distance, get_real(expected, 2 * i + 1), get_real(im, i * stride));
    }
    return relative_error(distance) <= tolerance();
}

static void test_plan_lifetime(void) {
    double expected[2 * N];
    fill_random(in, 2 * N);
    reference_transform(in, expected);
    fftw_plan plan = CALL(LAYER, plan_dft_1d)(N, in, out, FFTW_FORWARD, FFTW_EXHAUSTIVE);
    /* FFTW has this since 3.3.11, so the header may lack it. */
    fftw_plan copy = ((fftw_plan(*)(fftw_plan))find_function(LAYER, false, "copy_plan"))(plan);
    CALL(LAYER, destroy_plan)(plan);

    size_t own_precision = real_bytes;
    real_bytes = own_precision == sizeof(float) ? sizeof(double) : sizeof(float);
    CALL(LAYER, cleanup_threads)();
    real_bytes = own_precision;

    CALL(LAYER, execute)(copy);
    CHECK(agrees(expected, out, real_at(out, 1), 2));
    CALL(LAYER, destroy_plan)(copy);
}

/* Each thread owns one column of a shared output, so its gaps are the others' elements. */
struct column {
    fftw_plan shared_plan;
    void *output;
    double inputs[ROUNDS][2 * N], expected[ROUNDS][2 * N];
    int agreements;
};

static fftw_plan plan_column(void) {
    return CALL(LAYER, plan_guru_dft)(1, DIM(N, 1, THREADS), 0, NULL, in, out, FFTW_FORWARD, FFTW_ESTIMATE);
}

static void *transform_column(void *argument) {
    struct column *column = argument;
    for (int round = 0; round < ROUNDS; round++) {
        fftw_plan own_plan = round % 4 == 0 ? plan_column() : NULL;
        CALL(LAYER, execute_dft)(own_plan ? own_plan : column->shared_plan, (void *)column->inputs[round],
                                 column->output);
        CALL(LAYER, destroy_plan)(own_plan);
        column->agreements += agrees(column->expected[round], column->output, real_at(column->output, 1), 2 * THREADS);
    }
    return NULL;
}

static void test_concurrent_executions(void) {
    static struct column columns[THREADS];
    static double matrix[2 * N * THREADS];
    pthread_t threads[THREADS];
    fftw_plan plan = plan_column();
    for (int i = 0; i < THREADS; i++) {
        columns[i] = (struct column){.shared_plan = plan, .output = real_at(matrix, 2 * i)};
        for (int round = 0; round < ROUNDS; round++) {
            fill_random(columns[i].inputs[round], 2 * N);
            reference_transform(columns[i].inputs[round], columns[i].expected[round]);
        }
    }
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, transform_column, &columns[i]);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    for (struct column *column = columns; column < columns + THREADS; column++) {
        CHECK(column->agreements == ROUNDS &&
              agrees(column->expected[ROUNDS - 1], column->output, real_at(column->output, 1), 2 * THREADS));
    }
    CALL(LAYER, destroy_plan)(plan);
}

void test_services(void) {
    seed_random(4);
    test_memory();
    test_queries();
    test_thread_settings(REFERENCE);
    test_thread_settings(LAYER);
    test_plan_lifetime();
    test_concurrent_executions();
}
