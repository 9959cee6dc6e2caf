#include "error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char sentence[SENTENCE_BYTES];

const char *kfft_mpi_last_error(void) {
    return sentence;
}

kfft_status fail(kfft_status status, const char *format, ...) {
    char text[SENTENCE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    strcpy(sentence, text);
    return status;
}

kfft_status core(kfft_status status) {
    return status ? fail(status, "%s", kfft_last_error()) : KFFT_OK;
}

kfft_status allocate(size_t count, size_t size, void *out) {
    void *memory = calloc(count ? count : 1, size);
    memcpy(out, &memory, sizeof memory);
    return memory ? KFFT_OK : fail(KFFT_ERROR_OUT_OF_HOST_MEMORY, "the host has no room for %zu bytes", count * size);
}
