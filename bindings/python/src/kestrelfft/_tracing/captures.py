"""Watches what a fused function reads apart from its arguments, so that a call never runs on stale values.

The code of a function lists the names that it mentions. From its globals, its closure, its defaults and the objects
among its arguments, this follows those names into objects, containers and other functions, but not into libraries. Each
place that it finds is read again at every call. An array there is then simply used, and any other change traces the
function anew.
"""

from __future__ import annotations

import dis
import functools
import inspect
import itertools
import operator
import sys
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from .._runners.kinds import kind_of
from .structures import is_container, is_plain, items, key_of

_LIBRARIES = frozenset((*sys.stdlib_module_names, "cupy", "kestrelfft", "numpy", "scipy", "torch"))
# Through these, calling an object leads to code or to values without the caller's code naming them.
_IMPLIED_NAMES = ("__call__", "__wrapped__", "forward")
# With these, or with a branch, code may depend on the elements of an array that it captures.
_READING_NAMES = frozenset(("float", "int", "complex", "bool", "item", "tolist", "math", "max", "min", "range"))
# With more, reading them all would take as long as tracing.
_MOST_PLACES = 512


# What tells it from other steps, and how it leads from a value to the next.
_Step: TypeAlias = tuple[object, Callable[[Any], Any]]


class Place(NamedTuple):
    """`read` takes the value at an earlier place, or one of the roots, which come first."""

    parent: int
    read: Callable[[Any], Any]
    # What `describe` must still give for the value, unless that is still the very object `same`.
    describe: Callable[[Any], object]
    key: object
    same: object


def _key(value: Any) -> object:
    if kind := kind_of(value):
        return kind.take(value)[1]
    if is_container(value):
        return type(value), tuple(value) if isinstance(value, dict) else len(items(value))
    return value.__func__ if isinstance(value, types.MethodType) else key_of(value)


def _key_and_version(value: Any) -> object:
    kind = kind_of(value)
    return _key(value), kind and kind.version(value)


def _place(parent: int, read: Callable[[Any], Any], value: Any, describe: Callable[[Any], object] = _key) -> Place:
    is_steady = is_plain(value) or isinstance(value, types.ModuleType | types.FunctionType | type)
    return Place(parent, read, describe, describe(value), value if is_steady else object())


_UNWATCHED = _place(0, lambda _: None, None)


def read_again(places: Sequence[Place], values: list[Any]) -> bool:
    """Adds the value at each place to the roots. False if one has changed in more than an array's elements."""
    try:
        for parent, read, describe, key, same in places:
            values.append(value := read(values[parent]))
            if value is not same and describe(value) != key:
                return False
    except (AttributeError, LookupError, TypeError, ValueError):
        return False
    return True


def _is_library_name(name: object) -> bool:
    return isinstance(name, str) and name != "__main__" and name.partition(".")[0] in _LIBRARIES


def _is_library(thing: types.ModuleType | type) -> bool:
    return _is_library_name(thing.__module__ if isinstance(thing, type) else thing.__name__)


@functools.lru_cache
def _names(code: types.CodeType) -> tuple[str, ...]:
    """Strings count too, for the sake of getattr()."""
    inner = (name for constant in code.co_consts if isinstance(constant, types.CodeType) for name in _names(constant))
    strings = (constant for constant in code.co_consts if isinstance(constant, str) and constant.isidentifier())
    return tuple(dict.fromkeys((*code.co_names, *strings, *inner)))


@functools.lru_cache
def _may_read_elements(code: types.CodeType) -> bool:
    branches = any(
        "JUMP" in instruction.opname and "IF" in instruction.opname for instruction in dis.get_instructions(code)
    )
    inner = (constant for constant in code.co_consts if isinstance(constant, types.CodeType))
    return branches or not _READING_NAMES.isdisjoint(code.co_names) or any(map(_may_read_elements, inner))


