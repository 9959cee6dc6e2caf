"""Where a NumPy array lies in memory."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._functions.rules import NUMPY_RULES
from .._graph.layout import Layout, Shape, packed_strides, span
from .._graph.linear import MAX_RANK


def lowest_address(array: NDArray[Any]) -> int:
    address: int = array.__array_interface__["data"][0]
    if array.flags.c_contiguous:
        return address
    return address + sum((n - 1) * stride for n, stride in zip(array.shape, array.strides, strict=True) if stride < 0)


def has_layout(array: NDArray[Any], layout: Layout) -> bool:
    steps = zip(array.shape, array.strides, layout.strides, strict=True)
    has_strides = all(length <= 1 or own == wanted * array.itemsize for length, own, wanted in steps)
    return has_strides and array.dtype == NUMPY_RULES.native(layout.dtype) and array.flags.aligned


def laid_out(array: NDArray[Any], layout: Layout) -> NDArray[Any]:
    """Only a packed layout ever differs from its array's."""
    return array if has_layout(array, layout) else np.array(array, layout.dtype.name, order="C")


def own_strides(array: NDArray[Any]) -> Shape:
    """Packed ones if a plan cannot take it as it lies. Many axes fit a plan only if they merge."""
    in_bytes = [stride if length > 1 else 0 for length, stride in zip(array.shape, array.strides, strict=True)]
    is_odd = array.ndim >= MAX_RANK or any(stride % array.itemsize for stride in in_bytes)
    if array.flags.c_contiguous or is_odd or not (array.dtype.isnative and array.flags.aligned):
        return packed_strides(array.shape)
    return tuple(stride // array.itemsize for stride in in_bytes)


def are_mapped_twice(one: NDArray[Any], other: NDArray[Any]) -> bool:
    """Whether they hold the same bytes of a file at different addresses, where no one else can see them overlap."""
    if not ((own := _in_file(one)) and (theirs := _in_file(other))):
        return False
    (file, start, end), (other_file, other_start, other_end) = own, theirs
    is_one_mapping = lowest_address(one) - start == lowest_address(other) - other_start
    return not is_one_mapping and start < other_end and other_start < end and os.path.samestat(file, other_file)


def _in_file(array: NDArray[Any]) -> tuple[os.stat_result, int, int] | None:
    """The file of an np.memmap or a view of one, if it can be found, and the bytes that the array spans there."""
    root = array
    while isinstance(root.base, np.ndarray):
        root = root.base
    if not (isinstance(root, np.memmap) and root.filename and Path(root.filename).exists()):
        return None
    start = root.offset + lowest_address(array) - lowest_address(root)
    return Path(root.filename).stat(), start, start + span(array.shape, array.strides) - 1 + array.itemsize
