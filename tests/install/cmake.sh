#!/bin/sh
# Projects outside the checkout that build the library from its source, through CMakeLists.txt.
. tests/install/harness.sh

# All of them share one clone and one build of cargo's, which is quick because it is not optimised.
places="$scratch/a place with spaces"
checkout=$places/fetched/kestrelfft-src
export CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_CODEGEN_UNITS=256
export CARGO_INCREMENTAL=1

mkdir "$places" "$scratch/bin"
cp -R tests/install "$places/project"
snapshot "$places/repository" --force

# The build must not need a shader compiler.
for name in glslang glslangValidator; do ln -s /bin/false "$scratch/bin/$name"; done
PATH=$scratch/bin:$PATH

# Configures the project in ./build, after moving to a directory with a space in its name.
configure() {
    mkdir "my work"
    cd "my work"
    cmake -S "$places/project" -B build -DKESTRELFFT_CARGO_TARGET_DIR="$places/cargo" "$@"
}

build() {
    printed=$(cmake --build build --parallel 2 2>&1) || fail "$printed"
    lacks "$printed" jobserver
}

build_and_run() {
    build
    run_cmake_programs "$scratch"
    same "$(git -C "$checkout" ls-files --others)" ""
    # As when it is installed, the static library keeps Rust's runtime to itself.
    globals=$(nm --extern-only --defined-only build/static)
    contains "$globals" kfft_queue_fft
    lacks "$globals" rust_eh_personality

    before=$(ls -l --full-time build/shared build/static)
    build
    same "$(ls -l --full-time build/shared build/static)" "$before"
}

# After a change to the library's source, one build must bring it to both programs.
# Usage: follows_a_change NEW_SYMBOL
follows_a_change() {
    printf '#[allow(unsafe_code)]\n#[unsafe(no_mangle)]\npub extern "C" fn %s() {}\n' "$1" >>"$checkout/src/lib.rs"
    build
    library=$(ldd build/shared | sed -n 's/.*libkestrelfft.so.1 => \(.*\) (0x.*/\1/p')
    nm --dynamic "$library" | grep -w "$1"
    nm build/static | grep -w "$1"
    run_cmake_programs "$scratch"
}

test_fetch_content_with_make() {
    configure -G "Unix Makefiles" -DREPOSITORY="$places/repository" -DFETCHCONTENT_BASE_DIR="$places/fetched" \
        -DFETCHCONTENT_UPDATES_DISCONNECTED=ON
    build_and_run
    follows_a_change kfft_added_under_make
}

# This and the next test use the clone that FetchContent made.
test_add_subdirectory_with_ninja() {
    configure -G Ninja -DCHECKOUT="$checkout"
    build_and_run
    follows_a_change kfft_added_under_ninja
    cmake --install build --prefix "$PWD/prefix"
    same "$(files_under prefix)" lib/libkestrelfft.so.1
}

test_it_builds_by_itself() {
    cmake -S "$checkout" -B build -G "Ninja Multi-Config" -DKESTRELFFT_CARGO_TARGET_DIR="$places/cargo" \
        -DKESTRELFFT_GLSLANG=OFF
    contains "$(cat build/CMakeCache.txt)" "CMAKE_PROJECT_VERSION:STATIC=$VERSION"
    build
    compile program loaded.c -I"$checkout/include" -pthread -ldl
    correct ./program "$PWD/build/libkestrelfft.so.1"
}

test_what_cannot_work_is_refused_with_its_cause() {
    refused "Install Rust" cmake -S "$root" -B no-cargo -DKESTRELFFT_CARGO=/no/such/cargo
    refused KESTRELFFT_RUST_TARGET cmake -S "$root" -B cross -DCMAKE_SYSTEM_NAME=Linux
    copy_source source
    refused "would overwrite" cmake -S source -B source
    cmp source/Makefile "$root/Makefile"
}

run_tests
