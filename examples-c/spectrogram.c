/*
 * The spectrogram of a chirp, in one kernel.
 *
 * Frames overlap in the input through its strides, the window multiplies them as they are loaded, and the power is
 * taken as the bins are stored. So the samples are read from where they lie and nothing else is written.
 */
#include "example.h"

enum { N = 256, HOP = 64, FRAMES = 200, BINS = N / 2 + 1, SAMPLES = (FRAMES - 1) * HOP + N };

static float samples[SAMPLES], hann[N], power[FRAMES][BINS];

/* The same power from the definition, in double precision. */
static double direct_power(int frame, int bin) {
    double re = 0, im = 0;
    for (int i = 0; i < N; i++) {
        double value = (double)samples[frame * HOP + i] * hann[i], angle = TAU * (bin * i % N) / N;
        re += value * cos(angle);
        im -= value * sin(angle);
    }
    return re * re + im * im;
}

static kfft_buffer *upload(kfft_pool *pool, kfft_queue *queue, const void *data, uint64_t bytes) {
    kfft_buffer *buffer;
    CHECK(kfft_buffer_create(pool, bytes, 0, &buffer));
    CHECK(kfft_queue_write(queue, buffer, 0, data, bytes));
    return buffer;
}

int main(void) {
    for (int i = 0; i < SAMPLES; i++) samples[i] = (float)sin(TAU * i * i / (4.0 * SAMPLES));
    for (int i = 0; i < N; i++) hann[i] = (float)(0.5 - 0.5 * cos(TAU * i / N));

    kfft_device *device;
    kfft_pool *pool;
    kfft_queue *queue;
    kfft_plan *plan;
    kfft_plan_desc desc = {
        .struct_size = sizeof desc,
        .kind = KFFT_KIND_REAL,
        .rank = 2,
        .axes = 1 << 1,
        .shape = {FRAMES, N},
        .signal_strides = {HOP, 1},
        .flags = KFFT_PLAN_POWER,
        .prepare = KFFT_PREPARE_FORWARD | KFFT_PREPARE_WINDOW,
    };
    kfft_plan_info info = {.struct_size = sizeof info};
    CHECK(kfft_device_create(NULL, &device));
    CHECK(kfft_pool_create(device, NULL, &pool));
    CHECK(kfft_queue_create(device, NULL, &queue));
    CHECK(kfft_plan_create(device, &desc, &plan));
    CHECK(kfft_plan_get_info(plan, KFFT_FORWARD, &info));

    kfft_buffer *input = upload(pool, queue, samples, sizeof samples), *output;
    kfft_exec_desc options = {.struct_size = sizeof options, .window = upload(pool, queue, hann, sizeof hann)};
    CHECK(kfft_buffer_create(pool, info.output_bytes, 0, &output));
    CHECK(kfft_queue_execute(queue, plan, KFFT_FORWARD, &options, input, output));
    CHECK(kfft_queue_read(queue, output, 0, power, sizeof power));

    printf("%d frames of %d samples in %u kernel. Time runs down, frequency across:\n", FRAMES, N, info.passes);
    for (int frame = 0; frame < FRAMES; frame += 10) {
        for (int bin = 0; bin < BINS; bin += 2) putchar(power[frame][bin] > 300 ? '#' : '.');
        putchar('\n');
    }
    const double peak_power = N * N / 16.0;
    int wrong = info.passes != 1;
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int bin = 0; bin < BINS; bin++) {
            wrong += !(fabs(power[frame][bin] - direct_power(frame, bin)) < 1e-5 * peak_power);
        }
    }

    CHECK(kfft_buffer_release(input));
    CHECK(kfft_buffer_release(options.window));
    CHECK(kfft_buffer_release(output));
    CHECK(kfft_plan_release(plan));
    CHECK(kfft_queue_release(queue));
    CHECK(kfft_pool_release(pool));
    CHECK(kfft_device_release(device));
    return verdict(wrong);
}
