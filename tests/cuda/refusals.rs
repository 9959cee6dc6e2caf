//! What an execution refuses, and the calls that belong to the other back end.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use crate::driver::{self, Context};
use crate::job::{self, Job, SIMPLE, WITH_SCRATCH};
use crate::stream::Stream;
use crate::support::stand_in::{alone, alone_with};
use crate::support::*;

const CONVOLUTION: &str = "c2c:f32:36000:batch=2:convolve:window:in-place";

/// The arguments of `kfft_cuda_execute`.
#[derive(Clone, Copy)]
struct Call {
    desc: kfft_cuda_exec_desc,
    input: *const c_void,
    output: *mut c_void,
    stream: usize,
}

#[test]
fn a_wrong_argument_is_named_and_changes_nothing() {
    alone(|| {
        let (device, context) = (job::open(), Context::new());
        let (plan, stream, stranger) = (job::plan(&device, CONVOLUTION), Stream::new(&device), context.adopt());
        let (mut job, foreign_stream) = (Job::new(&device, CONVOLUTION), Stream::new(&stranger));
        let scratch_bytes = job.scratch_bytes(&plan);
        let (scratch, factors) = (job::memory(&device, scratch_bytes + 16), job::memory(&device, 1 << 20));
        let (data, factors) = (job.input().as_ptr(), factors.as_slice().as_ptr());
        let desc = kfft_cuda_exec_desc {
            filter: factors,
            window: factors,
            scratch: scratch.as_slice().as_ptr(),
            scratch_bytes: scratch_bytes as u64,
            ..Default::default()
        };
        let valid = Call { desc, input: data, output: data, stream: stream.raw };
        let execute = |Call { desc, input, output, stream }| {
            crate::call!(kfft_cuda_execute(plan.as_raw(), KFFT_CONVOLVE, &desc, input, output, stream as _))
        };
        job.load(&stream).unwrap();
        let refuse = |words: &[&str], spoil: &dyn Fn(&mut Call)| {
            let mut call = valid;
            spoil(&mut call);
            println!("{words:?}");
            assert_fails(execute(call), Status::InvalidArgument, words);
            job.assert_input_kept(&stream);
        };
        refuse(&["input", "NULL"], &|call| call.input = null());
        refuse(&["output", "NULL"], &|call| call.output = null_mut());
        refuse(&["filter", "NULL"], &|call| call.desc.filter = null());
        refuse(&["input", "4"], &|call| call.input = data.wrapping_byte_add(2));
        refuse(&["output", "4"], &|call| call.output = data.wrapping_byte_add(1));
        refuse(&["filter", "4"], &|call| call.desc.filter = factors.wrapping_byte_add(2));
        refuse(&["window", "4"], &|call| call.desc.window = factors.wrapping_byte_add(3));
        refuse(&["scratch", "16"], &|call| call.desc.scratch = desc.scratch.wrapping_byte_add(8));
        refuse(&["input", "65535", "576000"], &|call| call.desc.input_bytes = 65535);
        refuse(&["output", "65535", "576000"], &|call| call.desc.output_bytes = 65535);
        refuse(&["filter", "100"], &|call| call.desc.filter_bytes = 100);
        refuse(&["window", "100"], &|call| call.desc.window_bytes = 100);
        refuse(&["scratch", "1000"], &|call| call.desc.scratch_bytes = 1000);
        refuse(&["scratch"], &|call| call.desc.scratch_bytes = 0);
        refuse(&["scratch", "overlap"], &|call| call.desc.scratch = data);
        refuse(&["filter", "overlap"], &|call| call.desc.filter = data);
        refuse(&["batch"], &|call| call.desc.batch = 3);
        refuse(&["stream", "context"], &|call| call.stream = foreign_stream.raw);

        // A GPU that can reach any memory of the process rightly takes it.
        if driver::receive("cuDeviceGetAttribute", &[88, 0]) == 0 {
            let mut plain = vec![0u128; scratch_bytes.max(1 << 20) / 16 + 1];
            let plain = plain.as_mut_ptr().cast::<c_void>();
            refuse(&["input", "pinned"], &|call| call.input = plain);
            refuse(&["output", "pinned"], &|call| call.output = plain);
            refuse(&["filter", "pinned"], &|call| call.desc.filter = plain);
            refuse(&["window", "pinned"], &|call| call.desc.window = plain);
            refuse(&["scratch", "pinned"], &|call| call.desc.scratch = plain);
        }
        execute(valid).unwrap();
        job.assert_solved_by(&plan, &stream);
    });
}

