//! Exported and imported buffers.

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use crate::call;
use crate::support::raw::owned;
use crate::support::signals::*;
use crate::support::*;

#[test]
fn two_devices_transform_one_allocation_which_outlives_its_exporter() {
    let (n, original) = (1000, signal(1, 3000));
    for flags in BOTH_TRANSFERS {
        let (exporter, importer) = (TestDevice::with_flags(flags), TestDevice::with_flags(flags));
        let (pool, first, second) = (exporter.pool(), exporter.queue(), importer.queue());
        let own = <Buffer>::with_flags(&pool, original.len(), BufferFlags::EXPORTABLE).unwrap();
        let exported = own.export().unwrap();
        let shared = exported.1;
        assert_eq!((shared.bytes, shared.device_uuid), (own.len() as u64, exporter.info().unwrap().uuid));
        assert!(shared.allocation_bytes >= shared.bytes && pool.stats().unwrap().reserved_bytes == own.len());
        let imported = importer.import(&exported).unwrap();
        drop(exported);

        first.write(&own, 0, &original).and_then(|()| first.finish()).unwrap();
        second.forward(&importer.plan_1d(3, n).unwrap(), &imported, &imported).unwrap();
        second.finish().unwrap();
        let result = first.contents(&own);
        assert_accurate(&result, &spectrum(&original, n));
        drop(own);
        assert_eq!(pool.stats().unwrap().reserved_bytes, 0);
        drop((first, pool, exporter));
        let again = imported.export().unwrap();
        assert_bytes(&second.contents(&importer.import(&again).unwrap()), &result, flags);
    }
}

#[test]
fn an_export_stores_the_owed_zeros_so_that_they_never_overwrite_the_importers_data() {
    let (device, other) = (TestDevice::open(), TestDevice::open());
    let (queue, others) = (device.queue(), other.queue());
    let buffer = <Buffer>::with_flags(&device.pool(), 1001, BufferFlags::EXPORTABLE).unwrap();
    queue.write(&buffer, 0, &[1]).and_then(|()| queue.finish()).unwrap();
    let shared = buffer.export().unwrap();
    let imported = other.import(&shared).unwrap();
    assert_eq!(others.contents(&imported), [&[1][..], &[0; 1000]].concat());
    others.set(&imported, 7).and_then(|()| others.finish()).unwrap();
    assert_eq!(queue.contents(&buffer), [7; 1001]);
}

#[test]
fn only_a_whole_exportable_buffer_is_exported() {
    let device = TestDevice::open();
    let (pool, invalid) = (device.pool(), Status::InvalidArgument);
    for (bytes, flags) in [(64, BufferFlags::empty()), (64, BufferFlags::DEDICATED), (0, BufferFlags::EXPORTABLE)] {
        assert_fails(<Buffer>::with_flags(&pool, bytes, flags).unwrap().export(), invalid, &["KFFT_BUFFER_EXPORTABLE"]);
    }
    let buffer = <Buffer>::with_flags(&pool, 64, BufferFlags::EXPORTABLE).unwrap();
    assert_fails(buffer.view(8, 8).unwrap().export(), invalid, &["view", "64"]);
    assert_fails(<Buffer>::with_flags(&device.host_pool(), 64, BufferFlags::EXPORTABLE), invalid, &["host"]);
    assert_fails(
        <Buffer>::with_flags(&device.capped_pool(63), 64, BufferFlags::EXPORTABLE),
        Status::PoolLimit,
        &["63"],
    );
    let (file, _) = buffer.export().unwrap();
    // SAFETY: the call only reads the descriptor's flags.
    assert_eq!(unsafe { libc::fcntl(file.as_raw_fd(), libc::F_GETFD) }, libc::FD_CLOEXEC);
}

