//! File descriptors on their way to and from drivers.

use std::fs::File;
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::os::unix::fs::MetadataExt;

use super::external::RawExternal;
use crate::error::{Result, error};

/// What names shared memory or a shared semaphore to another API or process. It is closed on drop and on exec.
pub struct ExternalHandle(OwnedFd);

impl ExternalHandle {
    /// A handle of the library's own to what the caller's names.
    pub fn duplicate(RawExternal { fd, .. }: RawExternal) -> Result<Self> {
        // SAFETY: the call checks the number, and touches no memory.
        let copy = unsafe { libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, 3) };
        if copy >= 0 {
            // SAFETY: the descriptor is new.
            return Ok(Self(unsafe { OwnedFd::from_raw_fd(copy) }));
        }
        let cause = io::Error::last_os_error();
        Err(match cause.raw_os_error() {
            Some(libc::EBADF) => error!(InvalidArgument, "fd is {fd}, which is not open"),
            _ => error!(OutOfHostMemory, "the process has no file descriptor to spare: {cause}"),
        })
    }

    /// A driver has just given `fd` away, and nothing else owns it.
    pub unsafe fn from_raw(RawExternal { fd, .. }: RawExternal) -> Self {
        // SAFETY: passed on from the caller.
        unsafe {
            libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC);
            Self(OwnedFd::from_raw_fd(fd))
        }
    }

    /// The result is the caller's to close.
    pub fn into_raw(self) -> RawExternal {
        RawExternal::from_fd(self.0.into_raw_fd())
    }

    pub fn try_clone(&self) -> Result<Self> {
        Self::duplicate(RawExternal::from_fd(self.0.as_raw_fd()))
    }

    /// Gives a copy to an import, which owns the copy if it succeeds.
    pub fn hand_over<T>(&self, import: impl FnOnce(RawExternal) -> Result<T>) -> Result<T> {
        let copy = self.try_clone()?.into_raw();
        import(copy).inspect_err(|_| {
            // Some drivers close it even when they fail, and by now another thread may have been given its number.
            if identity(copy.fd).is_some_and(|found| Some(found) == identity(self.0.as_raw_fd())) {
                // SAFETY: the descriptor is still the copy, which nothing else knows.
                unsafe { libc::close(copy.fd) };
            }
        })
    }
}

fn identity(fd: RawFd) -> Option<(u64, u64)> {
    // SAFETY: the file is never closed, and asking about a number that is not open only fails.
    let file = ManuallyDrop::new(unsafe { File::from_raw_fd(fd) });
    file.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}
