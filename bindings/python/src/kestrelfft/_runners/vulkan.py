"""Runs a program on a Vulkan device's own queue, for NumPy's arrays and the package's own."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from .. import _abi
from .._current import chosen_key, current_device
from .._errors import Status, UnsupportedError
from .._functions.rules import NUMPY_RULES, dtype_of
from .._fusion.program import Program, Step
from .._graph.dtypes import FLOAT32
from .._graph.layout import Layout, Shape, packed_strides, span
from .._graph.linear import MAX_RANK
from .._handles import Buffer, Pool
from .job import Job
from .kind import Kind
from .plans import OwnPlan, descriptor

# Programs use shorter lengths again and again, as they do powers of two.
_LONGEST_FRAME = 4096
_MOST_GENERAL_POINTS = 2**23


def pool_for(arrays: Sequence[Any]) -> Pool:
    """That of the first array that is on a device."""
    own: Buffer | None = next((array.buffer for array in arrays if type(array) is not np.ndarray), None)
    return own.pool if own else current_device().pool


class VulkanRunner:
    """It holds no handle, so it keeps no device alive. The device caches the plans, and asking again is cheap."""

    def __init__(self, program: Program, finish: Callable[[Buffer, Layout], Any], flags: int = 0) -> None:
        self.program, self._finish = program, finish
        self._descriptors = [descriptor(step.spec) for step in program.steps]
        for desc in self._descriptors:
            desc.flags |= flags
        self._transforms_in_f64 = any(step.spec.precision.is_double for step in program.steps)
        self._used = {place[0] for step in program.steps for place in step.places if place}
        self._used.update(output.buffer for output in program.outputs)

    def run(self, arrays: list[Any], scalars: Sequence[float]) -> list[Any]:
        program, pool = self.program, pool_for(arrays)
        if self._transforms_in_f64 and not pool.device.info.f64:
            dtypes = " or ".join({x.dtype.name: None for x in program.arguments if x.dtype.working.real != FLOAT32})
            reason = f"{dtypes} is transformed in f64, which {pool.device.info.name} lacks"
            raise UnsupportedError(Status.UNSUPPORTED, f"{reason}; convert it to single precision")
        buffers = {
            number: _upload(array, layout, pool) if type(array) is np.ndarray else array.buffer
            for number, (array, layout) in enumerate(zip(arrays, program.arguments, strict=True))
            if number in self._used
        }
        device, queue = pool.device._key, pool.device.queue
        for step, desc, new, freed in zip(
            program.steps, self._descriptors, program.allocated, program.freed, strict=True
        ):
            buffers.update((number, _allocate(pool, program.buffers[number], step)) for number in new)
            keys = [buffers[place[0]]._key if place else 0 for place in step.places]
            offsets = [place[1] if place else 0 for place in step.places]
            lists = [(ctypes.c_uint64 * len(words))(*words) for words in (keys[2:], offsets[2:])]
            values = (ctypes.c_double * len(step.scalars))(*(scalars[number] for number in step.scalars))
            options = _abi.ExecDesc(input_offset=offsets[0], output_offset=offsets[1])
            options.arrays, options.array_offsets, options.scalars = (
                *map(ctypes.addressof, lists),
                ctypes.addressof(values),
            )
            options.array_count, options.scalar_count = len(keys) - 2, len(values)
            with OwnPlan(device, desc) as plan:
                queue._call("execute", plan._key, plan.operation, options, *keys[:2])
            for number in freed:
                buffers.pop(number).release()
        if program.steps:
            queue.submit()

        results = []
        for number, offset, layout in program.outputs:
            buffer = buffers.get(number) or Buffer(pool, 0)
            # Each result can be released on its own.
            is_own = number >= len(arrays) and buffer.nbytes == layout.nbytes
            results.append(self._finish(buffer if is_own else buffer.view(offset), layout))
        return results


def _allocate(pool: Pool, layout: Layout, step: Step) -> Buffer:
    """The library zeroes a buffer first, unless it can see that a plan will write all of it."""
    is_framed = any(array and array.frames for array in (step.spec.output.array, *step.spec.arrays))
    if not is_framed and layout.nbytes == math.prod(layout.shape) * layout.dtype.itemsize:
        return Buffer(pool, layout.nbytes)
    buffer = Buffer(pool, layout.nbytes, uninitialized=True)
    buffer.commit()
    return buffer


def download(buffer: Buffer, layout: Layout) -> NDArray[Any]:
    dtype, is_packed = NUMPY_RULES.native(layout.dtype), layout.strides == packed_strides(layout.shape)
    memory = np.empty(layout.shape if is_packed else span(layout.shape, layout.strides), dtype)
    buffer.pool.device.queue.read(buffer, memory)
    strides = tuple(stride * dtype.itemsize for stride in layout.strides)
    return memory if is_packed else np.ndarray(layout.shape, dtype, memory, layout.first * dtype.itemsize, strides)


def _upload(array: NDArray[Any], layout: Layout, pool: Pool) -> Buffer:
    if layout.strides != packed_strides(array.shape):
        ascending = np.flip(array, tuple(axis for axis, stride in enumerate(layout.strides) if stride < 0))
        array = as_strided(ascending, (span(array.shape, layout.strides),), (array.itemsize,), writeable=False)
    buffer = Buffer(pool, layout.nbytes)
    pool.device.queue.write(buffer, np.ascontiguousarray(array, layout.dtype.name))
    return buffer


def _strides_to_send(array: NDArray[Any]) -> Shape:
    """Its own, unless packing it would send fewer bytes."""
    in_bytes = [stride if length > 1 else 0 for length, stride in zip(array.shape, array.strides, strict=True)]
    strides = tuple(stride // array.itemsize for stride in in_bytes)
    # Many axes fit a plan only if they merge.
    is_odd = array.ndim >= MAX_RANK or any(stride % array.itemsize for stride in in_bytes)
    is_packed = array.flags.c_contiguous or is_odd or span(array.shape, strides) > array.size
    return packed_strides(array.shape) if is_packed else strides


def _suits_general_kernels(program: Program) -> bool:
    """Whether it is one transform of a length that may not come again, so small that compiling would dwarf it."""
    spec = program.steps[0].spec if len(program.steps) == 1 else None
    if spec is None or spec.how is None or len(spec.how.lengths) > 1:
        return False
    [length] = spec.how.lengths
    return length > _LONGEST_FRAME and length.bit_count() > 1 and math.prod(spec.shape) <= _MOST_GENERAL_POINTS


class HostKind(Kind):
    """NumPy's arrays, which each call copies to the device and back."""

    uses_vulkan = True

    def take(self, value: Any) -> tuple[Any, Hashable]:
        array = np.asarray(value)
        return array, (self, array.shape, array.strides, array.dtype, chosen_key())

    def layout(self, array: NDArray[Any]) -> Layout:
        return Layout(array.shape, dtype_of(array.dtype), _strides_to_send(array))

    def version(self, array: Any) -> object:
        return array.tobytes()

    def location(self, array: NDArray[Any]) -> str:
        return "in the host's memory"

    def device(self, arrays: Sequence[Any]) -> int:
        return pool_for(arrays).device._key

    def new_runner(self, job: Job, program: Program, arrays: Sequence[Any]) -> VulkanRunner:
        return VulkanRunner(program, download, _abi.PLAN_GENERAL * _suits_general_kernels(program))


HOST = HostKind()
