//! Reads the caller's pointers, structs and constants, and writes its results.

use std::ffi::{c_char, c_void};
use std::time::Duration;

use crate::error::{Result, ensure, error};

/// No release's struct will be this long, so such a size is garbage, and its tail must not be touched.
const MAX_STRUCT_BYTES: usize = 4096;

/// A `repr(C)` struct that starts with `struct_size`, has no padding, and is valid with any bits.
pub unsafe trait Sized32: Copy {
    /// The shortest `struct_size` that is accepted.
    fn smallest() -> usize;
}

/// Declares a struct to be [`Sized32`], with the size below which it is refused.
macro_rules! sized_struct {
    ($name:ident, $smallest:literal) => {
        // SAFETY: the struct holds only integers and pointers; `native/layout.c` asserts that it has no padding.
        unsafe impl $crate::ffi::arguments::Sized32 for $name {
            fn smallest() -> usize {
                $smallest
            }
        }

        impl Default for $name {
            /// All defaults, with `struct_size` set.
            fn default() -> Self {
                // SAFETY: zero is valid for integers, pointers and optional function pointers.
                Self { struct_size: size_of::<Self>() as u32, ..unsafe { std::mem::zeroed() } }
            }
        }
    };
}
pub(super) use sized_struct;

/// `pointer` starts with a readable `struct_size`.
unsafe fn struct_size<T: Sized32>(name: &str, pointer: *const T) -> Result<usize> {
    ensure!(!pointer.is_null(), InvalidArgument, "{name} is NULL");
    // SAFETY: passed on from the caller.
    let size = unsafe { pointer.cast::<u32>().read_unaligned() } as usize;
    let smallest = T::smallest();
    ensure!(
        (smallest..=MAX_STRUCT_BYTES).contains(&size),
        InvalidArgument,
        "{name}->struct_size is {size}, outside {smallest} to {MAX_STRUCT_BYTES}; set it to the struct's sizeof"
    );
    Ok(size)
}

/// Reads a descriptor of any release. NULL gives the defaults.
///
/// `pointer` is NULL or has `struct_size` readable bytes.
pub unsafe fn descriptor<T: Sized32 + Default>(pointer: *const T) -> Result<T> {
    // SAFETY: passed on from the caller.
    if pointer.is_null() { Ok(T::default()) } else { unsafe { required("desc", pointer) } }
}

/// As `descriptor`, for a struct that has no default.
pub unsafe fn required<T: Sized32 + Default>(name: &str, pointer: *const T) -> Result<T> {
    let mut desc = T::default();
    // SAFETY: passed on from the caller.
    let bytes =
        unsafe { struct_size(name, pointer).map(|size| std::slice::from_raw_parts(pointer.cast::<u8>(), size)) }?;
    let (known, tail) = bytes.split_at(bytes.len().min(size_of::<T>()));
    if let Some(position) = tail.iter().position(|&byte| byte != 0) {
        let (offset, size) = (known.len() + position, known.len());
        return Err(error!(
            InvalidArgument,
            "{name} sets byte {offset}, but this release knows only a struct_size of {size}; a newer library is needed"
        ));
    }
    // SAFETY: `known` is no longer than `desc`, which is valid with any bits.
    unsafe { known.as_ptr().copy_to((&raw mut desc).cast(), known.len()) };
    Ok(desc)
}

/// Where a plain result goes.
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    /// `pointer` is NULL or stays writable while the value lives.
    pub unsafe fn new(name: &str, pointer: *mut T) -> Result<Self> {
        ensure!(!pointer.is_null(), InvalidArgument, "{name} is NULL, so the result has nowhere to go");
        Ok(Self(pointer))
    }

    /// A result that the caller may decline with NULL. As for `new`.
    pub unsafe fn optional(pointer: *mut T) -> Self {
        Self(pointer)
    }

    pub fn set(&self, value: T) {
        if !self.0.is_null() {
            // SAFETY: the constructors' contract.
            unsafe { self.0.write_unaligned(value) };
        }
    }
}

/// Where a result struct of any release goes.
pub struct OutStruct<T> {
    pointer: *mut T,
    size: usize,
}

impl<T: Sized32> OutStruct<T> {
    /// `pointer` is NULL or has `struct_size` bytes that stay writable while the value lives.
    pub unsafe fn new(name: &str, pointer: *mut T) -> Result<Self> {
        // SAFETY: passed on from the caller.
        Ok(Self { pointer, size: unsafe { struct_size(name, pointer) }? })
    }

    /// Whether the caller has the fields that end at byte `end`.
    pub fn reaches(&self, end: usize) -> bool {
        self.size >= end
    }

