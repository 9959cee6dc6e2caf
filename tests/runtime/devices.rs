//! Listing and choosing devices. What depends on the environment runs in a C program of its own.

use std::fs;

use crate::call;
use crate::support::toolchain::{self, Linkage};
use crate::support::*;

fn list() -> Vec<DeviceInfo> {
    take_turn();
    Device::list().unwrap()
}

fn usable() -> Vec<DeviceInfo> {
    let usable = Vec::from_iter(list().into_iter().filter(|info| info.features.contains(Features::USABLE)));
    assert!(!usable.is_empty(), "no usable Vulkan device");
    usable
}

#[test]
fn the_list_leaves_entries_past_its_count_alone() {
    let count = list().len();
    let mut infos = vec![kfft_device_info::default(); count + 1];
    assert_eq!(
        returned(|again| call!(kfft_device_list(infos.as_mut_ptr(), count as u32 + 1, again))),
        Ok(count as u32)
    );
    assert_eq!(text(infos[count].name.as_ptr()), "");
}

#[test]
fn the_list_describes_each_device() {
    for (index, info) in (0..).zip(list()) {
        assert_eq!(info.index, index);
        assert_eq!(info.rejection.is_none(), info.features.contains(Features::USABLE));
    }
    for info in usable() {
        assert!(!info.name.is_empty() && !info.driver.trim().is_empty());
        assert!(info.device_type != DeviceType::Other && info.uuid != [0; 16] && info.memory_bytes >= 64 * MIB);
        assert!((64 * MIB..=info.memory_bytes).contains(&info.max_buffer_bytes));
        assert!(info.max_shared_bytes >= 16384 && info.max_threads >= 128);
        assert!(info.subgroup_size.is_power_of_two() && info.hardware_queues >= 1);
    }
}

#[test]
fn a_device_is_chosen_by_index_or_uuid() {
    for DeviceInfo { index, uuid, name, .. } in usable() {
        let by_index = TestDevice::with(profile::builder().index(index)).unwrap().info().unwrap();
        assert_eq!((by_index.index, by_index.uuid, by_index.name), (index, uuid, name));
        assert_eq!(TestDevice::with(profile::builder().uuid(uuid)).unwrap().info().unwrap().uuid, uuid);
    }
    let name = list().remove(0).name;
    let by_index = TestDevice::with(profile::builder().index(999));
    assert_fails(by_index, Status::NoDevice, &["999", &name]);
    let by_uuid = TestDevice::with(profile::builder().uuid([0xab; 16]));
    assert_fails(by_uuid, Status::NoDevice, &["abababab", &name]);
}

#[test]
fn a_descriptor_can_make_a_device_smaller() {
    let flags = DeviceFlags::NO_F64 | DeviceFlags::NO_F16 | DeviceFlags::NO_INT64;
    let info = TestDevice::with(small_workgroups().flags(flags)).unwrap().info().unwrap();
    assert_eq!((info.max_shared_bytes, info.max_threads), (16384, 128));
    assert_eq!(info.features & (Features::F64 | Features::F16), Features::empty());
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
    let (name, uuid) = (info.name, info.uuid.map(|byte| format!("{byte:02x}")).concat());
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
