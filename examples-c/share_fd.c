/* Two processes transform one image in shared device memory: the parent its rows, and the child its columns. */
#define _DEFAULT_SOURCE
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "example.h"

enum { ROWS = 60, COLUMNS = 128, ROW_BIN = 7, COLUMN_BIN = 19 };

static complex32 image[ROWS][COLUMNS];

static void transform_axis(kfft_device *device, kfft_queue *queue, kfft_buffer *buffer, int axis) {
    kfft_plan *plan;
    kfft_plan_desc desc = {.struct_size = sizeof desc, .rank = 2, .shape = {ROWS, COLUMNS}, .axes = 1u << axis};
    CHECK(kfft_plan_create(device, &desc, &plan));
    CHECK(kfft_queue_fft(queue, plan, KFFT_FORWARD, buffer, buffer));
    /* The library cannot see the other process, so the two take turns on the host. A shared semaphore would do too. */
    CHECK(kfft_queue_finish(queue, KFFT_FOREVER));
}

/* Sends or receives the struct, with its descriptor beside it. */
static void pass(int channel, kfft_shared_buffer *shared, int sending) {
    union {
        size_t alignment;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {0};
    struct iovec data = {shared, sizeof *shared};
    struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &shared->fd, sizeof(int));
    if ((sending ? sendmsg(channel, &message, 0) : recvmsg(channel, &message, 0)) != sizeof *shared) exit(EXIT_FAILURE);
    memcpy(&shared->fd, CMSG_DATA(rights), sizeof(int));
}

static int child(int channel) {
    kfft_shared_buffer shared = {0};
    pass(channel, &shared, 0);
    kfft_device *device;
    kfft_queue *queue;
    kfft_buffer *buffer;
    kfft_device_desc same_gpu = {.struct_size = sizeof same_gpu, .select = KFFT_SELECT_UUID};
    memcpy(same_gpu.uuid, shared.device_uuid, sizeof same_gpu.uuid);
    CHECK(kfft_device_create(&same_gpu, &device));
    CHECK(kfft_queue_create(device, NULL, &queue));
    CHECK(kfft_buffer_import(device, &shared, &buffer));
    close(shared.fd);
    transform_axis(device, queue, buffer, 0);
    CHECK(kfft_device_shutdown(device));
    return EXIT_SUCCESS;
}

int main(void) {
    /* A driver does not survive a fork, so this comes before the first device. */
    int channels[2], status;
    pid_t other = socketpair(AF_UNIX, SOCK_SEQPACKET, 0, channels) == 0 ? fork() : -1;
    if (other < 0) return EXIT_FAILURE;
    close(channels[other != 0]);
    if (other == 0) return child(channels[1]);

    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            image[row][column] = tone(1, ROW_BIN * row * COLUMNS + COLUMN_BIN * column * ROWS, ROWS * COLUMNS);
        }
    }
    kfft_device *device;
    kfft_pool *pool;
    kfft_queue *queue;
    kfft_buffer *buffer;
    kfft_shared_buffer shared = {.struct_size = sizeof shared};
    CHECK(kfft_device_create(NULL, &device));
    CHECK(kfft_pool_create(device, NULL, &pool));
    CHECK(kfft_queue_create(device, NULL, &queue));
    CHECK(kfft_buffer_create(pool, sizeof image, KFFT_BUFFER_EXPORTABLE, &buffer));
    CHECK(kfft_queue_write(queue, buffer, 0, image, sizeof image));
    transform_axis(device, queue, buffer, 1);

    CHECK(kfft_buffer_export(buffer, &shared));
    pass(channels[0], &shared, 1);
    close(shared.fd);
    if (waitpid(other, &status, 0) < 0 || status != 0) return EXIT_FAILURE;
    CHECK(kfft_queue_read(queue, buffer, 0, image, sizeof image));
    CHECK(kfft_device_shutdown(device));

    printf("A plane wave, transformed by two processes, has a peak of %.1f.\n", image[ROW_BIN][COLUMN_BIN].re);
    return verdict(misses_peak(image[0], ROWS * COLUMNS, ROW_BIN * COLUMNS + COLUMN_BIN));
}
