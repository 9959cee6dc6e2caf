"""The stand-ins that a fused function gets in place of its arrays."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from .._functions import elementwise, sums, views
from .._functions.scalars import NUMBERS
from .._graph import linear
from .._graph.dtypes import BY_NAME
from .._graph.node import Node, detach, joined
from .._runners.kinds import kind_of
from .methods import Methods, operator, ufunc

if TYPE_CHECKING:
    from typing_extensions import Self


class Traced(Methods):
    """An array that has a shape and a dtype, but no values yet."""

    # NumPy's and CuPy's arrays then leave their operators to this side.
    __array_priority__ = 1000

    def __init__(self, trace: Any, node: Node) -> None:
        self._trace, self._node = trace, node

    @property
    def shape(self) -> tuple[int, ...]:
        return self._node.shape

    @property
    def ndim(self) -> int:
        return self._node.ndim

    @property
    def size(self) -> Any:
        return self._node.size

    @property
    def dtype(self) -> Any:
        return self._trace.rules.native(self._node.dtype)

    @property
    def device(self) -> Any:
        return self._trace.example.device

    def _call(self, function: Callable[..., Node], *args: Any, **kwargs: Any) -> Self:
        result: Self = self._trace.apply(function, args, kwargs)
        return result

    def _combines_with(self, other: Any) -> bool:
        return isinstance(other, (Traced, np.bool_, *NUMBERS)) or kind_of(other) is not None

    __eq__, __ne__, __hash__ = operator(ufunc("equal")), operator(ufunc("not_equal")), object.__hash__

    def __repr__(self) -> str:
        return f"<traced array of shape {self.shape} and dtype {self._node.dtype}>"

    def __bool__(self) -> NoReturn:
        raise TypeError("a fused function cannot branch on a traced value, which is not known yet; use kf.where")

    def _refuse_number(self) -> NoReturn:
        raise TypeError("a traced value is not known yet, so it cannot become a Python number; return it instead")

    __int__ = __float__ = __complex__ = __index__ = item = tolist = _refuse_number

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(
            "a traced value cannot be handed to NumPy, since it is not known yet; use kestrelfft's functions"
        )

    to_numpy = numpy = __array__

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function not in (np.shape, np.ndim, np.size, np.iscomplexobj, np.isrealobj):
            self.__array__()
        return function(np.broadcast_to(1j if self._node.dtype.is_complex else 1, self.shape), *args[1:], **kwargs)

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a traced array has no {name!r}: kestrelfft has only the arithmetic around transforms")


def _conversion(name: str) -> Callable[[Traced], Any]:
    return lambda self: self.astype(BY_NAME[name], copy=False)


class TracedTensor(Traced):
    """Also takes the usual methods and functions of PyTorch, with their own names and arguments."""

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = function.__name__, kwargs or {}
        traced = next((value for value in (*args, *kwargs.values()) if isinstance(value, Traced)), None)
        if traced is None or not args or not hasattr(cls, name):
            raise TypeError(f"a traced value cannot be handed to PyTorch's {name}; use kestrelfft's functions")
        member = getattr(traced._call(elementwise.as_node, args[0]), name)
        if name == "where":
            return traced._call(elementwise.where, *args)
        return member(*args[1:], **kwargs) if callable(member) else member

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]

    def dim(self) -> int:
        return self.ndim

    def numel(self) -> int:
        return math.prod(self.shape)

    def is_complex(self) -> bool:
        return self._node.dtype.is_complex

    def to(self, *args: Any, dtype: Any = None, device: Any = None) -> Self:
        for value in args:
            is_dtype = type(value).__name__ == "dtype"
            dtype, device = (
                (getattr(value, "dtype", value), device) if is_dtype or hasattr(value, "dtype") else (dtype, value)
            )
        if device is not None and str(device) not in (str(self.device), self.device.type):
            raise TypeError(f"a traced value cannot move from {self.device} to {device}")
        return self if dtype is None else self.astype(dtype, copy=False)

    type = type_as = to
    half, bfloat16, float, double = map(_conversion, ("float16", "bfloat16", "float32", "float64"))
    cfloat, cdouble, int, long, bool = map(_conversion, ("complex64", "complex128", "int32", "int64", "bool"))
    contiguous = clone = Methods.copy
    clamp = Methods.clip

    def detach(self) -> Self:
        return self._call(detach, self)

    def view(self, *shape: Any) -> Self:
        return super().view(shape[0]) if type(shape[0]).__name__ == "dtype" else self.reshape(*shape)

    def view_as_real(self) -> Self:
        if not self.is_complex():
            raise TypeError(f"view_as_real takes complex numbers, not {self.dtype}")
        return self._call(linear.reinterpret, self)

    def view_as_complex(self) -> Self:
        if self._node.dtype.kind != "f" or self.shape[-1:] != (2,):
            raise TypeError(f"view_as_complex takes pairs of floats, not {self.dtype} in the shape {self.shape}")
        return self._call(linear.reinterpret, self)

    def complex(self, imag: Any) -> Self:
        return self._call(joined, self, self._call(elementwise.astype, imag, self.dtype, copy=False))

    def flatten(self, start_dim: Any = 0, end_dim: Any = -1) -> Self:
        return self.reshape(*self.shape[:start_dim], -1, *self.shape[end_dim:][1:])

    def transpose(self, *axes: Any) -> Self:
        return self.swapaxes(*axes)

    permute = Methods.transpose

    def squeeze(self, dim: Any = None) -> Self:
        return super().squeeze(tuple(a for a in views.axes_of(self._node, dim) if self.shape[a] == 1))

    def unsqueeze(self, dim: Any) -> Self:
        return self._call(views.expand_dims, self, dim)

    def flip(self, dims: Any) -> Self:
        return self._call(views.flip, self, dims)

    def roll(self, shifts: Any, dims: Any = None) -> Self:
        return self._call(views.roll, self, shifts, dims)

    def where(self, condition: Any, other: Any) -> Self:
        return self._call(elementwise.where, condition, self, other)

    def sum(self, dim: Any = None, keepdim: Any = False, **options: Any) -> Self:  # type: ignore[override]
        return self._call(sums.sum, self, **{"axis": dim, "keepdims": keepdim} | options)

    def mean(self, dim: Any = None, keepdim: Any = False, **options: Any) -> Self:  # type: ignore[override]
        return self._call(sums.mean, self, **{"axis": dim, "keepdims": keepdim} | options)


_SAME_NAMES = (
    "add angle ceil cos exp expm1 floor hypot isfinite isnan log log10 log1p log2 maximum minimum sign sin sqrt"
)
_OTHER_NAMES = "abs:absolute atan2:arctan2 div:divide mul:multiply neg:negative pow:power round:rint sub:subtract"
_COMPARISONS = "eq:equal ge:greater_equal gt:greater le:less_equal lt:less ne:not_equal"
for _entry in f"{_SAME_NAMES} square tanh trunc {_OTHER_NAMES} {_COMPARISONS}".split():
    setattr(TracedTensor, _entry.partition(":")[0], operator(ufunc(_entry.rpartition(":")[2])))
