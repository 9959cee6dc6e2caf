/* Solves Poisson's equation in a periodic box: a real 3D transform, a kernel of its own, and the inverse.
 * Usage: poisson poisson.spv    (glslangValidator --target-env vulkan1.2 poisson.comp -o poisson.spv) */
#include "example.h"

enum { N = 48, BINS = N / 2 + 1, POINTS = N * N * N };

static const double LENGTH = 2;
static float field[POINTS];
static char code[1 << 16];

/* A solution with a mean of 0, and the Laplacian that it has. */
static double solution(int point, double *laplacian) {
    double x = TAU * (point % N) / N, y = TAU * (point / N % N) / N, z = TAU * (point / N / N) / N;
    double bump = exp(sin(x)) * cos(2 * y), wave = sin(y - 3 * z), scale = TAU * TAU / (LENGTH * LENGTH);
    *laplacian = scale * ((cos(x) * cos(x) - sin(x) - 4) * bump - 10 * wave);
    return bump + wave;
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fprintf(stderr, "usage: %s poisson.spv\n", argv[0]);
        return EXIT_FAILURE;
    }
    size_t code_bytes = fread(code, 1, sizeof code, file);
    fclose(file);
    double laplacian;
    for (int point = 0; point < POINTS; point++) {
        solution(point, &laplacian);
        field[point] = (float)laplacian;
    }

    kfft_device *device;
    kfft_pool *pool;
    kfft_queue *queue;
    kfft_plan *plan;
    kfft_kernel *divide;
    kfft_buffer *signal, *spectrum;
    int32_t n = N;
    kfft_kernel_constant size = {.id = 0, .bytes = sizeof n, .value = &n};
    kfft_kernel_desc kernel = {
        .struct_size = sizeof kernel, .code = code, .code_bytes = code_bytes, .constants = &size, .constant_count = 1};
    CHECK(kfft_device_create(NULL, &device));
    CHECK(kfft_pool_create(device, NULL, &pool));
    CHECK(kfft_queue_create(device, NULL, &queue));
    CHECK(kfft_plan_create_3d(device, KFFT_KIND_REAL, KFFT_PRECISION_F32, 1, N, N, N, &plan));
    CHECK(kfft_kernel_create(device, &kernel, &divide));
    CHECK(kfft_buffer_create(pool, sizeof field, 0, &signal));
    CHECK(kfft_buffer_create(pool, N * N * BINS * sizeof(complex32), 0, &spectrum));

    float wavenumber = (float)(TAU / LENGTH);
    kfft_kernel_buffer bins = {.buffer = spectrum, .access = KFFT_ACCESS_READ | KFFT_ACCESS_WRITE, .binding = 0};
    kfft_dispatch_desc dispatch = {
        .struct_size = sizeof dispatch, .buffers = &bins, .buffer_count = 1, .push = &wavenumber, .push_bytes = 4};
    CHECK(kfft_queue_write(queue, signal, 0, field, sizeof field));
    CHECK(kfft_queue_fft(queue, plan, KFFT_FORWARD, signal, spectrum));
    CHECK(kfft_queue_dispatch(queue, divide, &dispatch, (BINS + 63) / 64, N, N));
    CHECK(kfft_queue_fft(queue, plan, KFFT_INVERSE, spectrum, signal));
    CHECK(kfft_queue_read(queue, signal, 0, field, sizeof field));
    CHECK(kfft_device_shutdown(device));

    int wrong = 0;
    double worst = 0;
    for (int point = 0; point < POINTS; point++) {
        double error = fabs(field[point] - solution(point, &laplacian));
        worst = fmax(worst, error);
        wrong += !(error < 5e-6);
    }
    printf("The solution on %d^3 points is within %.1e of the analytic one.\n", N, worst);
    return verdict(wrong);
}
