use kestrelfft::ffi::*;

use crate::cases::{self, problem};
use crate::problem::Problem;
use crate::trial::plan_builder;

#[test]
fn every_problem_survives_printing() {
    let layouts = cases::sample(2000, 1, |random| cases::random_layout(4096, random));
    let shapes = cases::sample(500, 1, |random| cases::random_shape(2, 1 << 20, random));
    for original in [cases::quick(), cases::hard(), cases::huge(), layouts, shapes].concat() {
        assert_eq!(problem(&original.to_string()), original);
    }
}

#[test]
fn problems_print_in_their_shortest_form() {
    for (given, printed) in [
        ("c2c:f32:64x48:batch=3", "c2c:f32:64x48:batch=3"),
        ("c2c:f32:3x64x48:norm=backward:forward:axes=1,2", "c2c:f32:64x48:batch=3"),
        ("dct2,dct2:f64:8x8", "dct2:f64:8x8"),
        ("r2c:f32:10:overlap=0:signal-strides=12,1:batch=2", "r2c:f32:10:batch=2:in-place"),
        ("r2c:f32:10:batch=2:overlap=0", "r2c:f32:10:batch=2:overlap=0"),
        (
            "c2c:f16:8:tones:seed=4:scratch-cap=9:prepare=3:measure",
            "c2c:f16:8:measure:prepare=3:scratch-cap=9:seed=4:tones",
        ),
    ] {
        assert_eq!(problem(given).to_string(), printed);
    }
}

#[test]
fn options_reach_the_descriptor() {
    let desc =
        plan_builder(&problem("dct3,dst2:f64:4x5x6:axes=0,2:inverse:norm=ortho:in-place:signal-shift=fft,0,ifft"))
            .to_raw()
            .unwrap();
    assert_eq!((desc.kind, desc.precision, desc.norm), (KFFT_KIND_R2R, KFFT_PRECISION_F64, KFFT_NORM_ORTHO));
    assert_eq!((desc.rank, desc.axes, &desc.shape[..4]), (3, 0b101, &[4, 5, 6, 0][..]));
    assert_eq!(desc.r2r[..3], [KFFT_DCT_3, 0, KFFT_DST_2]);
    assert_eq!(desc.signal_shift[..3], [KFFT_SHIFT_FFTSHIFT, KFFT_SHIFT_NONE, KFFT_SHIFT_IFFTSHIFT]);
    assert_eq!(desc.prepare, KFFT_PREPARE_INVERSE | KFFT_PREPARE_IN_PLACE);
}

#[test]
fn capitals_spaces_and_other_times_signs_are_understood() {
    for typed in [
        "C2C:F32:64X48:Batch=3:INVERSE:Norm=Ortho:Signal-Strides=3072,-48,1",
        "c2c:f32:64×48:batch=3:inverse:norm=ortho:signal-strides=3072,−48,1",
        " c2c : f32 : 64 * 48 : batch = 3 : inverse : norm = ortho : signal-strides = 3072, -48, 1 ",
    ] {
        assert_eq!(problem(typed).to_string(), "c2c:f32:64x48:batch=3:inverse:norm=ortho:signal-strides=3072,-48,1");
    }
    assert_eq!(problem("DCT2, Dst3:F64:4✕6").to_string(), "dct2,dst3:f64:4x6");
}

#[test]
fn mistakes_are_named() {
    for (text, expected) in [
        ("c2c:f32", "KIND:PRECISION:SHAPE"),
        ("r2r:f32:8", "the kind is `r2r`"),
        ("c2c:f8:8", "expected one of f32, f64, f16"),
        ("c2c:f32:8x", "cannot read ``"),
        ("c2c:f32:8:sideways", "option `sideways`: there is no such option"),
        ("c2c:f32:8:power=2", "takes no value"),
        ("c2c:f32:8:batch=2:signal-strides=1", "needs 2 entries, not 1"),
        ("c2c:f32:8x8:axes=2", "below the rank"),
        ("c2c:f32:8x8:axes=1:batch=2", "cannot follow"),
        ("c2c:f32:1x1x1x1x1x1x1x1:batch=1", "the rank is 9"),
        ("dct1,dct2:f32:8", "2 types for 1 transformed axes"),
    ] {
        let reason = text.parse::<Problem>().unwrap_err();
        assert!(reason.contains(expected), "{text}: {reason}");
    }
}
