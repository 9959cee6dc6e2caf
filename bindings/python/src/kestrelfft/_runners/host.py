"""Runs a program on NumPy's arrays, which the library takes through the device in pieces."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _abi, _interrupt, _library
from .._current import chosen_key, current_device
from .._errors import OutOfMemoryError
from .._functions.rules import dtype_of
from .._fusion.program import Output, Program, compile_program
from .._graph.layout import Layout, packed_strides, span
from .._handles import Pool
from .job import Job
from .kind import Kind, Runner
from .ndarrays import are_mapped_twice, has_layout, laid_out, lowest_address, own_strides
from .plans import OwnPlan, descriptor, estimate
from .vulkan import VulkanRunner, check_precision, download, empty_array, pool_for

# Programs use shorter lengths again and again, as they do powers of two.
_LONGEST_FRAME = 4096
_MOST_GENERAL_POINTS = 2**23


class HostOptions(NamedTuple):
    """`out` has the shape of the program's only result."""

    out: NDArray[Any] | None = None
    max_device_bytes: int = 0
    progress: Callable[[float], object] | None = None


class HostRunner:
    """Each step crosses the bus, so a program of several keeps its arrays on the device if they fit there."""

    def __init__(self, program: Program, resident: VulkanRunner | None) -> None:
        self.program, self._resident = program, resident
        self._descriptors = [descriptor(step.spec) for step in program.steps]
        if _suits_general_kernels(program):
            self._descriptors[0].flags |= _abi.PLAN_GENERAL
        self._used = {place[0] for step in program.steps for place in step.places if place}

    def run(self, arrays: list[Any], scalars: Sequence[float]) -> list[Any]:
        if self._resident:
            with contextlib.suppress(OutOfMemoryError):
                return self._resident.run(arrays, scalars)
        return self.run_with(HostOptions(), arrays, scalars)

    def run_with(self, options: HostOptions, arrays: list[Any], scalars: Sequence[float]) -> list[Any]:
        program, pool, (out, budget, progress) = self.program, current_device().pool, options
        check_precision(program, pool.device)
        if budget and len(program.steps) > 1:
            self._check_budget(pool, budget)
        held = {
            number: laid_out(array, layout)
            for number, (array, layout) in enumerate(zip(arrays, program.arguments, strict=True))
            if number in self._used
        }
        whole = {y.buffer: y.layout for y in program.outputs if program.buffers.get(y.buffer) == y.layout}
        if out is not None and whole and self._can_write(out, arrays):
            held[program.outputs[0].buffer] = out

        for position, (step, desc) in enumerate(zip(program.steps, self._descriptors, strict=True)):
            for number in set(program.allocated[position]) - held.keys():
                nbytes = program.buffers[number].nbytes
                held[number] = empty_array(whole[number]) if number in whole else np.empty(nbytes, np.uint8)
            addresses = [place and lowest_address(held[place[0]]) + place[1] for place in step.places]
            call = _call_desc(pool, budget, addresses[2:], [scalars[number] for number in step.scalars])
            report = None if progress is None else functools.partial(_report, progress, position, len(program.steps))
            with OwnPlan(pool.device._key, desc) as plan:
                work = functools.partial(_library.call, "host_execute", plan._key, plan.operation, call, *addresses[:2])
                _interrupt.run_with_progress(work, call, report)
            for number in program.freed[position]:
                del held[number]
        if progress is not None and not program.steps:
            progress(0.0)
            progress(1.0)
        return [_result(output, held, whole) for output in program.outputs]

    def _check_budget(self, pool: Pool, budget: int) -> None:
        """Raises the refusal of the step that needs most, before any has run."""
        refusals = {}
        for step, desc in zip(self.program.steps, self._descriptors, strict=True):
            call = _call_desc(pool, budget, [None] * len(step.places[2:]), [0] * len(step.scalars))
            info = _abi.HostInfo()
            try:
                with OwnPlan(pool.device._key, desc) as plan:
                    _library.call("host_prepare", plan._key, plan.operation, call, None, None, info)
            except OutOfMemoryError as refusal:
                refusals[info.least_device_bytes] = refusal
        if refusals:
            raise refusals[max(refusals)]

    def _can_write(self, out: NDArray[Any], arrays: Sequence[NDArray[Any]]) -> bool:
        """Whether the steps can write to `out` itself. Only a plan's input and output may overlap."""
        layout, steps = self.program.outputs[0].layout, self.program.steps
        is_one_plain_step = len(steps) == 1 and not steps[0].spec.arrays
        is_apart = not any(np.may_share_memory(out, array) for array in arrays)
        is_aliased = any(are_mapped_twice(out, array) for array in arrays)
        return has_layout(out, layout) and (is_one_plain_step or is_apart) and not is_aliased


