//! Copies, casts, and real inputs to complex transforms.

use kestrelfft_verify::cases::problem;
use kestrelfft_verify::job::{Format, Job, Number, Parts};
use kestrelfft_verify::trial::{WatchedDevice, job_builder};
use kestrelfft_verify::{Precision, Random};

use crate::harness::{assert_none, decode, encode, map, open, real, run};
use crate::on_each_device;
use crate::support::{DeviceFlags, Status, assert_bytes, assert_fails};

/// Random bits, among them NaNs with payloads, and subnormal numbers.
fn awkward_bits(number: Number, count: usize) -> Vec<u8> {
    let (mut random, mut bytes) = (Random::new(0, 0), vec![0; count * number.bytes()]);
    let (sign, fraction) = (1 << (8 * number.bytes() - 1), (1 << (number.digits_and_exponent().0 - 1)) - 1);
    for bytes in bytes.chunks_mut(number.bytes()) {
        let bits = random.bits();
        let awkward = random.pick(&[bits, bits | !(sign | fraction), bits & (sign | fraction), sign]);
        number.set_bits(if number.is_float() { awkward } else { bits }, bytes);
    }
    bytes
}

fn a_map_copies_and_transposes_the_bits_of_every_format(device: &WatchedDevice) {
    const SHAPE: [usize; 2] = [37, 67];
    let points = SHAPE[0] * SHAPE[1];
    for &number in Number::ALL {
        use Parts::{Interleaved, Real, Split};
        for (from, to, transposes) in
            [(Real, Real, false), (Real, Real, true), (Interleaved, Split, false), (Split, Interleaved, true)]
        {
            let parts = if from == Real { 1 } else { 2 };
            let place = |layout, point, part| {
                number.bytes() * if layout == Split { part * points + point } else { point * parts + part }
            };
            let input = awkward_bits(number, parts * points);
            let mut expected = input.clone();
            for (point, part) in (0..points).flat_map(|point| (0..parts).map(move |part| (point, part))) {
                let moved = if transposes { point % SHAPE[1] * SHAPE[0] + point / SHAPE[1] } else { point };
                number
                    .set_bits(number.bits(&input[place(from, point, part)..]), &mut expected[place(to, moved, part)..]);
            }
            let mut job = Job::map(Precision::F32, &SHAPE);
            (job.arrays[0].format, job.arrays[1].format) =
                (Some(Format { number, parts: from }), Some(Format { number, parts: to }));
            job.arrays[Job::OUTPUT].layout.strides.extend([1, SHAPE[0] as isize].iter().filter(|_| transposes));
            assert_bytes(&run(device, &job, &[("x", &input)]), &expected, (number, from, to, transposes));
        }
    }
}

#[test]
fn the_default_formats_of_a_map_are_the_same_in_both_directions() {
    use crate::support as api;
    let (device, [bytes, floats]) =
        (open(|builder| builder), [api::Number::U8, api::Number::F32].map(api::Format::real));
    let map = || api::Plan::builder(api::Kind::Map, api::Precision::F32, &[8]);
    for (builder, signal, spectrum) in
        [(map().signal_format(bytes), bytes, bytes), (map().spectrum_format(bytes), floats, bytes)]
    {
        let plan = builder.build(&device).unwrap();
        let [forward, inverse] = [api::Operation::Forward, api::Operation::Inverse].map(|way| plan.info(way).unwrap());
        assert_eq!([forward.input_format, inverse.output_format], [Some(signal); 2]);
        assert_eq!([forward.output_format, inverse.input_format], [Some(spectrum); 2]);
    }
}

