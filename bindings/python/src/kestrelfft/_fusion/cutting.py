"""Decides which sources share a stage, and in what order the stages run.

Each transform needs a stage. A store or a sum that reads it joins that stage if it can be placed there, and if all else
that it reads has been computed. So a transform waits for the other sources of its readers: in
`abs(fft(x) * fft(w))`, with one row in w, the small transform goes first and the large one does the arithmetic. What
joins no transform becomes a map, together with all else of its shape that is ready.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from .._graph.dtypes import DType
from .._graph.layout import Shape, packed_strides
from .._graph.node import Node, postorder
from . import forms
from .indices import Index, address, along, identity, substitute
from .pairing import pair
from .placement import Placement, place, place_after_sum, result_of, unshifted_load
from .sources import Computed, Source, Stored, Summed, Transformed
from .stage import Stage, Store

_LINE_BYTES = 128


def cut(
    results: Sequence[Source], is_one_pass: Callable[[Transformed], bool]
) -> tuple[list[Stage], dict[Source, Source]]:
    """Also gives the sources that have no buffer of their own, since another holds the same."""
    pair(*_survey(results), is_one_pass)
    cutter = _Cutter(results, is_one_pass)
    return cutter.stages(), cutter.aliases


def _survey(results: Sequence[Source]) -> tuple[list[Computed], dict[Source, list[Computed]]]:
    """The sources that the results need, in order, and the readers of each."""
    order = [s for s in postorder(results, lambda source: forms.sources(*source.forms)) if isinstance(s, Computed)]
    readers: dict[Source, list[Computed]] = defaultdict(list)
    for reader in order:
        for source in forms.sources(*reader.forms):
            readers[source].append(reader)
    return order, readers


def whole_stage(source: Transformed) -> Stage:
    """The transform alone, into its own buffer."""
    placed = place(source, forms.whole(source))
    assert placed is not None
    offset = address(placed.positions, source.layout.strides)
    return replace(_begin(source, placed.placement), stores=(Store(source, offset, result_of(source)),))


def _aligned_strides(shape: Shape, dtype: DType, source: Transformed) -> Shape:
    """For an array between two stages. A pass over its columns is faster if each row begins at a cache line."""
    line = _LINE_BYTES // dtype.itemsize
    if len(source.how.axes) < 2 or not shape or shape[-1] < 4 * line:
        return packed_strides(shape)
    return packed_strides((*shape[:-1], -(-shape[-1] // line) * line))


def _begin(source: Transformed, placement: Placement) -> Stage:
    shape, how, windows, _, middle, _ = placement
    return Stage(shape, how, source.dtype.real, windows, unshifted_load(placement), middle)


class _Draft:
    """A stage that readers are joining."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.members: list[Computed] = []
        # For each sum: its node in the forms that follow, and the position along each of its axes.
        self.sums: dict[Source, tuple[Node, list[Index]]] = {}

    def _accept(self, member: Computed, stage: Stage) -> bool:
        if not stage.fits():
            return False
        self.stage = stage
        self.members.append(member)
        return True

    def join(self, member: Computed, positions: Sequence[Index], replacements: Mapping[Node, Node]) -> None:
        """Adds a store or a sum, if the stage can take it. `positions` say where it is along each of its axes."""
        stage = self.stage
        form = forms.moved(forms.replace(member.value.form, replacements), positions, stage.shape)
        if not forms.is_readable(form, stage.transformed):
            return
        if isinstance(member, Stored):
            store = Store(member, address(positions, member.strides), form)
            self._accept(member, replace(stage, stores=(*stage.stores, store)))
        elif isinstance(member, Summed) and (summing := self.summing(member, positions)):
            at = [index if n > 1 else Index() for index, n in zip(positions, member.shape, strict=True)]
            for ours, theirs in zip(summing.overlaps, member.overlaps, strict=True):
                at[theirs.axis] = along(ours.axis, summing.totals_shape)
            if self._accept(member, replace(summing, terms=(*stage.terms, form))):
                self.sums[member] = forms.leaf("total", len(stage.terms), member.dtype), at

    def summing(self, member: Summed, positions: Sequence[Index]) -> Stage | None:
        """The stage with the axes of this sum. All sums of a stage go over the same ones."""
        stage, axis_at = self.stage, {axis: index.axes[0] for axis, index in enumerate(positions) if index.terms}
        summed = tuple(sorted(axis_at[axis] for axis in member.axes))
        overlaps = tuple(o._replace(frame_axis=axis_at[o.frame_axis], axis=axis_at[o.axis]) for o in member.overlaps)
        is_batch = set(stage.transformed).isdisjoint(overlap.frame_axis for overlap in overlaps)
        is_forward = all(positions[overlap.axis].start == 0 for overlap in member.overlaps)
        is_forward &= not any(index.folds for index in positions)
        is_alike = not stage.terms or (summed, overlaps) == (stage.summed, stage.overlaps)
        return replace(stage, summed=summed, overlaps=overlaps) if is_batch and is_forward and is_alike else None

    def join_after_sums(self, member: Stored) -> None:
        stage, shape = self.stage, self.stage.totals_shape
        totals = {
            read: self.sums[forms.source_of(read)]
            for read in forms.reads(member.value.form)
            if forms.source_of(read) in self.sums
        }
        found = set()
        for read, (_, at) in totals.items():
            own = place_after_sum(forms.source_of(read), member.value)
            found.add(own if own is None else tuple(substitute(index, at, shape) for index in own))
        if len(found) != 1 or (positions := found.pop()) is None:
            return
        form = forms.replace(member.value.form, {read: total for read, (total, _) in totals.items()})
        form = forms.moved(form, positions, shape)
        if not any(forms.offset_of(read).folds for read in forms.reads(form)):
            store = Store(member, address(positions, member.strides), form)
            self._accept(member, replace(stage, totals=(*stage.totals, store)))

    def keep_total(self, source: Source) -> None:
        total, at = self.sums[source]
        store = Store(source, address(at, packed_strides(source.shape)), total)
        self.stage = replace(self.stage, totals=(*self.stage.totals, store))


