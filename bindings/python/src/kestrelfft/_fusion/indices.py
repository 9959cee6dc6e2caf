"""An index into an array, as a function of the position along each axis of a shape.

It is a sum of multiples of those positions, which covers slices, transposes and broadcasts. A term may also be another
index that is *folded* back into the array at its ends, which covers padding and rolls. With i along axis 0:

    x[5::2]                   5 + 2 i
    fftshift(x[5::2])         5 + 2 wrap(i + 4)       if the slice has 8 points
    ifftshift(the above)      5 + 2 i                 since wrap(wrap(i + 4) + 4) never leaves the array
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .._graph.layout import Shape
from .._graph.linear import Edge


class Fold(NamedTuple):
    """Beyond the ends, one with the edge "zero" stands for no point at all."""

    edge: Edge
    length: int
    inner: Index


class Index(NamedTuple):
    """Each term is an axis or a fold, and its factor. Axes of length 1 have no term, so equal indices compare equal."""

    start: int = 0
    terms: tuple[tuple[int | Fold, int], ...] = ()

    def factor(self, axis: int) -> int:
        return next((factor for atom, factor in self.terms if atom == axis), 0)

    @property
    def folds(self) -> list[tuple[Fold, int]]:
        return [(atom, factor) for atom, factor in self.terms if isinstance(atom, Fold)]

    @property
    def axes(self) -> list[int]:
        """Those that it depends on, the one with the largest factor first."""
        terms = sorted(self.terms, key=lambda term: -abs(term[1]))
        return [axis for atom, _ in terms for axis in (atom.inner.axes if isinstance(atom, Fold) else [atom])]

    def nested(self) -> Iterator[Index]:
        yield self
        for fold, _ in self.folds:
            yield from fold.inner.nested()


def along(axis: int, shape: Shape, start: int = 0, step: int = 1) -> Index:
    return Index(start, ((axis, step),) if shape[axis] > 1 else ())


def identity(shape: Shape) -> list[Index]:
    return [along(axis, shape) for axis in range(len(shape))]


def combine(start: int, parts: Iterable[tuple[Index, int]]) -> Index:
    """The sum of indices, each times a factor."""
    factors: dict[int | Fold, int] = {}
    for index, scale in parts:
        start += scale * index.start
        for atom, factor in index.terms:
            factors[atom] = factors.get(atom, 0) + scale * factor
    terms = ((atom, factor) for atom, factor in factors.items() if factor)
    return Index(
        start, tuple(sorted(terms, key=lambda term: (0, repr(term)) if isinstance(term[0], Fold) else (1, term)))
    )


def address(indices: Sequence[Index], strides: Sequence[int], start: int = 0) -> Index:
    return combine(start, zip(indices, strides, strict=True))


def bounds(index: Index, shape: Shape) -> tuple[int, int]:
    """Its least and its greatest value."""
    reaches = [((atom.length if isinstance(atom, Fold) else shape[atom]) - 1) * factor for atom, factor in index.terms]
    return index.start + sum(min(r, 0) for r in reaches), index.start + sum(max(r, 0) for r in reaches)


def is_within(index: Index, length: int, shape: Shape) -> bool:
    least, greatest = bounds(index, shape)
    return least >= 0 and greatest < length


def unfolded(index: Index, edge: Edge, length: int | None = None) -> Index:
    """Without its folds of one edge, and perhaps of one length."""

    def part(atom: int | Fold) -> Index:
        is_dropped = isinstance(atom, Fold) and atom.edge == edge and length in (None, atom.length)
        return atom.inner if isinstance(atom, Fold) and is_dropped else Index(0, ((atom, 1),))

    return combine(index.start, ((part(atom), factor) for atom, factor in index.terms))


def fold(edge: Edge, length: int, index: Index, shape: Shape) -> Index:
    """The index after folding, in its simplest form. Inside a fold, the finest step is forward."""
    if edge == "wrap":
        index = unfolded(index, "wrap", length)
        index = index._replace(start=index.start - bounds(index, shape)[0] // length * length)
    if is_within(index, length, shape):
        return index
    # What lies beyond a zero edge is never used, and this fold keeps it within the array.
    index = unfolded(index, "zero")
    least, greatest = bounds(index, shape)
    if (greatest < 0 or least >= length) if edge == "zero" else length == 1:
        return Index()
    if not index.terms:
        period = 2 * (length - 1)
        reflected = min(index.start % period, -index.start % period)
        return Index(reflected if edge == "reflect" else 0 if least < 0 else length - 1)
    if min((factor for _, factor in index.terms), key=abs) < 0:
        mirrored = fold(edge, length, combine(length - 1, [(index, -1)]), shape)
        return combine(length - 1, [(mirrored, -1)])
    return Index(0, ((Fold(edge, length, index), 1),))


def substitute(index: Index, values: Sequence[Index], shape: Shape) -> Index:
    """The same index over another `shape`, given the position along each of the old axes."""

    def value(atom: int | Fold) -> Index:
        if isinstance(atom, Fold):
            return fold(atom.edge, atom.length, substitute(atom.inner, values, shape), shape)
        return values[atom]

    return combine(index.start, ((value(atom), factor) for atom, factor in index.terms))


def continues(indices: Iterable[Index], outer: int, inner: int, shape: Shape) -> bool:
    """Whether all the indices walk two axes as if they were one."""
    every = (nested for index in indices for nested in index.nested())
    return all(index.factor(outer) == index.factor(inner) * shape[inner] for index in every)


class Framing(NamedTuple):
    """A fold as a plan takes it. A `hop` of 0 is a single frame."""

    axis: int
    frame_axis: int
    length: int
    hop: int
    start: int
    edge: Edge


def framing(fold: Fold, transformed: Sequence[int]) -> Framing | None:
    """None unless the fold takes single steps along one axis, and perhaps hops forward along a batch axis."""
    edge, length, inner = fold
    terms = [(atom, factor) for atom, factor in inner.terms if not isinstance(atom, Fold)]
    if len(terms) != len(inner.terms) or len(terms) > 2:
        return None
    (axis, step), *others = sorted(terms, key=lambda term: (abs(term[1]), term[0] not in transformed))
    frame_axis, hop = others[0] if others else (0, 0)
    is_fit = step == 1 and (not others or (hop > 0 and frame_axis not in transformed))
    return Framing(axis, frame_axis, length, hop, inner.start, edge) if is_fit else None


def is_addressable(index: Index, transformed: Sequence[int]) -> bool:
    """Whether a plan can read an array at this index."""
    return len(set(index.axes)) == len(index.axes) and all(framing(fold, transformed) for fold, _ in index.folds)
