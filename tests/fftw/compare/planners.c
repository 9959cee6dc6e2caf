/* The basic, advanced and Fortran planners: each call is made on both libraries, and their whole arenas compared. */
#include <string.h>

#include "compare.h"

enum { HALF = 4096, ARENA = 2 * HALF, ORIGIN = 512, IMAGINARY = 2048 };

#define LIST(...) (const int[]){__VA_ARGS__}
#define KINDS(...) (const fftw_r2r_kind[]){__VA_ARGS__}

static double before[ARENA], arenas[2][ARENA];

/* The names that the calls below use. */
static enum library library;
static void *in, *out;
static fftw_plan plan;

static void prepare(bool in_place) {
    if (library == REFERENCE) fill_random(before, ARENA);
    memcpy(arenas[library], before, sizeof before);
    in = real_at(arenas[library], ORIGIN);
    out = real_at(in, in_place ? 0 : HALF);
    plan = NULL;
}

static bool is_unchanged(void *arena, int index) {
    return memcmp(real_at(arena, index), real_at(before, index), real_bytes) == 0;
}

/* `padded_row` is the length of the real rows whose padding is unspecified, or 0. */
static void compare_arenas(const char *call, bool in_place, int padded_row) {
    struct distance distance = {0};
    int strays = 0;
    for (int i = 0; i < ARENA; i++) {
        if (padded_row && i >= ORIGIN && (i - ORIGIN) % (2 * (padded_row / 2 + 1)) >= padded_row) continue;
        /* FFTW may destroy a separate input, but the layer never does. */
        bool is_output = (in_place || i >= HALF) && !is_unchanged(arenas[REFERENCE], i);
        if (is_output) distance_add(&distance, get_real(arenas[REFERENCE], i), get_real(arenas[LAYER], i));
        else strays += !is_unchanged(arenas[LAYER], i);
    }
    double error = relative_error(distance);
    check(distance.reference_squares > 0 && strays == 0 && error <= tolerance(),
          "%s, f%zu: error %.2e; %d other numbers written", call, 8 * real_bytes, error, strays);
}

#define ON_BOTH(call, in_place, padded_row, ...) \
    for (library = REFERENCE; library <= LAYER; library++) { \
        prepare(in_place); \
        __VA_ARGS__; \
    } \
    compare_arenas(call, in_place, padded_row)

#define COMPARE(in_place, padded_row, name, ...) \
    ON_BOTH(#name "(" #__VA_ARGS__ ")", in_place, padded_row, plan = CALL(library, name)(__VA_ARGS__, FFTW_ESTIMATE); \
            CALL(library, execute)(plan); CALL(library, destroy_plan)(plan))
#define SEPARATE(...) COMPARE(false, 0, __VA_ARGS__)
#define IN_PLACE(...) COMPARE(true, 0, __VA_ARGS__)

void test_planners(void) {
    seed_random(2);
    SEPARATE(plan_dft_1d, 30, in, out, FFTW_FORWARD);
    SEPARATE(plan_dft_1d, 30, in, out, 0);
    IN_PLACE(plan_dft_2d, 4, 6, in, out, FFTW_BACKWARD);
    SEPARATE(plan_dft_3d, 2, 3, 5, in, out, FFTW_FORWARD);
    SEPARATE(plan_dft, 4, LIST(2, 1, 3, 5), in, out, FFTW_FORWARD);
    SEPARATE(plan_dft, 0, NULL, in, out, FFTW_FORWARD);

    SEPARATE(plan_dft_r2c_1d, 30, in, out);
    SEPARATE(plan_dft_r2c_2d, 4, 6, in, out);
    IN_PLACE(plan_dft_r2c_2d, 4, 6, in, out);
    IN_PLACE(plan_dft_r2c_3d, 2, 3, 5, in, out);
    IN_PLACE(plan_dft_r2c, 4, LIST(2, 1, 3, 5), in, out);
    SEPARATE(plan_dft_c2r_1d, 30, in, out);
    SEPARATE(plan_dft_c2r_2d, 4, 6, in, out);
    COMPARE(true, 6, plan_dft_c2r_2d, 4, 6, in, out);
    COMPARE(true, 5, plan_dft_c2r_3d, 2, 3, 5, in, out);
    COMPARE(true, 5, plan_dft_c2r, 4, LIST(2, 1, 3, 5), in, out);

    for (fftw_r2r_kind kind = FFTW_R2HC; kind <= FFTW_RODFT11; kind++) {
        SEPARATE(plan_r2r_1d, 10, in, out, kind);
    }
    for (fftw_r2r_kind kind = FFTW_R2HC; kind <= FFTW_DHT; kind++) {
        IN_PLACE(plan_r2r_1d, 7, in, out, kind);
    }
    SEPARATE(plan_r2r_2d, 4, 6, in, out, FFTW_REDFT10, FFTW_RODFT11);
    IN_PLACE(plan_r2r_3d, 2, 3, 5, in, out, FFTW_RODFT00, FFTW_REDFT01, FFTW_REDFT11);
    IN_PLACE(plan_r2r, 3, LIST(2, 3, 5), in, out, KINDS(FFTW_RODFT00, FFTW_REDFT01, FFTW_REDFT11));

    SEPARATE(plan_many_dft, 2, LIST(4, 6), 3, in, LIST(5, 7), 1, 40, out, LIST(0, 9), 3, 1, FFTW_FORWARD);
    IN_PLACE(plan_many_dft, 1, LIST(12), 5, in, NULL, 5, 1, out, NULL, 5, 1, FFTW_BACKWARD);
    SEPARATE(plan_many_dft_r2c, 2, LIST(4, 6), 3, in, LIST(5, 7), 1, 40, out, NULL, -1, 20);
    IN_PLACE(plan_many_dft_r2c, 2, LIST(4, 6), 3, in, NULL, 1, 32, out, NULL, 1, 16);
    SEPARATE(plan_many_dft_c2r, 2, LIST(4, 6), 3, in, NULL, 1, 16, out, LIST(4, 8), 1, 32);
    COMPARE(true, 6, plan_many_dft_c2r, 2, LIST(4, 6), 3, in, NULL, 1, 16, out, NULL, 1, 32);
    SEPARATE(plan_many_r2r, 2, LIST(4, 6), 3, in, LIST(5, 7), 1, 40, out, NULL, 2, 50,
             KINDS(FFTW_REDFT10, FFTW_RODFT11));
}

