/* A program of the current release, which is frozen with its headers and run against every later library. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kestrelfft.h"

#define EXPECT(holds) ((holds) ? (void)0 : (printf("line %d: %s\n", __LINE__, kfft_last_error()), exit(EXIT_FAILURE)))
#define OK(call) EXPECT((call) == KFFT_OK)

/* A struct with bytes behind it that a library whose own is longer must neither read nor write. */
#define GUARDED(type, name)      \
    struct {                     \
        type it;                 \
        uint64_t guard;          \
    } name = {{.struct_size = sizeof(type)}, UINT64_MAX}

enum { N = 6 };

int main(void) {
    kfft_device *device;
    kfft_pool *pool;
    kfft_queue *queue;
    kfft_plan *plan;
    kfft_semaphore *semaphore;
    kfft_buffer *signal, *window, *spectrum;
    GUARDED(kfft_device_desc, device_desc);
    GUARDED(kfft_pool_desc, pool_desc);
    GUARDED(kfft_queue_desc, queue_desc);
    GUARDED(kfft_plan_desc, plan_desc);
    GUARDED(kfft_exec_desc, exec_desc);
    pool_desc.it.max_bytes = 4096;
    queue_desc.it.max_commands = 7;
    plan_desc.it.kind = KFFT_KIND_REAL;
    plan_desc.it.norm = KFFT_NORM_FORWARD;
    plan_desc.it.rank = 1;
    plan_desc.it.shape[0] = N;
    EXPECT(kfft_version() >= KFFT_VERSION && kfft_version() >> 16 == KFFT_VERSION_MAJOR);
    OK(kfft_device_create(&device_desc.it, &device));
    OK(kfft_pool_create(device, &pool_desc.it, &pool));
    OK(kfft_queue_create(device, &queue_desc.it, &queue));
    OK(kfft_plan_create(device, &plan_desc.it, &plan));
    OK(kfft_semaphore_create(device, 0, &semaphore));
    EXPECT(kfft_buffer_create(pool, 4097, 0, &signal) == KFFT_ERROR_POOL_LIMIT && !signal);

    const float samples[N] = {3, 1, 4, 1, 5, 9}, two = 2;
    float bins[N / 2 + 1][2];
    OK(kfft_buffer_create(pool, sizeof samples, 0, &signal));
    OK(kfft_buffer_create(pool, sizeof samples, KFFT_BUFFER_UNINITIALIZED, &window));
    OK(kfft_buffer_create(pool, sizeof bins, 0, &spectrum));
    exec_desc.it.window = window;
    EXPECT(kfft_queue_execute(queue, plan, KFFT_FORWARD, &exec_desc.it, signal, spectrum) == KFFT_ERROR_UNINITIALIZED);
    OK(kfft_queue_write(queue, signal, 0, samples, sizeof samples));
    OK(kfft_queue_fill(queue, window, 0, sizeof samples, &two, sizeof two));
    OK(kfft_queue_execute(queue, plan, KFFT_FORWARD, &exec_desc.it, signal, spectrum));
    OK(kfft_queue_signal_semaphore(queue, semaphore, 1));
    OK(kfft_semaphore_wait(semaphore, 1, KFFT_FOREVER));
    OK(kfft_queue_read(queue, spectrum, 0, bins, sizeof bins));
    for (int k = 0; k <= N / 2; k++) {
        double re = 0, im = 0;
        for (int i = 0; i < N; i++) {
            re += two * samples[i] * cos(2 * acos(-1) * i * k / N) / N;
            im -= two * samples[i] * sin(2 * acos(-1) * i * k / N) / N;
        }
        EXPECT(hypot(bins[k][0] - re, bins[k][1] - im) < 2e-6);
    }

    GUARDED(kfft_device_info, device_info);
    GUARDED(kfft_pool_stats, stats);
    GUARDED(kfft_buffer_info, buffer_info);
    GUARDED(kfft_queue_load, load);
    GUARDED(kfft_plan_info, plan_info);
    OK(kfft_device_get_info(device, &device_info.it));
    OK(kfft_pool_get_stats(pool, &stats.it));
    OK(kfft_buffer_get_info(spectrum, &buffer_info.it));
    OK(kfft_queue_get_load(queue, &load.it));
    OK(kfft_plan_get_info(plan, KFFT_FORWARD, &plan_info.it));
    EXPECT((device_info.guard & stats.guard & buffer_info.guard & load.guard & plan_info.guard) == UINT64_MAX);
    EXPECT(device_info.it.features & KFFT_FEATURE_USABLE && strlen(device_info.it.name) > 0);
    EXPECT(stats.it.fresh_count == 3 && buffer_info.it.bytes == sizeof bins && load.it.max_commands == 7);
    EXPECT(plan_info.it.input_bytes == sizeof samples && plan_info.it.output_bytes == sizeof bins);
    OK(kfft_device_shutdown(device));
    puts("All correct.");
    return EXIT_SUCCESS;
}
