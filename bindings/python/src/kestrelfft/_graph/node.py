"""The nodes of a graph. Equal nodes are one object, so a value that a job asks for twice is computed once."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeAlias, TypeVar

from .dtypes import BOOL, BY_NAME, FLOAT32, FLOAT64, INT64, DType
from .layout import Shape

_Item = TypeVar("_Item", bound=Hashable)


class Node:
    """An array that `op` makes of its operands.

    The operators serve the package's own arithmetic. They broadcast, and compute in f32 unless an operand is wider.
    """

    __slots__ = ("__weakref__", "dtype", "op", "operands", "parameter", "shape")

    op: str
    operands: tuple[Node, ...]
    parameter: Any
    shape: Shape
    dtype: DType

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __add__(self, other: Operand) -> Node:
        return compute("add", self, other)

    def __sub__(self, other: Operand) -> Node:
        return compute("subtract", self, other)

    def __rsub__(self, other: Operand) -> Node:
        return compute("subtract", other, self)

    def __mul__(self, other: Operand) -> Node:
        return compute("multiply", self, other)

    def __truediv__(self, other: Operand) -> Node:
        return compute("divide", self, other)

    def __neg__(self) -> Node:
        return compute("negative", self)


Operand: TypeAlias = Node | complex

_nodes: weakref.WeakValueDictionary[Hashable, Node] = weakref.WeakValueDictionary()


def make(op: str, operands: tuple[Node, ...], parameter: Hashable, shape: Shape, dtype: DType) -> Node:
    key = op, operands, parameter, shape, dtype
    node = _nodes.get(key)
    if node is None:
        node = Node()
        node.op, node.operands, node.parameter, node.shape, node.dtype = key
        _nodes[key] = node
    return node


def postorder(roots: Iterable[_Item], children: Callable[[_Item], Iterable[_Item]]) -> list[_Item]:
    """All that `roots` reach, each after its children. A job may be too deep for recursion."""
    listed: list[_Item] = []
    seen: set[_Item] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        item, is_finished = stack.pop()
        if is_finished:
            listed.append(item)
        elif item not in seen:
            seen.add(item)
            stack.append((item, True))
            stack.extend((child, False) for child in reversed(list(children(item))))
    return listed


def walk(*roots: Node) -> list[Node]:
    return postorder(roots, lambda node: node.operands)


def argument(number: int, shape: Shape, dtype: DType) -> Node:
    return make("argument", (), number, shape, dtype)


def scalar(number: int, dtype: DType) -> Node:
    """One of the real numbers that each call gives."""
    return make("scalar", (), number, (), dtype)


def constant(value: complex, dtype: DType) -> Node:
    """It is kept as text, in which 0.0 and -0.0 differ."""
    convert: Callable[[Any], object] = {"c": complex, "f": float, "b": bool}.get(dtype.kind, int)
    return make("constant", (), repr(convert(value)), (), dtype)


def positions(length: int, axis: int, ndim: int) -> Node:
    """0, 1, 2 and so on along `axis`."""
    return make("position", (), axis, tuple(length if other == axis else 1 for other in range(ndim)), INT64)


def broadcast(x: Node, shape: Shape) -> Node:
    return x if x.shape == shape else make("broadcast", (x,), None, shape, x.dtype)


def cast(x: Node, dtype: DType) -> Node:
    return x if x.dtype == dtype else make("cast", (x,), None, x.shape, dtype)


def detach(x: Node) -> Node:
    """No gradient passes it."""
    return make("detach", (x,), None, x.shape, x.dtype)


def common_shape(*shapes: Shape) -> Shape:
    rank = max(map(len, shapes))
    columns = [set(lengths) - {1} for lengths in zip(*((1,) * (rank - len(s)) + s for s in shapes), strict=True)]
    if any(len(lengths) > 1 for lengths in columns):
        raise ValueError(f"operands could not be broadcast together with shapes {' '.join(map(str, shapes))}")
    return tuple(lengths.pop() if lengths else 1 for lengths in columns)


def elementwise(op: str, operands: Iterable[Node], dtype: DType) -> Node:
    """The operands have the precision of the arithmetic, but real ones may stand beside complex ones."""
    listed = list(operands)
    shape = common_shape(*(operand.shape for operand in listed))
    return make(op, tuple(broadcast(operand, shape) for operand in listed), None, shape, dtype)


GIVES_REAL = frozenset(("absolute", "abs2", "angle", "real", "imag"))
GIVES_TRUTH = frozenset(("less", "less_equal", "equal", "not_equal", "isnan", "isfinite"))


def compute(op: str, *operands: Operand) -> Node:
    """An elementwise operation by the rules of Node's operators."""
    conditions, values = (operands[:1], operands[1:]) if op == "where" else ((), operands)
    dtypes = [_dtype_of(value) for value in values]
    if any(dtype.is_inexact for dtype in dtypes):
        real = FLOAT64 if any(dtype.is_double for dtype in dtypes) else FLOAT32
        dtypes = [real.complex.like(dtype) for dtype in dtypes]
    elif set(dtypes) != {BOOL}:
        dtypes = [INT64] * len(dtypes)
    nodes = [cast(v, d) if isinstance(v, Node) else constant(v, d) for v, d in zip(values, dtypes, strict=True)]
    result = max(dtypes, key=lambda dtype: dtype.itemsize)
    result = BOOL if op in GIVES_TRUTH else result.real if op in GIVES_REAL else result
    return elementwise(op, [*(c for c in conditions if isinstance(c, Node)), *nodes], result)


def joined(real: Node, imaginary: Node) -> Node:
    return elementwise("complex", (real, imaginary), real.dtype.complex)


def _dtype_of(value: Operand) -> DType:
    if isinstance(value, Node):
        return value.dtype
    return INT64 if isinstance(value, int) else FLOAT32 if isinstance(value, float) else BY_NAME["complex64"]
