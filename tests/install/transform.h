/* One checked transform. Whoever includes this defines API(name), which gives a function of the library. */
#ifndef TRANSFORM_H
#define TRANSFORM_H

#include <kestrelfft.h>

#include "reference.h"

#define EXPECT(status, name, ...)                                                                \
    do {                                                                                         \
        if (API(name)(__VA_ARGS__) != (status)) {                                                \
            fprintf(stderr, "%s did not give %s: %s\n", #name, #status, API(kfft_last_error)()); \
            exit(EXIT_FAILURE);                                                                  \
        }                                                                                        \
    } while (0)

static inline void run_transform(void) {
    float complex data[N];
    for (int i = 0; i < N; i++) data[i] = sample(i);

    kfft_device *device;
    kfft_plan *plan;
    kfft_pool *pool;
    kfft_buffer *buffer;
    kfft_queue *queue;
    EXPECT(KFFT_OK, kfft_device_create, NULL, &device);
    /* A refusal also fills the library's thread-local storage. */
    EXPECT(KFFT_ERROR_INVALID_ARGUMENT, kfft_plan_create, device, NULL, &plan);
    EXPECT(KFFT_OK, kfft_plan_create_1d, device, KFFT_KIND_COMPLEX, KFFT_PRECISION_F32, 1, N, &plan);
    EXPECT(KFFT_OK, kfft_pool_create, device, NULL, &pool);
    EXPECT(KFFT_OK, kfft_buffer_create, pool, sizeof data, 0, &buffer);
    EXPECT(KFFT_OK, kfft_queue_create, device, NULL, &queue);
    EXPECT(KFFT_OK, kfft_queue_write, queue, buffer, 0, data, sizeof data);
    EXPECT(KFFT_OK, kfft_queue_fft, queue, plan, KFFT_FORWARD, buffer, buffer);
    EXPECT(KFFT_OK, kfft_queue_read, queue, buffer, 0, data, sizeof data);
    EXPECT(KFFT_OK, kfft_device_release, device);
    EXPECT(KFFT_OK, kfft_plan_release, plan);
    EXPECT(KFFT_OK, kfft_pool_release, pool);
    EXPECT(KFFT_OK, kfft_buffer_release, buffer);
    EXPECT(KFFT_OK, kfft_queue_release, queue);
    require_spectrum(data);
}

#endif
