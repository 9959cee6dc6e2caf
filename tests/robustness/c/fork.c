/* A child of a process with an open device gets a status from every call, and its exit spares its parent. */
#define _DEFAULT_SOURCE
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../../examples-c/example.h"

enum { AS_EXPECTED = 42 };

static int is_refused(kfft_status status) {
    return status == KFFT_ERROR_UNSUPPORTED && strstr(kfft_last_error(), "fork");
}

static void say_goodbye(void) { printf("The child's handler ran.\n"); }

static int ends_well(pid_t child) {
    int status;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == AS_EXPECTED;
}

int main(void) {
    kfft_device *device;
    kfft_pool *pool;
    kfft_queue *queue;
    kfft_buffer *buffer;
    uint32_t count;
    char byte = 0;
    /* Asking does not count as a use, so this child is free. */
    CHECK(kfft_process_status());
    pid_t child = fork();
    if (child == 0) return kfft_process_status() || kfft_device_list(NULL, 0, &count) ? EXIT_FAILURE : AS_EXPECTED;
    int wrong = !ends_well(child);

    CHECK(kfft_device_list(NULL, 0, &count));
    child = fork();
    if (child == 0) {
        int refusals = is_refused(kfft_process_status()) + is_refused(kfft_device_create(NULL, &device));
        return refusals == 2 ? AS_EXPECTED : EXIT_FAILURE;
    }
    wrong += !ends_well(child);

    CHECK(kfft_device_create(NULL, &device));
    CHECK(kfft_pool_create(device, NULL, &pool));
    CHECK(kfft_queue_create(device, NULL, &queue));
    CHECK(kfft_buffer_create(pool, 1, 0, &buffer));
    CHECK(kfft_queue_write(queue, buffer, 0, "x", 1));
    CHECK(kfft_queue_submit(queue, NULL));
    child = fork();
    if (child == 0) {
        int refusals = is_refused(kfft_queue_read(queue, buffer, 0, &byte, 1)) + is_refused(kfft_queue_release(queue));
        refusals += is_refused(kfft_buffer_create(pool, 1, 0, &buffer)) && !buffer;
        refusals += is_refused(kfft_device_create(NULL, &device)) && !device;
        refusals += is_refused(kfft_process_status());
        atexit(say_goodbye);
        return refusals == 5 ? AS_EXPECTED : EXIT_FAILURE;
    }
    wrong += !ends_well(child);
    CHECK(kfft_process_status());
    CHECK(kfft_queue_read(queue, buffer, 0, &byte, 1));
    return verdict(wrong + (byte != 'x'));
}
