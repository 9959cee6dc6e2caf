//! The closures of a device: how long they live, what they may do, and where their panics go.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use crate::call;
use crate::support::raw::owned;
use crate::support::*;

type Messages = Arc<Mutex<Vec<(LogLevel, String)>>>;

fn builder() -> DeviceBuilder {
    take_turn();
    profile::builder()
}

/// A device that logs, and what it has logged.
fn logging(level: LogLevel) -> (Device, Messages) {
    let messages = Arc::new(Mutex::new(Vec::new()));
    let kept = messages.clone();
    let log = move |level, message: &str| kept.lock().unwrap().push((level, message.into()));
    (builder().log(level, log).open().unwrap(), messages)
}

fn message_of<T>(work: impl FnOnce() -> T) -> String {
    *catch_unwind(AssertUnwindSafe(work)).err().expect("it panics").downcast().unwrap()
}

#[test]
fn the_log_hears_no_more_detail_than_it_asked_for() {
    for (level, expected) in
        [(LogLevel::Warning, None), (LogLevel::Info, Some(LogLevel::Info)), (LogLevel::Trace, Some(LogLevel::Trace))]
    {
        let (device, messages) = logging(level);
        (&device).plan_1d(1, 8).unwrap();
        drop(device);
        assert_eq!(messages.lock().unwrap().iter().map(|(level, _)| *level).max(), expected);
    }
}

#[test]
fn closures_live_until_the_last_child_has_gone_and_no_longer() {
    let (device, messages) = logging(LogLevel::Trace);
    let view = (&device).pool().buffer(8).view(0, 4).unwrap();
    drop(device);
    assert_eq!(Arc::strong_count(&messages), 2);
    drop(view);
    let messages = Arc::into_inner(messages).unwrap().into_inner().unwrap();
    assert!(messages.iter().any(|(_, message)| message == "idle"));

    let captured = Arc::new(());
    let kept = captured.clone();
    assert!(builder().index(999).interrupt(move || Arc::strong_count(&kept) == 0).open().is_err());
    assert_eq!(Arc::strong_count(&captured), 1);
}

#[test]
fn a_handle_from_c_may_outlive_the_closures() {
    let (device, messages) = logging(LogLevel::Trace);
    let pool = owned(Pool::from_raw, |out| call!(kfft_pool_create(device.as_raw(), std::ptr::null(), out))).unwrap();
    let queue = owned(Queue::from_raw, |out| call!(kfft_queue_create(device.as_raw(), std::ptr::null(), out))).unwrap();
    drop(device);
    assert!(Arc::into_inner(messages).is_some());
    assert_eq!(queue.contents(&queue.upload(&pool, &[3; 5]).unwrap()), [3; 5]);
}

#[test]
fn a_log_that_calls_the_library_or_panics_does_no_harm() {
    static QUEUE: OnceLock<Queue> = OnceLock::new();
    static OUTCOMES: Mutex<Vec<Result<()>>> = Mutex::new(Vec::new());
    let log = |_, _: &str| {
        OUTCOMES.lock().unwrap().extend(QUEUE.get().map(Queue::finish));
        panic!("in the log");
    };
    let device = &builder().log(LogLevel::Trace, log).open().unwrap();
    let queue = QUEUE.get_or_init(|| device.queue());
    assert_eq!(queue.contents(&queue.upload(&device.pool(), &[3; 5]).unwrap()), [3; 5]);
    device.shutdown().unwrap();
    let outcomes = std::mem::take(&mut *OUTCOMES.lock().unwrap());
    assert!(!outcomes.is_empty());
    outcomes.into_iter().for_each(|outcome| assert_fails(outcome, Status::InvalidArgument, &["cannot call"]));
}

#[test]
fn an_interrupt_may_call_the_library_and_its_panic_reaches_the_caller() {
    static SEMAPHORE: OnceLock<Semaphore> = OnceLock::new();
    static PANICS: AtomicBool = AtomicBool::new(true);
    let interrupt = || {
        assert!(!PANICS.swap(false, Ordering::Relaxed), "in the interrupt");
        SEMAPHORE.wait().signal(1).is_err()
    };
    let device = TestDevice::with(profile::builder().interrupt(interrupt)).unwrap();
    let semaphore = SEMAPHORE.get_or_init(|| device.semaphore());
    assert_eq!(message_of(|| semaphore.wait(1)), "in the interrupt");
    // The panic is not raised a second time.
    assert_fails(semaphore.signal(0), Status::InvalidArgument, &["above 0"]);
    semaphore.wait(1).and_then(|()| device.shutdown()).unwrap();
}

#[test]
fn a_lent_queue_comes_back_whatever_the_work_does() {
    let device = TestDevice::open();
    let (buffer, queue) = (device.pool().buffer(4), device.queue());
    queue.set(&buffer, 2).unwrap();
    assert_fails(device.with_vulkan_queue(|_| queue.finish()).unwrap(), Status::InvalidArgument, &["cannot call"]);
    assert_eq!(message_of(|| device.with_vulkan_queue(|_| -> () { panic!("in the work") })), "in the work");
    assert_eq!(queue.contents(&buffer), [2; 4]);
}
