//! File descriptors on their way to and from drivers.

use std::fs::File;
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};

use crate::error::{Result, error};

/// A descriptor of the library's own for the same file.
pub fn duplicate(fd: RawFd) -> Result<OwnedFd> {
    // SAFETY: the call checks the number, and touches no memory.
    let copy = unsafe { libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, 3) };
    if copy >= 0 {
        // SAFETY: the descriptor is new.
        return Ok(unsafe { OwnedFd::from_raw_fd(copy) });
    }
    Err(match io::Error::last_os_error() {
        cause if cause.raw_os_error() == Some(libc::EBADF) => error!(InvalidArgument, "fd is {fd}, which is not open"),
        cause => error!(OutOfHostMemory, "the process has no file descriptor to spare: {cause}"),
    })
}

/// Owns a descriptor that a driver has just given away, and closes it on exec.
pub(super) unsafe fn take(fd: RawFd) -> OwnedFd {
    // SAFETY: passed on from the caller.
    unsafe {
        libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC);
        OwnedFd::from_raw_fd(fd)
    }
}

/// Gives a copy of `file` to an import, which owns the copy if it succeeds.
pub fn hand_over<T>(file: &OwnedFd, import: impl FnOnce(RawFd) -> Result<T>) -> Result<T> {
    let copy = duplicate(file.as_raw_fd())?.into_raw_fd();
    import(copy).inspect_err(|_| {
        // Some drivers close it even when they fail, and by now another thread may have been given its number.
        if identity(copy).is_some_and(|found| Some(found) == identity(file.as_raw_fd())) {
            // SAFETY: the descriptor is still the copy, which nothing else knows.
            unsafe { libc::close(copy) };
        }
    })
}

fn identity(fd: RawFd) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    // SAFETY: the file is never closed, and asking about a number that is not open only fails.
    let file = ManuallyDrop::new(unsafe { File::from_raw_fd(fd) });
    file.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}
