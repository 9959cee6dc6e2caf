#!/bin/sh
# The MPI layer on local ranks: under Vulkan, and on the stand-ins for CUDA and for an MPI that takes its pointers.

# The harness drops the loader's path, which some MPIs need.
mpi_libraries=${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
. tests/install/harness.sh
. tests/mpi/mpiexec.sh

unset CUDA_VISIBLE_DEVICES
layer=$RELEASE/libkestrelfft_mpi.so.1
cuda=$scratch/cuda/libcuda.so.1

# Usage: build OUTPUT ARGUMENT..., with paths from the repository's root
build() {
    output=$scratch/$1
    shift
    # shellcheck disable=SC2086 # Each flag is a word.
    (cd "$root" && $MPICC $MPI_TEST_FLAGS -O1 -o "$output" "$@" -L"$RELEASE" -Wl,-rpath,"$RELEASE:$scratch" -ldl -lm)
}

tests/fake_cuda/build "${cuda%/*}"
build libsupport.so -shared -fPIC tests/mpi/support/*.c tests/fftw/check.c -lkestrelfft_mpi -lkestrelfft
for name in random refusals faults promises bench; do
    build "$name" "tests/mpi/$name.c" -L"$scratch" -lsupport -lkestrelfft_mpi -lkestrelfft -Wl,--as-needed "$cuda"
done
build aware_mpi.so -shared -fPIC tests/mpi/stand_ins/aware_mpi.c "$cuda"
export LD_LIBRARY_PATH="${cuda%/*}:$RELEASE$mpi_libraries"

# The stand-in for CUDA compiles faster than lavapipe, and so gets more problems.
# Usage: random RANKS BACK_END LONGEST_AXIS [VARIABLE=VALUE...]
random() {
    ranks=$1 back_end=$2 longest=$3 count=$MPI_RANDOM_PROBLEMS
    shift 3
    [ "$back_end" = vulkan ] || count=$((5 * count))
    on "$ranks" env "$@" "$scratch/random" "$back_end" "$MPI_SEED" "$count" "$longest" >printed || fail "$(cat printed)"
}

test_random_boxes_give_the_dft_under_vulkan() {
    for ranks in 1 2 3 4 5 6; do random "$ranks" vulkan 14; done
}

test_random_boxes_give_the_dft_under_cuda() {
    for ranks in 1 2 3 4 5 6; do random "$ranks" cuda 12; done
}

test_an_mpi_that_takes_device_pointers_gets_them() {
    for ranks in 2 5; do
        random "$ranks" cuda 14 LD_PRELOAD="$scratch/aware_mpi.so"
        contains "$(cat printed)" "Sent from: device pinned."
    done
}

test_pinned_memory_serves_if_one_rank_has_switched_that_off() {
    set -- env LD_PRELOAD="$scratch/aware_mpi.so"
    printed=$(on 1 "$@" "$scratch/random" cuda 1 20 12 : -n 1 "$@" AWARE_MPI_OFF=1 "$scratch/random" cuda 1 20 12) ||
        fail "$printed"
    contains "$printed" "Sent from: pinned."
}

test_a_piece_may_take_many_messages() {
    build short_messages.so -shared -fPIC -DMAX_MESSAGE_BYTES=100 -Wl,--version-script=native/mpi/exports.map \
        "$root"/native/mpi/*.c -lkestrelfft
    random 3 cuda 12 LD_PRELOAD="$scratch/short_messages.so:$scratch/aware_mpi.so"
}

test_a_piece_may_pass_2_gib() {
    build long_message tests/mpi/long_message.c native/mpi/messages.c tests/fftw/check.c
    on 2 "$scratch/long_message"
}

test_boxes_gpus_and_exchanges_are_as_the_manual_says() {
    on 4 "$scratch/promises"
    on 4 env LD_PRELOAD="$scratch/aware_mpi.so" "$scratch/promises" direct
}

test_every_rank_hears_of_a_bad_call() {
    for back_end in vulkan cuda; do
        for ranks in 1 3; do on "$ranks" "$scratch/refusals" "$back_end"; done
    done
}

test_the_bad_calls_reach_every_export() {
    names() { nm --dynamic --format=just-symbols "$@" | grep ^kfft_mpi_ | sort; }
    same "$(names --undefined-only "$scratch/refusals")" "$(names --defined-only "$layer")"
}

test_every_rank_hears_of_a_fault_on_one() {
    on 3 "$scratch/faults" vulkan
    on 2 "$scratch/faults" cuda
    on 2 env LD_PRELOAD="$scratch/aware_mpi.so" "$scratch/faults" cuda
}

test_large_boxes_are_cut_into_chunks_by_default() {
    printed=$(on 2 "$scratch/bench" vulkan r2c:f32:96x128x96:handover) || fail "$printed"
    contains "$printed" "in 5 chunks"
}

test_the_example_runs_alone_and_on_many_ranks() {
    correct "$RELEASE/examples-c/mpi_poisson"
    for ranks in 2 5; do correct on "$ranks" "$RELEASE/examples-c/mpi_poisson"; done
}

test_a_client_of_each_release_runs() {
    for client in "$root"/tests/abi/*/mpi_client.c; do
        # It finds a frozen header beside itself.
        build client "$client" -lkestrelfft_mpi -lkestrelfft
        correct on 2 "$scratch/client"
    done
}

test_the_layer_exports_its_header_and_only_it_needs_mpi() {
    same "$(nm --dynamic --defined-only --format=just-symbols "$layer" | sort)" \
        "$(sed -n 's/^[a-z].*[ *]\(kfft_[a-z0-9_]*\)(.*/\1/p' "$root/include/kestrelfft_mpi.h" | sort)"
    lacks "$(readelf --dynamic "$layer" | grep NEEDED)" libcu
    lacks "$(readelf --dynamic "$RELEASE/libkestrelfft.so" | grep NEEDED)" mpi
}

run_tests
