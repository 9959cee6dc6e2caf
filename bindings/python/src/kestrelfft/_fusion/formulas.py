"""Writes forms in the library's language of formulas.

That language has one kind of integer, and rounds floats only when asked to. So each operation here is followed by
whatever gives it the wrapping or the rounding of its dtype.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from .._graph.dtypes import UINT64, DType
from .._graph.layout import Shape
from .._graph.node import Node, walk
from . import forms
from .indices import Fold, Index, fold

_OPERATORS = {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "floor_divide": "//",
    "remainder": "%",
    "less": "<",
    "less_equal": "<=",
    "equal": "==",
    "not_equal": "!=",
}
_OF_TRUTHS = {"add": "{} | {}", "maximum": "{} | {}", "multiply": "{} & {}", "minimum": "{} & {}", "absolute": "{}"}
# Any other function has the same name in both.
_FUNCTIONS = {
    "absolute": "abs",
    "arctan2": "atan2",
    "conjugate": "conj",
    "maximum": "max",
    "minimum": "min",
    "negative": "-",
    "power": "pow",
    "rint": "round",
}
_MAY_OVERFLOW = frozenset(("add", "subtract", "multiply", "floor_divide", "negative", "absolute"))
_ROUNDINGS = {"float16": "f16", "bfloat16": "bf16", "float32": "f32", "float64": "f64"}


class Formula:
    """The statements of one formula. Several sets of forms may add to it, each with names of its own for its leaves."""

    def __init__(self, precision: DType) -> None:
        self._precision = precision
        self.statements: list[str] = []

    def compute(
        self, roots: Sequence[Node], shape: Shape, name: Callable[[Node], str], index: Callable[[int], str]
    ) -> list[str]:
        """`name` gives the text of a read, a scalar, the result or a total. `index` gives that of a position."""
        nodes = walk(*roots)
        # An f64 raises all the arithmetic that it is made of.
        is_mixed = self._precision.is_double or any(node.dtype.is_double for node in nodes)
        texts: dict[Node, str] = {}
        for node in nodes:
            operands = [texts[operand] for operand in node.operands]
            if node.op == "constant":
                texts[node] = {"True": "(0 == 0)", "False": "(0 != 0)"}.get(node.parameter, f"({node.parameter})")
            elif node.op == "position":
                texts[node] = _position(node.parameter, index)
            elif node.op == "scalar":
                texts[node] = _converted(name(node), None, node.dtype)
            elif not node.operands:
                texts[node] = name(node)
            elif node.op == "inside" and _reads_zeros(node, shape):
                texts[node] = operands[1]
            else:
                texts[node] = self.define(self._operation(node, operands, is_mixed))
        return [texts[root] for root in roots]

    def define(self, expression: str) -> str:
        name = f"t{len(self.statements)}"
        self.statements.append(f"{name} = {expression}")
        return name

    def _operation(self, node: Node, operands: Sequence[str], is_mixed: bool) -> str:
        op, dtype = node.op, node.dtype
        if op == "cast":
            return _converted(operands[0], node.operands[0].dtype, dtype)
        if op == "inside":
            where, value = operands
            condition = f"({where} >= 0) & ({where} < {node.parameter})"
            return f"{condition} & {value}" if dtype.kind == "b" else f"where({condition}, {value}, 0)"
        if dtype.kind == "b" and op in _OF_TRUTHS:
            return _OF_TRUTHS[op].format(*operands)
        if op in _OPERATORS:
            text = f" {_OPERATORS[op]} ".join(operands)
        else:
            text = f"{_FUNCTIONS.get(op, op)}({', '.join(operands)})"
        if dtype.is_inexact:
            is_rounded = dtype.real == self._precision and (dtype.is_double or not is_mixed)
            return text if is_rounded else f"{_ROUNDINGS[dtype.real.name]}({text})"
        return _wrapped(text, dtype) if dtype.is_integer and op in _MAY_OVERFLOW else text


def _wrapped(text: str, dtype: DType) -> str:
    if dtype.itemsize == 8:
        return text
    least, count = dtype.range.start, len(dtype.range)
    return f"({text} + {-least}) % {count} - {-least}" if least else f"({text}) % {count}"


def _converted(text: str, source: DType | None, target: DType) -> str:
    """A scalar has no `source`, and suits its target. A uint64 is held as the signed integer of the same bits."""
    if target.kind == "b":
        return f"({text} != 0)"
    if source and source.is_complex and not target.is_complex:
        text = f"real({text})"
    if target.is_integer:
        if target == UINT64 and source and source.is_inexact:
            return f"int(where({text} < {2.0**63}, {text}, {text} - {2.0**64}))"
        is_held = not source or (
            not source.is_inexact and source.range[0] in target.range and source.range[-1] in target.range
        )
        return f"int({text})" if is_held else _wrapped(f"int({text})", target)
    if source == UINT64:
        text = f"{text} + where({text} < 0, {2.0**64}, 0)"
    text = f"{_ROUNDINGS[target.real.name]}({text})"
    return f"complex({text}, 0)" if target.is_complex and not (source and source.is_complex) else text


def _position(index: Index, position: Callable[[int], str]) -> str:
    def text(atom: int | Fold) -> str:
        if not isinstance(atom, Fold):
            return position(atom)
        inner, last = _position(atom.inner, position), atom.length - 1
        return {
            "zero": inner,
            "wrap": f"({inner} % {atom.length})",
            "nearest": f"min(max({inner}, 0), {last})",
            "reflect": f"({last} - abs({inner} % {2 * last} - {last}))",
        }[atom.edge]

    terms = [text(atom) if factor == 1 else f"{factor} * {text(atom)}" for atom, factor in index.terms]
    return f"({' + '.join(terms + [str(index.start)] * (index.start != 0 or not terms))})"


def _reads_zeros(inside: Node, shape: Shape) -> bool:
    """Whether the padded value is just an array that the plan pads in the same way."""
    where, value = inside.operands
    while value.op in ("cast", "inside"):
        value = value.operands[-1]
    own = fold("zero", inside.parameter, where.parameter, shape).folds
    return value.op == "read" and any(atom == own[0][0] for atom, _ in forms.offset_of(value).folds if own)
