/* A child of a process with an open device gets a status from every call, and can exit. */
#define _DEFAULT_SOURCE
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../../examples-c/example.h"

static int is_refused(kfft_status status) {
    return status == KFFT_ERROR_UNSUPPORTED && strstr(kfft_last_error(), "fork");
}

int main(void) {
    kfft_device *device;
    kfft_pool *pool;
    kfft_queue *queue;
    kfft_buffer *buffer;
    char byte = 0;
    int status;
    CHECK(kfft_device_create(NULL, &device));
    CHECK(kfft_pool_create(device, NULL, &pool));
    CHECK(kfft_queue_create(device, NULL, &queue));
    CHECK(kfft_buffer_create(pool, 1, 0, &buffer));
    CHECK(kfft_queue_write(queue, buffer, 0, "x", 1));
    CHECK(kfft_queue_submit(queue, NULL));
    pid_t child = fork();
    if (child == 0) {
        int refusals = is_refused(kfft_queue_read(queue, buffer, 0, &byte, 1)) + is_refused(kfft_queue_release(queue));
        refusals += is_refused(kfft_buffer_create(pool, 1, 0, &buffer)) && !buffer;
        refusals += is_refused(kfft_device_create(NULL, &device)) && !device;
        return refusals == 4 ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    CHECK(kfft_queue_read(queue, buffer, 0, &byte, 1));
    return verdict((waitpid(child, &status, 0) != child || status != 0) + (byte != 'x'));
}
