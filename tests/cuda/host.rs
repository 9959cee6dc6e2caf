//! Arrays in the host's memory.

use kestrelfft_verify::cases::{listed, problem, random_layout, sample};
use kestrelfft_verify::trial::{Budget, WatchedDevice, check};

use crate::driver;
use crate::job;
use crate::support::stand_in::alone;
use crate::support::*;

fn open(budget: Budget) -> WatchedDevice {
    let mut device = WatchedDevice::open_cuda(Device::builder(), None).unwrap();
    device.host_budget = Some(budget);
    device
}

#[track_caller]
fn assert_right(device: &WatchedDevice, problem: &kestrelfft_verify::Problem) {
    let verdict = check(device, problem);
    assert!(verdict.outcome.is_ok(), "{verdict}");
}

#[test]
fn each_route_and_random_layouts_at_the_least_budget() {
    let list = "c2c:f32:100:batch=37
                r2c:f64:21x10x30:inverse:in-place
                c2c:f32:6000
                r2c:f32:4099
                dct2:f32:4200
                c2c:f32:50x60:convolve";
    alone(|| {
        let (device, random) = (open(Budget::Least), sample(20, 9, |random| random_layout(1 << 12, random)));
        listed(list).iter().chain(&random).for_each(|problem| assert_right(&device, problem));
    });
}

/// The second is one brick, in a stripe for each of several streams.
#[test]
fn transfers_of_several_chunks() {
    alone(|| {
        let device = open(Budget::Free);
        listed("c2c:f32:4:batch=300001\nc2c:f32:800x800").iter().for_each(|problem| assert_right(&device, problem));
    });
}

#[test]
fn the_default_budget_is_what_the_stand_in_has_free() {
    alone(|| {
        let device = open(Budget::Free);
        driver::set_free_memory(&device, 300_000);
        assert_right(&device, &problem("c2c:f32:300x300"));
    });
}

#[test]
fn the_least_budget_covers_all_that_the_stand_in_is_asked_for() {
    alone(|| {
        for text in ["c2c:f64:60x70x11", "r2c:f32:30030", "c2c:f32:4099"] {
            let (mut device, arguments) = (open(Budget::Free), HostArguments::empty());
            let info = job::unprepared_plan(&job::open(), text).prepare_host(Operation::Forward, &arguments).unwrap();
            device.host_budget = Some(Budget::Bytes(info.least_device_bytes));
            driver::set_free_memory(&device, info.least_device_bytes);
            assert_right(&device, &problem(text));
        }
    });
}

#[test]
fn a_device_pointer_is_refused() {
    alone(|| {
        let device = job::open();
        let (plan, mut host) = (job::unprepared_plan(&device, "c2c:f32:8"), [0u64; 8]);
        let memory = CudaMemory::new(&device, Memory::Device, 64).unwrap();
        let outcome =
            crate::call!(kfft_host_fft(plan.as_raw(), -1, memory.as_slice().as_ptr(), host.as_mut_ptr().cast()));
        assert_fails(outcome, Status::InvalidArgument, &["input"]);
    });
}
