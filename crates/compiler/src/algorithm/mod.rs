//! Writes a problem out as a [`Chain`], by the methods that a [`Decomposition`] names.
//!
//! Each algorithm is stated once, going forward, in a file of its own. A complex inverse is that chain conjugated, and
//! a real inverse is its adjoint. A convolution is the chain, a product, and the adjoint.

mod bluestein;
mod chain;
mod cooley_tukey;
mod dft;
mod method;
mod real;
mod trig;

use self::chain::adjoint;
pub use self::chain::{Chain, Item, is_derived, is_whole, spans_kernels};
pub use self::method::{Core, Decomposition, Method};
use crate::kernel::{Constant, Factor, Map, Remap, Step};
use crate::problem::{
    Axis, INPUT, Kind, Norm, OUTPUT, OperandId, Operation, Problem, Purpose, Role, Slot, Storage, present,
};

pub fn core(Axis { len, role }: Axis) -> Core {
    match role {
        Role::Trig(trig) => trig::core(trig, len),
        role => Core { len, real: role == Role::Halved },
    }
}

/// It multiplies by every operand that an execution may give.
pub fn chain(problem: &Problem, decomposition: &Decomposition) -> Chain {
    let between = |before, after| forward(problem, decomposition, Some(before), Some(after));
    let mut chain = match (problem.operation, problem.kind) {
        (Operation::Convolve, _) => convolution(problem, decomposition),
        (Operation::Inverse, Kind::Real) => between(OUTPUT, INPUT).map(adjoint),
        (Operation::Inverse, Kind::Complex) => {
            between(INPUT, OUTPUT).map(|items| items.into_iter().map(Item::conjugate).collect())
        }
        _ => between(INPUT, OUTPUT),
    };
    let on_load = present(&problem.operands).filter(|(_, operand)| operand.purpose == Purpose::ScalesInput);
    chain.items.splice(..0, on_load.map(|(operand, _)| product(operand, None, false)));
    if problem.scale() != 1.0 {
        chain.multiply(Factor::Constant(Constant::new(problem.scale())));
    }
    if problem.power {
        chain.items.push(Item::Step(Step::Power));
    } else if (problem.operation, problem.kind) == (Operation::Forward, Kind::Real) {
        chain.items.extend(real::own_mirrors(problem).map(|axes| Item::Step(Step::RealBins(axes))));
    }
    chain
}

/// The last forward kernel and the first inverse one are one kernel, with the product between them.
fn convolution(problem: &Problem, decomposition: &Decomposition) -> Chain {
    let mut chain = forward(problem, decomposition, Some(INPUT), None);
    let mut back = forward(problem, decomposition, Some(OUTPUT), None).items;
    // Upper bins stay where they are, and fetch the filter's mirror image instead.
    let folds = |item: &mut Item| item.remap().is_some_and(|remap| matches!(remap.map, Map::Hermitian { .. }));
    let remap = chain.items.pop_if(folds).and(back.pop_if(folds)).and_then(|fold| fold.remap().cloned());
    for (id, operand) in present(&problem.operands) {
        if let Purpose::ScalesSpectrum { conjugate } = operand.purpose {
            chain.items.push(product(id, remap.clone(), conjugate));
        }
    }
    chain.items.extend(adjoint(back));
    chain
}

/// From the operand `before` to the operand `after`; None stands for whole axes in natural order.
fn forward(
    problem: &Problem,
    decomposition: &Decomposition,
    before: Option<OperandId>,
    after: Option<OperandId>,
) -> Chain {
    let mut chain = Chain { items: Vec::new(), axis_of: (0..problem.axes.len()).collect() };
    for (position, (slot, method)) in problem.transformed().into_iter().zip(&decomposition.methods).enumerate() {
        if position > 0 && decomposition.joined >> position & 1 == 0 {
            chain.items.push(Item::Cut);
        }
        let (axis, stored) = (problem.axes[slot], |id: Option<OperandId>| id.map(|id| problem.stored(id, slot)));
        chain.items.extend(stored_map(slot, stored(before), axis.len).map(|remap| Item::Step(Step::Read(remap))));
        match axis.role {
            Role::Trig(trig) => {
                let trig = if problem.operation == Operation::Inverse { trig.inverse() } else { trig };
                chain.trig(slot, axis.len, trig, problem.norm == Norm::Ortho, method);
            }
            _ => chain.dft(slot, core(axis), method),
        }
        chain.items.extend(stored_map(slot, stored(after), axis.bins()).map(|remap| Item::Step(Step::Write(remap))));
    }
    chain.items.split_mut(|item| *item == Item::Cut).for_each(move_digits_outwards);
    chain
}

fn product(operand: OperandId, remap: Option<Remap>, conjugate: bool) -> Item {
    Item::Step(Step::Multiply { factor: Factor::Operand { operand, remap }, conjugate })
}

fn stored_map(slot: Slot, storage: Option<Storage>, len: u64) -> Option<Remap> {
    let Storage { extent, origin, rotation, .. } = storage.filter(|storage| storage.is_rearranged(len))?;
    Some(Remap { slot, map: Map::Stored { rotation, origin }, outer: extent, inner: len })
}

/// Where a kernel takes a digit of one axis along with other axes, those must see digits, not the long axis.
fn move_digits_outwards(kernel: &mut [Item]) {
    for position in 0..kernel.len() {
        if let Item::Step(Step::Read(remap)) = &kernel[position]
            && spans_kernels(remap, kernel)
            && !kernel[..position].iter().any(|item| item.remap().is_some_and(|earlier| earlier.slot == remap.slot))
            && kernel[..position].iter().any(|item| item.transforms().is_some())
        {
            kernel[..=position].rotate_right(1);
        }
    }
    for position in (0..kernel.len()).rev() {
        if let Item::Step(Step::Write(remap)) = &kernel[position]
            && spans_kernels(remap, kernel)
            && !kernel[position + 1..].iter().any(|item| item.remap().is_some_and(|later| later.slot == remap.slot))
            && kernel[position..].iter().any(|item| item.transforms().is_some())
        {
            kernel[position..].rotate_left(1);
        }
    }
}
