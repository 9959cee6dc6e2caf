//! Capture and replay.

use crate::driver;
use crate::job::{self, Job, SIMPLE, WITH_SCRATCH, small};
use crate::stream::{Graph, Mode, Stream};
use crate::support::stand_in::{alone, alone_with};
use crate::support::*;

/// What a destroyed graph kept is let go on the driver's thread, which may be after the test's device has closed.
pub const MAY_KEEP_KERNELS: &[(&str, &str)] = &[("FAKE_CUDA_LEAKS", "0")];

pub fn assert_replays(graph: &Graph, job: &mut Job, stream: &Stream) {
    for _ in 0..2 {
        job.load(stream).unwrap();
        stream.replay(graph);
        job.check(stream).unwrap();
    }
}

#[test]
fn a_capture_runs_nothing_and_is_replayed_with_either_kind_of_scratch() {
    alone_with(MAY_KEEP_KERNELS, || {
        let device = job::open();
        let (plan, stream, other) = (job::plan(&device, WITH_SCRATCH), Stream::new(&device), Stream::new(&device));
        let mut job = Job::new(&device, WITH_SCRATCH);
        let scratch = job::memory(&device, job.scratch_bytes(&plan));
        for mode in [Mode::Global, Mode::ThreadLocal, Mode::Relaxed] {
            for is_supplied in [true, false] {
                job.load(&stream).unwrap();
                let arguments = if is_supplied { job.arguments().scratch(scratch.as_slice()) } else { job.arguments() };
                let graph = stream.capture(mode, || stream.execute(&plan, Operation::Forward, &arguments).unwrap());
                job.assert_input_kept(&stream);
                assert_replays(&graph, &mut job, &other);
            }
        }
    });
}

#[test]
fn a_plan_may_be_made_compiled_measured_and_released_inside_a_capture() {
    alone_with(MAY_KEEP_KERNELS, || {
        let device = small().cache_entries(1).open_cuda().unwrap();
        let (stream, unprepared) = (Stream::new(&device), job::unprepared_plan(&device, WITH_SCRATCH));
        let mut job = Job::new(&device, WITH_SCRATCH);
        let graph = stream.capture(Mode::Global, || job.execute(&unprepared, &stream).unwrap());
        assert_replays(&graph, &mut job, &stream);

        for text in [SIMPLE, "c2c:f32:24:batch=40:measure"] {
            let mut job = Job::new(&device, text);
            let graph = stream.capture(Mode::Global, || {
                job.execute(&job::plan(&device, text), &stream).unwrap();
                // The second of these unloads the first.
                ["c2c:f32:35", "c2c:f32:36"].into_iter().for_each(|other| drop(job::plan(&device, other)));
            });
            assert_replays(&graph, &mut job, &stream);
        }
    });
}

#[test]
fn a_device_may_be_opened_inside_a_capture() {
    alone_with(MAY_KEEP_KERNELS, || {
        let keeper = job::open();
        let (stream, mut job) = (Stream::new(&keeper), Job::new(&keeper, SIMPLE));
        let graph = stream.capture(Mode::Global, || {
            let plan = job::plan(&Device::current_cuda().unwrap(), SIMPLE);
            let (input, output) = (job.input().as_ptr(), job.output().as_ptr());
            crate::call!(kfft_cuda_fft(plan.as_raw(), KFFT_FORWARD, input, output, stream.raw as _)).unwrap();
        });
        assert_replays(&graph, &mut job, &stream);
    });
}

#[test]
fn work_in_another_stream_spoils_no_capture() {
    alone_with(MAY_KEEP_KERNELS, || {
        let device = job::open();
        let (plan, stream) = (job::plan(&device, SIMPLE), Stream::new(&device));
        let mut job = Job::new(&device, SIMPLE);
        let beside = || {
            let (stream, mut job) = (Stream::new(&device), Job::new(&device, WITH_SCRATCH));
            job.assert_solved_by(&job::plan(&device, WITH_SCRATCH), &stream);
            device.trim().unwrap();
        };
        let graph = stream.capture(Mode::Global, || {
            job.execute(&plan, &stream).unwrap();
            std::thread::scope(|scope| scope.spawn(beside).join()).unwrap();
        });
        assert_replays(&graph, &mut job, &stream);
    });
}

#[test]
fn a_graph_outlives_its_plan_and_that_plans_device() {
    alone_with(MAY_KEEP_KERNELS, || {
        let (keeper, device) = (job::open(), job::open());
        let (stream, mut job) = (Stream::new(&keeper), Job::new(&keeper, WITH_SCRATCH));
        let (plan, data) = (job::plan(&device, WITH_SCRATCH), job.input().as_ptr());
        let graph = stream.capture(Mode::Global, || {
            crate::call!(kfft_cuda_fft(plan.as_raw(), KFFT_FORWARD, data, data, stream.raw as _)).unwrap()
        });
        drop(plan);
        device.trim().unwrap();
        // It would take the place of tables that were freed.
        job::assert_works(&device, SIMPLE);
        assert_replays(&graph, &mut job, &stream);
        device.shutdown().unwrap();
        assert_replays(&graph, &mut job, &stream);
    });
}

#[test]
fn on_the_stand_in_a_destroyed_graph_lets_go_of_its_kernels_and_tables() {
    alone(|| {
        let device = job::open();
        let (stream, mut job) = (Stream::new(&device), Job::new(&device, WITH_SCRATCH));
        let held = || [c"module", c"memory"].map(driver::live);
        let before = held();
        let graph = stream.capture(Mode::Global, || job.execute(&job::plan(&device, WITH_SCRATCH), &stream).unwrap());
        device.trim().unwrap();
        assert!(held()[0] > before[0] && held()[1] > before[1]);
        job.load(&stream).unwrap();
        stream.replay(&graph);
        drop(graph);
        device.trim().unwrap();
        job.check(&stream).unwrap();
        driver::await_user_objects();
        device.trim().unwrap();
        assert_eq!(held(), before);
    });
}

#[test]
fn a_refusal_spoils_no_capture() {
    alone_with(MAY_KEEP_KERNELS, || {
        let device = job::open();
        let (plan, stream) = (job::plan(&device, SIMPLE), Stream::new(&device));
        let mut job = Job::new(&device, SIMPLE);
        let graph = stream.capture(Mode::Global, || {
            assert_fails(stream.finish(), Status::InvalidArgument, &["stream", "captured"]);
            let short = job.output().slice(0, 8).unwrap();
            assert_fails(stream.forward(&plan, job.input(), short), Status::InvalidArgument, &["output"]);
            assert_fails(job.execute(&plan, &CudaStream::legacy(&device)), Status::InvalidArgument, &["CAPTURE"]);
            job.execute(&plan, &stream).unwrap();
        });
        assert_replays(&graph, &mut job, &stream);
    });
}
