"""Describes a stage as a plan, and says where in which buffers its arrays lie."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from .._graph.dtypes import DType
from .._graph.layout import Shape, replaced
from .._graph.linear import Transform
from .._graph.node import Node
from . import forms
from .formulas import Formula
from .indices import Framing, Index, along, bounds, framing, identity
from .placement import Window, rotations
from .sources import Source
from .stage import Stage, Store


class Array(NamedTuple):
    """`number` is a real dtype, of which an element holds two if it `is_complex`."""

    number: DType
    is_complex: bool
    strides: Shape
    frames: tuple[Framing, ...] = ()


class Side(NamedTuple):
    """The input or the output of a plan. The windows are by transformed axis, and the input's array may be unused."""

    array: Array | None
    extents: Shape
    windows: tuple[Window, ...]


class PlanSpec(NamedTuple):
    """A plan's descriptor, as plain data. The named arrays are a0, a1 and so on, and the scalars s0, s1 and so on."""

    how: Transform | None
    operation: Literal["forward", "inverse", "convolve"]
    precision: DType
    shape: Shape
    input: Side
    output: Side
    load: str | None
    middle: str | None
    store: str | None
    arrays: tuple[Array, ...]
    scalar_count: int


class Place(NamedTuple):
    """The lowest address of an array, in bytes from the start of a source's buffer."""

    source: Source
    offset: int


class Launch(NamedTuple):
    spec: PlanSpec
    # The input, if it is used, the output, and the named arrays.
    places: tuple[Place | None, ...]
    # Which of the call's scalars the plan takes.
    scalars: tuple[int, ...]


def launch(stage: Stage) -> Launch:
    return _Writer(stage).launch()


def _folds(form: Node) -> int:
    return sum(len(index.folds) for index in forms.indices(form))


def _windowed_load(stage: Stage, load: Node) -> tuple[Node, Shape, tuple[Window, ...]]:
    """Leaves the shifts and the padding of the load to the plan, which then reads and computes less."""
    shape, lengths = stage.load_shape, stage.load_shape
    windows = {axis: Window(0, kept.rotation) for axis, kept in zip(stage.transformed, stage.windows, strict=True)}
    if not stage.middle:
        for axis in stage.transformed:
            shifted, at = {}, identity(shape)
            for rotation in rotations(shape[axis]):
                at[axis] = Window(0, rotation).point(axis, shape[axis], shape)
                shifted[rotation] = forms.moved(load, at, shape)
            readable = [rotation for rotation in shifted if forms.is_readable(shifted[rotation], stage.transformed)]
            best = min(readable, key=lambda rotation: _folds(shifted[rotation]))
            load, windows[axis] = shifted[best], Window(0, best)
    while load.op == "inside":
        index: Index = load.operands[0].parameter
        if not any(index == along(axis, lengths, index.start) for axis in stage.transformed):
            break
        [axis] = index.axes
        kept = range(max(-index.start, 0), min(load.parameter - index.start, lengths[axis]))
        cropped = replaced(lengths, {axis: len(kept)})
        at = identity(cropped)
        at[axis] = along(axis, cropped, kept.start)
        if not forms.is_readable(form := forms.moved(load, at, cropped), stage.transformed):
            break
        load, lengths = form, cropped
        windows[axis] = windows[axis]._replace(origin=windows[axis].origin + kept.start)
    return load, lengths, tuple(windows.values())


def _paired(reads: Sequence[Node]) -> dict[Node, Node]:
    """Finds real numbers that are read in neighbouring pairs, such as I and Q samples. Gives each first its second."""
    at = {(forms.source_of(read), read.dtype, forms.offset_of(read)): read for read in reads}
    pairs: dict[Node, Node] = {}
    for (source, dtype, offset), first in at.items():
        second = at.get((source, dtype, offset._replace(start=offset.start + 1)))
        is_even = all(factor % 2 == 0 for _, factor in offset.terms)
        if second and is_even and dtype.kind in "iuf" and {first, second}.isdisjoint((*pairs, *pairs.values())):
            pairs[first] = second
    return pairs


