//! A packed array on the host, worked on by all cores.

use super::number::{Complex, Real};
use crate::parallel::{self, GRAIN};
use crate::shape::walk;

/// Neighbouring columns are gathered together, to use whole cache lines.
const TILE: usize = 8;

pub struct Array<T> {
    pub shape: Vec<usize>,
    pub values: Vec<Complex<T>>,
}

impl<T: Real> Array<T> {
    pub fn zeros(shape: &[usize]) -> Self {
        Self { shape: shape.into(), values: vec![Complex::zero(); shape.iter().product()] }
    }

    /// Replaces each point, given its indices and its value.
    pub fn update(&mut self, change: impl Fn(&[usize], Complex<T>) -> Complex<T> + Sync) {
        let pieces = parallel::pieces(self.values.len(), GRAIN);
        parallel::map(self.values.chunks_mut(GRAIN).zip(pieces), |(chunk, points)| {
            let first = points.start;
            walk(&self.shape, points, |flat, index| chunk[flat - first] = change(index, chunk[flat - first]));
        });
    }

    /// Transforms every line along an axis. `transform` may use the vector as scratch, but restores its length.
    pub fn update_lines(&mut self, axis: usize, transform: impl Fn(&mut Vec<Complex<T>>) + Sync) {
        let (len, inner) = (self.shape[axis], self.shape[axis + 1..].iter().product::<usize>());
        if self.values.is_empty() {
            return;
        }
        if inner == 1 {
            parallel::map(self.values.chunks_mut(GRAIN.next_multiple_of(len)), |chunk| {
                let mut line = Vec::new();
                for stored in chunk.chunks_mut(len) {
                    stored[..].clone_into(&mut line);
                    transform(&mut line);
                    stored.copy_from_slice(&line);
                }
            });
            return;
        }
        // A task owns the same few columns of every row of one block.
        let wanted_tasks = (self.values.len() / GRAIN).clamp(1, 8 * parallel::cores());
        let blocks = self.values.len() / (len * inner);
        let width = inner.div_ceil(wanted_tasks.div_ceil(blocks));
        let mut tasks = Vec::new();
        for block in self.values.chunks_mut(len * inner) {
            let first = tasks.len();
            tasks.resize_with(first + inner.div_ceil(width), || Vec::with_capacity(len));
            for row in block.chunks_mut(inner) {
                tasks[first..].iter_mut().zip(row.chunks_mut(width)).for_each(|(task, part)| task.push(part));
            }
        }
        let threads = wanted_tasks.min(parallel::cores());
        parallel::map_on(threads, tasks, |mut rows| update_columns(&mut rows, &transform));
    }
}

fn update_columns<T: Real>(rows: &mut [&mut [Complex<T>]], transform: impl Fn(&mut Vec<Complex<T>>)) {
    let mut lines = vec![Vec::new(); TILE];
    for columns in parallel::pieces(rows[0].len(), TILE) {
        let lines = &mut lines[..columns.len()];
        lines.iter_mut().for_each(Vec::clear);
        for row in rows.iter() {
            lines.iter_mut().zip(&row[columns.clone()]).for_each(|(line, &value)| line.push(value));
        }
        lines.iter_mut().for_each(&transform);
        for (at, row) in rows.iter_mut().enumerate() {
            row[columns.clone()].iter_mut().zip(&*lines).for_each(|(value, line)| *value = line[at]);
        }
    }
}
