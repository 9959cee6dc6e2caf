//! Ownership of one handle of the C ABI.

use std::fmt;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use super::call::{call, receive};
use super::closures::Closures;
use super::error::{Result, Status};
use crate::ffi::*;

pub trait Release: Sized {
    fn release(raw: *mut Self) -> kfft_status;
}

macro_rules! release {
    ($($raw:ty: $function:ident,)*) => {
        $(impl Release for $raw {
            #[inline]
            fn release(raw: *mut Self) -> kfft_status {
                $function(raw)
            }
        })*
    };
}

release! {
    kfft_device: kfft_device_release,
    kfft_pool: kfft_pool_release,
    kfft_buffer: kfft_buffer_release,
    kfft_queue: kfft_queue_release,
    kfft_plan: kfft_plan_release,
    kfft_kernel: kfft_kernel_release,
    kfft_semaphore: kfft_semaphore_release,
    kfft_execution: kfft_execution_release,
}

pub struct Handle<H: Release> {
    pub raw: *mut H,
    /// Dropped after the release, which may still log.
    closures: Option<Arc<Closures>>,
}

// SAFETY: a handle is a key that is never dereferenced, and every call of the library is thread-safe.
unsafe impl<H: Release> Send for Handle<H> {}
// SAFETY: as for Send.
unsafe impl<H: Release> Sync for Handle<H> {}

// A panic leaves the library's objects whole, and the closures are never reached through a handle.
impl<H: Release> std::panic::UnwindSafe for Handle<H> {}
impl<H: Release> std::panic::RefUnwindSafe for Handle<H> {}

impl<H: Release> Handle<H> {
    pub fn new(raw: *mut H, closures: Option<Arc<Closures>>) -> Self {
        Self { raw, closures }
    }

    /// Owns the handle of the same device that `create` stores.
    #[inline]
    pub fn child<C: Release>(&self, create: impl FnOnce(&mut *mut C) -> kfft_status) -> Result<Handle<C>> {
        receive(create).map(|raw| Handle::new(raw, self.closures.clone()))
    }

    /// The closures are leaked, since nothing tells when the handle is released.
    pub fn into_raw(self) -> *mut H {
        ManuallyDrop::new(self).raw
    }
}

impl<H: Release> Drop for Handle<H> {
    #[inline]
    fn drop(&mut self) {
        // It is refused after a shutdown and in a forked child, where nothing is left to release.
        if let Err(error) = call(|| H::release(self.raw)) {
            debug_assert!(error.status() != Status::Internal || std::thread::panicking(), "{error}");
        }
    }
}

impl<H: Release> fmt::Debug for Handle<H> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.raw.fmt(formatter)
    }
}

/// The methods that pass the `handle` of an owner to C, and with `from_raw` the one that takes it back.
macro_rules! raw_handle {
    ($raw:ty) => {
        /// The handle for the functions of [`ffi`](crate::ffi). It stays owned.
        #[inline]
        pub fn as_raw(&self) -> *mut $raw {
            self.handle.raw
        }

        /// The handle, which the caller must now release. The device's closures are then never dropped.
        pub fn into_raw(self) -> *mut $raw {
            self.handle.into_raw()
        }
    };
    ($raw:ty, from_raw) => {
        raw_handle!($raw);

        /// Takes over a handle from C.
        ///
        /// # Safety
        ///
        /// Nothing else will release the handle.
        pub unsafe fn from_raw(raw: *mut $raw) -> Self {
            Self { handle: Handle::new(raw, None) }
        }
    };
}
pub(super) use raw_handle;
