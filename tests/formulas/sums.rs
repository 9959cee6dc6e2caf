//! The error of a sum does not grow with its terms, and its bits do not change.

use kestrelfft_verify::job::{Job, Number};
use kestrelfft_verify::trial::{WatchedDevice, smallest_limits};
use kestrelfft_verify::{Precision, Random};

use crate::harness::{decode, encode, map, open, real, run};
use crate::jobs::{assert_some_recipe_has, check_all, job};
use crate::on_each_device;

/// A running sum of these is off by 15%, and one of a thousand running sums by a thousand ulp.
#[test]
fn sixteen_million_tenths_add_up_to_within_a_few_ulp() {
    let (device, tenth) = (open(|builder| builder), Number::F32.round(0.1));
    for (shape, store) in [([1, 1 << 24], "sum(x)"), ([1 << 22, 4], "sum(x, 0)"), ([1 << 14, 1 << 10], "sum(x, 0)")] {
        let mut job = Job { store: Some(store.into()), ..Job::map(Precision::F32, &shape) };
        job.arrays[Job::INPUT].layout.strides = vec![0, 1];
        let sums = decode(Number::F32, &run(&device, &job, &[("x", &0.1f32.to_ne_bytes().repeat(shape[1]))]));
        let exact = tenth * ((1 << 24) / sums.len()) as f64;
        assert!(sums.iter().all(|sum| (sum - exact).abs() <= 4.0 * Number::F32.ulp(exact)), "{shape:?}: {}", sums[0]);
    }
}

fn the_same_data_gives_the_same_bits(device: &WatchedDevice) {
    // With terms of all sizes and both signs, another order would give other bits.
    let mut random = Random::new(0, 0);
    let terms = encode(Number::F32, (0..200_003).map(|_| random.signed() * (20.0 * random.signed()).exp()));
    let sum = |terms: &[u8]| {
        map(device, Precision::F32, Some("sum(x)"), &[("x", real(Number::F32), terms)], real(Number::F32))
    };
    let first = sum(&terms);
    assert!(Number::F32.decode(&first).is_normal());
    (0..5).for_each(|_| assert_eq!(sum(&terms), first));
}

fn f64_adds_up_large_integers_exactly(device: &WatchedDevice) {
    let mut random = Random::new(0, 0);
    let terms = Vec::from_iter((0..50_001).map(|_| f64::from(random.bits() as u32)));
    let x = ("x", real(Number::U32), &encode(Number::U32, terms.clone())[..]);
    let sum = map(device, Precision::F32, Some("sum(f64(x))"), &[x], real(Number::I64));
    assert_eq!(Number::I64.decode(&sum), terms.iter().sum());
}

/// A compensated sum must not turn an infinity into NaN.
fn infinities_and_nan_reach_their_own_sum_and_no_other(device: &WatchedDevice) {
    const TERMS: usize = 5000;
    let mut terms = vec![1.0; 5 * TERMS];
    for (row, at, term) in
        [(0, 17, f64::INFINITY), (1, 4999, f64::NAN), (3, 0, f64::INFINITY), (3, 4000, -f64::INFINITY)]
    {
        terms[row * TERMS + at] = term;
    }
    terms[4 * TERMS..].fill(-3e38);
    let job = Job { store: Some("sum(x, 1)".into()), ..Job::map(Precision::F32, &[5, TERMS]) };
    let sums = decode(Number::F32, &run(device, &job, &[("x", &encode(Number::F32, terms))]));
    assert_eq!(format!("{sums:?}"), "[inf, NaN, 5000.0, NaN, -inf]");
}

/// Every term is positive and has its own weight, so a point that is lost or taken twice shows.
fn along(transform: &str, axes: &str) -> (String, Job) {
    let (middle, last) = (if transform.contains("convolve") { "x * 2" } else { "" }, axes.rsplit(", ").next().unwrap());
    let store = format!("mean((1 + abs2(x)) * (1 + 1000 * (index({last}) % 61 == 0)), {axes})");
    (format!("{transform} {store}"), job(transform, ["", middle, &store], Vec::new()))
}

fn each_point_of_a_transformed_axis_is_a_term_once(device: &WatchedDevice) {
    let rows = ["c2c:f32:8", "c2c:f32:240", "c2c:f64:61", "c2c:f32:83", "r2c:f32:244", "r2c:f32:45", "dct2:f32:122"];
    let rows = rows.into_iter().flat_map(|transform| {
        [("", "1"), (":inverse", "0, 1")].map(|(how, axes)| along(&format!("{transform}:batch=67{how}"), axes))
    });
    let images = ["c2c:f32:24x122", "r2c:f32:24x122:batch=1:convolve"].map(|transform| along(transform, "-2, -1"));
    check_all(device, rows.chain(images));
}

#[test]
fn each_point_of_a_long_axis_is_a_term_once() {
    let lens = ["c2c:f32:8192", "c2c:f32:4099", "r2c:f32:12200", "r2c:f64:4801", "dct2:f32:6100", "dst1:f32:5000"];
    let ways = [("batch=3", "1"), ("batch=3:inverse", "0, 1")];
    let rows =
        lens.into_iter().flat_map(|transform| ways.map(|(how, axes)| along(&format!("{transform}:{how}"), axes)));
    let images = ["0", "1", "0, 1"].into_iter().flat_map(|axes| {
        ["c2c:f32:6000x5", "r2c:f32:3x8192", "r2c:f32:3x8192:convolve"].map(|transform| along(transform, axes))
    });
    let verdicts = check_all(&open(smallest_limits), rows.chain(images));
    assert_some_recipe_has(&verdicts, &["split(", "bluestein", "shares="]);
}

on_each_device!(
    each_point_of_a_transformed_axis_is_a_term_once,
    the_same_data_gives_the_same_bits,
    f64_adds_up_large_integers_exactly,
    infinities_and_nan_reach_their_own_sum_and_no_other
);
