//! An application's buffers as operands, with and without device addresses.

use ash::vk::BufferUsageFlags as Usage;

use crate::support::signals::*;
use crate::support::*;

pub const COPIED: Usage = Usage::from_raw(Usage::TRANSFER_SRC.as_raw() | Usage::TRANSFER_DST.as_raw());
pub const DIRECT: Usage = Usage::from_raw(COPIED.as_raw() | Usage::SHADER_DEVICE_ADDRESS.as_raw());

/// `tests/transforms` checks the values in the library's own buffers, so these need only be the same bits.
#[test]
fn transforms_give_the_same_bits_and_spare_the_same_gaps_in_any_buffer() {
    let mut application = Application::new();
    let device = application.adopt_with(small_workgroups()).unwrap();
    let (pool, queue, original) = (device.pool(), device.queue(), signal(1, 60_000));
    let rows = |kind, n: usize, [signal, spectrum]: [[isize; 2]; 2]| {
        let builder = Plan::builder(kind, Precision::F32, &[2, n]).axes(&[1]).prepare(Prepare::NOTHING);
        builder.signal_strides(&signal).spectrum_strides(&spectrum).build(&device).unwrap()
    };
    let packed = rows(Kind::Complex, 100, [[0; 2]; 2]);
    let strided = rows(Kind::Complex, 100, [[-103, 1], [210, 2]]);
    let padded = rows(Kind::Real, 100, [[102, 1], [51, 1]]);
    let long = rows(Kind::Complex, 1 << 14, [[0; 2]; 2]);
    for (plan, operation, input_offset, output_offset, window_offset) in [
        (&packed, Operation::Forward, 0, 1600, None),
        (&packed, Operation::Forward, 4, 4, Some(8004)),
        (&packed, Operation::Inverse, 16, 32, None),
        (&packed, Operation::Convolve, 0, 0, None),
        (&strided, Operation::Forward, 0, 4000, None),
        (&strided, Operation::Inverse, 800, 0, None),
        (&padded, Operation::Forward, 8, 8, None),
        (&padded, Operation::Inverse, 8, 8, None),
        (&long, Operation::Forward, 0, 0, None),
    ] {
        let run = |buffer: &Buffer| {
            let mut arguments = Arguments::new(buffer, buffer).input_offset(input_offset).output_offset(output_offset);
            if operation == Operation::Convolve {
                arguments = arguments.filter(buffer).filter_offset(10_000);
            }
            if let Some(offset) = window_offset {
                arguments = arguments.window(buffer).window_offset(offset);
            }
            queue.execute(plan, operation, &arguments).unwrap();
            queue.contents(buffer)
        };
        let expected = run(&queue.upload(&pool, &original).unwrap());
        assert!(expected != original);
        for usage in [DIRECT, COPIED] {
            let wrapped = application.buffer(usage, &original).wrap(&device).unwrap();
            assert_bytes(&run(&wrapped), &expected, (usage, operation, input_offset, output_offset));
        }
    }
}

#[test]
fn copies_and_fills_reach_a_buffer_without_addresses_through_any_of_its_handles() {
    let mut application = Application::new();
    let device = application.adopt();
    let (mut model, first, second) = (noise(1, 1003), device.queue(), device.queue());
    let native = application.buffer(COPIED, &model);
    let (one, other) = (native.wrap(&device).unwrap(), native.wrap(&device).unwrap());
    first.copy(&one, 3, &other, 50, 700).unwrap();
    model.copy_within(3..703, 50);
    second.fill(&other, 1, 99, &[1, 2, 3]).unwrap();
    model[1..100].copy_from_slice(&[1, 2, 3].repeat(33));
    first.fill_from(&one, 98, 5, &one, 503, 500).unwrap();
    let pattern = model[98..103].repeat(100);
    model[503..].copy_from_slice(&pattern);
    assert_bytes(&second.contents(&other), &model, "both handles");
    assert!(ordering::check(&device.trace()).unwrap() > 5);
}

#[test]
fn a_command_that_needs_a_missing_usage_is_refused() {
    let mut application = Application::new();
    let device = application.adopt();
    let (queue, plan, original) = (device.queue(), device.plan_1d(1, 8).unwrap(), signal(1, 8));
    let wrap = |usage| application.buffer(usage, &original).wrap(&device).unwrap();
    let (source, addressed, own) =
        (wrap(Usage::TRANSFER_SRC), wrap(Usage::SHADER_DEVICE_ADDRESS), device.pool().buffer(64));
    let invalid = Status::InvalidArgument;
    assert_fails(queue.forward(&plan, &own, &source), invalid, &["VK_BUFFER_USAGE_TRANSFER_DST_BIT"]);
    assert_fails(queue.set(&source, 0), invalid, &["TRANSFER_DST"]);
    assert_fails(queue.fetch(&addressed, 0, 8), invalid, &["TRANSFER_SRC"]);
    assert_fails(source.address(), invalid, &["SHADER_DEVICE_ADDRESS"]);
    assert_eq!(queue.held(), (0, 0));
    for input in [source, addressed] {
        queue.forward(&plan, &input, &own).unwrap();
        assert_accurate(&queue.contents(&own), &spectrum(&original, 8));
    }
}

#[test]
fn the_application_may_read_its_own_mapping_once_the_queue_has_finished() {
    let mut application = Application::new();
    let (device, native) = (application.adopt(), application.buffer(DIRECT, &[0; 8]));
    let queue = device.queue();
    queue.set(&native.wrap(&device).unwrap(), 3).and_then(|()| queue.finish()).unwrap();
    assert_eq!((native.contents(), device.traced("host-barrier")), (vec![3; 8], 1));
}
