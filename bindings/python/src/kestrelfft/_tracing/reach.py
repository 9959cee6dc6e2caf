"""Finds what a fused function can read apart from its arguments.

The code of a function lists the names that it mentions. From its globals, its closure, its defaults and the objects
among its arguments, this follows those names into objects, containers and other functions, but not into libraries.
"""

from __future__ import annotations

import dis
import functools
import itertools
import operator
import sys
import types
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, MutableSequence, Sequence
from typing import Any, NamedTuple

from .._runners.kinds import kind_of
from .structures import is_plain
from .traced import Traced

_LIBRARIES = frozenset((*sys.stdlib_module_names, "cupy", "kestrelfft", "numpy", "scipy", "torch")) - {"__main__"}
# A library reaches these without the caller's code naming them. The last two are those of PyTorch's modules.
_IMPLIED_NAMES = ("__wrapped__", "forward", "_modules")
# With these, code may reach any attribute.
_REFLECTING_NAMES = frozenset(("vars", "__dict__", "dir", "getattr", "asdict", "astuple", "replace"))
# With these, or with a branch, code may depend on the elements of an array.
_READING_NAMES = frozenset(
    ("float", "int", "complex", "bool", "item", "tolist", "math", "max", "min", "range", "round")
)
# With more places, reading them all would take as long as tracing.
_MOST_PLACES = 512

_PACKAGE = sys.modules[__name__.partition(".")[0]]

SEQUENCES = (tuple, list, deque)


class Step(NamedTuple):
    """Leads from a value to one that it holds. Steps with the same `identity` lead to the same place."""

    identity: object
    read: Callable[[Any], Any]
    write: Callable[[Any], None] | None = None


class Found(NamedTuple):
    parent: int
    step: Step
    value: Any


def _is_library(name: object) -> bool:
    return isinstance(name, str) and name.partition(".")[0] in _LIBRARIES


