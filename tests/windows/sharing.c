/* Sharing by NT handles, on a driver that can or on the stand-in. With arguments, it is the other process. */
#include "windows_test.h"

#include <winternl.h>

enum { N = 1024, BYTES = N * sizeof(complex32), PEAK = 5 };

static kfft_device *device;
static kfft_pool *pool;
static kfft_queue *queue;

/* How many handles the object has, in all processes. */
static ULONG handles_of(HANDLE handle) {
    PUBLIC_OBJECT_BASIC_INFORMATION facts;
    EXPECT(NtQueryObject(handle, ObjectBasicInformation, &facts, sizeof facts, NULL) == 0);
    return facts.HandleCount;
}

static int is_inherited(HANDLE handle) {
    DWORD flags;
    return EXPECT(GetHandleInformation(handle, &flags)), flags & HANDLE_FLAG_INHERIT;
}

static kfft_shared_buffer export(kfft_buffer *buffer) {
    kfft_shared_buffer shared = {.struct_size = sizeof shared};
    CHECK(kfft_buffer_export(buffer, &shared));
    EXPECT(shared.fd == -1 && !is_inherited(shared.handle));
    return shared;
}

static void transform_what_arrives(void) {
    kfft_shared_buffer shared;
    kfft_buffer *buffer;
    kfft_plan *plan;
    DWORD count;
    EXPECT(ReadFile(GetStdHandle(STD_INPUT_HANDLE), &shared, sizeof shared, &count, NULL) && count == sizeof shared);
    CHECK(kfft_buffer_import(device, &shared, &buffer));
    EXPECT(CloseHandle(shared.handle));
    CHECK(kfft_plan_create_1d(device, KFFT_KIND_COMPLEX, KFFT_PRECISION_F32, 1, N, &plan));
    CHECK(kfft_queue_fft(queue, plan, KFFT_FORWARD, buffer, buffer));
    CHECK(kfft_queue_finish(queue, KFFT_FOREVER));
}

static void another_process_transforms_a_buffer(const char *program) {
    complex32 data[N];
    kfft_buffer *buffer;
    for (int i = 0; i < N; i++) data[i] = tone(PEAK, i, N);
    CHECK(kfft_buffer_create(pool, BYTES, KFFT_BUFFER_EXPORTABLE, &buffer));
    CHECK(kfft_queue_write(queue, buffer, 0, data, BYTES));
    CHECK(kfft_queue_finish(queue, KFFT_FOREVER));

    STARTUPINFOA start = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES};
    PROCESS_INFORMATION child;
    HANDLE pipe;
    DWORD count, status;
    EXPECT(CreatePipe(&start.hStdInput, &pipe, &(SECURITY_ATTRIBUTES){sizeof(SECURITY_ATTRIBUTES), NULL, TRUE}, 0));
    EXPECT(CreateProcessA(program, (char[]){"sharing child"}, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child));
    kfft_shared_buffer shared = export(buffer);
    EXPECT(DuplicateHandle(GetCurrentProcess(), shared.handle, child.hProcess, &shared.handle, 0, FALSE,
                           DUPLICATE_SAME_ACCESS | DUPLICATE_CLOSE_SOURCE));
    EXPECT(WriteFile(pipe, &shared, sizeof shared, &count, NULL));
    EXPECT(WaitForSingleObject(child.hProcess, INFINITE) == 0 && GetExitCodeProcess(child.hProcess, &status));
    CHECK(kfft_queue_read(queue, buffer, 0, data, BYTES));
    EXPECT(status == EXIT_SUCCESS && misses_peak(data, N, PEAK) == 0);
}

