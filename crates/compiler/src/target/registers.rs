//! Whether a kernel fits a GPU's registers, and which size of subgroup it asks for.

use super::gpu::chosen_subgroup;
use super::{Family, Subgroup, Target};
use crate::kernel::Subgroups;

impl Target {
    /// The most [live registers](crate::kernel::Module::live_registers) that fit a workgroup of so many threads.
    pub fn most_live(&self, threads: u32) -> u32 {
        self.live_in(self.registers(threads))
    }

    /// For each thread of such a workgroup.
    pub(crate) fn registers(&self, threads: u32) -> f64 {
        let must_be_wide = self.family.subgroup == Subgroup::WarpOrHalf && !self.can_halve(threads);
        let of_thread = self.family.thread_registers / if must_be_wide { 2.0 } else { 1.0 };
        self.family.registers_in_group(threads.into()).min(of_thread)
    }

    pub(crate) fn subgroups(&self, threads: u32) -> Option<Subgroups> {
        let size = chosen_subgroup(&self.limits, &self.family)?;
        let halves = self.family.subgroup == Subgroup::WarpOrHalf && self.can_halve(threads);
        Some(Subgroups { size, halve_above: halves.then(|| self.live_in(self.family.thread_registers / 2.0)) })
    }

    /// The same GPU, but known to spill a kernel of so many threads and live registers.
    pub fn having_spilled(&self, threads: u32, live: u32) -> Self {
        // A kernel that needs nearly as many would most likely spill too.
        let too_many = self.most_live(threads).saturating_sub(live * 7 / 8);
        let spare_registers = self.family.spare_registers + f64::from(too_many) * self.family.registers_per_live;
        Self { family: Family { spare_registers, ..self.family }, ..self.clone() }
    }

    fn can_halve(&self, threads: u32) -> bool {
        let half = self.family.warp as u32 / 2;
        half >= self.limits.subgroup_sizes[0] && threads.div_ceil(half) <= self.limits.max_subgroups
    }

    fn live_in(&self, registers: f64) -> u32 {
        ((registers - self.family.spare_registers) / self.family.registers_per_live) as u32
    }
}
