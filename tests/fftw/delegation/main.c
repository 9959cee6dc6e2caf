#include <math.h>

#include "delegation.h"

_Thread_local fftw_complex *in, *out;

static void allocate_arrays(void) {
    if (in) return;
    in = fftw_alloc_complex(PRIME * ITEMS);
    out = fftw_alloc_complex(PRIME * ITEMS);
    memset(in, 0, PRIME * ITEMS * sizeof *in);
}

fftw_plan plan_batch(int n, int items, unsigned flags) {
    allocate_arrays();
    return fftw_plan_many_dft(1, &n, items, in, NULL, 1, n, out, NULL, 1, n, FFTW_FORWARD, flags);
}

void set_impulse(int n) {
    allocate_arrays();
    memset(in, 0, (size_t)n * sizeof *in);
    memset(out, 0, (size_t)n * sizeof *out);
    in[1][0] = 1;
}

bool has_spectrum(fftw_complex *spectrum, int n) {
    bool right = true;
    for (int k = 0; k < n; k++) {
        right &= hypot(spectrum[k][0] - cos(2 * M_PI * k / n), spectrum[k][1] + sin(2 * M_PI * k / n)) < 1e-14;
    }
    return right;
}

bool transforms(fftw_plan plan, int n) {
    set_impulse(n);
    fftw_execute_dft(plan, in, out);
    return has_spectrum(out, n);
}

bool prints(fftw_plan plan, const char *words) {
    char *text = plan ? fftw_sprint_plan(plan) : NULL;
    bool found = text && strstr(text, words);
    free(text);
    return found;
}

bool fftw_measured(void *fftw, int n, int items) {
    const fftw_iodim dim = {n, 1, 1}, batch = {items, n, n};
    return FROM(fftw, fftw_plan_guru_dft)(1, &dim, 1, &batch, in, out, FFTW_FORWARD, FFTW_WISDOM_ONLY) != NULL;
}

int main(void) {
    unsetenv("KFFT_FFTW_LOG");
    unsetenv("KFFT_FFTW_FORCE");
    unsetenv("KFFT_DEVICE");
    test_rule();
    test_moves();
    test_loading();
    test_planner();
    test_arrays();
    test_wisdom();
    return verdict("delegation to FFTW");
}