def _codes(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        yield from _codes(constant) if isinstance(constant, types.CodeType) else ()


@functools.lru_cache
def _survey(outer: types.CodeType) -> tuple[tuple[str, ...], tuple[str, ...], bool]:
    """The names in some code, the modules that it imports, and whether it branches."""
    instructions = [instruction for code in _codes(outer) for instruction in dis.get_instructions(code)]
    names = dict.fromkeys(name for code in _codes(outer) for name in code.co_names)
    imports = (instruction.argval for instruction in instructions if instruction.opname == "IMPORT_NAME")
    return tuple(names), tuple(imports), any("JUMP" in i.opname and "IF" in i.opname for i in instructions)


def _own_attributes(thing: Any) -> list[str]:
    slots = (name for kind in type(thing).__mro__ for name, member in vars(kind).items() if _is_slot(member))
    return [*getattr(thing, "__dict__", ()), *(name for name in slots if hasattr(thing, name))]


def _is_slot(member: object) -> bool:
    return isinstance(member, types.MemberDescriptorType) and not _is_library(member.__objclass__.__module__)


def _constant(value: Any) -> Step:
    return Step(("constant", id(value)), lambda _: value)


class Reach:
    """`values` are the roots, and then what was found."""

    def __init__(self, roots: Sequence[Any], *, opened: Iterable[Any] = ()) -> None:
        """Every attribute of the `opened` objects counts, whatever the code names."""
        self.values = list(roots)
        self.found: list[Found] = []
        self.may_read_elements = False
        # Why it is incomplete, if it is.
        self.gap: str | None = None
        self._names = dict.fromkeys((*_IMPLIED_NAMES, *(name for thing in opened for name in _own_attributes(thing))))
        self._identities: list[object] = list(range(len(roots)))
        followed: set[object] = set()
        known = -1
        # A function that is found late may name an attribute of an object that was found early.
        while known < len(self._names):
            known = len(self._names)
            for parent, value in enumerate(self.values):
                for step in self._steps(value, self._identities[parent]):
                    if len(self.found) == _MOST_PLACES:
                        self.gap = f"can reach more than {_MOST_PLACES} values"
                        return
                    if step.identity not in followed:
                        followed.add(step.identity)
                        self.values.append(step.read(value))
                        self.found.append(Found(parent, step, self.values[-1]))
                        self._identities.append(step.identity)

    def _steps(self, value: Any, identity: object) -> Iterator[Step]:
        """An object that is found twice is followed once. A container is known only by its place."""
        if is_plain(value) or isinstance(value, Traced | slice | set | frozenset) or kind_of(value):
            return
        if isinstance(value, (Mapping, *SEQUENCES)):
            is_writable = isinstance(value, MutableMapping | MutableSequence)
            for key in list(itertools.islice(value if isinstance(value, Mapping) else range(len(value)), _MOST_PLACES)):
                write = functools.partial(operator.setitem, value, key) if is_writable else None
                yield Step((identity, key), operator.itemgetter(key), write)
            if _is_library(type(value).__module__):
                return
        if isinstance(value, types.FunctionType):
            yield from self._of_function(value)
        elif isinstance(value, types.MethodType):
            yield from self._attributes(value, ("__self__", "__func__"))
        elif isinstance(value, functools.partial):
            yield from self._attributes(value, ("func", "args", "keywords"))
        elif isinstance(value, property | functools.cached_property | staticmethod | classmethod):
            yield from self._attributes(value, ("fget", "func", "__func__"))
        elif isinstance(value, types.ModuleType):
            if not _is_library(value.__name__):
                yield from self._attributes(value, [name for name in self._names if name in vars(value)])
        elif isinstance(value, type):
            yield from self._of_class(value, is_called=True)
        else:
            yield from self._of_object(value)

    def _attributes(self, thing: Any, names: Iterable[str]) -> Iterator[Step]:
        for name in names:
            if hasattr(thing, name):
                write = functools.partial(setattr if isinstance(thing, type) else object.__setattr__, thing, name)
                yield Step((id(thing), name), operator.attrgetter(name), write)

    def _of_object(self, thing: Any) -> Iterator[Step]:
        kind: Any = type(thing)
        own = _own_attributes(thing)
        has_hidden_state = not (own or hasattr(thing, "__dict__") or callable(thing) or hasattr(kind, "__get__"))
        if has_hidden_state and kind.__eq__ is object.__eq__ and kind is not object and _is_library(kind.__module__):
            self.gap = f"can reach a {kind.__name__}, whose changes cannot be seen"
        if not _REFLECTING_NAMES.isdisjoint(self._names):
            self._names.update(dict.fromkeys(own))
        # What neither it nor its class has may still come from __getattr__, as the parameters of a module do.
        has_fallback = hasattr(kind, "__getattr__")
        names = [name for name in self._names if name in own or (has_fallback and not hasattr(kind, name))]
        yield from self._attributes(thing, names)
        yield from self._of_class(kind, is_called=False)

    def _of_class(self, kind: type, *, is_called: bool) -> Iterator[Step]:
        """Takes every definition of a name, for the sake of super(). Python calls the special methods by itself."""
        for base in (base for base in kind.__mro__ if not _is_library(base.__module__)):
            for name, member in vars(base).items():
                is_special = name.startswith("__") and callable(member) and (is_called or "init" not in name)
                if (is_special or name in self._names) and not _is_slot(member) and name != "__dict__":
                    yield Step((id(base), name), functools.partial(vars(base).get, name))

    def _of_function(self, function: types.FunctionType) -> Iterator[Step]:
        yield from self._attributes(function, ["__wrapped__"])
        if _is_library(function.__globals__.get("__name__")):
            return
        yield from self._attributes(function, [n for n in ("__defaults__", "__kwdefaults__") if getattr(function, n)])
        names, imports, branches = _survey(function.__code__)
        self._names.update(dict.fromkeys(names))
        self.may_read_elements |= branches or not _READING_NAMES.isdisjoint(names)
        yield from self._attributes(function, [name for name in vars(function) if name in self._names])
        yield from (_constant(sys.modules[name]) for name in imports if name in sys.modules and not _is_library(name))
        # These readers take the function only as the default that they give once the value has gone.
        scope = function.__globals__
        # Most functions name just this package, and then nothing needs watching.
        for name in (name for name in names if scope.get(name, _PACKAGE) is not _PACKAGE):
            yield Step(
                (id(scope), name), functools.partial(scope.get, name), functools.partial(scope.__setitem__, name)
            )
        for cell in function.__closure__ or ():
            if cell != types.CellType():
                read, write = (functools.partial(access, cell, "cell_contents") for access in (getattr, setattr))
                yield Step(id(cell), read, write)