#[test]
fn a_device_without_f64_and_16_bit_storage_copies_them_and_casts_all_else() {
    let device = open(|builder| builder.flags(DeviceFlags::NO_F64 | DeviceFlags::NO_F16 | DeviceFlags::NO_INT64));
    a_map_copies_and_transposes_the_bits_of_every_format(&device);
    let others = Number::ALL.iter().copied().filter(|number| !matches!(number, Number::F16 | Number::F64));
    assert_none(
        others.flat_map(|number| [cast(&device, Number::F32, number), cast(&device, number, Number::F32)]).flatten(),
    );
    for (number, store, word) in
        [(Number::F64, "x + 1", "f64"), (Number::F32, "f64(x) + 1", "f64"), (Number::F16, "x + 1", "16")]
    {
        let mut job = Job { store: Some(store.into()), ..Job::map(Precision::F32, &[8]) };
        job.arrays[Job::INPUT].format = Some(real(number));
        assert_fails(job_builder(&job).build(&device), Status::Unsupported, &[word]);
    }
}

/// Numbers at and beside the ends of every integer format, and halfway between neighbours of every format.
fn edges(number: Number) -> Vec<u8> {
    let powers = [0, 1, 7, 8, 11, 15, 16, 24, 31, 32, 53, 62, 63].map(|power| 1i128 << power);
    // Just beside a tie of a narrow format, where rounding twice goes wrong.
    let ties = [8, 11, 24].into_iter().flat_map(|digits| [14, 30, 60].map(|power: i32| (power, power - digits)));
    let ties =
        ties.filter(|&(_, half)| half > 0).flat_map(|(power, half)| [1, 3].map(|odd| (1 << power) + (odd << half)));
    let wholes =
        powers.into_iter().chain(ties).chain([65504, 65520]).flat_map(|whole| [whole - 2, whole - 1, whole, whole + 1]);
    let wholes = wholes.flat_map(|whole| [whole, -whole]);
    if !number.is_float() {
        return wholes.flat_map(|whole| whole.to_le_bytes().into_iter().take(number.bytes())).collect();
    }
    let near =
        wholes.flat_map(|whole| [0.0, 0.5, 0.499_999_97, 0.500_000_01, 1e-9, -1e-9].map(|step| whole as f64 + step));
    let far =
        [f64::NAN, f64::INFINITY, -0.0, 1e30, 3.39e38, 3.4e38, 1e300, 1e-3].into_iter().flat_map(|far| [far, -far]);
    encode(number, near.chain(far))
}

/// The first fault of a map between two formats.
fn cast(device: &WatchedDevice, from: Number, to: Number) -> Option<String> {
    let input = edges(from);
    let output = map(device, Precision::F32, None, &[("x", real(from), &input)], real(to));
    input.chunks(from.bytes()).zip(output.chunks(to.bytes())).find_map(|(given, stored)| {
        let (value, whole) = (from.decode(given), from.integer(given));
        let mut expected = vec![0; to.bytes()];
        match to {
            _ if from.is_float() || to == Number::Bool => to.encode(value, &mut expected),
            Number::F64 => to.encode(value, &mut expected),
            _ if to.is_float() => {
                // An odd last digit stands for those that f64 lacks, so that only one rounding counts.
                let size = whole.unsigned_abs();
                let size = if size >> 53 == 0 { size } else { (size >> 11 | u64::from(size & 2047 != 0)) << 11 };
                to.encode((size as f64).copysign(value), &mut expected);
            }
            _ => to.set_bits(whole.clamp(to.range().0, to.range().1) as u64, &mut expected),
        }
        let is_right = stored == expected || to.decode(stored).is_nan() && to.decode(&expected).is_nan();
        let [given, stored, expected] = [from.bits(given), to.bits(stored), to.bits(&expected)];
        (!is_right).then(|| format!("{from} {value:?} ({given:#x}) becomes {to} {stored:#x}, not {expected:#x}"))
    })
}

fn every_cast_rounds_once_and_saturates(device: &WatchedDevice) {
    let pairs = Number::ALL.iter().flat_map(|&from| Number::ALL.iter().map(move |&to| (from, to)));
    assert_none(pairs.filter(|(from, to)| from != to).filter_map(|(from, to)| cast(device, from, to)));
}

