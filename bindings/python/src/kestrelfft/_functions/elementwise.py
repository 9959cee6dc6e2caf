"""Arithmetic, comparisons and casts, under NumPy's names."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from .._graph import linear
from .._graph import node as graph
from .._graph.dtypes import BOOL, INT64, UINT64, DType
from .._graph.linear import copy
from .._graph.node import GIVES_REAL, GIVES_TRUTH, Node, cast, constant, elementwise, joined
from .context import current, unsupported
from .rules import NUMPY_RULES, dtype_of
from .scalars import Variable, fixed, is_imaginary, sample

# A node, or a number.
Operand: TypeAlias = Any

_ROUNDINGS = ("floor", "ceil", "trunc", "rint")
_REAL_ONLY = frozenset((*_ROUNDINGS, "expm1", "log1p", "sign", "maximum", "minimum", "less", "less_equal"))
_INTEGERS_ONLY = frozenset(("floor_divide", "remainder"))
# A plan's integers are signed, which makes no difference to these.
_ON_UINT64 = frozenset(("add", "subtract", "multiply", "negative", "equal", "not_equal"))
# A plan computes such powers by products and roots.
_WRITTEN_EXPONENTS = frozenset((0.5, *range(-64, 65)))


def _real_part(number: Any) -> float:
    return float(number.real)


def _imaginary_part(number: Any) -> float:
    return float(number.imag)


@functools.cache
def _word(dtype: DType, shift: int, must_fit: bool) -> Callable[[Any], float]:
    """Takes 32 bits of an integer, since a plan's scalars are doubles."""
    values = INT64.range if dtype == UINT64 else dtype.range

    def word(number: Any) -> float:
        if must_fit and int(number) not in dtype.range:
            raise OverflowError(f"Python integer {number} out of bounds for {dtype}")
        wrapped = (int(number) - values.start) % (values.stop - values.start) + values.start
        return float(wrapped if dtype.itemsize < 8 else wrapped >> 32 if shift else wrapped % 2**32)

    return word


def converted(x: Operand, dtype: DType) -> Node:
    """`x` in the precision of `dtype`, but complex only if it was. A plan compiles no float that the caller wrote."""
    if isinstance(x, Node):
        return cast(x, dtype.like(x.dtype))
    context = current()

    def scalar(convert: Callable[[Any], float], dtype: DType) -> Node:
        return graph.scalar(context.tape.scalar(convert, x), dtype)

    if dtype.is_integer:
        words = [_word(dtype, shift, context.rules.rounds_scalars) for shift in (32, 0)]
        if not isinstance(x, Variable) and dtype.itemsize < 8:
            return constant(words[0](x), dtype)
        if dtype.itemsize < 8:
            return scalar(words[0], dtype)
        if not isinstance(x, Variable) and abs(int(x)) < 2**62 and int(x) in dtype.range:
            return constant(int(x), dtype)
        return cast(scalar(words[0], INT64) * 2**32 + scalar(words[1], INT64), dtype)
    if not isinstance(x, complex | np.complexfloating):
        return scalar(_real_part, dtype.real)
    if is_imaginary(x):
        return elementwise("multiply", (scalar(_imaginary_part, dtype.real), constant(1j, dtype)), dtype)
    return joined(scalar(_real_part, dtype.real), scalar(_imaginary_part, dtype.real))


def _resolved(name: str, *operands: Operand) -> DType:
    # Numbers alone are no tensors.
    rules = current().rules if any(isinstance(x, Node) for x in operands) else NUMPY_RULES
    return rules.resolve(name, list(map(sample, operands)))


def apply(name: str, *operands: Operand) -> Node:
    """The ufunc of this name."""
    dtype = _resolved(name, *operands)
    is_idle = name in (*_ROUNDINGS, "conjugate") and not dtype.is_inexact
    if is_idle or (name == "conjugate" and not dtype.is_complex) or (name in ("absolute", "sign") and dtype == BOOL):
        return copy(converted(operands[0], dtype))
    if (
        (dtype.is_complex and name in _REAL_ONLY)
        or (not dtype.is_integer and name in _INTEGERS_ONLY)
        or (dtype == UINT64 and name not in _ON_UINT64)
    ):
        raise unsupported(f"{name} of {dtype}")
    for_scalars = dtype
    if name in GIVES_TRUTH and dtype.is_integer and current().rules.rounds_scalars and dtype != UINT64:
        for_scalars = INT64  # NumPy compares with any integer.
    elif name not in GIVES_TRUTH and not current().rules.rounds_scalars:
        for_scalars = dtype.working
    nodes = [converted(x, dtype if isinstance(x, Node) else for_scalars) for x in operands]
    if name == "multiply" and nodes[0] is nodes[1] and nodes[0].op == "absolute" and dtype.is_inexact:
        return elementwise("abs2", nodes[0].operands, dtype)
    return elementwise(name, nodes, BOOL if name in GIVES_TRUTH else dtype.real if name in GIVES_REAL else dtype)


