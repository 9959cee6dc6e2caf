"""The rules that give each result its dtype."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._errors import Status, UnsupportedError
from .._graph.dtypes import BY_NAME, FLOAT64, INT64, UINT64, DType
from .._graph.node import Node


def dtype_of(dtype: Any) -> DType:
    """From anything that NumPy takes for a dtype, or from one of PyTorch's."""
    if isinstance(dtype, DType):
        return dtype
    if type(dtype).__module__ == "torch":
        name = str(dtype).removeprefix("torch.")
    elif (dtype := np.dtype(dtype)).kind in "biufc":
        name = dtype.name
    else:
        raise TypeError(f"the dtype is {dtype}, but a device holds only numbers and truth values")
    if name not in BY_NAME:
        raise UnsupportedError(Status.UNSUPPORTED, f"kestrelfft has no {name}; convert the array to another dtype")
    return BY_NAME[name]


def _type_of(number: Any) -> Any:
    """Python's own types are the weak ones."""
    weak = [] if isinstance(number, bool | np.generic) else [t for t in (int, float, complex) if isinstance(number, t)]
    return weak[0] if weak else np.dtype(type(number))


class Rules:
    """NumPy's, as of version 2: a Python scalar does not widen an array. An operand is a node or a number."""

    # Whether a scalar is converted to the dtype of the arithmetic as it is, and must fit that.
    rounds_scalars = True

    def native(self, dtype: DType) -> Any:
        if dtype.name in ("bfloat16", "complex32"):
            raise TypeError(f"NumPy has no {dtype}")
        return np.dtype(dtype.name)

    def resolve(self, ufunc: str, operands: Sequence[Any]) -> DType:
        """The dtype in which the ufunc of this name computes."""
        types = [self.native(x.dtype) if isinstance(x, Node) else _type_of(x) for x in operands]
        *inputs, _ = getattr(np, ufunc).resolve_dtypes((*types, None))
        if {dtype.name for dtype in inputs} == {"int64", "uint64"}:
            raise UnsupportedError(Status.UNSUPPORTED, "kestrelfft has no comparison of uint64 with signed integers")
        return dtype_of(functools.reduce(np.promote_types, inputs))

    def inexact(self, dtype: DType) -> DType:
        """What integers become in a transform or a mean."""
        return dtype if dtype.is_inexact else FLOAT64

    def summed(self, dtype: DType) -> DType:
        return dtype if dtype.is_inexact else UINT64 if dtype.kind == "u" else INT64


NUMPY_RULES = Rules()
