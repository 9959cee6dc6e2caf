# shellcheck shell=sh
# What the shell tests share. They start in the repository's root, with the variables of packaging/rules.mk.
set -eu

: "${VERSION:?}" "${RELEASE:?}"
# The caller's settings must not send a test's files anywhere real.
unset PREFIX LIBDIR BINDIR INCLUDEDIR DOCDIR DESTDIR MAKEFLAGS MFLAGS MAKELEVEL LD_LIBRARY_PATH PKG_CONFIG_PATH
export LC_ALL=C

root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    printf '%s\n' "$*" >&2
    exit 1
}

same() {
    [ "$1" = "$2" ] || fail "$(printf 'got:\n%s\nwanted:\n%s' "$1" "$2")"
}

contains() {
    case $1 in *"$2"*) ;; *) fail "\"$2\" is not in: $1" ;; esac
}

lacks() {
    case $1 in *"$2"*) fail "\"$2\" is in: $1" ;; esac
}

# Usage: refused WORDS COMMAND...
refused() {
    words=$1
    shift
    if complaint=$("$@" 2>&1); then fail "$* succeeded"; fi
    contains "$complaint" "$words"
}

# Runs a program that checks its own results.
correct() {
    printed=$("$@") || fail "$* ended with $?: $printed"
    contains "$printed" "All correct."
}

# As root would after a user's build: cargo may not be needed.
make_built() {
    make --no-print-directory -C "$root" CARGO=false INSTALL_PACKAGES=no "$@"
}

files_under() {
    (cd "$1" && find . ! -type d | cut -c 3- | sort)
}

# Copies the working tree, without its build or its history. An unpacked archive has no git to list its files.
copy_source() {
    mkdir "$1"
    tar --create --directory="$root" --exclude=./.git --exclude=./target --exclude="./${TARGET#"$root"/}" . |
        tar --extract --directory="$1"
}

# Commits such a copy to the branch main of a new repository. From then on, git ignores the user's settings.
# Usage: snapshot DIRECTORY ARGUMENT..., with the arguments for git add
snapshot() {
    # An enclosing git command, such as a hook, would point git at the real repository.
    unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
    export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
    repository=$1
    shift
    copy_source "$repository"
    git -C "$repository" init --quiet --initial-branch=main
    git -C "$repository" add --all "$@"
    git -C "$repository" -c user.name=test -c user.email=test@example.invalid commit --quiet --message=Snapshot
}

# Usage: compile OUTPUT NAME.c ARGUMENT...
compile() {
    output=$1 source=$2
    shift 2
    "${CC:-cc}" -std=c99 -Wall -Wextra -Wpedantic -Werror -o "$output" "$root/tests/install/$source" "$@" -lm
}

# Builds a program that was written for cuFFT, and runs it on the stand-in for CUDA.
# Usage: run_cufft_program ARGUMENT..., with the arguments that link the layer
run_cufft_program() {
    "$root/tests/fake_cuda/build" "$PWD/cuda"
    compile program cufft.c -I"$root/tests/fake_cuda" -I"$root/tests/cufft/include" "$@" \
        -Wl,-rpath,"$PWD/cuda" cuda/libcuda.so.1
    ./program
}

has_mpi_layer() {
    [ -f "$RELEASE/libkestrelfft_mpi.so.1" ]
}

# Builds a program for the MPI layer, and runs it as a single rank.
# Usage: run_mpi_program ARGUMENT..., with the arguments that find the header and link the layer
run_mpi_program() {
    ${MPICC:-mpicc} -std=c99 -o program "$root/tests/abi/c/mpi_client.c" "$@" -lm
    ./program
}

# Runs each of the script's functions named test_*, in an empty directory.
run_tests() {
    passed=0 failed=0
    names=$(sed -n 's/^\(test_[a-z0-9_]*\)() {$/\1/p' "$0")
    for name in $names; do
        mkdir "$scratch/$name"
        # Inside a condition, the shell would ignore -e.
        set +e
        (
            set -e
            cd "$scratch/$name"
            "$name"
        ) >"$scratch/log" 2>&1
        status=$?
        set -e
        if [ "$status" -eq 0 ]; then
            passed=$((passed + 1))
            echo "ok      $name"
        else
            failed=$((failed + 1))
            echo "FAILED  $name"
            sed 's/^/        /' "$scratch/log"
        fi
    done
    echo "$0: $passed passed, $failed failed"
    [ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
}

# Builds and runs the CMake project, against a shared library that must come from under the prefix.
# Usage: through_cmake PREFIX
through_cmake() {
    cp -R "$root/tests/install" project
    cmake -S project -B build -DCMAKE_PREFIX_PATH="$1"
    cmake --build build
    run_cmake_programs "$1"
}

# Usage: run_cmake_programs DIRECTORY, under which the shared library must be
run_cmake_programs() {
    contains "$(ldd build/shared)" "libkestrelfft.so.1 => $1/"
    correct build/shared
    lacks "$(ldd build/static)" kestrelfft
    correct build/static
}
