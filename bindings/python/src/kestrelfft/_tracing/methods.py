"""The operators and methods that device arrays and traced arrays share with NumPy's."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn

from .._functions import elementwise, sums, views
from .._functions.context import unsupported
from .._functions.elementwise import bitwise
from .._graph import linear
from .._graph.node import Node

if TYPE_CHECKING:
    from typing_extensions import Self


@functools.cache
def ufunc(name: str) -> Callable[..., Node]:
    """The elementwise function of this name, from nodes and numbers to a node."""
    return getattr(elementwise, name, None) or functools.partial(elementwise.apply, name)


def _one_or_all(lengths: tuple[Any, ...]) -> Any:
    """NumPy's methods take a sequence, or its entries one by one."""
    return lengths[0] if len(lengths) == 1 else lengths


def operator(function: Callable[..., Node], *, reflected: bool = False) -> Callable[..., Any]:
    def method(self: Methods, *others: Any) -> Any:
        if not all(map(self._combines_with, others)):
            return NotImplemented
        return self._call(function, *((*others, self) if reflected else (self, *others)))

    return method


class Methods:
    # Tells a traced number to leave an operator to this side.
    _takes_variables = True

    @property
    def shape(self) -> tuple[int, ...]:
        raise NotImplementedError

    def _call(self, function: Callable[..., Node], *args: Any, **kwargs: Any) -> Self:
        raise NotImplementedError

    def _combines_with(self, other: Any) -> bool:
        raise NotImplementedError

    __add__, __radd__ = operator(ufunc("add")), operator(ufunc("add"), reflected=True)
    __sub__, __rsub__ = operator(ufunc("subtract")), operator(ufunc("subtract"), reflected=True)
    __mul__, __rmul__ = operator(ufunc("multiply")), operator(ufunc("multiply"), reflected=True)
    __truediv__, __rtruediv__ = operator(ufunc("divide")), operator(ufunc("divide"), reflected=True)
    __floordiv__, __rfloordiv__ = operator(ufunc("floor_divide")), operator(ufunc("floor_divide"), reflected=True)
    __mod__, __rmod__ = operator(ufunc("remainder")), operator(ufunc("remainder"), reflected=True)
    __pow__, __rpow__ = operator(ufunc("power")), operator(ufunc("power"), reflected=True)
    __lt__, __le__ = operator(ufunc("less")), operator(ufunc("less_equal"))
    __gt__, __ge__ = operator(ufunc("greater")), operator(ufunc("greater_equal"))
    __and__ = __rand__ = operator(bitwise(ufunc("logical_and")))
    __or__ = __ror__ = operator(bitwise(ufunc("logical_or")))
    __xor__ = __rxor__ = operator(bitwise(ufunc("logical_xor")))
    __invert__ = operator(bitwise(ufunc("logical_not")))
    __neg__, __pos__, __abs__ = operator(ufunc("negative")), operator(ufunc("positive")), operator(ufunc("absolute"))

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: object) -> NoReturn:
        raise TypeError("`in` would have to wait for the array's elements; use kf.equal")

    def __getitem__(self, key: Any) -> Self:
        return self._call(views.getitem, self, key)

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise unsupported("assignment to elements; make a new array, for example with where()")

    @property
    def T(self) -> Self:
        return self._call(views.transpose, self)

    @property
    def mT(self) -> Self:
        return self._call(views.swapaxes, self, -1, -2)

    @property
    def real(self) -> Self:
        return self._call(elementwise.real, self)

    @property
    def imag(self) -> Self:
        return self._call(elementwise.imag, self)

    def conj(self) -> Self:
        return self._call(ufunc("conjugate"), self)

    conjugate = conj

    def astype(self, dtype: Any, *, copy: bool = True) -> Self:
        """Floats become integers by truncation."""
        return self._call(elementwise.astype, self, dtype, copy=copy)

    def view(self, dtype: Any) -> Self:
        """Complex numbers as their parts along the last axis, or the other way."""
        return self._call(views.view, self, dtype)

    def copy(self) -> Self:
        """The copy is C-contiguous."""
        return self._call(linear.copy, self)

    def reshape(self, *shape: Any) -> Self:
        """Shares the memory wherever NumPy's reshape would. Each array is released on its own."""
        return self._call(views.reshape, self, _one_or_all(shape))

    def ravel(self) -> Self:
        return self._call(views.reshape, self, -1)

    def flatten(self) -> Self:
        return self.copy().ravel()

    def transpose(self, *axes: Any) -> Self:
        return self._call(views.transpose, self, _one_or_all(axes) if axes else None)

    def swapaxes(self, axis1: int, axis2: int) -> Self:
        return self._call(views.swapaxes, self, axis1, axis2)

    def squeeze(self, axis: Any = None) -> Self:
        return self._call(views.squeeze, self, axis)

    def clip(self, min: Any = None, max: Any = None) -> Self:
        return self._call(elementwise.clip, self, min, max)

    def sum(self, axis: Any = None, dtype: Any = None, out: None = None, keepdims: bool = False) -> Self:
        return self._call(sums.sum, self, axis, dtype, out, keepdims)

    def mean(self, axis: Any = None, dtype: Any = None, out: None = None, keepdims: bool = False) -> Self:
        return self._call(sums.mean, self, axis, dtype, out, keepdims)
