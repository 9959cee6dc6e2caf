"""Arrays that stay on the device."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._current import current_device
from ._errors import Status, UnsupportedError
from ._functions.context import CURRENT
from ._functions.rules import NUMPY_RULES, dtype_of
from ._functions.scalars import NUMBERS
from ._fusion.program import Program
from ._graph.layout import Layout
from ._graph.node import Node
from ._handles import Buffer, Device, Pool
from ._memory import DTYPES, TypedBuffer
from ._runners.host import HostKind
from ._runners.job import Job
from ._runners.kinds import KINDS, kind_of
from ._runners.vulkan import VulkanRunner, download
from ._tracing.calls import builtin
from ._tracing.methods import Methods
from ._tracing.structures import mapped
from ._tracing.traced import SHAPE_QUERIES, Traced

if TYPE_CHECKING:
    from typing_extensions import Self


class DeviceArray(TypedBuffer, Methods):
    """An array in a buffer, with NumPy's operators, slicing and rules for dtypes.

    The package's functions take one and return a new one from the same pool, without waiting for the device. Slices
    and transposes are views, whose buffer begins at their lowest address. A Queue takes a C-contiguous one in place of
    a buffer, and then checks its dtype and size.

    NumPy's functions, and arithmetic with NumPy's arrays and scalars, copy it to the host. `==`, `!=` and hash() go by
    its identity. bool() is true, except of truth values such as `x < 1`, which it takes as NumPy does.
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

    def to_numpy(self) -> NDArray[Any]:
        """Waits for the array's values, and copies them to the host."""
        if trace := CURRENT.get():
            trace.note_download()
        token = CURRENT.set(None)
        try:
            packed = self if self.is_contiguous else self.copy()
        finally:
            CURRENT.reset(token)
        return download(packed._buffer, _KIND.layout(packed))

    def item(self) -> Any:
        """Waits for its only element, and gives that as a Python number."""
        if self.size != 1:
            raise ValueError("can only convert an array of size 1 to a Python scalar")
        return self.to_numpy().item()

    def release(self) -> None:
        """Releases the buffer now, rather than at garbage collection."""
        self._buffer.release()

    def _call(self, function: Callable[..., Node], *args: Any, **kwargs: Any) -> Self:
        result: Self = builtin(function).call(args, kwargs)
        return result

    def _combines_with(self, other: Any) -> bool:
        """NumPy's arrays and scalars do the arithmetic themselves, on the host, unless it is being fused."""
        kind, is_traced = kind_of(other), CURRENT.get() is not None
        if kind:
            return is_traced or not isinstance(kind.take(other)[0], np.ndarray)
        return isinstance(other, (Traced, *NUMBERS)) and (is_traced or not isinstance(other, np.generic))

    def __bool__(self) -> bool:
        if self._dtype != np.bool_:
            return True
        if self.size != 1:
            raise ValueError(f"the truth value of an array of {self.size} elements is ambiguous")
        return bool(self.item())

    def __int__(self) -> int:
        return int(self._number())

    def __float__(self) -> float:
        return float(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def _number(self) -> Any:
        if self.ndim:
            raise TypeError("only 0-dimensional arrays can be converted to Python scalars")
        return self.item()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a DeviceArray cannot become a NumPy array without a copy")
        return np.asarray(self.to_numpy(), dtype)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        # Otherwise np.sum and its like would call the methods of the same name, and give a DeviceArray.
        def on_host(x: Any) -> Any:
            if not isinstance(x, DeviceArray):
                return x
            # It is read-only, since a write to this copy would be lost.
            return np.broadcast_to(np.zeros((), x.dtype) if function in SHAPE_QUERIES else x.to_numpy(), x.shape)

        args, kwargs = mapped((args, kwargs), on_host)
        result = getattr(function, "_implementation", function)(*args, **kwargs)
        return mapped(result, lambda x: x.copy("K") if isinstance(x, np.ndarray) and not x.flags.writeable else x)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self._shape}, dtype={self._dtype}, device={self.device.info.name!r})"


def _wrap(buffer: Buffer, layout: Layout) -> DeviceArray:
    array = DeviceArray.__new__(DeviceArray)
    array._buffer, array._key, array._dtype = buffer, buffer._key, NUMPY_RULES.native(layout.dtype)
    array._shape, array._strides = layout.shape, layout.strides
    return array


class _DeviceKind(HostKind):
    has_views = notes_downloads = True

    def take(self, value: DeviceArray) -> tuple[Any, Hashable]:
        return value, (self, value.device._key, value._shape, value._strides, value._dtype)

    def layout(self, array: Any) -> Layout:
        return Layout(array._shape, dtype_of(array._dtype), array._strides)

    def location(self, array: Any) -> str:
        return f"a DeviceArray on {array.device.info.name} (the Device at {id(array.device):#x})"

    def new_runner(self, job: Job, program: Program, arrays: Sequence[Any]) -> VulkanRunner:
        return VulkanRunner(program, _wrap)


_KIND = KINDS[DeviceArray] = _DeviceKind()


def working_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The dtype in which scipy.fft would transform `dtype`."""
    if dtype.kind not in "fc":
        return np.dtype(np.float64)
    working = np.dtype(f"{dtype.kind}{max(dtype.itemsize, 4)}")
    if working not in DTYPES:
        raise UnsupportedError(Status.UNSUPPORTED, f"no GPU has {dtype}; convert the array to double precision")
    return working


def to_device(x: ArrayLike, pool: Pool | None = None, *, dtype: DTypeLike | None = None) -> DeviceArray:
    """Copies `x` into `pool`, by default the current device's.

    It takes the dtype in which it would be transformed, unless `dtype` names another. With `dtype=x.dtype`, integers
    and float16 stay narrow.
    """
    array = np.asarray(x)
    array = np.asarray(array, working_dtype(array.dtype) if dtype is None else dtype_of(dtype).name, order="C")
    buffer = Buffer(current_device().pool if pool is None else pool, array.nbytes)
    on_device = DeviceArray(buffer, array.shape, array.dtype)
    on_device.device.queue.write(on_device, array)
    return on_device
