"""A *stage* is what one plan computes: a transform or a map, with all its forms over the same axes."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from .._errors import Status, UnsupportedError
from .._graph.dtypes import FLOAT32, DType
from .._graph.layout import Shape, replaced
from .._graph.linear import MAX_RANK, Overlap, Transform, added_shape
from .._graph.node import Node
from . import forms
from .indices import Index, along, continues, substitute
from .placement import Window
from .sources import Source


class Store(NamedTuple):
    target: Source
    offset: Index
    form: Node


@dataclass(frozen=True)
class Stage:
    # Of the points that it keeps, before any sum.
    shape: Shape
    # A map has none of these. The load is over the whole of each transformed axis, before any shift.
    how: Transform | None = None
    precision: DType = FLOAT32
    windows: tuple[Window, ...] = ()
    load: Node | None = None
    middle: Node | None = None

    stores: tuple[Store, ...] = ()
    # What its sums add up, along which axes or frames, and what is stored after them.
    terms: tuple[Node, ...] = ()
    summed: tuple[int, ...] = ()
    overlaps: tuple[Overlap, ...] = ()
    totals: tuple[Store, ...] = ()

    @property
    def transformed(self) -> tuple[int, ...]:
        return self.how.axes if self.how else ()

    @property
    def load_shape(self) -> Shape:
        return self.how.input_shape(self.shape) if self.how else self.shape

    @property
    def middle_shape(self) -> Shape:
        return self.how.spectrum_shape(self.shape) if self.how else self.shape

    @property
    def totals_shape(self) -> Shape:
        return replaced(added_shape(self.shape, self.overlaps), dict.fromkeys(self.summed, 1))

    @property
    def parts(self) -> list[list[Node]]:
        """The forms of the load, of the middle, of the store before any sum, and after it."""
        before, after = ([store.form for store in stores] for stores in (self.stores, self.totals))
        return [[self.load] if self.load else [], [self.middle] if self.middle else [], [*before, *self.terms], after]

    @property
    def kept_whole(self) -> set[int]:
        """The axes that are not plain batch axes."""
        return {*self.transformed, *self.summed, *(axis for overlap in self.overlaps for axis in overlap[:2])}

    def fits(self) -> bool:
        """Whether a plan can take it, even if each of its sums comes to be stored as it is."""
        load, middle, before, after = self.parts
        # A plan has at most 64 sums of real numbers.
        is_few = len(self.kept_whole) <= MAX_RANK and len(self.terms) <= 32
        read_twice = set(forms.reads(*before)) & set(forms.reads(*after))
        outputs = max(len(self.stores) + len(self.totals) + len(self.terms), 1) + len(read_twice)
        return is_few and forms.fit(load, middle, before + after, outputs=outputs)

    def for_plans(self) -> Iterator[Stage]:
        """The same work with the fewest axes, in several parts if those are still too many for a plan."""
        indices = [index for part in self.parts for index in forms.indices(*part)]
        indices += [store.offset for store in self.stores + self.totals]
        unmerged = self.kept_whole - set(self.summed) | set(self.transformed)
        order = [axis for axis, length in enumerate(self.shape) if length > 1 or axis in unmerged]
        if self.how and self.how.kind == "real":
            # A plan halves the last of its transformed axes.
            order.insert(order.index(max(self.transformed)), order.pop(order.index(self.transformed[-1])))
        groups: list[list[int]] = []
        for outer, inner in zip([None, *order], order, strict=False):
            is_alike = unmerged.isdisjoint((outer, inner)) and (outer in self.summed) == (inner in self.summed)
            is_short = math.prod(self.shape[axis] for axis in (*groups[-1], inner)) < 2**31 if groups else False
            if outer is not None and is_alike and is_short and continues(indices, outer, inner, self.shape):
                groups[-1].append(inner)
            else:
                groups.append([inner])

        folds = (fold for index in indices for fold, _ in index.folds)
        needed = self.kept_whole.union(*(fold.inner.axes for fold in folds if len(fold.inner.terms) > 1))
        lengths = {group[-1]: math.prod(self.shape[axis] for axis in group) for group in groups}
        looped = sorted(set(lengths) - needed, key=lambda axis: (lengths[axis], axis))[: max(len(groups) - MAX_RANK, 0)]
        groups = [group for group in groups if group[-1] not in looped]
        if len(groups) > MAX_RANK:
            raise UnsupportedError(Status.UNSUPPORTED, f"a pass needs {len(groups)} axes, but the limit is {MAX_RANK}")
        for at in itertools.product(*(range(lengths[axis]) for axis in looped)):
            yield self._regrouped(groups, dict(zip(looped, at, strict=True)))

    def _regrouped(self, groups: Sequence[Sequence[int]], fixed: Mapping[int, int]) -> Stage:
        """Each group of axes becomes one, and so only its innermost counts."""
        new = {group[-1]: axis for axis, group in enumerate(groups)}

        def lengths(shape: Shape) -> Shape:
            return tuple(math.prod(shape[axis] for axis in group) for group in groups) or (1,)

        def positions(shape: Shape) -> list[Index]:
            return [along(new[a], lengths(shape)) if a in new else Index(fixed.get(a, 0)) for a in range(len(shape))]

        def move(form: Node, shape: Shape) -> Node:
            return forms.moved(form, positions(shape), lengths(shape))

        def move_stores(stores: Sequence[Store], shape: Shape) -> tuple[Store, ...]:
            at = positions(shape)
            return tuple(Store(s.target, substitute(s.offset, at, lengths(shape)), move(s.form, shape)) for s in stores)

        return replace(
            self,
            shape=lengths(self.shape),
            how=self.how and self.how._replace(axes=tuple(new[axis] for axis in self.how.axes)),
            load=self.load and move(self.load, self.load_shape),
            middle=self.middle and move(self.middle, self.middle_shape),
            stores=move_stores(self.stores, self.shape),
            terms=tuple(move(term, self.shape) for term in self.terms),
            summed=tuple(new[axis] for axis in self.summed if axis in new),
            overlaps=tuple(o._replace(frame_axis=new[o.frame_axis], axis=new[o.axis]) for o in self.overlaps),
            totals=move_stores(self.totals, self.totals_shape),
        )
