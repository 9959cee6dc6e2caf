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
fn a_clone_owns_all_that_its_descriptor_points_to() {
    fn shared<T: Send + Sync + Clone>(value: T) -> T {
        value.clone()
    }
    let [a, b, c, d, e] = [Number::Bool, Number::I8, Number::U16, Number::Bf16, Number::I64].map(Format::split);
    let builder = rows().signal_format(a.imag_offset(-1)).spectrum_format(b.imag_offset(2));
    let builder = builder.output_format(c.imag_offset(3)).filter_format(d.imag_offset(4));
    let builder = builder.window_format(e.imag_offset(5)).operation(Operation::Inverse).global_shape(&[6, 7]);
    let builder = builder.load("replaced").load("l").middle("m").store("s").scalar("p").scalar("q");
    let second = Array::new("v").format(a.imag_offset(8)).broadcast(&[1]).strides(&[-9, 10]).frames(Frames::new(1, 16));
    let builder = builder.array(Array::new("u").format(Format::complex(Number::F16))).array(second);
    let builder = builder.input_frames(Frames::new(1, 11).every(2, 12).start(-13).edge(Edge::Wrap));
    let builder = shared(builder.output_frames(Frames::new(0, 14)).output_frames(Frames::new(1, 15)));
    let desc = builder.to_raw().unwrap();

    let formats =
        [desc.signal_format, desc.spectrum_format, desc.output_format, desc.filter_format, desc.window_format];
    let numbers = [KFFT_FORMAT_BOOL, KFFT_FORMAT_I8, KFFT_FORMAT_U16, KFFT_FORMAT_BF16, KFFT_FORMAT_I64];
    assert_eq!(formats, numbers.map(|number| number | KFFT_FORMAT_SPLIT));
    assert_eq!([desc.signal_imag_offset, desc.spectrum_imag_offset, desc.output_imag_offset], [-1, 2, 3]);
    assert_eq!([desc.filter_imag_offset, desc.window_imag_offset], [4, 5]);
    assert_eq!((desc.operation, &desc.global_shape[..3]), (KFFT_INVERSE, &[6, 7, 0][..]));
    assert_eq!([desc.load, desc.middle, desc.store, desc.scalars].map(text), ["l", "m", "s", "p,q"]);
    assert_eq!([desc.array_count, desc.input_frames_count, desc.output_frames_count], [2, 1, 2]);
    // SAFETY: the builder is alive, and the lists have those counts.
    let (u, v, input, output) =
        unsafe { (*desc.arrays, *desc.arrays.add(1), *desc.input_frames, *desc.output_frames.add(1)) };
    assert_eq!((text(u.name), u.format, u.frames_count), ("u".into(), KFFT_FORMAT_F16 | KFFT_FORMAT_COMPLEX, 0));
    assert_eq!((text(v.name), v.format, v.frames_count), ("v".into(), formats[0], 1));
    // SAFETY: as above.
    assert_eq!(unsafe { (*v.frames).length }, 16);
    assert_eq!((v.broadcast, v.imag_offset, &v.strides[..3]), (2, 8, &[-9, 10, 0][..]));
    assert_eq!((input.axis, input.length, input.frame_axis, input.hop), (1, 11, 2, 12));
    assert_eq!((input.start, input.edge, output.length, output.hop), (-13, KFFT_EDGE_WRAP, 15, 0));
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
        (rows().global_shape(&[9]), "global_shape has 1 entries"),
        (rows().store("x\0 + 1"), "store has a NUL character at byte 1"),
        (rows().array(Array::new("a\0")), "the name of an array has a NUL"),
        (rows().array(Array::new("a").broadcast(&[64])), "array \"a\" repeats along axis 64"),
        (rows().array(Array::new("a").strides(&[1])), "array \"a\" has 1 strides"),
        (rows().scalar("a, b"), "scalar is \"a, b\""),
        (rows().scalar(""), "must be one name"),
        (shaped(&[]), "rank is 0"),
        (shaped(&[2; 9]).axes(&[0]), "rank is 9"),
    ] {
        assert_fails(builder.build(&device), Status::InvalidArgument, &[words]);
    }
}
