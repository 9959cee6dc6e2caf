/* Exits with live handles and unfinished work. Usage: leave MANNER MICROSECONDS_BEFORE_EXIT */
#define _DEFAULT_SOURCE
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "../../../examples-c/example.h"

enum { N = 480, BATCH = 64 };

static kfft_device *device;
static kfft_pool *pool;
static kfft_queue *queue;
static kfft_plan *plan;
static kfft_buffer *buffer;

/* Its calls may fail once the exit has begun. */
static void *stay_busy(void *unused) {
    for (uint64_t n = 2;; n++) {
        kfft_plan *another;
        kfft_plan_create_1d(device, KFFT_KIND_COMPLEX, KFFT_PRECISION_F32, 1, 2 + n % 60, &another);
        kfft_queue_fft(queue, another, KFFT_FORWARD, buffer, buffer);
        kfft_queue_finish(queue, KFFT_FOREVER);
        kfft_plan_release(another);
    }
    return unused;
}

/* Registered first, so it runs after the handlers of the library and the driver, as a C++ global's destructor would. */
static void release_everything(void) {
    if (kfft_process_status() != KFFT_ERROR_DEVICE_LOST || !strstr(kfft_last_error(), "exiting")) _exit(EXIT_FAILURE);
    if (kfft_buffer_release(buffer) || kfft_plan_release(plan) || kfft_queue_release(queue) ||
        kfft_pool_release(pool) || kfft_device_release(device)) {
        _exit(EXIT_FAILURE);
    }
}

/* Runs after the handlers that a driver registers late, and gives any thread that is still inside it time to crash. */
static void linger(void) {
    usleep(40000);
    if (kfft_process_status() || kfft_queue_set_deadline(queue, KFFT_FOREVER)) _exit(EXIT_FAILURE);
}

static void *start_work(void *unused) {
    CHECK(kfft_device_create(NULL, &device));
    atexit(linger);
    CHECK(kfft_pool_create(device, NULL, &pool));
    CHECK(kfft_queue_create(device, NULL, &queue));
    CHECK(kfft_plan_create_1d(device, KFFT_KIND_COMPLEX, KFFT_PRECISION_F32, BATCH, N, &plan));
    CHECK(kfft_buffer_create(pool, BATCH * N * sizeof(complex32), 0, &buffer));
    for (int i = 0; i < 20; i++)
        CHECK(kfft_queue_fft(queue, plan, i % 2 ? KFFT_INVERSE : KFFT_FORWARD, buffer, buffer));
    CHECK(kfft_queue_submit(queue, NULL));
    CHECK(kfft_queue_fft(queue, plan, KFFT_FORWARD, buffer, buffer));
    return unused;
}

int main(int argc, char **argv) {
    if (argc != 3) return EXIT_FAILURE;
    if (strcmp(argv[1], "release-at-exit") == 0) atexit(release_everything);
    if (strcmp(argv[1], "on-a-worker") == 0) {
        pthread_t worker;
        if (pthread_create(&worker, NULL, start_work, NULL) || pthread_join(worker, NULL)) return EXIT_FAILURE;
    } else {
        start_work(NULL);
    }

    if (strcmp(argv[1], "deferred") == 0) {
        /* The second fill is left for the library's thread to submit. */
        const uint64_t bytes = 64 << 20;
        kfft_buffer *large;
        CHECK(kfft_buffer_create(pool, bytes, 0, &large));
        CHECK(kfft_queue_fill(queue, large, 0, bytes, "a", 1));
        CHECK(kfft_queue_submit(queue, NULL));
        CHECK(kfft_queue_fill(queue, large, 0, bytes / 8, "ab", 2));
        CHECK(kfft_queue_fft(queue, plan, KFFT_FORWARD, large, large));
    }
    if (strcmp(argv[1], "held") == 0) {
        kfft_semaphore *never;
        CHECK(kfft_semaphore_create(device, 0, &never));
        CHECK(kfft_queue_wait_semaphore(queue, never, 1, 0));
    }
    for (int i = 0; i < 3 && strcmp(argv[1], "busy-threads") == 0; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, stay_busy, NULL)) return EXIT_FAILURE;
    }
    usleep((useconds_t)atoi(argv[2]));
    puts("leaving");
    return EXIT_SUCCESS;
}
