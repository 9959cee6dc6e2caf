"""The operations that are not elementwise. All are linear, and the adjoint of each is among them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from .layout import Shape, replaced
from .node import Node, make

Edge: TypeAlias = Literal["zero", "reflect", "nearest", "wrap"]

# A plan has at most this many axes.
MAX_RANK = 8

# Their results can share the memory of their operands.
VIEWS = frozenset(("broadcast", "transpose", "slice", "reshape", "reinterpret"))


class Transform(NamedTuple):
    """`lengths` are the signal's. A real transform halves the last of its `axes`, which may be in any order."""

    kind: Literal["complex", "real", "r2r"]
    inverse: bool
    axes: tuple[int, ...]
    lengths: tuple[int, ...]
    norm: Literal["backward", "ortho", "forward", "none"]
    r2r: str | None = None

    def signal_shape(self, shape: Shape) -> Shape:
        return replaced(shape, dict(zip(self.axes, self.lengths, strict=True)))

    def spectrum_shape(self, shape: Shape) -> Shape:
        halved = {self.axes[-1]: self.lengths[-1] // 2 + 1} if self.kind == "real" else {}
        return replaced(self.signal_shape(shape), halved)

    def input_shape(self, shape: Shape) -> Shape:
        return self.spectrum_shape(shape) if self.inverse else self.signal_shape(shape)

    def output_shape(self, shape: Shape) -> Shape:
        return self.signal_shape(shape) if self.inverse else self.spectrum_shape(shape)


class Overlap(NamedTuple):
    """Point i along `axis`, of frame f along `frame_axis`, is point start + f * hop + i of a signal."""

    frame_axis: int
    axis: int
    hop: int
    start: int
    length: int


def transform(x: Node, how: Transform) -> Node:
    """`x` has the transform's input shape and precision. It may be real where the transform takes complex numbers."""
    gives_real = how.kind == "r2r" or (how.kind == "real" and how.inverse)
    return make("transform", (x,), how, how.output_shape(x.shape), x.dtype.real if gives_real else x.dtype.complex)


def copy(x: Node) -> Node:
    """As a result, it has memory of its own, in C's order."""
    return make("copy", (x,), None, x.shape, x.dtype)


def transpose(x: Node, order: Sequence[int]) -> Node:
    if list(order) == list(range(x.ndim)):
        return x
    return make("transpose", (x,), tuple(order), tuple(x.shape[axis] for axis in order), x.dtype)


def sliced(x: Node, axis: int, kept: range) -> Node:
    if kept == range(x.shape[axis]):
        return x
    start, step = kept.start if kept else 0, kept.step if len(kept) > 1 else 1
    return make("slice", (x,), (axis, start, step), replaced(x.shape, {axis: len(kept)}), x.dtype)


def reshape(x: Node, shape: Shape) -> Node:
    x = x.operands[0] if x.op == "reshape" else x
    return x if x.shape == shape else make("reshape", (x,), None, shape, x.dtype)


def reinterpret(x: Node) -> Node:
    """Complex numbers as pairs of real ones along a new last axis, or such pairs as complex numbers."""
    if x.dtype.is_complex:
        return make("reinterpret", (x,), None, (*x.shape, 2), x.dtype.real)
    return make("reinterpret", (x,), None, x.shape[:-1], x.dtype.complex)


def extend(x: Node, axis: int, start: int, length: int, edge: Edge = "zero") -> Node:
    """`length` points from `start` on. `edge` says what lies beyond the ends, so this crops, pads and rolls."""
    if start >= 0 and start + length <= x.shape[axis]:
        return sliced(x, axis, range(start, start + length))
    return make("extend", (x,), (axis, start, edge), replaced(x.shape, {axis: length}), x.dtype)


def frames(x: Node, axis: int, count: int, points: int, hop: int) -> Node:
    """Replaces an axis by two: `count` frames that begin `hop` apart, and their `points`."""
    return make("frames", (x,), (axis, hop), (*x.shape[:axis], count, points, *x.shape[axis + 1 :]), x.dtype)


def overlap_add(x: Node, overlaps: Iterable[Overlap]) -> Node:
    """Adds up frames to signals. Each frame axis stays, with length 1."""
    several = []
    for overlap in overlaps:
        if x.shape[overlap.frame_axis] == 1:
            x = extend(x, overlap.axis, -overlap.start, overlap.length)
        else:
            # Plans are not told of axes with a single point.
            x = extend(x, overlap.axis, 0, max(x.shape[overlap.axis], 2))
            several.append(overlap)
    return make("overlap_add", (x,), tuple(several), added_shape(x.shape, several), x.dtype) if several else x


def added_shape(shape: Shape, overlaps: Sequence[Overlap]) -> Shape:
    return replaced(shape, {o.frame_axis: 1 for o in overlaps} | {o.axis: o.length for o in overlaps})


def total(x: Node, axes: Iterable[int]) -> Node:
    """The sum of an array in f32 or f64. The summed axes stay, with length 1."""
    summed = sorted(axis for axis in axes if x.shape[axis] != 1)
    while summed:
        now, summed = tuple(summed[:MAX_RANK]), summed[MAX_RANK:]
        x = make("sum", (x,), now, replaced(x.shape, dict.fromkeys(now, 1)), x.dtype)
    return x
