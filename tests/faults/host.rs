//! Fails the Nth Vulkan call of a transform of host arrays.

use crate::driver::Driver;
use crate::run::{self, KEPT, Run};
use crate::support::signals::*;
use crate::support::*;

const ROWS: usize = 40;
const POINTS: usize = 6;

fn scenario(run: &Run) -> Option<()> {
    let device = TestDevice::with_flags(DeviceFlags::FORCE_STAGING);
    let (queue, pool, input) = (device.queue(), device.pool(), signal(1, ROWS * POINTS));
    let (kept, mut output) = (queue.upload(&pool, &KEPT).unwrap(), vec![0u8; input.len()]);
    let builder = Plan::builder(Kind::Complex, Precision::F32, &[ROWS, POINTS]).axes(&[1]).prepare(Prepare::NOTHING);
    let plan = builder.build(&device).unwrap();
    macro_rules! step {
        ($call:expr) => {
            run.step(&|| queue.fetch(&kept, 0, KEPT.len()), || $call)?
        };
    }

    run.arm();
    let whole = step!(plan.prepare_host(Operation::Forward, &HostArguments::empty()));
    let budget = whole.device_bytes.midpoint(whole.least_device_bytes);
    step!(plan.execute_host(Operation::Forward, HostArguments::new(&input, &mut output).max_device_bytes(budget)));
    assert_accurate(&output, &spectrum(&input, POINTS));
    Some(())
}

fn sweep(stride: u64) {
    let _driver = Driver::take();
    run::sweep(stride, 20, scenario);
}

#[test]
fn a_fault_at_a_sample_of_their_calls_is_survived() {
    sweep(13);
}

#[test]
#[ignore = "`make test-long` runs it"]
fn a_fault_at_any_of_their_calls_is_survived() {
    sweep(1);
}