#[test]
fn no_import_takes_or_leaks_a_descriptor() {
    let device = TestDevice::open();
    let buffer = <Buffer>::with_flags(&device.pool(), 4096, BufferFlags::EXPORTABLE).unwrap();
    let good: kfft_shared_buffer = returned(|shared| call!(kfft_buffer_export(buffer.as_raw(), shared))).unwrap();
    // SAFETY: the descriptor is the caller's.
    let (_file, other) = (unsafe { OwnedFd::from_raw_fd(good.fd) }, std::fs::File::open("Cargo.toml").unwrap());
    let import = |shared: &kfft_shared_buffer| {
        owned(<Buffer>::from_raw, |out| call!(kfft_buffer_import(device.as_raw(), shared, out)))?
    };
    assert!(good.handle.is_null());
    drop(import(&good).unwrap());
    let (before, invalid) = (open_descriptors(), Status::InvalidArgument);
    for (shared, status, word) in [
        (kfft_shared_buffer { fd: -1, ..good }, invalid, "fd is -1"),
        (kfft_shared_buffer { handle: std::ptr::dangling_mut(), ..good }, Status::Unsupported, "set fd"),
        (kfft_shared_buffer { bytes: 0, ..good }, invalid, "bytes is 0"),
        (kfft_shared_buffer { bytes: good.allocation_bytes + 1, ..good }, invalid, "allocation_bytes"),
        (kfft_shared_buffer { allocation_bytes: u64::MAX, ..good }, invalid, "allocation_bytes"),
        (kfft_shared_buffer { memory_type: 31, ..good }, invalid, "memory_type"),
        (kfft_shared_buffer { memory_type: 32, ..good }, invalid, "memory_type"),
        (kfft_shared_buffer { flags: 2, ..good }, invalid, "flags"),
        (kfft_shared_buffer { device_uuid: [1; 16], ..good }, Status::Unsupported, "device_uuid"),
        (kfft_shared_buffer { driver_uuid: [1; 16], ..good }, Status::Unsupported, "driver_uuid"),
    ] {
        assert_fails(import(&shared), status, &[word]);
    }
    assert_fails(import(&kfft_shared_buffer { fd: other.as_raw_fd(), ..good }), invalid, &["descriptor"]);
    // The refusal must not spoil later allocations.
    drop(device.pool().buffer(MIB));
    drop(import(&kfft_shared_buffer { driver_uuid: [0; 16], ..good }).unwrap());
    drop(buffer.export().unwrap());
    assert_eq!(open_descriptors(), before);
}

#[test]
fn imported_host_memory_is_transformed_where_it_lies() {
    let (device, mut pages) = (TestDevice::open(), Box::new(Pages([0; 65536])));
    let (original, address) = (signal(2, 8192), pages.0.as_mut_ptr());
    let (queue, alignment) = (device.queue(), device.info().unwrap().host_import_alignment);
    // SAFETY: the pages outlive the work on them, and any other range is refused.
    let import = |address, bytes| unsafe { <Buffer>::import_host(&device, address, bytes) };
    assert!(device.has(Features::HOST_IMPORT) && alignment.is_power_of_two());
    for (address, bytes) in [
        (address.wrapping_add(8), alignment),
        (address, alignment + 8),
        (address, 0),
        (std::ptr::null_mut(), alignment),
    ] {
        assert_fails(import(address, bytes), Status::InvalidArgument, &[&alignment.to_string()]);
    }
    assert_fails(import(address, 1 << 46), Status::InvalidArgument, &["not all mapped"]);

    let buffer = import(address, 65536).unwrap();
    assert_eq!(buffer.info().unwrap().memory, Memory::Host);
    buffer.mapped(|bytes| bytes.copy_from_slice(&original)).unwrap();
    queue.forward(&device.plan_1d(64, 128).unwrap(), &buffer, &buffer).unwrap();
    drop(buffer);
    queue.finish().unwrap();
    assert!(device.trace().last().is_some_and(|line| line.starts_with("host free")));
    assert_accurate(&pages.0, &spectrum(&original, 128));
}
