"""Statuses, and the exceptions that carry them."""

from enum import IntEnum


class Status(IntEnum):
    """The library's statuses. kestrelfft.h says what each means."""

    OK = 0
    INVALID_ARGUMENT = 1
    INVALID_HANDLE = 2
    NO_DEVICE = 3
    UNSUPPORTED = 4
    OUT_OF_DEVICE_MEMORY = 5
    OUT_OF_HOST_MEMORY = 6
    POOL_LIMIT = 7
    UNINITIALIZED = 8
    QUEUE_COMMAND_LIMIT = 9
    QUEUE_BYTE_LIMIT = 10
    DEADLINE = 11
    TIMEOUT = 12
    DEVICE_LOST = 13
    MAP_FAILED = 14
    BAD_DATA = 15
    INTERNAL = 16
    INTERRUPTED = 17


class Error(RuntimeError):
    """A failure of the library.

    `status` is a Status, or a plain integer if a newer library added it. `message` is the sentence that explains it.
    """

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status = next((known for known in Status if known == status), status)
        self.message = message

    def __str__(self) -> str:
        name = self.status.name if isinstance(self.status, Status) else f"status {self.status}"
        return f"{name}: {self.message}"


class ArgumentError(Error, ValueError):
    """The library refused an argument, a released handle or damaged data."""


class UnsupportedError(Error, NotImplementedError):
    """The request is valid, but beyond this device or this library."""


class OutOfMemoryError(Error, MemoryError):
    """The device, the host or a capped pool has no room."""


class ForkError(Error):
    """This process was forked from one that had already used the library."""


_CLASSES: dict[int, type[Error]] = {
    Status.INVALID_ARGUMENT: ArgumentError,
    Status.INVALID_HANDLE: ArgumentError,
    Status.BAD_DATA: ArgumentError,
    Status.UNSUPPORTED: UnsupportedError,
    Status.OUT_OF_DEVICE_MEMORY: OutOfMemoryError,
    Status.OUT_OF_HOST_MEMORY: OutOfMemoryError,
    Status.POOL_LIMIT: OutOfMemoryError,
}


def error_for(status: int, message: str) -> Error:
    return _CLASSES.get(status, Error)(status, message)
