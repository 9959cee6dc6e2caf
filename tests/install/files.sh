#!/bin/sh
# Which files make install and make uninstall touch, and when they build.
. tests/install/harness.sh

# Usage: expected_files BINDIR LIBDIR INCLUDEDIR DOCDIR
expected_files() {
    {
        echo "$1/kestrelfft"
        for file in libkestrelfft.a libkestrelfft.so libkestrelfft.so.1 "libkestrelfft.so.$VERSION" \
            libkestrelfft_fftw.so libkestrelfft_fftw.so.1 "libkestrelfft_fftw.so.$VERSION" \
            libkestrelfft_cufft.so libkestrelfft_cufft.so.1 "libkestrelfft_cufft.so.$VERSION" pkgconfig/kestrelfft.pc \
            cmake/kestrelfft/kestrelfft-config.cmake cmake/kestrelfft/kestrelfft-config-version.cmake; do
            echo "$2/$file"
        done
        files_under "$root/include" | grep -v _mpi | sed "s|^|$3/|"
        if has_mpi_layer; then
            printf '%s\n' "$2/libkestrelfft_mpi.so" "$2/libkestrelfft_mpi.so.1" "$2/libkestrelfft_mpi.so.$VERSION" \
                "$2/pkgconfig/kestrelfft_mpi.pc" "$3/kestrelfft_mpi.h"
        fi
        for file in LICENSE-APACHE LICENSE-MIT NOTICES; do echo "$4/$file"; done
        [ ! -f "$SHIPPED/NOTICES-RUST.html" ] || echo "$4/NOTICES-RUST.html"
    } | sort
}

test_destdir_stages_the_default_prefix() {
    make_built install DESTDIR="$PWD/stage"
    same "$(files_under stage)" \
        "$(expected_files usr/local/bin usr/local/lib usr/local/include usr/local/share/doc/kestrelfft)"
    same "$(grep -rlF "$PWD" stage)" ""
    same "$(readlink stage/usr/local/lib/libkestrelfft.so)" libkestrelfft.so.1
    same "$(readlink stage/usr/local/lib/libkestrelfft.so.1)" "libkestrelfft.so.$VERSION"
    cmp stage/usr/local/lib/libkestrelfft.so "$RELEASE/libkestrelfft.so"
}

test_each_directory_can_be_absolute_or_under_the_prefix() {
    make_built install DESTDIR="$PWD/stage" PREFIX=/opt/k/ LIBDIR=lib64 BINDIR=/tools INCLUDEDIR=/headers DOCDIR=doc
    same "$(files_under stage)" "$(expected_files tools opt/k/lib64 headers opt/k/doc)"
    flags=$(PKG_CONFIG_LIBDIR=stage/opt/k/lib64/pkgconfig pkg-config --cflags --libs kestrelfft)
    same "${flags% }" "-I/headers -L/opt/k/lib64 -lkestrelfft"
}

test_without_mpi_its_layer_is_left_out() {
    mkdir -p without/release
    cp -a "$RELEASE"/libkestrelfft*.so* "$RELEASE/kestrelfft" without/release
    contains "$(make_built --old-file=library mpi-if-found MPICC=false CARGO_TARGET_DIR="$PWD/without")" "left out"
    RELEASE=$PWD/without/release
    lacks "$(ls "$RELEASE")" _mpi
    stage=$PWD/stage
    (cd "$root" && DESTDIR=$stage PREFIX=/usr packaging/install add)
    same "$(files_under stage)" "$(expected_files usr/bin usr/lib usr/include usr/share/doc/kestrelfft)"
}

test_a_strict_umask_still_lets_everyone_read() {
    umask 077
    make_built install PREFIX="$PWD/prefix"
    same "$(find prefix ! -type l \( ! -perm -444 -o -perm /022 -o -type d ! -perm -111 \))" ""
}

