/* What the library asks of Windows itself: the clock, the map of memory and the floating-point environment. */
#include "windows_test.h"

#include <xmmintrin.h>

enum { N = 1009, PEAK = 3, GRANULE = 1 << 16 };

static kfft_device *device;

static uint64_t counter_ns(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks), QueryPerformanceFrequency(&rate);
    return (uint64_t)(ticks.QuadPart / rate.QuadPart * 1000000000 +
                      ticks.QuadPart % rate.QuadPart * 1000000000 / rate.QuadPart);
}

static void the_clock_is_the_performance_counter(void) {
    uint64_t before = counter_ns(), now = kfft_now();
    EXPECT(before <= now && now <= counter_ns());
}

static void only_committed_memory_is_imported(void) {
    kfft_buffer *buffer;
    char *start = VirtualAlloc(NULL, 3 * GRANULE, MEM_RESERVE, PAGE_READWRITE);
    /* Different protections make two regions. */
    EXPECT(VirtualAlloc(start, GRANULE, MEM_COMMIT, PAGE_READWRITE));
    EXPECT(VirtualAlloc(start + GRANULE, GRANULE, MEM_COMMIT, PAGE_EXECUTE_READWRITE));
    REFUSED(kfft_buffer_import_host(device, start, 3 * GRANULE, &buffer), INVALID_ARGUMENT, "not all mapped");
    CHECK(kfft_buffer_import_host(device, start, 2 * GRANULE, &buffer));
}

static void calls_work_with_every_trap_on_and_leave_it_on(void) {
    complex32 data[N];
    kfft_pool *pool;
    kfft_queue *queue;
    kfft_plan *plan;
    kfft_buffer *buffer;
    for (int i = 0; i < N; i++) data[i] = tone(PEAK, i, N);
    const unsigned usual = _mm_getcsr(), strict = _MM_ROUND_UP;
    _mm_setcsr(strict);
    CHECK(kfft_pool_create(device, NULL, &pool));
    CHECK(kfft_queue_create(device, NULL, &queue));
    CHECK(kfft_plan_create_1d(device, KFFT_KIND_COMPLEX, KFFT_PRECISION_F32, 1, N, &plan));
    CHECK(kfft_buffer_create(pool, sizeof data, 0, &buffer));
    CHECK(kfft_queue_write(queue, buffer, 0, data, sizeof data));
    CHECK(kfft_queue_fft(queue, plan, KFFT_FORWARD, buffer, buffer));
    CHECK(kfft_queue_read(queue, buffer, 0, data, sizeof data));
    const unsigned afterwards = _mm_getcsr();
    _mm_setcsr(usual);
    EXPECT(afterwards == strict && misses_peak(data, N, PEAK) == 0);
}

int main(void) {
    CHECK(kfft_device_create(NULL, &device));
    the_clock_is_the_performance_counter();
    only_committed_memory_is_imported();
    calls_work_with_every_trap_on_and_leave_it_on();
    return verdict(0);
}
