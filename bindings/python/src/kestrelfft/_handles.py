"""The five handles.

They share a file because their types name each other: a Device has a Pool and a Queue, a Pool knows its Device, and a
Queue takes Plans and Buffers. Whatever needs no handle is in the modules that this one imports.
"""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Collection, Sequence
from typing import Any, Literal, TypeAlias
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from . import _abi, _interrupt, _library
from ._commands import HostData, as_plain_array, check_fill, check_transfer, contents_of
from ._contents import Contents
from ._convert import choose, flags, limit, nanoseconds, same_fields, unsigned
from ._device import DeviceInfo, read_device_info
from ._errors import ArgumentError
from ._memory import PoolStats, TypedBuffer, byte_range
from ._ownership import Handle, key_of
from ._plan import (
    OPERATIONS,
    Kind,
    Layout,
    Operation,
    PlanInfo,
    PlanNorm,
    Precision,
    describe,
    list_contents,
    plan_desc,
    store_layouts,
    store_strides,
)

_MEMORIES = {"device": _abi.MEMORY_DEVICE, "host": _abi.MEMORY_HOST}


class Device(Handle):
    """A GPU, chosen by its index in list_devices() or its UUID. Objects of two Devices never mix.

    By default it is the one that the variable KFFT_DEVICE names, or else the best. It remembers `cache_entries` plans
    and kernels. `disable_f64` makes it behave as a device without f64.
    """

    _noun = "device"
    # Made on demand. Threads that race there each get a working one, and the spare ones go with their last reference.
    _pool: DefaultPool | None = None
    _queue: Queue | None = None

    def __init__(
        self, which: int | UUID | None = None, *, cache_entries: int | None = None, disable_f64: bool = False
    ) -> None:
        desc = _abi.DeviceDesc(
            flags=flags((disable_f64, _abi.DEVICE_NO_F64)),
            cache_entries=limit(cache_entries, "cache_entries", 32),
            interrupt=_interrupt.CALLBACK_ADDRESS,
        )
        if isinstance(which, UUID):
            desc.select, desc.uuid = _abi.SELECT_UUID, tuple(which.bytes)
        elif which is not None:
            desc.select, desc.index = _abi.SELECT_INDEX, unsigned(which, "a device's index", 32)
        self._create("device_create", desc)
        info = _abi.DeviceInfo()
        self._call("get_info", info)
        self._info = read_device_info(info)

    @property
    def info(self) -> DeviceInfo:
        return self._info

    @property
    def pool(self) -> Pool:
        """The pool of the transforms of host arrays, and by default of to_device()."""
        default = self._pool
        if default is None or default.released:
            default = self._pool = DefaultPool(Pool(self))
        return default.get(self)

    @property
    def queue(self) -> Queue:
        """The queue on which the transform functions and device arrays work."""
        queue = self._queue
        if queue is None or queue.released:
            queue = self._queue = Queue(self)
        return queue

    def trim(self) -> None:
        """Forgets cached plans, and returns idle memory to the driver: the library's own, and that of `pool`."""
        self.pool.trim()
        self._call("trim")

    def export_tuning(self) -> bytes:
        """Measured choices and compiled kernels, for import_tuning() in a later run."""
        size = ctypes.c_uint64()
        self._call("export_tuning", None, 0, size)
        while True:
            blob = ctypes.create_string_buffer(size.value)
            try:
                self._call("export_tuning", blob, len(blob), size)
                return blob.raw[: size.value]
            except ArgumentError:
                # Another thread's plan may have made the blob grow.
                self._call("export_tuning", None, 0, size)
                if size.value <= len(blob):
                    raise

    def import_tuning(self, blob: bytes) -> None:
        """Adds an exported blob. It holds code that the driver runs, so trust it as you would a library."""
        data = bytes(memoryview(blob))
        self._call("import_tuning", data, len(data))

    def release(self) -> None:
        """Gives up the handle, with `pool` and `queue`. The device closes with the last of its other children."""
        super().release()
        for child in (self._pool, self._queue):
            if child is not None:
                child.release()