def _attribute_reader(thing: Any, name: str) -> Callable[[Any], Any] | None:
    """A property is not run: its code is followed."""
    if isinstance(getattr(type(thing), name, None), property):
        return lambda thing: getattr(type(thing), name).fget
    is_lazy = isinstance(getattr(type(thing), name, None), functools.cached_property) and name not in vars(thing)
    if is_lazy or not hasattr(thing, name):
        return None
    value = getattr(thing, name)
    is_foreign = inspect.isroutine(value) and not isinstance(value, types.FunctionType | types.MethodType)
    return None if is_foreign or isinstance(value, types.MethodWrapperType) else operator.attrgetter(name)


class Captures:
    """What was found from `roots`: the fused function, and the objects among its arguments."""

    def __init__(self, roots: Sequence[Any]) -> None:
        self.values = list(roots)
        self.places: list[Place] = []
        self.may_read_elements = False
        self._names = dict.fromkeys(_IMPLIED_NAMES)
        self._roots = len(roots)
        self._followed: set[object] = set()
        count = -1
        # A function that is found late may name an attribute of an object that was found early.
        while count < len(self._followed) and self.is_complete:
            count = len(self._followed)
            for parent, value in enumerate(self.values):
                for step, read in self._steps(value, parent) if self.is_complete else ():
                    if step not in self._followed:
                        self._followed.add(step)
                        self.values.append(read(value))
                        self.places.append(_place(parent, read, self.values[-1]))

    @property
    def is_complete(self) -> bool:
        return len(self.places) <= _MOST_PLACES

    def forget_own_changes(self) -> None:
        """Stops watching what the function has just changed itself, such as a count of its calls."""
        for number, place in enumerate(self.places):
            is_orphan = place.parent >= self._roots and self.places[place.parent - self._roots] is _UNWATCHED
            if is_orphan or not read_again([place._replace(parent=0)], [self.values[place.parent]]):
                self.places[number], self.values[self._roots + number] = _UNWATCHED, None

    def watch_elements(self, of: type) -> None:
        """From now on, a change to the elements of an array of this type counts too."""
        for number, (place, value) in enumerate(zip(self.places, self.values[self._roots :], strict=True)):
            if kind_of(value) and isinstance(value, of):
                self.places[number] = _place(place.parent, place.read, value, _key_and_version)

    def _steps(self, value: Any, number: int) -> Iterator[_Step]:
        """An object that is found twice is followed once. A container is known only by its place."""
        if kind_of(value) or is_plain(value) or isinstance(value, slice):
            return
        if is_container(value):
            for key in itertools.islice(value if isinstance(value, dict) else range(len(value)), _MOST_PLACES + 1):
                yield (number, key), operator.itemgetter(key)
        elif isinstance(value, types.MethodType | functools.partial):
            names = ("__self__", "__func__") if isinstance(value, types.MethodType) else ("func", "args", "keywords")
            yield from (((id(value), name), operator.attrgetter(name)) for name in names)
        elif isinstance(value, types.FunctionType):
            yield from self._steps_of_function(value)
        elif not (isinstance(value, types.ModuleType | type) and _is_library(value)):
            for name in list(self._names):
                if (id(value), name) not in self._followed and (read := _attribute_reader(value, name)):
                    yield (id(value), name), read

    def _steps_of_function(self, function: types.FunctionType) -> Iterator[_Step]:
        is_foreign = _is_library_name(function.__globals__.get("__name__"))
        for name in ("__wrapped__",) if is_foreign else ("__wrapped__", "__defaults__", "__kwdefaults__"):
            if getattr(function, name, None) is not None:
                yield (id(function), name), operator.attrgetter(name)
        if is_foreign:
            return
        self._names.update(dict.fromkeys(_names(function.__code__)))
        self.may_read_elements |= _may_read_elements(function.__code__)
        # These two ignore the function that they are given, but for its place as the default.
        for name in filter(function.__globals__.__contains__, _names(function.__code__)):
            yield (id(function.__globals__), name), functools.partial(function.__globals__.get, name)
        for cell in function.__closure__ or ():
            if cell != types.CellType():
                yield id(cell), functools.partial(getattr, cell, "cell_contents")
