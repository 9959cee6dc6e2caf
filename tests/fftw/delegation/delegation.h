/* The layer with FFTW in the process. The program is linked with the layer alone, and each scenario loads FFTW. */
#ifndef DELEGATION_H
#define DELEGATION_H

#include <dlfcn.h>
#include <fftw3.h>
#include <kestrelfft.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "../check.h"
#include "../scenario.h"

#define RUN_SILENT(scenario) RUN(scenario, 0, 0, "")

/* Ends the scenario, naming the condition. */
#define REQUIRE(condition) \
    do { \
        if (!(condition)) { \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
            return false; \
        } \
    } while (0)

#define FROM(handle, name) (__extension__(__typeof__(&name)) dlsym(handle, #name))

/* From spies.c, which stands between the layer and the two libraries. */

extern struct spies {
    /* What the list of devices says of each. */
    int32_t device_type;
    uint32_t device_flags;
    /* Returned without asking the library. */
    kfft_status plan_failure, run_failure;
    void (*before_run)(void);
    atomic_int listings, openings, device_plans;

    bool fftw_refuses;
    void (*in_fftw_planner)(void);
    atomic_int fftw_plannings, planners, most_planners;
} spies;

/* Privately, as an interpreter loads a module. Exits on failure. */
void *load(const char *name);
void *load_fftw(void);

/* From main.c. */

/* A batch of a prime length, which passes the rule on one thread, and one transform that does not. */
enum { PRIME = 1009, ITEMS = 512, SMALL = 64 };

extern _Thread_local fftw_complex *in, *out;

/* From `in` to `out`, which it allocates for the calling thread. */
fftw_plan plan_batch(int n, int items, unsigned flags);
static inline fftw_plan plan_large(void) { return plan_batch(PRIME, ITEMS, FFTW_MEASURE); }
static inline fftw_plan plan_small(void) { return plan_batch(SMALL, 1, FFTW_MEASURE); }

/* The spectrum of an impulse at index 1 is known. The plan is for `n` points. */
void set_impulse(int n);
bool has_spectrum(fftw_complex *spectrum, int n);
bool transforms(fftw_plan plan, int n);

bool prints(fftw_plan plan, const char *words);
static inline bool on_fftw(fftw_plan plan) { return prints(plan, "(fftw "); }
static inline bool on_device(fftw_plan plan) { return prints(plan, "(kestrelfft "); }

/* Whether FFTW has wisdom from measuring that plan_batch. */
bool fftw_measured(void *fftw, int n, int items);

void test_rule(void);
void test_moves(void);
void test_loading(void);
void test_planner(void);
void test_arrays(void);
void test_wisdom(void);

#endif
