/* A program that was written for FFTW. */
#include "reference.h"

#include <fftw3.h>

int main(void) {
    float complex data[N];
    fftwf_plan plan = fftwf_plan_dft_1d(N, data, data, FFTW_FORWARD, FFTW_ESTIMATE);
    if (!plan) {
        fputs("There is no plan.\n", stderr);
        return EXIT_FAILURE;
    }
    for (int i = 0; i < N; i++) data[i] = sample(i);
    fftwf_execute(plan);
    fftwf_destroy_plan(plan);
    require_spectrum(data);
    puts("All correct.");
    return EXIT_SUCCESS;
}
