"""A *form* is the expression for one element of an array: a graph of elementwise nodes that have no shape.

Beside scalars and constants, it has these nodes of its own:

read        an element of a source, at some indices
position    the value of an index
inside      its second operand where its first, a position, is below a length; otherwise zero
result      the point that a stage's transform has just computed
total       one of a stage's sums
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from .._graph.dtypes import INT64, DType
from .._graph.layout import Shape
from .._graph.node import Node, constant, make, walk
from .indices import Index, address, bounds, identity, is_addressable, is_within, substitute, unfolded
from .sources import Source, Stored, Transformed, Value

# The library's limits for one plan.
MOST_ARRAYS, MOST_SCALARS = 24, 64

# One formula may have 8,192 instructions, and a unit of weight is at most about 40.
_MOST_WEIGHT = 200
_DIVISIONS = ("floor_divide", "remainder")
_WEIGHTS = {
    "total": 0,
    **dict.fromkeys(("divide", "absolute", "sqrt", "hypot"), 3),
    **dict.fromkeys(("exp", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tanh", "angle", "arctan2"), 10),
    "power": 20,
    **dict.fromkeys(_DIVISIONS, 40),
}


def leaf(op: str, parameter: Hashable, dtype: DType) -> Node:
    return make(op, (), parameter, (), dtype)


def apply(op: str, operands: Sequence[Node], dtype: DType) -> Node:
    # Padding stays outermost, where a transform can do it.
    if op in ("cast", "conjugate") and operands[0].op == "inside":
        where, padded = operands[0].operands
        return make("inside", (where, apply(op, [padded], dtype)), operands[0].parameter, (), dtype)
    return make(op, tuple(operands), None, (), dtype)


def conjugated(form: Node) -> Node:
    return apply("conjugate", [form], form.dtype) if form.dtype.is_complex else form


def opposite(form: Node) -> Node:
    """Unlike a negation, this leaves an imaginary part of +0.0 as it is."""
    return apply("subtract", [constant(0, form.dtype), form], form.dtype)


def read(source: Source, indices: Iterable[Index], dtype: DType | None = None) -> Node:
    return leaf("read", (source, tuple(indices)), dtype or source.dtype)


def whole(source: Source) -> Value:
    indices = identity(source.shape)
    return Value(
        read(source, [address(indices, source.strides)] if isinstance(source, Stored) else indices), source.shape
    )


def position(index: Index) -> Node:
    # What lies beyond a zero edge is never used.
    return leaf("position", unfolded(index, "zero"), INT64)


def inside(index: Index, length: int, form: Node, shape: Shape) -> Node:
    where = position(index)
    least, greatest = bounds(where.parameter, shape)
    if greatest < 0 or least >= length:
        return constant(0, form.dtype)
    return form if least >= 0 and greatest < length else make("inside", (where, form), length, (), form.dtype)


def source_of(read: Node) -> Source:
    source: Source = read.parameter[0]
    return source


def offset_of(read: Node) -> Index:
    """In its source's buffer, in elements of the read's dtype."""
    return address(read.parameter[1], source_of(read).index_strides)


def reads(*forms: Node) -> list[Node]:
    return [node for node in walk(*forms) if node.op == "read"]


def reads_of(source: Source, *forms: Node) -> list[Node]:
    return [read for read in reads(*forms) if source_of(read) is source]


def sources(*forms: Node) -> list[Source]:
    return list(dict.fromkeys(map(source_of, reads(*forms))))


def indices(*forms: Node) -> list[Index]:
    found: list[Index] = []
    for node in walk(*forms):
        found += node.parameter[1] if node.op == "read" else [node.parameter] if node.op == "position" else []
    return found


def _rebuilt(form: Node, rebuild: Callable[[Node, tuple[Node, ...]], Node | None]) -> Node:
    """`rebuild` gets each node with its new operands, and gives None to keep its operation."""
    new: dict[Node, Node] = {}
    for node in walk(form):
        operands = tuple(new[operand] for operand in node.operands)
        new[node] = rebuild(node, operands) or make(node.op, operands, node.parameter, (), node.dtype)
    return new[form]


def replace(form: Node, replacements: Mapping[Node, Node]) -> Node:
    return _rebuilt(form, lambda node, _: replacements.get(node))


def moved(form: Node, values: Sequence[Index], shape: Shape) -> Node:
    """The form over another shape, given the position along each of the old axes."""

    def move(node: Node, operands: tuple[Node, ...]) -> Node | None:
        if node.op == "position":
            return position(substitute(node.parameter, values, shape))
        if node.op == "inside":
            return inside(operands[0].parameter, node.parameter, operands[1], shape)
        if node.op != "read":
            return None
        source, at = source_of(node), [substitute(index, values, shape) for index in node.parameter[1]]
        if isinstance(source, Transformed):
            # Padding that only undoes a crop may read the points that it replaces, since `inside` drops them.
            plain = [unfolded(index, "zero") for index in at]
            at = [p if is_within(p, n, shape) else index for index, p, n in zip(at, plain, source.shape, strict=True)]
        return read(source, at, node.dtype)

    return _rebuilt(form, move)


def is_readable(form: Node, transformed: Sequence[int] = ()) -> bool:
    """Whether a plan with these transformed axes can make all of the form's reads."""
    return all(is_addressable(offset_of(read), transformed) for read in reads(form))


def weight(*forms: Node) -> int:
    return sum(map(_weight, walk(*forms)))


def _weight(node: Node) -> int:
    if node.op == "cast":
        return 5 if node.dtype.is_integer or node.dtype.is_half else 1
    if node.op in _DIVISIONS and node.operands[1].op == "constant":
        divisor = int(node.operands[1].parameter)
        # A power of two takes just a shift.
        return 2 if divisor > 0 and divisor.bit_count() == 1 else _WEIGHTS[node.op]
    return _WEIGHTS.get(node.op, 1)


def fit(*formulas: Sequence[Node], outputs: int = 1) -> bool:
    """Whether one plan can have these formulas, each given by the forms that it computes. A bare sum weighs nothing."""
    arrays = outputs + sum(len(reads(*forms)) for forms in formulas)
    scalars = {node.parameter for forms in formulas for node in walk(*forms) if node.op == "scalar"}
    is_short = all(weight(*forms) <= _MOST_WEIGHT for forms in formulas)
    return arrays <= MOST_ARRAYS and len(scalars) <= MOST_SCALARS and is_short