def as_node(x: Operand) -> Node:
    return x if isinstance(x, Node) else converted(x, _resolved("add", x, x))


def power(x1: Operand, x2: Operand, /) -> Node:
    dtype = _resolved("power", x1, x2)
    base = converted(x1, dtype)
    if not dtype.is_inexact:
        if isinstance(x2, Node):
            raise unsupported("power of integers with an array as the exponent; convert the base to a float")
        return _integer_power(base, int(fixed(x2)))
    if type(x2) not in (int, float) or x2 not in _WRITTEN_EXPONENTS:
        return apply("power", x1, x2)
    if x2 == 2:
        return apply("multiply", base, base)
    return elementwise("power", (base, constant(x2, dtype.real)), dtype)


def _integer_power(base: Node, exponent: int) -> Node:
    if exponent < 0:
        raise ValueError("Integers to negative integer powers are not allowed.")
    result = graph.broadcast(constant(1, base.dtype), base.shape)
    for bit in f"{exponent:b}":
        result = elementwise("multiply", (result, result), base.dtype)
        result = elementwise("multiply", (result, base), base.dtype) if bit == "1" else result
    return result


def square(x: Operand, /) -> Node:
    x = converted(x, _resolved("square", x))
    return apply("multiply", x, x)


def positive(x: Operand, /) -> Node:
    return copy(converted(x, _resolved("positive", x)))


def greater(x1: Operand, x2: Operand, /) -> Node:
    return apply("less", x2, x1)


def greater_equal(x1: Operand, x2: Operand, /) -> Node:
    return apply("less_equal", x2, x1)


def _truth(x: Operand) -> Node:
    return cast(as_node(x), BOOL)


def logical_and(x1: Operand, x2: Operand, /) -> Node:
    return elementwise("multiply", (_truth(x1), _truth(x2)), BOOL)


def logical_or(x1: Operand, x2: Operand, /) -> Node:
    return elementwise("add", (_truth(x1), _truth(x2)), BOOL)


def logical_xor(x1: Operand, x2: Operand, /) -> Node:
    return elementwise("not_equal", (_truth(x1), _truth(x2)), BOOL)


def logical_not(x: Operand, /) -> Node:
    return elementwise("equal", (_truth(x), constant(False, BOOL)), BOOL)


@functools.cache
def bitwise(logical: Callable[..., Node]) -> Callable[..., Node]:
    """One of the operators & | ^ ~, which here take only truth values."""

    def function(*operands: Operand) -> Node:
        dtype = _resolved("bitwise_and", operands[0], operands[-1])
        if dtype != BOOL:
            raise unsupported(f"bitwise operators on {dtype}")
        return logical(*operands)

    return function


def where(condition: Operand, x: Operand, y: Operand, /) -> Node:
    dtype = current().rules.resolve("add", [sample(x), sample(y)])
    return elementwise("where", (_truth(condition), converted(x, dtype), converted(y, dtype)), dtype)


def clip(a: Operand, a_min: Operand = None, a_max: Operand = None, *, min: Operand = None, max: Operand = None) -> Node:
    # Unlike maximum and minimum, this passes the whole gradient of a value that lies on a bound.
    x = copy(as_node(a))
    for bound, is_lower in ((min if a_min is None else a_min, True), (max if a_max is None else a_max, False)):
        if bound is not None:
            dtype = _resolved("maximum", x, bound)
            # A bound beyond the range of an integer never applies.
            is_idle = (
                dtype.is_integer
                and isinstance(bound, int)
                and (bound < dtype.range[0] if is_lower else bound > dtype.range[-1])
            )
            bound = x if is_idle else converted(bound, dtype)
            is_beyond = apply("less", *((x, bound) if is_lower else (bound, x)))
            x = where(logical_or(is_beyond, apply("isnan", bound)), bound, x)
    return x


def real(val: Operand) -> Node:
    x = as_node(val)
    return elementwise("real", (x,), x.dtype.real) if x.dtype.is_complex else copy(x)


def imag(val: Operand) -> Node:
    x = as_node(val)
    zeros = graph.broadcast(constant(0, x.dtype.real), x.shape)
    return elementwise("imag", (x,), x.dtype.real) if x.dtype.is_complex else zeros


def angle(z: Operand, deg: bool = False) -> Node:
    x = as_node(z)
    dtype = _resolved("arctan2", 0, real(x))
    radians = elementwise("angle", (x if x.dtype.is_complex else cast(x, dtype),), dtype)
    return apply("multiply", radians, 180 / math.pi) if deg else radians


def astype(x: Operand, dtype: Any, /, *, copy: bool = True) -> Node:
    node, target = as_node(x), dtype_of(dtype)
    current().rules.native(target)
    return linear.copy(node) if copy and node.dtype == target else cast(node, target)