def _call_desc(pool: Pool, budget: int, named: Sequence[int | None], scalars: Sequence[float]) -> _abi.HostExecDesc:
    """It keeps alive all that it points to."""
    call = _abi.HostExecDesc(max_device_bytes=budget, pool=pool._key, array_count=len(named), scalar_count=len(scalars))
    call.lists = (ctypes.c_void_p * len(named))(*named), (ctypes.c_double * len(scalars))(*scalars)
    call.arrays, call.scalars = map(ctypes.addressof, call.lists)
    return call


def _result(output: Output, held: dict[int, NDArray[Any]], unclaimed: dict[int, Layout]) -> NDArray[Any]:
    """No two results share memory, so only the first that is a whole buffer gets that without a copy."""
    number, offset, layout = output
    if number in held and unclaimed.get(number) == layout:
        del unclaimed[number]
        return held[number]
    result = empty_array(layout)
    if layout.nbytes:
        ctypes.memmove(lowest_address(result), lowest_address(held[number]) + offset, layout.nbytes)
    return result


def _report(progress: Callable[[float], object], position: int, steps: int, fraction: float) -> None:
    progress((position + fraction) / steps)


def _suits_general_kernels(program: Program) -> bool:
    """Whether it is one transform of a length that may not come again, so small that compiling would dwarf it."""
    spec = program.steps[0].spec if len(program.steps) == 1 else None
    if spec is None or spec.how is None or len(spec.how.lengths) > 1:
        return False
    [length] = spec.how.lengths
    return length > _LONGEST_FRAME and length.bit_count() > 1 and math.prod(spec.shape) <= _MOST_GENERAL_POINTS


class HostKind(Kind):
    """NumPy's arrays, which each call takes to the device and back."""

    uses_vulkan = True

    def take(self, value: Any) -> tuple[Any, Hashable]:
        array = np.asarray(value)
        return array, (self, array.shape, array.strides, array.dtype, array.flags.aligned, chosen_key())

    def layout(self, array: NDArray[Any]) -> Layout:
        """In a buffer, where gaps would waste memory."""
        strides = own_strides(array)
        has_gaps = span(array.shape, strides) > array.size
        return Layout(array.shape, dtype_of(array.dtype), packed_strides(array.shape) if has_gaps else strides)

    def version(self, array: Any) -> object:
        return array.tobytes()

    def location(self, array: NDArray[Any]) -> str:
        return "in the host's memory"

    def device(self, arrays: Sequence[Any]) -> int:
        return pool_for(arrays).device._key

    def new_runner(self, job: Job, program: Program, arrays: Sequence[Any]) -> Runner:
        resident = VulkanRunner(program, download)
        if any(type(array) is not np.ndarray for array in arrays):
            return resident
        own = tuple(x._replace(strides=own_strides(a)) for x, a in zip(program.arguments, arrays, strict=True))
        if own != program.arguments:
            program = compile_program(job.results, own, functools.partial(estimate, self.device(arrays)))
        return HostRunner(program, resident if len(program.steps) > 1 else None)


HOST = HostKind()
