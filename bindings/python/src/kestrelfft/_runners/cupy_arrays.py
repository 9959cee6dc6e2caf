"""CuPy's arrays. The package never imports CuPy: it meets it in a program's arrays."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from numpy.typing import NDArray

from .._functions.rules import dtype_of
from .._fusion.program import Program
from .._graph.layout import Layout
from .cuda import cuda_device, launcher
from .job import Job
from .kind import Kind


class _Memory:
    def __init__(self, cupy: Any, index: int) -> None:
        self._cupy, self.index = cupy, index
        self.pointer: Callable[[Any], int] = operator.attrgetter("data.ptr")

    def allocator(self, layout: Layout) -> Callable[[], Any]:
        array, allocate, nbytes = self._maker(layout), self._cupy.cuda.alloc, layout.nbytes
        return lambda: array(allocate(nbytes))

    def view(self, array: Any, offset: int, layout: Layout) -> Any:
        return self._maker(layout)(array.data + offset)

    def _maker(self, layout: Layout) -> Callable[[Any], Any]:
        strides = tuple(stride * layout.dtype.itemsize for stride in layout.strides)
        return functools.partial(self._cupy.ndarray, layout.shape, self._cupy.dtype(layout.dtype.name), strides=strides)


class _CuPyRunner:
    def __init__(self, cupy: Any, program: Program, index: int) -> None:
        self._cuda, self.program, self._index = cupy.cuda, program, index
        self._launch = launcher(program, _Memory(cupy, index))

    def run(self, arrays: list[Any], scalars: Sequence[float]) -> list[Any]:
        # CuPy allocates on the current GPU.
        with self._cuda.Device(self._index):
            return self._launch(arrays, scalars, self._cuda.get_current_stream().ptr)


class CuPyKind(Kind):
    def __init__(self, cupy: Any) -> None:
        self._cupy = cupy

    def take(self, value: Any) -> tuple[Any, Hashable]:
        return value, (self, value.shape, value.strides, value.dtype, value.data.device_id)

    def layout(self, array: Any) -> Layout:
        strides = [stride if length > 1 else 0 for length, stride in zip(array.shape, array.strides, strict=True)]
        if any(stride % array.itemsize for stride in strides):
            raise ValueError(f"the strides {array.strides} are no multiples of an element's {array.itemsize} bytes")
        return Layout(array.shape, dtype_of(array.dtype), tuple(stride // array.itemsize for stride in strides))

    def location(self, array: Any) -> str:
        return f"a CuPy array on cuda:{array.device.id}"

    def device(self, arrays: Sequence[Any]) -> int:
        return cuda_device(arrays[0].device.id)

    def adopt(self, array: NDArray[Any], beside: Any) -> Any:
        with beside.device:
            return self._cupy.array(array, array.dtype.name, order="C")

    def new_runner(self, job: Job, program: Program, arrays: Sequence[Any]) -> _CuPyRunner:
        return _CuPyRunner(self._cupy, program, arrays[0].device.id)
