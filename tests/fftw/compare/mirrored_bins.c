/* A real transform of more axes than one of the library's plans takes still has exactly real DC and Nyquist bins. */
#include <stdlib.h>

#include "compare.h"

enum { RANK = 8, ITEMS = 2 };

/* The complex kernels get a prime, whose methods round where a butterfly would cancel. */
static const int LENGTHS[RANK] = {59, 118, 2, 2, 2, 2, 2, 3};

static bool is_mirrored(int64_t bin) {
    bool mirrored = true;
    for (int axis = RANK - 1; axis >= 0; axis--) {
        int bins = axis == RANK - 1 ? LENGTHS[axis] / 2 + 1 : LENGTHS[axis];
        mirrored &= 2 * (bin % bins) % LENGTHS[axis] == 0;
        bin /= bins;
    }
    return mirrored;
}

void test_mirrored_bins(void) {
    int points = 1;
    for (int axis = 0; axis < RANK; axis++) points *= LENGTHS[axis];
    int bins = points / LENGTHS[RANK - 1] * (LENGTHS[RANK - 1] / 2 + 1);
    void *in = malloc((size_t)(ITEMS * points) * real_bytes), *out = malloc((size_t)(2 * ITEMS * bins) * real_bytes);
    seed_random(6);
    fill_random(in, ITEMS * points);
    fftw_plan plan = CALL(LAYER, plan_many_dft_r2c)(RANK, LENGTHS, ITEMS, in, NULL, 1, points, out, NULL, 1, bins, 0);
    CALL(LAYER, execute)(plan);
    CALL(LAYER, destroy_plan)(plan);

    int mirrored = 0, real = 0, others_real = 0;
    for (int64_t bin = 0; bin < ITEMS * bins; bin++) {
        mirrored += is_mirrored(bin);
        *(is_mirrored(bin) ? &real : &others_real) += get_real(out, 2 * bin + 1) == 0;
    }
    /* Among so many others, one may be real by chance. */
    check(mirrored == ITEMS * 64 && real == mirrored && others_real < 4,
          "f%zu: %d of %d mirrored bins are real, and %d others", 8 * real_bytes, real, mirrored, others_real);
    free(in);
    free(out);
}
