//! Dispatches of the caller's kernels: their results, their order and their refusals.

use crate::call;
use crate::support::raw::bound;
use crate::support::signals::{bytes, floats, words};
use crate::support::*;

pub const SCALE: &str = "
layout(local_size_x = 4) in;
layout(binding = 0) buffer In { float x[]; };
layout(binding = 3) writeonly buffer Out { float header; float y[]; };
layout(binding = 5) buffer Idle { float unused; };
layout(push_constant) uniform Arguments { float factor; };
void main() { y[gl_GlobalInvocationID.x] = factor * x[gl_GlobalInvocationID.x]; }";

pub const ADD: &str = "
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 1) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(push_constant) uniform Arguments { uint step; Words from; Words to; };
void main() { uint i = gl_WorkGroupID.x + 2 * gl_WorkGroupID.y + 4 * gl_WorkGroupID.z; to.at[i] = from.at[i] + step; }";

const READ: u32 = KFFT_ACCESS_READ;
const WRITE: u32 = KFFT_ACCESS_WRITE;

fn addressed(buffer: &Buffer, push_offset: u32, access: u32) -> kfft_kernel_buffer {
    kfft_kernel_buffer { pass: KFFT_PASS_ADDRESS, push_offset, ..bound(buffer, 0, access) }
}

#[test]
fn bindings_take_views_and_keep_the_zeros_of_what_is_not_written() {
    let device = TestDevice::open();
    let (pool, queue, kernel) = (device.pool(), device.queue(), device.kernel(&glsl(SCALE)).unwrap());
    queue.set(&pool.buffer(1024), 0xff).unwrap();
    let (output, input) = (pool.buffer(1024), queue.upload(&pool, &bytes([1.0, 2.0, 3.0, 4.0])).unwrap());

    let view = output.view(256, 24).unwrap();
    queue
        .run(
            &kernel,
            Dispatch::new([1; 3])
                .bind(0, 0, &input, Access::Read)
                .bind(0, 5, &input, Access::Read)
                .bind(0, 3, &view, Access::Write)
                .push_bytes(&bytes([2.0])),
        )
        .unwrap();
    drop((kernel, input));
    device.trim().unwrap();
    assert_eq!(floats(&queue.fetch(&output, 252, 32).unwrap()), [0.0, 0.0, 2.0, 4.0, 6.0, 8.0, 0.0, 0.0]);
}

#[test]
fn dispatches_by_address_are_ordered_across_queues() {
    let device = TestDevice::open();
    let (pool, kernel, queues) = (device.pool(), device.kernel(&glsl(ADD)).unwrap(), [device.queue(), device.queue()]);
    let (mut data, mut random) = (pool.buffer(32), fastrand::Rng::with_seed(1));
    for step in 1..=50u32 {
        let next = <Buffer>::with_flags(&pool, 32, BufferFlags::UNINITIALIZED).unwrap();
        let dispatch = Dispatch::new([2; 3]).address(8, &data, Access::Read).address(16, &next, Access::Overwrite);
        random.choice(&queues).unwrap().run(&kernel, dispatch.push(&step)).unwrap();
        data = next;
    }
    assert_eq!(words(&queues[0].contents(&data)), [1275; 8]);
    assert!(ordering::check(&device.trace()).unwrap() > 100);
}

#[test]
fn each_dispatch_in_flight_has_its_own_bindings_in_every_set() {
    let source = "
        layout(set = 0, binding = 1) readonly buffer In { uint x; };
        layout(set = 2, binding = 1) buffer Out { uint y; };
        void main() { atomicAdd(y, x); }";
    let device = TestDevice::open();
    let (pool, queue, kernel) = (device.pool(), device.queue(), device.kernel(&glsl(source)).unwrap());
    let inputs = Vec::from_iter((1..=70u32).map(|value| queue.upload(&pool, &value.to_ne_bytes()).unwrap()));
    let sum = pool.buffer(4);
    for input in inputs.iter().chain(&inputs) {
        queue
            .run(&kernel, Dispatch::new([1; 3]).bind(0, 1, input, Access::Read).bind(2, 1, &sum, Access::ReadWrite))
            .unwrap();
    }
    assert_eq!(words(&queue.contents(&sum)), [70 * 71]);
}

#[test]
fn a_dispatch_is_one_command_of_the_bytes_that_it_writes() {
    let device = TestDevice::open();
    let (pool, kernel, queue) = (device.pool(), device.kernel(&glsl(ADD)).unwrap(), device.bounded_queue(0, 40));
    let (small, large) = (pool.buffer(32), pool.buffer(44));
    let add = |from: &Buffer, to: &Buffer, groups| {
        queue.run(
            &kernel,
            Dispatch::new(groups).address(8, from, Access::Read).address(16, to, Access::Write).push_bytes(&[1; 4]),
        )
    };
    assert_fails(add(&small, &large, [1; 3]), Status::QueueByteLimit, &["44"]);
    add(&large, &small, [1, 0, 1]).and_then(|()| add(&large, &small, [1; 3])).unwrap();
    assert_eq!(queue.held(), (1, 32));
}

