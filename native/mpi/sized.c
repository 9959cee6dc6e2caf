#include "sized.h"

#include <string.h>

enum { MAX_STRUCT_BYTES = 4096 };

static kfft_status size_of(const char *name, const void *given, size_t least, uint32_t *size) {
    REQUIRE(given, "%s is NULL", name);
    memcpy(size, given, sizeof *size);
    REQUIRE(*size >= least && *size <= MAX_STRUCT_BYTES,
            "%s->struct_size is %u, outside %zu to %d; set it to the struct's sizeof", name, *size, least,
            MAX_STRUCT_BYTES);
    return KFFT_OK;
}

kfft_status sized_read(const char *name, const void *given, size_t least, void *known, size_t size) {
    uint32_t given_size = 0, known_size = (uint32_t)size;
    TRY(size_of(name, given, least, &given_size));
    for (size_t byte = size; byte < given_size; byte++)
        REQUIRE(!((const char *)given)[byte],
                "%s sets byte %zu, but this release knows only a struct_size of %zu; a newer library is needed", name,
                byte, size);
    memset(known, 0, size);
    memcpy(known, given, given_size < size ? given_size : size);
    memcpy(known, &known_size, sizeof known_size);
    return KFFT_OK;
}

kfft_status sized_write(const char *name, void *given, const void *known, size_t size) {
    uint32_t given_size = 0;
    TRY(size_of(name, given, size, &given_size));
    memset(given, 0, given_size);
    memcpy(given, known, size);
    memcpy(given, &given_size, sizeof given_size);
    return KFFT_OK;
}
