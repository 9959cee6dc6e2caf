"""One run of a function on stand-ins."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .._functions.context import Context, current
from .._functions.scalars import Tape
from .._fusion.launches import PlanSpec
from .._fusion.program import Estimate
from .._graph.node import Node, argument, detach
from .._runners.host import HOST
from .._runners.kind import Kind
from .._runners.kinds import different_devices, kind_of
from .._runners.plans import estimate
from .._runners.tensors import TensorKind
from .structures import leaves, mapped
from .traced import Traced
from .traced_tensor import TracedTensor


def kind_of_array(array: Any) -> Kind:
    kind = kind_of(array)
    assert kind is not None
    return kind


def with_plain_options(
    function: Callable[..., Node], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """NumPy arrays that stand for lengths or axes become lists. If there are none, the arguments stay the same."""
    if not any(type(leaf) is np.ndarray for leaf in leaves((args[1:], kwargs))):
        return args, kwargs
    signature = inspect.signature(function)
    bound = signature.bind(*args, **kwargs)
    options = [name for name in bound.arguments if not takes_arrays(signature.parameters[name])]
    if not any(type(leaf) is np.ndarray for name in options for leaf in leaves(bound.arguments[name])):
        return args, kwargs
    for name in options:
        bound.arguments[name] = mapped(bound.arguments[name], lambda x: x.tolist() if type(x) is np.ndarray else x)
    return bound.args, bound.kwargs


def takes_arrays(parameter: inspect.Parameter) -> bool:
    return parameter.annotation in (Node, "Node", "Node | None", "Operand")


class Trace(Context):
    """Its arrays are the call's arguments, and then those that the function captured, in the order of their first use.

    The arguments decide the kind of the results. If `is_strict`, a function of captured arrays alone is traced too.
    """

    def __init__(self, arrays: Sequence[Any], numbers: Sequence[Any], *, is_strict: bool) -> None:
        self.tape, self.is_strict = Tape(numbers), is_strict
        self.arrays: list[Any] = []
        self.arguments: list[Node] = []
        # What the function saw of each captured array, by its identity, and its node.
        self.captured: dict[int, tuple[Any, Node]] = {}
        # Whether the function has fetched elements from a GPU, and whether it has passed us a NumPy scalar.
        self.has_downloaded = self._has_numpy_options = False
        self.example: Any = None
        self.kind: Kind
        self._choose(next((array for array in arrays if type(array) is not np.ndarray), next(iter(arrays), None)))
        for array in arrays:
            self._add(array, is_captured=False)

    def _choose(self, example: Any) -> None:
        self.example, self.kind = example, HOST if example is None else kind_of_array(example)
        self.rules, self._passes_gradients = self.kind.rules, self.kind.passes_gradients()

    def _add(self, array: Any, *, is_captured: bool) -> Node:
        if self.example is None:
            self._choose(array)
        kind = kind_of_array(array)
        if kind is HOST:
            peers = [] if self.kind.uses_vulkan or is_captured or array.ndim == 0 else [self.example]
        else:
            peers = [other for other in (self.example, *self.arrays) if type(other) is not np.ndarray]
            peers = peers[:1] or ([] if kind.uses_vulkan else [self.example])
        for peer in peers:
            if (theirs := kind_of_array(peer).location(peer)) != kind.location(array):
                raise different_devices(theirs, kind.location(array))
        layout = kind.layout(array)
        self.arrays.append(array)
        self.arguments.append(argument(len(self.arguments), layout.shape, layout.dtype))
        return self.arguments[-1]

    @property
    def has_numpy_scalars(self) -> bool:
        """Apart from its arguments. They may have been computed from a captured array."""
        return self._has_numpy_options or self.tape.has_numpy_constants

    def note_download(self) -> None:
        self.has_downloaded = True

    def estimate(self, spec: PlanSpec) -> Estimate:
        return estimate(self.kind.device([self.example, *self.arrays]), spec)

    def stand_in(self, node: Node) -> Traced:
        return TracedTensor(self, node) if isinstance(self.kind, TensorKind) else Traced(self, node)

    def node(self, value: Any) -> Any:
        """Anything but an array stays as it is."""
        if isinstance(value, Traced):
            if value._trace is not self:
                raise TypeError("a traced value was kept beyond the call of its fused function; return it instead")
            return value._node
        self._has_numpy_options |= issubclass(type(value), np.generic)
        kind = kind_of(value)
        if kind and id(value) not in self.captured:
            self.captured[id(value)] = value, self._add(kind.take(value)[0], is_captured=True)
        return self.captured[id(value)][1] if kind else value

    def apply(self, function: Callable[..., Node], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Traced:
        if current() is not self:
            raise TypeError("a traced value was kept beyond the call of its fused function; return it instead")
        nodes, options = mapped(with_plain_options(function, tuple(args), dict(kwargs)), self.node)
        result = function(*nodes, **options)
        return self.stand_in(detach(result) if self._passes_gradients and not self.kind.passes_gradients() else result)