static void a_buffers_handle_stays_the_callers(HANDLE foreign) {
    kfft_buffer *buffer, *imported;
    CHECK(kfft_buffer_create(pool, BYTES, KFFT_BUFFER_EXPORTABLE, &buffer));
    kfft_shared_buffer shared = export(buffer), wrong = shared;
    EXPECT(CloseHandle(export(buffer).handle));
    shared.fd = 12345;
    CHECK(kfft_buffer_import(device, &shared, &imported));
    EXPECT(CloseHandle(export(imported).handle));
    CHECK(kfft_buffer_release(imported));

    HANDLE closed[] = {NULL, INVALID_HANDLE_VALUE, (HANDLE)0x7770};
    for (int i = 0; i < 3; i++) {
        wrong.handle = closed[i];
        REFUSED(kfft_buffer_import(device, &wrong, &imported), INVALID_ARGUMENT, "not open");
    }
    wrong.handle = foreign;
    REFUSED(kfft_buffer_import(device, &wrong, &imported), INVALID_ARGUMENT, "refused");
    wrong = shared, wrong.memory_type = 31;
    REFUSED(kfft_buffer_import(device, &wrong, &imported), INVALID_ARGUMENT, "memory_type");
    /* Such a struct has no room for the handle. */
    wrong = shared, wrong.struct_size = offsetof(kfft_shared_buffer, handle);
    REFUSED(kfft_buffer_export(buffer, &wrong), UNSUPPORTED, "struct_size");
    REFUSED(kfft_buffer_import(device, &wrong, &imported), INVALID_ARGUMENT, "handle");

    CHECK(kfft_buffer_release(buffer));
    CHECK(kfft_device_finish(device, KFFT_FOREVER));
    CHECK(kfft_pool_trim(pool, 0));
    EXPECT(handles_of(shared.handle) == 1 && handles_of(foreign) == 1 && CloseHandle(shared.handle));
}

static void a_semaphores_handle_stays_the_callers(HANDLE foreign) {
    kfft_semaphore *original, *imported, *none;
    HANDLE first, second;
    uint64_t value;
    int32_t fd;
    CHECK(kfft_semaphore_create(device, KFFT_SEMAPHORE_EXPORTABLE, &original));
    CHECK(kfft_semaphore_signal(original, 7));
    CHECK(kfft_semaphore_export_handle(original, &first));
    CHECK(kfft_semaphore_export_handle(original, &second));
    EXPECT(!is_inherited(first) && CloseHandle(first));
    CHECK(kfft_semaphore_import_handle(device, second, &imported));
    CHECK(kfft_semaphore_get_value(imported, &value));
    EXPECT(value == 7);

    REFUSED(kfft_semaphore_export_handle(original, NULL), INVALID_ARGUMENT, "handle is NULL");
    REFUSED(kfft_semaphore_export_handle(imported, &first), INVALID_ARGUMENT, "KFFT_SEMAPHORE_EXPORTABLE");
    REFUSED(kfft_semaphore_import_handle(device, NULL, &none), INVALID_ARGUMENT, "not open");
    REFUSED(kfft_semaphore_import_handle(device, foreign, &none), INVALID_ARGUMENT, "refused");
    REFUSED(kfft_semaphore_export(original, &fd), UNSUPPORTED, "kfft_semaphore_export_handle");
    REFUSED(kfft_semaphore_import(device, 0, &none), UNSUPPORTED, "kfft_semaphore_import_handle");

    CHECK(kfft_semaphore_release(original));
    CHECK(kfft_semaphore_release(imported));
    EXPECT(handles_of(second) == 1 && handles_of(foreign) == 1 && CloseHandle(second));
}

int main(int argc, char **argv) {
    CHECK(kfft_device_create(NULL, &device));
    CHECK(kfft_pool_create(device, NULL, &pool));
    CHECK(kfft_queue_create(device, NULL, &queue));
    if (argc > 1) return transform_what_arrives(), EXIT_SUCCESS;
    HANDLE event = CreateEventA(NULL, FALSE, FALSE, NULL);
    another_process_transforms_a_buffer(argv[0]);
    a_buffers_handle_stays_the_callers(event);
    a_semaphores_handle_stays_the_callers(event);
    return verdict(0);
}