test_uninstall_removes_its_own_files_and_no_others() {
    mkdir -p stage/usr/lib64
    touch stage/usr/lib64/libother.so
    for goal in install install uninstall uninstall; do
        make_built "$goal" DESTDIR="$PWD/stage" PREFIX=/usr LIBDIR=/usr/lib64
    done
    same "$(files_under stage)" usr/lib64/libother.so
    same "$(find stage -name '*kestrelfft*')" ""
}

test_a_bad_prefix_is_refused_before_anything_is_written() {
    refused "PREFIX must be an absolute path" make_built install DESTDIR="$PWD/" PREFIX=relative
    refused "may not contain" make_built install DESTDIR="$PWD" PREFIX='/a;b'
    same "$(ls)" ""
}

test_ldconfig_runs_only_for_a_directory_that_it_caches() {
    cat >ldconfig <<END
#!/bin/sh
if [ \$# -eq 0 ]; then echo refreshed; else echo "$PWD/cached/lib: (from its settings)"; fi
END
    chmod +x ldconfig
    export LDCONFIG="$PWD/ldconfig"
    contains "$(make_built install PREFIX="$PWD/cached")" refreshed
    contains "$(make_built uninstall PREFIX="$PWD/cached")" refreshed
    lacks "$(make_built install PREFIX="$PWD/cached" DESTDIR="$PWD/stage")" refreshed
    contains "$(make_built install PREFIX="$PWD/other")" "may not search $PWD/other/lib"
}

test_installing_leaves_no_files_of_roots_in_the_build() {
    before=$(ls -lR --full-time "$RELEASE")
    make_built install PREFIX="$PWD/prefix"
    same "$(ls -lR --full-time "$RELEASE")" "$before"
}

test_install_builds_what_is_missing_or_stale() {
    plan() { make_built --dry-run install CARGO_TARGET_DIR="$PWD" CARGO=cargo DESTDIR="$PWD/stage"; }
    contains "$(plan)" "cargo build"
    mkdir -p release/shipped
    touch release/libkestrelfft.a release/shipped/libkestrelfft.a
    lacks "$(plan)" "cargo build"
    touch --date="@$(($(stat --format=%Y "$root/src/lib.rs") - 1))" release/libkestrelfft.a release/shipped/*
    contains "$(plan)" "cargo build"
}

test_a_change_in_any_crate_makes_the_build_stale() {
    copy_source source
    mkdir -p source/target/release/shipped
    plan() { make -C source --dry-run install CARGO_TARGET_DIR=target CARGO=cargo DESTDIR="$PWD/stage"; }
    touch source/target/release/libkestrelfft.a source/target/release/shipped/libkestrelfft.a
    for file in source/crates/*/Cargo.toml source/crates/compiler/src/lib.rs source/shaders/copy.spv; do
        lacks "$(plan)" "cargo build"
        touch --date=tomorrow "$file"
        contains "$(plan)" "cargo build"
        touch --date=yesterday "$file"
    done
}

test_check_fetches_nothing() {
    unset INSTALL_PACKAGES
    contains "$(make -C "$root" --dry-run test-library)" install-packages
    commands=$(make -C "$root" --dry-run check)
    contains "$commands" " test --locked"
    for fetcher in install-packages apt-get "pip "; do lacks "$commands" "$fetcher"; done
}

test_the_notices_cover_exactly_the_linked_crates() {
    notices=$(cat "$SHIPPED/NOTICES")
    linked=$("$root/packaging/notices/linked-crates")
    contains "$linked" "ash v"
    printf '%s\n' "$linked" | awk 'NF && !/^kestrelfft/ { print $1, $2 }' | sort -u >linked
    printf '%s\n' "$notices" | awk '/^======== / && $2 != "The" { print $2, "v" $3 }' | sort -u >covered
    diff linked covered || fail "The dependencies have changed. Run make notices."
    contains "$notices" "======== The Rust standard library "
    # These licences ask that their text be passed on: ISC, MIT and Zlib.
    contains "$notices" "Permission to use, copy, modify, and/or distribute"
    contains "$notices" "Permission is hereby granted, free of charge"
    contains "$notices" "must not be misrepresented"
}

run_tests
