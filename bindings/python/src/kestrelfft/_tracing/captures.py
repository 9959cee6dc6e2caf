"""Watches what a fused function captures, so that a call never runs on stale values.

Each place that the function can reach is read again at every call. An array there is then simply used, and any other
change traces the function anew.
"""

from __future__ import annotations

import types
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._runners.kinds import kind_of
from .reach import SEQUENCES, Reach
from .structures import is_plain, key_of
from .trace import Trace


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
        return kind.signature(value)
    if isinstance(value, (Mapping, *SEQUENCES)):
        return type(value), tuple(value) if isinstance(value, Mapping) else len(value)
    if isinstance(value, slice | set):
        return repr(value) if isinstance(value, slice) else frozenset(value)
    if isinstance(value, types.MethodType):
        return value.__func__
    # An attribute may have been missed because it was not there.
    has_attributes = hasattr(value, "__dict__") and not isinstance(value, types.ModuleType | type)
    return key_of(value), has_attributes and len(vars(value))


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


def tallies(reach: Reach) -> dict[object, object]:
    """The integers and the lists, with which a function might count its own calls."""
    counting = (found for found in reach.found if type(found.value) in (int, list, deque))
    return {found.step.identity: _key(found.value) for found in counting}


def watch(trace: Trace, before: dict[object, object], reach: Reach) -> tuple[list[Place], list[int]] | str:
    """The places, and which values are the captured arrays. Or else why the function must run at every call."""
    roots, now = len(reach.values) - len(reach.found), tallies(reach)
    places: list[Place] = []
    arrays: list[tuple[int, int]] = []
    for number, (parent, step, value) in enumerate(reach.found, roots):
        is_tally = step.identity in before and before[step.identity] != now.get(step.identity)
        if is_tally or (parent >= roots and places[parent - roots] is _UNWATCHED):
            places.append(_UNWATCHED)
            continue
        kind = kind_of(value)
        # The function may have taken a number out of such an array unnoticed.
        is_open = kind is not None and not (kind.notes_downloads and (kind.uses_vulkan or kind is trace.kind))
        if is_open or id(value) in trace.captured:
            arrays.append((id(value), number))
        counts_elements = reach.may_read_elements or (trace.has_numpy_scalars and isinstance(value, np.ndarray))
        places.append(_place(parent, step.read, value, _key_and_version if is_open and counts_elements else _key))
    if trace.has_downloaded:
        return "takes elements out of an array on a GPU"
    if reach.gap or sorted(identity for identity, _ in arrays) != sorted(trace.captured):
        return reach.gap or "makes an array with another library, or may compute with a captured one in that way"
    # The roots may gain attributes too.
    objects = (root for root in range(1, roots) if hasattr(reach.values[root], "__dict__"))
    places += [_place(root, lambda thing: len(vars(thing)), len(vars(reach.values[root]))) for root in objects]
    return places, list(map(dict(arrays).__getitem__, trace.captured))
