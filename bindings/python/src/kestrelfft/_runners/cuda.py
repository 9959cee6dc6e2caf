"""Runs a program in a CUDA stream, on another library's arrays and with memory from that library's allocator."""

from __future__ import annotations

import ctypes
import functools
import struct
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias, cast

from .. import _abi, _library
from .._fusion.program import Output, Program, Step
from .._graph.dtypes import BY_NAME
from .._graph.layout import Layout
from .._ownership import Handle
from .plans import OwnPlan, descriptor


class _CudaDevice(Handle):
    _noun = "device"


@functools.cache
def _opened(index: int) -> _CudaDevice:
    device = _CudaDevice()
    device._create("cuda_device_create", _abi.DeviceDesc(select=_abi.SELECT_INDEX, index=index), None)
    return device


def cuda_device(index: int) -> int:
    """The handle of a device in the primary context of a GPU, which is the one that PyTorch and CuPy use."""
    return _opened(index)._key


class Memory(Protocol):
    """Another library's arrays on one GPU."""

    index: int

    @property
    def pointer(self) -> Callable[[Any], int]:
        """Gives the address of an array's first element."""

    def allocator(self, layout: Layout) -> Callable[[], Any]: ...

    def view(self, array: Any, offset: int, layout: Layout) -> Any:
        """`offset` counts bytes."""


class _Options:
    """An execution's descriptor, with the addresses and the scalars that it points to."""

    def __init__(self, step: Step, scratch_bytes: int) -> None:
        arrays, scalars = len(step.places) - 2, len(step.scalars)
        lists = struct.Struct(f"{arrays}Q{scalars}d")
        self._memory = ctypes.create_string_buffer(lists.size)
        self.write = functools.partial(lists.pack_into, self._memory, 0)
        self.desc = _abi.CudaExecDesc(array_count=arrays, scalar_count=scalars, scratch_bytes=scratch_bytes)
        self.desc.arrays, self.desc.scalars = (ctypes.addressof(self._memory) + 8 * first for first in (0, arrays))
        self.pointer = ctypes.pointer(self.desc)


# Takes the arguments, the scalars and a stream, and gives the results.
Launcher: TypeAlias = Callable[[Sequence[Any], Sequence[float], int], list[Any]]


def launcher(program: Program, memory: Memory) -> Launcher:
    """Writes the program out as a Python function, since a loop over its steps would take as long as a small FFT.

    A plain transform becomes:

        def launch(arrays, scalars, stream):
            [b0] = arrays
            b1 = bound0()
            if status := execute(4294967298, -1, None, pointer(b0), pointer(b1), stream): fail(status)
            return [b1]
    """
    return _Writer(program, memory).function()


class _Writer:
    def __init__(self, program: Program, memory: Memory) -> None:
        self._program, self._memory = program, memory
        self._lines = [f"[{', '.join(f'b{number}' for number in range(len(program.arguments)))}] = arrays"]
        self._bound: dict[str, Any] = {}
        self._plans: list[OwnPlan] = []

    def function(self) -> Launcher:
        program = self._program
        for step, allocated, freed in zip(program.steps, program.allocated, program.freed, strict=True):
            self._lines += [f"b{number} = {self._allocation(program.buffers[number])}" for number in allocated]
            self._execute(step)
            # The allocator reuses memory only in this stream's order.
            self._lines += [f"del b{number}" for number in freed]
        self._lines.append(f"return [{', '.join(map(self._result, program.outputs))}]")
        names: dict[str, Any] = {
            "execute": _library.direct("cuda_execute"),
            "fail": _library.fail,
            "pointer": self._memory.pointer,
        }
        names |= self._bound | {"plans": self._plans}
        exec("\n    ".join(("def launch(arrays, scalars, stream):", *self._lines)), names)
        # A function that is among its own globals would wait for the garbage collector.
        return cast("Launcher", names.pop("launch"))

    def _bind(self, value: object) -> str:
        name = f"bound{len(self._bound)}"
        self._bound[name] = value
        return name

    def _allocation(self, layout: Layout) -> str:
        return f"{self._bind(self._memory.allocator(layout))}()"

    def _address(self, place: tuple[int, int] | None) -> str:
        if place is None:
            return "None"
        number, offset = place
        for layout in self._program.arguments[number : number + 1]:
            offset -= layout.first * layout.dtype.itemsize
        return f"pointer(b{number}) + {offset}" if offset else f"pointer(b{number})"

    def _execute(self, step: Step) -> None:
        plan = OwnPlan(cuda_device(self._memory.index), descriptor(step.spec))
        self._plans.append(plan)
        source, target, *named = map(self._address, step.places)
        call = f"execute({plan._key}, {plan.operation}, {{}}, {source}, {target}, stream)"
        lists, scratch_bytes = [*named, *(f"scalars[{number}]" for number in step.scalars)], plan.info().scratch_bytes
        if not (lists or scratch_bytes):
            self._lines.append(f"if status := {call.format(None)}: fail(status)")
            return
        # Each thread takes options of its own for the length of a call.
        idle, new = self._bind([]), self._bind(functools.partial(_Options, step, scratch_bytes))
        self._lines += [f"try: options = {idle}.pop()", f"except IndexError: options = {new}()"]
        self._lines.append(f"options.write({', '.join(lists)})")
        if scratch_bytes:
            scratch = self._allocation(Layout((scratch_bytes,), BY_NAME["uint8"], (1,)))
            self._lines.append(f"options.desc.scratch = pointer(scratch := {scratch})")
        self._lines += [f"if status := {call.format('options.pointer')}: fail(status)", f"{idle}.append(options)"]
        self._lines += ["del scratch"] if scratch_bytes else []

    def _result(self, output: Output) -> str:
        number, offset, layout = output
        if not layout.nbytes:
            return self._allocation(layout)
        if self._program.buffers[number] == layout:
            return f"b{number}"
        return f"{self._bind(self._memory.view)}(b{number}, {offset}, {self._bind(layout)})"
