//! The items of a batch do not disturb each other.

use kestrelfft_verify::Layouts;
use kestrelfft_verify::cases::listed;

use crate::harness::{Harness, random_input};

/// Odd real lengths and cosines are where it is tempting to pack two rows into one complex transform.
const PROBLEMS: &str = "
    c2c:f32:16:batch=7
    c2c:f32:37:batch=7
    c2c:f32:6x5:batch=7:inverse
    c2c:f32:6000:batch=4
    r2c:f32:64:batch=7
    r2c:f32:45:batch=7
    r2c:f32:45:batch=7:inverse
    r2c:f64:9x7:batch=7:convolve
    r2c:f32:21x7:axes=0
    dct2:f32:15:batch=7
    dct4:f32:15:batch=7
    dst1:f32:16:batch=7";

#[test]
fn a_nan_or_a_huge_item_leaves_the_others_bit_for_bit() {
    let harness = Harness::small();
    for problem in listed(PROBLEMS) {
        let (plan, layouts, precision) = (harness.plan(&problem), Layouts::planned(&problem), problem.precision);
        let (input, batch_axis) = (random_input(&problem), problem.first_batch_axis().unwrap());
        let clean = harness.output(&plan, &problem, &input);
        for (item, factor) in [(1, f64::NAN), (2, 1e30), (3, f64::INFINITY)] {
            let mut spoilt = input.clone();
            layouts.input.for_each_element(|index, bytes| {
                if index[batch_axis] == item {
                    precision.set(&mut spoilt[bytes.clone()], 0, factor * precision.get(&input[bytes], 0));
                }
            });
            let (output, mut changed) = (harness.output(&plan, &problem, &spoilt), Vec::new());
            layouts.output.for_each_element(|index, bytes| {
                if output[bytes.clone()] != clean[bytes] && !changed.contains(&index[batch_axis]) {
                    changed.push(index[batch_axis]);
                }
            });
            assert_eq!(changed, [item], "{problem}: the items that changed when one was multiplied by {factor:e}");
        }
    }
}
