#include "peer.h"

#include <pthread.h>
#include <stdatomic.h>

#include "locks.h"
#include "options.h"

static const double NO_TIME_LIMIT = -1;

/* Guarded by the planner's lock, but for the atomics. */
static struct peer {
    double time_limit;
    atomic_int threads;
    bool threads_initialised, thread_safe;
    parallel_loop *loop;
    void *loop_data;
    /* FFTW has yet to hear of these settings. */
    bool time_limit_pending, threads_pending, loop_pending;
    long borrowed_plans;
    /* FFTW may have started worker threads, and a fork has since left them behind. */
    atomic_bool workers_started;
    bool workers_lost;
} of_precision[2] = {{.time_limit = -1, .threads = 1}, {.time_limit = -1, .threads = 1}};

static struct peer *peer_of(int real_bytes) { return &of_precision[real_bytes == sizeof(double)]; }

static enum lock lock_of(int real_bytes) {
    return real_bytes == sizeof(double) ? DOUBLE_PLANNER_LOCK : SINGLE_PLANNER_LOCK;
}

const struct fftw *peer_find(int real_bytes) {
    /* The loader's lock comes before ours, so FFTW's calls back into the layer do not look again. */
    if (!lock_is_held(lock_of(real_bytes))) lookup_refresh(real_bytes);
    return lookup_fftw(real_bytes);
}

const struct fftw *peer_for_plans(int real_bytes) { return options()->forced ? NULL : peer_find(real_bytes); }

static void loop_alone(void *(*work)(char *), char *jobs, size_t job_bytes, int job_count, void *data) {
    (void)data;
    for (int job = 0; job < job_count; job++) work(jobs + (size_t)job * job_bytes);
}

/* Threads come first: FFTW only makes full use of them if they precede everything else. */
static void apply_settings(int real_bytes) {
    struct peer *peer = peer_of(real_bytes);
    const struct fftw *fftw = lookup_fftw(real_bytes);
    const struct fftw_threads *threads = lookup_threads(real_bytes);
    if (!fftw || options()->forced) return;
    if (threads && peer->threads_pending) {
        peer->threads_pending = false;
        if (peer->threads_initialised && threads->init_threads()) threads->plan_with_nthreads(peer->threads);
        if (peer->thread_safe && threads->make_planner_thread_safe) threads->make_planner_thread_safe();
    }
    if (threads && peer->loop_pending && threads->threads_set_callback) {
        peer->loop_pending = false;
        threads->threads_set_callback(!peer->loop && peer->workers_lost ? loop_alone : peer->loop, peer->loop_data);
    }
    if (peer->time_limit_pending) {
        peer->time_limit_pending = false;
        fftw->set_timelimit(peer->time_limit);
    }
}

void peer_enter(int real_bytes) {
    lock_take(lock_of(real_bytes));
    apply_settings(real_bytes);
}

void peer_leave(int real_bytes) {
    apply_settings(real_bytes);
    lock_release(lock_of(real_bytes));
}

/* FFTW would wait for ever for its parent's workers, so the child does their jobs itself. */
static void do_without_workers(void) {
    for (int real_bytes = sizeof(float); real_bytes <= (int)sizeof(double); real_bytes *= 2) {
        struct peer *peer = peer_of(real_bytes);
        if (!peer->workers_started) continue;
        peer->workers_lost = true;
        const struct fftw_threads *threads = lookup_threads(real_bytes);
        if (!peer->loop && threads->threads_set_callback) threads->threads_set_callback(loop_alone, NULL);
    }
}

__attribute__((constructor)) static void watch_for_forks(void) { pthread_atfork(NULL, NULL, do_without_workers); }

void peer_note_threads(int real_bytes) {
    struct peer *peer = peer_of(real_bytes);
    if (!peer->workers_started) peer->workers_started = true;
}

/* The split planners take every problem, count strides in reals as we do, and make the same plans as the others. */
static void *call_planner(const struct fftw *fftw, const struct problem *problem, const struct arrays *arrays,
                          unsigned flags) {
    struct iodim64 list[MAX_AXES + 1] = {{0}}, *axes = list + 1;
    int kinds[MAX_AXES], first = problem_batch_rank(problem), rank = problem->rank - first;
    for (int i = 0; i < problem->rank; i++) {
        const struct axis *axis = &problem->axes[i];
        axes[i] = (struct iodim64){axis->n, axis->stride[INPUT], axis->stride[OUTPUT]};
        kinds[i] = (int)axis->kind;
    }
    /* The axis that leads the list has no items. */
    const struct iodim64 *dims = axes + first, *batch = problem->empty ? list : axes;
    int batch_rank = (int)(dims - batch);
    char *const *re = arrays->re, *const *im = arrays->im;
    switch (problem->transform) {
    case C2C:
        if (problem->backward) re = arrays->im, im = arrays->re;
        return fftw->plan_guru64_split_dft(rank, dims, batch_rank, batch, re[INPUT], im[INPUT], re[OUTPUT], im[OUTPUT],
                                           flags);
    case R2C:
        return fftw->plan_guru64_split_dft_r2c(rank, dims, batch_rank, batch, re[INPUT], re[OUTPUT], im[OUTPUT], flags);
    case C2R:
        return fftw->plan_guru64_split_dft_c2r(rank, dims, batch_rank, batch, re[INPUT], im[INPUT], re[OUTPUT], flags);
    default: return fftw->plan_guru64_r2r(rank, dims, batch_rank, batch, re[INPUT], re[OUTPUT], kinds + first, flags);
    }
}

