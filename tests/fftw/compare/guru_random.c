/* A guru problem drawn from a seed. */
#include <inttypes.h>

#include "compare.h"

enum { MAX_POINTS = 20000 };

static bool one_in(int odds) { return random_below(odds) == 0; }

static ptrdiff_t random_length(ptrdiff_t *points, bool many_axes) {
    ptrdiff_t n = 1 + random_below(many_axes ? 3 : one_in(6) ? 300 : 12);
    if (*points * n > MAX_POINTS) n = 1;
    *points *= n;
    return n;
}

/* Nests the axes in a random order, perhaps with gaps and reversals. */
static void choose_strides(struct guru_case *problem, int side, int rank, int batch_rank) {
    int count = rank + batch_rank, order[2 * MAX_DIMS];
    bool shuffled = one_in(2), gapped = one_in(2), reversed = one_in(3);
    for (int i = 0; i < count; i++) {
        order[i] = i < rank ? rank - 1 - i : i;
        int other = shuffled ? random_below(i + 1) : i, moved = order[other];
        order[other] = order[i];
        order[i] = moved;
    }
    bool paired = problem->parts[side] == REAL_FIRST || problem->parts[side] == IMAGINARY_FIRST;
    ptrdiff_t span = paired ? 2 : 1;
    for (int i = 0; i < count; i++) {
        fftw_iodim64 *dim = order[i] < rank ? &problem->dims[order[i]] : &problem->batch[order[i] - rank];
        bool halved = order[i] == rank - 1 && problem->transform != C2C && is_complex(problem->transform, side);
        if (gapped && one_in(2)) span += random_below(4);
        *(side == 0 ? &dim->is : &dim->os) = reversed && one_in(2) ? -span : span;
        span *= halved ? dim->n / 2 + 1 : dim->n;
    }
}

void test_random_problem(uint64_t seed) {
    char name[64];
    snprintf(name, sizeof name, "the random problem of seed %" PRIu64, seed);
    /* Near seeds would otherwise begin alike. */
    seed_random(seed * seed * UINT64_C(0x9e3779b97f4a7c15) + seed);
    real_bytes = one_in(2) ? sizeof(float) : sizeof(double);
    struct guru_case problem = {.name = name, .packed_reference = true};
    problem.transform = (enum transform)random_below(4);
    problem.backward = one_in(2);
    problem.in_place = one_in(3);
    problem.wide = one_in(2);
    problem.new_arrays = one_in(2);

    bool split = one_in(3), many_axes = one_in(12);
    int rank = random_below(many_axes ? 11 : 4), batch_rank = random_below(many_axes ? 11 : 3);
    ptrdiff_t points = 1;
    for (int i = 0; i < rank; i++) {
        problem.dims[i].n = random_length(&points, many_axes);
        problem.kinds[i] = (fftw_r2r_kind)random_below(FFTW_RODFT11 + 1);
        if (problem.dims[i].n == 1 && problem.kinds[i] == FFTW_REDFT00) problem.kinds[i] = FFTW_DHT;
    }
    for (int i = 0; i < batch_rank; i++) problem.batch[i].n = random_length(&points, many_axes);
    for (int side = 0; side < 2; side++) {
        if (split && is_complex(problem.transform, side)) problem.parts[side] = (enum parts)(APART + random_below(3));
        choose_strides(&problem, side, rank, batch_rank);
    }
    const unsigned flags[] = {FFTW_ESTIMATE, FFTW_DESTROY_INPUT, FFTW_PRESERVE_INPUT, FFTW_UNALIGNED};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) problem.flags |= one_in(3) ? flags[i] : 0;
    compare_guru(&problem);
}
