"""The stand-in that a fused function gets in place of one of PyTorch's tensors."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._functions import elementwise, sums, views
from .._graph import linear
from .._graph.dtypes import BY_NAME
from .._graph.node import detach, joined
from .methods import Methods, operator, ufunc
from .traced import Traced

if TYPE_CHECKING:
    from typing_extensions import Self


def _axes(dim: Any) -> Any:
    """To PyTorch's sums, no axes are all axes."""
    return None if isinstance(dim, list | tuple) and not dim else dim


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
        if name == "where":
            return traced._call(elementwise.where, *args, *(kwargs[key] for key in ("input", "other") if key in kwargs))
        member = getattr(traced._call(elementwise.as_node, args[0]), name)
        return member(*args[1:], **kwargs) if callable(member) else member

    is_cuda = True

    @property
    def mH(self) -> Self:
        return self.mT.conj()

    def t(self) -> Self:
        return self.T

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]

    def dim(self) -> int:
        return self.ndim

    def numel(self) -> int:
        return math.prod(self.shape)

    def is_complex(self) -> bool:
        return self._node.dtype.is_complex

    def to(self, *args: Any, dtype: Any = None, device: Any = None, non_blocking: Any = False) -> Self:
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
    contiguous = clone = resolve_conj = resolve_neg = Methods.copy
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
        return self.reshape(
            *self.shape[:start_dim],
            math.prod(self.shape[start_dim : end_dim % self.ndim + 1]),
            *self.shape[end_dim:][1:],
        )

    def transpose(self, *axes: Any) -> Self:
        return self.swapaxes(*axes)

    permute = Methods.transpose

    def squeeze(self, dim: Any = None) -> Self:
        return super().squeeze(tuple(a for a in views.axes_of(self._node, dim) if self.shape[a] == 1))

    def unsqueeze(self, dim: Any) -> Self:
        return self._call(views.expand_dims, self, dim)

    def movedim(self, source: Any, destination: Any) -> Self:
        return self._call(views.moveaxis, self, source, destination)

    def expand(self, *sizes: Any) -> Self:
        lengths, own = np.ravel(sizes).tolist(), [*[-1] * 64, *self.shape]
        kept = [own[axis] if lengths[axis] == -1 else lengths[axis] for axis in range(-len(lengths), 0)]
        return self._call(views.broadcast_to, self, kept)

    def unbind(self, dim: Any = 0) -> tuple[Any, ...]:
        return tuple(self.movedim(dim, 0))

    def chunk(self, chunks: Any, dim: Any = 0) -> tuple[Self, ...]:
        step, before = max(-(-self.shape[dim] // chunks), 1), (slice(None),) * (dim % self.ndim)
        return tuple(self[(*before, slice(start, start + step))] for start in range(0, self.shape[dim], step))

    def flip(self, *given: Any, dims: Any = ()) -> Self:
        return self._call(views.flip, self, np.ravel(given or dims).tolist())

    def polar(self, angle: Any) -> Any:
        return self * self._call(ufunc("exp"), self._call(ufunc("multiply"), angle, 1j))

    def relu(self) -> Self:
        return self._call(elementwise.where, self <= 0, 0, self)

    def sigmoid(self) -> Any:
        # Unlike 1 / (1 + exp(-x)), this has a finite gradient everywhere.
        small = self._call(ufunc("exp"), self._call(elementwise.where, self < 0, self, -self))
        return self._call(elementwise.where, self < 0, small, 1) / (1 + small)

    def roll(self, shifts: Any, dims: Any = None) -> Self:
        return self._call(views.roll, self, shifts, dims)

    def where(self, condition: Any, other: Any) -> Self:
        return self._call(elementwise.where, condition, self, other)

    def sum(self, dim: Any = None, keepdim: Any = False, **options: Any) -> Self:  # type: ignore[override]
        return self._call(sums.sum, self, **{"axis": _axes(dim), "keepdims": keepdim} | options)

    def mean(self, dim: Any = None, keepdim: Any = False, **options: Any) -> Self:  # type: ignore[override]
        return self._call(sums.mean, self, **{"axis": _axes(dim), "keepdims": keepdim} | options)


_SAME_NAMES = (
    "add angle ceil cos exp expm1 floor hypot isfinite isnan log log10 log1p log2 maximum minimum sign sin sqrt"
)
_OTHER_NAMES = "abs:absolute atan2:arctan2 div:divide mul:multiply neg:negative pow:power round:rint sub:subtract"
_COMPARISONS = "eq:equal ge:greater_equal gt:greater le:less_equal lt:less ne:not_equal"
for _entry in f"{_SAME_NAMES} square tanh trunc {_OTHER_NAMES} {_COMPARISONS}".split():
    setattr(TracedTensor, _entry.partition(":")[0], operator(ufunc(_entry.rpartition(":")[2])))
