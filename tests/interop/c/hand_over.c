/* Hand-overs between queues and CUDA streams, and descriptors of semaphores. It runs on CUDA or on its stand-in. */
#define _DEFAULT_SOURCE
#include <cuda_runtime_api.h>
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "../../../examples-c/example.h"

#define EXPECT(condition) \
    ((condition) ? (void)0 : (printf("line %d: not %s\n", __LINE__, #condition), exit(EXIT_FAILURE)))

enum { BYTES = 1 << 20 };

static kfft_device *device;
static kfft_pool *pool;
static unsigned char seen[BYTES];

typedef struct {
    kfft_buffer *buffer;
    char *on_cuda;
} shared;

static shared share(uint32_t flags) {
    shared made;
    void *pointer;
    CHECK(kfft_buffer_create(pool, BYTES, KFFT_BUFFER_EXPORTABLE | flags, &made.buffer));
    CHECK(kfft_buffer_get_cuda_pointer(made.buffer, &pointer));
    made.on_cuda = pointer;
    return made;
}

static kfft_queue *new_queue(void) {
    kfft_queue *queue;
    CHECK(kfft_queue_create(device, NULL, &queue));
    return queue;
}

static int is_all(int value) { return seen[0] == value && memcmp(seen, seen + 1, BYTES - 1) == 0; }

static int queue_sees(kfft_queue *queue, shared one, int value) {
    CHECK(kfft_queue_read(queue, one.buffer, 0, seen, BYTES));
    return is_all(value);
}

static int stream_sees(cudaStream_t stream, const void *memory, int value) {
    memset(seen, ~value, BYTES);
    EXPECT(cudaMemcpyAsync(seen, memory, BYTES, cudaMemcpyDefault, stream) == 0 && cudaStreamSynchronize(stream) == 0);
    return is_all(value);
}

static void a_pointer_shows_zeros_and_follows_a_view(cudaStream_t stream) {
    shared one = share(0);
    kfft_buffer *view, *private;
    void *pointer;
    EXPECT(stream_sees(stream, one.on_cuda, 0));
    CHECK(kfft_buffer_view(one.buffer, 1000, 24, &view));
    CHECK(kfft_buffer_get_cuda_pointer(view, &pointer));
    EXPECT(pointer == one.on_cuda + 1000);
    CHECK(kfft_buffer_create(pool, BYTES, 0, &private));
    EXPECT(kfft_buffer_get_cuda_pointer(private, &pointer) == KFFT_ERROR_INVALID_ARGUMENT && !pointer);
    EXPECT(kfft_queue_give_to_cuda(new_queue(), private, stream) == KFFT_ERROR_INVALID_ARGUMENT);
}

static void other_queues_are_ordered_by_the_buffer(cudaStream_t stream) {
    shared one = share(KFFT_BUFFER_UNINITIALIZED);
    kfft_queue *courier = new_queue(), *other = new_queue();
    EXPECT(cudaMemsetAsync(one.on_cuda, 1, BYTES, stream) == 0);
    CHECK(kfft_queue_take_from_cuda(courier, one.buffer, stream));
    EXPECT(queue_sees(other, one, 1));
    CHECK(kfft_queue_fill(other, one.buffer, 0, BYTES, "\2", 1));
    CHECK(kfft_queue_give_to_cuda(courier, one.buffer, stream));
    EXPECT(stream_sees(stream, one.on_cuda, 2));
    CHECK(kfft_queue_release(courier));
}

static void an_idle_stream_does_not_end_the_wait_for_a_busy_one(cudaStream_t busy, cudaStream_t idle) {
    shared slow = share(0), quick = share(0);
    kfft_queue *queue = new_queue();
    EXPECT(cudaMemsetAsync(slow.on_cuda, 3, BYTES, busy) == 0);
    CHECK(kfft_queue_take_from_cuda(queue, slow.buffer, busy));
    CHECK(kfft_queue_take_from_cuda(queue, quick.buffer, idle));
    EXPECT(queue_sees(queue, slow, 3));
}

static void a_stream_behind_a_held_queue_holds_up_no_other(cudaStream_t stream) {
    shared one = share(0), result = share(0), bystander = share(0);
    kfft_queue *held = new_queue(), *taker = new_queue(), *other = new_queue();
    kfft_semaphore *start;
    CHECK(kfft_semaphore_create(device, 0, &start));
    CHECK(kfft_queue_wait_semaphore(held, start, 1, 0));
    CHECK(kfft_queue_fill(held, one.buffer, 0, BYTES, "\4", 1));
    CHECK(kfft_queue_give_to_cuda(held, one.buffer, stream));
    EXPECT(cudaMemcpyAsync(result.on_cuda, one.on_cuda, BYTES, cudaMemcpyDefault, stream) == 0);
    CHECK(kfft_queue_take_from_cuda(taker, result.buffer, stream));
    CHECK(kfft_queue_submit(taker, NULL));
    EXPECT(queue_sees(other, bystander, 0));
    CHECK(kfft_semaphore_signal(start, 1));
    EXPECT(queue_sees(taker, result, 4));

    /* Left like this, so the shutdown must let the stream go. */
    CHECK(kfft_queue_wait_semaphore(held, start, 2, 0));
    CHECK(kfft_queue_give_to_cuda(held, one.buffer, stream));
}

#ifndef _WIN32
static int open_descriptors(void) {
    int count = 0;
    DIR *directory = opendir("/proc/self/fd");
    while (readdir(directory)) count++;
    closedir(directory);
    return count;
}

static void a_semaphores_descriptor_stays_the_callers(void) {
    kfft_semaphore *original, *imported;
    uint64_t value;
    int32_t fd, wrong = open("/dev/null", O_RDONLY);
    CHECK(kfft_semaphore_create(device, KFFT_SEMAPHORE_EXPORTABLE, &original));
    CHECK(kfft_semaphore_signal(original, 7));
    CHECK(kfft_semaphore_export(original, &fd));
    CHECK(kfft_semaphore_import(device, fd, &imported));
    CHECK(kfft_semaphore_get_value(imported, &value));
    EXPECT(value == 7 && fcntl(fd, F_GETFD) == FD_CLOEXEC && close(fd) == 0);
    int before = open_descriptors();
    EXPECT(kfft_semaphore_import(device, fd, &imported) == KFFT_ERROR_INVALID_ARGUMENT);
    EXPECT(kfft_semaphore_import(device, wrong, &imported) == KFFT_ERROR_INVALID_ARGUMENT && !imported);
    EXPECT(strstr(kfft_last_error(), "refused the descriptor"));
    EXPECT(open_descriptors() == before && close(wrong) == 0);
}
#endif

int main(void) {
    cudaStream_t first, second;
    CHECK(kfft_device_create(NULL, &device));
    CHECK(kfft_pool_create(device, NULL, &pool));
    EXPECT(cudaStreamCreate(&first) == 0 && cudaStreamCreate(&second) == 0);
    a_pointer_shows_zeros_and_follows_a_view(first);
    other_queues_are_ordered_by_the_buffer(first);
    other_queues_are_ordered_by_the_buffer(NULL);
    an_idle_stream_does_not_end_the_wait_for_a_busy_one(first, second);
#ifndef _WIN32
    a_semaphores_descriptor_stays_the_callers();
#endif
    a_stream_behind_a_held_queue_holds_up_no_other(first);
    CHECK(kfft_device_shutdown(device));
    EXPECT(cudaStreamSynchronize(first) == 0);
    EXPECT(cudaStreamDestroy(first) == 0 && cudaStreamDestroy(second) == 0);
    return verdict(0);
}
