//! Copies a formula's terms into the program, once for each point.

use super::generator::{Generator, Point, Values};
use super::memory::pieces_per_element;
use crate::formula::{Formula, Leaf, Op, TWO_OVER_PI, Term, TermId, Type};
use crate::kernel::arguments::Argument;
use crate::kernel::ir::{Bool, Id, Uint, Unit};
use crate::kernel::tables::Table;

/// Some points share a branch for a rare case, and keep the processor busy between such branches. Each takes about so
/// many registers.
const REGISTERS_PER_POINT: usize = 64;

/// One point's values of a formula's terms, so far.
type Terms = Vec<Id>;

impl Generator<'_> {
    /// Gives what the formula carries for each point. Its stores come after all its loads.
    pub(super) fn evaluate(&mut self, formula: &Formula, points: &[Point], carried: &[Values]) -> Vec<Values> {
        let arrays = Vec::from_iter(formula.reads().map(|operand| (operand, self.spec.operand(operand))));
        let words = arrays.iter().map(|(_, array)| pieces_per_element(array) * Unit::of(array.number).ty().words());
        let per_branch = 1 << (self.registers / REGISTERS_PER_POINT).max(1).ilog2();
        // Loads do not move past a branch, so they come first, for as many points as half of the registers hold.
        let at_once = 1 << (self.registers / 2 / words.sum::<usize>().max(1)).max(per_branch).ilog2();
        let mut all: Vec<Terms> = Vec::new();
        for points in points.chunks(at_once) {
            let loaded = Vec::from_iter(arrays.iter().map(|&(operand, _)| (operand, self.load(operand, points))));
            let first = all.len();
            let leaf = |generator: &mut Self, index: usize, ty: Type, leaf: Leaf| match leaf {
                Leaf::Stored(operand, piece) => {
                    let (_, pieces) = loaded.iter().find(|(other, _)| *other == operand).expect("it was loaded");
                    let each = pieces.len() / points.len();
                    pieces[index * each + piece].unwrap_or_else(|| generator.program.constant(ty, 0.0))
                }
                Leaf::Carried(place) => generator.program.exact_op(Op::Convert(ty), &[carried[first + index][place]]),
                Leaf::Position(axis) => {
                    let position = generator.position_along(generator.spec.positions[axis], &points[index]);
                    generator.program.lower(&position).0
                }
                Leaf::Uniform(number) => generator.uniform(number, ty),
                Leaf::Scalar(_) | Leaf::Origin(_) | Leaf::Zero => unreachable!("the host makes uniforms of those"),
            };
            for start in (0..points.len()).step_by(per_branch) {
                let count = per_branch.min(points.len() - start);
                all.extend(
                    self.terms(formula, count, |generator, index, ty, of| leaf(generator, start + index, ty, of)),
                );
            }
        }
        for (operand, pieces) in &formula.stores {
            self.store(*operand, points, |_, position| {
                all[position / pieces.len()][pieces[position % pieces.len()] as usize]
            });
        }
        all.iter().map(|terms| formula.carried.iter().map(|&id| terms[id as usize]).collect()).collect()
    }

    /// All terms, for `count` points side by side.
    fn terms(
        &mut self,
        formula: &Formula,
        count: usize,
        leaf: impl Fn(&mut Self, usize, Type, Leaf) -> Id,
    ) -> Vec<Terms> {
        let (mut all, mut next) = (vec![vec![0; formula.terms.len()]; count], 0);
        while let Some(&term) = formula.terms.get(next) {
            match term {
                _ if formula.is_rare[next] => {}
                Term::Op(Op::SelectRarely, _, [condition, ..]) => {
                    let is_alike =
                        |&&other: &&Term| matches!(other, Term::Op(Op::SelectRarely, _, [own, ..]) if own == condition);
                    let selections = next..next + formula.terms[next..].iter().take_while(is_alike).count();
                    next = selections.end - 1;
                    self.select_rarely(formula, selections, &mut all);
                }
                Term::Leaf(ty, of) => (0..count).for_each(|index| all[index][next] = leaf(self, index, ty, of)),
                _ => all.iter_mut().for_each(|terms| terms[next] = self.term(term, terms)),
            }
            next += 1;
        }
        all
    }

    /// The `selections` have one condition. What only their rare case needs is computed in a branch.
    fn select_rarely(&mut self, formula: &Formula, selections: std::ops::Range<usize>, all: &mut [Terms]) {
        let operand = |id: usize, position: usize| formula.terms[id].operands()[position] as usize;
        let mut is_needed = vec![false; selections.end];
        selections.clone().for_each(|id| is_needed[id] = true);
        for id in (0..selections.end).rev() {
            let operands = formula.terms[id].operands().iter().filter(|&&operand| formula.is_rare[operand as usize]);
            let needs = is_needed[id];
            operands.for_each(|&operand: &TermId| is_needed[operand as usize] |= needs);
        }

        let mut variables = Vec::new();
        for (point, id) in (0..all.len()).flat_map(|point| selections.clone().map(move |id| (point, id))) {
            let variable = self.program.variable(formula.terms[id].ty());
            self.program.set(variable, all[point][operand(id, 2)]);
            variables.push((point, id, variable));
        }
        let conditions = all.iter().map(|terms| terms[operand(selections.start, 0)]);
        let any = conditions.reduce(|a, b| self.program.op(Op::Or, &[a, b])).expect("there is a point");
        let arm = self.program.begin_if(Bool(any));
        // One point at a time, so that the rare case needs no more registers than the usual one.
        for (terms, variables) in all.iter_mut().zip(variables.chunks(selections.len())) {
            let arm = self.program.begin_if(Bool(terms[operand(selections.start, 0)]));
            (0..selections.start)
                .filter(|&id| is_needed[id])
                .for_each(|id| terms[id] = self.term(formula.terms[id], terms));
            variables.iter().for_each(|&(_, id, variable)| self.program.set(variable, terms[operand(id, 1)]));
            self.program.end_if(arm);
        }
        self.program.end_if(arm);
        variables.iter().for_each(|&(point, id, variable)| all[point][id] = self.program.get(variable));
    }

    fn term(&mut self, term: Term, terms: &[Id]) -> Id {
        match term {
            Term::Constant(ty, bits) => self.program.constant(ty, ty.decode(bits)),
            Term::Op(Op::TwoOverPi, _, [index, ..]) => {
                let index = self.program.index_of(Uint(terms[index as usize]), TWO_OVER_PI.len() as u64 - 1);
                let (address, offset) = self.table_entry(Table::TwoOverPi, &index);
                let word = self.program.load_index(address, offset, u32::MAX.into());
                self.program.lower(&word).0
            }
            Term::Op(op, _, operands) => {
                let op = if op == Op::SelectRarely { Op::Select } else { op };
                self.program.exact_op(op, &operands.map(|operand| terms[operand as usize]))
            }
            Term::Leaf(..) => unreachable!("leaves are never rare"),
        }
    }

    fn uniform(&mut self, number: usize, ty: Type) -> Id {
        let mut word = |index: usize| self.program.argument_word(Argument::Uniform(number), index, ty.words()).0;
        let words = Values::from_iter((0..ty.words()).map(&mut word));
        self.program.join_words(ty, &words)
    }
}
