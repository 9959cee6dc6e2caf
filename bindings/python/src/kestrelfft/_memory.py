"""Descriptions of device memory: a pool's statistics, and the shape and dtype of what a buffer holds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._convert import unsigned
from ._graph.dtypes import BY_NAME
from ._graph.layout import packed_strides
from ._ownership import Handle, key_of

# Those that both NumPy and a device have.
DTYPES = frozenset(np.dtype(name) for name in BY_NAME if name not in ("bfloat16", "complex32"))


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


class TypedBuffer:
    """The part of a DeviceArray that a queue checks: its buffer's handle, and the shape and dtype of what it holds."""

    def __init__(self, buffer: Handle, shape: Sequence[int], dtype: DTypeLike) -> None:
        self._key = key_of(buffer, "buffer", "buffer")
        self._shape = tuple(unsigned(length, "an entry of shape") for length in shape)
        self._dtype = np.dtype(dtype)
        if self._dtype not in DTYPES:
            raise TypeError(f"dtype is {self._dtype}, but a device holds only native numbers of up to 64 bits a part")
        # In elements. The buffer begins at the lowest address.
        self._strides = packed_strides(self._shape)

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
    def strides(self) -> tuple[int, ...]:
        """In bytes, as NumPy's."""
        return tuple(stride * self._dtype.itemsize for stride in self._strides)

    @property
    def is_contiguous(self) -> bool:
        """Whether it is packed in C's order, as every array is but a view or a transposed result."""
        return self.size == 0 or self._strides == packed_strides(self._shape)

    @property
    def nbytes(self) -> int:
        return self.size * self._dtype.itemsize


def byte_range(total: int, offset: int, nbytes: int | None) -> tuple[int, int]:
    """An offset, and a length that defaults to the rest of `total` bytes. The library checks that they fit."""
    offset = unsigned(offset, "offset")
    return offset, max(total - offset, 0) if nbytes is None else unsigned(nbytes, "nbytes")
