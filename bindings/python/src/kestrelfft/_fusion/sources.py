"""What a form can read: an argument, or the result of transforming, summing or storing another form."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from .._graph.dtypes import DType
from .._graph.layout import Layout, Shape, packed_strides
from .._graph.linear import Overlap, Transform
from .._graph.node import Node


class Value(NamedTuple):
    """An array, given by the form of its element at each position."""

    form: Node
    shape: Shape


@dataclass(eq=False)
class Source:
    shape: Shape
    dtype: DType

    @property
    def forms(self) -> list[Node]:
        return []

    @property
    def layout(self) -> Layout:
        """Of its buffer, if it needs one."""
        return Layout(self.shape, self.dtype, packed_strides(self.shape))

    @property
    def index_strides(self) -> Shape:
        """What each of a read's indices counts. A source that is certain to be in memory takes just an offset."""
        return (1,)


@dataclass(eq=False)
class Argument(Source):
    number: int


@dataclass(eq=False)
class Computed(Source):
    value: Value

    @property
    def forms(self) -> list[Node]:
        return [self.value.form]

    @property
    def index_strides(self) -> Shape:
        return self.layout.strides


@dataclass(eq=False)
class Stored(Computed):
    strides: Shape

    @property
    def layout(self) -> Layout:
        return Layout(self.shape, self.dtype, self.strides)

    @property
    def index_strides(self) -> Shape:
        return (1,)


@dataclass(eq=False)
class Transformed(Computed):
    """With a `middle`, it is a convolution: `how` goes forward, and its inverse follows the middle."""

    how: Transform
    middle: Node | None = None
    # Whether it is the conjugate of what its plan computes.
    is_conjugated: bool = False
    # Those of its buffer, if that is not packed.
    strides: Shape | None = None

    @property
    def layout(self) -> Layout:
        return Layout(self.shape, self.dtype, self.strides or packed_strides(self.shape))

    @property
    def forms(self) -> list[Node]:
        return [self.value.form] if self.middle is None else [self.value.form, self.middle]


@dataclass(eq=False)
class Summed(Computed):
    """It has either `axes` or `overlaps`."""

    axes: tuple[int, ...]
    overlaps: tuple[Overlap, ...]
