//! Transforms of any length on *general* kernels, which compile once for a whole range of lengths.
//!
//! Bluestein's algorithm is a convolution between two products with the chirp, and only its tables depend on the
//! length. So one plan that convolves 262,144 points serves every complex length from 32,769 to 131,072. Its load and
//! its store multiply by the chirp, and its filter is the chirp's spectrum. It learns the extents and the strides of
//! its arrays at each dispatch: beyond the extents it reads zeros, and stores nothing.

use super::{descriptor, names};
use crate::descriptor::{Array, Author, Descriptor, Job};
use crate::format::{Format, Parts};
use crate::kernel::{Sizes, Table};
use crate::problem::{FILTER, INPUT, Kind, NAMED, OPEN, OUTPUT, OperandId, Operation, Problem, Role};

/// Up to the second of these the padded lengths are powers of four, since waste there costs less than compiling. Then
/// come the powers of two, as far as formulas can count.
const PADDED: [u64; 3] = [1 << 8, 1 << 20, 1 << 30];

/// The schedules are those for a batch of about this many points, whatever the caller's is.
const USUAL_POINTS: u64 = 1 << 20;

/// The bins that are their own mirror image.
const IS_OWN_MIRROR: &str = "own = (index(1) == 0) | (2 * index(1) == int(n))";

/// A problem as an execution of a general plan.
pub struct General {
    pub descriptor: Descriptor,
    pub scalars: [f64; 2],
    /// The plan's arrays beside the caller's input and output.
    pub tables: [(OperandId, Table); 2],
    pub sizes: [(OperandId, Sizes); 3],
}

impl General {
    /// None unless the problem is one transform of a batch of lines, as they lie from their first point on.
    pub fn new(given: &Descriptor, problem: &Problem) -> Option<Self> {
        let (&[_, axis], job) = (&problem.axes[..], &given.job) else { return None };
        let is_plain = !(job.has_formulas() || job.has_frames() || given.power || problem.is_empty);
        let is_fourier = matches!(axis.role, Role::Fourier | Role::Halved) && problem.operation != Operation::Convolve;
        let least = (axis.len + axis.bins() - 1).next_power_of_two().max(PADDED[0]);
        let padded = if least < PADDED[1] { least << (least.ilog2() % 2) } else { least };
        (is_plain && is_fourier && padded <= PADDED[2]).then_some(())?;

        let (is_inverse, is_halved) = (problem.operation == Operation::Inverse, axis.role == Role::Halved);
        let chirp = if is_inverse { "conj(chirp)" } else { "chirp" };
        let (load, store) = match (is_inverse && is_halved, is_halved || problem.formulas.loads_real) {
            // The lower bins stand in for the upper ones too.
            (true, _) => (format!("{IS_OWN_MIRROR}; where(own, real(x), 2 * x)"), "real(y)".into()),
            (_, true) => ("x".into(), format!("{IS_OWN_MIRROR}; where(own, real(y), y)")),
            _ => ("x".into(), String::from("y")),
        };
        let mut plan =
            descriptor(Kind::Complex, problem.working, USUAL_POINTS.div_ceil(padded), &[padded], Job::default());
        let mut placing = plan.filter.clone();
        placing.format = Some(Format::new(problem.working.number(), true));
        plan.job = Job {
            author: Author::General,
            operation: Some(Operation::Convolve),
            load: Some(format!("{load} * {chirp}")),
            store: Some(format!("y = x * {chirp} * scale; {store}")),
            arrays: vec![Array { name: "chirp".into(), placing, broadcast: 1, frames: Vec::new() }],
            scalars: names(&["n", "scale"]),
            ..Job::default()
        };
        plan.correlate = is_inverse;
        [plan.signal.placing.format, plan.output.placing.format] = [INPUT, OUTPUT].map(|id| Some(problem.format(id)));
        let (len, of_chirp) = (axis.len, Sizes { extent: axis.len as u32, strides: [0, 1] });
        Some(Self {
            descriptor: plan,
            scalars: [len as f64, problem.scale(problem.operation)],
            tables: [
                (NAMED, Table::Chirp { len }),
                (FILTER, Table::ChirpSpectrum { len, outputs: axis.bins(), padded }),
            ],
            sizes: [(INPUT, sizes(problem, INPUT)?), (OUTPUT, sizes(problem, OUTPUT)?), (NAMED, of_chirp)],
        })
    }

    pub fn padded(&self) -> u64 {
        self.tables[1].1.entries()
    }
}

/// None if a kernel could not find the operand's elements by 32-bit products.
fn sizes(problem: &Problem, id: OperandId) -> Option<Sizes> {
    let ([batch, line], layout) = ([OPEN, 1].map(|slot| problem.stored(id, slot)), &problem.operand(id).layout);
    let is_near = layout.span_bytes() / layout.format.step_bytes() <= u32::MAX.into();
    (is_near && layout.format.parts != Parts::Split && (line.origin, line.rotation) == (0, 0)).then_some(())?;
    Some(Sizes { extent: line.extent as u32, strides: [batch.stride.try_into().ok()?, line.stride.try_into().ok()?] })
}
