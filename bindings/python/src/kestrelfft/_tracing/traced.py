"""The stand-ins that a fused function gets in place of its arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from .._functions.scalars import NUMBERS
from .._graph.node import Node
from .._runners.kinds import kind_of
from .methods import Methods, operator, ufunc

if TYPE_CHECKING:
    from typing_extensions import Self

# These functions of NumPy need no elements.
SHAPE_QUERIES = frozenset((np.shape, np.ndim, np.size, np.iscomplexobj, np.isrealobj))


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
        if function not in SHAPE_QUERIES:
            self.__array__()
        return function(np.broadcast_to(1j if self._node.dtype.is_complex else 1, self.shape), *args[1:], **kwargs)

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a traced array has no {name!r}: kestrelfft has only the arithmetic around transforms")