class Pool(Handle):
    """Takes device memory, or pinned host memory, from the driver and cuts buffers from it.

    `max_bytes` caps what it holds, and `retain_bytes` what it keeps idle. None is no cap, but without
    `retain_bytes` a pool that must grow first returns the idle memory that is too small for the request.
    """

    _noun = "pool"

    def __init__(
        self,
        device: Device,
        *,
        memory: Literal["device", "host"] = "device",
        max_bytes: int | None = None,
        retain_bytes: int | None = None,
    ) -> None:
        desc = _abi.PoolDesc(
            memory=choose(memory, "memory", _MEMORIES),
            max_bytes=limit(max_bytes, "max_bytes"),
            retain_bytes=unsigned(retain_bytes or 0, "retain_bytes"),
            flags=flags((retain_bytes == 0, _abi.POOL_RETAIN_NOTHING)),
        )
        self._create("pool_create", key_of(device, "device", "device"), desc)
        self._device = device

    @property
    def device(self) -> Device:
        return self._device

    def stats(self) -> PoolStats:
        stats = _abi.PoolStats()
        self._call("get_stats", stats)
        return PoolStats(**same_fields(PoolStats, stats))

    def reserve(self, nbytes: int) -> None:
        """Makes sure that `nbytes` contiguous bytes are free, so that later buffers need not call the driver."""
        self._call("reserve", unsigned(nbytes, "nbytes"))

    def set_retention(self, nbytes: int | None) -> None:
        """Caps the idle memory that the pool keeps. None keeps all."""
        self._call("set_retention", _abi.UNLIMITED if nbytes is None else unsigned(nbytes, "nbytes"))

    def trim(self, keep_bytes: int = 0) -> None:
        """Returns idle memory to the driver, until at most `keep_bytes` of it are left."""
        self._call("trim", unsigned(keep_bytes, "keep_bytes"))


class DefaultPool:
    """A device's hold on its own pool.

    A Pool keeps its Device alive, so a Device that kept the Pool would leave both to the garbage collector. This keeps
    the library's pool, with its memory, and the Pool only while someone else does.
    """

    def __init__(self, pool: Pool) -> None:
        self._ownership, self._pool = pool._ownership, weakref.ref(pool)

    @property
    def released(self) -> bool:
        return not _library.is_live(self._ownership.key)

    def release(self) -> None:
        _library.release(self._ownership.key)

    def get(self, device: Device) -> Pool:
        pool = self._pool()
        if pool is None:
            pool = Pool.__new__(Pool)
            pool._own(self._ownership)
            pool._device = device
            self._pool = weakref.ref(pool)
        return pool


class Buffer(Handle):
    """`nbytes` bytes from a pool, which read as zeros.

    An `uninitialized` buffer is never zeroed, and refuses reads of what nothing wrote. A `dedicated` one has an
    allocation of its own.
    """

    _noun = "buffer"

    def __init__(self, pool: Pool, nbytes: int, *, uninitialized: bool = False, dedicated: bool = False) -> None:
        bits = flags((uninitialized, _abi.BUFFER_UNINITIALIZED), (dedicated, _abi.BUFFER_DEDICATED))
        self._pool, self._nbytes = pool, unsigned(nbytes, "nbytes")
        self._create("buffer_create", key_of(pool, "pool", "pool"), self._nbytes, bits)

    @property
    def pool(self) -> Pool:
        return self._pool

    @property
    def nbytes(self) -> int:
        return self._nbytes

    def view(self, offset: int = 0, nbytes: int | None = None) -> Buffer:
        """Another handle to `nbytes` bytes at `offset`, by default all the rest. It keeps the memory alive."""
        view = Buffer.__new__(Buffer)
        offset, view._nbytes = byte_range(self._nbytes, offset, nbytes)
        view._pool = self._pool
        view._create("buffer_view", self._key, offset, view._nbytes)
        return view

    def commit(self) -> None:
        """Allows all of an uninitialized buffer to be read. Call it after writing through map()."""
        self._call("commit")

    def map(self) -> NDArray[np.uint8]:
        """Waits for the commands on a buffer of a host pool, and gives its bytes without copying.

        The array keeps the memory alive, even past release(). After a later command on the buffer, map it again or
        wait for the queue before touching the array.
        """
        owner, address = self.view(), ctypes.c_void_p()
        owner._call("map", address)
        if address.value is None:
            return np.empty(0, np.uint8)
        # Exit handlers that run after the package's may still read the array.
        _library.keep_at_exit(owner._key)
        return np.asarray(_Mapping(owner, address.value))


class _Mapping:
    """The base of a mapped array, which holds a handle that nobody else can release."""

    def __init__(self, owner: Buffer, address: int) -> None:
        self._owner = owner
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (owner.nbytes,), "data": (address, False)}


