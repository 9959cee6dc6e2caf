/* Each placement of the arrays at planning, with each at execution. FFTW itself allows only the same one. */
#include <stdalign.h>
#include <string.h>

#include "compare.h"

enum { N = 64, STRIDE = 2, PART = STRIDE * N, ARENA = 8 * PART };

/* Indices in the arena: for each side, of its first real and imaginary part. */
static const struct placement {
    const char *name;
    int parts[2][2];
} PLACEMENTS[] = {
    {"aligned pairs", {{0, 1}, {2 * PART, 2 * PART + 1}}},
    {"a misaligned input", {{1, 2}, {2 * PART, 2 * PART + 1}}},
    {"a misaligned output", {{0, 1}, {2 * PART + 1, 2 * PART + 2}}},
    {"in place", {{0, 1}, {0, 1}}},
    {"an output that overlaps the input", {{0, 1}, {8, 9}}},
    {"parts apart", {{0, PART}, {2 * PART, 3 * PART}}},
    {"parts further apart", {{0, 2 * PART}, {7 * PART, 4 * PART}}},
    {"parts that trade places", {{0, PART}, {PART, 0}}},
    {"an output between the input's numbers", {{0, PART}, {1, PART + 1}}},
};

enum { PLACEMENT_COUNT = sizeof PLACEMENTS / sizeof *PLACEMENTS };

static alignas(64) double before[ARENA], arenas[2][ARENA];

struct pointers {
    void *ri, *ii, *ro, *io;
};

static struct pointers point(const struct placement *placement, void *input_arena, void *output_arena) {
    const int(*parts)[2] = placement->parts;
    return (struct pointers){real_at(input_arena, parts[0][0]), real_at(input_arena, parts[0][1]),
                             real_at(output_arena, parts[1][0]), real_at(output_arena, parts[1][1])};
}

static fftw_plan make_plan(enum library library, enum transform transform, struct pointers at) {
    const fftw_iodim dim = {N, STRIDE, STRIDE};
    switch (transform) {
    case C2C: return CALL(library, plan_guru_split_dft)(1, &dim, 0, NULL, at.ri, at.ii, at.ro, at.io, FFTW_ESTIMATE);
    case R2C: return CALL(library, plan_guru_split_dft_r2c)(1, &dim, 0, NULL, at.ri, at.ro, at.io, FFTW_ESTIMATE);
    case C2R: return CALL(library, plan_guru_split_dft_c2r)(1, &dim, 0, NULL, at.ri, at.ii, at.ro, FFTW_ESTIMATE);
    default:
        return CALL(library, plan_guru_r2r)(1, &dim, 0, NULL, at.ri, at.ro, &(fftw_r2r_kind){FFTW_R2HC}, FFTW_ESTIMATE);
    }
}

static void execute(enum library library, enum transform transform, fftw_plan plan, struct pointers at) {
    if (transform == C2C) CALL(library, execute_split_dft)(plan, at.ri, at.ii, at.ro, at.io);
    if (transform == R2C) CALL(library, execute_split_dft_r2c)(plan, at.ri, at.ro, at.io);
    if (transform == C2R) CALL(library, execute_split_dft_c2r)(plan, at.ri, at.ii, at.ro);
    if (transform == R2R) CALL(library, execute_r2r)(plan, at.ri, at.ro);
}

static void compare_execution(enum transform transform, fftw_plan plan, const char *planned,
                              const struct placement *placement) {
    static alignas(64) double input[ARENA];
    fill_random(before, ARENA);
    memcpy(input, before, sizeof before);
    for (enum library library = REFERENCE; library <= LAYER; library++) memcpy(arenas[library], before, sizeof before);

    struct pointers apart = point(placement, input, arenas[REFERENCE]);
    fftw_plan reference = make_plan(REFERENCE, transform, apart);
    execute(REFERENCE, transform, reference, apart);
    CALL(REFERENCE, destroy_plan)(reference);
    execute(LAYER, transform, plan, point(placement, arenas[LAYER], arenas[LAYER]));

    struct distance distance = {0};
    int strays = 0;
    bool input_may_go = transform == C2R && placement->parts[0][0] == placement->parts[1][0];
    for (int i = 0; i < ARENA; i++) {
        double expected = get_real(arenas[REFERENCE], i), value = get_real(arenas[LAYER], i);
        if (expected != get_real(before, i)) distance_add(&distance, expected, value);
        else if (!input_may_go) strays += value != expected;
    }
    double error = relative_error(distance);
    check(distance.reference_squares > 0 && strays == 0 && error <= tolerance(),
          "transform %d, f%zu, planned for %s, executed on %s: error %.2e; %d other numbers written", transform,
          8 * real_bytes, planned, placement->name, error, strays);
}

void test_new_arrays(void) {
    seed_random(5);
    for (enum transform transform = C2C; transform <= R2R; transform++) {
        for (const struct placement *planned = PLACEMENTS; planned < PLACEMENTS + PLACEMENT_COUNT; planned++) {
            fftw_plan plan = make_plan(LAYER, transform, point(planned, arenas[LAYER], arenas[LAYER]));
            for (int i = 0; i < PLACEMENT_COUNT; i++) compare_execution(transform, plan, planned->name, &PLACEMENTS[i]);
            CALL(LAYER, destroy_plan)(plan);
        }
    }
}
