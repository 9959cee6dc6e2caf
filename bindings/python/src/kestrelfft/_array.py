"""Arrays that stay on the device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._current import current_device
from ._errors import Status, UnsupportedError
from ._handles import Buffer, Device, Pool
from ._memory import DTYPES, TypedBuffer

if TYPE_CHECKING:
    from typing_extensions import Self


class DeviceArray(TypedBuffer):
    """A C-contiguous array of float32, float64, complex64 or complex128 at the start of a buffer.

    The transform functions take one and return a new one from the same pool, without waiting for the device. A Queue
    takes one in place of a buffer, and then checks its dtype and size.
    """

    def __init__(self, buffer: Buffer, shape: Sequence[int], dtype: DTypeLike) -> None:
        super().__init__(buffer, shape, dtype)
        self._buffer = buffer
        if self.nbytes > buffer.nbytes:
            raise ValueError(f"the array takes {self.nbytes} bytes, but the buffer has {buffer.nbytes}")

    @property
    def buffer(self) -> Buffer:
        return self._buffer

    @property
    def device(self) -> Device:
        return self._buffer.pool.device

    def reshape(self, *shape: int | Sequence[int]) -> DeviceArray:
        """The same memory in another shape, given as to NumPy's reshape. Each array is released on its own."""
        # NumPy works out a -1 and checks the size, on an array without memory.
        reshaped = np.broadcast_to(False, self.size).reshape(*shape)  # type: ignore[arg-type]
        return DeviceArray(self._buffer.view(), reshaped.shape, self._dtype)

    def to_numpy(self) -> NDArray[Any]:
        """Waits for the array's values, and copies them to the host."""
        array = np.empty(self._shape, self._dtype)
        self.device.queue.read(self, array)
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
    if working not in DTYPES:
        raise UnsupportedError(Status.UNSUPPORTED, f"no GPU has {dtype}; convert the array to double precision")
    return working


def to_device(x: ArrayLike, pool: Pool | None = None) -> DeviceArray:
    """Copies `x` into `pool`, by default the current device's, in the dtype in which it would be transformed."""
    array = np.asarray(x)
    array = np.asarray(array, working_dtype(array.dtype), order="C")
    buffer = Buffer(current_device().pool if pool is None else pool, array.nbytes)
    on_device = DeviceArray(buffer, array.shape, array.dtype)
    on_device.device.queue.write(on_device, array)
    return on_device
