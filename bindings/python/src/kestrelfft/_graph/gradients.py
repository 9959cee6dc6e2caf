"""Derives the graph that takes a job's gradients back from its results to its arguments.

The convention is PyTorch's: the gradient of a real loss L at a complex z is dL/dRe(z) + i dL/dIm(z). So a linear
operation passes it through its adjoint, and an analytic function multiplies it by the conjugate of the derivative. The
new graph reads only the arguments, and computes again what it needs of the values between. That is usually less traffic
than storing them, and it can be differentiated in its turn.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from . import linear
from .layout import replaced
from .linear import Overlap, Transform, extend, reshape, sliced, total
from .node import Node, Operand, broadcast, cast, compute, constant, positions, walk


def dependents(results: Sequence[Node], arguments: Sequence[Node]) -> set[Node]:
    """The nodes from which a gradient reaches one of these arguments."""
    active = set(arguments)
    for node in walk(*results):
        if node.dtype.is_inexact and node.op != "detach" and not active.isdisjoint(node.operands):
            active.add(node)
    return active


def gradients(results: Sequence[tuple[Node, Node]], arguments: Sequence[Node]) -> list[Node | None]:
    """`results` come with their gradients. An argument on which none of them depends gets None."""
    roots = [result for result, _ in results]
    nodes, active = walk(*roots), dependents(roots, arguments)
    found: dict[Node, Node] = {}

    def add(node: Node, gradient: Node) -> None:
        gradient = cast(gradient, node.dtype.working.like(gradient.dtype))
        found[node] = found[node] + gradient if node in found else gradient

    for result, gradient in results:
        if result in active:
            add(result, gradient)
    for node in reversed(nodes):
        if node in found and node.operands:
            passed = (_ADJOINTS.get(node.op, _chain_rule) if node.size else _zeros)(node, found[node])
            for operand, gradient in zip(node.operands, passed, strict=True):
                if operand in active:
                    add(operand, gradient)
    return [cast(found[node], node.dtype) if node in found else None for node in arguments]


def _where(condition: Node, a: Operand, b: Operand) -> Node:
    return compute("where", condition, a, b)


def _is(x: Node, value: Operand) -> Node:
    return compute("equal", x, value)


def _conjugate(x: Operand) -> Operand:
    return compute("conjugate", x) if isinstance(x, Node) and x.dtype.is_complex else x


def _imaginary(x: Node) -> Node:
    return compute("imag", x)


def _over(a: Node, b: Node) -> Node:
    """Where a magnitude has its kink, the gradient is 0."""
    return _where(_is(b, 0), 0, a / b)


def _power(y: Node, a: Node, b: Node) -> tuple[Operand, Operand]:
    written = b.operands[0] if b.op == "broadcast" else b
    if written.op == "constant":
        exponent = float(written.parameter)
        return compute("power", a, exponent - 1) * exponent if exponent else 0.0, 0.0
    logarithm = compute("log", cast(a, y.dtype))
    return _where(_is(b, 0), 0, compute("power", a, b - 1) * b), _where(_is(a, 0), 0, y * logarithm)


def _larger(a: Node, b: Node) -> tuple[Node, Node]:
    share = _where(_is(a, b), 0.5, _where(compute("less", a, b), 0.0, 1.0))
    return share, 1 - share


# From the result and the operands to the derivative by each operand.
_DERIVATIVES: dict[str, Callable[..., Sequence[Operand]]] = {
    **dict.fromkeys(("floor", "ceil", "trunc", "rint", "sign"), lambda y, a: (0.0,)),
    "multiply": lambda y, a, b: (b, a),
    "power": _power,
    "sqrt": lambda y, a: (compute("divide", 0.5, y),),
    "exp": lambda y, a: (y,),
    "expm1": lambda y, a: (y + 1,),
    "log": lambda y, a: (compute("divide", 1.0, a),),
    "log2": lambda y, a: (compute("divide", 1 / math.log(2), a),),
    "log10": lambda y, a: (compute("divide", 1 / math.log(10), a),),
    "log1p": lambda y, a: (compute("divide", 1.0, a + 1),),
    "sin": lambda y, a: (compute("cos", a),),
    "cos": lambda y, a: (-compute("sin", a),),
    "tanh": lambda y, a: (1 - y * y,),
    "arctan2": lambda y, a, b: (_over(b, a * a + b * b), _over(-a, a * a + b * b)),
    "hypot": lambda y, a, b: (_over(a, y), _over(b, y)),
    "maximum": lambda y, a, b: _larger(a, b),
    "minimum": lambda y, a, b: _larger(b, a),
}


def _zeros(y: Node, g: Node) -> Sequence[Node]:
    return [broadcast(constant(0, x.dtype), x.shape) for x in y.operands]


def _chain_rule(y: Node, g: Node) -> Sequence[Node]:
    return [g * _conjugate(derivative) for derivative in _DERIVATIVES[y.op](y, *y.operands)]


def _divide(y: Node, g: Node) -> list[Node]:
    quotient = g / _conjugate(y.operands[1])
    return [quotient, -(quotient * _conjugate(y))]


def _broadcast(y: Node, g: Node) -> list[Node]:
    shape = y.operands[0].shape
    padded = (1,) * (y.ndim - len(shape)) + shape
    return [reshape(total(g, [axis for axis, length in enumerate(padded) if length == 1]), shape)]


def _slice(y: Node, g: Node) -> list[Node]:
    (axis, start, step), count = y.parameter, y.shape[y.parameter[0]]
    if step < 0:
        g, start, step = _flipped(g, axis), start + (count - 1) * step, -step
    if step > 1:
        spread = extend(reshape(g, (*g.shape[: axis + 1], 1, *g.shape[axis + 1 :])), axis + 1, 0, step)
        g = reshape(spread, replaced(g.shape, {axis: count * step}))
    return [extend(g, axis, -start, y.operands[0].shape[axis])]


def _flipped(x: Node, axis: int) -> Node:
    return sliced(x, axis, range(x.shape[axis])[::-1])


def _extend(y: Node, g: Node) -> list[Node]:
    """Each point gets the gradients of all its copies. An edge reaches at most one length beyond each end."""
    (axis, start, edge), count = y.parameter, y.shape[y.parameter[0]]
    length = y.operands[0].shape[axis]
    if edge == "wrap" and count == length:
        return [extend(g, axis, -start, length, "wrap")]
    parts, index = [extend(g, axis, -start, length)], positions(length, axis, y.ndim)
    if edge == "wrap":
        parts += [extend(g, axis, side * length - start, length) for side in (-1, 1)]
    for end, beyond in ((0, range(-start)), (length - 1, range(length - start, count))):
        if beyond and edge == "nearest":
            parts.append(_where(_is(index, end), total(sliced(g, axis, beyond), [axis]), 0))
        elif beyond and edge == "reflect":
            parts.append(
                extend(_flipped(sliced(g, axis, beyond), axis), axis, len(beyond) - end if end else -1, length)
            )
    return [functools.reduce(operator.add, parts)]


def _frames(y: Node, g: Node) -> list[Node]:
    (axis, hop), shape = y.parameter, y.operands[0].shape
    return [reshape(linear.overlap_add(g, [Overlap(axis, axis + 1, hop, 0, shape[axis])]), shape)]


def _overlap_add(y: Node, g: Node) -> list[Node]:
    """Each frame axis comes just before the axis of its points."""
    for frame_axis, axis, hop, start, _ in y.parameter:
        count, points = y.operands[0].shape[frame_axis], y.operands[0].shape[axis]
        reached = extend(g, axis, start, (count - 1) * hop + points)
        shape = replaced(g.shape, {frame_axis: count, axis: points})
        g = reshape(linear.frames(reached, axis, count, points, hop), shape)
    return [g]


def _weighted(x: Node, axis: int, special: Sequence[int], there: float, elsewhere: float) -> Node:
    index = positions(x.shape[axis], axis, x.ndim)
    is_special = functools.reduce(operator.add, (_is(index, position) for position in special))
    return x * _where(is_special, there, elsewhere)


_OPPOSITE_NORMS: dict[str, Any] = {"backward": "forward", "forward": "backward"}


def _transform(y: Node, g: Node) -> list[Node]:
    """The adjoint is the other direction, but for the weights of the points that have no mirror image."""
    how: Transform = y.parameter
    back = how._replace(inverse=not how.inverse, norm=_OPPOSITE_NORMS.get(how.norm, how.norm))
    if how.kind == "real":
        axis, unpaired = how.axes[-1], [0, how.lengths[-1] // 2][: 2 - how.lengths[-1] % 2]
        if how.inverse:
            return [_weighted(linear.transform(g, back), axis, unpaired, 1.0, 2.0)]
        return [linear.transform(_weighted(g, axis, unpaired, 1.0, 0.5), back)]
    if how.r2r in (None, "dst1", "dct4", "dst4") or how.norm == "ortho":
        return [linear.transform(g, back)]
    # The inverse of type 2 is of type 3.
    is_first, is_second = how.r2r == "dct1", (how.r2r in ("dct2", "dst2")) != how.inverse
    ends = [[0, n - 1] if is_first else [n - 1] if how.r2r in ("dst2", "dst3") else [0] for n in how.lengths]
    for axis, special in zip(how.axes, ends, strict=True):
        g = _weighted(g, axis, special, 2.0, 1.0) if is_first or is_second else g
    g = linear.transform(g, back)
    for axis, special in zip(how.axes, ends, strict=True):
        g = _weighted(g, axis, special, 0.5, 1.0) if is_first or not is_second else g
    return [g]


# From a node and its gradient to those of its operands. A gradient may be real where its node is complex.
_ADJOINTS: dict[str, Callable[[Node, Node], Sequence[Node]]] = {
    **dict.fromkeys(("cast", "copy", "real"), lambda y, g: [g]),
    "add": lambda y, g: [g, g],
    "subtract": lambda y, g: [g, -g],
    "negative": lambda y, g: [-g],
    "divide": _divide,
    "conjugate": lambda y, g: [compute("conjugate", g)],
    "imag": lambda y, g: [g * 1j],
    "complex": lambda y, g: [g, _imaginary(g)],
    "absolute": lambda y, g: [g * _over(y.operands[0], y)],
    "abs2": lambda y, g: [g * 2 * y.operands[0]],
    "angle": lambda y, g: [g * 1j * _over(y.operands[0], compute("abs2", y.operands[0]))],
    "where": lambda y, g: [g, _where(y.operands[0], g, 0), _where(y.operands[0], 0, g)],
    "broadcast": _broadcast,
    "sum": lambda y, g: [broadcast(g, y.operands[0].shape)],
    "transpose": lambda y, g: [linear.transpose(g, [y.parameter.index(axis) for axis in range(y.ndim)])],
    "reshape": lambda y, g: [reshape(g, y.operands[0].shape)],
    "reinterpret": lambda y, g: [linear.reinterpret(cast(g, y.dtype.working))],
    "slice": _slice,
    "extend": _extend,
    "frames": _frames,
    "overlap_add": _overlap_add,
    "transform": _transform,
}
