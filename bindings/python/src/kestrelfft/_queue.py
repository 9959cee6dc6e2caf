"""Queues and their commands."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._contents import Contents
from ._convert import flags, limit, nanoseconds, unsigned
from ._handle import Handle, key_of
from ._memory import Buffer, Pool, TypedBuffer, byte_range
from ._plan import OPERATIONS, Operation, Plan

if TYPE_CHECKING:
    from ._device import Device

HostData: TypeAlias = NDArray[Any] | np.generic | bytes | bytearray | memoryview
DeviceData: TypeAlias = Buffer | TypedBuffer


def _as_plain_array(data: HostData, name: str) -> NDArray[Any]:
    """An array over the same memory. Lists are refused, since their bytes would depend on a guessed dtype."""
    if isinstance(data, bytes | bytearray | memoryview):
        data = np.asarray(memoryview(data))
    if not isinstance(data, np.ndarray | np.generic):
        raise TypeError(f"{name} must be a NumPy array or bytes, not {type(data).__name__}")
    if data.dtype.hasobject:
        raise TypeError(f"{name} holds Python objects, which a device cannot")
    return np.asarray(data)


def _buffer_key(data: DeviceData, name: str) -> int:
    if not isinstance(data, DeviceData):
        raise TypeError(f"{name} must be a kestrelfft.Buffer or DeviceArray, not {type(data).__name__}")
    return data._key if isinstance(data, Buffer) else data.buffer._key


def _contents(array: TypedBuffer | NDArray[Any], name: str) -> Contents:
    return Contents(name, array.dtype, array.size)


class Queue(Handle):
    """An ordered stream of commands. Commands that share bytes keep their order across queues too.

    `max_commands` and `max_bytes` bound what is accepted and not yet complete. A full queue waits, or refuses the
    command if it is `nonblocking`. Offsets count bytes, and timeouts seconds.

    Wherever a command takes a Buffer, which is raw bytes, it also takes a DeviceArray. That must match the plan or the
    other array in dtype (or TypeError) and in size (or ValueError).
    """

    _noun = "queue"

    def __init__(
        self,
        device: Device,
        *,
        nonblocking: bool = False,
        max_commands: int | None = None,
        max_bytes: int | None = None,
    ) -> None:
        desc = _abi.QueueDesc(
            flags=flags((nonblocking, _abi.QUEUE_NONBLOCKING)),
            max_commands=limit(max_commands, "max_commands"),
            max_bytes=limit(max_bytes, "max_bytes"),
        )
        self._create("queue_create", key_of(device, "device", "device"), desc)

    def write(self, buffer: DeviceData, data: HostData, *, offset: int | None = None) -> None:
        """Copies the elements of `data`, in C order, to the buffer. `data` may change as soon as this returns.

        `data` must cover the whole of a DeviceArray, unless an `offset` says where in it to start.
        """
        packed = np.ascontiguousarray(_as_plain_array(data, "data"))
        self._transfer("write", buffer, offset, packed, "data")

    def read(
        self, buffer: DeviceData, out: NDArray[Any] | bytearray | memoryview, *, offset: int | None = None
    ) -> None:
        """Fills `out`, which must be C-contiguous, from the buffer, and returns when the bytes have arrived.

        `out` must take the whole of a DeviceArray, unless an `offset` says where in it to start.
        """
        array = _as_plain_array(out, "out")
        if isinstance(out, np.generic) or not (array.flags.c_contiguous and array.flags.writeable):
            raise ValueError("out must be writable and C-contiguous")
        self._transfer("read", buffer, offset, array, "out")

    def copy(self, source: DeviceData, destination: DeviceData) -> None:
        """Copies all of `source` to the start of `destination`. Views choose other ranges, and may overlap."""
        source_key, destination_key = _buffer_key(source, "source"), _buffer_key(destination, "destination")
        if isinstance(destination, TypedBuffer):
            if isinstance(source, TypedBuffer):
                _contents(source, "source").check_matches(_contents(destination, "destination"))
            elif source.nbytes != destination.nbytes:
                raise ValueError(f"source has {source.nbytes} bytes, but destination has {destination.nbytes}")
        self._call("copy", source_key, 0, destination_key, 0, source.nbytes)

    def fill(self, buffer: DeviceData, pattern: HostData, *, offset: int = 0, nbytes: int | None = None) -> None:
        """Repeats a pattern of 1 to 256 bytes, such as a NumPy scalar, by default to the end of the buffer."""
        key, array = _buffer_key(buffer, "buffer"), _as_plain_array(pattern, "pattern")
        offset, nbytes = byte_range(buffer, offset, nbytes)
        if isinstance(buffer, TypedBuffer):
            on_device = _contents(buffer, "the DeviceArray")
            _contents(array, "pattern").check_dtype(on_device)
            on_device.check_range(offset, nbytes)
        self._call("fill", key, offset, nbytes, array.tobytes(), unsigned(array.nbytes, "pattern's size", 32))

    def fft(
        self,
        plan: Plan,
        input: DeviceData,
        output: DeviceData,
        *,
        window: DeviceData | None = None,
        scratch_pool: Pool | None = None,
        overwrite_input: bool = False,
    ) -> None:
        """Enqueues the plan's forward transform. `input` and `output` may be the same buffer.

        `window` multiplies the input as it is loaded. `overwrite_input` lets the input serve as scratch.
        """
        self._execute("forward", plan, input, output, None, window, scratch_pool, overwrite_input)

    def ifft(
        self,
        plan: Plan,
        input: DeviceData,
        output: DeviceData,
        *,
        window: DeviceData | None = None,
        scratch_pool: Pool | None = None,
        overwrite_input: bool = False,
    ) -> None:
        """As fft(), from the spectrum to the signal."""
        self._execute("inverse", plan, input, output, None, window, scratch_pool, overwrite_input)

    def convolve(
        self,
        plan: Plan,
        filter: DeviceData,
        input: DeviceData,
        output: DeviceData,
        *,
        window: DeviceData | None = None,
        scratch_pool: Pool | None = None,
        overwrite_input: bool = False,
    ) -> None:
        """Enqueues ifft(fft(input) * filter), where `filter` is a spectrum. The options are those of fft()."""
        self._execute("convolve", plan, input, output, filter, window, scratch_pool, overwrite_input)

    def submit(self) -> int:
        """Starts all accepted commands, and gives a ticket that stands for them."""
        return self._ask("submit")

    def wait(self, ticket: int, timeout: float | None = None) -> None:
        """Waits for a ticket of this queue. If time runs out, the Error has Status.TIMEOUT and the work goes on."""
        self._call("wait", unsigned(ticket, "ticket"), nanoseconds(timeout))

    def finish(self, timeout: float | None = None) -> None:
        """Submits all commands so far, and waits for them as wait() does."""
        self._call("finish", nanoseconds(timeout))

    def mark(self) -> int:
        """Enqueues a command that notes the device's time, for elapsed()."""
        return self._ask("mark")

    def elapsed(self, start: int, end: int) -> float:
        """Waits for the mark `end`, and gives the device's seconds since the mark `start`."""
        return self._ask("elapsed", unsigned(start, "start"), unsigned(end, "end")) / 1e9

    def _ask(self, verb: str, *arguments: int) -> int:
        answer = ctypes.c_uint64()
        self._call(verb, *arguments, answer)
        return answer.value

    def _transfer(self, verb: str, buffer: DeviceData, offset: int | None, array: NDArray[Any], name: str) -> None:
        key, start = _buffer_key(buffer, "buffer"), 0 if offset is None else unsigned(offset, "offset")
        if isinstance(buffer, TypedBuffer):
            on_host, on_device = _contents(array, name), _contents(buffer, "the DeviceArray")
            if offset is None:
                on_host.check_matches(on_device)
            else:
                on_host.check_dtype(on_device)
                on_device.check_range(start, array.nbytes)
        self._call(verb, key, start, array.ctypes.data, array.nbytes)

    def _execute(
        self,
        operation: Operation,
        plan: Plan,
        input: DeviceData,
        output: DeviceData,
        filter: DeviceData | None,
        window: DeviceData | None,
        scratch_pool: Pool | None,
        overwrite_input: bool,
    ) -> None:
        plan_key = key_of(plan, "plan", "plan")

        def checked_key(buffer: DeviceData, name: str) -> int:
            if isinstance(buffer, TypedBuffer):
                _contents(buffer, name).check_matches(plan._contents_for(operation)[name])
            return _buffer_key(buffer, name)

        keys = checked_key(input, "input"), checked_key(output, "output")
        options = _abi.ExecDesc(
            flags=flags((overwrite_input, _abi.EXEC_OVERWRITE_INPUT)),
            filter=None if filter is None else checked_key(filter, "filter"),
            window=None if window is None else checked_key(window, "window"),
            scratch_pool=None if scratch_pool is None else key_of(scratch_pool, "pool", "scratch_pool"),
        )
        self._call("execute", plan_key, OPERATIONS[operation], options, *keys)
