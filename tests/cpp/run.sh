#!/bin/sh
# The C++ headers: their behaviour, the examples, and what they must not let compile.
. tests/install/harness.sh

cxx() {
    # shellcheck disable=SC2086 # Each flag is a word.
    (cd "$root" && $CXX $CXX_FLAGS "$@")
}

run_program() {
    output=$PWD/program
    cxx "$@" -o "$output" -L"$RELEASE" -Wl,-rpath,"$RELEASE" -lkestrelfft
    "$output"
}

test_owners_transfers_and_transforms() {
    echo '#version 450
        layout(binding = 0) buffer Values { int at[]; };
        void main() { at[gl_WorkGroupID.x] *= 2; }' | glslangValidator -V --stdin -S comp -o double.spv
    run_program tests/cpp/header.cpp
}

test_formulas_and_formats() {
    run_program tests/cpp/formulas.cpp
}

test_host_arrays() {
    run_program tests/cpp/host.cpp
}

test_the_cuda_header_on_the_stand_in() {
    "$root/tests/fake_cuda/build" .
    export LD_LIBRARY_PATH="$PWD"
    unset CUDA_VISIBLE_DEVICES
    run_program tests/cpp/cuda.cpp "$PWD/libcuda.so.1"
}

test_every_example_passes_its_own_check() {
    for example in "$root"/examples-cpp/*.cpp; do correct run_program "$example"; done
}

test_the_manuals_programs_print_what_they_say() {
    awk '/^```/ { name = /cpp$/ ? "manual" NR ".cpp" : ""; next } name { print >name }' "$root/docs/cpp.md"
    for manual in "$PWD"/manual*.cpp; do
        printed=$(run_program "$manual")
        same "$printed" "$(sed -n 's|.*// prints ||p' "$manual")"
    done
}

compile_statement() {
    printf '#include <kestrelfft.hpp>\nvoid use() { %s; }\n' "$1" | cxx -fsyntax-only -x c++ -
}

test_wrong_element_types_do_not_compile() {
    refused "must be plain data" compile_statement 'kfft::queue().write({}, 0, std::vector<std::vector<float>>())'
    refused "must be plain data" compile_statement 'float *rows[2]; kfft::queue().read({}, 0, rows)'
    refused "must be float, double" compile_statement 'kfft::plan::create_1d<std::complex<long double>>({}, 1, 8)'
    refused "cancels by throwing" compile_statement 'kfft::host::progress_function([](double) { return 1; })'
    refused "no format holds" compile_statement 'kfft::array_of<std::uint64_t>("counts")'
}

run_tests
