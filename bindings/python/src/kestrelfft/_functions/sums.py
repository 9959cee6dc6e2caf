"""Sums and means, under NumPy's names."""

from __future__ import annotations

import math
from typing import Any

from .._graph import linear
from .._graph.dtypes import FLOAT64, INT64
from .._graph.node import Node, cast, compute, constant
from .context import current, unsupported
from .rules import dtype_of
from .views import axes_of

# Plans add up floats. In f64, 2^31 integers of this many bits have an exact sum.
_EXACT_BITS = 22


def _total(x: Node, axes: list[int]) -> Node:
    if x.dtype.is_inexact:
        return linear.total(cast(x, x.dtype.working), axes)
    whole, parts = cast(x, INT64), []
    for bit in range(0, 8 * x.dtype.itemsize, _EXACT_BITS):
        part = compute("floor_divide", whole, 2**bit) if bit else whole
        part = compute("remainder", part, 2**_EXACT_BITS) if bit + _EXACT_BITS < 8 * x.dtype.itemsize else part
        parts.append(cast(linear.total(cast(part, FLOAT64), axes), INT64))
    total = parts.pop()
    while parts:
        total = total * 2**_EXACT_BITS + parts.pop()
    return total


def _finished(total: Node, axes: list[int], out: None, keepdims: bool) -> Node:
    if out is not None:
        raise unsupported("out= for sums; only the transform functions take it")
    kept = total.shape if keepdims else tuple(n for axis, n in enumerate(total.shape) if axis not in axes)
    return linear.reshape(total, kept)


def sum(a: Node, axis: Any = None, dtype: Any = None, out: None = None, keepdims: bool = False) -> Node:
    axes, result = axes_of(a, axis), current().rules.summed(a.dtype) if dtype is None else dtype_of(dtype)
    total = cast(_total(a if dtype is None else cast(a, result), axes), result)
    return _finished(linear.copy(total) if total is a else total, axes, out, keepdims)


def mean(a: Node, axis: Any = None, dtype: Any = None, out: None = None, keepdims: bool = False) -> Node:
    axes, result = axes_of(a, axis), current().rules.inexact(a.dtype) if dtype is None else dtype_of(dtype)
    total = _total(cast(a, result.working), axes)
    count = constant(math.prod(a.shape[number] for number in axes), total.dtype.real if result.is_inexact else FLOAT64)
    return _finished(cast(total / count, result), axes, out, keepdims)
