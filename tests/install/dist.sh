#!/bin/sh
# Builds a source archive from scratch, offline, and runs the tests of installation on the result.
# Usage: tests/install/dist.sh ARCHIVE
. tests/install/harness.sh

archive=$1

test_the_archive_builds_offline_and_leaves_its_source_alone() {
    tar --extract --file="$archive"
    source=$PWD/kestrelfft-$VERSION
    before=$(ls -lAR --full-time "$source")
    # An empty home hides the crates that cargo has downloaded.
    export CARGO_HOME="$PWD/home" CARGO_NET_OFFLINE=true CARGO_TARGET_DIR="$PWD/build" INSTALL_PACKAGES=no
    make -C "$source" install DESTDIR="$PWD/stage"
    make -C "$source" test-install test-cpp dist
    same "$(ls -lAR --full-time "$source")" "$before"
    cmp "$archive" "build/dist/${archive##*/}"
}

run_tests
