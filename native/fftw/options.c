#include "options.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_once_t reading = PTHREAD_ONCE_INIT;
static struct options read_options;

static bool is_on(const char *name) {
    const char *value = getenv(name);
    return value && *value && strcmp(value, "0") != 0;
}

static void read_environment(void) {
    const char *device = getenv("KFFT_DEVICE");
    read_options = (struct options){.logging = is_on("KFFT_FFTW_LOG"),
                                    .forced = is_on("KFFT_FFTW_FORCE"),
                                    .device_named = device && device[strspn(device, " \t\n\v\f\r")]};
}

const struct options *options(void) {
    pthread_once(&reading, read_environment);
    return &read_options;
}