void *peer_plan(const struct problem *problem, const struct arrays *arrays, unsigned flags) {
    peer_enter(problem->real_bytes);
    void *plan = call_planner(lookup_fftw(problem->real_bytes), problem, arrays, flags);
    peer_leave(problem->real_bytes);
    return plan;
}

bool peer_has_wisdom(const struct problem *problem, const struct arrays *arrays, unsigned flags) {
    const struct fftw *fftw = lookup_fftw(problem->real_bytes);
    peer_enter(problem->real_bytes);
    void *plan = call_planner(fftw, problem, arrays, flags | FLAG_WISDOM_ONLY);
    fftw->destroy_plan(plan);
    peer_leave(problem->real_bytes);
    return plan != NULL;
}

void *peer_borrow_plan(const struct problem *problem, const struct arrays *arrays, unsigned flags, int threads) {
    int real_bytes = problem->real_bytes;
    struct peer *peer = peer_of(real_bytes);
    peer_enter(real_bytes);
    /* A plan that is made during an execution may find that the program has changed the count. */
    if (threads != peer_threads_used(real_bytes) && peer->threads_initialised) {
        lookup_threads(real_bytes)->plan_with_nthreads(threads);
        peer->threads_pending = true;
    }
    if (threads > 1 && flags_measure(flags)) peer_note_threads(real_bytes);
    void *plan = call_planner(lookup_fftw(real_bytes), problem, arrays, flags);
    if (plan) peer->borrowed_plans++;
    peer_leave(real_bytes);
    return plan;
}

void peer_return_plan(int real_bytes, void *plan) {
    if (!plan) return;
    peer_enter(real_bytes);
    lookup_fftw(real_bytes)->destroy_plan(plan);
    peer_of(real_bytes)->borrowed_plans--;
    peer_leave(real_bytes);
}

static struct peer *enter_to_set(int real_bytes) {
    peer_for_plans(real_bytes);
    peer_enter(real_bytes);
    return peer_of(real_bytes);
}

void peer_set_time_limit(int real_bytes, double seconds) {
    struct peer *peer = enter_to_set(real_bytes);
    peer->time_limit = seconds;
    peer->time_limit_pending = true;
    peer_leave(real_bytes);
}

void peer_init_threads(int real_bytes) {
    struct peer *peer = enter_to_set(real_bytes);
    peer->threads_initialised = peer->threads_pending = true;
    peer_leave(real_bytes);
}

void peer_set_threads(int real_bytes, int threads) {
    struct peer *peer = enter_to_set(real_bytes);
    /* Here FFTW starts afresh, since a planner that predates the threads cannot share out a single transform. */
    if (!peer->threads_initialised && peer->borrowed_plans == 0 && lookup_threads(real_bytes) && !options()->forced) {
        lookup_fftw(real_bytes)->cleanup();
        peer->time_limit_pending = true;
    }
    peer->threads = threads > 1 ? threads : 1;
    peer->threads_initialised = peer->threads_pending = true;
    peer_leave(real_bytes);
}

void peer_set_parallel_loop(int real_bytes, parallel_loop *loop, void *data) {
    struct peer *peer = enter_to_set(real_bytes);
    peer->loop = loop;
    peer->loop_data = data;
    peer->loop_pending = true;
    peer_leave(real_bytes);
}

void peer_make_thread_safe(int real_bytes) {
    struct peer *peer = enter_to_set(real_bytes);
    peer->thread_safe = peer->threads_pending = true;
    peer_leave(real_bytes);
}

int peer_threads_set(int real_bytes) { return peer_of(real_bytes)->threads; }

int peer_threads_used(int real_bytes) { return lookup_threads(real_bytes) ? peer_threads_set(real_bytes) : 1; }

void peer_clean_up(int real_bytes, bool threads_too) {
    const struct fftw *fftw = peer_for_plans(real_bytes);
    const struct fftw_threads *threads = lookup_threads(real_bytes);
    struct peer *peer = peer_of(real_bytes);
    peer_enter(real_bytes);
    if (fftw || threads_too) peer->threads = 1;
    peer->time_limit = NO_TIME_LIMIT;
    peer->time_limit_pending = false;
    if (fftw && peer->borrowed_plans > 0) {
        /* FFTW's cleanup would leave those plans dangling. */
        fftw->forget_wisdom();
        peer->time_limit_pending = peer->threads_pending = true;
    } else if (fftw && threads && threads_too && !peer->workers_lost) {
        threads->cleanup_threads();
        peer->threads_initialised = false;
    } else if (fftw) {
        fftw->cleanup();
    }
    peer_leave(real_bytes);
}
