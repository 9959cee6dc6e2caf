/* Leaves the main thread with pthread_exit, so the process ends only if no other thread remains. Usage: it MANNER */
#define _DEFAULT_SOURCE
#include <pthread.h>
#include <string.h>

#include "../../../examples-c/example.h"

enum { N = 64, PEAK = 5 };

/* Uses all that starts a thread: the driver, its compiler, and a wait ahead of its signal. */
static int transform(int shuts_down) {
    kfft_device *device;
    kfft_pool *pool;
    kfft_queue *queue;
    kfft_plan *plan;
    kfft_buffer *buffer;
    kfft_semaphore *semaphore;
    complex32 data[N];
    for (int i = 0; i < N; i++) data[i] = tone(PEAK, i, N);
    CHECK(kfft_device_create(NULL, &device));
    CHECK(kfft_pool_create(device, NULL, &pool));
    CHECK(kfft_queue_create(device, NULL, &queue));
    CHECK(kfft_semaphore_create(device, 0, &semaphore));
    CHECK(kfft_plan_create_1d(device, KFFT_KIND_COMPLEX, KFFT_PRECISION_F32, 1, N, &plan));
    CHECK(kfft_buffer_create(pool, sizeof data, 0, &buffer));
    CHECK(kfft_queue_wait_semaphore(queue, semaphore, 1, 0));
    CHECK(kfft_queue_write(queue, buffer, 0, data, sizeof data));
    CHECK(kfft_queue_fft(queue, plan, KFFT_FORWARD, buffer, buffer));
    CHECK(kfft_semaphore_signal(semaphore, 1));
    CHECK(kfft_queue_read(queue, buffer, 0, data, sizeof data));
    if (shuts_down) {
        CHECK(kfft_device_shutdown(device));
    } else {
        CHECK(kfft_device_release(device) || kfft_pool_release(pool) || kfft_queue_release(queue) ||
              kfft_semaphore_release(semaphore) || kfft_plan_release(plan) || kfft_buffer_release(buffer));
    }
    return misses_peak(data, N, PEAK);
}

static void *outlive(void *main_thread) {
    if (pthread_join(*(pthread_t *)main_thread, NULL)) exit(EXIT_FAILURE);
    verdict(transform(1));
    return NULL;
}

int main(int argc, char **argv) {
    static pthread_t main_thread, worker;
    if (argc != 2) return EXIT_FAILURE;
    if (strcmp(argv[1], "list") == 0) {
        uint32_t count;
        CHECK(kfft_device_list(NULL, 0, &count));
        verdict(count == 0);
    } else if (strcmp(argv[1], "worker") == 0) {
        main_thread = pthread_self();
        if (transform(1) || pthread_create(&worker, NULL, outlive, &main_thread)) return EXIT_FAILURE;
    } else {
        int wrong = 0;
        for (int round = 0; round < 3; round++) wrong += transform(strcmp(argv[1], "shutdown") == 0);
        verdict(wrong);
    }
    pthread_exit(NULL);
}
