use crate::bound::error_bound;
use crate::cases::problem;
use crate::layout::{Layout, Layouts};
use crate::precision::Precision;
use crate::shape::walk;
use crate::trial::within;

/// The element that holds each point, in row-major order; -1 for none.
fn elements(layout: &Layout) -> Vec<isize> {
    let (lens, mut elements) = (layout.lens(), Vec::new());
    walk(&lens, 0..lens.iter().product(), |_, index| elements.push(layout.locate(index).map_or(-1, |at| at as isize)));
    elements
}

#[test]
fn points_lie_where_the_header_says() {
    for (text, expected) in [
        ("c2c:f32:2x3:signal-strides=-4,1", &[4, 5, 6, 0, 1, 2][..]),
        // NumPy's fftshift([0, 1, 2, 3, 4]) is [3, 4, 0, 1, 2], and its ifftshift [2, 3, 4, 0, 1].
        ("c2c:f32:5:signal-shift=fft", &[2, 3, 4, 0, 1]),
        ("c2c:f32:5:signal-shift=ifft", &[3, 4, 0, 1, 2]),
        ("c2c:f32:5:signal-shift=fft:signal-origin=1:signal-extent=3", &[1, 2, -1, -1, 0]),
        ("c2c:f32:2:batch=3:run-batch=2:signal-strides=-2,1", &[2, 3, 0, 1]),
        ("r2c:f32:3:batch=2:in-place", &[0, 1, 2, 4, 5, 6]),
        ("r2c:f32:5:batch=2:inverse", &[0, 1, 2, 3, 4, 5]),
    ] {
        assert_eq!(elements(&Layouts::executed(&problem(text)).input), expected, "{text}");
    }
}

#[test]
fn filters_and_windows_are_shared_by_the_batch() {
    let layouts = Layouts::planned(&problem("r2c:f16:4:batch=2:convolve:signal-origin=0,1:output-extent=0,2"));
    assert_eq!(elements(&layouts.filter), [0, 1, 2, 0, 1, 2]);
    assert_eq!(elements(&layouts.window), [-1, 0, 1, 2, -1, 0, 1, 2]);
    assert_eq!(elements(&layouts.output), [0, 1, -1, -1, 2, 3, -1, -1]);
    assert_eq!([&layouts.input, &layouts.filter, &layouts.window].map(Layout::bytes), [12, 24, 12]);
}

#[test]
fn every_half_precision_number_survives_a_round_trip() {
    let value = |bits: u16| Precision::F16.get(&bits.to_ne_bytes(), 0);
    assert_eq!([0x3c00, 0xc000, 0x7bff, 0x0001].map(value), [1.0, -2.0, 65504.0, 0.5f64.powi(24)]);
    for bits in (0..=u16::MAX).filter(|&bits| !value(bits).is_nan()) {
        let mut bytes = [0; 2];
        Precision::F16.set(&mut bytes, 0, value(bits));
        assert_eq!(u16::from_ne_bytes(bytes), bits);
    }
}

#[test]
fn bounds_follow_the_problem() {
    for (text, bound) in [
        ("c2c:f32:9009x16384", 3e-7),
        ("c2c:f32:32768", 5e-7),
        ("c2c:f32:17", 5e-7),
        ("r2c:f32:64", 5e-7),
        ("c2c:f32:37x31:batch=41", 5e-7),
        ("c2c:f64:37x41x43x47", 3e-15),
        ("dst1:f64:36x40x42x46", 3e-15),
        ("r2c:f16:64:convolve", 2e-3),
    ] {
        assert_eq!(error_bound(&problem(text)), bound, "{text}");
    }
    assert_eq!(
        [0.5, 2.0, f64::NAN, f64::INFINITY].map(|error| within(error, 1.0).is_ok()),
        [true, false, false, false]
    );
}
