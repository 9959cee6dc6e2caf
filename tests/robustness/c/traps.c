/* Plans and transforms with traps or another rounding mode, and prints recipes and checksums. Usage: traps MODE */
#define _GNU_SOURCE
#include <fenv.h>
#include <string.h>

#include "../../../examples-c/example.h"

enum { LONGEST = 40009, PEAK = 3 };

static int traps, rounding = FE_TONEAREST, raised;

/* Only the library runs in the mode under test, and each call must leave it as it was. */
#define IN_MODE(call)                                                                                        \
    do {                                                                                                     \
        feclearexcept(FE_ALL_EXCEPT);                                                                        \
        feraiseexcept(raised);                                                                               \
        fesetround(rounding);                                                                                \
        feenableexcept(traps);                                                                               \
        CHECK(call);                                                                                         \
        if (fegetexcept() != traps || fegetround() != rounding || fetestexcept(FE_ALL_EXCEPT) != raised) {   \
            fprintf(stderr, "%s changed the environment; flags %#x\n", #call, fetestexcept(FE_ALL_EXCEPT)); \
            exit(EXIT_FAILURE);                                                                              \
        }                                                                                                    \
        fesetenv(FE_DFL_ENV);                                                                                \
    } while (0)

static unsigned checksum(const void *data, size_t bytes) {
    unsigned sum = 0;
    for (size_t i = 0; i < bytes; i++) sum = sum * 31 + ((const unsigned char *)data)[i];
    return sum;
}

int main(int argc, char **argv) {
    static complex32 data[LONGEST];
    static const int lengths[] = {16, 59, 1000, LONGEST};
    if (argc != 2) return EXIT_FAILURE;
    if (strcmp(argv[1], "traps") == 0) traps = FE_ALL_EXCEPT;
    if (strcmp(argv[1], "upward") == 0) rounding = FE_UPWARD, traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
    if (strcmp(argv[1], "downward") == 0) rounding = FE_DOWNWARD, raised = FE_DIVBYZERO;
    if (strcmp(argv[1], "toward-zero") == 0) rounding = FE_TOWARDZERO;

    kfft_device *device;
    kfft_pool *pool;
    kfft_queue *queue;
    kfft_plan *plan;
    kfft_buffer *buffer;
    uint64_t marks[2], ns;
    char recipe[1024];
    int wrong = 0;
    IN_MODE(kfft_device_create(NULL, &device));
    IN_MODE(kfft_pool_create(device, NULL, &pool));
    IN_MODE(kfft_queue_create(device, NULL, &queue));
    IN_MODE(kfft_buffer_create(pool, sizeof data, 0, &buffer));
    for (size_t which = 0; which < sizeof lengths / sizeof *lengths; which++) {
        int n = lengths[which];
        size_t bytes = (size_t)n * sizeof *data;
        for (int i = 0; i < n; i++) data[i] = tone(PEAK, i, n);
        IN_MODE(kfft_plan_create_1d(device, KFFT_KIND_COMPLEX, KFFT_PRECISION_F32, 1, (uint64_t)n, &plan));
        IN_MODE(kfft_plan_describe(plan, KFFT_FORWARD, recipe, sizeof recipe, NULL));
        IN_MODE(kfft_queue_write(queue, buffer, 0, data, bytes));
        IN_MODE(kfft_queue_mark(queue, &marks[0]));
        IN_MODE(kfft_queue_fft(queue, plan, KFFT_FORWARD, buffer, buffer));
        IN_MODE(kfft_queue_mark(queue, &marks[1]));
        IN_MODE(kfft_queue_elapsed(queue, marks[0], marks[1], &ns));
        IN_MODE(kfft_queue_read(queue, buffer, 0, data, bytes));
        wrong += misses_peak(data, n, PEAK);
        printf("%d: %s %08x\n", n, recipe, checksum(data, bytes));

        /* A CPU driver's own threads meet infinities and NaN. */
        const float huge = 3e38f;
        IN_MODE(kfft_queue_fill(queue, buffer, 0, bytes, &huge, sizeof huge));
        IN_MODE(kfft_queue_fft(queue, plan, KFFT_FORWARD, buffer, buffer));
        IN_MODE(kfft_queue_read(queue, buffer, 0, data, bytes));
        wrong += isfinite(data[0].re);
        IN_MODE(kfft_plan_release(plan));
    }
    IN_MODE(kfft_device_shutdown(device));
    return verdict(wrong);
}
