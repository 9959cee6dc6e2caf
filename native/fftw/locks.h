/* The locks whose state a forked child inherits. A fork waits for all of them, so the child finds that state whole. */
#ifndef LOCKS_H
#define LOCKS_H

#include <stdbool.h>

/* In the order in which they nest. */
enum lock { SINGLE_PLANNER_LOCK, DOUBLE_PLANNER_LOCK, WISDOM_LOCK, LOOKUP_LOCK, LOCKS };

/* The holder may take a lock again, as it does when FFTW calls back into the layer. */
void lock_take(enum lock lock);
void lock_release(enum lock lock);

/* By the calling thread. */
bool lock_is_held(enum lock lock);

#endif
