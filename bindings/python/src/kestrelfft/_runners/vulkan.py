"""Runs a program on a Vulkan device's own queue, for the package's own arrays and for copies of NumPy's."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from .. import _abi
from .._current import current_device
from .._errors import Status, UnsupportedError
from .._functions.rules import NUMPY_RULES
from .._fusion.program import Program, Step
from .._graph.dtypes import FLOAT32
from .._graph.layout import Layout, packed_strides, span
from .._handles import Buffer, Device, Pool
from .plans import OwnPlan, descriptor


def pool_for(arrays: Sequence[Any]) -> Pool:
    """That of the first array that is on a device."""
    own: Buffer | None = next((array.buffer for array in arrays if type(array) is not np.ndarray), None)
    return own.pool if own else current_device().pool


def check_precision(program: Program, device: Device) -> None:
    if not device.info.f64 and any(step.spec.precision.is_double for step in program.steps):
        dtypes = " or ".join({x.dtype.name: None for x in program.arguments if x.dtype.working.real != FLOAT32})
        reason = f"{dtypes} is transformed in f64, which {device.info.name} lacks"
        raise UnsupportedError(Status.UNSUPPORTED, f"{reason}; convert it to single precision")


class VulkanRunner:
    """It holds no handle, so it keeps no device alive. The device caches the plans, and asking again is cheap."""

    def __init__(self, program: Program, finish: Callable[[Buffer, Layout], Any]) -> None:
        self.program, self._finish = program, finish
        self._descriptors = [descriptor(step.spec) for step in program.steps]
        self._used = {place[0] for step in program.steps for place in step.places if place}
        self._used.update(output.buffer for output in program.outputs)

    def run(self, arrays: list[Any], scalars: Sequence[float]) -> list[Any]:
        program, pool = self.program, pool_for(arrays)
        check_precision(program, pool.device)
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


def empty_array(layout: Layout) -> NDArray[Any]:
    """Unless it is packed, its `base` holds its span."""
    dtype = NUMPY_RULES.native(layout.dtype)
    if layout.strides == packed_strides(layout.shape):
        return np.empty(layout.shape, dtype)
    memory = np.empty(span(layout.shape, layout.strides), dtype)
    strides = tuple(stride * dtype.itemsize for stride in layout.strides)
    return np.ndarray(layout.shape, dtype, memory, layout.first * dtype.itemsize, strides)


def download(buffer: Buffer, layout: Layout) -> NDArray[Any]:
    array = empty_array(layout)
    buffer.pool.device.queue.read(buffer, array if array.base is None else array.base)
    return array


def _upload(array: NDArray[Any], layout: Layout, pool: Pool) -> Buffer:
    if layout.strides != packed_strides(array.shape):
        ascending = np.flip(array, tuple(axis for axis, stride in enumerate(layout.strides) if stride < 0))
        array = as_strided(ascending, (span(array.shape, layout.strides),), (array.itemsize,), writeable=False)
    buffer = Buffer(pool, layout.nbytes)
    pool.device.queue.write(buffer, np.ascontiguousarray(array, layout.dtype.name))
    return buffer