    /// The struct `index` places further on, in an array that has more than `index` of them.
    pub unsafe fn element(&self, index: usize) -> Self {
        Self { pointer: self.pointer.wrapping_byte_add(index * self.size), size: self.size }
    }

    /// Keeps the caller's `struct_size`, and zeroes fields that this release does not know.
    pub fn set(&self, value: T) {
        let (target, known) = (self.pointer.cast::<u8>(), self.size.min(size_of::<T>()));
        // SAFETY: the constructor's contract; no write passes `size`.
        unsafe {
            target.copy_from((&raw const value).cast(), known);
            target.add(known).write_bytes(0, self.size - known);
            target.cast::<u32>().write_unaligned(self.size as u32);
        }
    }
}

fn check_array<T>(name: &str, pointer: *const T, count: u64) -> Result<usize> {
    ensure!(!pointer.is_null(), InvalidArgument, "{name} is NULL, but its length is {count}");
    ensure!(pointer.is_aligned(), InvalidArgument, "{name} ({pointer:p}) is not aligned for its elements");
    ensure!(
        count <= (isize::MAX as usize / size_of::<T>()) as u64,
        InvalidArgument,
        "{name} cannot have length {count}"
    );
    Ok(count as usize)
}

/// `pointer` is NULL or has `count` readable elements for the length of the call.
pub unsafe fn array<'call, T>(name: &str, pointer: *const T, count: u64) -> Result<&'call [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    // SAFETY: passed on from the caller, with NULL, alignment and overflow checked.
    Ok(unsafe { std::slice::from_raw_parts(pointer, check_array(name, pointer, count)?) })
}

/// Likewise, but NULL gives an empty list.
pub unsafe fn optional_array<'call, T>(name: &str, pointer: *const T, count: u64) -> Result<&'call [T]> {
    // SAFETY: passed on from the caller.
    unsafe { array(name, pointer, if pointer.is_null() { 0 } else { count }) }
}

/// `pointer` is NULL or has `count` writable bytes for the length of the call.
pub unsafe fn bytes_mut<'call>(name: &str, pointer: *mut c_void, count: u64) -> Result<&'call mut [u8]> {
    if count == 0 {
        return Ok(&mut []);
    }
    let pointer = pointer.cast::<u8>();
    // SAFETY: passed on from the caller, with NULL and overflow checked.
    Ok(unsafe { std::slice::from_raw_parts_mut(pointer, check_array(name, pointer, count)?) })
}

/// None for NULL. It reads no further than the `most` bytes that it accepts.
///
/// `pointer` is NULL or ends in a NUL.
pub unsafe fn text(name: &str, pointer: *const c_char, most: usize) -> Result<Option<String>> {
    if pointer.is_null() {
        return Ok(None);
    }
    // SAFETY: no byte is read after the first NUL.
    let bytes = (0..=most).map(|index| unsafe { pointer.cast::<u8>().add(index).read() }).take_while(|&byte| byte != 0);
    let bytes = Vec::from_iter(bytes);
    ensure!(bytes.len() <= most, Unsupported, "{name} has more than {most} bytes");
    // Only a comment may have such bytes, and it may be in any encoding.
    Ok(Some(String::from_utf8_lossy(&bytes).replace(char::REPLACEMENT_CHARACTER, "?")))
}

pub fn check_flags(name: &str, flags: u32, known: u32) -> Result<()> {
    let unknown = flags & !known;
    ensure!(unknown == 0, InvalidArgument, "{name} is {flags:#x}, with the unknown bits {unknown:#x}");
    Ok(())
}

/// Looks up one of the constants 0, 1, 2 and so on, whose names start with `family`.
pub fn constant<T: Copy>(name: &str, value: i32, family: &str, meanings: &[T]) -> Result<T> {
    usize::try_from(value).ok().and_then(|index| meanings.get(index).copied()).ok_or_else(|| {
        error!(InvalidArgument, "{name} is {value}, which is not a {family} constant (0 to {})", meanings.len() - 1)
    })
}

/// For fields whose zero means a default.
pub fn nonzero_or<T: Default + PartialEq>(value: T, default: T) -> T {
    if value == T::default() { default } else { value }
}

pub fn timeout(ns: u64) -> Duration {
    if ns == super::KFFT_FOREVER { Duration::MAX } else { Duration::from_nanos(ns) }
}

/// Copies as much of `text` as fits before a closing NUL, without cutting a character.
pub fn copy_text(text: &str, target: &mut [u8]) {
    let fitting = (0..target.len().min(text.len() + 1)).rev().find(|&len| text.is_char_boundary(len));
    if let Some(len) = fitting {
        target.iter_mut().zip(text.bytes().take(len).chain([0])).for_each(|(slot, byte)| *slot = byte);
    }
}
