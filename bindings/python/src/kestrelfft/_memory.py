"""Pools, and buffers with or without a dtype."""

from __future__ import annotations

import ctypes
import math
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _abi, _library
from ._convert import choose, flags, limit, same_fields, unsigned
from ._handle import Handle, key_of

if TYPE_CHECKING:
    from ._device import Device

DTYPES = tuple(map(np.dtype, ("float32", "float64", "complex64", "complex128")))

_MEMORIES = {"device": _abi.MEMORY_DEVICE, "host": _abi.MEMORY_HOST}


@dataclass(frozen=True, kw_only=True)
class PoolStats:
    """A snapshot of a pool, with the fields of kfft_pool_stats."""

    slabs: int
    used_bytes: int
    pending_bytes: int
    reserved_bytes: int
    peak_used_bytes: int
    peak_pending_bytes: int
    peak_reserved_bytes: int
    largest_free_bytes: int
    fresh_count: int
    reused_count: int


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
        offset, view._nbytes = byte_range(self, offset, nbytes)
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


class TypedBuffer:
    """The part of a DeviceArray that a queue checks: a buffer, and the shape and dtype of what it holds."""

    def __init__(self, buffer: Buffer, shape: Sequence[int], dtype: DTypeLike) -> None:
        key_of(buffer, "buffer", "buffer")
        self._buffer = buffer
        self._shape = tuple(unsigned(length, "an entry of shape") for length in shape)
        self._dtype = np.dtype(dtype)
        if self._dtype not in DTYPES:
            raise TypeError(f"dtype is {self._dtype}, but must be one of {', '.join(map(str, DTYPES))}")
        if self.nbytes > buffer.nbytes:
            raise ValueError(f"the array takes {self.nbytes} bytes, but the buffer has {buffer.nbytes}")

    @property
    def buffer(self) -> Buffer:
        return self._buffer

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        return self.size * self._dtype.itemsize


def byte_range(buffer: Buffer | TypedBuffer, offset: int, nbytes: int | None) -> tuple[int, int]:
    """An offset, and a length that defaults to the rest of the buffer. The library checks that they fit."""
    offset = unsigned(offset, "offset")
    return offset, max(buffer.nbytes - offset, 0) if nbytes is None else unsigned(nbytes, "nbytes")
