"""Finds out whether a value can be computed from the points of a transform or a sum, as those are made.

It can if it reads each point at most once along the transformed axes, through crops, rolls and reversals. It
may do anything along the batch axes, because that can be done to the transform's input instead. Take
`fftshift(fft(x), -1)[::2, 3:].T`, where x has the shape (10, 8). Its stage has the shape (5, 5): item i transforms row
2 i, and keeps 5 of the shifted points from the third on. The value's axes 0 and 1 are the stage's 1 and 0.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .._graph.layout import Shape
from .._graph.linear import Transform
from .._graph.node import Node
from . import forms
from .indices import Fold, Index, along, fold, identity, substitute
from .sources import Source, Summed, Transformed, Value


class Window(NamedTuple):
    """Point i of a transformed axis lies at position (i + rotation) % length - origin of a buffer."""

    origin: int = 0
    rotation: int = 0

    def point(self, axis: int, length: int, shape: Shape) -> Index:
        return fold("wrap", length, along(axis, shape, self.origin - self.rotation), shape)


def rotations(length: int) -> list[int]:
    """Those that a plan can make: none, fftshift's and ifftshift's."""
    return list(dict.fromkeys((0, length // 2, -(length // 2) % length)))


class Placement(NamedTuple):
    """The stage of a transform, for some reader. All readers with equal placements can share it."""

    # Of the points that it keeps.
    shape: Shape
    # Along the stage's axes.
    how: Transform
    windows: tuple[Window, ...]
    load: Node
    middle: Node | None
    # Whether it computes some items more than once.
    repeats: bool


class Placed(NamedTuple):
    placement: Placement
    # The reader's position along each of its own axes.
    positions: tuple[Index, ...]


def place(source: Transformed, value: Value) -> Placed | None:
    own = forms.reads_of(source, value.form)
    if len(own) != 1:
        return None
    indices: Sequence[Index] = own[0].parameter[1]
    transformed = source.how.axes
    along_transform = [axis for index in (indices[axis] for axis in transformed) for axis in index.axes]
    along_batch = [axis for number, index in enumerate(indices) if number not in transformed for axis in index.axes]
    is_single = all(len(indices[axis].axes) <= 1 for axis in transformed)
    if not is_single or len(set(along_transform) - set(along_batch)) != len(along_transform):
        return None

    # The stage has the value's axes in the source's order, and one more for each transformed axis that it indexes.
    unused = [axis for axis, n in enumerate(value.shape) if n > 1 and axis not in along_transform + along_batch]
    order: list[int | None] = [*unused]
    stage_axes: dict[int, int] = {}
    for number, index in enumerate(indices):
        if number in transformed:
            stage_axes[number] = len(order)
            order.append(index.axes[0] if index.axes else None)
        else:
            order += [axis for axis in dict.fromkeys(index.axes) if axis not in order]
    shape = tuple(1 if axis is None else value.shape[axis] for axis in order)
    positions = [along(order.index(axis), shape) if axis in order else Index() for axis in range(len(value.shape))]
    windows = []
    for axis in transformed:
        index, stage_axis = indices[axis], stage_axes[axis]
        for position in _positions(index, stage_axis, shape):
            for own_axis in index.axes:
                positions[own_axis] = position
            if window := _window(substitute(index, positions, shape), stage_axis, source.shape[axis], shape):
                windows.append(window)
                break
        else:
            return None
    indices = [substitute(index, positions, shape) for index in indices]
    how = source.how._replace(axes=tuple(stage_axes[axis] for axis in transformed))

    def moved(form: Node, lengths: Shape) -> Node:
        at = [along(stage_axes[n], lengths) if n in transformed else index for n, index in enumerate(indices)]
        return forms.moved(form, at, lengths)

    load = moved(source.value.form, how.input_shape(shape))
    middle = source.middle and moved(source.middle, how.spectrum_shape(shape))
    store = forms.moved(forms.replace(value.form, {own[0]: result_of(source)}), positions, shape)
    placement = Placement(shape, how, tuple(windows), load, middle, bool(unused))
    parts = [unshifted_load(placement), store, *([middle] if middle else [])]
    if not all(forms.is_readable(form, how.axes) for form in parts):
        return None
    return Placed(placement, tuple(positions))


def result_of(source: Transformed) -> Node:
    result = forms.leaf("result", None, source.dtype)
    return forms.conjugated(result) if source.is_conjugated else result


def unshifted_load(placement: Placement) -> Node:
    """A convolution shifts its input as it does its output, so the load must undo that."""
    if placement.middle is None:
        return placement.load
    shape = placement.how.input_shape(placement.shape)
    points = identity(shape)
    for axis, window in zip(placement.how.axes, placement.windows, strict=True):
        points[axis] = Window(0, window.rotation).point(axis, shape[axis], shape)
    return forms.moved(placement.load, points, shape)


def _positions(index: Index, axis: int, shape: Shape) -> Iterator[Index]:
    """Where a reader with this index might be along its own axis: there or reversed, perhaps with its roll undone."""
    ways = along(axis, shape), along(axis, shape, shape[axis] - 1, -1)
    yield from ways
    *_, innermost = index.nested()
    yield from (fold("wrap", shape[axis], way._replace(start=way.start - innermost.start), shape) for way in ways)


def _window(index: Index, axis: int, length: int, shape: Shape) -> Window | None:
    start = index.start + sum(atom.inner.start for atom, _ in index.terms if isinstance(atom, Fold))
    windows = (Window((start + rotation) % length, rotation) for rotation in rotations(length))
    return next(
        (w for w in windows if w.origin + shape[axis] <= length and w.point(axis, length, shape) == index), None
    )


def place_after_sum(source: Source, value: Value) -> tuple[Index, ...] | None:
    """The value's position along each of its axes, over the sum's shape, if it reads each total once."""
    own = forms.reads_of(source, value.form)
    if len(own) != 1:
        return None
    positions = [Index()] * len(value.shape)
    for number, index in enumerate(own[0].parameter[1]):
        for axis in index.axes[:1]:
            if index != along(axis, value.shape) or value.shape[axis] != source.shape[number]:
                return None
            positions[axis] = along(number, source.shape)
    is_whole = sorted(n for n in value.shape if n > 1) == sorted(n for n in source.shape if n > 1)
    is_covered = all(index.terms or n == 1 for index, n in zip(positions, value.shape, strict=True))
    return tuple(positions) if is_whole and is_covered else None


def anchor(value: Value) -> Transformed | Summed | None:
    """A transform or a sum that could compute the value without repeating itself."""
    for source in forms.sources(value.form):
        if isinstance(source, Transformed) and (placed := place(source, value)) and not placed.placement.repeats:
            return source
        if isinstance(source, Summed) and place_after_sum(source, value) is not None:
            return source
    return None
