/* Layouts that each take their own path through the layer. */
#include "compare.h"

#define REDFT(type) FFTW_REDFT##type
#define RODFT(type) FFTW_RODFT##type

/* Nine axes, packed on the input side and reversed on the output side. */
#define NINE_AXES \
    {2, 384, 1}, {2, 192, 2}, {2, 96, 4}, {2, 48, 8}, {2, 24, 16}, {2, 12, 32}, {2, 6, 64}, {2, 3, 128}, {3, 1, 256}

static const struct guru_case CASES[] = {
    {"a single number", C2C, .wide = true},
    {"rank 0, transposing", C2C, .batch = {{70, 45, 1}, {45, 1, 70}}},
    {"rank 0, transposing in place", R2R, .batch = {{70, 45, 1}, {45, 1, 70}}, .in_place = true},
    {"rank 0, in place", C2C, .batch = {{9, 2, 2}}, .in_place = true},
    {"rank 0, joining parts", C2C, .batch = {{9, 1, -2}}, .parts = {APART, IMAGINARY_FIRST}},
    {"rank 0, real to complex", R2C, .batch = {{9, 1, 1}}},
    {"rank 0, complex to real", C2R, .batch = {{9, 1, 1}}},
    {"axes of one point", C2C, .dims = {{1, 7, 0}, {8, 1, 1}, {1, -3, 5}}, .batch = {{1, 0, 0}}},
    {"a halved axis of one point", R2C, .dims = {{8, 1, 1}, {1, 1, 1}}},
    {"cosines and sines of one point", R2R, .dims = {{1, 1, 1}, {1, 1, 1}, {1, 1, 1}, {1, 1, 1}}, .batch = {{3, 1, 1}},
     .kinds = {REDFT(10), REDFT(11), RODFT(00), FFTW_DHT}},
    {"negative strides", C2C, .dims = {{12, -1, 5}}, .batch = {{5, 12, -1}}, .backward = true},
    {"gaps in the output", C2C, .dims = {{8, 1, 3}}, .batch = {{5, 8, 29}}, .new_arrays = true},
    {"wide gaps in the input", C2C, .dims = {{8, -9, 1}}, .batch = {{5, 100, 8}}},
    {"outputs that interleave", C2C, .dims = {{8, 1, 2}}, .batch = {{2, 8, 3}}},
    {"sliding windows", R2C, .dims = {{16, 1, 1}}, .batch = {{5, 4, 9}}},
    {"one number repeated", C2C, .dims = {{8, 0, 1}}, .batch = {{5, 0, 8}}},
    {"transposing in place", C2C, .dims = {{12, 1, 5}}, .batch = {{5, 12, 1}}, .in_place = true},
    {"cosines, transposing in place", R2R, .dims = {{10, 1, 6}}, .batch = {{6, 10, 1}}, .kinds = {REDFT(01)},
     .in_place = true},
    {"padded in place", C2R, .dims = {{10, 1, 1}}, .batch = {{3, 6, 12}}, .in_place = true, .new_arrays = true},
    {"padded out of place", C2R, .dims = {{10, 1, 1}}, .batch = {{3, 6, 12}}},
    {"in place, with gaps beyond the padding", C2R, .dims = {{10, 1, 1}}, .batch = {{3, 7, 14}}, .in_place = true},
    {"in place, with gaps beyond the input", C2R, .dims = {{10, 1, 1}}, .batch = {{3, 6, 20}}, .in_place = true},
    {"in place, with gaps before the input", C2R, .dims = {{10, 1, 1}}, .batch = {{3, 6, -12}}, .in_place = true},
    {"split", C2C, .dims = {{8, 1, 1}}, .batch = {{5, 8, 8}}, .parts = {APART, APART}, .new_arrays = true},
    {"split, in place with gaps", C2C, .dims = {{8, 3, 3}}, .batch = {{5, 30, 30}}, .parts = {APART, APART},
     .in_place = true, .wide = true},
    {"interleaved as split", C2C, .dims = {{8, 2, 2}}, .batch = {{5, 16, 16}}, .parts = {REAL_FIRST, REAL_FIRST}},
    {"swapped parts", C2C, .dims = {{8, 2, 2}}, .batch = {{5, 16, 16}}, .parts = {IMAGINARY_FIRST, IMAGINARY_FIRST}},
    {"swapped on one side", C2C, .dims = {{8, 2, 2}}, .batch = {{5, 16, 16}}, .parts = {REAL_FIRST, IMAGINARY_FIRST}},
    {"pairs at odd strides", C2C, .dims = {{8, 3, 3}}, .batch = {{5, 24, 24}}, .parts = {REAL_FIRST, REAL_FIRST}},
    {"real to split", R2C, .dims = {{10, 1, 1}}, .batch = {{3, 10, 6}}, .parts = {[1] = APART}, .new_arrays = true},
    {"split to real", C2R, .dims = {{10, 1, 1}}, .batch = {{3, 6, 10}}, .parts = {APART}, .new_arrays = true},
    {"real to split, guru64", R2C, .dims = {{10, 1, 1}}, .batch = {{3, 10, 6}}, .parts = {[1] = APART}, .wide = true},
    {"split to real, guru64", C2R, .dims = {{10, 1, 1}}, .batch = {{3, 6, 10}}, .parts = {APART}, .wide = true},
    {"rank 9, complex", C2C, .dims = {NINE_AXES}},
    {"rank 9, real to complex", R2C, .dims = {NINE_AXES}, .wide = true},
    {"rank 9, complex to real", C2R, .dims = {NINE_AXES}, .wide = true},
    {"nine batch axes", C2C, .dims = {{4, 768, 768}}, .batch = {NINE_AXES}, .in_place = true},
    {"halfcomplex of two points", R2R, .dims = {{2, 3, 3}}, .batch = {{3, 1, 1}}, .kinds = {FFTW_HC2R}},
    {"halfcomplex on two axes", R2R, .dims = {{5, 6, -1}, {6, 1, 5}}, .kinds = {FFTW_HC2R, FFTW_R2HC}, .wide = true},
    {"Hartley between others", R2R, .dims = {{3, 20, 20}, {5, 4, 4}, {4, 1, 1}},
     .kinds = {REDFT(00), FFTW_DHT, RODFT(01)}, .in_place = true, .new_arrays = true},
    {"an input that may be destroyed", C2C, .dims = {{512, 1, 1}}, .flags = FFTW_DESTROY_INPUT},
    {"halfcomplex that may be destroyed", R2R, .dims = {{512, 1, 1}}, .kinds = {FFTW_HC2R},
     .flags = FFTW_DESTROY_INPUT},
    {"a plane to real", C2R, .dims = {{12, 17, 32}, {32, 1, 1}}},
    {"a plane to real, preserving", C2R, .dims = {{12, 17, 32}, {32, 1, 1}}, .flags = FFTW_PRESERVE_INPUT},
    {"sliding windows to real", C2R, .dims = {{64, 1, 1}}, .batch = {{5, 4, 64}}},
    {"strides on which FFTW recurses", C2C, .dims = {{54, -215, -215}}, .batch = {{214, 1, 1}}, .in_place = true,
     .flags = FFTW_ESTIMATE, .packed_reference = true},
    {"input strides on which FFTW recurses", C2R, .dims = {{2, -5, 9}, {9, 1, 1}}, .batch = {{3, 10, 18}},
     .flags = FFTW_ESTIMATE, .packed_reference = true},
    {"megabytes with gaps", C2C, .dims = {{256, 1, 1}}, .batch = {{600, 520, 257}}},
    {"a long axis", C2C, .dims = {{1 << 16, 1, 1}}, .in_place = true},
};

void test_guru_cases(void) {
    seed_random(1);
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) compare_guru(&CASES[i]);
}
