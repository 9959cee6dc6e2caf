"""kf.fuse."""

from __future__ import annotations

import functools
import types
from collections.abc import Callable, Iterator
from typing import Any, Generic, ParamSpec, TypeVar

from ._fusion.launches import PlanSpec
from ._runners.plans import OwnPlan, descriptor
from ._tracing.calls import Entry, Function

_P = ParamSpec("_P")
_Result = TypeVar("_Result")


class Fused(Generic[_P, _Result]):
    """A function that runs on the GPU in as few passes as it can. fuse() makes one."""

    def __init__(self, function: Callable[_P, _Result]) -> None:
        if not callable(function):
            raise TypeError(f"fuse takes a function, not {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self._function = Function(function)
        # The object of a method.
        self._bound: tuple[Any, ...] = ()

    def __call__(self, /, *args: _P.args, **kwargs: _P.kwargs) -> _Result:
        result: _Result = self._function.call(self._bound + args, kwargs)
        return result

    def __get__(self, instance: object, owner: type | None = None) -> Fused[..., _Result]:
        if instance is None:
            return self
        method: Fused[..., _Result] = Fused.__new__(Fused)
        vars(method).update(
            vars(self), _bound=(instance,), __wrapped__=types.MethodType(vars(self)["__wrapped__"], instance)
        )
        return method

    def __reduce__(self) -> str:
        name: str = vars(self)["__qualname__"]
        return name

    def passes(self, /, *args: _P.args, **kwargs: _P.kwargs) -> int:
        """How many kernels a call with these arguments runs, not counting any copy from or to the host."""
        return sum(plan.info().passes for _, plan in _plans(*self._prepare(args, kwargs)))

    def describe(self, /, *args: _P.args, **kwargs: _P.kwargs) -> str:
        """The plans of such a call, with their kernels and formulas, for people. The wording may change."""
        entry, arrays = self._prepare(args, kwargs)
        lines = [f"Each call is traced anew, since the function {entry.why_not_kept}."] if entry.why_not_kept else []
        for spec, plan in _plans(entry, arrays):
            how, passes = spec.how, plan.info().passes
            what = f"{how.r2r or how.kind} {spec.operation} along {how.axes} of" if how else "map of"
            lines.append(f"{what} {spec.shape} in {passes} pass{'es' * (passes > 1)}: {plan.describe()}")
            for name in ("load", "middle", "store"):
                if formula := getattr(spec, name):
                    lines.append(f"    {name:8}{'; '.join(formula.splitlines())}")
        return "\n".join(lines) or "no pass"

    def cache_clear(self) -> None:
        """Forgets the traces, so that the next call runs the Python function again."""
        self._function.clear()

    def _prepare(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Entry, list[Any]]:
        return self._function.prepare(self._bound + args, kwargs)[:2]


def _plans(entry: Entry, arrays: list[Any]) -> Iterator[tuple[PlanSpec, OwnPlan]]:
    for step in entry.runner.program.steps:
        with OwnPlan(entry.kind.device(arrays), descriptor(step.spec)) as plan:
            yield step.spec, plan


def fuse(function: Callable[_P, _Result]) -> Fused[_P, _Result]:
    """Makes a function of arrays run in as few trips through the GPU's memory as it can. Use it as a decorator.

    The function is traced once for each set of shapes and dtypes, on stand-ins for its arrays. It may use the
    package's functions and the operators, but not branch on an array's values. It takes NumPy arrays, device
    arrays, CUDA tensors or CuPy arrays, and gives the same kind.
    """
    return Fused(function)
