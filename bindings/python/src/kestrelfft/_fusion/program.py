"""A graph as a list of launches over numbered buffers. The arguments come first among those."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from .._graph.layout import Layout, packed_strides
from .._graph.node import Node
from . import forms
from .cutting import cut, whole_stage
from .indices import address, identity
from .launches import PlanSpec, launch
from .lowering import lower
from .sources import Argument, Source, Transformed, Value


class Estimate(NamedTuple):
    passes: int
    seconds: float


# Asks a device's planner.
Estimator: TypeAlias = Callable[[PlanSpec], Estimate]


class Step(NamedTuple):
    """`places` give a buffer and an offset in bytes for the input, the output and each named array."""

    spec: PlanSpec
    places: tuple[tuple[int, int] | None, ...]
    scalars: tuple[int, ...]


class Output(NamedTuple):
    buffer: int
    # Of its lowest address, in bytes.
    offset: int
    layout: Layout


class Program(NamedTuple):
    """The two lists by step say which buffers it is the first to use, and which it is the last to."""

    arguments: tuple[Layout, ...]
    buffers: dict[int, Layout]
    steps: list[Step]
    allocated: list[list[int]]
    freed: list[list[int]]
    # An empty one has a buffer that no step allocates.
    outputs: list[Output]


def compile_program(
    results: Sequence[Node], arguments: Sequence[Layout], estimate: Estimator, *, shares_arguments: bool = False
) -> Program:
    lowered = lower(results, arguments, shares_arguments=shares_arguments)
    needed = [result.source for result in lowered if 0 not in result.layout.shape]
    stages, aliases = cut(needed, functools.cache(functools.partial(_is_one_pass, estimate)))
    numbers: dict[Source, int] = {}

    def number(source: Source) -> int:
        if isinstance(source, Argument):
            return source.number
        return numbers.setdefault(aliases.get(source, source), len(arguments) + len(numbers))

    steps = [
        Step(spec, tuple(place and (number(place.source), place.offset) for place in places), scalars)
        for spec, places, scalars in (launch(part) for stage in stages for part in stage.for_plans())
    ]
    outputs = [Output(number(source), offset, layout) for source, offset, layout in lowered]
    buffers = {buffer: source.layout for source, buffer in numbers.items()}
    for buffer, _, layout in outputs:
        if buffer in buffers and math.prod(layout.shape) * layout.dtype.itemsize == buffers[buffer].nbytes:
            buffers[buffer] = layout

    uses = [(position, place[0]) for position, step in enumerate(steps) for place in step.places if place]
    first, last = ({buffer: position for position, buffer in order} for order in (reversed(uses), uses))
    allocated: list[list[int]] = [[] for _ in steps]
    freed: list[list[int]] = [[] for _ in steps]
    for buffer in filter(first.__contains__, buffers):
        allocated[first[buffer]].append(buffer)
        if all(buffer != output.buffer for output in outputs):
            freed[last[buffer]].append(buffer)
    return Program(tuple(arguments), buffers, steps, allocated, freed, outputs)


def _is_one_pass(estimate: Estimator, source: Transformed) -> bool:
    shape, dtype = source.value.shape, source.value.form.dtype
    packed = forms.read(Argument(shape, dtype, 0), [address(identity(shape), packed_strides(shape))])
    how = source.how
    bare = Transformed(
        how.output_shape(shape), source.dtype.complex if source.middle else source.dtype, Value(packed, shape), how
    )
    return estimate(launch(next(whole_stage(bare).for_plans())).spec).passes == 1
