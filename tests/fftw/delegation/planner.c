/* FFTW's planner behind the layer: its settings, its lock and its cleanup. */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

#include "delegation.h"

enum { THREADS = 6, ROUNDS = 50, SHARED = 4096 };

static fftw_plan plan;

static fftw_plan plan_shared(void) { return plan_batch(SHARED, 2, FFTW_ESTIMATE); }

static bool uses_threads(const char *library) {
    load(library);
    REQUIRE(fftw_init_threads());
    plan = plan_shared();
    REQUIRE(!prints(plan, "-thr-"));
    fftw_destroy_plan(plan);
    fftw_plan_with_nthreads(2);
    plan = plan_shared();
    return prints(plan, "-thr-") && transforms(plan, SHARED);
}

static bool the_threads_library_is_used(void) { return uses_threads("libfftw3_threads.so.3"); }
static bool the_openmp_library_is_used(void) { return uses_threads("libfftw3_omp.so.3"); }

static bool without_a_threads_library(void) {
    load_fftw();
    REQUIRE(fftw_init_threads());
    fftw_plan_with_nthreads(3);
    fftw_make_planner_thread_safe();
    REQUIRE(fftw_planner_nthreads() == 3 && transforms(plan_shared(), SHARED));
    fftw_cleanup_threads();
    return fftw_planner_nthreads() == 1;
}

/* FFTW starts afresh when it is given threads without init_threads, and then shares out even one transform. */
static bool threads_without_initialisation(void) {
    load("libfftw3_threads.so.3");
    fftw_destroy_plan(plan_small());
    fftw_plan_with_nthreads(2);
    return prints(plan_batch(SHARED, 1, FFTW_ESTIMATE), "-thr-");
}

static void count_jobs(void *(*work)(char *), char *jobs, size_t job_bytes, int job_count, void *count) {
    for (; job_count > 0; job_count--, jobs += job_bytes, ++*(int *)count) work(jobs);
}

static bool settings_wait_for_fftw(void) {
    int jobs = 0;
    REQUIRE(fftw_init_threads());
    fftw_plan_with_nthreads(2);
    fftw_threads_set_callback(count_jobs, &jobs);
    fftw_set_timelimit(0);
    void *fftw = load("libfftw3_threads.so.3");
    REQUIRE(transforms(plan_shared(), SHARED) && jobs >= 2);
    REQUIRE(plan_batch(SMALL, 2, FFTW_MEASURE) && !fftw_measured(fftw, SMALL, 2));
    fftw_set_timelimit(FFTW_NO_TIMELIMIT);
    return plan_batch(SMALL, 2, FFTW_MEASURE) && fftw_measured(fftw, SMALL, 2);
}

static void *plan_repeatedly(void *right) {
    for (int round = 0; round < ROUNDS; round++) {
        fftw_plan own = plan_batch(SMALL + round, 1, FFTW_ESTIMATE);
        *(bool *)right &= transforms(own, SMALL + round);
        free(fftw_export_wisdom_to_string());
        fftw_destroy_plan(own);
        if (round % 10 == 0) fftw_forget_wisdom();
    }
    return NULL;
}

static void let_others_run(void) { sched_yield(); }

static bool planning_is_serialised(void) {
    load_fftw();
    spies.in_fftw_planner = let_others_run;
    pthread_t threads[THREADS];
    bool right[THREADS];
    for (int i = 0; i < THREADS; i++) {
        right[i] = true;
        pthread_create(&threads[i], NULL, plan_repeatedly, &right[i]);
    }
    for (int i = 0; i < THREADS; i++) REQUIRE(pthread_join(threads[i], NULL) == 0 && right[i]);
    return spies.most_planners == 1;
}

static sem_t planning, forking;

static void announce_fork(void) { sem_post(&forking); }

static void plan_until_the_fork(void) {
    spies.in_fftw_planner = NULL;
    sem_post(&planning);
    sem_wait(&forking);
}

static void *plan_in_a_thread(void *unused) {
    (void)unused;
    return plan_batch(SHARED, 1, FFTW_MEASURE);
}

static bool find_the_planner_whole(void) { return spies.planners == 0 && transforms(plan_small(), SMALL); }

static bool a_fork_waits_for_the_planner(void) {
    load_fftw();
    sem_init(&planning, 0, 0);
    sem_init(&forking, 0, 0);
    spies.in_fftw_planner = plan_until_the_fork;
    /* It runs before the layer's handler, which is older. */
    pthread_atfork(announce_fork, NULL, NULL);
    pthread_t thread;
    void *made = NULL;
    pthread_create(&thread, NULL, plan_in_a_thread, NULL);
    sem_wait(&planning);
    return passes_in_a_child(find_the_planner_whole) && pthread_join(thread, &made) == 0 && made;
}

static bool use_threaded_plans(void) {
    fftw_plan fresh = plan_shared();
    REQUIRE(transforms(plan, SHARED) && transforms(fresh, SHARED));
    fftw_destroy_plan(plan);
    fftw_destroy_plan(fresh);
    fftw_cleanup_threads();
    return true;
}

static bool a_child_does_without_the_threads(void) {
    return the_threads_library_is_used() && passes_in_a_child(use_threaded_plans);
}

static bool a_child_does_without_openmp(void) {
    return the_openmp_library_is_used() && passes_in_a_child(use_threaded_plans);
}

static atomic_int fftw_cleanups;

/* FFTW's cleanup of its threads calls this internal function. */
void fftw_threads_cleanup(void) {
    fftw_cleanups++;
    FROM(load("libfftw3_threads.so.3"), fftw_threads_cleanup)();
}

static bool cleanup_reaches_fftw_once_no_plan_is_left(void) {
    void *fftw = load("libfftw3_threads.so.3");
    fftw_plan_with_nthreads(2);
    plan = plan_batch(SMALL, 2, FFTW_MEASURE);
    fftw_cleanup_threads();
    REQUIRE(fftw_cleanups == 0 && transforms(plan, SMALL) && prints(plan, "-thr-"));
    fftw_plan_with_nthreads(2);
    REQUIRE(!fftw_measured(fftw, SMALL, 2));
    fftw_destroy_plan(plan);
    fftw_cleanup_threads();
    return fftw_cleanups == 1 && fftw_planner_nthreads() == 1 && the_threads_library_is_used();
}

void test_planner(void) {
    RUN_SILENT(the_threads_library_is_used);
    RUN_SILENT(the_openmp_library_is_used);
    RUN_SILENT(without_a_threads_library);
    RUN_SILENT(threads_without_initialisation);
    RUN_SILENT(settings_wait_for_fftw);
    RUN_SILENT(planning_is_serialised);
    RUN_SILENT(a_fork_waits_for_the_planner);
    RUN_SILENT(a_child_does_without_the_threads);
    RUN_SILENT(a_child_does_without_openmp);
    RUN_SILENT(cleanup_reaches_fftw_once_no_plan_is_left);
}
