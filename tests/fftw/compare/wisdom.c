/* Wisdom: the same script must hold on both libraries, and then each must survive the other's files. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "compare.h"

enum { N = 30 };

static bool plans(enum library library, int n, unsigned flags) {
    static fftw_complex in[N], out[N];
    fftw_plan plan = CALL(library, plan_dft_1d)(n, in, out, FFTW_FORWARD, flags);
    CALL(library, destroy_plan)(plan);
    return plan != NULL;
}

static bool knows(enum library library) { return plans(library, N, FFTW_MEASURE | FFTW_WISDOM_ONLY); }

static void write_char(char c, void *file) { fputc(c, file); }
static int read_char(void *file) { return fgetc(file); }
static void write_char_for_fortran(char *c, void *file) { fputc(*c, file); }
static void read_char_for_fortran(int *c, void *file) { *c = fgetc(file); }

static void test_wisdom_only(enum library library) {
    CALL(library, forget_wisdom)();
    CHECK(!plans(library, N, FFTW_ESTIMATE | FFTW_WISDOM_ONLY));
    CHECK(plans(library, N, FFTW_ESTIMATE) && plans(library, N, FFTW_ESTIMATE | FFTW_WISDOM_ONLY) && !knows(library));
    CHECK(plans(library, N, FFTW_MEASURE) && knows(library));
    CHECK(!plans(library, N, FFTW_PATIENT | FFTW_WISDOM_ONLY) && !plans(library, N - 1, FFTW_WISDOM_ONLY));
}

static FILE *forget_and_rewind(enum library library, FILE *file) {
    CALL(library, forget_wisdom)();
    CHECK(!knows(library));
    rewind(file);
    return file;
}

static void test_transport(enum library library) {
    char path[] = "wisdom-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w+");
    CHECK(CALL(library, export_wisdom_to_filename)(path));
    CALL(library, cleanup)();
    CHECK(!knows(library) && CALL(library, import_wisdom_from_filename)(path) && knows(library));
    unlink(path);
    fclose(file);
    CHECK(!CALL(library, import_wisdom_from_filename)(path) && !CALL(library, export_wisdom_to_filename)("."));

    file = tmpfile();
    CALL(library, export_wisdom_to_file)(file);
    fputs("the program's own data", file);
    CHECK(CALL(library, import_wisdom_from_file)(forget_and_rewind(library, file)) && knows(library));
    char rest[4] = "";
    if (library == LAYER) CHECK(fscanf(file, "%3s", rest) == 1 && strcmp(rest, "the") == 0);
    fclose(file);

    file = tmpfile();
    CALL(library, export_wisdom)(write_char, file);
    CHECK(CALL(library, import_wisdom)(read_char, forget_and_rewind(library, file)) && knows(library));
    fclose(file);

    file = tmpfile();
    int success = 0;
    ((void (*)(void (*)(char *, void *), void *))find_function(library, true, "export_wisdom"))(write_char_for_fortran,
                                                                                                file);
    FORTRAN(library, import_wisdom)(&success, read_char_for_fortran, forget_and_rewind(library, file));
    CHECK(success && knows(library));
    fclose(file);
}

static void test_damage(enum library library) {
    char *text = CALL(library, export_wisdom_to_string)();
    CHECK(!CALL(library, import_wisdom_from_string)("") && !CALL(library, import_wisdom_from_string)("(words)"));
    CHECK(knows(library));

    size_t own_precision = real_bytes;
    real_bytes = own_precision == sizeof(float) ? sizeof(double) : sizeof(float);
    CHECK(!CALL(library, import_wisdom_from_string)(text));
    real_bytes = own_precision;

    CALL(library, forget_wisdom)();
    char *end = strrchr(text, ')');
    *end = '\0';
    CHECK(!CALL(library, import_wisdom_from_string)(text) && !knows(library));
    *end = ')';
    end[-3] = '?';
    CHECK(!CALL(library, import_wisdom_from_string)(text) && !knows(library));
    free(text);
}

static void test_shared_file(void) {
    CHECK(plans(REFERENCE, N, FFTW_MEASURE));
    char *original = CALL(REFERENCE, export_wisdom_to_string)();
    CHECK(!knows(LAYER) && CALL(LAYER, import_wisdom_from_string)(original) && knows(LAYER));
    char *rewritten = CALL(LAYER, export_wisdom_to_string)();

    CALL(REFERENCE, forget_wisdom)();
    CHECK(CALL(REFERENCE, import_wisdom_from_string)(rewritten) && knows(REFERENCE));
    CALL(LAYER, forget_wisdom)();
    CHECK(!knows(LAYER) && CALL(LAYER, import_wisdom_from_string)(rewritten));
    char *again = CALL(LAYER, export_wisdom_to_string)();
    CHECK(strcmp(again, rewritten) == 0);
    free(original);
    free(rewritten);
    free(again);
}

void test_wisdom(void) {
    /* Preloaded, the two share FFTW's wisdom. The tests of delegation look at that. */
    bool apart = !layer_is_preloaded();
    for (enum library library = apart ? REFERENCE : LAYER; library <= LAYER; library++) {
        test_wisdom_only(library);
        test_transport(library);
        test_damage(library);
    }
    if (apart) test_shared_file();
}