class Plan(Handle):
    """A transform between a signal of `shape` and its spectrum, along `axes` (by default all).

    The arguments are the fields and flags of kfft_plan_desc. A real plan halves its highest transformed axis. `r2r`
    is a name from "dct1" to "dst4", or one for every axis with None on batch axes. `output` is the layout of a
    convolution's result. `prepare` names what to compile now, by default the directions that the plan has; anything
    else compiles at its first use.
    """

    _noun = "plan"

    def __init__(
        self,
        device: Device,
        shape: Sequence[int],
        *,
        kind: Kind = "complex",
        precision: Precision = "f32",
        axes: Sequence[int] | None = None,
        norm: PlanNorm = "backward",
        r2r: str | Sequence[str | None] | None = None,
        signal: Layout | None = None,
        spectrum: Layout | None = None,
        output: Layout | None = None,
        filter_strides: Sequence[int] | None = None,
        window_strides: Sequence[int] | None = None,
        power: bool = False,
        correlate: bool = False,
        complex_window: bool = False,
        measure: bool = False,
        general: bool = False,
        prepare: Collection[Operation | Literal["in_place", "window"]] | None = None,
    ) -> None:
        desc = plan_desc(shape, kind, precision, axes, norm, r2r, prepare)
        desc.flags = flags(
            (power, _abi.PLAN_POWER),
            (correlate, _abi.PLAN_CORRELATE),
            (complex_window, _abi.PLAN_COMPLEX_WINDOW),
            (measure, _abi.PLAN_MEASURE),
            (general, _abi.PLAN_GENERAL),
        )
        store_layouts(desc, signal, spectrum, output)
        store_strides(desc, "filter_strides", filter_strides)
        store_strides(desc, "window_strides", window_strides)
        self._create("plan_create", key_of(device, "device", "device"), desc)
        self._desc = desc
        self._contents: dict[Operation, dict[str, Contents]] = {}

    def info(self, operation: Operation = "forward") -> PlanInfo:
        info = _abi.PlanInfo()
        self._call("get_info", choose(operation, "operation", OPERATIONS), info)
        return PlanInfo(**same_fields(PlanInfo, info))

    def describe(self, operation: Operation = "forward") -> str:
        """The operation's passes on one line, for people. The wording may change."""
        return describe(self, choose(operation, "operation", OPERATIONS))

    def _contents_for(self, operation: Operation) -> dict[str, Contents]:
        """What the operation takes each of its buffers to hold, by the name of the queue's parameter."""
        if operation not in self._contents:
            self._contents[operation] = list_contents(self._desc, operation, self.info(operation))
        return self._contents[operation]


DeviceData: TypeAlias = Buffer | TypedBuffer


def _buffer_key(data: DeviceData, name: str) -> int:
    if not isinstance(data, DeviceData):
        raise TypeError(f"{name} must be a kestrelfft.Buffer or DeviceArray, not {type(data).__name__}")
    if isinstance(data, TypedBuffer) and not data.is_contiguous:
        raise ValueError(f"{name} is a view that is not C-contiguous; pass its copy(), or its buffer")
    return data._key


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
        packed = np.ascontiguousarray(as_plain_array(data, "data"))
        self._transfer("write", buffer, offset, packed, "data")

    def read(
        self, buffer: DeviceData, out: NDArray[Any] | bytearray | memoryview, *, offset: int | None = None
    ) -> None:
        """Fills `out`, which must be C-contiguous, from the buffer, and returns when the bytes have arrived.

        `out` must take the whole of a DeviceArray, unless an `offset` says where in it to start.
        """
        array = as_plain_array(out, "out")
        if isinstance(out, np.generic) or not (array.flags.c_contiguous and array.flags.writeable):
            raise ValueError("out must be writable and C-contiguous")
        self._transfer("read", buffer, offset, array, "out")

    def copy(self, source: DeviceData, destination: DeviceData) -> None:
        """Copies all of `source` to the start of `destination`. Views choose other ranges, and may overlap."""
        source_key, destination_key = _buffer_key(source, "source"), _buffer_key(destination, "destination")
        if isinstance(destination, TypedBuffer):
            if isinstance(source, TypedBuffer):
                contents_of(source, "source").check_matches(contents_of(destination, "destination"))
            elif source.nbytes != destination.nbytes:
                raise ValueError(f"source has {source.nbytes} bytes, but destination has {destination.nbytes}")
        self._call("copy", source_key, 0, destination_key, 0, source.nbytes)

    def fill(self, buffer: DeviceData, pattern: HostData, *, offset: int = 0, nbytes: int | None = None) -> None:
        """Repeats a pattern of 1 to 256 bytes, such as a NumPy scalar, by default to the end of the buffer."""
        key, array = _buffer_key(buffer, "buffer"), as_plain_array(pattern, "pattern")
        offset, nbytes = byte_range(buffer.nbytes, offset, nbytes)
        if isinstance(buffer, TypedBuffer):
            check_fill(buffer, offset, nbytes, array)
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
            check_transfer(buffer, None if offset is None else start, array, name)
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
                contents_of(buffer, name).check_matches(plan._contents_for(operation)[name])
            return _buffer_key(buffer, name)

        keys = checked_key(input, "input"), checked_key(output, "output")
        options = _abi.ExecDesc(
            flags=flags((overwrite_input, _abi.EXEC_OVERWRITE_INPUT)),
            filter=None if filter is None else checked_key(filter, "filter"),
            window=None if window is None else checked_key(window, "window"),
            scratch_pool=None if scratch_pool is None else key_of(scratch_pool, "pool", "scratch_pool"),
        )
        self._call("execute", plan_key, OPERATIONS[operation], options, *keys)
