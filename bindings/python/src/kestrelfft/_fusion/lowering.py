"""Gives each node of a graph its form, and makes a source wherever a form cannot go on.

A view costs nothing, because it only changes the indices at which a form reads. Where that is impossible, or where it
would part a value from the transform that could compute it, the value is stored first. Arithmetic on nothing but such
stored values then moves in front of the store: `abs(fft(x)[::2])` becomes a view of `abs(fft(x))`.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .._graph.dtypes import BOOL, INT64, DType
from .._graph.layout import Layout, Shape, packed_strides, span
from .._graph.linear import VIEWS, Transform
from .._graph.node import Node, constant, walk
from . import forms
from .indices import Index, address, along, combine, continues, fold, identity
from .placement import anchor
from .sources import Argument, Source, Stored, Summed, Transformed, Value


class Result(NamedTuple):
    """An array in the buffer of a source. Its lowest address is `offset` bytes into that."""

    source: Source
    offset: int
    layout: Layout


def lower(results: Sequence[Node], layouts: Sequence[Layout], *, shares_arguments: bool) -> list[Result]:
    """Each result has a buffer of its own, unless it is a view of an argument and may share that."""
    lowering = _Lowering(layouts)
    views: set[Node] = set()
    for node in walk(*results):
        lowering.values[node] = lowering.value(node)
        if shares_arguments and (node.op == "argument" or (node.op in VIEWS and node.operands[0] in views)):
            views.add(node)
    return [lowering.result(node, node in views) for node in results]


def _is_in_memory(form: Node) -> bool:
    return (
        form.op == "read" and isinstance(forms.source_of(form), Argument | Stored) and not forms.offset_of(form).folds
    )


def _natural_strides(value: Value) -> Shape:
    """Those with which a transform stores the value fastest."""
    source = anchor(value)
    if source is None:
        return packed_strides(value.shape)
    order = [axis for index in forms.reads_of(source, value.form)[0].parameter[1] for axis in index.axes]
    placed = iter(dict.fromkeys(order))
    return packed_strides(value.shape, [next(placed) if axis in order else axis for axis in range(len(value.shape))])


class _Lowering:
    def __init__(self, layouts: Sequence[Layout]) -> None:
        self.values: dict[Node, Value] = {}
        self._layouts = layouts
        self._stored: dict[tuple[Value, Shape], Stored] = {}
        # Those that were stored for the sake of a view, and those that hold a result.
        self._movable: set[Source] = set()
        self._taken: set[Source] = set()

    def value(self, node: Node) -> Value:
        if node.size == 0 or any(operand.size == 0 for operand in node.operands):
            return Value(constant(0, node.dtype), node.shape)
        operands = [self.values[operand] for operand in node.operands]
        match node.op:
            case "scalar" | "constant":
                return Value(node, ())
            case "position":
                return Value(forms.position(along(node.parameter, node.shape)), node.shape)
            case "argument":
                return self._argument(node)
            case "copy" | "detach":
                return operands[0]
            case "transform":
                return self._transform(node)
            case "sum":
                return forms.whole(Summed(node.shape, node.dtype, operands[0], node.parameter, ()))
            case "overlap_add":
                return forms.whole(Summed(node.shape, node.dtype, operands[0], (), node.parameter))
            case "reinterpret" if node.dtype.is_complex and not anchor(operands[0]):
                parts = (forms.moved(operands[0].form, [*identity(node.shape), Index(i)], node.shape) for i in (0, 1))
                halves = [Value(part, node.shape) for part in parts]
                if _reinterpret(node, operands[0]) is None and all(forms.is_readable(half.form) for half in halves):
                    return self._elementwise("complex", halves, node.dtype)
        if node.op in _MOVES:
            return self._view(node, operands[0])
        return self._elementwise(node.op, operands, node.dtype)

    def result(self, node: Node, is_view: bool) -> Result:
        value = self.values[node]
        if node.size and _is_in_memory(value.form):
            source, offset = forms.source_of(value.form), forms.offset_of(value.form)
            packed = packed_strides(node.shape)
            strides = tuple(offset.factor(axis) if n > 1 else packed[axis] for axis, n in enumerate(node.shape))
            layout = Layout(node.shape, node.dtype, strides)
            is_spare = source in self._movable and source not in self._taken and _is_distinct(layout)
            if is_view or (is_spare and (node.op != "copy" or strides == packed)):
                self._taken.add(source)
                return Result(source, (offset.start - layout.first) * node.dtype.itemsize, layout)
        strides = packed_strides(node.shape) if node.op == "copy" else _natural_strides(value)
        stored = Stored(node.shape, node.dtype, value, strides)
        return Result(stored, 0, stored.layout)

    def _argument(self, node: Node) -> Value:
        layout = self._layouts[node.parameter]
        offset = address(identity(node.shape), layout.strides, layout.first)
        form = forms.read(Argument(node.shape, node.dtype, node.parameter), [offset])
        form = forms.conjugated(form) if layout.is_conjugated else form
        return Value(forms.apply("negative", [form], node.dtype) if layout.is_negated else form, node.shape)

    def _store(self, value: Value, strides: Shape | None = None, *, is_movable: bool = False) -> Value:
        key = value, strides or _natural_strides(value)
        stored = self._stored.setdefault(key, Stored(value.shape, value.form.dtype, *key))
        if is_movable:
            self._movable.add(stored)
        return forms.whole(stored)

    def _view(self, node: Node, x: Value) -> Value:
        move = _MOVES[node.op]
        form = move(node, x)
        if form is not None and forms.is_readable(form) and forms.fit([form]):
            value = Value(form, node.shape)
            if node.op == "broadcast" or anchor(value) or not anchor(x):
                return value
        strides = packed_strides(x.shape) if node.op in ("reshape", "reinterpret") else None
        form = move(node, self._store(x, strides, is_movable=True))
        assert form is not None
        return Value(form, node.shape)

    def _elementwise(self, op: str, operands: list[Value], dtype: DType) -> Value:
        if moved := self._before_store(op, operands, dtype):
            return moved
        while not forms.fit([form := forms.apply(op, [operand.form for operand in operands], dtype)]):
            heaviest = max(operands, key=lambda operand: forms.weight(operand.form))
            operands = [self._store(heaviest) if operand == heaviest else operand for operand in operands]
        return Value(form, operands[0].shape)

    def _before_store(self, op: str, operands: list[Value], dtype: DType) -> Value | None:
        inner: dict[Node, Node] = {}
        places = set()
        for form in (operand.form for operand in operands if forms.indices(operand.form)):
            source = forms.source_of(form) if _is_in_memory(form) else None
            if not isinstance(source, Stored) or source not in self._movable or form.dtype != source.dtype:
                return None
            inner[form] = source.value.form
            places.add((source.shape, source.strides, forms.offset_of(form)))
        form = forms.apply(op, [inner.get(operand.form, operand.form) for operand in operands], dtype)
        if len(places) != 1 or not forms.fit([form]):
            return None
        shape, strides, offset = places.pop()
        stored = self._store(Value(form, shape), strides, is_movable=True)
        return Value(forms.read(forms.source_of(stored.form), [offset]), operands[0].shape)

    def _transform(self, node: Node) -> Value:
        how: Transform = node.parameter
        x, shifted = self._unshifted(node.operands[0], how)
        x = x if forms.is_readable(x.form, how.axes) else self._store(x)
        result = forms.whole(Transformed(node.shape, node.dtype, x, how))
        if not shifted:
            return result
        parity = forms.position(combine(0, [(along(axis, node.shape), 1) for axis in shifted]))
        is_even = forms.apply(
            "equal", [forms.apply("remainder", [parity, constant(2, INT64)], INT64), constant(0, INT64)], BOOL
        )
        return Value(forms.apply("where", [is_even, result.form, forms.opposite(result.form)], node.dtype), node.shape)

    def _unshifted(self, operand: Node, how: Transform) -> tuple[Value, list[int]]:
        """Shifting a transform's input by half its length negates every other point of its result.

        That saves a pass where the shift follows padding, or would part two transforms. Gives the input without such
        shifts, and their axes.
        """
        x, shape = self.values[operand], operand.shape
        halved = how.axes[-1:] if how.kind == "real" and how.inverse else ()
        even = [axis for axis in how.axes if shape[axis] % 2 == 0 and how.kind != "r2r" and axis not in halved]
        peeled: list[int] = []
        while operand.op == "extend" and (axis := operand.parameter[0]) in even and operand.operands[0].shape == shape:
            if operand.parameter[1:] != (shape[axis] // 2, "wrap"):
                break
            operand, peeled = operand.operands[0], [*peeled, axis]
        if set(forms.sources(x.form)) - set(forms.sources(self.values[operand].form)):
            return self.values[operand], peeled

        source, at = anchor(x), identity(shape)
        indices = forms.reads_of(source, x.form)[0].parameter[1] if isinstance(source, Transformed) else ()
        halves = {axis: fold("wrap", shape[axis], along(axis, shape, shape[axis] // 2), shape) for axis in even}
        shifted = [axis for axis in even if halves[axis] in indices]
        form = forms.moved(x.form, [halves[axis] if axis in shifted else at[axis] for axis in range(len(shape))], shape)
        return (Value(form, shape), shifted) if forms.is_readable(form, how.axes) else (x, [])


def _is_distinct(layout: Layout) -> bool:
    """Whether its strides are positive, and no two of its elements share a place."""
    walks = sorted((stride, n) for stride, n in zip(layout.strides, layout.shape, strict=True) if n > 1)
    strides, lengths = (tuple(walk[side] for walk in walks) for side in (0, 1))
    return all(stride >= span(lengths[:inner], strides[:inner]) for inner, stride in enumerate(strides))


def _broadcast(node: Node, x: Value) -> Node:
    own = identity(node.shape)[node.ndim - len(x.shape) :]
    return forms.moved(x.form, own, node.shape)


def _transpose(node: Node, x: Value) -> Node:
    return forms.moved(x.form, [along(node.parameter.index(axis), node.shape) for axis in range(node.ndim)], node.shape)


def _slice(node: Node, x: Value) -> Node:
    (axis, start, step), at = node.parameter, identity(node.shape)
    at[axis] = along(axis, node.shape, start, step)
    return forms.moved(x.form, at, node.shape)


def _extend(node: Node, x: Value) -> Node:
    (axis, start, edge), at = node.parameter, identity(node.shape)
    index = along(axis, node.shape, start)
    at[axis] = fold(edge, x.shape[axis], index, node.shape)
    form = forms.moved(x.form, at, node.shape)
    return forms.inside(index, x.shape[axis], form, node.shape) if edge == "zero" else form


def _frames(node: Node, x: Value) -> Node:
    (axis, hop), at = node.parameter, identity(node.shape)
    at[axis : axis + 2] = [combine(0, [(at[axis], hop), (at[axis + 1], 1)])]
    return forms.moved(x.form, at, node.shape)


def _reshape(node: Node, x: Value) -> Node | None:
    """Takes the axes in groups with equally many points. Within each, the old axes must continue each other."""
    old, new = ([axis for axis, n in enumerate(shape) if n > 1] for shape in (x.shape, node.shape))
    at, indices = [Index()] * len(x.shape), forms.indices(x.form)
    while old:
        merged, split = [old.pop(0)], [new.pop(0)]
        while (have := math.prod(x.shape[a] for a in merged)) != (want := math.prod(node.shape[a] for a in split)):
            (merged if have < want else split).append((old if have < want else new).pop(0))
        if not all(continues(indices, outer, inner, x.shape) for outer, inner in itertools.pairwise(merged)):
            return None
        strides = packed_strides(tuple(node.shape[axis] for axis in split))
        at[merged[-1]] = address([along(axis, node.shape) for axis in split], strides)
    return forms.moved(x.form, at, node.shape)


def _reinterpret(node: Node, x: Value) -> Node | None:
    if not _is_in_memory(x.form):
        return None
    source, offset = forms.source_of(x.form), forms.offset_of(x.form)
    if not node.dtype.is_complex:
        return forms.read(source, [combine(0, [(offset, 2), (along(node.ndim - 1, node.shape), 1)])], node.dtype)
    pairs = combine(0, [(offset, 1), (along(node.ndim, x.shape), -1)])
    if pairs.factor(node.ndim) or any(number % 2 for number in (pairs.start, *(factor for _, factor in pairs.terms))):
        return None
    return forms.read(source, [Index(pairs.start // 2, tuple((a, f // 2) for a, f in pairs.terms))], node.dtype)


# Each gives None if it cannot view this value, but can view any that is stored in C's order.
_MOVES: dict[str, Callable[[Node, Value], Node | None]] = {
    "broadcast": _broadcast,
    "transpose": _transpose,
    "slice": _slice,
    "extend": _extend,
    "frames": _frames,
    "reshape": _reshape,
    "reinterpret": _reinterpret,
}
