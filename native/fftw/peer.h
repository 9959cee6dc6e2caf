/*
 * The peer is the FFTW in the process. Each precision has its own, chosen by `real_bytes`. Calls to its planner are
 * serialised, and it gets the program's settings even if it is loaded after they were made.
 */
#ifndef PEER_H
#define PEER_H

#include "lookup.h"

/* NULL if there is none. */
const struct fftw *peer_find(int real_bytes);

/* The same, but NULL also if the variable KFFT_FFTW_FORCE keeps plans, settings and wisdom away from it. */
const struct fftw *peer_for_plans(int real_bytes);

/* Take and release the planner. The peer must have been looked for. */
void peer_enter(int real_bytes);
void peer_leave(int real_bytes);

/* Plans on the very arrays, with the very flags. NULL if FFTW refuses. */
void *peer_plan(const struct problem *problem, const struct arrays *arrays, unsigned flags);

bool peer_has_wisdom(const struct problem *problem, const struct arrays *arrays, unsigned flags);

/* Like peer_plan, but for `threads` threads, and the plan survives a cleanup until it is given back. */
void *peer_borrow_plan(const struct problem *problem, const struct arrays *arrays, unsigned flags, int threads);
void peer_return_plan(int real_bytes, void *plan);

/* To be called before a plan for several threads is executed. */
void peer_note_threads(int real_bytes);

void peer_set_time_limit(int real_bytes, double seconds);
void peer_init_threads(int real_bytes);
void peer_set_threads(int real_bytes, int threads);
void peer_set_parallel_loop(int real_bytes, parallel_loop *loop, void *data);
void peer_make_thread_safe(int real_bytes);

/* What the program set, and what FFTW will use: one thread, if it has no threads library. */
int peer_threads_set(int real_bytes);
int peer_threads_used(int real_bytes);

void peer_clean_up(int real_bytes, bool threads_too);

#endif
