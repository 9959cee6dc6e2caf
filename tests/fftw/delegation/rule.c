/* Who gets a plan. */
#include <fenv.h>
#include <unistd.h>

#include "delegation.h"

static bool small_plans_leave_vulkan_alone(void) {
    load_fftw();
    fftw_plan plan = plan_small();
    REQUIRE(on_fftw(plan) && transforms(plan, SMALL));
    fftw_destroy_plan(plan);
    fftw_cleanup();
    return spies.listings == 0 && spies.openings == 0;
}

static bool a_gpu_gets_large_plans(void) {
    load_fftw();
    fftw_plan plan = plan_large();
    REQUIRE(on_device(plan) && transforms(plan, PRIME) && spies.fftw_plannings == 0);
    return on_fftw(plan_small());
}

static bool a_cpu_driver_gets_none(void) {
    spies.device_type = KFFT_DEVICE_TYPE_CPU;
    load_fftw();
    fftw_set_timelimit(0);
    return on_fftw(plan_large()) && on_fftw(plan_large()) && spies.listings == 1 && spies.openings == 0;
}

static bool a_named_cpu_driver_gets_large_plans_at_once(void) {
    spies.device_type = KFFT_DEVICE_TYPE_CPU;
    setenv("KFFT_DEVICE", "0", 1);
    load_fftw();
    REQUIRE(on_fftw(plan_small()) && spies.openings == 0);
    return on_device(plan_batch(PRIME, ITEMS, FFTW_ESTIMATE));
}

static bool forcing_gives_fftw_nothing(void) {
    spies.device_type = KFFT_DEVICE_TYPE_CPU;
    setenv("KFFT_FFTW_FORCE", "1", 1);
    load_fftw();
    fftw_plan plan = plan_small();
    spies.plan_failure = KFFT_ERROR_OUT_OF_DEVICE_MEMORY;
    return on_device(plan) && transforms(plan, SMALL) && !plan_large() && spies.fftw_plannings == 0;
}

static bool without_a_device(void) {
    setenv("KFFT_DEVICE", "a device that does not exist", 1);
    load_fftw();
    fftw_set_timelimit(0);
    fftw_plan plan = plan_large();
    return spies.openings == 1 && on_fftw(plan) && transforms(plan, PRIME);
}

static bool without_a_driver(void) {
    setenv("VK_DRIVER_FILES", "/dev/null", 1);
    setenv("VK_ICD_FILENAMES", "/dev/null", 1);
    load_fftw();
    fftw_set_timelimit(0);
    return on_fftw(plan_large()) && spies.listings == 1 && spies.openings == 0;
}

static bool without_f64(void) {
    spies.device_flags = KFFT_DEVICE_NO_F64;
    load_fftw();
    fftw_set_timelimit(0);
    fftw_plan plan = plan_large();
    return spies.device_plans > 0 && on_fftw(plan) && transforms(plan, PRIME);
}

static bool the_device_keeps_what_fftw_refuses(void) {
    spies.fftw_refuses = true;
    load_fftw();
    fftw_plan plan = plan_small();
    return spies.fftw_plannings > 0 && on_device(plan) && transforms(plan, SMALL);
}

/* So that large problems cost nothing: the device refuses each plan, and FFTW has no time to measure. */
static void only_count_offers(void) {
    spies.plan_failure = KFFT_ERROR_UNSUPPORTED;
    fftw_set_timelimit(0);
}

static bool was_offered(fftw_plan plan) {
    if (!plan) exit(EXIT_FAILURE);
    fftw_destroy_plan(plan);
    return atomic_exchange(&spies.device_plans, 0) > 0;
}

static bool is_offered(int n, int items, int stride) {
    static fftw_complex from[1], to[1];
    const fftw_iodim64 dim = {n, stride, stride}, batch = {items, n * stride, n * stride};
    return was_offered(fftw_plan_guru64_dft(1, &dim, 1, &batch, from, to, FFTW_FORWARD, FFTW_MEASURE));
}

static bool is_offered_as(fftw_r2r_kind kind, int n) {
    static double from[1], to[1];
    return was_offered(fftw_plan_many_r2r(1, &n, 20000, from, NULL, 1, n, to, NULL, 1, n, &kind, FFTW_MEASURE));
}

