"""Devices, and which of them the transforms of host arrays use."""

from __future__ import annotations

import contextlib
import ctypes
import threading
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from uuid import UUID

from . import _abi, _interrupt, _library
from ._convert import flags, limit, unsigned
from ._errors import ArgumentError
from ._handle import Handle, key_of
from ._memory import DefaultPool, Pool
from ._queue import Queue

_TYPES = {
    _abi.DEVICE_TYPE_DISCRETE: "discrete",
    _abi.DEVICE_TYPE_INTEGRATED: "integrated",
    _abi.DEVICE_TYPE_VIRTUAL: "virtual",
    _abi.DEVICE_TYPE_CPU: "cpu",
}


@dataclass(frozen=True, kw_only=True)
class DeviceInfo:
    """A Vulkan device. `type` is "discrete", "integrated", "virtual", "cpu" or "other".

    `f64`, `f16` and `marks` say what it supports. If it is not `usable`, `rejection` says why.
    """

    index: int
    name: str
    type: str
    uuid: UUID
    driver: str
    memory_bytes: int
    usable: bool
    rejection: str
    f64: bool
    f16: bool
    marks: bool


def _describe(info: _abi.DeviceInfo) -> DeviceInfo:
    return DeviceInfo(
        index=info.index,
        name=info.name.decode(errors="replace"),
        type=_TYPES.get(info.device_type, "other"),
        uuid=UUID(bytes=bytes(info.uuid)),
        driver=info.driver.decode(errors="replace"),
        memory_bytes=info.memory_bytes,
        usable=bool(info.features & _abi.FEATURE_USABLE),
        rejection=info.rejection.decode(errors="replace"),
        f64=bool(info.features & _abi.FEATURE_F64),
        f16=bool(info.features & _abi.FEATURE_F16),
        marks=bool(info.features & _abi.FEATURE_MARKS),
    )


def list_devices() -> list[DeviceInfo]:
    """Every Vulkan device, usable or not."""
    count = ctypes.c_uint32()
    _library.call("device_list", None, 0, count)
    infos = (_abi.DeviceInfo * count.value)(*(_abi.DeviceInfo() for _ in range(count.value)))
    _library.call("device_list", infos, len(infos), count)
    return [_describe(info) for info in infos[: count.value]]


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
        self._info = _describe(info)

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


_chosen: ContextVar[Device | None] = ContextVar("kestrelfft_device", default=None)
_default: Device | None = None
_default_lock = threading.Lock()


def current_device() -> Device:
    """The device for host arrays: that of the innermost use_device(), or else a default one that all threads share."""
    global _default
    # The fork may have happened while another thread held the lock.
    _library.claim_for_this_process()
    if (chosen := _chosen.get()) is not None:
        return chosen
    with _default_lock:
        if _default is None or _default.released:
            _default = Device()
        return _default


@contextlib.contextmanager
def use_device(device: Device) -> Iterator[Device]:
    """Makes `device` the current one of this thread or task, for a `with` block."""
    key_of(device, "device", "device")
    token = _chosen.set(device)
    try:
        yield device
    finally:
        _chosen.reset(token)
