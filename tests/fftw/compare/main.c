/* Usage: compare FIRST_SEED RANDOM_PROBLEMS */
#include <stdlib.h>

#include "compare.h"

int main(int argc, char **argv) {
    if (argc != 3) return EXIT_FAILURE;
    open_libraries();
    for (real_bytes = sizeof(float); real_bytes <= sizeof(double); real_bytes *= 2) {
        test_planners();
        test_fortran_planners();
        test_guru_cases();
        test_refusals();
        test_services();
        test_wisdom();
    }
    uint64_t first_seed = strtoull(argv[1], NULL, 10), problems = strtoull(argv[2], NULL, 10);
    for (uint64_t i = 0; i < problems; i++) test_random_problem(first_seed + i);
    return verdict("comparison with FFTW");
}
