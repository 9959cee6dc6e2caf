"""Arguments and results that are tuples, lists and dicts, and what stands for other objects in a cache's key."""

from __future__ import annotations

import operator
import weakref
from collections.abc import Callable, Collection
from enum import Enum
from typing import Any

import numpy as np

from .._functions.scalars import NUMBERS, fixed, identity_of


def is_container(value: Any) -> bool:
    return type(value) in (tuple, list, dict, slice) or (isinstance(value, tuple) and hasattr(value, "_fields"))


def items(container: Any) -> list[Any]:
    if isinstance(container, slice):
        return [container.start, container.stop, container.step]
    return list(container.values() if isinstance(container, dict) else container)


def mapped(value: Any, function: Callable[[Any], Any], *, renews: bool = False) -> Any:
    """With `function` applied to all that it holds. Unless it `renews` them, unchanged containers stay themselves."""
    if not is_container(value):
        return function(value)
    old = items(value)
    new = [mapped(item, function, renews=renews) for item in old]
    if not renews and all(map(operator.is_, old, new)):
        return value
    if isinstance(value, dict):
        return dict(zip(value, new, strict=True))
    return type(value)(new) if type(value) in (tuple, list) else type(value)(*new)


def leaves(value: Any) -> list[Any]:
    found: list[Any] = []
    mapped(value, found.append)
    return found


def is_plain(value: Any) -> bool:
    """Whether its key says all about it."""
    is_of_torch = type(value).__module__ == "torch" and type(value).__name__ in ("Size", "dtype", "device")
    return value is None or is_of_torch or isinstance(value, (str, bytes, range, Enum, np.generic, np.dtype, *NUMBERS))


def key_of(value: Any) -> object:
    """For anything but an array or a container. It equals no later key if nothing tells whether the object changed."""
    if value is None or type(value) in (int, bool, str):
        return type(value), value
    if isinstance(value, NUMBERS):
        return identity_of(fixed(value))
    own: Any = type(value)
    if own.__eq__ is object.__eq__ and own.__weakrefoffset__:
        return weakref.ref(value)
    try:
        return type(value), hash(value), value
    except TypeError:
        # Its attributes are watched.
        is_watched = hasattr(value, "__dict__") or hasattr(own, "__slots__")
        return (own, id(value)) if is_watched and not isinstance(value, Collection) else object()
