"""Checks the arrays that a queue's commands are given, on the host and on the device."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._contents import Contents
from ._memory import TypedBuffer

HostData: TypeAlias = NDArray[Any] | np.generic | bytes | bytearray | memoryview


def as_plain_array(data: HostData, name: str) -> NDArray[Any]:
    """An array over the same memory. Lists are refused, since their bytes would depend on a guessed dtype."""
    if isinstance(data, bytes | bytearray | memoryview):
        data = np.asarray(memoryview(data))
    if not isinstance(data, np.ndarray | np.generic):
        raise TypeError(f"{name} must be a NumPy array or bytes, not {type(data).__name__}")
    if data.dtype.hasobject:
        raise TypeError(f"{name} holds Python objects, which a device cannot")
    return np.asarray(data)


def contents_of(array: TypedBuffer | NDArray[Any], name: str) -> Contents:
    return Contents(name, array.dtype, array.size)


def check_transfer(buffer: TypedBuffer, offset: int | None, array: NDArray[Any], name: str) -> None:
    """The host's `array` must match the buffer, or, if there is an `offset`, fit from there on."""
    on_host, on_device = contents_of(array, name), contents_of(buffer, "the DeviceArray")
    if offset is None:
        on_host.check_matches(on_device)
    else:
        on_host.check_dtype(on_device)
        on_device.check_range(offset, array.nbytes)


def check_fill(buffer: TypedBuffer, offset: int, nbytes: int, pattern: NDArray[Any]) -> None:
    on_device = contents_of(buffer, "the DeviceArray")
    contents_of(pattern, "pattern").check_dtype(on_device)
    on_device.check_range(offset, nbytes)
