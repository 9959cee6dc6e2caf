//! Makes the bins of a real signal that are their own mirror image exactly real.
//!
//! Bin `k` is the conjugate of bin `-k`, so it is real where the two are one bin: at 0 or `len / 2` on every axis. Most
//! methods leave a rounding error in its imaginary part, or a zero of either sign, which turns an angle of π into -π.

use super::generator::{Fragment, Generator, Point};
use crate::kernel::ir::{Real, Truth};
use crate::kernel::spec::OwnMirrors;

impl Generator<'_> {
    /// The ranges of the coordinates rule most points out while compiling, and those cost nothing.
    pub(super) fn real_bins(&mut self, axes: &[OwnMirrors]) -> Vec<Fragment> {
        let mut fragments = self.take_fragments();
        for Fragment { point, value } in &mut fragments {
            let is_real = axes.iter().fold(Truth::Always, |so_far, axis| {
                let here = self.is_own_mirror(point, axis);
                self.program.and(so_far, here)
            });
            value.im = self.program.select_real(is_real, Real::ZERO, value.im);
        }
        fragments
    }

    fn is_own_mirror(&mut self, point: &Point, axis: &OwnMirrors) -> Truth {
        let (above, _) = self.program.div_rem(&point.at[axis.slot], axis.weight);
        let position = axis.len.map_or_else(|| above.clone(), |len| self.program.div_rem(&above, len).1);
        axis.positions.iter().fold(Truth::Never, |so_far, &wanted| {
            let here = self.program.equals(&position, wanted);
            self.program.or(so_far, here)
        })
    }
}
