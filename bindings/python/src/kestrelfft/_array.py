"""Arrays that stay on the device."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._convert import unsigned
from ._device import Device, current_device
from ._errors import Status, UnsupportedError
from ._handle import key_of
from ._memory import Buffer, Pool

if TYPE_CHECKING:
    from typing_extensions import Self

_DTYPES = tuple(map(np.dtype, ("float32", "float64", "complex64", "complex128")))


class DeviceArray:
    """A C-contiguous array of float32, float64, complex64 or complex128 at the start of a buffer.

    The transform functions take one and return a new one from the same pool, without waiting for the device.
    """

    def __init__(self, buffer: Buffer, shape: Sequence[int], dtype: DTypeLike) -> None:
        key_of(buffer, "buffer", "buffer")
        self._buffer = buffer
        self._shape = tuple(unsigned(length, "an entry of shape") for length in shape)
        self._dtype = np.dtype(dtype)
        if self._dtype not in _DTYPES:
            raise TypeError(f"dtype is {self._dtype}, but must be one of {', '.join(map(str, _DTYPES))}")
        if self.nbytes > buffer.nbytes:
            raise ValueError(f"the array takes {self.nbytes} bytes, but the buffer has {buffer.nbytes}")

    @property
    def buffer(self) -> Buffer:
        return self._buffer

    @property
    def device(self) -> Device:
        return self._buffer.pool.device

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        return self.size * self._dtype.itemsize

    def reshape(self, *shape: int | Sequence[int]) -> DeviceArray:
        """The same memory in another shape, given as to NumPy's reshape. Each array is released on its own."""
        # NumPy works out a -1 and checks the size, on an array without memory.
        reshaped = np.broadcast_to(False, self.size).reshape(*shape)  # type: ignore[arg-type]
        return DeviceArray(self._buffer.view(), reshaped.shape, self._dtype)

    def to_numpy(self) -> NDArray[Any]:
        """Waits for the array's values, and copies them to the host."""
        array = np.empty(self._shape, self._dtype)
        self.device.queue.read(self._buffer, array)
        return array

    def release(self) -> None:
        """Releases the buffer now, rather than at garbage collection."""
        self._buffer.release()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a DeviceArray cannot become a NumPy array without a copy")
        return np.asarray(self.to_numpy(), dtype)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self._shape}, dtype={self._dtype}, device={self.device.info.name!r})"


def working_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The dtype in which scipy.fft would transform `dtype`."""
    if dtype.kind not in "fc":
        return np.dtype(np.float64)
    working = np.dtype(f"{dtype.kind}{max(dtype.itemsize, 4)}")
    if working not in _DTYPES:
        raise UnsupportedError(Status.UNSUPPORTED, f"no GPU has {dtype}; convert the array to double precision")
    return working


def to_device(x: ArrayLike, pool: Pool | None = None) -> DeviceArray:
    """Copies `x` into `pool`, by default the current device's, in the dtype in which it would be transformed."""
    array = np.asarray(x)
    array = np.asarray(array, working_dtype(array.dtype), order="C")
    buffer = Buffer(current_device().pool if pool is None else pool, array.nbytes)
    buffer.pool.device.queue.write(buffer, array)
    return DeviceArray(buffer, array.shape, array.dtype)
