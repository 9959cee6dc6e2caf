/* Finds the tone in each of a batch of noisy signals. */
#include "example.h"

enum { SIGNALS = 8, N = 4096, SAMPLE_RATE = 48000 };

static complex32 data[SIGNALS][N];

static int hidden_bin(int signal) { return 37 + 211 * signal; }

/* Uniform, with six times the tone's power once it is added to both parts. */
static float noise(void) { return 6 * ((float)rand() / (float)RAND_MAX - 0.5f); }

static double amplitude(complex32 bin) { return hypot(bin.re, bin.im) / N; }

int main(void) {
    for (int signal = 0; signal < SIGNALS; signal++) {
        for (int i = 0; i < N; i++) {
            complex32 clean = tone(hidden_bin(signal), i, N);
            data[signal][i] = (complex32){clean.re + noise(), clean.im + noise()};
        }
    }

    kfft_device *device;
    kfft_pool *pool;
    kfft_queue *queue;
    kfft_plan *plan;
    kfft_buffer *buffer;
    kfft_device_info info = {.struct_size = sizeof info};
    CHECK(kfft_device_create(NULL, &device));
    CHECK(kfft_device_get_info(device, &info));
    CHECK(kfft_pool_create(device, NULL, &pool));
    CHECK(kfft_queue_create(device, NULL, &queue));
    CHECK(kfft_plan_create_1d(device, KFFT_KIND_COMPLEX, KFFT_PRECISION_F32, SIGNALS, N, &plan));
    CHECK(kfft_buffer_create(pool, sizeof data, 0, &buffer));

    CHECK(kfft_queue_write(queue, buffer, 0, data, sizeof data));
    CHECK(kfft_queue_fft(queue, plan, KFFT_FORWARD, buffer, buffer));
    CHECK(kfft_queue_read(queue, buffer, 0, data, sizeof data));

    printf("%d noisy signals of %d points, transformed on %s\n", SIGNALS, N, info.name);
    int wrong = 0;
    for (int signal = 0; signal < SIGNALS; signal++) {
        int peak = 0;
        for (int bin = 1; bin < N; bin++) {
            if (amplitude(data[signal][bin]) > amplitude(data[signal][peak])) peak = bin;
        }
        double found = amplitude(data[signal][peak]);
        printf("signal %d: a tone at %7.1f Hz, amplitude %.2f\n", signal, (double)peak * SAMPLE_RATE / N, found);
        wrong += !(peak == hidden_bin(signal) && fabs(found - 1) < 0.15);
    }

    CHECK(kfft_buffer_release(buffer));
    CHECK(kfft_plan_release(plan));
    CHECK(kfft_queue_release(queue));
    CHECK(kfft_pool_release(pool));
    CHECK(kfft_device_release(device));
    return verdict(wrong);
}
