#!/bin/sh
# Runs the program that docs/rust.md opens with, in a new crate outside the checkout, as that page says to.
. tests/install/harness.sh

cargo=${CARGO:-cargo}

# The first block of the page in this language.
first_block() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`\$/q;/^\`/!p}" "$root/docs/rust.md"
}

test_the_first_program_of_the_page_runs_in_a_new_crate() {
    # A source archive's crates are no part of the project's repository.
    snapshot "$PWD/repository" -- . ':!vendor' ':!.cargo'
    # Offline, cargo would not even clone a local repository. So it is given the locked crates in place of a registry,
    # and a home of its own for the clone.
    mkdir home
    vendor=$PWD/vendor
    (cd "$root" && $cargo vendor --locked --respect-source-config "$vendor") >home/config.toml
    export CARGO_HOME="$PWD/home" CARGO_NET_OFFLINE=false CARGO_TARGET_DIR="$PWD/build" CARGO_PROFILE_DEV_DEBUG=false

    url=file://$PWD/repository
    $cargo new --vcs none program
    cd program
    contains "$(first_block sh)" "cargo add kestrelfft --git"
    $cargo add kestrelfft --git "$url"
    first_block rust >src/main.rs
    same "$(head -n 1 src/main.rs)" '#![forbid(unsafe_code)]'
    promise=$(sed -n 's|.*// prints ||p' src/main.rs)
    [ -n "$promise" ] || fail "the program does not say what it prints"
    same "$($cargo run --quiet)" "$promise"
}

run_tests
