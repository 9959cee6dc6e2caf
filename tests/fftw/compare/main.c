/*
 * Compares twice: preloaded, when FFTW runs the layer's plans, and then with all of them forced onto the device.
 * Usage: compare FIRST_SEED RANDOM_PROBLEMS
 */
#include <stdlib.h>

#include "compare.h"

int main(int argc, char **argv) {
    if (argc != 3) return EXIT_FAILURE;
    bool preloaded = layer_is_preloaded();
    if (!preloaded) {
        CHECK(run_preloaded(argv));
        setenv("KFFT_FFTW_FORCE", "1", 1);
    }
    open_libraries();
    for (real_bytes = sizeof(float); real_bytes <= sizeof(double); real_bytes *= 2) {
        test_planners();
        test_fortran_planners();
        test_guru_cases();
        test_refusals();
        test_services();
        test_wisdom();
        test_new_arrays();
        if (!preloaded) test_mirrored_bins();
    }
    uint64_t first_seed = strtoull(argv[1], NULL, 10), problems = strtoull(argv[2], NULL, 10);
    for (uint64_t i = 0; i < problems; i++) test_random_problem(first_seed + i);
    return verdict(preloaded ? "comparison with FFTW, preloaded" : "comparison with FFTW, on the device");
}
