/* Poses as CUDA's runtime and as cuFFT. */
#include "fake.h"

#include <complex.h>
#include <math.h>
#include <pthread.h>

#include "cufft.h"

enum { MOST_STREAMS = 16 };

struct stream {
    /* The first task stays in the list while it runs. */
    task *first, **end;
};

struct plan {
    int n;
    cudaStream_t stream;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct stream streams[MOST_STREAMS];
static int created;

static void *serve(void *argument) {
    cudaStream_t stream = argument;
    pthread_mutex_lock(&lock);
    for (;;) {
        while (!stream->first) pthread_cond_wait(&changed, &lock);
        task *work = stream->first;
        pthread_mutex_unlock(&lock);
        work->run(work);
        pthread_mutex_lock(&lock);
        if (!(stream->first = work->next)) stream->end = &stream->first;
        free(work);
        pthread_cond_broadcast(&changed);
    }
    return NULL;
}

int cudaStreamCreate(cudaStream_t *stream) {
    pthread_t thread;
    REQUIRE(created < MOST_STREAMS);
    *stream = &streams[created++];
    (*stream)->end = &(*stream)->first;
    return pthread_create(&thread, NULL, serve, *stream) || pthread_detach(thread);
}

static cudaStream_t or_default(cudaStream_t stream) {
    static cudaStream_t usual;
    if (!stream && !usual) REQUIRE(cudaStreamCreate(&usual) == 0);
    return stream ? stream : usual;
}

int enqueue(cudaStream_t stream, task work) {
    task *copy = malloc(sizeof work);
    *copy = work;
    stream = or_default(stream);
    pthread_mutex_lock(&lock);
    *stream->end = copy;
    stream->end = &copy->next;
    pthread_cond_broadcast(&changed);
    return pthread_mutex_unlock(&lock);
}

int cudaStreamSynchronize(cudaStream_t stream) {
    stream = or_default(stream);
    pthread_mutex_lock(&lock);
    while (stream->first) pthread_cond_wait(&changed, &lock);
    return pthread_mutex_unlock(&lock);
}

void finish_all_streams(void) {
    for (int i = 0; i < created; i++) cudaStreamSynchronize(&streams[i]);
}

int cudaStreamDestroy(cudaStream_t stream) { return !stream; }
int cudaMalloc(void **memory, size_t bytes) { return !(*memory = malloc(bytes)); }
int cudaFree(void *memory) { return finish_all_streams(), free(memory), 0; }

static void copy_now(const task *work) { memcpy(work->target, work->source, work->count); }

/* Late, so that whatever does not wait for it is seen not to. */
static void set_now(const task *work) {
    usleep(30000);
    memset(work->target, work->value, work->count);
}

int cudaMemcpyAsync(void *target, const void *source, size_t bytes, int direction, cudaStream_t stream) {
    REQUIRE(direction == cudaMemcpyDefault);
    return enqueue(stream, (task){.run = copy_now, .target = target, .source = source, .count = bytes});
}

int cudaMemsetAsync(void *target, int value, size_t bytes, cudaStream_t stream) {
    return enqueue(stream, (task){.run = set_now, .target = target, .count = bytes, .value = value});
}

static void transform(double complex *out, const float complex *in, size_t n, size_t stride, int sign) {
    if (n == 1) {
        *out = *in;
        return;
    }
    transform(out, in, n / 2, 2 * stride, sign);
    transform(out + n / 2, in + stride, n / 2, 2 * stride, sign);
    double complex twiddle = 1, step = cexp(sign * 2 * M_PI * I / (double)n);
    for (size_t k = 0; k < n / 2; k++, twiddle *= step) {
        double complex odd = twiddle * out[n / 2 + k];
        out[n / 2 + k] = out[k] - odd;
        out[k] += odd;
    }
}

static void transform_now(const task *work) {
    double complex *exact = malloc(work->count * sizeof *exact);
    transform(exact, work->source, work->count, 1, work->value);
    for (size_t k = 0; k < work->count; k++) ((float complex *)work->target)[k] = (float complex)exact[k];
    free(exact);
}

int cufftPlan1d(cufftHandle *plan, int n, int type, int batch) {
    REQUIRE((n & (n - 1)) == 0 && type == CUFFT_C2C && batch == 1 && (*plan = calloc(1, sizeof **plan)));
    return (*plan)->n = n, 0;
}

int cufftSetStream(cufftHandle plan, cudaStream_t stream) { return plan->stream = stream, 0; }
int cufftDestroy(cufftHandle plan) { return free(plan), 0; }

int cufftExecC2C(cufftHandle plan, void *input, void *output, int sign) {
    task work = {.run = transform_now, .target = output, .source = input, .count = (uint64_t)plan->n, .value = sign};
    return enqueue(plan->stream, work);
}
