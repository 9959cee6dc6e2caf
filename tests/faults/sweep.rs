//! Fails the Nth Vulkan call of a scenario that uses every kind of handle.

use std::cell::Cell;

use ash::vk;

use crate::driver::{ALWAYS, Driver};
use crate::support::signals::*;
use crate::support::*;

const POINTS: usize = 6;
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
    fn check_status(&self, failure: &Error) {
        let expected = match self.code {
            vk::Result::ERROR_DEVICE_LOST => &[Status::DeviceLost][..],
            _ => &[Status::OutOfDeviceMemory, Status::OutOfHostMemory],
        };
        assert!(expected.contains(&failure.status()) && !failure.sentence().is_empty(), "{failure:?}");
    }

    fn disarm(&self) {
        self.injected.set(self.injected.get() + inject_faults(None, 0, 0, 0));
    }

    /// Makes a call, and again after a passing fault. None ends the scenario. `read_kept` reads data from before.
    fn step<T>(&self, read_kept: &dyn Fn() -> Result<Vec<u8>>, mut call: impl FnMut() -> Result<T>) -> Option<T> {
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
    let builder = profile::builder().flags(DeviceFlags::FORCE_STAGING);
    run.step(nothing_yet, || stage.application.adopt_with(builder.clone()))?;
    let device = run.step(nothing_yet, || TestDevice::with(builder.clone()))?;
    let [first, second] = [(); 2].map(|()| run.step(nothing_yet, || Queue::new(&device)));
    let (first, second, pool) = (first?, second?, run.step(nothing_yet, || Pool::new(&device))?);
    let kept = run.step(nothing_yet, || <Buffer>::new(&pool, 40))?;
    run.step(nothing_yet, || first.write(&kept, 0, &KEPT))?;
    macro_rules! step {
        ($call:expr) => {
            run.step(&|| second.fetch(&kept, 0, 40), || $call)?
        };
    }

    // Every step has an effect that would show if a refused call had it too.
    let original = signal(1, POINTS);
    let (plan, kernel) = (step!(device.plan_1d(1, POINTS)), step!(device.kernel(&stage.doubling)));
    let shared = step!(<Buffer>::with_flags(&pool, 8 * POINTS, BufferFlags::EXPORTABLE));
    let (exported, semaphore) = (step!(shared.export()), step!(Semaphore::new(&device)));
    let (imported, start) = (step!(device.import(&exported)), step!(first.mark()));
    step!(first.write(&shared, 0, &original));
    step!(first.wait_semaphore(&semaphore, 1));
    step!(first.run(&kernel, Dispatch::new([2 * POINTS as u32, 1, 1]).bind(0, 0, &shared, Access::ReadWrite)));
    step!(semaphore.signal(1));
    step!(second.forward(&plan, &shared, &shared));
    step!(second.signal_semaphore(&semaphore, 2));
    step!(semaphore.wait(2));
    let doubled = bytes(floats(&original).iter().map(|value| 2.0 * value));
    assert_accurate(&step!(first.fetch(&imported, 0, 8 * POINTS)), &spectrum(&doubled, POINTS));
    let end = step!(first.mark());
    step!(first.elapsed(start, end));

    let (long, pattern) = (step!(<Buffer>::new(&pool, 3 * MIB)), noise(2, 3 * MIB));
    // SAFETY: the pages outlive the device, and only the buffer reaches them.
    let host = step!(unsafe { Buffer::import_host(&device, stage.pages.0.as_mut_ptr(), 65536) });
    step!(first.write(&long, 0, &pattern));
    step!(second.copy(&long, 0, &long, 5, 1000));
    step!(first.fill(&long, 1005, 99, &[1, 2, 3]));
    step!(first.copy(&long, 0, &host, 0, 65536));
    let expected = [&pattern[..5], &pattern[..1000], &[1, 2, 3].repeat(33), &pattern[1104..]].concat();
    assert_bytes(&step!(host.mapped(|bytes| bytes.to_vec())), &expected[..65536], "the mapping");
    assert_bytes(&step!(second.fetch(&long, 0, 3 * MIB)), &expected, "the long read");

    let zeros = step!(<Buffer>::new(&pool, 8 * POINTS));
    step!(Execution::new(&plan, Operation::Inverse, &Arguments::new(&zeros, &shared)));
    let blob = step!(device.export_tuning());
    // SAFETY: the blob is as it was exported.
    step!(unsafe { device.import_tuning(&blob) });
    step!(device.trim());
    step!(device.finish());
    assert_eq!(step!(first.fetch(&kept, 0, 40)), KEPT);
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
