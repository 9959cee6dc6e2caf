//! Fails the Nth Vulkan call of a scenario that uses every kind of handle.

use std::cell::Cell;

use ash::vk;

use crate::support::signals::*;
use crate::support::*;
use crate::{ALWAYS, Driver};

const POINTS: u64 = 6;
const KEPT: [u8; 40] = [0x5a; 40];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Span {
    Once,
    /// From then on, until a call has been refused twice.
    AWhile,
    /// From then on, the releases included.
    ForGood,
}

const FAULTS: [(vk::Result, Span); 5] = [
    (vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, Span::Once),
    (vk::Result::ERROR_OUT_OF_HOST_MEMORY, Span::AWhile),
    (vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, Span::ForGood),
    (vk::Result::ERROR_DEVICE_LOST, Span::Once),
    (vk::Result::ERROR_DEVICE_LOST, Span::ForGood),
];

struct Run {
    code: vk::Result,
    span: Span,
    /// By settings that have been replaced.
    injected: Cell<u64>,
}

impl Run {
    fn check_status(&self, failure: &Failure) {
        let expected = match self.code {
            vk::Result::ERROR_DEVICE_LOST => &[KFFT_ERROR_DEVICE_LOST][..],
            _ => &[KFFT_ERROR_OUT_OF_DEVICE_MEMORY, KFFT_ERROR_OUT_OF_HOST_MEMORY],
        };
        assert!(expected.contains(&failure.status) && !failure.sentence.is_empty(), "{failure:?}");
    }

    fn disarm(&self) {
        self.injected.set(self.injected.get() + inject_faults(None, 0, 0, 0));
    }

    /// Makes a call, and again after a passing fault. None ends the scenario. `read_kept` reads data from before.
    fn step<T>(&self, read_kept: &dyn Fn() -> Outcome<Vec<u8>>, mut call: impl FnMut() -> Outcome<T>) -> Option<T> {
        let is_loss = self.code == vk::Result::ERROR_DEVICE_LOST;
        for _ in 0..if self.span == Span::Once { 1 } else { 2 } {
            match call() {
                Ok(done) => return Some(done),
                Err(failure) => self.check_status(&failure),
            }
            match read_kept() {
                Ok(kept) => assert_eq!(kept, KEPT),
                Err(failure) => self.check_status(&failure),
            }
        }
        if is_loss || self.span == Span::ForGood {
            return None;
        }
        self.disarm();
        assert_eq!(read_kept().unwrap(), KEPT);
        Some(call().expect("a retry works once the fault has passed"))
    }
}

/// What is prepared once for all runs.
struct Stage {
    application: Application,
    doubling: Vec<u8>,
    pages: Box<Pages>,
}

