//! Exported and imported buffers.

use std::os::fd::AsRawFd;

use crate::support::signals::*;
use crate::support::*;

#[test]
fn two_devices_transform_one_allocation_which_outlives_its_exporter() {
    let (n, original) = (1000, signal(1, 3000));
    for flags in [0, KFFT_DEVICE_FORCE_STAGING] {
        let (exporter, importer) = (Device::with_flags(flags), Device::with_flags(flags));
        let (pool, first, second) = (exporter.pool(), exporter.queue(), importer.queue());
        let own = pool.buffer_with(original.len() as u64, KFFT_BUFFER_EXPORTABLE).unwrap();
        let (shared, file) = own.export().unwrap();
        assert_eq!((shared.bytes, shared.device_uuid), (own.len(), exporter.info().uuid));
        assert!(shared.allocation_bytes >= shared.bytes && pool.stats().reserved_bytes == own.len());
        let imported = importer.import(&shared).unwrap();
        drop(file);

        first.write(&own, 0, &original).and_then(|()| first.finish()).unwrap();
        second.fft(&importer.plan_1d(3, n).unwrap(), KFFT_FORWARD, &imported, &imported).unwrap();
        second.finish().unwrap();
        let result = first.contents(&own);
        assert_accurate(&result, &spectrum(&original, n));
        drop(own);
        assert_eq!(pool.stats().reserved_bytes, 0);
        drop((first, pool, exporter));
        let (again, _file) = imported.export().unwrap();
        assert_bytes(&second.contents(&importer.import(&again).unwrap()), &result, flags);
    }
}

#[test]
fn an_export_stores_the_owed_zeros_so_that_they_never_overwrite_the_importers_data() {
    let (device, other) = (Device::open(), Device::open());
    let (queue, others) = (device.queue(), other.queue());
    let buffer = device.pool().buffer_with(1001, KFFT_BUFFER_EXPORTABLE).unwrap();
    queue.write(&buffer, 0, &[1]).and_then(|()| queue.finish()).unwrap();
    let (shared, _file) = buffer.export().unwrap();
    let imported = other.import(&shared).unwrap();
    assert_eq!(others.contents(&imported), [&[1][..], &[0; 1000]].concat());
    others.set(&imported, 7).and_then(|()| others.finish()).unwrap();
    assert_eq!(queue.contents(&buffer), [7; 1001]);
}

#[test]
fn only_a_whole_exportable_buffer_is_exported() {
    let device = Device::open();
    let (pool, invalid) = (device.pool(), KFFT_ERROR_INVALID_ARGUMENT);
    for (bytes, flags) in [(64, 0), (64, KFFT_BUFFER_DEDICATED), (0, KFFT_BUFFER_EXPORTABLE)] {
        assert_fails(pool.buffer_with(bytes, flags).unwrap().export(), invalid, &["KFFT_BUFFER_EXPORTABLE"]);
    }
    let buffer = pool.buffer_with(64, KFFT_BUFFER_EXPORTABLE).unwrap();
    assert_fails(buffer.view(8, 8).unwrap().export(), invalid, &["view", "64"]);
    assert_fails(device.host_pool().buffer_with(64, KFFT_BUFFER_EXPORTABLE), invalid, &["host"]);
    assert_fails(device.capped_pool(63).buffer_with(64, KFFT_BUFFER_EXPORTABLE), KFFT_ERROR_POOL_LIMIT, &["63"]);
    let (_, file) = buffer.export().unwrap();
    // SAFETY: the call only reads the descriptor's flags.
    assert_eq!(unsafe { libc::fcntl(file.as_raw_fd(), libc::F_GETFD) }, libc::FD_CLOEXEC);
}

#[test]
fn no_import_takes_or_leaks_a_descriptor() {
    let device = Device::open();
    let buffer = device.pool().buffer_with(4096, KFFT_BUFFER_EXPORTABLE).unwrap();
    let ((good, _file), other) = (buffer.export().unwrap(), std::fs::File::open("Cargo.toml").unwrap());
    drop(device.import(&good).unwrap());
    let (before, invalid) = (open_descriptors(), KFFT_ERROR_INVALID_ARGUMENT);
    for (shared, status, word) in [
        (kfft_shared_buffer { fd: -1, ..good }, invalid, "fd is -1"),
        (kfft_shared_buffer { bytes: 0, ..good }, invalid, "bytes is 0"),
        (kfft_shared_buffer { bytes: good.allocation_bytes + 1, ..good }, invalid, "allocation_bytes"),
        (kfft_shared_buffer { allocation_bytes: u64::MAX, ..good }, invalid, "allocation_bytes"),
        (kfft_shared_buffer { memory_type: 31, ..good }, invalid, "memory_type"),
        (kfft_shared_buffer { memory_type: 32, ..good }, invalid, "memory_type"),
        (kfft_shared_buffer { flags: 2, ..good }, invalid, "flags"),
        (kfft_shared_buffer { device_uuid: [1; 16], ..good }, KFFT_ERROR_UNSUPPORTED, "device_uuid"),
        (kfft_shared_buffer { driver_uuid: [1; 16], ..good }, KFFT_ERROR_UNSUPPORTED, "driver_uuid"),
    ] {
        assert_fails(device.import(&shared), status, &[word]);
    }
    assert_fails(device.import(&kfft_shared_buffer { fd: other.as_raw_fd(), ..good }), invalid, &["descriptor"]);
    // The refusal must not spoil later allocations.
    drop(device.pool().buffer(MIB));
    drop(device.import(&kfft_shared_buffer { driver_uuid: [0; 16], ..good }).unwrap());
    drop(buffer.export().unwrap());
    assert_eq!(open_descriptors(), before);
}

#[test]
fn imported_host_memory_is_transformed_where_it_lies() {
    let (device, mut pages) = (Device::open(), Box::new(Pages([0; 65536])));
    let (original, address) = (signal(2, 8192), pages.0.as_mut_ptr());
    let (queue, alignment) = (device.queue(), device.info().host_import_alignment);
    assert!(device.has(KFFT_FEATURE_HOST_IMPORT) && alignment.is_power_of_two());
    for (address, bytes) in [
        (address.wrapping_add(8), alignment),
        (address, alignment + 8),
        (address, 0),
        (std::ptr::null_mut(), alignment),
    ] {
        assert_fails(device.import_host(address, bytes), KFFT_ERROR_INVALID_ARGUMENT, &[&alignment.to_string()]);
    }
    assert_fails(device.import_host(address, 1 << 46), KFFT_ERROR_INVALID_ARGUMENT, &["not all mapped"]);

    let buffer = device.import_host(address, 65536).unwrap();
    assert_eq!(buffer.info().memory, KFFT_MEMORY_HOST);
    buffer.mapped(|bytes| bytes.copy_from_slice(&original)).unwrap();
    queue.fft(&device.plan_1d(64, 128).unwrap(), KFFT_FORWARD, &buffer, &buffer).unwrap();
    drop(buffer);
    queue.finish().unwrap();
    assert!(device.trace().last().is_some_and(|line| line.starts_with("host free")));
    assert_accurate(&pages.0, &spectrum(&original, 128));
}
