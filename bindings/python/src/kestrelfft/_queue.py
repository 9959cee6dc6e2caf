"""Queues and their commands."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._convert import flags, limit, nanoseconds, unsigned
from ._handle import Handle, key_of
from ._memory import Buffer, Pool, byte_range
from ._plan import Plan

if TYPE_CHECKING:
    from ._device import Device

HostData: TypeAlias = NDArray[Any] | np.generic | bytes | bytearray | memoryview


def _as_plain_array(data: HostData, name: str) -> NDArray[Any]:
    """An array over the same memory. Lists are refused, since their bytes would depend on a guessed dtype."""
    if isinstance(data, bytes | bytearray | memoryview):
        data = np.asarray(memoryview(data))
    if not isinstance(data, np.ndarray | np.generic):
        raise TypeError(f"{name} must be a NumPy array or bytes, not {type(data).__name__}")
    if data.dtype.hasobject:
        raise TypeError(f"{name} holds Python objects, which a device cannot")
    return np.asarray(data)


class Queue(Handle):
    """An ordered stream of commands. Commands that share bytes keep their order across queues too.

    `max_commands` and `max_bytes` bound what is accepted and not yet complete. A full queue waits, or refuses the
    command if it is `nonblocking`. Offsets count bytes, and timeouts seconds.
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

    def write(self, buffer: Buffer, data: HostData, *, offset: int = 0) -> None:
        """Copies the elements of `data`, in C order, to the buffer. `data` may change as soon as this returns."""
        packed = np.ascontiguousarray(_as_plain_array(data, "data"))
        self._transfer("write", buffer, offset, packed)

    def read(self, buffer: Buffer, out: NDArray[Any] | bytearray | memoryview, *, offset: int = 0) -> None:
        """Fills `out`, which must be C-contiguous, from the buffer, and returns when the bytes have arrived."""
        array = _as_plain_array(out, "out")
        if isinstance(out, np.generic) or not (array.flags.c_contiguous and array.flags.writeable):
            raise ValueError("out must be writable and C-contiguous")
        self._transfer("read", buffer, offset, array)

    def copy(self, source: Buffer, destination: Buffer) -> None:
        """Copies all of `source` to the start of `destination`. Views choose other ranges, and may overlap."""
        source_key = key_of(source, "buffer", "source")
        self._call("copy", source_key, 0, key_of(destination, "buffer", "destination"), 0, source.nbytes)

    def fill(self, buffer: Buffer, pattern: HostData, *, offset: int = 0, nbytes: int | None = None) -> None:
        """Repeats a pattern of 1 to 256 bytes, such as a NumPy scalar, by default to the end of the buffer."""
        key, data = key_of(buffer, "buffer", "buffer"), _as_plain_array(pattern, "pattern").tobytes()
        self._call("fill", key, *byte_range(buffer, offset, nbytes), data, unsigned(len(data), "pattern's size", 32))

    def fft(
        self,
        plan: Plan,
        input: Buffer,
        output: Buffer,
        *,
        window: Buffer | None = None,
        scratch_pool: Pool | None = None,
        overwrite_input: bool = False,
    ) -> None:
        """Enqueues the plan's forward transform. `input` and `output` may be the same buffer.

        `window` multiplies the input as it is loaded. `overwrite_input` lets the input serve as scratch.
        """
        self._execute(_abi.FORWARD, plan, input, output, _options(None, window, scratch_pool, overwrite_input))

    def ifft(
        self,
        plan: Plan,
        input: Buffer,
        output: Buffer,
        *,
        window: Buffer | None = None,
        scratch_pool: Pool | None = None,
        overwrite_input: bool = False,
    ) -> None:
        """As fft(), from the spectrum to the signal."""
        self._execute(_abi.INVERSE, plan, input, output, _options(None, window, scratch_pool, overwrite_input))

    def convolve(
        self,
        plan: Plan,
        filter: Buffer,
        input: Buffer,
        output: Buffer,
        *,
        window: Buffer | None = None,
        scratch_pool: Pool | None = None,
        overwrite_input: bool = False,
    ) -> None:
        """Enqueues ifft(fft(input) * filter), where `filter` is a spectrum. The options are those of fft()."""
        self._execute(_abi.CONVOLVE, plan, input, output, _options(filter, window, scratch_pool, overwrite_input))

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

    def _transfer(self, verb: str, buffer: Buffer, offset: int, array: NDArray[Any]) -> None:
        key = key_of(buffer, "buffer", "buffer")
        self._call(verb, key, unsigned(offset, "offset"), array.ctypes.data, array.nbytes)

    def _execute(self, operation: int, plan: Plan, input: Buffer, output: Buffer, options: _abi.ExecDesc) -> None:
        buffers = key_of(input, "buffer", "input"), key_of(output, "buffer", "output")
        self._call("execute", key_of(plan, "plan", "plan"), operation, options, *buffers)


def _options(
    filter: Buffer | None, window: Buffer | None, scratch_pool: Pool | None, overwrite_input: bool
) -> _abi.ExecDesc:
    return _abi.ExecDesc(
        flags=flags((overwrite_input, _abi.EXEC_OVERWRITE_INPUT)),
        filter=None if filter is None else key_of(filter, "buffer", "filter"),
        window=None if window is None else key_of(window, "buffer", "window"),
        scratch_pool=None if scratch_pool is None else key_of(scratch_pool, "pool", "scratch_pool"),
    )
