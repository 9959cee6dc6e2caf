/*
 * Streams 32 MiB through a device pool capped at 3 MiB, in chunks.
 *
 * Uploads, transforms and downloads each have a queue, so they overlap where the device has the hardware for it. No
 * event or barrier appears: the library orders commands that share bytes, also when released memory is reused.
 */
#include "example.h"

enum { N = 1024, ROWS_PER_CHUNK = 128, CHUNKS = 32, ROWS = ROWS_PER_CHUNK * CHUNKS, STAGES = 3 };

static const uint64_t CHUNK_BYTES = sizeof(complex32) * N * ROWS_PER_CHUNK;

static int bin_of(int row) { return row * 7 % N; }

int main(void) {
    kfft_device *device;
    kfft_pool *device_pool, *host_pool;
    kfft_queue *upload, *compute, *download;
    kfft_plan *plan;
    kfft_buffer *host;
    kfft_pool_desc capped = {.struct_size = sizeof capped, .max_bytes = STAGES * CHUNK_BYTES};
    kfft_pool_desc pinned = {.struct_size = sizeof pinned, .memory = KFFT_MEMORY_HOST};
    CHECK(kfft_device_create(NULL, &device));
    CHECK(kfft_pool_create(device, &capped, &device_pool));
    CHECK(kfft_pool_create(device, &pinned, &host_pool));
    CHECK(kfft_queue_create(device, NULL, &upload));
    CHECK(kfft_queue_create(device, NULL, &compute));
    CHECK(kfft_queue_create(device, NULL, &download));
    CHECK(kfft_plan_create_1d(device, KFFT_KIND_COMPLEX, KFFT_PRECISION_F32, ROWS_PER_CHUNK, N, &plan));
    CHECK(kfft_buffer_create(host_pool, CHUNKS * CHUNK_BYTES, 0, &host));

    void *mapping;
    CHECK(kfft_buffer_map(host, &mapping));
    complex32(*rows)[N] = mapping;
    for (int row = 0; row < ROWS; row++) {
        for (int i = 0; i < N; i++) rows[row][i] = tone(bin_of(row), i, N);
    }

    /* One buffer per stage stays alive, so that neighbouring chunks never wait for each other's memory. */
    kfft_buffer *in_flight[STAGES] = {NULL};
    for (uint64_t chunk = 0; chunk < CHUNKS; chunk++) {
        kfft_buffer **buffer = &in_flight[chunk % STAGES];
        CHECK(kfft_buffer_release(*buffer));
        CHECK(kfft_buffer_create(device_pool, CHUNK_BYTES, 0, buffer));
        CHECK(kfft_queue_copy(upload, host, chunk * CHUNK_BYTES, *buffer, 0, CHUNK_BYTES));
        CHECK(kfft_queue_fft(compute, plan, KFFT_FORWARD, *buffer, *buffer));
        CHECK(kfft_queue_copy(download, *buffer, 0, host, chunk * CHUNK_BYTES, CHUNK_BYTES));
        CHECK(kfft_queue_submit(download, NULL));
    }
    CHECK(kfft_queue_finish(download, KFFT_FOREVER));

    int wrong = 0;
    for (int row = 0; row < ROWS; row++) {
        for (int bin = 0; bin < N; bin++) {
            double expected = bin == bin_of(row) ? N : 0;
            wrong += !(hypot(rows[row][bin].re - expected, rows[row][bin].im) < 1e-6 * N);
        }
    }
    kfft_pool_stats stats = {.struct_size = sizeof stats};
    CHECK(kfft_pool_get_stats(device_pool, &stats));
    printf("%d MiB went through %d MiB of device memory; %d of %d buffers reused it.\n",
           (int)(CHUNKS * CHUNK_BYTES >> 20), (int)(stats.peak_reserved_bytes >> 20), (int)stats.reused_count, CHUNKS);
    wrong += stats.peak_reserved_bytes > capped.max_bytes;

    for (int stage = 0; stage < STAGES; stage++) CHECK(kfft_buffer_release(in_flight[stage]));
    CHECK(kfft_buffer_release(host));
    CHECK(kfft_plan_release(plan));
    CHECK(kfft_queue_release(upload));
    CHECK(kfft_queue_release(compute));
    CHECK(kfft_queue_release(download));
    CHECK(kfft_pool_release(device_pool));
    CHECK(kfft_pool_release(host_pool));
    CHECK(kfft_device_release(device));
    return verdict(wrong);
}
