//! A plan as the caller describes it. Checking it, and filling in its defaults, gives a problem for each operation.

mod arithmetic;
mod operands;
mod shapes;
mod side;
mod types;

pub use self::side::{Placing, Shift, Side};
pub use self::types::{Array, Author, Descriptor, Job};
use crate::error::{Error, Result, ensure};
use crate::formula::check_names;
use crate::problem::{Axis, Kind, Operation, Problem, Role, Trig, packed_strides};

pub const MAX_ARRAYS: usize = 24;
pub const MAX_SCALARS: usize = 64;

/// The longest transformed axis. Padded for Bluestein's algorithm, its indices still fit 32 bits.
const MAX_LENGTH: u64 = 1 << 30;

impl Descriptor {
    /// For each [`Operation`], its problem or the reason why the plan cannot do it. At least one is possible.
    pub fn problems(&self) -> Result<[Result<Problem>; 3]> {
        self.check_axes()?;
        self.check_job()?;
        let operations = [Operation::Forward, Operation::Inverse, Operation::Convolve];
        if let Some(only) = self.job.only_operation() {
            let name = ["FORWARD", "INVERSE", "CONVOLVE"][only as usize];
            let mut problems =
                operations.map(|_| Err(Error::Invalid(format!("this plan's only operation is KFFT_{name}"))));
            problems[only as usize] = Ok(self.problem(only)?);
            return Ok(problems);
        }
        self.check_layouts()?;
        match operations.map(|operation| self.problem(operation)) {
            [Err(beyond @ Error::Unsupported(_)), ..] | [_, Err(beyond @ Error::Unsupported(_)), _] => Err(beyond),
            [.., Err(beyond @ Error::Unsupported(_))] => Err(beyond),
            [Err(forward), Err(inverse), Err(_)] if forward.to_string() == inverse.to_string() => Err(forward),
            [Err(forward), Err(inverse), Err(_)] => {
                Err(Error::Invalid(format!("the plan has no usable direction: {forward}; and {inverse}")))
            }
            problems => Ok(problems),
        }
    }

    /// The operations to compile for a caller who names none.
    pub fn usual_operations(&self) -> impl Iterator<Item = Operation> {
        let only = self.job.only_operation();
        [only.unwrap_or(Operation::Forward)].into_iter().chain(only.is_none().then_some(Operation::Inverse))
    }

    pub(crate) fn problem(&self, operation: Operation) -> Result<Problem> {
        let (convolves, Self { kind, job, .. }) = (operation == Operation::Convolve, self);
        let refusal = match kind {
            Kind::Trig | Kind::Map if job.middle.is_some() => {
                Some("middle is set, but only a complex or real plan convolves")
            }
            Kind::Trig if convolves => Some("convolution needs a complex or real plan, and this one's kind is R2R"),
            Kind::Map if convolves => Some("convolution needs a complex or real plan, and this one is a map"),
            _ if self.power && operation != Operation::Forward => {
                Some("a plan with KFFT_PLAN_POWER runs only KFFT_FORWARD")
            }
            _ if job.middle.is_some() && !convolves => Some("middle is set, but the operation is not KFFT_CONVOLVE"),
            _ => None,
        };
        refusal.map_or(Ok(()), |sentence| Err(Error::Invalid(sentence.into())))?;
        let shapes = self.shapes(operation)?;
        let arithmetic = self.arithmetic(operation, &shapes)?;
        let operands = self.operands(&shapes, &arithmetic)?;
        let what = (operation, *kind, self.norm, self.precision.working());
        let mut problem = Problem::new(what, &self.axes, operands, arithmetic.formulas)?;
        problem.is_general = job.author == Author::General;
        Ok(problem)
    }

    fn check_job(&self) -> Result<()> {
        let (Self { kind, power, job, .. }, rank) = (self, self.axes.len());
        let clashes = [
            (*power && *kind == Kind::Trig, "flags has KFFT_PLAN_POWER, but an R2R spectrum is real"),
            (
                *power && *kind == Kind::Map,
                "flags has KFFT_PLAN_POWER, but a map has no spectrum; use abs2 in a formula",
            ),
            (*power && job.store.is_some(), "flags has KFFT_PLAN_POWER, but store takes its place; use abs2 there"),
            (
                self.correlate && job.middle.is_some(),
                "flags has KFFT_PLAN_CORRELATE, but middle takes the filter's place",
            ),
            (!job.has_formulas() && !job.arrays.is_empty(), "arrays is set, but there is no formula to use them"),
        ];
        clashes
            .iter()
            .find(|(holds, _)| *holds)
            .map_or(Ok(()), |(_, sentence)| Err(Error::Invalid((*sentence).into())))?;
        let (arrays, scalars) = (job.arrays.len(), job.scalars.len());
        ensure!(arrays <= MAX_ARRAYS, Unsupported, "array_count is {arrays}; the most is {MAX_ARRAYS}");
        ensure!(scalars <= MAX_SCALARS, Unsupported, "scalars has more than {MAX_SCALARS} names");
        check_names(job.arrays.iter().map(|array| &array.name).chain(&job.scalars).map(String::as_str))?;
        for Array { name, broadcast, .. } in &job.arrays {
            let is_within = broadcast >> rank == 0;
            ensure!(
                is_within,
                Invalid,
                "the broadcast of {name} is {broadcast:#x}, which names an axis beyond rank {rank}"
            );
        }
        for (index, (&whole, Axis { len, .. })) in job.global_shape.iter().zip(&self.axes).enumerate() {
            let fits = whole == 0 || (*len..1 << 63).contains(&whole);
            ensure!(fits, Invalid, "global_shape[{index}] is {whole}, outside shape[{index}] ({len}) to 2^63 - 1");
        }
        packed_strides(&self.lens()).map(drop)
    }

    fn check_axes(&self) -> Result<()> {
        for (index, &Axis { len, role }) in self.axes.iter().enumerate().filter(|(_, axis)| axis.role != Role::Batch) {
            ensure!(
                (1..=MAX_LENGTH).contains(&len) || self.job.author != Author::Caller,
                Invalid,
                "shape[{index}] is {len}, but the length of a transformed axis is 1 to 2^30 ({MAX_LENGTH})"
            );
            ensure!(
                len > 1 || role != Role::Trig(Trig { sine: false, number: 1 }),
                Invalid,
                "shape[{index}] is 1, but a DCT-I needs a length of at least 2"
            );
        }
        Ok(())
    }
}
