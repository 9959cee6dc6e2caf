/* Makes calls beside many unrelated objects, inside a function that callgrind counts. Usage: crowd OBJECTS */
#include "../../../examples-c/example.h"

enum { REPEATS = 50 };

static kfft_device *device;
static kfft_pool *pool, *last_pool;
static kfft_queue *queue;
static kfft_buffer *buffer;
static kfft_plan *plan;
static kfft_semaphore *never, *other;

static void create_queue(void) { CHECK(kfft_queue_create(device, NULL, &queue)); }

static void create_pool(void) { CHECK(kfft_pool_create(device, NULL, &last_pool)); }

static void create_dedicated(void) { CHECK(kfft_buffer_create(pool, 256, KFFT_BUFFER_DEDICATED, &buffer)); }

/* Each is new to the cache, and takes an old one's place once that is full. */
static void create_plan(void) {
    static uint64_t batch;
    kfft_plan_desc desc = {.struct_size = sizeof desc, .rank = 2, .axes = 2, .prepare = KFFT_PREPARE_NOTHING};
    desc.shape[0] = ++batch;
    desc.shape[1] = 8;
    CHECK(kfft_plan_create(device, &desc, &plan));
}

static void cycle_queue(void) {
    create_queue();
    CHECK(kfft_queue_release(queue));
}

static void cycle_pool(void) {
    create_pool();
    CHECK(kfft_pool_release(last_pool));
}

static void cycle_dedicated(void) {
    create_dedicated();
    CHECK(kfft_buffer_release(buffer));
}

static void cycle_buffer(void) {
    static uint64_t bytes;
    CHECK(kfft_buffer_create(pool, bytes = bytes % 1024 + 256, 0, &buffer));
    CHECK(kfft_buffer_release(buffer));
}

static void signal_other(void) {
    static uint64_t value;
    CHECK(kfft_semaphore_signal(other, ++value));
}

/* A queue that waits for good, with a released buffer of the pool in its work. */
static void hold_queue(void) {
    create_queue();
    CHECK(kfft_buffer_create(pool, 256, 0, &buffer));
    CHECK(kfft_queue_wait_semaphore(queue, never, 1, 0));
    CHECK(kfft_queue_fill(queue, buffer, 0, 256, "x", 1));
    CHECK(kfft_buffer_release(buffer));
}

static void finish_queue(void) { CHECK(kfft_queue_finish(queue, KFFT_FOREVER)); }

static void finish_device(void) { CHECK(kfft_device_finish(device, KFFT_FOREVER)); }

static void look_after_pool(void) {
    kfft_pool_stats stats = {.struct_size = sizeof stats};
    CHECK(kfft_pool_get_stats(pool, &stats));
    CHECK(kfft_pool_trim(pool, 0));
}

static __attribute__((noinline)) void counted(void (*call)(void)) {
    for (int i = 0; i < REPEATS; i++) call();
}

#define COUNT(call) (puts(#call), call(), counted(call))

int main(int argc, char **argv) {
    if (argc != 2) return EXIT_FAILURE;
    kfft_device_desc desc = {.struct_size = sizeof desc, .cache_entries = (uint32_t)atoi(argv[1])};
    CHECK(kfft_device_create(&desc, &device));
    CHECK(kfft_pool_create(device, NULL, &pool));
    for (uint32_t i = 0; i < desc.cache_entries; i++) {
        create_queue();
        create_pool();
        create_dedicated();
        create_plan();
    }
    COUNT(finish_queue);
    COUNT(finish_device);
    COUNT(look_after_pool);
    COUNT(cycle_queue);
    COUNT(cycle_pool);
    COUNT(cycle_dedicated);
    COUNT(create_plan);

    CHECK(kfft_semaphore_create(device, 0, &never));
    CHECK(kfft_semaphore_create(device, 0, &other));
    for (uint32_t i = 0; i < desc.cache_entries / 4; i++) hold_queue();
    COUNT(cycle_queue);
    COUNT(cycle_buffer);
    COUNT(signal_other);
    CHECK(kfft_device_shutdown(device));
    return EXIT_SUCCESS;
}
