/* Plans that change their runner after planning. */
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "delegation.h"

enum { LONGEST_TRIAL = 2000, MOST_THREADS = 65 };

static fftw_plan plan;

static bool start_on_the_device(void) {
    load_fftw();
    fftw_set_timelimit(0);
    plan = plan_large();
    return on_device(plan);
}

static bool an_estimated_plan_earns_the_device(void) {
    load_fftw();
    plan = plan_batch(PRIME, ITEMS, FFTW_ESTIMATE);
    int executions = 0;
    for (; executions < LONGEST_TRIAL && on_fftw(plan); executions++) {
        REQUIRE(spies.listings == 0 && spies.openings == 0 && transforms(plan, PRIME));
    }
    return executions > 10 && on_device(plan) && transforms(plan, PRIME);
}

static bool a_plan_that_the_device_refuses_then_stays(void) {
    spies.plan_failure = KFFT_ERROR_OUT_OF_DEVICE_MEMORY;
    load_fftw();
    plan = plan_batch(PRIME, ITEMS, FFTW_ESTIMATE);
    for (int i = 0; i < LONGEST_TRIAL && spies.device_plans == 0; i++) fftw_execute(plan);
    return on_fftw(plan) && transforms(plan, PRIME) && transforms(plan, PRIME) && spies.device_plans == 1;
}

static sem_t arrivals, departures;

static void wait_on_the_device(void) {
    sem_post(&arrivals);
    sem_wait(&departures);
}

static void *execute_and_arrive(void *right) {
    *(bool *)right = transforms(plan, PRIME);
    sem_post(&arrivals);
    return NULL;
}

/* Threads pile up on the device, until one of them finds it too full. */
static bool a_crowd_moves_a_plan_to_fftw(void) {
    REQUIRE(start_on_the_device());
    sem_init(&arrivals, 0, 0);
    sem_init(&departures, 0, 0);
    spies.before_run = wait_on_the_device;
    pthread_t threads[MOST_THREADS];
    bool right[MOST_THREADS];
    pthread_create(&threads[0], NULL, execute_and_arrive, &right[0]);
    sem_wait(&arrivals);
    REQUIRE(on_device(plan));
    for (int i = 1; i < MOST_THREADS; i++) pthread_create(&threads[i], NULL, execute_and_arrive, &right[i]);
    while (on_device(plan)) sem_wait(&arrivals);
    for (int i = 0; i < MOST_THREADS; i++) sem_post(&departures);
    for (int i = 0; i < MOST_THREADS; i++) REQUIRE(pthread_join(threads[i], NULL) == 0 && right[i]);
    return on_fftw(plan);
}

static bool a_lost_device_leaves_the_result_to_fftw(void) {
    REQUIRE(start_on_the_device());
    spies.run_failure = KFFT_ERROR_DEVICE_LOST;
    return transforms(plan, PRIME) && on_fftw(plan) && transforms(plan, PRIME);
}

static bool a_failed_download_in_place_loses_one_result(void) {
    REQUIRE(start_on_the_device());
    spies.run_failure = KFFT_ERROR_DEVICE_LOST;
    fftw_execute_dft(plan, in, in);
    REQUIRE(isnan(in[0][0]));
    set_impulse(PRIME);
    fftw_execute_dft(plan, in, in);
    return has_spectrum(in, PRIME);
}

static bool a_moved_plan_keeps_its_thread_count(void) {
    load("libfftw3_threads.so.3");
    REQUIRE(fftw_init_threads() && start_on_the_device());
    fftw_plan_with_nthreads(2);
    spies.run_failure = KFFT_ERROR_DEVICE_LOST;
    REQUIRE(transforms(plan, PRIME) && on_fftw(plan) && !prints(plan, "-thr-"));
    return prints(plan_batch(4096, 2, FFTW_ESTIMATE), "-thr-");
}

static bool use_old_and_new_plans(void) {
    fftw_plan fresh = plan_large();
    REQUIRE(on_fftw(fresh) && transforms(fresh, PRIME) && transforms(plan, PRIME) && on_fftw(plan));
    fftw_destroy_plan(fresh);
    fftw_destroy_plan(plan);
    fftw_cleanup();
    return true;
}

static bool a_forked_child_uses_fftw(void) {
    return start_on_the_device() && passes_in_a_child(use_old_and_new_plans) && transforms(plan, PRIME) &&
           on_device(plan);
}

static void use_plans_at_exit(void) { _exit(!use_old_and_new_plans()); }

static bool an_early_exit_handler_uses_fftw(void) {
    atexit(use_plans_at_exit);
    if (!start_on_the_device()) _exit(EXIT_FAILURE);
    /* Only the handler can make this a success. */
    return false;
}

void test_moves(void) {
    RUN_SILENT(an_estimated_plan_earns_the_device);
    RUN_SILENT(a_plan_that_the_device_refuses_then_stays);
    RUN_SILENT(a_crowd_moves_a_plan_to_fftw);
    RUN_SILENT(a_lost_device_leaves_the_result_to_fftw);
    RUN(a_failed_download_in_place_loses_one_result, 0, 1, "its output is NaN");
    RUN_SILENT(a_moved_plan_keeps_its_thread_count);
    RUN_SILENT(a_forked_child_uses_fftw);
    RUN_SILENT(an_early_exit_handler_uses_fftw);
}
