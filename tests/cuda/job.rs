//! One problem's arrays on a device, for tests that choose how and when it is executed.

use kestrelfft_verify::cases::problem;
use kestrelfft_verify::reference::{Expected, Inputs};
use kestrelfft_verify::trial::{operation, plan_builder, smallest_sizes};
use kestrelfft_verify::{Layouts, Problem, Random, error_bound};

use crate::support::*;

/// One pass, with a table.
pub const SIMPLE: &str = "c2c:f32:240:batch=3";
/// On a device of `small()`: several passes that no cluster holds, with scratch.
pub const WITH_SCRATCH: &str = "c2c:f32:36000:batch=5:in-place";

pub fn small() -> DeviceBuilder {
    smallest_sizes(Device::builder())
}

pub fn open() -> Device {
    small().open_cuda().unwrap()
}

pub fn plan(device: &Device, text: &str) -> Plan {
    plan_builder(&problem(text)).build(device).unwrap()
}

pub fn unprepared_plan(device: &Device, text: &str) -> Plan {
    plan_builder(&Problem { prepare: Some(Prepare::NOTHING.bits()), ..problem(text) }).build(device).unwrap()
}

pub fn memory(device: &Device, bytes: usize) -> CudaMemory<'_> {
    CudaMemory::new(device, Memory::Device, bytes).unwrap()
}

/// Plans, executes and checks a problem.
#[track_caller]
pub fn assert_works(device: &Device, text: &str) {
    Job::new(device, text).assert_solved_by(&plan(device, text), &CudaStream::per_thread(device));
}

pub struct Job<'d> {
    problem: Problem,
    layouts: Layouts,
    /// Of the input, the filter and the window.
    contents: [Vec<u8>; 3],
    /// Of those, and of the output.
    arrays: Vec<CudaMemory<'d>>,
    random: Random,
}

impl<'d> Job<'d> {
    pub fn new(device: &'d Device, text: &str) -> Self {
        Self::in_memory(device, Memory::Device, text).unwrap()
    }

    /// Each job gets values of its own.
    pub fn in_memory(device: &'d Device, place: Memory, text: &str) -> Result<Self> {
        let problem = problem(text);
        let layouts = Layouts::planned(&problem);
        let sizes = [&layouts.input, &layouts.filter, &layouts.window, &layouts.output].map(|layout| layout.bytes());
        let arrays =
            sizes.into_iter().map(|bytes| CudaMemory::new(device, place, bytes)).collect::<Result<Vec<_>>>()?;
        let random = Random::new(arrays[0].as_slice().as_ptr() as u64, 0);
        Ok(Self { problem, layouts, contents: Default::default(), arrays, random })
    }

    pub fn operation(&self) -> Operation {
        operation(self.problem.operation)
    }

    pub fn input(&self) -> CudaSlice<'_> {
        self.arrays[0].as_slice()
    }

    pub fn output(&self) -> CudaSlice<'_> {
        self.arrays[if self.problem.overlap.is_some() { 0 } else { 3 }].as_slice()
    }

    pub fn arguments(&self) -> CudaArguments<'_> {
        let mut arguments = CudaArguments::new(self.input(), self.output());
        if self.operation() == Operation::Convolve {
            arguments = arguments.filter(self.arrays[1].as_slice());
        }
        if self.problem.window { arguments.window(self.arrays[2].as_slice()) } else { arguments }
    }

    pub fn scratch_bytes(&self, plan: &Plan) -> usize {
        let info = plan.info(self.operation()).unwrap();
        let bytes = if self.problem.overlap.is_some() { info.in_place_scratch_bytes } else { info.scratch_bytes };
        assert!(bytes > 0, "{} needs no scratch, so it tests nothing here", self.problem);
        bytes
    }

    /// Uploads new values, so that no earlier result passes for the next one.
    pub fn load(&mut self, stream: &CudaStream) -> Result<()> {
        let layouts = [&self.layouts.input, &self.layouts.filter, &self.layouts.window];
        self.contents = layouts.map(|layout| layout.precision.random(layout.bytes(), &mut self.random));
        self.contents.iter().zip(&self.arrays).try_for_each(|(bytes, array)| stream.write(array.as_slice(), bytes))
    }

    pub fn execute(&self, plan: &Plan, stream: &CudaStream) -> Result<()> {
        stream.execute(plan, self.operation(), &self.arguments())
    }

    /// Panics on a wrong result.
    #[track_caller]
    pub fn check(&self, stream: &CudaStream) -> Result<()> {
        let ([input, filter, window], mut output) = (&self.contents, vec![0u8; self.layouts.output.bytes()]);
        stream.read(self.output(), &mut output)?;
        let expected = Expected::new(&self.problem, &self.layouts, Inputs { input, filter, window });
        let error = expected.deviation(&self.layouts.output, &output).relative();
        assert!(error <= error_bound(&self.problem), "{} has a relative error of {error:e}", self.problem);
        Ok(())
    }

    #[track_caller]
    pub fn assert_solved_by(&mut self, plan: &Plan, stream: &CudaStream) {
        self.load(stream).unwrap();
        self.execute(plan, stream).unwrap();
        self.check(stream).unwrap();
    }

    #[track_caller]
    pub fn assert_input_kept(&self, stream: &CudaStream) {
        let mut input = vec![0u8; self.contents[0].len()];
        stream.read(self.input(), &mut input).unwrap();
        assert_bytes(&input, &self.contents[0], "the input");
    }
}
