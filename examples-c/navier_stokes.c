/*
 * A pseudo-spectral solver for incompressible flow in a periodic square of side 2 pi, wholly on the device.
 *
 * The vorticity w obeys dw/dt = -(u dw/dx + v dw/dy) + viscosity * laplacian(w). Its spectrum is the state, and each
 * stage of a time step is two plans, whose formulas do all the arithmetic.
 *
 * Build: cc navier_stokes.c -lkestrelfft -lm
 * Usage: navier_stokes [picture.ppm]
 */
#include <kestrelfft.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double TAU = 6.283185307179586;

static kfft_device *device;
static kfft_pool *pool;
static kfft_queue *queue;

static void check(kfft_status status) {
    if (status == KFFT_OK) return;
    fprintf(stderr, "%s: %s\n", kfft_status_name(status), kfft_last_error());
    exit(EXIT_FAILURE);
}

static kfft_buffer *zeros(uint64_t bytes) {
    kfft_buffer *buffer;
    check(kfft_buffer_create(pool, bytes, 0, &buffer));
    return buffer;
}

static kfft_plan *plan(kfft_plan_desc desc) {
    kfft_plan *made;
    desc.struct_size = sizeof desc;
    check(kfft_plan_create(device, &desc, &made));
    return made;
}

/* ---- The solver ---- */

/* From one spectrum to four fields: u, v, dw/dx and dw/dy. The stream function's spectrum is x / k2. */
static kfft_plan *plan_fields(uint64_t n) {
    return plan((kfft_plan_desc){
        .kind = KFFT_KIND_REAL,
        .operation = KFFT_INVERSE,
        .rank = 3,
        .axes = 1 << 1 | 1 << 2,
        .shape = {4, n, n},
        .spectrum_strides = {0, (int64_t)n / 2 + 1, 1},
        .load = "field = index(0); ky = freq(1); kx = freq(2); k2 = max(kx * kx + ky * ky, 1)\n"
                "1j * x * where(field == 0, ky / k2, where(field == 1, -kx / k2, where(field == 2, kx, ky)))",
    });
}

/*
 * From those fields to the advection's spectrum, and on to one Runge-Kutta stage of the state, which is `out`. Only
 * wavenumbers below n / 3 are kept, so that no product of two of them aliases onto a third.
 */
static kfft_plan *plan_stage(uint64_t n) {
    kfft_array_desc arrays[] = {{.name = "u"},
                                {.name = "v"},
                                {.name = "wx"},
                                {.name = "wy"},
                                {.name = "change", .format = KFFT_FORMAT_F32 | KFFT_FORMAT_COMPLEX}};
    return plan((kfft_plan_desc){
        .kind = KFFT_KIND_REAL,
        .rank = 2,
        .shape = {n, n},
        .spectrum_format = KFFT_FORMAT_F32 | KFFT_FORMAT_COMPLEX,
        .load = "-(u * wx + v * wy)",
        .store = "ky = freq(0); kx = freq(1); kept = 3 * max(abs(kx), abs(ky)) < size(0)\n"
                 "slope = x - viscosity * (kx * kx + ky * ky) * out\n"
                 "change = a * change + dt * slope\n"
                 "out = where(kept, out + b * change, 0)",
        .arrays = arrays,
        .array_count = 5,
        .scalars = "viscosity, dt, a, b",
    });
}