fn f16_and_bf16_round_as_their_formats_do(device: &WatchedDevice) {
    let tiny = (0..48).flat_map(|steps| [1.0, -1.0, 43.0].map(|scale| scale * f64::from(steps) * 2f64.powi(-26)));
    for (number, from) in [Number::F16, Number::Bf16].into_iter().flat_map(|to| [(to, Number::F32), (to, Number::F64)])
    {
        let input = [edges(from), encode(from, tiny.clone())].concat();
        let store = format!("{number}(x)");
        let output = map(device, Precision::F32, Some(&store), &[("x", real(from), &input)], real(Number::F32));
        let expected = decode(number, &encode(number, decode(from, &input)));
        let pairs = decode(Number::F32, &output).into_iter().zip(expected);
        let wrong = pairs.filter(|(a, b)| a.to_bits() != b.to_bits() && !(a.is_nan() && b.is_nan()));
        assert_none(wrong.map(|(actual, expected)| format!("{store} of {from} is {actual:?}, not {expected:?}")));
    }
}

fn every_f16_is_loaded_and_every_tie_is_stored_exactly(device: &WatchedDevice) {
    let halves = Vec::from_iter((0..=u16::MAX).flat_map(u16::to_le_bytes));
    let values = decode(Number::F16, &halves);
    let ties = values.windows(2).map(|pair| ((pair[0] + pair[1]) / 2.0) as f32);
    let singles = encode(Number::F32, ties.flat_map(|tie| [tie.next_down(), tie, tie.next_up()]).map(f64::from));
    for (from, input, to) in [(Number::F16, halves, Number::F32), (Number::F32, singles, Number::F16)] {
        let output = decode(to, &map(device, Precision::F32, None, &[("x", real(from), &input)], real(to)));
        let pairs = output.into_iter().zip(decode(to, &encode(to, decode(from, &input))));
        let wrong = pairs.filter(|(a, b)| a.to_bits() != b.to_bits() && !(a.is_nan() && b.is_nan()));
        assert_none(wrong.map(|(actual, expected)| format!("{from} to {to} gives {actual:?}, not {expected:?}")));
    }
}

fn a_real_input_to_a_complex_transform_keeps_its_real_bins_exact(device: &WatchedDevice) {
    for (transform, load) in [
        ("c2c:f32:360:batch=3", None),
        ("c2c:f32:74:batch=3:inverse", None),
        ("c2c:f32:2038:batch=2", Some("x / 3")),
        ("c2c:f64:6x167x10:batch=1", None),
        ("c2c:f32:12000:batch=2", Some("sin(x)")),
        ("c2c:f32:4099:batch=2", None),
    ] {
        let mut job = Job { load: load.map(String::from), ..Job::new(problem(transform)) };
        job.arrays[Job::INPUT].format = Some(real(Number::F32));
        let (output, lengths) = (decode(job.problem.precision.into(), &run(device, &job, &[])), job.problem.lengths());
        let mut real_bins = 0;
        for (point, parts) in output.chunks(2).enumerate() {
            let mut indices =
                lengths.iter().rev().scan(point, |rest, &len| Some((std::mem::replace(rest, *rest / len) % len, len)));
            if indices.all(|(index, len)| 2 * index % len == 0) {
                assert!(parts[0].is_normal() && parts[1] == 0.0, "{transform}: point {point} is {parts:?}");
                real_bins += 1;
            }
        }
        assert!(real_bins >= 2, "{transform}");
    }
}

on_each_device!(
    a_map_copies_and_transposes_the_bits_of_every_format,
    every_cast_rounds_once_and_saturates,
    f16_and_bf16_round_as_their_formats_do,
    every_f16_is_loaded_and_every_tie_is_stored_exactly,
    a_real_input_to_a_complex_transform_keeps_its_real_bins_exact,
);
