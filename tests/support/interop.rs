//! The calls on shared buffers, semaphores and the caller's kernels.

use std::os::fd::{FromRawFd, OwnedFd};

use super::*;
use crate::call;

pub type Kernel = Handle<kfft_kernel>;
pub type Semaphore = Handle<kfft_semaphore>;
pub type Execution = Handle<kfft_execution>;

/// Host memory that any device can import.
#[repr(C, align(65536))]
pub struct Pages(pub [u8; 65536]);

pub fn open_descriptors() -> usize {
    std::fs::read_dir("/proc/self/fd").unwrap().count()
}

/// Compiles GLSL whose first line is left out.
pub fn glsl(source: &str) -> Vec<u8> {
    toolchain::spirv(&format!("#version 460\n{source}"), "vulkan1.2")
}

pub fn kernel_desc(code: &[u8]) -> kfft_kernel_desc {
    kfft_kernel_desc { code: code.as_ptr().cast(), code_bytes: code.len() as u64, ..Default::default() }
}

impl Device {
    pub fn kernel(&self, code: &[u8]) -> Outcome<Kernel> {
        self.kernel_with(&kernel_desc(code))
    }

    pub fn kernel_with(&self, desc: &kfft_kernel_desc) -> Outcome<Kernel> {
        self.child(kfft_kernel_release, |out| call!(kfft_kernel_create(self.raw, desc, out)))
    }

    pub fn semaphore(&self) -> Semaphore {
        self.semaphore_with(0).unwrap()
    }

    pub fn semaphore_with(&self, flags: u32) -> Outcome<Semaphore> {
        self.child(kfft_semaphore_release, |out| call!(kfft_semaphore_create(self.raw, flags, out)))
    }

    pub fn import(&self, shared: &kfft_shared_buffer) -> Outcome<Buffer> {
        self.child(kfft_buffer_release, |out| call!(kfft_buffer_import(self.raw, shared, out)))
    }

    pub fn import_host(&self, address: *mut u8, bytes: u64) -> Outcome<Buffer> {
        self.child(kfft_buffer_release, |out| call!(kfft_buffer_import_host(self.raw, address.cast(), bytes, out)))
    }
}

impl Buffer {
    pub fn export(&self) -> Outcome<(kfft_shared_buffer, OwnedFd)> {
        let shared: kfft_shared_buffer = returned(|shared| call!(kfft_buffer_export(self.raw, shared)))?;
        // SAFETY: the descriptor is the caller's.
        Ok((shared, unsafe { OwnedFd::from_raw_fd(shared.fd) }))
    }

    pub fn address(&self) -> Outcome<u64> {
        returned(|address| call!(kfft_buffer_get_address(self.raw, address)))
    }

    pub fn bound(&self, binding: u32, access: u32) -> kfft_kernel_buffer {
        let (buffer, pass) = (self.raw, KFFT_PASS_BINDING);
        kfft_kernel_buffer { buffer, access, pass, set: 0, binding, push_offset: 0, reserved: 0 }
    }

    pub fn addressed(&self, push_offset: u32, access: u32) -> kfft_kernel_buffer {
        kfft_kernel_buffer { pass: KFFT_PASS_ADDRESS, push_offset, ..self.bound(0, access) }
    }
}

impl Plan {
    pub fn info(&self, operation: i32) -> kfft_plan_info {
        returned(|info| call!(kfft_plan_get_info(self.raw, operation, info))).unwrap()
    }

    pub fn execution(
        &self,
        operation: i32,
        desc: &kfft_exec_desc,
        input: &Buffer,
        output: &Buffer,
    ) -> Outcome<Execution> {
        self.child(kfft_execution_release, |out| {
            call!(kfft_execution_create(self.raw, operation, desc, input.raw, output.raw, out))
        })
    }
}

impl Semaphore {
    pub fn value(&self) -> Outcome<u64> {
        returned(|value| call!(kfft_semaphore_get_value(self.raw, value)))
    }

    pub fn signal(&self, value: u64) -> Outcome<()> {
        check(kfft_semaphore_signal(self.raw, value))
    }

    pub fn wait(&self, value: u64, timeout_ns: u64) -> Outcome<()> {
        check(kfft_semaphore_wait(self.raw, value, timeout_ns))
    }
}

impl Queue {
    pub fn signal(&self, semaphore: &Semaphore, value: u64) -> Outcome<()> {
        check(kfft_queue_signal_semaphore(self.raw, semaphore.raw, value))
    }

    pub fn await_signal(&self, semaphore: &Semaphore, value: u64) -> Outcome<()> {
        check(kfft_queue_wait_semaphore(self.raw, semaphore.raw, value, 0))
    }

    pub fn dispatch(
        &self,
        kernel: &Kernel,
        buffers: &[kfft_kernel_buffer],
        push: &[u8],
        [x, y, z]: [u32; 3],
    ) -> Outcome<()> {
        let desc = kfft_dispatch_desc {
            buffer_count: buffers.len() as u32,
            buffers: buffers.as_ptr(),
            push: push.as_ptr().cast(),
            push_bytes: push.len() as u64,
            ..Default::default()
        };
        call!(kfft_queue_dispatch(self.raw, kernel.raw, &desc, x, y, z))
    }
}
