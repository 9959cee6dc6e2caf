"""Calls a function through its cache: traces it for arguments of a new signature, and otherwise just runs its job."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._functions import elementwise
from .._functions.context import CURRENT
from .._functions.scalars import NUMBERS, Tape, Variable, fixed, identity_of
from .._graph.node import Node
from .._runners.job import job_of, remember
from .._runners.kind import Kind, Runner
from .._runners.kinds import KINDS, kind_of
from .captures import Place, read_again, tallies, watch
from .reach import Reach
from .structures import is_container, is_plain, items, key_of, leaves, mapped
from .trace import Trace, kind_of_array, with_plain_options
from .traced import Traced

_SIMPLE = frozenset((type(None), bool, int, str))
_PYTHON_NUMBERS = frozenset((int, float, complex))


class _Slot:
    """Where a result stands in what the function returns."""

    def __init__(self, number: int) -> None:
        self.number = number


@dataclass(slots=True)
class Entry:
    kind: Kind
    runner: Runner
    tape: Tape
    # Of the call that was traced, and so of any if the function has no numbers among its arguments.
    scalars: list[float]
    # Whether the job has host arrays that its kind must adopt.
    adopts: bool
    returned: Any
    # What the function reads apart from its arguments, and which of those values are the job's captured arrays.
    places: Sequence[Place] = ()
    captured: Sequence[int] = ()
    # What the function does that has it traced at every call, if anything.
    why_not_kept: str | None = None


class _Call(NamedTuple):
    """A call, with its arrays and its varying numbers sorted out. The roots are the function and the other objects."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    arrays: list[Any]
    numbers: list[Any]
    roots: list[Any]


def _key_of_fixed(value: Any, arrays: list[Any], roots: list[Any]) -> object:
    if type(value) in _SIMPLE:
        return type(value), value
    if is_container(value):
        keys = tuple(value) if isinstance(value, dict) else None
        return type(value), keys, *[_key_of_fixed(item, arrays, roots) for item in items(value)]
    if kind := kind_of(value):
        array, signature = kind.take(value)
        arrays.append(array)
        return signature
    if not is_plain(value):
        roots.append(value)
    return key_of(value)


def _full_key(key: object, numbers: list[Any], positions: list[int] | None) -> object:
    """With the values of the numbers that are fixed."""
    return (key, *[(position, identity_of(numbers[position])) for position in positions]) if positions else key


def _may_vary(value: Any) -> bool:
    return isinstance(value, NUMBERS) and not isinstance(value, bool)