class _Cutter:
    def __init__(self, results: Sequence[Source], is_one_pass: Callable[[Transformed], bool]) -> None:
        order, self._readers = _survey(results)
        self._pending = {source: forms.sources(*source.forms) for source in order}
        self._is_one_pass = is_one_pass
        self.aliases: dict[Source, Source] = {}

    def stages(self) -> list[Stage]:
        stages = []
        while self._pending:
            source = self._next()
            draft = self._transform(source) if isinstance(source, Transformed) else self._map(source)
            stages.append(draft.stage)
            for member in (source, *draft.members):
                self._pending.pop(member, None)
        return stages

    def _missing(self, reader: Computed, besides: Iterable[Source] = ()) -> set[Source]:
        return set(filter(self._pending.__contains__, self._pending[reader])).difference(besides)

    def _next(self) -> Computed:
        waiting = []
        for source in self._pending:
            if not self._missing(source):
                if not self._waits(source):
                    return source
                waiting.append(source)
        return next((source for source in waiting if isinstance(source, Transformed)), waiting[0])

    def _waits(self, source: Computed) -> bool:
        """Whether a reader that could join it lacks something else."""
        for reader in self._readers[source]:
            if isinstance(source, Transformed):
                placed = place(source, reader.value)
                may_join = placed is not None and not placed.placement.repeats
            else:
                may_join = isinstance(source, Summed) and place_after_sum(source, reader.value) is not None
            if may_join and (self._missing(reader, [source]) or (isinstance(reader, Summed) and self._waits(reader))):
                return True
        return False

    def _transform(self, source: Transformed) -> _Draft:
        """Crops the stage to what its readers need, if they all agree. Otherwise it keeps all points for later."""
        readers = self._readers[source]
        if len(readers) == 1 and not isinstance(readers[0], Stored):
            self._store_operand(source, readers[0])
        placed = {r: p for r in readers if not self._missing(r, [source]) and (p := place(source, r.value))}

        def attempt(stage: Stage, placement: Placement) -> _Draft:
            draft = _Draft(stage)
            for reader, (own, positions) in placed.items():
                if own == placement:
                    read = forms.reads_of(source, reader.value.form)[0]
                    draft.join(reader, positions, {read: result_of(source)})
            return draft

        placements = {own for own, _ in placed.values()}
        if len(placed) == len(readers) and len(placements) == 1:
            placement = placements.pop()
            if not placement.repeats or self._is_one_pass(source):
                draft = attempt(_begin(source, placement), placement)
                if len(draft.members) == len(readers):
                    return self._finish_sums(draft, source)
        whole = place(source, forms.whole(source))
        assert whole is not None
        draft = attempt(whole_stage(source), whole.placement)
        own, *others = draft.stage.stores
        if twin := next((store for store in others if store[1:] == own[1:]), None):
            self.aliases[source], draft.stage = twin.target, replace(draft.stage, stores=tuple(others))
        else:
            source.strides = _aligned_strides(source.shape, source.dtype, source)
            draft.stage = replace(draft.stage, stores=(*whole_stage(source).stores, *others))
        return self._finish_sums(draft, source)

    def _store_operand(self, source: Transformed, reader: Computed) -> None:
        """Lets a transform store what its only reader takes, which is often smaller than its own result."""
        placed = place(source, reader.value)
        if not placed or placed.placement.repeats or forms.reads_of(source, *reader.forms[1:]):
            return
        if isinstance(reader, Summed) and _Draft(_begin(source, placed.placement)).summing(reader, placed.positions):
            return
        value = reader.value
        if self._pending.keys().isdisjoint(set(forms.sources(value.form)) - {source}):
            stored = Stored(
                value.shape, value.form.dtype, value, _aligned_strides(value.shape, value.form.dtype, source)
            )
            reader.value = forms.whole(stored)
            self._readers[source][:], self._readers[stored] = [stored], [reader]
            self._pending[stored], self._pending[reader] = forms.sources(value.form), forms.sources(*reader.forms)

    def _map(self, source: Computed) -> _Draft:
        shape = source.value.shape
        draft = _Draft(Stage(shape))
        for member in dict.fromkeys((source, *self._pending)):
            if member.value.shape == shape and not self._missing(member):
                draft.join(member, identity(shape), {})
        assert source in draft.members
        return self._finish_sums(draft, source)

    def _finish_sums(self, draft: _Draft, source: Computed) -> _Draft:
        """Lets what follows the sums join, and stores those sums that are needed later."""
        for total in list(draft.sums):
            if isinstance(source, Transformed) and isinstance(total, Summed):
                self._join_siblings(draft, source, total)
        for reader in dict.fromkeys(reader for total in draft.sums for reader in self._readers[total]):
            if isinstance(reader, Stored) and not self._missing(reader, draft.sums):
                draft.join_after_sums(reader)
        for total in draft.sums:
            if any(reader not in draft.members for reader in self._readers[total]):
                draft.keep_total(total)
        return draft

    def _join_siblings(self, draft: _Draft, source: Transformed, total: Summed) -> None:
        """A sum that needs no transform may ride beside one that does, as the envelope of an inverse STFT does."""
        placed = place(source, total.value)
        beside = (other for reader in self._readers[total] for other in self._pending[reader])
        for sibling in (other for other in beside if isinstance(other, Summed) and other in self._pending):
            is_ready = sibling not in draft.sums and not self._missing(sibling)
            if placed and is_ready and sibling.value.shape == total.value.shape:
                draft.join(sibling, placed.positions, {})
