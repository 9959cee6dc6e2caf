"""Makes public functions, which take arrays, of those that take nodes."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ._functions.scalars import NUMBERS, fixed
from ._graph.node import Node
from ._runners.kinds import KINDS, kind_of
from ._tracing.calls import builtin
from ._tracing.trace import takes_arrays
from ._tracing.traced import Traced


def as_array(value: Any) -> Any:
    return value if isinstance(value, Traced) or kind_of(value) else np.asarray(fixed(value))


def _as_operand(value: Any) -> Any:
    return value if isinstance(value, (np.bool_, *NUMBERS)) else as_array(value)


def name_publicly(function: Any, name: str, parameters: Iterable[inspect.Parameter], doc: str) -> None:
    function.__signature__ = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
    function.__name__ = function.__qualname__ = name
    function.__module__, function.__doc__ = "kestrelfft", doc


def public(name: str, of_nodes: Callable[..., Node], doc: str, operands: Sequence[str] = ()) -> Callable[..., Any]:
    """Its parameters are those of `of_nodes`, or else `operands`. Lists and the like become NumPy arrays."""
    parameters = [inspect.Parameter(n, inspect.Parameter.POSITIONAL_ONLY, annotation="Operand") for n in operands]
    parameters = parameters or list(inspect.signature(of_nodes).parameters.values())
    by_name = {p.name: _as_operand if p.annotation == "Operand" else as_array for p in parameters if takes_arrays(p)}
    by_position = [(position, by_name[p.name]) for position, p in enumerate(parameters) if p.name in by_name]
    call = builtin(of_nodes).call

    def function(*args: Any, **kwargs: Any) -> Any:
        if operands and (kwargs or len(args) != len(operands)):
            raise TypeError(f"{name}() takes just {' and '.join(operands)}, without keywords")
        for position, convert in by_position:
            if position < len(args) and type(args[position]) not in KINDS and args[position] is not None:
                args = (*args[:position], convert(args[position]), *args[position + 1 :])
        for keyword in kwargs.keys() & by_name.keys():
            if kwargs[keyword] is not None:
                kwargs[keyword] = by_name[keyword](kwargs[keyword])
        return call(args, kwargs)

    name_publicly(function, name, parameters, doc)
    return function