static bool size_batch_length_and_gaps_count(void) {
    load_fftw();
    only_count_offers();
    REQUIRE(!is_offered(10000, 1, 1) && is_offered(3000000, 1, 1));
    REQUIRE(!is_offered(499, 1, 1) && is_offered(499, 1000, 1));
    /* Short, easy transforms take FFTW less than their transfers would, however many there are. */
    REQUIRE(!is_offered(500, 1000, 1) && !is_offered(16, 1 << 20, 1));
    REQUIRE(!is_offered(499, 1000, 3));
    /* These two kinds are awkward where a neighbour of their length is. */
    REQUIRE(is_offered_as(FFTW_REDFT00, 60) && !is_offered_as(FFTW_REDFT10, 60));
    return is_offered_as(FFTW_RODFT00, 60) && !is_offered_as(FFTW_RODFT00, 59);
}

static bool other_gpus_need_more(void) {
    spies.device_type = KFFT_DEVICE_TYPE_INTEGRATED;
    load_fftw();
    only_count_offers();
    return !is_offered(499, 1000, 1) && spies.listings == 1 && is_offered(1000003, 1, 1);
}

static bool threads_count_if_fftw_has_them(void) {
    load_fftw();
    fftw_plan_with_nthreads(64);
    only_count_offers();
    /* The smallest batch that passes, to within a quarter, cannot pass against two processors. */
    int items = 4;
    while (items < 1000 && !is_offered(499, items, 1)) items += items / 4;
    REQUIRE(items < 1000);
    load("libfftw3_threads.so.3");
    return is_offered(499, items, 1) == (sysconf(_SC_NPROCESSORS_ONLN) == 1);
}

/* The library has tests of its own for this, and is kept out. */
static bool no_floating_point_exception(void) {
    load("libfftw3_threads.so.3");
    only_count_offers();
    REQUIRE(is_offered(499, 1000, 1));
    const int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(traps);
    fesetround(FE_UPWARD);
    const fftw_iodim64 huge = {(ptrdiff_t)1 << 40, 2, 2}, none = {0, 1, 1}, two = {2, 1, 1}, one = {1, 1, 1};
    const fftw_r2r_kind kind = FFTW_REDFT00;
    fftw_plan plans[] = {
        plan_batch(1, 1, FFTW_ESTIMATE),
        fftw_plan_guru64_dft(1, &two, 1, &none, in, out, FFTW_FORWARD, FFTW_ESTIMATE),
        fftw_plan_guru64_dft_r2c(1, &one, 0, NULL, *in, out, FFTW_ESTIMATE),
        fftw_plan_guru64_r2r(1, &two, 1, &huge, *in, *in, &kind, FFTW_ESTIMATE),
        plan_batch(PRIME, ITEMS, FFTW_ESTIMATE),
    };
    for (size_t i = 0; i < sizeof plans / sizeof *plans; i++) REQUIRE(plans[i] && fftw_cost(plans[i]) >= 0);
    fftw_plan_with_nthreads(INT32_MAX);
    REQUIRE(!is_offered(1, 1, 1));
    fftw_plan_with_nthreads(1);
    return is_offered(499, 1000, 1) && !fetestexcept(traps) && fegetround() == FE_UPWARD;
}

void test_rule(void) {
    RUN_SILENT(small_plans_leave_vulkan_alone);
    RUN_SILENT(a_gpu_gets_large_plans);
    RUN_SILENT(a_cpu_driver_gets_none);
    RUN_SILENT(a_named_cpu_driver_gets_large_plans_at_once);
    RUN(forcing_gives_fftw_nothing, 0, 1, "cannot plan");
    RUN_SILENT(without_a_device);
    RUN_SILENT(without_a_driver);
    RUN_SILENT(without_f64);
    RUN_SILENT(the_device_keeps_what_fftw_refuses);
    RUN_SILENT(size_batch_length_and_gaps_count);
    RUN_SILENT(other_gpus_need_more);
    RUN_SILENT(threads_count_if_fftw_has_them);
    RUN_SILENT(no_floating_point_exception);
}