#[test]
fn copying_and_waiting_refuse_a_stream_of_another_context() {
    alone(|| {
        let (device, context) = (job::open(), Context::new());
        let stranger = context.adopt();
        let (job, foreign) = (Job::new(&device, SIMPLE), Stream::new(&stranger));
        // SAFETY: the stream is alive.
        let stream = unsafe { CudaStream::from_raw(&device, foreign.raw as _) };
        assert_fails(stream.copy(job.input(), job.output()), Status::InvalidArgument, &["stream", "context"]);
        assert_fails(stream.finish(), Status::InvalidArgument, &["stream", "context"]);
    });
}

#[test]
fn rust_refuses_the_plans_and_memory_of_another_device_and_empty_slices() {
    alone(|| {
        let (device, other) = (job::open(), job::open());
        let (job, plan, stream) = (Job::new(&device, SIMPLE), job::plan(&device, SIMPLE), CudaStream::legacy(&device));
        assert_fails(job.execute(&job::plan(&other, SIMPLE), &stream), Status::InvalidArgument, &["plan", "device"]);
        assert_fails(Job::new(&other, SIMPLE).execute(&plan, &stream), Status::InvalidArgument, &["input", "device"]);
        // In C, a size of 0 would go unchecked.
        let empty = job.output().slice(0, 0).unwrap();
        assert_fails(stream.forward(&plan, job.input(), empty), Status::InvalidArgument, &["output"]);
    });
}

#[test]
fn a_launch_that_the_stand_in_fails_gets_its_status() {
    alone(|| {
        let device = job::open();
        let (plan, stream) = (job::plan(&device, WITH_SCRATCH), CudaStream::legacy(&device));
        let mut job = Job::new(&device, WITH_SCRATCH);
        job.load(&stream).unwrap();
        driver::fail(c"cuLaunchKernel", 2, 701);
        assert_fails(job.execute(&plan, &stream), Status::Internal, &["cuLaunchKernel", "OUT_OF_RESOURCES"]);
        job.assert_solved_by(&plan, &stream);

        driver::fail(c"cuStreamSynchronize", 1, driver::ILLEGAL_ADDRESS);
        assert_fails(stream.finish(), Status::DeviceLost, &["ILLEGAL_ADDRESS"]);
        assert_fails(job.execute(&plan, &stream), Status::DeviceLost, &["ILLEGAL_ADDRESS"]);
    });
}

#[test]
fn a_cuda_device_has_no_pools_queues_kernels_or_semaphores() {
    alone(|| {
        let device = job::open();
        let outcomes = [
            Pool::new(&device).map(drop),
            Queue::new(&device).map(drop),
            Semaphore::new(&device).map(drop),
            device.vulkan().map(drop),
            device.with_vulkan_queue(drop),
            device.finish_timeout(std::time::Duration::from_secs(1)),
        ];
        outcomes.into_iter().for_each(|outcome| assert_fails(outcome, Status::Unsupported, &["CUDA"]));
    });
}

#[test]
fn beside_the_stand_in_a_vulkan_device_and_its_plans_are_refused_and_refuse() {
    alone_with(&[("KFFT_DEVICE", "llvmpipe")], || {
        let (cuda, vulkan) = (job::open(), Device::open().unwrap());
        assert!(!vulkan.info().unwrap().features.contains(Features::CUDA));
        let (job, stream) = (Job::new(&cuda, SIMPLE), CudaStream::legacy(&vulkan));
        let (queue, buffer) = (Queue::new(&vulkan).unwrap(), Pool::new(&vulkan).unwrap().buffer(1 << 16));
        let (plan, arguments) = (job::plan(&cuda, SIMPLE), Arguments::new(&buffer, &buffer));
        let (input, output) = (job.input().as_ptr(), job.output().as_ptr());
        queue.write(&buffer, 0, &[0u8; 1 << 16]).unwrap();
        let outcomes = [
            vulkan.cuda_context().map(drop),
            CudaMemory::new(&vulkan, Memory::Device, 8).map(drop),
            crate::call!(kfft_cuda_copy(vulkan.as_raw(), input, output, 8, null_mut())),
            stream.finish(),
            crate::call!(kfft_cuda_fft(job::plan(&vulkan, SIMPLE).as_raw(), KFFT_FORWARD, input, output, null_mut())),
            queue.execute(&plan, Operation::Forward, &arguments),
            Execution::new(&plan, Operation::Forward, &arguments).map(drop),
        ];
        outcomes.into_iter().for_each(|outcome| assert_fails(outcome, Status::Unsupported, &["CUDA"]));
    });
}
