/* A DLL that keeps threads busy in the library, and releases its handles as a C++ global would. leave.c loads it. */
#include "windows_test.h"

static kfft_device *device;
static kfft_pool *pool;
static kfft_queue *queue;
static kfft_semaphore *never;

/* The exit is likely to end it while it holds one of the library's locks. */
static DWORD WINAPI stay_busy(void *unused) {
    for (kfft_buffer *buffer;;) {
        CHECK(kfft_buffer_create(pool, 4096, 0, &buffer));
        CHECK(kfft_buffer_release(buffer));
    }
    return unused != NULL;
}

/* This one holds the device, which a shutdown would wait for. */
static DWORD WINAPI wait_for_good(void *unused) {
    CHECK(kfft_semaphore_wait(never, 1, KFFT_FOREVER));
    return unused != NULL;
}

/* The wait stays in here, because Wine 8 itself crashes when it ends a thread that is inside a driver. */
static int32_t never_return(void *arrived) {
    SetEvent(arrived), Sleep(INFINITE);
    return 0;
}

__declspec(dllexport) void start(void) {
    kfft_device_desc desc = {.struct_size = sizeof desc, .interrupt = never_return};
    desc.interrupt_user = CreateEventA(NULL, FALSE, FALSE, NULL);
    CHECK(kfft_device_create(&desc, &device));
    CHECK(kfft_pool_create(device, NULL, &pool));
    CHECK(kfft_pool_reserve(pool, 1 << 20));
    CHECK(kfft_queue_create(device, NULL, &queue));
    CHECK(kfft_semaphore_create(device, 0, &never));
    for (int i = 0; i < 4; i++) EXPECT(CreateThread(NULL, 0, i ? stay_busy : wait_for_good, NULL, 0, NULL));
    WaitForSingleObject(desc.interrupt_user, INFINITE);
}

__declspec(dllexport) void use(void) { CHECK(kfft_queue_set_deadline(queue, KFFT_FOREVER)); }

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *is_exit) {
    if (self && reason == DLL_PROCESS_DETACH && is_exit) {
        int wrong = kfft_process_status() != KFFT_ERROR_DEVICE_LOST || !strstr(kfft_last_error(), "exiting");
        wrong += kfft_queue_finish(queue, KFFT_FOREVER) != KFFT_ERROR_DEVICE_LOST;
        wrong += kfft_queue_release(queue) || kfft_pool_release(pool) || kfft_device_shutdown(device);
        verdict(wrong), fflush(stdout);
    }
    return TRUE;
}
