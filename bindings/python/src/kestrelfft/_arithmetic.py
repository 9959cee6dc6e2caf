"""The functions that have the names and the signatures of NumPy's."""

from collections.abc import Callable
from typing import Any

from ._functions import elementwise, sums, views
from ._graph.node import Node
from ._public import public
from ._tracing.methods import ufunc

_DOC = """As numpy.{name}, on the GPU.

It takes NumPy arrays, device arrays, CUDA tensors or CuPy arrays, and gives the same kind. Each call is a
trip through memory, unless it is made inside a fused function.
"""


def _like_numpy(name: str, of_nodes: Callable[..., Node], *operands: str, module: str = "") -> Callable[..., Any]:
    return public(name, of_nodes, _DOC.format(name=module + name), operands)


def _unary(name: str) -> Callable[[Any], Any]:
    return _like_numpy(name, ufunc(name), "x")


def _binary(name: str) -> Callable[[Any, Any], Any]:
    return _like_numpy(name, ufunc(name), "x1", "x2")


add, subtract, multiply, divide, power = map(_binary, ("add", "subtract", "multiply", "divide", "power"))
floor_divide, remainder, arctan2, hypot = map(_binary, ("floor_divide", "remainder", "arctan2", "hypot"))
maximum, minimum, equal, not_equal = map(_binary, ("maximum", "minimum", "equal", "not_equal"))
less, less_equal, greater, greater_equal = map(_binary, ("less", "less_equal", "greater", "greater_equal"))
logical_and, logical_or, logical_xor = map(_binary, ("logical_and", "logical_or", "logical_xor"))

negative, absolute, conjugate, square, sqrt = map(_unary, ("negative", "absolute", "conjugate", "square", "sqrt"))
exp, expm1, log, log2, log10, log1p = map(_unary, ("exp", "expm1", "log", "log2", "log10", "log1p"))
sin, cos, tanh, floor, ceil, trunc, rint = map(_unary, ("sin", "cos", "tanh", "floor", "ceil", "trunc", "rint"))
sign, isnan, isfinite, logical_not = map(_unary, ("sign", "isnan", "isfinite", "logical_not"))
abs, conj = absolute, conjugate

real, imag, angle, where, clip, astype = (
    _like_numpy(name, getattr(elementwise, name)) for name in ("real", "imag", "angle", "where", "clip", "astype")
)
sum, mean = _like_numpy("sum", sums.sum), _like_numpy("mean", sums.mean)
reshape, transpose, swapaxes, moveaxis, squeeze = (
    _like_numpy(name, getattr(views, name)) for name in ("reshape", "transpose", "swapaxes", "moveaxis", "squeeze")
)
expand_dims, broadcast_to, flip, roll, pad = (
    _like_numpy(name, getattr(views, name)) for name in ("expand_dims", "broadcast_to", "flip", "roll", "pad")
)
fftshift, ifftshift = (_like_numpy(name, getattr(views, name), module="fft.") for name in ("fftshift", "ifftshift"))
