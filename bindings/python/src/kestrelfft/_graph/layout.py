"""Where the elements of an array lie."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from .dtypes import DType

Shape: TypeAlias = tuple[int, ...]


class Layout(NamedTuple):
    """Strides count elements. The two flags are PyTorch's, which conjugates and negates without touching memory."""

    shape: Shape
    dtype: DType
    strides: Shape
    is_conjugated: bool = False
    is_negated: bool = False

    @property
    def first(self) -> int:
        """How many elements the first one lies past the lowest address."""
        reaches = ((length - 1) * stride for length, stride in zip(self.shape, self.strides, strict=True))
        return 0 if 0 in self.shape else -sum(reach for reach in reaches if reach < 0)

    @property
    def nbytes(self) -> int:
        return span(self.shape, self.strides) * self.dtype.itemsize


def span(shape: Shape, strides: Shape) -> int:
    """How many elements lie from the lowest address to the highest."""
    return 0 if 0 in shape else 1 + sum((n - 1) * abs(stride) for n, stride in zip(shape, strides, strict=True))


def packed_strides(shape: Shape, order: Sequence[int] | None = None) -> Shape:
    """`order` lists the axes, slowest first. By default it is C's."""
    strides, stride = [0] * len(shape), 1
    for axis in reversed(range(len(shape)) if order is None else order):
        strides[axis], stride = stride, stride * shape[axis]
    return tuple(strides)


def replaced(shape: Shape, lengths: dict[int, int]) -> Shape:
    return tuple(lengths.get(axis, length) for axis, length in enumerate(shape))