class _Writer:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._input: tuple[Array, Place] | None = None
        self._named: list[tuple[Array, Place]] = []
        self._scalars: dict[int, str] = {}

    def launch(self) -> Launch:
        stage, how = self._stage, self._stage.how
        load = middle = None
        extents = stage.shape
        windows: tuple[Window, ...] = ()
        if stage.load:
            form, extents, windows = _windowed_load(stage, stage.load)
            load = self._value(form, extents, windows, takes_input=True)
        if stage.middle:
            middle = self._value(stage.middle, stage.middle_shape, (), takes_input=False) or "x"
        store, (output, target) = self._store()
        source, source_place = self._input or (None, None)
        spec = PlanSpec(
            how=how,
            operation="convolve" if stage.middle else "inverse" if how and how.inverse else "forward",
            precision=stage.precision,
            shape=how.signal_shape(stage.shape) if how else stage.shape,
            input=Side(source, extents, windows),
            output=Side(output, stage.shape, stage.windows),
            load=load,
            middle=middle,
            store=store,
            arrays=tuple(array for array, _ in self._named),
            scalar_count=len(self._scalars),
        )
        return Launch(spec, (source_place, target, *(place for _, place in self._named)), tuple(self._scalars))

    def _value(self, form: Node, shape: Shape, windows: Sequence[Window], *, takes_input: bool) -> str | None:
        """The text of a load or a middle, or None if that is just x. A plan converts its input by itself."""
        formula = Formula(self._stage.precision)
        if form.op == "cast" and form.operands[0].op == "read" and form.operands[0].dtype.name != "uint64":
            is_plain = form.dtype.is_complex or not form.operands[0].dtype.is_complex
            form = form.operands[0] if is_plain else form
        names = self._names([form], shape, takes_input=takes_input)
        [text] = formula.compute([form], shape, names, self._positions(self._stage.load_shape, windows))
        return None if text == "x" else "\n".join((*formula.statements, text))

    def _store(self) -> tuple[str | None, tuple[Array, Place]]:
        stage, formula = self._stage, Formula(self._stage.precision)
        _, _, before, after = stage.parts
        # A convolution's output is a signal.
        how = stage.how and stage.how._replace(inverse=stage.how.inverse or stage.middle is not None)
        positions = self._positions(how.output_shape(stage.shape) if how else stage.shape, stage.windows)
        texts = formula.compute(before, stage.shape, self._names(before, stage.shape, takes_input=not how), positions)
        texts, terms = texts[: len(stage.stores)], texts[len(stage.stores) :]
        if not _abuts(stage):
            axes = "".join(f", {axis}" for axis in stage.summed)
            sums = [f"overlap_add({term})" if stage.overlaps else f"sum({term}{axes})" for term in terms]
            terms = list(map(formula.define, sums))
        names = self._names(after, stage.totals_shape, takes_input=False)
        signals = {overlap.axis for overlap in stage.overlaps}
        texts += formula.compute(
            after,
            stage.totals_shape,
            lambda node: terms[node.parameter] if node.op == "total" else names(node),
            lambda axis: f"index({axis})" if axis in signals else positions(axis),
        )

        shapes = [stage.shape] * len(stage.stores) + [stage.totals_shape] * len(stage.totals)
        outputs = [self._output(*each) for each in zip(stage.stores + stage.totals, shapes, strict=True)]
        main = len(stage.stores) if stage.overlaps else 0
        for number, (text, output) in enumerate(zip(texts, outputs, strict=True)):
            formula.statements.append(f"{'out' if number == main else self._declare(output)} = {text}")
        array, place = outputs[main]
        frames = tuple(Framing(o.axis, o.frame_axis, o.length, o.hop, o.start, "zero") for o in stage.overlaps)
        text = "\n".join(formula.statements)
        return None if text == "out = x" else text, (array._replace(frames=frames or array.frames), place)

    def _positions(self, lengths: Shape, windows: Sequence[Window]) -> Callable[[int], str]:
        """Forms count along their buffers, but a plan's index counts along the whole axis before any shift."""
        by_axis = dict(zip(self._stage.transformed, windows, strict=False))

        def position(axis: int) -> str:
            origin, rotation = by_axis.get(axis, Window())
            text = f"((index({axis}) + {rotation}) % {lengths[axis]})" if rotation else f"index({axis})"
            return f"({text} - {origin})" if origin else text

        return position

    def _names(self, roots: Sequence[Node], shape: Shape, *, takes_input: bool) -> Callable[[Node], str]:
        """Declares the arrays that the forms read. The largest becomes the plan's input."""
        reads = forms.reads(*roots)
        pairs = _paired(reads)
        arrays = {
            read: self._array(forms.source_of(read), forms.offset_of(read), read.dtype, shape, is_pair=read in pairs)
            for read in reads
            if read not in pairs.values()
        }

        def size(read: Node) -> int:
            points = math.prod(shape[axis] for axis in forms.offset_of(read).axes)
            return points * read.dtype.itemsize * (2 if read in pairs else 1)

        # To a plan, an input whose strides are all 0 is packed.
        moving = [read for read in arrays if forms.offset_of(read).terms or math.prod(shape) == 1]
        lead = max(moving, key=size, default=None) if takes_input else None
        if lead:
            self._input = arrays[lead]
        names = {read: "x" if read is lead else self._declare(array) for read, array in arrays.items()}
        for first, second in pairs.items():
            names[first], names[second] = f"real({names[first]})", f"imag({names[first]})"
        return lambda node: self._name(node, names)

    def _name(self, node: Node, reads: Mapping[Node, str]) -> str:
        if node.op == "scalar":
            return self._scalars.setdefault(node.parameter, f"s{len(self._scalars)}")
        return "x" if node.op == "result" else reads[node]

    def _declare(self, array: tuple[Array, Place]) -> str:
        self._named.append(array)
        return f"a{len(self._named) - 1}"

    def _output(self, store: Store, shape: Shape) -> tuple[Array, Place]:
        return self._array(store.target, store.offset, store.target.dtype, shape, is_pair=False)

    def _array(
        self, source: Source, offset: Index, dtype: DType, shape: Shape, *, is_pair: bool
    ) -> tuple[Array, Place]:
        strides, frames = [offset.factor(axis) for axis in range(len(shape))], []
        for fold, stride in offset.folds:
            own = framing(fold, self._stage.transformed)
            assert own is not None
            strides[own.axis] = stride
            frames.append(own)
        step = 2 if is_pair else 1
        array = Array(dtype.real, is_pair or dtype.is_complex, tuple(s // step for s in strides), tuple(frames))
        return array, Place(source, bounds(offset, shape)[0] * dtype.itemsize)


def _abuts(stage: Stage) -> bool:
    """Whether the frames just cover their signal, so that each can be stored without a sum."""
    shape = stage.shape
    is_tiled = all(
        o.hop == shape[o.axis] and o.start <= 0 and o.start + shape[o.frame_axis] * o.hop >= o.length
        for o in stage.overlaps
    )
    return bool(stage.overlaps) and is_tiled and len(stage.totals) == 1 and not forms.indices(stage.totals[0].form)
