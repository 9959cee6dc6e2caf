"""Strided arrays on the device: the values that pass between the steps of a transform."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from . import _abi
from ._handles import Buffer, Pool
from ._plan import Precision


def packed_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _span(shape: tuple[int, ...], strides: tuple[int, ...]) -> int:
    return 1 + sum((length - 1) * abs(stride) for length, stride in zip(shape, strides, strict=True))


@dataclass(frozen=True)
class Operand:
    """A non-empty array whose lowest address is the start of `buffer`. Strides count elements."""

    buffer: Buffer
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @staticmethod
    def allocate(pool: Pool, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Operand:
        return Operand(Buffer(pool, math.prod(shape) * dtype.itemsize), dtype, shape, packed_strides(shape))

    @property
    def span(self) -> int:
        """How many elements lie from the lowest address to the highest."""
        return _span(self.shape, self.strides)

    @property
    def precision(self) -> Precision:
        return "f32" if real_dtype(self.dtype) == np.float32 else "f64"

    def as_pairs(self) -> Operand:
        """Complex numbers as real ones, with the two parts along a new last axis."""
        strides = (*(2 * stride for stride in self.strides), 1)
        return replace(self, dtype=real_dtype(self.dtype), shape=(*self.shape, 2), strides=strides)


def real_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(dtype.char.lower())


def complex_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(dtype.char.upper())


def upload(array: NDArray[Any], dtype: np.dtype[Any], pool: Pool) -> Operand:
    """Copies an array to the device as `dtype`. It keeps its strides, unless packing it would send fewer bytes."""
    strides = _strides_to_keep(array)
    if strides is None:
        memory, strides = array, packed_strides(array.shape)
    else:
        ascending = np.flip(array, tuple(axis for axis, stride in enumerate(strides) if stride < 0))
        memory = as_strided(ascending, (_span(array.shape, strides),), (array.itemsize,), writeable=False)
    memory = np.ascontiguousarray(memory, dtype)
    buffer = Buffer(pool, memory.nbytes)
    pool.device.queue.write(buffer, memory)
    return Operand(buffer, dtype, array.shape, strides)


def _strides_to_keep(array: NDArray[Any]) -> tuple[int, ...] | None:
    # Many axes fit a plan only if they merge, and the gaps of other dtypes may hold what cannot be converted.
    if array.flags.c_contiguous or array.ndim >= _abi.MAX_RANK or array.dtype.kind not in "biufc":
        return None
    in_bytes = [stride if length > 1 else 0 for length, stride in zip(array.shape, array.strides, strict=True)]
    # To the library, strides that are all 0 mean packed.
    if not any(in_bytes) or any(stride % array.itemsize for stride in in_bytes):
        return None
    strides = tuple(stride // array.itemsize for stride in in_bytes)
    return strides if _span(array.shape, strides) <= array.size else None