fn scenario(run: &Run, stage: &mut Stage) -> Option<()> {
    let nothing_yet = &|| Ok(KEPT.to_vec());
    let desc = kfft_device_desc { flags: KFFT_DEVICE_FORCE_STAGING, ..Default::default() };
    run.step(nothing_yet, || stage.application.adopt_with(desc, |_| ()))?;
    let device = run.step(nothing_yet, || Device::with(desc))?;
    let [first, second] = [(); 2].map(|()| run.step(nothing_yet, || device.queue_with(Default::default())));
    let (first, second, pool) = (first?, second?, run.step(nothing_yet, || device.pool_with(Default::default()))?);
    let kept = run.step(nothing_yet, || pool.buffer_with(40, 0))?;
    run.step(nothing_yet, || first.write(&kept, 0, &KEPT))?;
    macro_rules! step {
        ($call:expr) => {
            run.step(&|| second.read(&kept, 0, 40), || $call)?
        };
    }

    // Every step has an effect that would show if a refused call had it too.
    let original = signal(1, POINTS);
    let (plan, kernel) = (step!(device.plan_1d(1, POINTS)), step!(device.kernel(&stage.doubling)));
    let shared = step!(pool.buffer_with(8 * POINTS, KFFT_BUFFER_EXPORTABLE));
    let ((exported, _file), semaphore) = (step!(shared.export()), step!(device.semaphore_with(0)));
    let (imported, start) = (step!(device.import(&exported)), step!(first.mark()));
    step!(first.write(&shared, 0, &original));
    step!(first.await_signal(&semaphore, 1));
    step!(first.dispatch(
        &kernel,
        &[shared.bound(0, KFFT_ACCESS_READ | KFFT_ACCESS_WRITE)],
        &[],
        [2 * POINTS as u32, 1, 1]
    ));
    step!(semaphore.signal(1));
    step!(second.fft(&plan, KFFT_FORWARD, &shared, &shared));
    step!(second.signal(&semaphore, 2));
    step!(semaphore.wait(2, KFFT_FOREVER));
    let doubled = bytes(floats(&original).iter().map(|value| 2.0 * value));
    assert_accurate(&step!(first.read(&imported, 0, 8 * POINTS)), &spectrum(&doubled, POINTS));
    let end = step!(first.mark());
    step!(first.elapsed(start, end));

    let (long, pattern) = (step!(pool.buffer_with(3 * MIB, 0)), noise(2, 3 * MIB));
    let host = step!(device.import_host(stage.pages.0.as_mut_ptr(), 65536));
    step!(first.write(&long, 0, &pattern));
    step!(second.copy(&long, 0, &long, 5, 1000));
    step!(first.fill(&long, 1005, 99, &[1, 2, 3]));
    step!(first.copy(&long, 0, &host, 0, 65536));
    let expected = [&pattern[..5], &pattern[..1000], &[1, 2, 3].repeat(33), &pattern[1104..]].concat();
    assert_bytes(&step!(host.mapped(|bytes| bytes.to_vec())), &expected[..65536], "the mapping");
    assert_bytes(&step!(second.read(&long, 0, 3 * MIB)), &expected, "the long read");

    let zeros = step!(pool.buffer_with(8 * POINTS, 0));
    step!(plan.execution(KFFT_INVERSE, &Default::default(), &zeros, &shared));
    let blob = step!(device.export_tuning());
    step!(device.import_tuning(&blob));
    step!(check(kfft_device_trim(device.raw)));
    step!(check(kfft_device_finish(device.raw, KFFT_FOREVER)));
    assert_eq!(step!(first.read(&kept, 0, 40)), KEPT);
    Some(())
}

/// Tries each kind of fault at every `stride`th call. The layers report what leaks on a device when it closes.
fn sweep(stride: u64) {
    let _driver = Driver::take();
    let doubling = glsl("layout(binding = 0) buffer B { float x[]; }; void main() { x[gl_WorkGroupID.x] *= 2; }");
    let mut stage = Stage { application: Application::new(), doubling, pages: Box::new(Pages([0; 65536])) };
    let (mut runs, mut descriptors, mut longest) = (0, None, 0);
    for ((code, span), first) in FAULTS.into_iter().zip(0..) {
        for n in (first * stride / FAULTS.len() as u64..).step_by(stride as usize) {
            let run = Run { code, span, injected: Cell::new(0) };
            inject_faults(None, n, if span == Span::Once { 1 } else { ALWAYS }, code.as_raw());
            let attempt = std::panic::AssertUnwindSafe(|| scenario(&run, &mut stage));
            let outcome = std::panic::catch_unwind(attempt).unwrap_or_else(|_| panic!("{code:?} {span:?} at call {n}"));
            run.disarm();
            let left = (held_bytes(), open_descriptors());
            assert_eq!(left, (0, *descriptors.get_or_insert(left.1)), "{code:?} {span:?} at call {n}");
            if run.injected.get() == 0 {
                assert!(outcome.is_some() && n > 100);
                break;
            }
            (runs, longest) = (runs + 1, longest.max(n + 1));
        }
    }
    println!("{runs} runs with a fault, at up to call {longest}");
}

#[test]
fn a_fault_at_a_sample_of_the_calls_is_survived() {
    sweep(23);
}

#[test]
#[ignore = "takes minutes; `make test-long` runs it"]
fn a_fault_at_any_call_is_survived() {
    sweep(1);
}
