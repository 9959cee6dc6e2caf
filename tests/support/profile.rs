//! KFFT_TEST_DEVICE makes every device of a run behave as a `small` one, or one whose transfers are `staged`.

use kestrelfft::{KFFT_DEVICE_FORCE_STAGING, KFFT_DEVICE_NO_INT64, kfft_device_desc};

/// A limit that a test sets for itself stands.
pub fn apply(desc: kfft_device_desc) -> kfft_device_desc {
    let or = |own: u32, smallest: u32| if own == 0 { smallest } else { own };
    match std::env::var("KFFT_TEST_DEVICE").as_deref() {
        Err(_) => desc,
        Ok("staged") => kfft_device_desc { flags: desc.flags | KFFT_DEVICE_FORCE_STAGING, ..desc },
        Ok("small") => kfft_device_desc {
            flags: desc.flags | KFFT_DEVICE_NO_INT64,
            max_shared_bytes: or(desc.max_shared_bytes, 16384),
            max_threads: or(desc.max_threads, 128),
            max_groups: or(desc.max_groups, 127),
            ..desc
        },
        Ok(other) => panic!("KFFT_TEST_DEVICE is {other}, not small or staged"),
    }
}

/// The options of this run's devices. A limit that a test then sets for itself stands.
#[allow(dead_code)]
pub fn builder() -> kestrelfft::DeviceBuilder {
    use kestrelfft::{Device, DeviceFlags};
    let builder = Device::builder();
    match std::env::var("KFFT_TEST_DEVICE").as_deref() {
        Err(_) => builder,
        Ok("staged") => builder.flags(DeviceFlags::FORCE_STAGING),
        Ok("small") => builder.flags(DeviceFlags::NO_INT64).max_shared_bytes(16384).max_threads(128).max_groups(127),
        Ok(other) => panic!("KFFT_TEST_DEVICE is {other}, not small or staged"),
    }
}
