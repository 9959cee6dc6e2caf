//! The points of a shape in row-major order, where the last axis is the fastest.

use std::ops::Range;

/// The strides of an array without gaps.
pub fn packed_strides(shape: &[usize]) -> Vec<isize> {
    let span = |axes: &[usize]| axes.iter().fold(1isize, |span, &len| span.saturating_mul(len.max(1) as isize));
    (0..shape.len()).map(|axis| span(&shape[axis + 1..])).collect()
}

/// The indices of the point that comes `flat`th in row-major order.
pub fn unflatten(shape: &[usize], mut flat: usize) -> Vec<usize> {
    let mut index = vec![0; shape.len()];
    for (at, &len) in index.iter_mut().zip(shape).rev() {
        (*at, flat) = (flat % len.max(1), flat / len.max(1));
    }
    index
}

/// Visits a range of points in row-major order, giving each one's number in that order and its indices.
#[inline]
pub fn walk(shape: &[usize], points: Range<usize>, mut visit: impl FnMut(usize, &[usize])) {
    let mut index = unflatten(shape, points.start);
    for flat in points {
        visit(flat, &index);
        for axis in (0..shape.len()).rev() {
            index[axis] += 1;
            if index[axis] < shape[axis] {
                break;
            }
            index[axis] = 0;
        }
    }
}
