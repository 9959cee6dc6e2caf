//! Strides, views, overlaps and the fused steps.

use kestrelfft_verify::cases::{listed, random_layout, sample};

use crate::harness::Harness;

#[test]
fn random_layouts() {
    Harness::new().check(sample(120, 3, |random| random_layout(1 << 10, random)));
}

/// Here these sizes take several passes, which split the fused steps between them.
#[test]
fn random_layouts_on_a_small_device() {
    Harness::small().check(sample(40, 4, |random| random_layout(1 << 15, random)));
}

#[test]
fn the_usual_uses_of_the_fused_steps() {
    Harness::new().check(listed(
        "# A spectrogram, centred spectra of odd and even length, and a filter per channel.
         r2c:f32:256:batch=30:signal-strides=64,1:window:power
         c2c:f32:15x16:batch=3:signal-shift=0,fft,fft:spectrum-shift=0,fft,fft
         c2c:f32:15x16:batch=3:inverse:signal-shift=0,ifft,ifft:spectrum-shift=0,ifft,fft
         c2c:f32:4x3x64:axes=2:convolve:filter-strides=0,64,1
         # Linear convolution by padding, overlap-save, and correlation.
         r2c:f32:64x60:convolve:signal-extent=33,30:output-extent=40,41:output-origin=5,6
         r2c:f32:128:batch=9:convolve:signal-strides=100,1:output-origin=0,28:output-strides=100,1
         c2c:f64:45:batch=3:convolve:correlate:window:complex-window
         # One input for the whole batch, and the first bins alone.
         c2c:f16:32:batch=9:signal-strides=0,1:window:window-strides=32,1
         r2c:f32:100:batch=40:spectrum-extent=0,9",
    ));
}

#[test]
fn overlaps_behave_as_if_the_input_were_read_first() {
    Harness::small().check(listed(
        "c2c:f32:8:batch=999:overlap=8
         c2c:f32:8:batch=999:overlap=-516
         r2c:f32:8:batch=999:overlap=0
         r2c:f32:8:batch=999:inverse:overlap=0
         c2c:f32:8:batch=999:in-place:spectrum-strides=1,999
         c2c:f32:8:batch=999:in-place:power
         c2c:f32:8:batch=999:in-place:signal-extent=0,4
         c2c:f32:8192:batch=3:in-place:spectrum-shift=0,fft
         r2c:f32:8:batch=999:convolve:overlap=0:signal-strides=6,1:output-origin=0,2:output-strides=6,1",
    ));
}

#[test]
fn rank_eight_and_empty_batches() {
    Harness::new().check(listed(
        "c2c:f32:2x3x2x2x3x2x2x5
         r2c:f64:2x3x2x2x3x2x2x5:axes=0,3,6:inverse
         c2c:f32:64:batch=0
         r2c:f32:3x8x0:axes=1:convolve",
    ));
}
