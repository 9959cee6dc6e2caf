//! Listing and choosing devices. What depends on the environment runs in a C program of its own.

use std::fs;

use crate::call;
use crate::support::toolchain::{self, Linkage};
use crate::support::*;

fn list() -> Vec<kfft_device_info> {
    take_turn();
    let count = returned(|count| call!(kfft_device_list(std::ptr::null_mut(), 0, count))).unwrap();
    let mut infos = vec![kfft_device_info::default(); count as usize + 1];
    assert_eq!(returned(|again| call!(kfft_device_list(infos.as_mut_ptr(), count + 1, again))), Ok(count));
    assert_eq!(text(infos.pop().unwrap().name.as_ptr()), "", "an entry past the count was written");
    infos
}

fn usable() -> Vec<kfft_device_info> {
    let usable = Vec::from_iter(list().into_iter().filter(|info| info.features & KFFT_FEATURE_USABLE != 0));
    assert!(!usable.is_empty(), "no usable Vulkan device");
    usable
}

#[test]
fn the_list_describes_each_device() {
    for (index, info) in (0..).zip(list()) {
        assert_eq!(info.index, index);
        assert_eq!(text(info.rejection.as_ptr()).is_empty(), info.features & KFFT_FEATURE_USABLE != 0);
    }
    for info in usable() {
        assert!(!text(info.name.as_ptr()).is_empty() && !text(info.driver.as_ptr()).trim().is_empty());
        assert!(info.device_type != KFFT_DEVICE_TYPE_OTHER && info.uuid != [0; 16] && info.memory_bytes >= 64 * MIB);
        assert!(info.max_shared_bytes >= 16384 && info.max_threads >= 128);
        assert!(info.subgroup_size.is_power_of_two() && info.hardware_queues >= 1);
    }
}

#[test]
fn a_device_is_chosen_by_index_or_uuid() {
    let desc = kfft_device_desc::default();
    for kfft_device_info { index, uuid, name, .. } in usable() {
        let by_index = Device::with(kfft_device_desc { select: KFFT_SELECT_INDEX, index, ..desc }).unwrap().info();
        assert_eq!((by_index.index, by_index.uuid, by_index.name), (index, uuid, name));
        assert_eq!(
            Device::with(kfft_device_desc { select: KFFT_SELECT_UUID, uuid, ..desc }).unwrap().info().uuid,
            uuid
        );
    }
    let name = text(list()[0].name.as_ptr());
    let by_index = Device::with(kfft_device_desc { select: KFFT_SELECT_INDEX, index: 999, ..desc });
    assert_fails(by_index, KFFT_ERROR_NO_DEVICE, &["999", &name]);
    let by_uuid = Device::with(kfft_device_desc { select: KFFT_SELECT_UUID, uuid: [0xab; 16], ..desc });
    assert_fails(by_uuid, KFFT_ERROR_NO_DEVICE, &["abababab", &name]);
}

#[test]
fn a_descriptor_can_make_a_device_smaller() {
    let flags = KFFT_DEVICE_NO_F64 | KFFT_DEVICE_NO_F16 | KFFT_DEVICE_NO_INT64;
    let desc = kfft_device_desc { flags, max_shared_bytes: 16384, max_threads: 128, ..Default::default() };
    let info = Device::with(desc).unwrap().info();
    assert_eq!((info.max_shared_bytes, info.max_threads), (16384, 128));
    assert_eq!(info.features & (KFFT_FEATURE_F64 | KFFT_FEATURE_F16), 0);
}

#[test]
fn the_environment_chooses_the_default_device_or_explains_its_absence() {
    let program = toolchain::build("tests/runtime/c/open_device.c", Linkage::Shared);
    let open = |variable: &str, value: &str| {
        let output = toolchain::output(toolchain::command(&program).env(variable, value));
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "the library printed");
        String::from_utf8(output.stdout).unwrap()
    };
    let assert_absent = |report: String, words: &[&str]| {
        assert!(["KFFT_ERROR_NO_DEVICE"].iter().chain(words).all(|word| report.contains(word)), "{report}");
    };
    let info = usable().pop().unwrap();
    let (name, uuid) = (text(info.name.as_ptr()), info.uuid.map(|byte| format!("{byte:02x}")).concat());
    for value in [info.index.to_string(), uuid, name.to_uppercase()] {
        assert_eq!(open("KFFT_DEVICE", &value), format!("opened {name}\n"));
    }
    assert_absent(open("KFFT_DEVICE", "abacus"), &["KFFT_DEVICE=abacus", &name]);

    let directory = toolchain::scratch_directory("no-vulkan");
    let missing = directory.join("missing.json");
    assert_absent(open("VK_DRIVER_FILES", missing.to_str().unwrap()), &["driver", "mesa-vulkan-drivers"]);
    // The search for the loader stops at a file that cannot be loaded.
    fs::write(directory.join("libvulkan.so.1"), "").unwrap();
    assert_absent(open("LD_LIBRARY_PATH", directory.to_str().unwrap()), &["loader", "libvulkan1"]);
}