/* Advances a vorticity of n x n points. The host only enqueues, and never waits for a result. */
static void advance(kfft_buffer *vorticity, uint64_t n, double viscosity, double dt, int steps) {
    /* Williamson's scheme of third order, which needs one array beside the state. */
    static const double A[] = {0, -5.0 / 9, -153.0 / 128}, B[] = {1.0 / 3, 15.0 / 16, 8.0 / 15};
    uint64_t field_bytes = n * n * sizeof(float), spectrum_bytes = n * (n / 2 + 1) * 2 * sizeof(float);
    kfft_buffer *state = zeros(spectrum_bytes), *change = zeros(spectrum_bytes), *fields = zeros(4 * field_bytes);
    kfft_plan *plain = plan((kfft_plan_desc){.kind = KFFT_KIND_REAL, .rank = 2, .shape = {n, n}});
    kfft_plan *to_fields = plan_fields(n), *stage = plan_stage(n);
    kfft_exec_desc exec = {
        .struct_size = sizeof exec,
        .arrays = (kfft_buffer *[]){fields, fields, fields, fields, change},
        .array_offsets = (uint64_t[]){0, field_bytes, 2 * field_bytes, 3 * field_bytes, 0},
        .array_count = 5,
        .scalar_count = 4,
    };

    check(kfft_queue_fft(queue, plain, KFFT_FORWARD, vorticity, state));
    for (int i = 0; i < 3 * steps; i++) {
        exec.scalars = (double[]){viscosity, dt, A[i % 3], B[i % 3]};
        check(kfft_queue_fft(queue, to_fields, KFFT_INVERSE, state, fields));
        check(kfft_queue_execute(queue, stage, KFFT_FORWARD, &exec, NULL, state));
    }
    check(kfft_queue_fft(queue, plain, KFFT_INVERSE, state, vorticity));

    check(kfft_plan_release(plain));
    check(kfft_plan_release(to_fields));
    check(kfft_plan_release(stage));
    check(kfft_buffer_release(state));
    check(kfft_buffer_release(change));
    check(kfft_buffer_release(fields));
}

/* ---- Flows as sums of waves, on the host ---- */

/* The checks' grid keeps the wavenumbers from -K to K. Wave i has the opposite ones of wave WAVES - 1 - i. */
enum { N = 32, K = 10, SIDE = 2 * K + 1, WAVES = SIDE * SIDE };

struct flow {
    double re[WAVES], im[WAVES];
};

static int kx(int wave) { return wave % SIDE - K; }
static int ky(int wave) { return wave / SIDE - K; }
static int k2(int wave) { return kx(wave) * kx(wave) + ky(wave) * ky(wave); }

static struct flow random_flow(void) {
    struct flow flow = {{0}, {0}};
    uint32_t state = 1;
    for (int i = 0; i < WAVES / 2; i++) {
        state = state * 1664525 + 1013904223;
        double amplitude = 0.3 * exp(-k2(i) / 100.0), phase = TAU * ldexp(state, -32);
        flow.re[i] = flow.re[WAVES - 1 - i] = amplitude * cos(phase);
        flow.im[i] = amplitude * sin(phase);
        flow.im[WAVES - 1 - i] = -flow.im[i];
    }
    return flow;
}

static double vorticity_at(const struct flow *flow, int point, int n) {
    double sum = 0;
    for (int i = 0; i < WAVES; i++) {
        double phase = TAU * (kx(i) * (point % n) + ky(i) * (point / n)) / n;
        sum += flow->re[i] * cos(phase) - flow->im[i] * sin(phase);
    }
    return sum;
}

static kfft_buffer *upload(const struct flow *flow, int n) {
    uint64_t bytes = (uint64_t)(n * n) * sizeof(float);
    kfft_buffer *buffer = zeros(bytes);
    float *field = malloc(bytes);
    if (!field) exit(EXIT_FAILURE);
    for (int point = 0; point < n * n; point++) field[point] = (float)vorticity_at(flow, point, n);
    check(kfft_queue_write(queue, buffer, 0, field, bytes));
    free(field);
    return buffer;
}

/* ---- The checks ---- */

enum { STEPS = 40 };
static const double VISCOSITY = 0.02, DURATION = 0.2;

/* Gives start + dt * d(flow)/dt. Each pair of waves drives the wave at their sum: no grid, so no aliasing. */
static struct flow step_from(struct flow start, const struct flow *flow, double dt) {
    for (int p = 0; p < WAVES; p++) {
        start.re[p] -= dt * VISCOSITY * k2(p) * flow->re[p];
        start.im[p] -= dt * VISCOSITY * k2(p) * flow->im[p];
        for (int q = 0; q < WAVES && k2(p) > 0; q++) {
            if (abs(kx(p) + kx(q)) > K || abs(ky(p) + ky(q)) > K) continue;
            double coupling = (double)(ky(p) * kx(q) - kx(p) * ky(q)) / k2(p);
            start.re[p + q - WAVES / 2] += dt * coupling * (flow->re[p] * flow->re[q] - flow->im[p] * flow->im[q]);
            start.im[p + q - WAVES / 2] += dt * coupling * (flow->re[p] * flow->im[q] + flow->im[p] * flow->re[q]);
        }
    }
    return start;
}

