//! A device under the validation layers and the ordering checker.

use std::sync::Arc;

use kestrelfft::*;
use kestrelfft_verify::trial::api::{Buffer, Device, Plan, Pool, Queue, smallest_limits, succeed};
use kestrelfft_verify::trial::{self, Error, Result, plan_desc};
use kestrelfft_verify::{Layouts, Problem, Random};
use parking_lot::Mutex;

use crate::ordering;
use crate::turns::{Alone, give_way};

pub struct Harness {
    pub device: Device,
    pub queue: Queue,
    pub pool: Pool,
    /// What the library has logged, warnings aside.
    log: Arc<Mutex<Vec<(i32, String)>>>,
    /// The options with which the tool opens the same device.
    options: &'static str,
    /// Last, so that it covers the closing of the device.
    closing: Option<Alone>,
}

impl Harness {
    pub fn new() -> Self {
        Self::with(Default::default())
    }

    pub fn small() -> Self {
        let mut harness = Self::with(smallest_limits(Default::default()));
        harness.options = "--validate --small-device";
        harness
    }

    pub fn with(desc: kfft_device_desc) -> Self {
        let log = Arc::new(Mutex::new(Vec::new()));
        let desc = kfft_device_desc { flags: desc.flags | KFFT_DEVICE_VALIDATE, log_level: KFFT_LOG_TRACE, ..desc };
        let desc = crate::profile::apply(desc);
        let (heard, _opening) = (log.clone(), Alone::wait());
        let device =
            Device::open(desc, Some(Box::new(move |level, line| heard.lock().push((level, line.into()))))).unwrap();
        let (queue, pool) = (device.queue().unwrap(), device.pool(KFFT_MEMORY_DEVICE, 0).unwrap());
        Self { device, queue, pool, log, options: "--validate", closing: None }
    }

    pub fn logged(&self, wanted: i32) -> Vec<String> {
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
        self.device.plan(&plan_desc(problem)).unwrap_or_else(|failure| panic!("{problem}: {failure}"))
    }

    /// A plan that has compiled nothing.
    pub fn outline(&self, problem: &Problem) -> Plan {
        self.plan(&Problem { prepare: Some(KFFT_PREPARE_NOTHING), ..problem.clone() })
    }

    pub fn info(&self, problem: &Problem) -> kfft_plan_info {
        self.outline(problem).info(trial::operation(problem.operation)).unwrap()
    }

    pub fn holding(&self, bytes: &[u8]) -> Buffer {
        let buffer = self.pool.buffer(bytes.len()).unwrap();
        self.queue.write(&buffer, 0, bytes).unwrap();
        buffer
    }

    pub fn contents(&self, buffer: &Buffer, bytes: usize) -> Vec<u8> {
        let mut contents = vec![0; bytes];
        self.queue.read(buffer, 0, &mut contents).unwrap();
        contents
    }

    /// The output of a problem's plan for this input, out of place. A convolution's filter is always the same.
    pub fn output(&self, plan: &Plan, problem: &Problem, input: &[u8]) -> Vec<u8> {
        let Layouts { output, filter, .. } = Layouts::planned(problem);
        let (source, target) = (self.holding(input), self.pool.buffer(output.bytes()).unwrap());
        let status = match trial::operation(problem.operation) {
            KFFT_CONVOLVE => {
                let filter = self.holding(&filter.precision.random(filter.bytes(), &mut Random::new(1, 0)));
                kfft_queue_convolve(self.queue.raw, plan.raw, filter.raw, source.raw, target.raw)
            }
            direction => kfft_queue_fft(self.queue.raw, plan.raw, direction, source.raw, target.raw),
        };
        succeed(status).unwrap();
        self.contents(&target, output.bytes())
    }
}

impl Drop for Harness {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.queue.finish().unwrap();
            self.device.no_warnings().unwrap();
            ordering::check(&self.logged(KFFT_LOG_TRACE)).unwrap_or_else(|fault| panic!("{fault}"));
        }
        self.closing = Some(Alone::wait());
    }
}

pub fn random_input(problem: &Problem) -> Vec<u8> {
    problem.precision.random(Layouts::planned(problem).input.bytes(), &mut Random::new(0, 0))
}

/// Asserts a refusal with this status, whose sentence has all of `words`.
#[track_caller]
pub fn assert_refused<T>(outcome: Result<T>, expected: kfft_status, words: &[&str]) {
    let Err(Error::Library { status, name, sentence }) = outcome else { panic!("no refusal for {words:?}") };
    assert_eq!(status, expected, "{name}: {sentence}");
    assert!(words.iter().all(|word| sentence.contains(word)), "{sentence:?} lacks one of {words:?}");
}
