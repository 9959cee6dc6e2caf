#!/bin/sh
# Programs that are built outside the checkout, by each route to an installed copy.
. tests/install/harness.sh

prefix=$scratch/prefix
make_built install PREFIX="$prefix" >/dev/null
export PKG_CONFIG_LIBDIR="$prefix/lib/pkgconfig"

# pkg-config quotes its words for a shell.
compile_with_flags() {
    eval "compile program linked.c $1"
}

test_pkg_config_links_the_shared_library() {
    same "$(pkg-config --modversion kestrelfft)" "$VERSION"
    compile_with_flags "$(pkg-config --cflags --libs kestrelfft)"
    contains "$(objdump -p program)" libkestrelfft.so.1
    correct env LD_LIBRARY_PATH="$prefix/lib" ./program
}

test_pkg_config_links_statically() {
    compile_with_flags "$(pkg-config --cflags --static --libs kestrelfft | sed 's/-lkestrelfft/-l:libkestrelfft.a/')"
    lacks "$(ldd program)" kestrelfft
    correct ./program
}

test_pkg_config_follows_a_moved_prefix() {
    cp -a "$prefix" moved
    flags=$(PKG_CONFIG_LIBDIR=$PWD/moved/lib/pkgconfig pkg-config --define-prefix --cflags --libs kestrelfft)
    same "${flags% }" "-I$PWD/moved/include -L$PWD/moved/lib -lkestrelfft"
}

test_a_prefix_may_hold_spaces_and_ampersands() {
    odd="$PWD/R&D tools"
    make_built install PREFIX="$odd"
    compile_with_flags "$(PKG_CONFIG_LIBDIR=$odd/lib/pkgconfig pkg-config --cflags --libs kestrelfft)"
    correct env LD_LIBRARY_PATH="$odd/lib" ./program
    make_built uninstall PREFIX="$odd"
    same "$(files_under "$odd")" ""
}

test_cmake_links_both_libraries() {
    through_cmake "$prefix"
}

test_cmake_follows_a_moved_prefix() {
    make_built install PREFIX="$PWD/first"
    mv first "second place"
    through_cmake "$PWD/second place"
}

# Usage: find_package PREFIX REQUEST [POINTER_BYTES]
find_package() {
    rm -rf build
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.19)
project(request NONE)
set(CMAKE_SIZEOF_VOID_P ${3:-8})
find_package(kestrelfft $2 REQUIRED PATHS "$1" NO_DEFAULT_PATH)
get_target_property(headers kestrelfft::kestrelfft INTERFACE_INCLUDE_DIRECTORIES)
message(STATUS "found \${kestrelfft_VERSION} in \${headers}")
END
    cmake -S . -B build
}

test_cmake_accepts_only_compatible_versions() {
    for request in 1 1.0 "$VERSION EXACT" "0.5...<2" "1...$VERSION"; do
        contains "$(find_package "$prefix" "$request")" "found $VERSION in $prefix/include"
    done
    for request in 0.9 1.999 2 "0.5...<$VERSION" 2...3; do
        refused "version: $VERSION" find_package "$prefix" "$request"
    done
    refused "(64-bit)" find_package "$prefix" 1 4
}

test_cmake_finds_the_headers_through_a_linked_lib_directory() {
    ln -s "$prefix/lib" lib
    contains "$(find_package "$PWD" 1)" "found $VERSION in $prefix/include"
}

test_dlopen_alone_works_again_after_each_dlclose() {
    contains "$(readelf --dynamic "$prefix/lib/libkestrelfft.so")" NODELETE
    compile program loaded.c -I"$prefix/include" -pthread -ldl
    lacks "$(ldd program)" kestrelfft
    correct env LD_LIBRARY_PATH="$prefix/lib" ./program libkestrelfft.so.1
}

test_the_static_library_defines_only_what_the_shared_one_exports() {
    names() { nm --extern-only --defined-only "$@" | awk 'NF == 3 { print $3 }' | sort; }
    exported=$(names --dynamic "$prefix/lib/libkestrelfft.so")
    contains "$exported" kfft_queue_fft
    same "$(names "$prefix/lib/libkestrelfft.a")" "$exported"
}

test_the_static_library_links_beside_another_from_rust() {
    # With LTO the neighbour's runtime is in the same object as its function, so the linker cannot leave it out.
    "${RUSTC:-rustc}" --edition 2024 --crate-type staticlib -C lto=fat "$root/tests/install/neighbour.rs"
    for archives in "-l:libkestrelfft.a libneighbour.a" "libneighbour.a -l:libkestrelfft.a"; do
        compile_with_flags "-DWITH_NEIGHBOUR $(pkg-config --cflags --libs-only-L kestrelfft) $archives -lpthread -ldl"
        correct ./program
    done
}

test_the_static_library_can_go_into_a_shared_one() {
    "${CC:-cc}" -shared -o plugin.so -Wl,-z,nodelete,-z,defs,--whole-archive "$prefix/lib/libkestrelfft.a" \
        -Wl,--no-whole-archive -lpthread -ldl -lm
    compile program loaded.c -I"$prefix/include" -pthread -ldl
    correct ./program ./plugin.so
}

test_the_tool_checks_a_transform() {
    contains "$("$prefix/bin/kestrelfft" --version)" "$VERSION"
    "$prefix/bin/kestrelfft" check c2c:f32:60
}

test_an_fftw_program_runs_on_the_layer() {
    compile program fftw.c -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lkestrelfft_fftw
    contains "$(ldd program)" "libkestrelfft.so.1 => $prefix/lib/"
    lacks "$(ldd program)" libfftw3
    correct ./program
}

test_a_cufft_program_runs_on_the_layer() {
    correct run_cufft_program -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lkestrelfft_cufft
    contains "$(ldd program)" "libkestrelfft.so.1 => $prefix/lib/"
}

test_pkg_config_links_the_mpi_layer_where_there_is_one() {
    has_mpi_layer || { refused kestrelfft_mpi pkg-config --print-errors --exists kestrelfft_mpi && return; }
    eval "correct run_mpi_program -Wl,-rpath,'$prefix/lib' $(pkg-config --cflags --libs kestrelfft_mpi)"
    contains "$(ldd program)" "libkestrelfft_mpi.so.1 => $prefix/lib/"
}

test_cmake_links_the_mpi_layer_where_there_is_one() {
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.19)
project(ranks C)
find_package(kestrelfft REQUIRED)
if(NOT TARGET kestrelfft::kestrelfft_mpi)
  message(FATAL_ERROR "no layer")
endif()
find_package(MPI REQUIRED)
add_executable(program "$root/tests/abi/c/mpi_client.c")
target_link_libraries(program kestrelfft::kestrelfft_mpi MPI::MPI_C m)
END
    has_mpi_layer || { refused "no layer" cmake -B build -DCMAKE_PREFIX_PATH="$prefix" && return; }
    cmake -B build -DCMAKE_PREFIX_PATH="$prefix" -DMPI_C_COMPILER="${MPICC:-mpicc}"
    cmake --build build
    correct build/program
}

run_tests