/* The classical Runge-Kutta method, with its four slopes gathered from the stages. */
static struct flow advance_by_pairs(struct flow flow) {
    const double dt = DURATION / STEPS;
    for (int step = 0; step < STEPS; step++) {
        struct flow a = step_from(flow, &flow, dt / 2), b = step_from(flow, &a, dt / 2), c = step_from(flow, &b, dt);
        for (int i = 0; i < WAVES; i++) {
            flow.re[i] = (a.re[i] + 2 * b.re[i] + c.re[i] - flow.re[i]) / 3;
            flow.im[i] = (a.im[i] + 2 * b.im[i] + c.im[i] - flow.im[i]) / 3;
        }
        flow = step_from(flow, &c, dt / 6);
    }
    return flow;
}

/* What viscosity alone would leave. */
static struct flow decayed(struct flow flow) {
    for (int i = 0; i < WAVES; i++) {
        double decay = exp(-VISCOSITY * k2(i) * DURATION);
        flow.re[i] *= decay;
        flow.im[i] *= decay;
    }
    return flow;
}

/* The relative L2 distance of the solver's result from `end`. */
static double distance(struct flow start, struct flow end) {
    float field[N * N];
    kfft_buffer *vorticity = upload(&start, N);
    advance(vorticity, N, VISCOSITY, DURATION / STEPS, STEPS);
    check(kfft_queue_read(queue, vorticity, 0, field, sizeof field));
    check(kfft_buffer_release(vorticity));
    double error = 0, size = 0;
    for (int point = 0; point < N * N; point++) {
        double exact = vorticity_at(&end, point, N);
        error += pow(field[point] - exact, 2);
        size += pow(exact, 2);
    }
    return sqrt(error / size);
}

static int is_correct(void) {
    /* The advection of the Taylor-Green vortex, cos(2 x) cos(2 y), is zero, so it only decays. */
    struct flow vortex = {{0}, {0}}, random = random_flow();
    for (int i = 0; i < WAVES; i++) vortex.re[i] = abs(kx(i)) == 2 && abs(ky(i)) == 2 ? 0.25 : 0;
    double of_vortex = distance(vortex, decayed(vortex));
    double of_random = distance(random, advance_by_pairs(random)), advected = distance(random, decayed(random));
    printf("The Taylor-Green vortex is within %.1e of the analytic solution.\n", of_vortex);
    printf("A random flow, which advection changes by %.0f%%, is within %.1e of sums over all pairs of its waves.\n",
           100 * advected, of_random);
    return of_vortex < 1e-5 && of_random < 1e-5 && advected > 0.2;
}

/* ---- The picture ---- */

/* Lets the random flow roll up into vortices on a finer grid, and has a map colour them red and blue. */
static void draw(const char *name) {
    enum { FINE = 256 };
    static unsigned char pixels[FINE][FINE][3];
    struct flow flow = random_flow();
    kfft_buffer *vorticity = upload(&flow, FINE), *picture = zeros(sizeof pixels);
    advance(vorticity, FINE, 8e-4, 4e-3, 1500);
    kfft_plan *colour = plan((kfft_plan_desc){
        .kind = KFFT_KIND_MAP,
        .rank = 3,
        .shape = {FINE, FINE, 3},
        .signal_strides = {-FINE, 1, 0},
        .spectrum_format = KFFT_FORMAT_U8,
        .store = "w = tanh(x / 5); channel = index(2)\n"
                 "255 * (1 - where(channel == 0, -w, where(channel == 1, 0.8 * abs(w), w)))",
    });
    check(kfft_queue_fft(queue, colour, KFFT_FORWARD, vorticity, picture));
    check(kfft_queue_read(queue, picture, 0, pixels, sizeof pixels));

    FILE *file = fopen(name, "wb");
    if (!file || fprintf(file, "P6 %d %d 255\n", FINE, FINE) < 0 || !fwrite(pixels, sizeof pixels, 1, file) ||
        fclose(file) != 0) {
        perror(name);
        exit(EXIT_FAILURE);
    }
    printf("Wrote %s.\n", name);
}

int main(int argc, char **argv) {
    check(kfft_device_create(NULL, &device));
    check(kfft_pool_create(device, NULL, &pool));
    check(kfft_queue_create(device, NULL, &queue));
    int correct = is_correct();
    if (argc > 1) draw(argv[1]);
    check(kfft_device_shutdown(device));
    puts(correct ? "All correct." : "The results are wrong.");
    return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
