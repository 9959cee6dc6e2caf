#include "locks.h"

#include <pthread.h>

/* Not recursive mutexes: those know their holder by an id, which a fork changes. */
static pthread_mutex_t mutexes[LOCKS] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
                                         PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static _Thread_local int depths[LOCKS];

void lock_take(enum lock lock) {
    if (depths[lock]++ == 0) pthread_mutex_lock(&mutexes[lock]);
}

void lock_release(enum lock lock) {
    if (--depths[lock] == 0) pthread_mutex_unlock(&mutexes[lock]);
}

bool lock_is_held(enum lock lock) { return depths[lock] > 0; }

static void take_all(void) {
    for (enum lock lock = 0; lock < LOCKS; lock++) lock_take(lock);
}

static void release_all(void) {
    for (enum lock lock = 0; lock < LOCKS; lock++) lock_release(lock);
}

__attribute__((constructor)) static void hold_across_fork(void) { pthread_atfork(take_all, release_all, release_all); }
