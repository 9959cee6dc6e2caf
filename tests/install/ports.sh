#!/bin/sh
# What ports/builds.mk has built for each system: the libraries, the tool, the CMake package and the wheels.
. tests/install/harness.sh

built=$TARGET/ports
declared=$(cat include/*.h | sed -n 's/^[a-z].*[ *]\(kfft_[a-z0-9_]*\)(.*/\1/p' | grep -v ^kfft_mpi_ | sort)
contains "$declared" kfft_queue_fft

# The linker gives a version to each symbol that it found in a library, so one without is missing.
suits_old_glibc() {
    needed=$(llvm-nm --dynamic --undefined-only "$1" | awk '$1 == "U" && $2 !~ /^kfft_/ { print $2 }')
    unversioned=$(echo "$needed" | grep -v @GLIBC_) && fail "$1 has undefined symbols: $unversioned"
    newest=$({ echo "$GLIBC" && echo "$needed" | sed 's/.*@GLIBC_//'; } | sort --version-sort | tail -n 1)
    [ "$newest" = "$GLIBC" ] || fail "$1 needs glibc $newest"
}

needs_only_windows() {
    imports=$(llvm-objdump --private-headers "$1" | sed -n 's/^ *DLL Name: //p' | tr '[:upper:]' '[:lower:]')
    contains "$imports" kernel32.dll
    own='api-ms-win-.*|advapi32|bcryptprimitives|kernel32|msvcrt|ntdll|userenv|ws2_32|kestrelfft'
    foreign=$(echo "$imports" | grep -vxE "($own)\.dll") && fail "$1 needs $foreign"
    true
}

needs_only_macos() {
    # Each symbol must name the library that has it.
    unbound=$(llvm-nm -m --undefined-only "$1" | grep -v '(from lib') && fail "$1 has undefined symbols: $unbound"
    foreign=$(llvm-objdump --macho --dylibs-used "$1" | sed 1d |
        grep -vE '^\s(/usr/lib/|@rpath/libkestrelfft\.1\.dylib )') && fail "$1 needs $foreign"
    commands=$(llvm-objdump --macho --private-headers "$1")
    same "$(printf '%s\n' "$(echo "$commands" | sed -n 's/^ *minos //p')" "$MACOS" | sort -V | tail -n 1)" "$MACOS"
    # Apple's processors run no code without one.
    contains "$commands" LC_CODE_SIGNATURE
}

# Usage: linux_build SYSTEM ARCHITECTURE
linux_build() {
    library=$built/$1/libkestrelfft.so.1
    same "$(llvm-nm --dynamic --defined-only --just-symbol-name "$library" | sort)" "$declared"
    contains "$(llvm-readobj --dynamic-table "$library")" "soname: [libkestrelfft.so.1]"
    for name in libkestrelfft.so.1 kestrelfft tones smooth share_fd; do
        contains "$(llvm-readobj "$built/$1/$name")" "Arch: $2"
        suits_old_glibc "$built/$1/$name"
    done
    # auditwheel names the oldest systems that the wheel suits.
    oldest=$("$WHEEL_TOOLS/bin/auditwheel" show "$(wheel "manylinux_*_$2")" | tr '\n' ' ' |
        sed -n "s/.*following platform tag: *\"manylinux_2_\([0-9]*\)_$2\".*/\1/p")
    [ "$oldest" -le "${GLIBC#2.}" ] || fail "auditwheel does not find the wheel fit for glibc $GLIBC"
}

wheel() {
    # shellcheck disable=SC2086 # The platform is a pattern.
    ls "$built/wheels/kestrelfft-$VERSION-py3-none-"$1.whl
}

# Installs a system's build, and links the user's project with the result.
# Usage: through_installed_package SYSTEM CMAKE_ARGUMENT...
through_installed_package() {
    cmake --build "$built/$1"
    cmake --install "$built/$1" --prefix "$PWD/prefix"
    shift
    cmake -S "$root/tests/install" -B build -G Ninja -DCMAKE_PREFIX_PATH="$PWD/prefix" "$@"
    cmake --build build
}

test_linux() {
    linux_build linux x86_64
}

test_linux_on_arm() {
    linux_build linux-arm aarch64
}

test_windows() {
    exports=$(llvm-readobj --coff-exports "$built/windows/kestrelfft.dll" | sed -n 's/^ *Name: //p' | sort)
    same "$exports" "$declared"
    same "$(llvm-nm --just-symbol-name "$built/windows/libkestrelfft.dll.a" | sed -n 's/^__imp_//p' | sort)" "$declared"
    for name in kestrelfft.dll kestrelfft.exe tones.exe smooth.exe; do needs_only_windows "$built/windows/$name"; done
}

test_macos() {
    library=$built/macos/libkestrelfft.1.dylib
    same "$(llvm-nm --extern-only --defined-only --just-symbol-name "$library" | sed 's/^_//' | sort)" "$declared"
    same "$(llvm-objdump --macho --dylib-id "$library" | sed 1d)" @rpath/libkestrelfft.1.dylib
    for name in libkestrelfft.1.dylib kestrelfft tones smooth; do needs_only_macos "$built/macos/$name"; done
    contains "$(unzip -l "$(wheel 'macosx_*_arm64')")" kestrelfft/lib/libkestrelfft.1.dylib
}

test_the_checks_notice_a_bad_library() {
    echo 'int gettid(void); int f(void) { return gettid(); }' >bad.c
    zig cc -shared -target x86_64-linux-gnu.2.30 bad.c -o new.so
    refused "needs glibc 2.30" suits_old_glibc new.so
    zig cc -shared -target "x86_64-linux-gnu.$GLIBC" bad.c -o missing.so
    refused "undefined symbols: gettid" suits_old_glibc missing.so
    zig cc -shared -target "aarch64-macos.$MACOS" -undefined dynamic_lookup bad.c -o missing.dylib
    refused "undefined symbols" needs_only_macos missing.dylib
    echo 'int pthread_self(void); int f(void) { return pthread_self(); }' >bad.c
    x86_64-w64-mingw32-gcc -shared bad.c -lpthread -o threads.dll
    refused "needs libwinpthread-1.dll" needs_only_windows threads.dll
}

# Only a system's own SDK has the loader to link it with.
test_the_vulkan_example_compiles_for_windows_and_macos() {
    ln -s /usr/include/vulkan /usr/include/vk_video .
    for target in x86_64-windows-gnu "aarch64-macos.$MACOS"; do
        zig cc -target "$target" -Wall -Wextra -Werror -I"$root/include" -I. -c "$root/examples-c/vulkan_app.c"
    done
}

test_the_package_for_linux_and_its_examples() {
    through_installed_package linux
    run_cmake_programs "$PWD/prefix"
    ctest --test-dir "$built/linux" --output-on-failure --no-tests=error
}

test_the_package_for_windows_links_with_mingw() {
    through_installed_package windows -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc
    same "$(files_under prefix | grep -E '^(bin|lib)/[^/]*$' | xargs)" \
        "bin/kestrelfft.dll bin/kestrelfft.exe lib/libkestrelfft.a lib/libkestrelfft.dll.a"
    correct "$root/ports/wine" build/static.exe
    correct env WINEPATH="$PWD/prefix/bin" "$root/ports/wine" build/shared.exe
}

test_the_package_for_macos_links() {
    export CC="zig cc -target aarch64-macos.$MACOS"
    through_installed_package macos -DCMAKE_SYSTEM_NAME=Darwin -DCMAKE_INSTALL_NAME_TOOL=/bin/false
    same "$(readlink prefix/lib/libkestrelfft.dylib)" libkestrelfft.1.dylib
    for name in shared static; do needs_only_macos "build/$name"; done
    contains "$(llvm-objdump --macho --dylibs-used build/shared)" @rpath/libkestrelfft.1.dylib
}

test_the_wheel_for_linux_runs_in_a_fresh_environment() {
    python3 -m venv venv
    venv/bin/pip install --quiet --no-compile --only-binary :all: "$(wheel 'manylinux_*_x86_64')"
    correct venv/bin/python "$root/bindings/python/tests/installed.py"
}

# Under Wine, Python cannot start if its errors go to a file.
windows_python() {
    env -u PYTHONPYCACHEPREFIX PYTHONPATH=site "$root/ports/wine" "$WINDOWS_PYTHON/python.exe" "$@" 2>&1
}

# In NumPy 1, the default integer on Windows has 32 bits.
test_the_wheel_for_windows_runs_under_wine() {
    "$WHEEL_TOOLS/bin/pip" install --quiet --no-compile --platform win_amd64 --python-version 3.11 \
        --only-binary :all: --target site "$(wheel win_amd64)" numpy==1.26.4
    correct windows_python -B "$root/bindings/python/tests/installed.py"
}

run_tests
