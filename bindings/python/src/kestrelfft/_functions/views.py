"""Slices, transposes, rolls and padding, under NumPy's names.

NumPy itself checks the arguments and works out the shapes, on stand-ins that have no memory.
"""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._convert import choose
from .._graph import linear
from .._graph.dtypes import BOOL
from .._graph.linear import Edge, extend, sliced
from .._graph.node import Node, broadcast, constant
from .context import unsupported
from .elementwise import converted, where
from .rules import dtype_of

_EDGES: dict[str, Edge] = {"constant": "zero", "reflect": "reflect", "edge": "nearest", "wrap": "wrap"}


def _shaped_like(x: Node) -> NDArray[Any]:
    return np.broadcast_to(False, x.shape)


def _numbered_like(x: Node) -> NDArray[Any]:
    """Each axis has its own number as its length."""
    return np.empty(range(x.ndim), bool)


def axes_of(x: Node, axis: Any) -> list[int]:
    """In ascending order. None names all."""
    kept = np.empty((0,) * x.ndim, bool).any(tuple(axis) if isinstance(axis, list) else axis, keepdims=True).shape
    return [number for number, length in enumerate(kept) if length]


def getitem(x: Node, key: Any) -> Node:
    entries = list(key) if isinstance(key, tuple) else [key]
    for entry in entries:
        if isinstance(entry, Node | list | tuple | bool | np.bool_):
            raise unsupported("indexing by arrays or truth values; use slices, or where()")
    shape = _shaped_like(x)[key].shape if entries else x.shape
    indices = [entry for entry in entries if entry is not None]
    rest = next((position for position, entry in enumerate(indices) if entry is ...), len(indices))
    indices[rest : rest + 1] = [slice(None)] * (x.ndim - len(indices) + (rest < len(indices)))
    for axis, index in enumerate(indices):
        kept = range(x.shape[axis])[index]
        x = sliced(x, axis, kept if isinstance(kept, range) else range(kept, kept + 1))
    return linear.reshape(x, shape)


def reshape(a: Node, /, shape: Any) -> Node:
    return linear.reshape(a, np.broadcast_to(False, a.size).reshape(shape).shape)


def transpose(a: Node, axes: Any = None) -> Node:
    return linear.transpose(a, _numbered_like(a).transpose(axes).shape)


def swapaxes(a: Node, axis1: int, axis2: int) -> Node:
    return linear.transpose(a, _numbered_like(a).swapaxes(axis1, axis2).shape)


def moveaxis(a: Node, source: Any, destination: Any) -> Node:
    return linear.transpose(a, np.moveaxis(_numbered_like(a), source, destination).shape)


def squeeze(a: Node, axis: Any = None) -> Node:
    return linear.reshape(a, _shaped_like(a).squeeze(axis).shape)


def expand_dims(a: Node, axis: Any) -> Node:
    return linear.reshape(a, np.expand_dims(_shaped_like(a), axis).shape)


def broadcast_to(array: Node, shape: Any) -> Node:
    return broadcast(array, np.broadcast_to(_shaped_like(array), shape).shape)


def flip(m: Node, axis: Any = None) -> Node:
    for number in axes_of(m, axis):
        m = sliced(m, number, range(m.shape[number])[::-1])
    return m


def view(x: Node, dtype: Any) -> Node:
    """As ndarray.view, between complex numbers and their parts."""
    target = dtype_of(dtype)
    if target == x.dtype:
        return x
    if target.real != x.dtype.real or not x.ndim:
        raise unsupported(f"view of {x.dtype} as {target}, only that of an axis of complex numbers as their parts")
    if x.dtype.is_complex:
        return linear.reshape(linear.reinterpret(x), (*x.shape[:-1], 2 * x.shape[-1]))
    if x.shape[-1] % 2:
        raise ValueError(f"the last axis has {x.shape[-1]} real numbers, which are no whole number of complex ones")
    return linear.reinterpret(linear.reshape(x, (*x.shape[:-1], x.shape[-1] // 2, 2)))


def roll(a: Node, shift: Any, axis: Any = None) -> Node:
    if axis is None:
        return linear.copy(linear.reshape(roll(linear.reshape(a, (a.size,)), shift, 0), a.shape))
    for distance, named in np.broadcast(shift, axis):
        [number] = axes_of(a, operator.index(named))
        a = extend(a, number, -int(distance) % a.shape[number], a.shape[number], "wrap") if a.size else a
    return linear.copy(a) if a.op != "extend" else a


def _shifted(x: Node, axes: Any, direction: int) -> Node:
    named = range(x.ndim) if axes is None else np.ravel(axes).tolist()
    return roll(x, [direction * (x.shape[axis] // 2) for axis in named], list(named))


def fftshift(x: Node, axes: Any = None) -> Node:
    return _shifted(x, axes, 1)


def ifftshift(x: Node, axes: Any = None) -> Node:
    return _shifted(x, axes, -1)


def pad(array: Node, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Node:
    if isinstance(constant_values, list | tuple):
        raise unsupported("padding with several constant values")
    if constant_values != 0:
        if mode != "constant":
            raise ValueError(f"constant_values does not go with the mode {mode!r}")
        is_own = pad(broadcast(constant(True, BOOL), array.shape), pad_width)
        return where(is_own, pad(array, pad_width), converted(constant_values, array.dtype))
    edge, widths = choose(mode, "mode", _EDGES), np.broadcast_to(pad_width, (array.ndim, 2))
    if widths.dtype.kind not in "iu":
        raise TypeError("`pad_width` must be of integral type.")
    if (widths < 0).any():
        raise ValueError("index can't contain negative values")
    for axis, (before, after) in enumerate(widths.tolist()):
        length = array.shape[axis]
        most = {"reflect": length - 1, "wrap": length}.get(edge)
        if edge != "zero" and not length and (before or after):
            raise ValueError(f"can't extend empty axis {axis} using modes other than 'constant'")
        if most is not None and max(before, after) > max(most, 0):
            raise unsupported(f"padding by {max(before, after)} points in mode {mode!r} of an axis that has {length}")
        array = extend(array, axis, -before, before + length + after, edge)
    return linear.copy(array) if array.op != "extend" else array
