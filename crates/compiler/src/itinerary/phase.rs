//! Deals the transformed axes into *groups* that fit the device. Each group or long axis is one *phase* of a route.
//!
//! The caller's formulas ride on the groups at the ends and in the middle. Beside a long axis they take a map of their
//! own, since they count along the whole axis and its steps count along a matrix.

use super::router::Router;
use crate::descriptor::Descriptor;
use crate::formula::Stage;
use crate::problem::{INPUT, OUTPUT, Operation, Role};

/// An axis of at most so many points is never split: the tables of its steps would outweigh it.
const NEVER_LONG: u64 = 64;

#[derive(Clone, Copy)]
pub enum Work {
    /// A bit for each axis. None makes a map.
    Group(u32),
    Long(usize),
}

#[derive(Clone, Copy)]
pub struct Phase {
    pub work: Work,
    pub operation: Operation,
    /// Whether the caller's load, middle and store belong to it, or what takes their place.
    pub stages: [bool; 3],
}

impl Work {
    pub fn has(self, axis: usize) -> bool {
        match self {
            Self::Group(axes) => axes >> axis & 1 == 1,
            Self::Long(own) => own == axis,
        }
    }
}

impl Router<'_> {
    pub(super) fn phases(&self, most_points: u64) -> Vec<Phase> {
        let (Descriptor { axes, job, power, .. }, operation) = (self.descriptor, self.request.operation);
        let is_long = |axis: usize| axes[axis].len > most_points.max(NEVER_LONG);
        let signal = &self.problem.operand(if operation == Operation::Inverse { OUTPUT } else { INPUT }).layout;
        let mut transformed = Vec::from_iter((0..axes.len()).rev().filter(|&axis| axes[axis].role != Role::Batch));
        // A long axis needs no spare array if it comes first.
        transformed.sort_by_key(|&axis| {
            (axes[axis].role != Role::Halved, !is_long(axis), signal.axes[axis].stride.unsigned_abs())
        });
        let (mut works, mut points) = (Vec::new(), 1);
        for axis in transformed {
            let len = axes[axis].len;
            match works.last_mut() {
                _ if is_long(axis) => works.push(Work::Long(axis)),
                Some(Work::Group(group)) if points * len <= most_points.max(points).max(len) => {
                    (*group, points) = (*group | 1 << axis, points * len);
                }
                _ => {
                    works.push(Work::Group(1 << axis));
                    points = len;
                }
            }
        }
        if operation == Operation::Inverse && self.halved_axis().is_some() {
            works.rotate_left(1);
        }

        let phase = |work: Work, operation: Operation| Phase { work, operation, stages: [false; 3] };
        let map = phase(Work::Group(0), Operation::Forward);
        let mut phases = Vec::from_iter(works.iter().map(|&work| phase(work, operation)));
        if operation == Operation::Convolve {
            let group = works.pop_if(|work| matches!(work, Work::Group(_)));
            let middle = Phase { stages: [false, true, false], ..group.map_or(map, |group| phase(group, operation)) };
            let forward = works.iter().map(|&work| phase(work, Operation::Forward));
            phases = forward
                .chain([middle])
                .chain(works.iter().rev().map(|&work| phase(work, Operation::Inverse)))
                .collect();
        }
        let is_group = |phase: Option<&Phase>| phase.is_some_and(|phase| matches!(phase.work, Work::Group(_)));
        if phases.is_empty() || !is_group(phases.first()) && (job.load.is_some() || self.request.has_window) {
            phases.insert(0, map);
        }
        let is_converted = self.problem.format(OUTPUT).is_complex() != self.is_complex(operation == Operation::Forward);
        if !is_group(phases.last()) && (job.store.is_some() || *power || is_converted) {
            phases.push(map);
        }
        phases[0].stages[Stage::Load as usize] = true;
        phases.last_mut().expect("it has a first").stages[Stage::Store as usize] = true;
        phases
    }
}
