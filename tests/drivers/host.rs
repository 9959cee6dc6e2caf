//! Host arrays that are larger than the device's memory, with the default budget.

use crate::stand_in::*;
use crate::support::signals::*;
use crate::support::*;

const POINTS: usize = 16;
const COPIES: usize = 48 * MIB / (8 * POINTS * 3);

/// Gives the most device memory that the driver saw in use.
fn transform_48_mib(device: &TestDevice) -> usize {
    let (rows, mut most) = (signal(1, 3 * POINTS), 0);
    let builder = Plan::builder(Kind::Complex, Precision::F32, &[3 * COPIES, POINTS]).axes(&[1]);
    let (plan, mut data) = (builder.prepare(Prepare::NOTHING).build(device).unwrap(), rows.repeat(COPIES));
    let arguments = HostArguments::in_place(&mut data).progress(|_| {
        most = most.max(seen().bytes_by_type[0]);
        std::ops::ControlFlow::Continue(())
    });
    plan.execute_host(Operation::Forward, arguments).unwrap();
    assert_accurate(&data, &spectrum(&rows, POINTS).repeat(COPIES));
    most
}

#[test]
fn a_small_heap_or_a_small_largest_buffer_is_enough() {
    let small_buffers = Pose::nvidia().with(|pose| pose.max_buffer_bytes = 2 * MIB);
    for pose in [Pose::nvidia().with_heap(6 * MIB), small_buffers] {
        pose.run(|device| assert!(transform_48_mib(&device) < 48 * MIB));
    }
}

#[test]
fn memory_that_others_hold_is_left_to_them() {
    Pose::nvidia().with_heap(64 * MIB).run(|device| {
        let _held = device.pool().buffer(60 * MIB);
        assert!(transform_48_mib(&device) <= 64 * MIB);
    });
}