class Function:
    """A user's function, from arrays to arrays. `varies` says whether its numbers may change without a new trace."""

    def __init__(self, function: Callable[..., Any], *, varies: bool = True) -> None:
        self._function, self._varies = function, varies
        # By the key of a call, which of its numbers are fixed; and by both, with their values, an entry.
        self._fixed: dict[object, list[int]] = {}
        self._entries: dict[object, Entry] = {}

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        # torch.compile cannot look into a call, so it compiles what comes before and after.
        compiler: Any = getattr(sys.modules.get("torch"), "compiler", None)
        if getattr(compiler, "is_dynamo_compiling", bool)():
            return compiler.disable(Function.call)(self, args, kwargs)
        if (trace := CURRENT.get()) and self._joins(trace, args, kwargs):
            return self._inline(trace, args, kwargs)
        entry, arrays, numbers = self.prepare(args, kwargs)
        results = entry.runner.run(arrays, entry.tape.replay(numbers) if numbers else entry.scalars)
        if type(entry.returned) is _Slot:
            return results[0]
        return _filled(entry.returned, results)

    def prepare(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Entry, list[Any], list[Any]]:
        """The entry for a call, with the arrays and the numbers to run it on. The commonest types are tried first."""
        parts: list[object] = [*kwargs]
        arrays: list[Any] = []
        numbers: list[Any] = []
        roots = [self._function]
        for value in (*args, *kwargs.values()) if kwargs else args:
            if kind := KINDS.get(own := type(value)):
                array, part = kind.take(value)
                arrays.append(array)
                parts.append(part)
            elif self._varies and (own in _PYTHON_NUMBERS or _may_vary(value)):
                numbers.append(number := value if own in _PYTHON_NUMBERS else fixed(value))
                parts.append(type(number))
            else:
                parts.append((own, value) if own in _SIMPLE else _key_of_fixed(value, arrays, roots))
        key = tuple(parts)
        entry = self._entries.get(_full_key(key, numbers, self._fixed.get(key)) if numbers else key)
        if entry is None or (entry.places and not read_again(entry.places, values := roots.copy())):
            return *self._trace(key, _Call(args, kwargs, arrays, numbers, roots)), numbers
        for number in entry.captured:
            arrays.append(kind_of_array(values[number]).take(values[number])[0])
        return entry, _adopted(entry.kind, arrays) if entry.adopts else arrays, numbers

    def clear(self) -> None:
        self._entries.clear()
        self._fixed.clear()

    def _joins(self, trace: Trace, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
        return True

    def _inline(self, trace: Trace, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self._function(*args, **kwargs)

    def _run_traced(self, call: _Call, *, is_strict: bool) -> tuple[Trace, Any]:
        trace = Trace(call.arrays, call.numbers, is_strict=is_strict)
        arrays, numbers = iter(list(trace.arguments)), iter(range(len(call.numbers)))

        def stand_in(value: Any) -> Any:
            if self._varies and _may_vary(value):
                number = next(numbers)
                variable = Variable(trace.tape, number, frozenset([number]))
                return variable if is_strict else fixed(variable)
            return mapped(value, lambda leaf: trace.stand_in(next(arrays)) if kind_of(leaf) else fixed(leaf))

        token = CURRENT.set(trace)
        try:
            args, kwargs = tuple(map(stand_in, call.args)), {k: stand_in(v) for k, v in call.kwargs.items()}
            with trace.kind.tracing(trace.note_download):
                return trace, self._inline(trace, args, kwargs)
        finally:
            CURRENT.reset(token)

    def _trace(self, key: object, call: _Call) -> tuple[Entry, list[Any]]:
        before = Reach(call.roots)
        counts, traced = tallies(before), None
        try:
            traced = self._run_traced(call, is_strict=True)
        except Exception:
            # The stand-ins for numbers, or for functions of captured arrays, may be what upset the function.
            if not (call.numbers or any(map(kind_of, before.values))):
                raise
        trace, returned = traced or self._run_traced(call, is_strict=False)
        entry, arrays = _entry(trace, call, returned)

        objects = [leaf for leaf in leaves(entry.returned) if type(leaf) is not _Slot and not is_plain(leaf)]
        after = Reach([*call.roots, *objects], opened=objects)
        has_effects = _complete_kept_values(trace, call, after)
        watched = "stores an array, or returns an object" if has_effects or objects else watch(trace, counts, after)
        if isinstance(watched, str):
            entry.why_not_kept = watched
        else:
            entry.places, entry.captured = watched
            self._remember(key, call, entry)
        return entry, arrays

    def _remember(self, key: object, call: _Call, entry: Entry) -> None:
        if positions := sorted(entry.tape.fixed.union(self._fixed.get(key, ()))):
            remember(self._fixed, key, positions)
        remember(self._entries, _full_key(key, call.numbers, positions), entry)


def _entry(trace: Trace, call: _Call, returned: Any) -> tuple[Entry, list[Any]]:
    """For the job that computes the arrays in `returned`. Also gives the arrays to run it on."""
    returned = mapped(returned, lambda leaf: trace.node(fixed(leaf)))
    results = tuple(leaf for leaf in leaves(returned) if isinstance(leaf, Node))
    slots = map(_Slot, range(len(results)))
    returned = mapped(returned, lambda leaf: next(slots) if isinstance(leaf, Node) else leaf)
    kind = trace.kind
    arrays = list(trace.arrays) if kind.uses_vulkan else _adopted(kind, trace.arrays)
    signatures = tuple(kind_of_array(array).take(array)[1] for array in arrays)
    layouts = [kind_of_array(array).layout(array) for array in arrays]
    runner = kind.runner(job_of(tuple(trace.arguments), results), arrays, signatures, layouts)
    adopts = any(new is not old for new, old in zip(arrays, trace.arrays, strict=True))
    return Entry(kind, runner, trace.tape, trace.tape.replay(call.numbers), adopts, returned), arrays


def _complete_kept_values(trace: Trace, call: _Call, reach: Reach) -> bool:
    """Puts real values where the function has left stand-ins, as in `self.state = x + 1`. Says whether it has."""

    def is_stand_in(value: Any) -> bool:
        return type(value) is Variable or (isinstance(value, Traced) and value._trace is trace)

    whole = (found for found in reach.found if not isinstance(found.value, list | dict))
    kept = [(step.write, value) for _, step, value in whole if step.write and any(map(is_stand_in, leaves(value)))]
    if kept:
        entry, arrays = _entry(trace, call, [value for _, value in kept])
        for (write, _), value in zip(
            kept, _filled(entry.returned, entry.runner.run(arrays, entry.scalars)), strict=True
        ):
            write(value)
    return bool(kept)


def _filled(returned: Any, results: list[Any]) -> Any:
    return mapped(returned, lambda leaf: results[leaf.number] if type(leaf) is _Slot else leaf, renews=True)


def _adopted(kind: Kind, arrays: list[Any]) -> list[Any]:
    beside = next(array for array in arrays if type(array) is not np.ndarray)
    return [kind.adopt(array, beside) if type(array) is np.ndarray else array for array in arrays]


class Builtin(Function):
    """One of the package's own functions, from nodes to a node. It captures nothing."""

    def _joins(self, trace: Trace, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
        return trace.is_strict or any(isinstance(leaf, Traced) for leaf in leaves((args, kwargs)))

    def _inline(self, trace: Trace, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return trace.apply(self._function, args, kwargs)

    def _trace(self, key: object, call: _Call) -> tuple[Entry, list[Any]]:
        args, kwargs = with_plain_options(self._function, call.args, call.kwargs)
        if args is not call.args:
            return self.prepare(args, kwargs)[:2]
        trace, returned = self._run_traced(call, is_strict=True)
        entry, arrays = _entry(trace, call, returned)
        self._remember(key, call, entry)
        return entry, arrays


@functools.cache
def builtin(function: Callable[..., Node]) -> Builtin:
    # A written exponent gets a better kernel, and most other numbers are lengths or axes.
    is_elementwise = getattr(function, "func", function).__module__ == elementwise.__name__
    return Builtin(function, varies=is_elementwise and function is not elementwise.power)
