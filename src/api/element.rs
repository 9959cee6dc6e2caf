//! Buffers' elements: their types as values, and their sizes.

use std::any::{TypeId, type_name};

use bytemuck::Pod;

use super::error::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub struct Element {
    id: TypeId,
    name: &'static str,
}

impl Element {
    #[inline]
    pub fn of<T: Pod>() -> Self {
        Self { id: TypeId::of::<T>(), name: type_name::<T>() }
    }

    /// Whether a buffer of these may stand for an array of `wanted`. Bytes have no type to disagree with.
    #[inline]
    pub fn suits(self, wanted: Self) -> bool {
        self.id == wanted.id || self.id == TypeId::of::<u8>()
    }

    #[inline]
    pub fn ensure_suits(self, wanted: Self, array: &str) -> Result<()> {
        if self.suits(wanted) { Ok(()) } else { Err(self.mismatch(wanted, array)) }
    }

    #[cold]
    fn mismatch(self, wanted: Self, array: &str) -> Error {
        let (found, wanted) = (self.name, wanted.name);
        Error::invalid(format!("{array} is a buffer of {found}, but the plan takes {wanted} there"))
    }
}

/// The bytes of `count` elements. An overflow gives a size that the library refuses.
#[inline]
pub fn bytes_of<T>(count: usize) -> u64 {
    count.saturating_mul(size_of::<T>()) as u64
}

/// A vector whose length the caller controls, where `vec!` would abort.
pub fn zeroed_vec<T: Pod>(len: usize, purpose: &str) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len)
        .map_err(|()| Error::out_of_host_memory(format!("{purpose} needs {} bytes of host memory", bytes_of::<T>(len))))
}
