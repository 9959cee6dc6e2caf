/* An ordinary FFTW program, which knows nothing of the layer. It prints three spectra, a number to a line. */
#include <fftw3.h>

enum { N = 30, BINS = N / 2 + 1 };

void dfftw_plan_r2r_1d_(fftw_plan *plan, int *n, double *in, double *out, int *kind, int *flags);
void dfftw_execute_(fftw_plan *plan);
void dfftw_destroy_plan_(fftw_plan *plan);

int main(void) {
    if (!fftw_init_threads() || !fftwf_init_threads()) return 1;
    fftw_make_planner_thread_safe();
    fftw_plan_with_nthreads(2);
    fftw_set_timelimit(1);
    /* The program holds its own copy of this string, which the loader fills. */
    fprintf(stderr, "%s\n", fftw_version);

    double *signal = fftw_alloc_real(N), cosines[N];
    fftw_complex *spectrum = fftw_alloc_complex(BINS);
    fftwf_complex *single = fftwf_malloc(N * sizeof *single);
    fftw_plan real = fftw_plan_dft_r2c_1d(N, signal, spectrum, FFTW_MEASURE), fortran;
    fftwf_plan complex = fftwf_plan_dft_1d(N, single, single, FFTW_FORWARD, FFTW_MEASURE);
    dfftw_plan_r2r_1d_(&fortran, &(int){N}, signal, cosines, &(int){FFTW_REDFT10}, &(int){FFTW_ESTIMATE});
    for (int i = 0; i < N; i++) {
        signal[i] = i * i % 17 - 8;
        single[i][0] = (float)(i * i % 13 - 6);
        single[i][1] = (float)(i % 7 - 3);
    }
    fftw_execute(real);
    fftwf_execute(complex);
    dfftw_execute_(&fortran);

    for (int i = 0; i < BINS; i++) printf("%.17g\n%.17g\n", spectrum[i][0], spectrum[i][1]);
    for (int i = 0; i < N; i++) printf("%.9g\n%.9g\n%.17g\n", single[i][0], single[i][1], cosines[i]);

    fftw_destroy_plan(real);
    fftwf_destroy_plan(complex);
    dfftw_destroy_plan_(&fortran);
    fftw_free(signal);
    fftw_free(spectrum);
    fftwf_free(single);
    fftw_cleanup_threads();
    fftwf_cleanup_threads();
    return 0;
}
