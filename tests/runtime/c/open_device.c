/* Opens the default device, moves a word through it, and says how that went. */
#include <stdio.h>

#include "kestrelfft.h"

int main(void) {
    kfft_device *device = NULL;
    kfft_pool *pool = NULL;
    kfft_queue *queue = NULL;
    kfft_buffer *buffer = NULL;
    kfft_device_info info = {.struct_size = sizeof info};
    uint32_t sent = 0x12345678, received = 0;

    kfft_status status = kfft_device_create(NULL, &device);
    if (!status) status = kfft_device_get_info(device, &info);
    if (!status) status = kfft_pool_create(device, NULL, &pool);
    if (!status) status = kfft_queue_create(device, NULL, &queue);
    if (!status) status = kfft_buffer_create(pool, sizeof sent, 0, &buffer);
    if (!status) status = kfft_queue_write(queue, buffer, 0, &sent, sizeof sent);
    if (!status) status = kfft_queue_read(queue, buffer, 0, &received, sizeof received);

    if (status) {
        printf("%s: %s\n", kfft_status_name(status), kfft_last_error());
    } else {
        printf("%s %s\n", received == sent ? "opened" : "wrong data from", info.name);
    }
    return kfft_buffer_release(buffer) || kfft_queue_release(queue) || kfft_pool_release(pool) ||
           kfft_device_release(device);
}
