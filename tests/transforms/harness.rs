//! A device under the validation layers and the ordering checker.

use std::sync::Arc;

use kestrelfft::ffi::{kfft_plan, kfft_plan_create, kfft_plan_desc, kfft_queue_convolve, kfft_queue_fft, kfft_status};
use kestrelfft::{
    Buffer, DeviceBuilder, DeviceFlags, Error, LogLevel, Operation, Plan, PlanInfo, Pool, Prepare, Queue, Result,
    Status,
};
use kestrelfft_verify::trial::{self, Listener, WatchedDevice, plan_builder, smallest_limits};
use kestrelfft_verify::{Layouts, Problem, Random, cases};
use parking_lot::Mutex;

use crate::turns::{Alone, give_way};
use crate::{ordering, profile};

pub struct Harness {
    pub device: WatchedDevice,
    pub queue: Queue,
    pub pool: Pool,
    /// What the library has logged, warnings aside.
    log: Arc<Mutex<Vec<(LogLevel, String)>>>,
    /// The options with which the tool opens the same device.
    options: &'static str,
    /// Last, so that it covers the closing of the device.
    closing: Option<Alone>,
}

impl Harness {
    pub fn new() -> Self {
        Self::with(|builder| builder)
    }

    pub fn small() -> Self {
        let mut harness = Self::with(smallest_limits);
        harness.options = "--validate --small-device";
        harness
    }

    pub fn with(options: fn(DeviceBuilder) -> DeviceBuilder) -> Self {
        let log = Arc::new(Mutex::new(Vec::new()));
        let (builder, heard) = (options(profile::builder()).flags(DeviceFlags::VALIDATE), log.clone());
        let listener: Listener = Box::new(move |level, line| heard.lock().push((level, line.into())));
        let _opening = Alone::wait();
        let device = WatchedDevice::open(builder, Some((LogLevel::Trace, listener))).unwrap();
        let (queue, pool) = (Queue::new(&device).unwrap(), Pool::new(&device).unwrap());
        Self { device, queue, pool, log, options: "--validate", closing: None }
    }

    pub fn logged(&self, wanted: LogLevel) -> Vec<String> {
        self.log.lock().iter().filter(|(level, _)| *level == wanted).map(|(_, line)| line.clone()).collect()
    }

    /// Checks them all before it fails, so that the pattern of a fault shows.
    #[track_caller]
    pub fn check(&self, problems: impl IntoIterator<Item = Problem>) {
        let verdicts = Vec::from_iter(
            problems.into_iter().inspect(|_| give_way()).map(|problem| trial::check(&self.device, &problem)),
        );
        let failures = Vec::from_iter(verdicts.iter().filter(|one| one.outcome.is_err()).map(ToString::to_string));
        assert!(!verdicts.is_empty());
        let (failed, all, options) = (failures.len(), verdicts.len(), self.options);
        assert!(failed == 0, "{failed} of {all} failed `kestrelfft check {options}`:\n{}", failures.join("\n"));
    }

    #[track_caller]
    pub fn plan(&self, problem: &Problem) -> Plan {
        plan_builder(problem).build(&self.device).unwrap_or_else(|failure| panic!("{problem}: {failure}"))
    }

    /// Passes C a descriptor that may be wrong in any field.
    pub fn plan_in_c(&self, desc: &kfft_plan_desc) -> Result<Plan> {
        assert!(desc.struct_size as usize <= size_of_val(desc));
        // SAFETY: the pointers come from references, and the descriptor is as long as it says.
        created_plan(|out| unsafe { kfft_plan_create(self.device.as_raw(), desc, out) })
    }

    /// A plan that has compiled nothing.
    pub fn outline(&self, problem: &Problem) -> Plan {
        self.plan(&Problem { prepare: Some(Prepare::NOTHING.bits()), ..problem.clone() })
    }

    pub fn info(&self, problem: &Problem) -> PlanInfo {
        self.outline(problem).info(trial::operation(problem.operation)).unwrap()
    }

    pub fn holding(&self, bytes: &[u8]) -> Buffer {
        self.queue.upload(&self.pool, bytes).unwrap()
    }

    pub fn contents(&self, buffer: &Buffer, bytes: usize) -> Vec<u8> {
        let mut contents = vec![0; bytes];
        self.queue.read(buffer, 0, &mut contents).unwrap();
        contents
    }

    /// The output of a problem's plan for this input, out of place. A convolution's filter is always the same.
    /// It goes through C's shorthands, which the Rust API and so the checks never call.
    pub fn output(&self, plan: &Plan, problem: &Problem, input: &[u8]) -> Vec<u8> {
        let Layouts { output, filter, .. } = Layouts::planned(problem);
        let (source, target) = (self.holding(input), Buffer::new(&self.pool, output.bytes()).unwrap());
        let (queue, plan) = (self.queue.as_raw(), plan.as_raw());
        let status = match trial::operation(problem.operation) {
            Operation::Convolve => {
                let filter = self.holding(&filter.precision.random(filter.bytes(), &mut Random::new(1, 0)));
                kfft_queue_convolve(queue, plan, filter.as_raw(), source.as_raw(), target.as_raw())
            }
            direction => kfft_queue_fft(queue, plan, direction as i32, source.as_raw(), target.as_raw()),
        };
        Error::check(status).unwrap();
        self.contents(&target, output.bytes())
    }
}

impl Drop for Harness {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.queue.finish().unwrap();
            self.device.no_warnings().unwrap();
            ordering::check(&self.logged(LogLevel::Trace)).unwrap_or_else(|fault| panic!("{fault}"));
        }
        self.closing = Some(Alone::wait());
    }
}

/// The plan that one of C's functions creates.
pub fn created_plan(create: impl FnOnce(&mut *mut kfft_plan) -> kfft_status) -> Result<Plan> {
    let mut raw = std::ptr::null_mut();
    // SAFETY: the handle is new, and nothing else has it.
    Error::check(create(&mut raw)).map(|()| unsafe { Plan::from_raw(raw) })
}

/// How many kernels the library compiles during some work.
pub fn compiled<T>(harness: &Harness, work: impl FnOnce() -> T) -> usize {
    let count = || harness.logged(LogLevel::Info).iter().filter(|line| line.starts_with("compiling")).count();
    let before = count();
    work();
    count() - before
}

pub fn descriptor(text: &str) -> kfft_plan_desc {
    plan_builder(&cases::problem(text)).to_raw().unwrap()
}

pub fn random_input(problem: &Problem) -> Vec<u8> {
    problem.precision.random(Layouts::planned(problem).input.bytes(), &mut Random::new(0, 0))
}

/// Asserts a refusal with this status, whose sentence has all of `words`.
#[track_caller]
pub fn assert_refused<T>(outcome: Result<T>, expected: Status, words: &[&str]) {
    let Err(refusal) = outcome else { panic!("no refusal for {words:?}") };
    let sentence = refusal.sentence();
    assert_eq!(refusal.status(), expected, "{sentence}");
    assert!(words.iter().all(|word| sentence.contains(word)), "{sentence:?} lacks one of {words:?}");
}
