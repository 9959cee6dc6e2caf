/* Which arrays FFTW is given. The comparison checks what it leaves in them. */
#include <math.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "delegation.h"

static void *untouchable(size_t bytes) { return mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

static void limit_to_a_gigabyte(void) { setrlimit(RLIMIT_AS, &(struct rlimit){1 << 30, 1 << 30}); }

static bool fftw_measures_on_other_arrays(void) {
    void *fftw = load_fftw();
    in = untouchable(SMALL * sizeof *in);
    out = untouchable(SMALL * sizeof *out);
    REQUIRE(prints(plan_small(), "on the arrays") && fftw_measured(fftw, SMALL, 1));

    /* Parts on the stack and in the program's data lie terabytes apart. */
    static double re[SMALL] = {1};
    double im[SMALL] = {2};
    const fftw_iodim dim = {SMALL, 1, 1};
    return prints(fftw_plan_guru_split_dft(1, &dim, 0, NULL, re, im, re, im, FFTW_MEASURE), "on the arrays") &&
           re[0] == 1 && im[0] == 2;
}

static bool fftw_estimates_without_room_for_other_arrays(void) {
    load_fftw();
    limit_to_a_gigabyte();
    fftw_complex *array = untouchable(1);
    const fftw_iodim64 dim = {SMALL, 1 << 24, 1 << 24};
    return on_fftw(fftw_plan_guru64_dft(1, &dim, 0, NULL, array, array, FFTW_FORWARD, FFTW_MEASURE));
}

/* A copy costs time, so the layouts that FFTW handles must not get one. */
static bool common_layouts_are_not_copied(void) {
    load_fftw();
    set_impulse(SMALL);
    const int n = 8;
    const unsigned flags = FFTW_ESTIMATE;
    const fftw_iodim row = {n, 1, 1}, rows = {n, 2 * n, 2 * n}, across = {n, 1, n}, down = {n, n, 1};
    const fftw_plan plans[] = {
        fftw_plan_dft_2d(n, n, in, in, FFTW_BACKWARD, flags),
        fftw_plan_dft_1d(n, in, out, FFTW_FORWARD, flags | FFTW_DESTROY_INPUT),
        fftw_plan_dft_r2c_2d(n, n, *in, in, flags),
        fftw_plan_dft_c2r_2d(n, n, in, *in, flags),
        fftw_plan_dft_c2r_1d(n, in, *out, flags | FFTW_PRESERVE_INPUT),
        fftw_plan_r2r_1d(n, *in, *out, FFTW_HC2R, flags),
        fftw_plan_guru_dft(1, &row, 1, &rows, in, in + n, FFTW_FORWARD, flags),
        fftw_plan_guru_dft(1, &rows, 0, NULL, in, in + 1, FFTW_FORWARD, flags),
        fftw_plan_guru_dft(1, &across, 1, &down, in, in, FFTW_FORWARD, flags),
    };
    for (size_t i = 0; i < sizeof plans / sizeof *plans; i++) REQUIRE(prints(plans[i], "on the arrays"));

    /* Other arrays would need a second plan. */
    fftw_plan aligned = plan_small(), unaligned = plan_batch(SMALL, 1, flags | FFTW_UNALIGNED);
    int plannings = spies.fftw_plannings;
    fftw_execute_dft(aligned, out + 1, in + 3);
    fftw_execute_dft(unaligned, (fftw_complex *)(*in + 1), out);
    return spies.fftw_plannings == plannings;
}

/* Both arrays must be aligned for FFTW to fault, which the comparison's are not. */
static bool transposing_to_misaligned_rows(void) {
    enum { LENGTH = 4, ROWS = 8, PITCH = LENGTH + 1 };
    load("libfftw3f.so.3");
    fftwf_complex *from = fftwf_alloc_complex(LENGTH * ROWS), *to = fftwf_alloc_complex(PITCH * ROWS);
    memset(from, 0, LENGTH * ROWS * sizeof *from);
    for (int row = 0; row < ROWS; row++) from[row][0] = (float)row;
    const fftw_iodim dim = {LENGTH, ROWS, 1}, batch = {ROWS, 1, PITCH};
    fftwf_execute(fftwf_plan_guru_dft(1, &dim, 1, &batch, from, to, FFTW_FORWARD, FFTW_ESTIMATE));
    for (int row = 0; row < ROWS; row++) REQUIRE(to[row * PITCH + LENGTH - 1][0] == (float)row);
    return spies.openings == 0;
}

static bool a_copy_without_memory_gives_nan(void) {
    load_fftw();
    const fftw_iodim64 dim = {2, 1, 1}, repeats = {1 << 26, 0, 0};
    set_impulse(SMALL);
    fftw_plan plan = fftw_plan_guru64_dft_c2r(1, &dim, 1, &repeats, in, *out, FFTW_ESTIMATE);
    limit_to_a_gigabyte();
    fftw_execute(plan);
    return isnan(out[0][0]);
}

void test_arrays(void) {
    RUN_SILENT(fftw_measures_on_other_arrays);
    RUN_SILENT(fftw_estimates_without_room_for_other_arrays);
    RUN_SILENT(common_layouts_are_not_copied);
    RUN_SILENT(transposing_to_misaligned_rows);
    RUN(a_copy_without_memory_gives_nan, 0, 1, "its output is NaN");
}
