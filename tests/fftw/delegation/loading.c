/* How the layer finds FFTW, and plans that FFTW makes for the program itself. */
#include "delegation.h"

void dfftw_plan_dft_1d_(fftw_plan *plan, int *n, fftw_complex *from, fftw_complex *to, int *sign, int *flags);
void dfftw_execute_(fftw_plan *plan);
void dfftw_destroy_plan_(fftw_plan *plan);

static bool is_loaded(const char *name) { return dlopen(name, RTLD_LAZY | RTLD_NOLOAD) != NULL; }

static bool the_layer_never_loads_fftw(void) {
    fftw_plan_with_nthreads(2);
    fftw_plan plan = plan_small();
    free(fftw_export_wisdom_to_string());
    REQUIRE(on_device(plan) && transforms(plan, SMALL) && !is_loaded("libfftw3.so.3"));
    load_fftw();
    return on_fftw(plan_small()) && !is_loaded("libfftw3_threads.so.3") && !is_loaded("libfftw3f.so.3");
}

static bool plans_from_before_fftw_stay_on_the_device(void) {
    fftw_plan early = plan_small();
    REQUIRE(dlopen("libfftw3.so.3", RTLD_LAZY | RTLD_GLOBAL));
    fftw_plan late = plan_small();
    REQUIRE(on_device(early) && transforms(early, SMALL) && on_fftw(late) && transforms(late, SMALL));
    fftw_destroy_plan(early);
    fftw_destroy_plan(late);
    return true;
}

static bool single_precision_prints(const char *words) {
    fftwf_plan plan = fftwf_plan_dft_1d(SMALL, NULL, NULL, FFTW_FORWARD, FFTW_MEASURE);
    return plan && strstr(fftwf_sprint_plan(plan), words);
}

static bool only_double_precision_is_loaded(void) {
    load_fftw();
    return on_fftw(plan_small()) && single_precision_prints("(kestrelfft ");
}

static bool only_single_precision_is_loaded(void) {
    load("libfftw3f.so.3");
    return single_precision_prints("(fftw ") && on_device(plan_small());
}

static bool plans_outlive_dlclose(void) {
    void *fftw = load_fftw();
    fftw_plan plan = plan_small();
    REQUIRE(dlerror() == NULL && dlclose(fftw) == 0);
    return on_fftw(plan) && transforms(plan, SMALL);
}

/* FFTW's basic and Fortran planners call others by name, and so reach the layer. */
static bool call_fftw_through_its_handle(void) {
    void *fftw = load_fftw();
    set_impulse(SMALL);
    fftw_plan plan = FROM(fftw, fftw_plan_dft_1d)(SMALL, in, out, FFTW_FORWARD, FFTW_ESTIMATE);
    FROM(fftw, fftw_execute)(plan);
    REQUIRE(has_spectrum(out, SMALL));
    FROM(fftw, fftw_destroy_plan)(plan);

    set_impulse(SMALL);
    FROM(fftw, dfftw_plan_dft_1d_)(&plan, &(int){SMALL}, in, out, &(int){FFTW_FORWARD}, &(int){FFTW_ESTIMATE});
    FROM(fftw, dfftw_execute_)(&plan);
    FROM(fftw, dfftw_destroy_plan_)(&plan);
    REQUIRE(has_spectrum(out, SMALL));

    set_impulse(SMALL);
    int n = SMALL;
    FROM(fftw, fftw_execute)(FROM(fftw, fftw_plan_dft)(1, &n, in, in, FFTW_FORWARD, FFTW_ESTIMATE));
    return has_spectrum(in, SMALL) && spies.openings == 0;
}

static bool call_fftw_through_its_handle_while_forcing(void) {
    setenv("KFFT_FFTW_FORCE", "1", 1);
    return call_fftw_through_its_handle();
}

static bool foreign_plans_go_back_to_fftw(void) {
    void *fftw = load_fftw();
    set_impulse(SMALL);
    const fftw_iodim dim = {SMALL, 1, 1};
    fftw_plan plan = FROM(fftw, fftw_plan_guru_dft)(1, &dim, 0, NULL, in, out, FFTW_FORWARD, FFTW_MEASURE);
    REQUIRE(transforms(plan, SMALL));
    set_impulse(SMALL);
    dfftw_execute_(&plan);
    REQUIRE(has_spectrum(out, SMALL));

    double counts[2][3];
    fftw_flops(plan, &counts[0][0], &counts[0][1], &counts[0][2]);
    FROM(fftw, fftw_flops)(plan, &counts[1][0], &counts[1][1], &counts[1][2]);
    REQUIRE(memcmp(counts[0], counts[1], sizeof *counts) == 0 && fftw_cost(plan) == FROM(fftw, fftw_cost)(plan));
    REQUIRE(fftw_estimate_cost(plan) == FROM(fftw, fftw_estimate_cost)(plan));
    REQUIRE(strcmp(fftw_sprint_plan(plan), FROM(fftw, fftw_sprint_plan)(plan)) == 0);
    fftw_destroy_plan(plan);
    return true;
}

void test_loading(void) {
    RUN_SILENT(the_layer_never_loads_fftw);
    RUN_SILENT(plans_from_before_fftw_stay_on_the_device);
    RUN_SILENT(only_double_precision_is_loaded);
    RUN_SILENT(only_single_precision_is_loaded);
    RUN_SILENT(plans_outlive_dlclose);
    RUN_SILENT(call_fftw_through_its_handle);
    RUN_SILENT(call_fftw_through_its_handle_while_forcing);
    RUN_SILENT(foreign_plans_go_back_to_fftw);
}
