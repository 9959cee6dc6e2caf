//! Fails the Nth call to the driver, in a scenario that makes every kind of call.

use kestrelfft_verify::cases::problem;
use kestrelfft_verify::trial::plan_builder;

use crate::driver::{self, Context, ILLEGAL_ADDRESS, OUT_OF_MEMORY, UNKNOWN};
use crate::job::{self, Job, SIMPLE};
use crate::stream::{Mode, Stream};
use crate::support::stand_in::{alone, alone_with};
use crate::support::*;

/// Tiny, but it needs tables and scratch.
const PROBLEM: &str = "c2c:f32:12:batch=2:in-place:spectrum-strides=1,2";

/// Makes a call, and may repeat it.
type Step<'a> = dyn Fn(&mut dyn FnMut() -> Result<()>) -> Result<()> + 'a;

fn scenario(step: &Step) -> Result<()> {
    fn made<T>(step: &Step, make: impl Fn() -> Result<T>) -> Result<T> {
        let mut result = None;
        step(&mut || make().map(|value| result = Some(value))).map(|()| result.unwrap())
    }
    made(step, Device::list_cuda)?;
    let device = made(step, || Device::builder().index(0).open_cuda())?;
    let (stream, build) = (CudaStream::legacy(&device), |text| plan_builder(&problem(text)).build(&device));
    let plan = made(step, || build(PROBLEM))?;
    made(step, || CudaMemory::new(&device, Memory::Host, 8))?;
    let mut job = made(step, || Job::in_memory(&device, Memory::Device, PROBLEM))?;
    job.scratch_bytes(&plan);
    step(&mut || job.load(&stream).and_then(|()| job.execute(&plan, &stream)).and_then(|()| job.check(&stream)))?;
    let (signal, mut spectrum) = (signals::signal(1, 2 * 12), [0u8; 8 * 2 * 12]);
    let rows = made(step, || build("c2c:f32:12:batch=2:prepare=32"))?;
    step(&mut || rows.forward_host(&signal, &mut spectrum))?;
    signals::assert_accurate(&spectrum, &signals::spectrum(&signal, 12));
    made(step, || device.export_tuning())?;
    step(&mut || device.finish().and_then(|()| device.trim()))
}

/// Runs `trial` with each call in turn failing, and with none. Returns how many calls there were.
fn sweep(status: usize, mut trial: impl FnMut(usize)) -> usize {
    let fails = |&nth: &usize| {
        driver::fail(c"any", nth, status);
        trial(nth);
        driver::stop_failing()
    };
    // The tests of devices cover a driver that does not start.
    Device::list_cuda().unwrap();
    (1..).take_while(fails).count()
}

#[test]
fn after_any_failed_call_of_the_stand_in_a_retry_works_and_nothing_leaks() {
    alone(|| {
        let shortages = [Status::OutOfDeviceMemory, Status::OutOfHostMemory];
        for (status, name, due) in [(OUT_OF_MEMORY, "memory", &shortages[..]), (UNKNOWN, "CUDA_ERROR_UNKNOWN", &[])] {
            let refusals = std::cell::Cell::new(0);
            let calls = sweep(status, |nth| {
                let outcome = scenario(&|step| {
                    let Err(failure) = step() else { return Ok(()) };
                    refusals.set(refusals.get() + 1);
                    let is_due =
                        failure.sentence().contains(name) && (due.is_empty() || due.contains(&failure.status()));
                    assert!(is_due, "call {nth}: {failure:?}");
                    step()
                });
                assert_eq!((outcome, driver::all_live()), (Ok(()), 0), "call {nth} with the status {status}");
            });
            println!("{} of {calls} failures with the status {status} led to a refusal", refusals.get());
            assert!(refusals.get() > 50 && driver::current() == 0);
        }
    });
}

/// Measuring repeats its calls thousands of times, so only the first of each are failed.
#[test]
fn a_failed_call_of_the_stand_in_while_measuring_leaks_nothing() {
    alone(|| {
        let events = [c"cuEventCreate", c"cuEventRecord", c"cuEventSynchronize", c"cuEventElapsedTime"];
        let others = [c"cuLaunchHostFunc", c"cuLaunchKernel", c"cuMemAlloc_v2", c"cuStreamCreate", c"cuMemcpyAsync"];
        for (function, nth) in events.into_iter().chain(others).flat_map(|function| [(function, 1), (function, 2)]) {
            let device = job::open();
            driver::fail(function, nth, UNKNOWN);
            let outcome = plan_builder(&problem("c2c:f32:24:batch=40:measure")).build(&device);
            assert!(driver::stop_failing(), "{function:?}");
            assert!(
                outcome.is_err_and(|failure| failure.sentence().contains(function.to_str().unwrap())),
                "{function:?}"
            );
            job::assert_works(&device, "c2c:f32:24:batch=40");
            drop(device);
            assert_eq!(driver::all_live(), 0, "{function:?}");
        }
    });
}

#[test]
fn a_sticky_error_at_any_call_of_the_stand_in_loses_the_device_and_spares_the_next() {
    // Scratch cannot be freed in a stream of such a context.
    alone_with(&[("FAKE_CUDA_LEAKS", "0")], || {
        let calls = sweep(ILLEGAL_ADDRESS, |nth| {
            if let Err(failure) = scenario(&|step| step()) {
                assert_eq!(failure.status(), Status::DeviceLost, "call {nth}: {failure:?}");
            }
            assert_eq!([c"context", c"pool"].map(driver::live), [0, 0], "call {nth}");
        });
        assert!(calls > 50 && driver::current() == 0);
        job::assert_works(&Context::new().adopt(), SIMPLE);
    });
}

#[test]
fn a_failed_call_of_the_stand_in_inside_a_capture_leaks_nothing() {
    alone(|| {
        let device = job::open();
        let (stream, mut job) = (Stream::new(&device), Job::new(&device, PROBLEM));
        let before = driver::all_live();
        for nth in 1.. {
            let (plan, mut failed, mut outcome) = (job::unprepared_plan(&device, PROBLEM), false, Ok(()));
            let graph = stream.capture(Mode::Global, || {
                driver::fail(c"any", nth, UNKNOWN);
                outcome = job.execute(&plan, &stream);
                failed = driver::stop_failing();
            });
            if outcome.is_ok() {
                job.load(&stream).unwrap();
                stream.replay(&graph);
                job.check(&stream).unwrap();
            }
            drop((graph, plan));
            driver::await_user_objects();
            device.trim().unwrap();
            assert_eq!(driver::all_live(), before, "call {nth}");
            if !failed {
                return assert!(nth > 10 && outcome.is_ok());
            }
        }
    });
}
