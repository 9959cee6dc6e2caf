//! Measuring, and the blob that carries its results to another process.

use kestrelfft::ffi::{kfft_device_export_tuning, kfft_device_import_tuning};
use kestrelfft::survey::{Planner, blob_of_table};
use kestrelfft::{Error, LogLevel, Operation, Result, Status};
use kestrelfft_verify::cases::problem;

use crate::blobs::{records, rewritten};
use crate::harness::{Harness, assert_refused};

const PROBLEM: &str = "c2c:f32:24:batch=40";

fn count_logged(harness: &Harness, start: &str) -> usize {
    harness.logged(LogLevel::Info).iter().filter(|line| line.starts_with(start)).count()
}

fn recipe(harness: &Harness, text: &str) -> String {
    harness.outline(&problem(text)).describe(Operation::Forward).unwrap()
}

fn import(harness: &Harness, blob: &[u8]) -> Result<()> {
    // SAFETY: the pointer and the length are a slice's, and whatever code passes the checksum is this driver's own.
    Error::check(unsafe { kfft_device_import_tuning(harness.device.as_raw(), blob.as_ptr().cast(), blob.len() as u64) })
}

fn with_choice(blob: &[u8], choice: &str) -> Vec<u8> {
    rewritten(blob, |key, value| {
        if key.starts_with(b"choice") {
            *value = choice.into();
        }
    })
}

#[test]
fn a_blob_carries_choices_and_code_and_is_harmless_where_it_does_not_apply() {
    let tuner = Harness::new();
    let estimated = recipe(&tuner, PROBLEM);
    tuner.check([problem(&format!("{PROBLEM}:measure"))]);
    assert!(count_logged(&tuner, "measured") > 0);
    let (measured, blob) = (recipe(&tuner, &format!("{PROBLEM}:measure")), tuner.device.export_tuning().unwrap());
    assert_eq!(recipe(&tuner, PROBLEM), measured, "the device remembers");

    let user = Harness::new();
    import(&user, &blob).unwrap();
    user.check([problem(&format!("{PROBLEM}:measure"))]);
    assert_eq!(recipe(&user, PROBLEM), measured);
    assert_eq!([count_logged(&user, "measured"), count_logged(&user, "compiling")], [0, 0]);
    assert!(count_logged(&user, "loading") > 0);

    // The measurement may agree with the estimate, so prove with a choice that cannot.
    let other = match estimated.strip_suffix(" split]") {
        Some(_) => estimated.replace(" split]", "]"),
        None => estimated.replace(']', " split]"),
    };
    import(&user, &with_choice(&blob, &other)).unwrap();
    assert_eq!(recipe(&user, PROBLEM), other);
    user.check([problem(PROBLEM)]);
    import(&user, &with_choice(&blob, "[5*5 threads=4096 shared=1]")).unwrap();
    assert_eq!(recipe(&user, PROBLEM), estimated, "a choice that the planner would never make is ignored");

    let stranger = Harness::new();
    let foreign = rewritten(&with_choice(&blob, &other), |key, _| {
        key.insert(key.iter().position(|&byte| byte == b':').unwrap(), b'f')
    });
    import(&stranger, &foreign).unwrap();
    assert_eq!(stranger.device.export_tuning().unwrap(), foreign, "another device's records are kept");
    assert_eq!(recipe(&stranger, PROBLEM), estimated);
    stranger.check([problem(PROBLEM)]);
    assert_eq!(count_logged(&stranger, "loading"), 0);
}

#[test]
fn a_blob_refits_the_table_of_its_own_gpu() {
    let harness = Harness::new();
    let planner = Planner::of(&harness.device).unwrap();
    let (usual, estimate) = (planner.target(), || harness.info(&problem(PROBLEM)).estimated_time.as_nanos());
    let (before, slow) = (estimate(), usual.refitted("bytes_per_us 1").unwrap());
    import(&harness, &blob_of_table("choice of another", &slow).unwrap()).unwrap();
    assert_eq!(estimate(), before);

    let blob = blob_of_table(&planner.model(), &slow).unwrap();
    let damaged = rewritten(&blob, |_, value| *value = "launch_us -1".into());
    assert_refused(import(&harness, &damaged), Status::BadData, &["table", "launch_us"]);
    assert_eq!(estimate(), before);
    import(&harness, &blob).unwrap();
    assert!(before < 1_000_000 && estimate() > 5_000_000);
    assert!(records(&harness.device.export_tuning().unwrap()).contains(&records(&blob)[0]));
}

#[test]
fn damaged_blobs_and_short_buffers_are_refused_and_change_nothing() {
    let harness = Harness::new();
    harness.check([problem(PROBLEM)]);
    let blob = harness.device.export_tuning().unwrap();
    let mut flipped = blob.clone();
    flipped[blob.len() / 2] ^= 1;
    assert_refused(import(&harness, &flipped), Status::BadData, &["damaged", "checksum"]);
    assert_refused(import(&harness, &blob[..blob.len() - 1]), Status::BadData, &["damaged"]);
    assert_refused(import(&harness, &[]), Status::BadData, &["not a tuning blob"]);
    assert_eq!(harness.device.export_tuning().unwrap(), blob);

    let (mut short, mut size) = (vec![7u8; blob.len() - 1], 0);
    // SAFETY: the pointers come from references, and the capacity is the vector's length.
    let status = unsafe {
        kfft_device_export_tuning(harness.device.as_raw(), short.as_mut_ptr().cast(), short.len() as u64, &mut size)
    };
    assert_refused(Error::check(status), Status::InvalidArgument, &["capacity", &blob.len().to_string()]);
    assert!(short.iter().all(|&byte| byte == 7));
}