#[test]
fn a_call_that_does_not_match_the_interface_is_refused() {
    let device = TestDevice::with(profile::builder().max_groups(9)).unwrap();
    let (pool, queue) = (device.pool(), device.queue());
    let [scale, add] = [SCALE, ADD].map(|source| device.kernel(&glsl(source)).unwrap());
    let (x, y) = (pool.buffer(64), pool.buffer(64));
    let (tiny, skewed, unset) = (
        y.view(0, 3).unwrap(),
        y.view(1, 32).unwrap(),
        <Buffer>::with_flags(&pool, 64, BufferFlags::UNINITIALIZED).unwrap(),
    );
    let (input, output) = (bound(&x, 0, READ), bound(&y, 3, WRITE));
    let (from, to) = (addressed(&x, 8, READ), addressed(&y, 16, WRITE));
    let stray = [[0; 16].as_slice(), &y.address().unwrap().to_ne_bytes()].concat();
    let cases: [(_, &[kfft_kernel_buffer], &[u8], _); 19] = [
        (&scale, &[input], &[0; 4], "set 0 binding 3, but no buffer"),
        (
            &scale,
            &[input, output, bound(&x, 1, READ)],
            &[0; 4],
            "buffers[2] is for set 0 binding 1, which the module does not have",
        ),
        (&scale, &[input, output, output], &[0; 4], "already fills"),
        (&scale, &[input, bound(&y, 3, READ)], &[0; 4], "which the kernel writes"),
        (&scale, &[bound(&x, 0, KFFT_ACCESS_OVERWRITE), output], &[0; 4], "never writes"),
        (&scale, &[input, output, bound(&x, 5, KFFT_ACCESS_OVERWRITE)], &[0; 4], "unused"),
        (&scale, &[input, bound(&tiny, 3, WRITE)], &[0; 4], "takes 4 to"),
        (&scale, &[input, bound(&skewed, 3, WRITE)], &[0; 4], "its offset, 1,"),
        (&scale, &[input, bound(&y, 3, 0)], &[0; 4], "buffers[1].access is 0"),
        (&scale, &[input, bound(&y, 3, 5)], &[0; 4], "access is 5"),
        (&scale, &[input, kfft_kernel_buffer { pass: 3, ..output }], &[0; 4], "pass is 3"),
        (&scale, &[input, output], &[0; 3], "push_bytes is 3"),
        (&scale, &[input, output], &[0; 17], "push_bytes is 17"),
        (&add, &[from], &[0; 4], "member at offset 16"),
        (&add, &[from, to], &[], "member at offset 0"),
        (&add, &[from, addressed(&y, 0, WRITE)], &[0; 4], "push_offset is 0"),
        (&add, &[from, addressed(&y, 8, WRITE)], &[0; 4], "push_offset is 8"),
        (&add, &[from, addressed(&y, u32::MAX - 3, WRITE)], &[0; 4], "push_offset is 4294967292"),
        (&add, &[from], &stray, "lies in none of the buffers"),
    ];
    for (kernel, buffers, push, words) in cases {
        let desc = kfft_dispatch_desc {
            buffer_count: buffers.len() as u32,
            buffers: buffers.as_ptr(),
            push: push.as_ptr().cast(),
            push_bytes: push.len() as u64,
            ..Default::default()
        };
        assert_fails(
            call!(kfft_queue_dispatch(queue.as_raw(), kernel.as_raw(), &desc, 1, 1, 1)),
            Status::InvalidArgument,
            &[words],
        );
    }
    assert_fails(
        queue.run(
            &add,
            Dispatch::new([1, 10, 1]).address(8, &x, Access::Read).address(16, &y, Access::Write).push_bytes(&[0; 4]),
        ),
        Status::InvalidArgument,
        &["[1, 10, 1]"],
    );
    assert_fails(
        queue.run(
            &add,
            Dispatch::new([1; 3]).address(16, &y, Access::Write).address(8, &unset, Access::Read).push_bytes(&[0; 4]),
        ),
        Status::Uninitialized,
        &["buffers[1]"],
    );
    assert_eq!((queue.held(), device.traced("op")), ((0, 0), 0));

    queue.set(&x, 1).unwrap();
    queue
        .run(&add, Dispatch::new([1; 3]).address(8, &x, Access::Read).declare(&y, Access::Write).push_bytes(&stray))
        .unwrap();
    assert_eq!(queue.fetch(&y, 0, 5).unwrap(), [1, 1, 1, 1, 0]);
}
