//! A plan's builder against the descriptor that it stands for.

use crate::support::*;

fn rows() -> PlanBuilder {
    Plan::builder(Kind::R2r, Precision::F64, &[3, 40])
}

#[test]
fn each_method_sets_its_own_field() {
    let builder = rows().axes(&[1]).norm(Norm::Ortho).r2r(1, R2r::Dst2);
    let builder =
        builder.flags(PlanFlags::POWER).flags(PlanFlags::MEASURE).prepare(Prepare::INVERSE).prepare(Prepare::WINDOW);
    let builder = builder.signal_strides(&[-1, 1]).spectrum_strides(&[-2, 2]).output_strides(&[-3, 3]);
    let builder = builder.filter_strides(&[-4, 4]).window_strides(&[-5, 5]);
    let builder = builder.signal_extent(&[0, 11]).spectrum_extent(&[0, 12]).output_extent(&[0, 13]);
    let builder = builder.signal_origin(&[0, 14]).spectrum_origin(&[0, 15]).output_origin(&[0, 16]);
    let builder =
        builder.signal_shift(&[Shift::None, Shift::FftShift]).spectrum_shift(&[Shift::None, Shift::IfftShift]);
    let desc = builder.to_raw().unwrap();

    assert_eq!([desc.kind, desc.precision, desc.norm], [KFFT_KIND_R2R, KFFT_PRECISION_F64, KFFT_NORM_ORTHO]);
    assert_eq!((desc.rank, desc.axes, desc.shape), (2, 2, [3, 40, 0, 0, 0, 0, 0, 0]));
    assert_eq!(
        (desc.flags, desc.prepare),
        (KFFT_PLAN_POWER | KFFT_PLAN_MEASURE, KFFT_PREPARE_INVERSE | KFFT_PREPARE_WINDOW)
    );
    let strides =
        [desc.signal_strides, desc.spectrum_strides, desc.output_strides, desc.filter_strides, desc.window_strides];
    assert_eq!(strides, [1, 2, 3, 4, 5].map(|stride| [-stride, stride, 0, 0, 0, 0, 0, 0]));
    assert_eq!([desc.signal_extent, desc.spectrum_extent, desc.output_extent].map(|extent| extent[1]), [11, 12, 13]);
    assert_eq!([desc.signal_origin, desc.spectrum_origin, desc.output_origin].map(|origin| origin[1]), [14, 15, 16]);
    let constants = [desc.r2r, desc.signal_shift, desc.spectrum_shift].map(|constant| constant[1]);
    assert_eq!(constants, [KFFT_DST_2, KFFT_SHIFT_FFTSHIFT, KFFT_SHIFT_IFFTSHIFT]);
}

#[test]
fn the_first_mistake_is_reported_when_the_plan_is_built() {
    let (device, shaped) = (TestDevice::open(), |shape| Plan::builder(Kind::Complex, Precision::F32, shape));
    for (builder, words) in [
        (rows().axes(&[]), "axes is []"),
        (rows().axes(&[2]), "axes is [2]"),
        (rows().axes(&[1, 1]), "axes is [1, 1]"),
        (rows().axes(&[0, 64]), "axes is [0, 64]"),
        (rows().r2r(2, R2r::Dct1), "axis 2"),
        (rows().r2r(usize::MAX, R2r::Dct1), "the shape has 2 axes"),
        (rows().signal_strides(&[1]), "signal_strides has 1 entries"),
        (rows().spectrum_shift(&[Shift::None; 9]), "spectrum_shift has 9 entries"),
        (rows().output_origin(&[]).axes(&[]).axes(&[1]), "output_origin"),
        (rows().r2r(1, R2r::Dct2), "r2r[0]"),
        (shaped(&[]), "rank is 0"),
        (shaped(&[2; 9]).axes(&[0]), "rank is 9"),
    ] {
        assert_fails(builder.build(&device), Status::InvalidArgument, &[words]);
    }
}