#define INT(value) LIST(value)
#define ARGUMENTS(...) __VA_ARGS__

#define FORTRAN_COMPARE(in_place, padded_row, execution, arrays, name, ...) \
    ON_BOTH("Fortran's " #name, in_place, padded_row, FORTRAN(library, name)(&plan, __VA_ARGS__, INT(FFTW_ESTIMATE)); \
            FORTRAN(library, execution)(&plan, ARGUMENTS arrays); FORTRAN(library, destroy_plan)(&plan))
#define FORTRAN_SEPARATE(execution, ...) FORTRAN_COMPARE(false, 0, execution, (in, out), __VA_ARGS__)
#define FORTRAN_IN_PLACE(padded_row, execution, ...) \
    FORTRAN_COMPARE(true, padded_row, execution, (in, out), __VA_ARGS__)

#define MANY INT(2), LIST(6, 4), INT(3), in, LIST(7, 5), INT(1), INT(40), out, LIST(9, 4), INT(3), INT(1)
#define GURU INT(2), LIST(4, 6), LIST(7, 1), LIST(27, 3), INT(1), INT(3), INT(40), INT(1)
#define SPLIT(array) array, real_at(array, IMAGINARY)

void test_fortran_planners(void) {
    const int *forward = INT(FFTW_FORWARD), *backward = INT(FFTW_BACKWARD), *n = LIST(5, 3, 2);
    const int *two_kinds = LIST(FFTW_RODFT11, FFTW_REDFT10), *kinds = LIST(FFTW_REDFT11, FFTW_REDFT01, FFTW_RODFT00);
    seed_random(3);
    FORTRAN_SEPARATE(execute, plan_dft_1d, INT(30), in, out, forward);
    FORTRAN_SEPARATE(execute_dft, plan_dft_2d, INT(6), INT(4), in, out, backward);
    FORTRAN_SEPARATE(execute_dft, plan_dft_3d, n, n + 1, n + 2, in, out, forward);
    FORTRAN_SEPARATE(execute_dft, plan_dft, INT(3), n, in, out, forward);
    FORTRAN_SEPARATE(execute_dft, plan_many_dft, MANY, forward);
    FORTRAN_SEPARATE(execute_dft, plan_guru_dft, GURU, in, out, forward);

    FORTRAN_SEPARATE(execute_dft_r2c, plan_dft_r2c_1d, INT(30), in, out);
    FORTRAN_SEPARATE(execute_dft_r2c, plan_dft_r2c_2d, INT(6), INT(4), in, out);
    FORTRAN_IN_PLACE(0, execute_dft_r2c, plan_dft_r2c_3d, n, n + 1, n + 2, in, out);
    FORTRAN_IN_PLACE(0, execute_dft_r2c, plan_dft_r2c, INT(3), n, in, out);
    FORTRAN_SEPARATE(execute_dft_r2c, plan_many_dft_r2c, MANY);
    FORTRAN_SEPARATE(execute_dft_r2c, plan_guru_dft_r2c, GURU, in, out);

    FORTRAN_SEPARATE(execute_dft_c2r, plan_dft_c2r_1d, INT(30), in, out);
    FORTRAN_SEPARATE(execute_dft_c2r, plan_dft_c2r_2d, INT(6), INT(4), in, out);
    FORTRAN_IN_PLACE(5, execute_dft_c2r, plan_dft_c2r_3d, n, n + 1, n + 2, in, out);
    FORTRAN_IN_PLACE(5, execute_dft_c2r, plan_dft_c2r, INT(3), n, in, out);
    FORTRAN_SEPARATE(execute_dft_c2r, plan_many_dft_c2r, MANY);
    FORTRAN_SEPARATE(execute_dft_c2r, plan_guru_dft_c2r, GURU, in, out);

    FORTRAN_SEPARATE(execute_r2r, plan_r2r_1d, INT(10), in, out, kinds);
    FORTRAN_SEPARATE(execute_r2r, plan_r2r_2d, INT(6), INT(4), in, out, two_kinds, two_kinds + 1);
    FORTRAN_SEPARATE(execute_r2r, plan_r2r_3d, n, n + 1, n + 2, in, out, kinds, kinds + 1, kinds + 2);
    FORTRAN_SEPARATE(execute_r2r, plan_r2r, INT(3), n, in, out, kinds);
    FORTRAN_SEPARATE(execute_r2r, plan_many_r2r, MANY, two_kinds);
    FORTRAN_SEPARATE(execute_r2r, plan_guru_r2r, GURU, in, out, two_kinds);

    FORTRAN_COMPARE(false, 0, execute_split_dft, (SPLIT(in), SPLIT(out)), plan_guru_split_dft, GURU, SPLIT(in),
                    SPLIT(out));
    FORTRAN_COMPARE(false, 0, execute_split_dft_r2c, (in, SPLIT(out)), plan_guru_split_dft_r2c, GURU, in, SPLIT(out));
    FORTRAN_COMPARE(false, 0, execute_split_dft_c2r, (SPLIT(in), out), plan_guru_split_dft_c2r, GURU, SPLIT(in), out);
}
