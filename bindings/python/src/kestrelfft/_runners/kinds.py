"""Finds the kind of an array by its type."""

from __future__ import annotations

import functools
import sys
from typing import Any

import numpy as np

from .cupy_arrays import CuPyKind
from .host import HOST
from .kind import Kind
from .tensors import TensorKind

# It grows as a program shows its types.
KINDS: dict[type, Kind] = {np.ndarray: HOST}

_FOREIGN = (("torch", "Tensor", functools.cache(TensorKind)), ("cupy", "ndarray", functools.cache(CuPyKind)))


def kind_of(value: Any) -> Kind | None:
    """None for anything but an array."""
    own = type(value)
    if own in KINDS:
        return KINDS[own]
    kind = next((KINDS[base] for base in own.__mro__ if base in KINDS), None)
    for library, name, make in _FOREIGN:
        if issubclass(own, getattr(sys.modules.get(library), name, ())):
            kind = make(sys.modules[library])
    return kind and KINDS.setdefault(own, kind)


def different_devices(first: str, second: str) -> ValueError:
    return ValueError(f"the arrays are on different devices: one is {first}, and another is {second}")
