/* Wisdom that both libraries contribute to. The comparison tries each way of moving it. */
#include "delegation.h"

/* FFTW's own functions, none of which calls the layer. */
static void *fftw;

static fftw_plan plan_plane_to_real(void *library, unsigned flags) {
    const fftw_iodim dims[] = {{12, 9, 16}, {16, 1, 1}};
    return FROM(library, fftw_plan_guru_dft_c2r)(2, dims, 0, NULL, in, *out, flags);
}

static fftw_plan plan_backward(void *library, unsigned flags) {
    return FROM(library, fftw_plan_guru_dft)(1, &(fftw_iodim){48, 1, 1}, 0, NULL, in, out, FFTW_BACKWARD, flags);
}

static fftw_plan plan_real_in_place(void *library, unsigned flags) {
    return FROM(library, fftw_plan_guru_dft_r2c)(1, &(fftw_iodim){48, 1, 1}, 0, NULL, *in, in, flags);
}

static fftw_plan plan_cosines(void *library, unsigned flags) {
    const fftw_r2r_kind kind = FFTW_REDFT10;
    return FROM(library, fftw_plan_guru_r2r)(1, &(fftw_iodim){48, 1, 1}, 0, NULL, *in + 1, *out, &kind, flags);
}

static int count_plans(void *library, unsigned flags) {
    set_impulse(SMALL);
    return !!plan_plane_to_real(library, flags) + !!plan_backward(library, flags) +
           !!plan_real_in_place(library, flags) + !!plan_cosines(library, flags);
}

enum { PROBLEMS = 4 };

static bool fftws_wisdom_serves_the_layer(void) {
    fftw = load_fftw();
    REQUIRE(count_plans(fftw, FFTW_DESTROY_INPUT) == PROBLEMS);
    char *text = FROM(fftw, fftw_export_wisdom_to_string)();
    fftw_forget_wisdom();
    REQUIRE(count_plans(RTLD_DEFAULT, FFTW_DESTROY_INPUT | FFTW_WISDOM_ONLY) == 0);
    REQUIRE(fftw_import_wisdom_from_string(text));
    REQUIRE(count_plans(RTLD_DEFAULT, FFTW_DESTROY_INPUT | FFTW_WISDOM_ONLY) == PROBLEMS);
    return !plan_batch(SMALL + 1, 1, FFTW_WISDOM_ONLY) && spies.openings == 0;
}

static bool the_layers_wisdom_serves_fftw(void) {
    fftw = load_fftw();
    REQUIRE(count_plans(RTLD_DEFAULT, FFTW_MEASURE) == PROBLEMS);
    char *text = fftw_export_wisdom_to_string();
    fftw_forget_wisdom();
    REQUIRE(count_plans(fftw, FFTW_WISDOM_ONLY) == 0 && FROM(fftw, fftw_import_wisdom_from_string)(text));
    return count_plans(fftw, FFTW_WISDOM_ONLY) == PROBLEMS;
}

static bool one_text_serves_both_runners(void) {
    fftw = load_fftw();
    REQUIRE(on_device(plan_large()) && on_fftw(plan_small()));
    char *text = fftw_export_wisdom_to_string();
    fftw_cleanup();
    REQUIRE(!plan_batch(PRIME, ITEMS, FFTW_WISDOM_ONLY) && !plan_batch(SMALL, 1, FFTW_WISDOM_ONLY));
    REQUIRE(fftw_import_wisdom_from_string(text) && fftw_measured(fftw, SMALL, 1));
    REQUIRE(on_device(plan_batch(PRIME, ITEMS, FFTW_WISDOM_ONLY)) && on_fftw(plan_batch(SMALL, 1, FFTW_WISDOM_ONLY)));
    return !plan_batch(PRIME, ITEMS - 1, FFTW_WISDOM_ONLY);
}

static FILE *shared_file;

static bool save_measured_plan(void) {
    load_fftw();
    REQUIRE(plan_small());
    fftw_export_wisdom_to_file(shared_file);
    return fflush(shared_file) == 0;
}

static bool wisdom_waits_for_fftw(void) {
    shared_file = tmpfile();
    REQUIRE(passes_in_a_child(save_measured_plan));
    rewind(shared_file);
    REQUIRE(fftw_import_wisdom_from_file(shared_file));
    fftw = load_fftw();
    return plan_batch(2, 1, FFTW_ESTIMATE) && fftw_measured(fftw, SMALL, 1);
}

static bool a_record_from_the_device_serves_fftw(void) {
    REQUIRE(on_device(plan_small()));
    char *text = fftw_export_wisdom_to_string();
    load_fftw();
    fftw_forget_wisdom();
    return fftw_import_wisdom_from_string(text) && on_fftw(plan_batch(SMALL, 1, FFTW_WISDOM_ONLY));
}

static bool wisdom_of_another_build(void) {
    fftw = load_fftw();
    REQUIRE(plan_small());
    char *text = fftw_export_wisdom_to_string(), *signature = strstr(text, "#x") + 2;
    *signature = *signature == '1' ? '2' : '1';
    fftw_forget_wisdom();
    REQUIRE(fftw_import_wisdom_from_string(text) && !fftw_measured(fftw, SMALL, 1));
    REQUIRE(plan_batch(SMALL, 1, FFTW_WISDOM_ONLY));
    *strrchr(text, '+') = '\0';
    return !fftw_import_wisdom_from_string(text);
}

void test_wisdom(void) {
    RUN_SILENT(fftws_wisdom_serves_the_layer);
    RUN_SILENT(the_layers_wisdom_serves_fftw);
    RUN_SILENT(one_text_serves_both_runners);
    RUN_SILENT(wisdom_waits_for_fftw);
    RUN_SILENT(a_record_from_the_device_serves_fftw);
    RUN_SILENT(wisdom_of_another_build);
}
