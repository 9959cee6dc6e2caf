/* Another thread uses a driver for the first time while a fork is running its handlers. */
#define _DEFAULT_SOURCE
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../../examples-c/example.h"

static void *list_devices(void *unused) {
    uint32_t count;
    CHECK(kfft_device_list(NULL, 0, &count));
    return unused;
}

static void before_fork(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, list_devices, NULL) || pthread_join(thread, NULL)) abort();
}

int main(void) {
    int status;
    pthread_atfork(before_fork, NULL, NULL);
    pid_t child = fork();
    if (child == 0) _exit(kfft_process_status() != KFFT_ERROR_UNSUPPORTED);
    return verdict(waitpid(child, &status, 0) != child || status != 0);
}
